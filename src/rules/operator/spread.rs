//! Where the `**` of a call gets its keywords: a function's own `**kwargs`, a dict for operators, or several in turn.

use super::defaults::PLUGIN_KEYS;
use crate::python::{Entries, Entry, Field, Flow, Kind, Node};
use crate::rules::plugin::{self, Symbol};

/// What follows each `**` in `call`.
fn mappings(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.written_arguments().into_iter().filter(|item| item.is(Kind::DictSplat)).filter_map(Node::first)
}

/// The `**kwargs` parameter that `call` passes on.
fn own_kwargs(call: Node<'_>) -> Option<Node<'_>> {
    mappings(call).find_map(|name| match name.bindings()[..] {
        [parameter] if parameter.parent().is(Kind::DictSplatPattern) && parameter.scope().is(Kind::Function) => {
            Some(parameter)
        }
        _ => None,
    })
}

/// The function whose `**kwargs` is spread into `call` and used for nothing else.
pub fn forwarder(call: Node<'_>) -> Option<Node<'_>> {
    let parameter = own_kwargs(call)?;
    let is_harmless = |read: &Node| call.contains(*read) || read.parent().text_of(Field::Subscript).contains("task_id");
    parameter.reads().iter().all(is_harmless).then(|| parameter.scope())
}

/// The name of a `**kwargs` that its function fills in and then spreads, once and last, so that `call` may pop from it.
pub fn spent_kwargs(call: Node<'_>) -> Option<&str> {
    let parameter = own_kwargs(call)?;
    let last = call.written_arguments().pop().filter(|last| last.is(Kind::DictSplat))?.first()?;
    let mut between = call.and_ancestors().take_while(|outer| *outer != parameter.scope());
    let runs_once =
        call.scope() == parameter.scope() && !between.any(|it| matches!(it.kind(), Kind::For | Kind::While));
    let is_earlier_access = |read: &Node| {
        let is_access = read.member().is_some() || matches!(read.parent().kind(), Kind::Subscript | Kind::Comparison);
        is_access && read.end() < call.start() && read.scope() == call.scope()
    };
    let is_spent = parameter.reads().iter().all(|read| *read == last || is_earlier_access(read));
    (runs_once && is_spent && mappings(call).count() == 1).then(|| parameter.text())
}

/// The keywords of `call`, less those that a written one rules out, and with those certain that its function has set.
pub fn settled<'a>(call: Node<'a>, mut named: Entries<'a>) -> Entries<'a> {
    let keywords: Vec<_> = call.written_arguments().into_iter().filter(|item| item.is(Kind::Keyword)).collect();
    let is_ruled_out =
        |entry: &Entry| keywords.iter().any(|it| it.text_of(Field::Name) == entry.key && *it != entry.holder);
    named.items.retain(|entry| !is_ruled_out(entry));

    let Some(kwargs) = own_kwargs(call) else { return named };
    let reads = kwargs.reads();
    let removes =
        |read: &Node| matches!(read.member(), Some(("pop" | "clear", _))) || read.statement().is(Kind::Delete);
    let always_sets = |entry: &&Entry| {
        let statement = entry.holder.parent();
        statement.is(Kind::ExpressionStatement)
            && Some(statement.parent()) == kwargs.scope().get(Field::Body)
            && statement.end() < call.start()
            && !reads.iter().any(|read| read.start() > statement.start() && removes(read))
    };
    let set: Vec<_> = named.items.iter().filter(always_sets).map(|entry| entry.key.clone()).collect();
    named.items.iter_mut().for_each(|entry| entry.is_certain |= set.contains(&entry.key));
    named
}

/// The dicts that `call` spreads one after another, as in a loop, if they hold arguments that must move and are its own.
pub fn variants<'a>(flow: &Flow<'a>, call: Node<'a>) -> Option<Vec<Node<'a>>> {
    let [mapping] = mappings(call).collect::<Vec<_>>()[..] else { return None };
    let mut dicts = flow.origins(mapping).iter().map(|origin| origin.made()).collect::<Option<Vec<_>>>()?;
    let entries = flow.entries(mapping).items;
    let is_literal = |dict: &Node<'a>| {
        let is_written = dict.is(Kind::Dict) || flow.external_callee(*dict).as_deref() == Some("dict");
        is_written && items(*dict).all(|item| matches!(item.kind(), Kind::Pair | Kind::Keyword))
    };
    let is_own = dicts.len() > 1
        && entries.iter().any(|entry| PLUGIN_KEYS.contains(&&*entry.key))
        && entries.iter().all(|entry| dicts.contains(&entry.container()))
        && dicts.iter().all(|dict| is_literal(dict) && goes_only_into(flow, *dict, |other| other == call));
    dicts.sort_by_key(|dict| dict.start());
    is_own.then_some(dicts)
}

/// Whether `entry` is in a dict that is only ever spread into the plugin's operators, so that its key may change.
pub fn is_only_for_operators<'a>(flow: &Flow<'a>, entry: &Entry<'a>) -> bool {
    let is_operator = |call: Node<'a>| {
        let class = call.method().filter(|(_, name)| *name == "partial").map(|(class, _)| class);
        let symbol = class.or(call.get(Field::Function)).and_then(|class| plugin::symbol_at(flow, class));
        matches!(symbol, Some(Symbol::Operator(_)))
    };
    // In `{**base, key: ...}`, a new name for the key would uncover the one in `base`.
    let is_overridden = |item: Node<'a>| {
        let base = if item.is(Kind::DictSplat) { item.first().unwrap_or(item) } else { item };
        !matches!(item.kind(), Kind::Pair | Kind::Keyword) && flow.entries(base).get(&entry.key).is_some()
    };
    matches!(entry.holder.kind(), Kind::Pair | Kind::Keyword)
        && !items(entry.container()).any(is_overridden)
        && goes_only_into(flow, entry.container(), is_operator)
}

fn items(dict: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    dict.get(Field::Arguments).unwrap_or(dict).children()
}

/// Whether `dict` is only spread into calls that pass the test, or asked for a task id.
fn goes_only_into<'a>(flow: &Flow<'a>, dict: Node<'a>, test: impl Fn(Node<'a>) -> bool) -> bool {
    flow.sinks(dict).iter().all(|sink| match sink.node.parent() {
        _ if sink.is_wrapped => false,
        splat if splat.is(Kind::DictSplat) => test(splat.parent().parent()),
        lookup => lookup.get(Field::Subscript).and_then(Node::string).is_some_and(|key| key == "task_id"),
    })
}
