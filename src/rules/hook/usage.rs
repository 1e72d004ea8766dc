//! Sorts each place that a hook or its raw client reaches: a call to rewrite, something harmless, or a lost trail.

use super::call::{self, Method};
use super::subclass;
use crate::python::{Field, Kind, Node, Sink, Value};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::{Draft, Outcome, label, manual};
use crate::rules::plugin::{self, Hook, Symbol};
use crate::rules::script::Script;
use crate::sql::Statement;

/// Reports what is done with the value of `source`. All of it lands with `anchor`.
pub fn follow<'a>(context: &Context<'a>, source: Node<'a>, kind: Hook, anchor: Node<'a>) {
    for &Sink { node, is_wrapped } in context.flow.sinks(source).iter() {
        match node.member().filter(|_| !is_wrapped) {
            Some((name, attribute)) => member(context, node, name, attribute, kind, anchor),
            None if !is_wrapped && is_only_looked_at(node) => {}
            None if let Some(name) = unused_factory(context, node) => {
                context.report(node, rule!("hook"), &[anchor], |draft| {
                    draft.assume(
                        format!("no-outside-callers:{}:{name}", node.module.path),
                        format!(
                            "No call of `{name}` in {} was found. Is it unused, here and in other repositories?",
                            node.module.path
                        ),
                    );
                    Ok(format!("`{name}` will return the provider's object, which has no `execute`"))
                })
            }
            None => match node
                .enclosing(Kind::Call)
                .filter(|call| context.flow.external_callee(*call).as_deref() == Some("contextlib.closing"))
            {
                Some(closing) => follow(context, closing, kind, anchor),
                None => context.report(node, rule!("hook-escapes"), &[anchor], |_| escapes(node, kind)),
            },
        }
    }
}

/// Whether the hook that `built` makes, or its raw client, sends a statement that can stall.
pub fn may_stall<'a>(context: &Context<'a>, built: Node<'a>) -> bool {
    let flow = &context.flow;
    let calls_on = |value: &Node<'a>| {
        flow.sinks(*value).iter().filter_map(|sink| sink.node.member()?.1.call()).collect::<Vec<_>>()
    };
    let calls = calls_on(&built);
    let clients = calls.iter().filter(|call| call.method().is_some_and(|(_, name)| name == "get_conn"));
    clients.flat_map(calls_on).chain(calls.iter().copied()).any(|call| {
        let arguments = flow.arguments(call);
        let sql = arguments.get(0, "sql").or(arguments.get(0, "query"));
        sql.is_some_and(|sql| Script::of(flow, flow.origins(sql).to_vec()).any(Statement::may_stall))
    })
}

/// The name of the function that returns `node`, if nothing refers to that function.
fn unused_factory<'a>(context: &Context<'a>, node: Node<'a>) -> Option<&'a str> {
    let function = Some(node.scope())
        .filter(|function| node.parent().is(Kind::Return) && function.decorators().next().is_none())?;
    context.flow.sinks(function).is_empty().then(|| function.text_of(Field::Name))
}

fn is_only_looked_at(node: Node) -> bool {
    let parent = node.parent();
    let callee = parent.parent().text_of(Field::Function).rsplit('.').next().unwrap_or_default();
    match parent.kind() {
        Kind::If
        | Kind::Elif
        | Kind::While
        | Kind::Not
        | Kind::Assert
        | Kind::Conditional
        | Kind::Comparison
        | Kind::Interpolation
        | Kind::WithItem => true,
        Kind::ArgumentList => {
            matches!(callee, "print" | "isinstance" | "type" | "str" | "repr" | "debug" | "info" | "warning" | "error")
        }
        _ => false,
    }
}

