//! The driver's client from `get_conn()` becomes the provider's, if it lives and ends within one function.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::hook_call;
use super::sql_call::Receiver;
use crate::python::{Field, Kind, Node, Usage};
use crate::rules::draft::Draft;
use crate::splice::{self, Splice};

/// `call` is the `hook.get_conn()`.
pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, call: Node<'a>, hook: Receiver<'a>) -> Plain<'a, ClientNeeds> {
    let Some((object, name)) = call.get(Field::Function).and_then(|it| it.first().zip(it.get(Field::Attribute))) else {
        return detour(call, "clickshift cannot tell which hook the client comes from");
    };
    if let Some(only) = call.member().filter(|(name, _)| *name == "execute").and_then(|(_, method)| method.call()) {
        // A client for one statement is what the hook's own methods make and close.
        draft.splice([Splice::delete(object.end()..call.end())]);
        draft.say(call, "the hook sends the one statement itself");
        return hook_call::rewrite(draft, only, Receiver { kind: crate::rules::plugin::Hook::Native, ..hook });
    }
    let (holder, statement) = (call.parent(), call.statement());
    let variable = match holder.kind() {
        Kind::Assignment if holder.parent() == statement => holder.first(),
        Kind::AsPattern => holder.get(Field::Alias).and_then(Node::first),
        _ => None,
    };
    // The provider's client connects at once, which must not happen whenever Airflow parses the file.
    let Some(variable) =
        variable.filter(|it| it.is(Kind::Identifier) && call.function().is_some_and(|it| it == call.scope()))
    else {
        return detour(call, "the client is not assigned to a local variable of a function");
    };
    let (mut needs, mut is_closed, mut last) = (ClientNeeds::default(), false, statement);
    for usage in draft.flow.usages(call).complete()? {
        let is_direct =
            |method: Node| method.first().is_some_and(|it| it.bindings() == [variable] && it.scope() == call.scope());
        let (name, method) = match usage {
            Usage::Member("__enter__", entered) if entered == call => {
                is_closed = true;
                continue;
            }
            Usage::Member(name, method) if is_direct(method) && method.call().is_some() => (name, method),
            _ => return detour(call, "the client is passed to other code, which may call the old driver's methods"),
        };
        if name == "disconnect" {
            is_closed = true;
            method.get(Field::Attribute).into_iter().for_each(|name| draft.replace(name, "close"));
        } else {
            needs |= hook_call::rewrite(draft, method.parent(), Receiver { is_client: true, ..hook })?;
        }
        let sibling = method.and_ancestors().find(|outer| outer.parent() == statement.parent());
        last = sibling.map_or(statement.parent(), |sibling| if sibling.end() > last.end() { sibling } else { last });
    }
    if !is_closed {
        close_after(draft, variable, statement, last)?;
    }
    draft.replace(name, "get_client");
    draft.say(call, "`get_conn` becomes `get_client`, and the client is closed");
    Ok(needs)
}

fn close_after<'a>(draft: &mut Draft<'a, '_>, variable: Node<'a>, opening: Node<'a>, last: Node<'a>) -> Plain<'a, ()> {
    let text = &*last.module.text;
    let line_end = text[..splice::next_line_start(text, last.end() - 1)].trim_end_matches(['\r', '\n']).len();
    let is_alone =
        crate::python::opens_line(text, opening.start()) && !text[last.end().min(line_end)..line_end].contains(';');
    if last.is(Kind::Block) || last.is(Kind::Return) || !is_alone {
        return detour(opening, "the client is never closed, and there is no single place to close it");
    }
    let closing =
        format!("{}{}{}.close()", splice::newline(text), splice::indentation(text, opening.start()), variable.text());
    draft.splice([Splice::insert(line_end, closing)]);
    Ok(())
}
