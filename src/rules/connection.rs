//! Which connections code opens.

use std::collections::BTreeSet;

use super::default_args::inherited_arguments;
use super::plugin::{DEFAULT_CONNECTION, HOOK, PROVIDER_HOOKS, Role, Symbol};
use super::repository::Repository;
use crate::python::{Field, Flow, Invocation, Kind, Known, Node, Value};
use crate::sql;
use crate::uses::ConnectionId;
use crate::workspace::Word;

pub(super) type ConnectionIds = BTreeSet<ConnectionId>;

fn default_id() -> ConnectionId {
    ConnectionId::Named(DEFAULT_CONNECTION.to_owned())
}

/// The ids that `value` may hold; with no value, the default connection.
pub fn ids<'a>(flow: &Flow<'a>, value: Option<Node<'a>>) -> ConnectionIds {
    let Some(value) = value else { return [default_id()].into() };
    let id = |text: &String| match text.as_str() {
        "None" => default_id(),
        _ if sql::has_gap(text) || text.contains("{{") => ConnectionId::Unknown,
        _ => ConnectionId::Named(text.clone()),
    };
    let of_origin = |origin: Known<'a, Value<'a>>| match origin {
        // As in `target.conn_id`, of `target = BaseHook.get_connection("warehouse")`.
        Ok(Value::External(name)) if name.ends_with(".get_connection().conn_id") => {
            let lookup = value.first().and_then(|owner| flow.sole_origin(owner).ok());
            let id = lookup.and_then(|call| flow.arguments(call).ok()?.get(Some(0), "conn_id"));
            id.and_then(|id| flow.constant(id).ok())
                .map_or(vec![ConnectionId::Unknown], |id| vec![ConnectionId::Named(id)])
        }
        Ok(Value::External(name)) if Symbol::named(&name).is_some() => vec![default_id()],
        Ok(Value::Made(made)) => flow.made_texts(made).iter().map(id).collect(),
        _ => vec![ConnectionId::Unknown],
    };
    flow.origins_through_callers(value).each().flat_map(of_origin).collect()
}

/// The argument of `call` that names the connection, if it has one.
pub fn argument<'a>(flow: &Flow<'a>, call: Node<'a>, role: Role) -> Known<'a, Option<Node<'a>>> {
    match call.keyword(role.connection_key()) {
        Some(keyword) => Ok(keyword.get(Field::Value)),
        None => Ok(flow.arguments(call)?.get(role.connection_position(), role.connection_key())),
    }
}

/// Those of the hook or task that `call` builds, of the plugin's class or of its `subclass`.
pub fn opened_by<'a>(flow: &Flow<'a>, call: Node<'a>, role: Role, subclass: Option<Node<'a>>) -> ConnectionIds {
    let own = subclass.map(|class| set_within(flow, class, role)).unwrap_or_default();
    let is_mapped_over = || call.parent().call().is_some_and(|expand| argument(flow, expand, role) != Ok(None));
    let mut found = match (argument(flow, call, role), role) {
        (Ok(Some(value)), _) => ids(flow, Some(value)),
        (Ok(None), _) if is_mapped_over() => [ConnectionId::Unknown].into(),
        // A subclass that names a connection leaves the default one out.
        (Ok(None), _) => {
            inherited(flow, call, role).into_iter().filter(|id| own.is_empty() || *id != default_id()).collect()
        }
        (Err(_), _) => passed_on(flow, call, role).unwrap_or_else(|| in_sight(flow, call, role)),
    };
    found.extend(own);
    found
}

/// For a call that only passes on the `**kwargs` of its function: the ids that the function and its callers give.
fn passed_on<'a>(flow: &Flow<'a>, call: Node<'a>, role: Role) -> Option<ConnectionIds> {
    let function = call.function()?;
    let is_collected = |spread: Node| {
        let bindings = spread.first().map(Node::bindings).unwrap_or_default();
        matches!(bindings[..], [name] if name.parent().is(Kind::DictSplatPattern) && name.scope() == function)
    };
    let mut spreads =
        call.written_arguments().into_iter().filter(|it| it.is(Kind::DictSplat) || it.is(Kind::ListSplat));
    let mut found = spreads.all(is_collected).then(|| set_within(flow, function, role))?;
    for invocation in flow.callers(function).complete().ok()? {
        let Invocation::Call(caller) = invocation else { return None };
        match flow.arguments(caller).ok()?.named.value(role.connection_key()) {
            Some(id) => found.extend(ids(flow, Some(id))),
            None => found.extend(inherited(flow, call, role)),
        }
    }
    Some(found)
}

/// Those of a hook or task that is given no id.
fn inherited<'a>(flow: &Flow<'a>, call: Node<'a>, role: Role) -> ConnectionIds {
    match matches!(role, Role::Task(_)).then(|| inherited_arguments(flow, call)) {
        Some(Ok(all)) => all.iter().flat_map(|it| ids(flow, it.entries.value(role.connection_key()))).collect(),
        Some(Err(_)) => in_sight(flow, call, role),
        None => ids(flow, None),
    }
}

/// For a call whose arguments cannot all be worked out: the ids that its file spells, and any other.
pub fn in_sight<'a>(flow: &Flow<'a>, call: Node<'a>, role: Role) -> ConnectionIds {
    let text = &call.module.text;
    let names = text.match_indices(role.connection_key()).map(|(at, _)| call.module.node_at(at));
    let holders =
        names.filter_map(|name| name.and_ancestors().take(3).find(|it| it.is(Kind::Keyword) || it.is(Kind::Pair)));
    let values = holders.filter_map(|holder| holder.get(Field::Value)).filter(|_| role.connection_key() != "conn_id");
    values.flat_map(|value| ids(flow, Some(value))).chain([default_id(), ConnectionId::Unknown]).collect()
}

/// The ids that a subclass, or a function that passes on its arguments, gives by itself.
pub fn set_within<'a>(flow: &Flow<'a>, class: Node<'a>, role: Role) -> ConnectionIds {
    let key = role.connection_key();
    let value = |name: Node<'a>| match (name.parent().kind(), name.parent().parent()) {
        (Kind::Keyword | Kind::DefaultParameter | Kind::TypedDefaultParameter, _) => name.parent().get(Field::Value),
        (Kind::Attribute, assignment) if name.parent().is_target() => assignment.get(Field::Right),
        (Kind::StringContent | Kind::String, _) => Some(class),
        _ => None,
    };
    let names = class.text().match_indices(key).map(|(at, _)| class.module.node_at(class.start() + at));
    // A parameter of that name holds what the callers pass, or its default, and both are counted.
    let is_passed_on = |value: &Node| value.text() == key && value.bindings().iter().all(|it| it.parameter().is_some());
    names.filter_map(value).filter(|value| !is_passed_on(value)).flat_map(|value| ids(flow, Some(value))).collect()
}

pub fn of_provider_hooks(repository: &Repository) -> ConnectionIds {
    let hook = format!("{PROVIDER_HOOKS}.{HOOK}");
    let in_module = |module| {
        let flow = Flow::new(repository.program, module);
        let reads =
            flow.home.imports().filter(|import| import.target() == hook).flat_map(|import| import.binding.reads());
        let role = Role::Hook(super::plugin::Hook::Legacy);
        reads.filter_map(Node::call).flat_map(|call| opened_by(&flow, call, role, None)).collect::<ConnectionIds>()
    };
    repository.modules_where(&[Word::Provider], |_| true).into_iter().flat_map(in_module).collect()
}
