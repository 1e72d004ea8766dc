//! Looks back from a call on a hook, to be sure that no other kind of object reaches it.

use super::subclass;
use crate::python::{Field, Kind, Node, Value};
use crate::rules::context::Context;
use crate::rules::draft::{Draft, Outcome, label, manual, place};
use crate::rules::plugin::{self, Hook, Symbol};

/// A call is rewritten for every object that reaches it, so all of them must be ours and of one kind.
pub fn check<'a>(draft: &mut Draft<'a, '_>, receiver: Node<'a>, kind: Hook) -> Outcome<()> {
    let (context, name) = (draft.context, label(receiver, "..."));
    let is_declared = |binding: Node<'a>| {
        let annotation = binding.parent().get(Field::Type).into_iter().flat_map(Node::and_descendants);
        let names_hook = |part: Node<'a>| match part.kind() {
            Kind::StringContent => part.text().contains(plugin::HOOK),
            _ => matches!(plugin::symbol_at(&context.flow, part), Some(Symbol::Hook(_))),
        };
        annotation.into_iter().any(names_hook)
    };
    for origin in context.flow.origins(receiver).iter() {
        match origin.made() {
            _ if subclass::inherited_kind(context, origin) == Some(kind) => {}
            Some(made) if made.is(Kind::None) || kind_made(context, made) == Some(kind) => {}
            Some(other) => {
                let place = place(other);
                return manual(
                    format!("the object here can also be what {place} makes, which needs a different call"),
                    "Give each kind of object a call of its own, then scan again.",
                );
            }
            None if receiver.bindings().into_iter().any(is_declared) => {}
            None => {
                let function =
                    receiver.enclosing(Kind::Function).map_or("the module", |function| function.text_of(Field::Name));
                let path = &receiver.module.path;
                draft.assume(
                    format!("receiver:{path}:{function}"),
                    format!(
                        "Not every caller of `{function}` in {path} can be seen. \
                         Is `{name}` there always ClickHouse's, built by code in this repository?"
                    ),
                );
            }
        }
    }
    Ok(())
}

/// The kind of hook or client that `made` builds.
fn kind_made<'a>(context: &Context<'a>, made: Node<'a>) -> Option<Hook> {
    let callee = made.get(Field::Function)?;
    match (plugin::symbol_at(&context.flow, callee), made.method()) {
        (Some(Symbol::Hook(kind)), _) => Some(kind),
        (_, Some((owner, "get_conn"))) => {
            let is_hook = |hook: Node<'a>| {
                hook.get(Field::Function).is_some_and(|class| plugin::symbol_at(&context.flow, class).is_some())
            };
            let is_ours = |origin: &Value<'a>| {
                origin.made().is_none_or(|hook| hook.is(Kind::None) || is_hook(hook))
                    || subclass::inherited_kind(context, origin).is_some()
            };
            context.flow.origins(owner).iter().all(is_ours).then_some(Hook::Client)
        }
        _ if callee.text().ends_with("closing") => Some(Hook::Client),
        _ => None,
    }
}
