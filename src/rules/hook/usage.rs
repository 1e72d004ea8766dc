//! Sorts each place that a hook or its raw client reaches: a call to rewrite, something harmless, or a lost trail.

use super::arguments::Method;
use super::{call, receiver, subclass};
use crate::python::{Field, Kind, Node, Sink};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::{Draft, Outcome, label, manual};
use crate::rules::plugin::Hook;
use crate::rules::script::Script;
use crate::sql::Statement;

/// Members that the provider's hook has too, with the same meaning.
const KEPT: [&str; 6] =
    ["get_connection", "log", "clickhouse_conn_id", "database", "default_conn_name", "test_connection"];

/// Reports what is done with the value of `source`. All of it lands with `anchor`.
pub fn follow<'a>(context: &Context<'a>, source: Node<'a>, kind: Hook, anchor: Node<'a>) {
    let is_closing = |call: &Node<'a>| context.flow.external_callee(*call).as_deref() == Some("contextlib.closing");
    for &Sink { node, is_wrapped } in context.flow.sinks(source).iter() {
        match node.member().filter(|_| !is_wrapped) {
            Some((name, attribute)) => member(context, node, name, attribute, kind, anchor),
            None if !is_wrapped && is_only_looked_at(context, node) => {}
            None if let Some(name) = unused_factory(context, node) => {
                context.report(node, rule!("hook"), &[anchor], |draft| ask_if_unused(draft, name))
            }
            None if let Some(closing) = node.enclosing(Kind::Call).filter(is_closing) => {
                follow(context, closing, kind, anchor)
            }
            None => context.report(node, rule!("hook-escapes"), &[anchor], |_| escapes(node, kind)),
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

/// The name of the function that returns `node`, if nothing refers to that function and Python does not call it.
fn unused_factory<'a>(context: &Context<'a>, node: Node<'a>) -> Option<&'a str> {
    let (function, name) = (node.scope(), node.scope().text_of(Field::Name));
    let is_plain = function.decorators().next().is_none() && !name.ends_with("__");
    (node.parent().is(Kind::Return) && is_plain && context.flow.sinks(function).is_empty()).then_some(name)
}

fn ask_if_unused(draft: &mut Draft, factory: &str) -> Outcome {
    let path = &draft.site.module.path;
    draft.assume(
        format!("no-outside-callers:{path}:{factory}"),
        format!("No call of `{factory}` in {path} was found. Is it unused, here and in other repositories?"),
    );
    Ok(format!("`{factory}` will return the provider's object, which has no `execute`"))
}

fn is_only_looked_at<'a>(context: &Context<'a>, node: Node<'a>) -> bool {
    let answers_differently = |class: Node<'a>| {
        let name = context.flow.external(class).unwrap_or_default();
        name.starts_with("clickhouse_driver.") || name.ends_with(".DbApiHook")
    };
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
        Kind::ArgumentList if callee == "isinstance" => !parent.and_descendants().any(answers_differently),
        Kind::ArgumentList => {
            matches!(callee, "print" | "type" | "str" | "repr" | "debug" | "info" | "warning" | "error")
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
                "Keep only the branch that runs with the plugin that you have, \
                 such as `{name}.execute(...)`, then scan again."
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
        receiver::check(draft, receiver, kind)?;
        attribute.get(Field::Attribute).into_iter().for_each(|old| draft.replace(old, new));
        Ok(format!("`{name}` becomes `{new}`"))
    };
    let ties = &[anchor];
    match (kind, name, attribute.call()) {
        (_, _, Some(call)) if let Some(method) = Method::named(kind, name) => {
            context.report(call, rule!("hook-call"), ties, |draft| {
                receiver::check(draft, receiver, kind)?;
                call::rewrite(draft, receiver, kind, method)
            })
        }
        (Hook::Native | Hook::Legacy, "get_conn", Some(call)) => {
            context.report(call, rule!("raw-client"), ties, |draft| {
                ask_about_connecting(draft);
                rename(draft, "get_client")
            });
            follow(context, call, Hook::Client, anchor);
        }
        (Hook::Client, "disconnect" | "disconnect_connection", _) => {
            context.report(attribute, rule!("raw-client"), ties, |draft| rename(draft, "close"))
        }
        (Hook::Native, "_clickhouse_conn_id" | "_database", _) => {
            context.report(attribute, rule!("hook"), ties, |draft| rename(draft, &name[1..]))
        }
        (Hook::Client, "close", _) => {}
        (Hook::Client, ..) => context.report(attribute, rule!("raw-client"), ties, |_| unknown_member(receiver, name)),
        _ if KEPT.contains(&name) || subclass::is_added(context, receiver, name) => {}
        _ => context.report(attribute, rule!("hook-call"), ties, |_| unknown_member(receiver, name)),
    }
}

fn ask_about_connecting(draft: &mut Draft) {
    if draft.context.flow.runs_on_import(draft.site) {
        draft.assume(
            "connects-on-import",
            "`get_client()` connects at once, where `get_conn()` waited for a query. \
             May a module reach ClickHouse whenever it is imported?",
        );
    }
}

fn unknown_member(receiver: Node, name: &str) -> Outcome {
    let shown = label(receiver, "hook");
    manual(
        format!("there is no faithful rewrite for `{name}` as it is used here"),
        format!(
            "Express `{shown}.{name}` with `execute` and scan again, \
             or move it by hand to the provider's `run`, `get_records` or `get_client()`."
        ),
    )
}
