//! Which connections code opens.

use std::collections::BTreeSet;

use super::context::{Context, Word};
use super::draft::{Draft, Outcome, manual};
use super::plugin::{DEFAULT_CONNECTION, HOOK, PROVIDER_HOOKS};
use crate::python::{Field, Flow, Kind, Node, Text, quoted};
use crate::uses::ConnectionId;

pub fn default_id() -> ConnectionId {
    ConnectionId::Named(DEFAULT_CONNECTION.to_owned())
}

/// The ids that `values` may hold; the default connection if there are none.
pub fn ids<'a>(flow: &Flow<'a>, values: &[Node<'a>]) -> BTreeSet<ConnectionId> {
    let id = |text: Text| match text.content.as_str() {
        "None" => default_id(),
        content if text.is_constant() && !content.contains("{{") => ConnectionId::Named(text.content),
        _ => ConnectionId::Unknown,
    };
    let found: BTreeSet<_> = values.iter().flat_map(|&value| flow.texts(value)).map(id).collect();
    if found.is_empty() { [default_id()].into() } else { found }
}

/// The id that takes the place of the draft's connection under `--split twin`.
pub fn twin(draft: &Draft) -> Outcome<Option<String>> {
    let twins = &draft.context.repository.options.twins;
    let twin_of = |id: &ConnectionId| if let ConnectionId::Named(name) = id { twins.get(name).cloned() } else { None };
    match draft.connections.iter().find_map(twin_of) {
        Some(_) if draft.connections.len() > 1 => manual(
            "the connection id varies here, so it cannot be changed to its twin",
            "Use `--split keep`, or move what holds the connection back and scan again.",
        ),
        twin => Ok(twin),
    }
}

pub fn twin_is_out_of_reach<T>() -> Outcome<T> {
    manual(
        "the connection id is set elsewhere, so it cannot be changed to its twin",
        "Pass `clickhouse_conn_id` here, then scan again.",
    )
}

/// Makes the expression `id` give the twin.
pub fn point_at_twin<'a>(draft: &mut Draft<'a, '_>, id: Node<'a>, twin: &str) {
    for source in private_sources(&draft.context.flow, id) {
        draft.replace(source, quoted(twin, source.statement()));
    }
}

/// Where to change the value of `id` so that nothing else changes and no parameter or variable is left unused.
pub fn private_sources<'a>(flow: &Flow<'a>, id: Node<'a>) -> Vec<Node<'a>> {
    let is_in_call = |argument: &Node| !argument.parent().is(Kind::Pair);
    let earlier = |read: &Node<'a>| {
        let [binding] = read.bindings()[..] else { return None };
        match binding.parent() {
            _ if flow.references(binding) != [*read] => None,
            _ if binding.parameter().is_some() => flow.arguments_for(binding).filter(|all| all.iter().all(is_in_call)),
            assignment if assignment.is(Kind::Assignment) => Some(vec![assignment.get(Field::Right)?]),
            _ => None,
        }
    };
    let trail = crate::python::reachable(id, |read| earlier(read).unwrap_or_default());
    trail.into_iter().filter(|read| earlier(read).is_none()).collect()
}

pub fn of_provider_hooks(context: &Context) -> BTreeSet<ConnectionId> {
    let (flow, hook) = (&context.flow, format!("{PROVIDER_HOOKS}.{HOOK}"));
    let modules = context.repository.modules_with(&[Word::Provider]).into_iter();
    let modules = modules.filter(|module| !super::helper::is_module(&module.path));
    let imports = modules.flat_map(|module| module.imports().filter(|import| import.target() == hook));
    let calls = imports.flat_map(|import| import.binding.reads()).filter_map(Node::call);
    calls.flat_map(|call| ids(flow, flow.arguments(call).get(0, "clickhouse_conn_id").as_slice())).collect()
}

/// To the old driver an empty name was `default`. To the provider it is the connection's database.
pub fn ask_if_database_is_empty<'a>(draft: &mut Draft<'a, '_>, names: impl IntoIterator<Item = Node<'a>>) {
    let flow = &draft.context.flow;
    // The last argument of a lookup such as `os.getenv("DATABASE", "")` is what it may give.
    let is_empty = |made: Node| made.written_arguments().pop().unwrap_or(made).string().is_some_and(|it| it.is_empty());
    let is_lookup = |made: &Node| !made.is(Kind::Call) || made.text_of(Field::Function).contains("get");
    if names.into_iter().flat_map(|name| flow.makers(name)).filter(is_lookup).any(is_empty) {
        draft.assume(
            "empty-database",
            "An empty `database` meant `default`, and will mean the connection's own. \
             Is it never empty, or are those two the same?",
        );
    }
}
