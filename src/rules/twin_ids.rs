//! Under `--split twin`, gives code that moves the id of a new connection in place of its own.

use super::connection::argument;
use super::draft::Draft;
use super::id_constant;
use super::manual::{Manual, manual};
use super::plugin::Role;
use super::repository::Repository;
use super::sites::UseSite;
use crate::python::{CallEdit, Field, Kind, Node, quoted, reachable};
use crate::splice::Splice;
use crate::uses::{Action, ConnectionId};

/// The id that takes the place of the site's connection under `--split twin`.
pub fn twin(repository: &Repository, site: &UseSite) -> Result<Option<String>, Manual> {
    let twins = &repository.options.twins.by_old_id;
    let twin_of = |id: &ConnectionId| if let ConnectionId::Named(name) = id { twins.get(name).cloned() } else { None };
    match site.connections.iter().find_map(twin_of) {
        Some(_) if site.connections.len() > 1 || !site.node.is(Kind::Call) => twin_is_out_of_reach(),
        twin => Ok(twin),
    }
}

fn twin_is_out_of_reach<T>() -> Result<T, Manual> {
    manual(
        "the connection id is set elsewhere or varies, so `--split twin` cannot replace it",
        "Pass one `clickhouse_conn_id` here, or use `--split keep`.",
    )
}

/// Makes the hook or task that `call` builds open `twin`. `edit` is that of `call`.
pub fn point_at_twin<'a>(
    draft: &mut Draft<'a, '_>,
    call: Node<'a>,
    role: Role,
    twin: &str,
    edit: &mut CallEdit<'a>,
) -> Result<(), Manual> {
    let (flow, literal) = (draft.flow, quoted(twin, call));
    match argument(flow, call, role) {
        _ if call.module.path != flow.home.path => return twin_is_out_of_reach(),
        Ok(None) => edit.add(None, edit.item(role.connection_key(), &literal)),
        Ok(Some(id)) if call.contains(id) => replace_id(draft, id, twin),
        _ => return twin_is_out_of_reach(),
    }
    Ok(())
}

/// Makes `id` give `twin`, at the places where nothing else changes and no variable or parameter is left unused.
pub fn replace_id<'a>(draft: &mut Draft<'a, '_>, id: Node<'a>, twin: &str) {
    if let Some(literal) = id_constant::literal_behind(draft, id) {
        let splice = Splice::replace(literal.range(), quoted(twin, literal.statement()));
        return draft.act(&literal.module.path, Action::Splice(splice));
    }
    let flow = draft.flow;
    let earlier = |read: &Node<'a>| {
        let [binding] = read.bindings()[..] else { return None };
        let sources = match binding.parent() {
            _ if flow.references(binding).ok()? != [*read] => return None,
            _ if binding.parameter().is_some() => flow.passed_as(binding).complete().ok()?,
            assignment => vec![assignment.get(Field::Right).filter(|_| assignment.is(Kind::Assignment))?],
        };
        let is_own = |source: &Node| source.module.path == flow.home.path && !source.parent().is(Kind::Pair);
        sources.iter().all(is_own).then_some(sources)
    };
    let trail = reachable(id, |read| earlier(read).unwrap_or_default());
    trail
        .into_iter()
        .filter(|read| earlier(read).is_none())
        .for_each(|it| draft.replace(it, quoted(twin, it.statement())));
}