fn escapes(node: Node, kind: Hook) -> Outcome {
    let (name, what) = (label(node, "hook"), if kind == Hook::Client { "client" } else { "hook" });
    if node.enclosing(Kind::Call).is_some_and(|call| matches!(call.text_of(Field::Function), "hasattr" | "getattr")) {
        return manual(
            format!("the code asks which methods `{name}` has, and the provider's {what} would answer differently"),
            format!(
                "Keep only the branch that runs with the plugin that you have, such as `{name}.execute(...)`, then scan again."
            ),
        );
    }
    manual(
        format!("the {what} goes where it cannot be followed, so some calls on it may be unseen"),
        format!(
            "Build the {what} in the function that uses `{name}`, or pass it as a plain argument, then scan again."
        ),
    )
}

fn member<'a>(
    context: &Context<'a>,
    receiver: Node<'a>,
    name: &str,
    attribute: Node<'a>,
    kind: Hook,
    anchor: Node<'a>,
) {
    let rename = |draft: &mut Draft<'a, '_>, new: &str| {
        check_receiver(draft, receiver, kind)?;
        attribute.get(Field::Attribute).into_iter().for_each(|old| draft.replace(old, new));
        Ok(format!("`{name}` becomes `{new}`"))
    };
    match (kind, name, attribute.call()) {
        (_, _, Some(call)) if let Some(method) = Method::named(kind, name) => context.report(call, rule!("hook-call"), &[anchor], |draft| {
            check_receiver(draft, receiver, kind)?;
            call::rewrite(draft, receiver, kind, method)
        }),
        (Hook::Native | Hook::Legacy, "get_conn", Some(call)) => {
            context.report(call, rule!("raw-client"), &[anchor], |draft| {
if call.enclosing(Kind::Function).or(call.enclosing(Kind::Lambda)).is_none() {
draft.assume("connects-on-import", "`get_client()` connects at once, where `get_conn()` waited for a query. May a module reach ClickHouse whenever it is imported?");
}
rename(draft, "get_client")
});
            follow(context, call, Hook::Client, anchor);
        }
        (Hook::Client, "disconnect" | "disconnect_connection", _) => context.report(attribute, rule!("raw-client"), &[anchor], |draft| rename(draft, "close")),
        (Hook::Native, "_clickhouse_conn_id" | "_database", _) => context.report(attribute, rule!("hook"), &[anchor], |draft| rename(draft, &name[1..])),
        (Hook::Client, "close", _) => {}
 _ if subclass::is_added(context, receiver, name) => {}
        (Hook::Native | Hook::Legacy | Hook::DbApi, "get_connection" | "log" | "clickhouse_conn_id" | "database" | "default_conn_name" | "test_connection", _) => {}
        _ => context.report(attribute, if kind == Hook::Client { rule!("raw-client") } else { rule!("hook-call") }, &[anchor], |_| {
            let shown = label(receiver, "hook");
            manual(
                format!("there is no faithful rewrite for `{name}` as it is used here"),
                format!("Express `{shown}.{name}` with `execute` and scan again, or move it by hand to the provider's `run`, `get_records` or `get_client()`."),
            )
        }),
    }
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

/// A call is rewritten for every object that reaches it, so all of them must be ours and of one kind.
fn check_receiver<'a>(draft: &mut Draft<'a, '_>, receiver: Node<'a>, kind: Hook) -> Outcome<()> {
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
                return manual(
                    format!(
                        "the object here can also be what {}:{} makes, which needs a different call",
                        other.module.path,
                        other.line()
                    ),
                    "Give each kind of object a call of its own, then scan again.",
                );
            }
            None if receiver.bindings().into_iter().any(is_declared) => {}
            None => {
                let function =
                    receiver.enclosing(Kind::Function).map_or("the module", |function| function.text_of(Field::Name));
                draft.assume(
                    format!("receiver:{}:{function}", receiver.module.path),
                    format!("Not every caller of `{function}` in {} can be seen. Is `{name}` there always ClickHouse's, built by code in this repository?", receiver.module.path),
                );
            }
        }
    }
    Ok(())
}
