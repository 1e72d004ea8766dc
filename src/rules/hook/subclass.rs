//! A user's subclass of a hook. Its instances and its `self` are hooks, to be followed like any other.

use super::{construction, rename_class, usage};
use crate::python::{Field, Kind, Node, Value};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::manual;
use crate::rules::plugin::{self, Hook, Symbol};

/// Members of the old hooks whose override would no longer be called, and members of the new one.
const RESERVED: [&str; 23] = [
    "execute",
    "get_conn",
    "run",
    "get_records",
    "get_first",
    "get_pandas_df",
    "get_df",
    "get_client",
    "get_cursor",
    "get_uri",
    "get_conn_id",
    "insert_rows",
    "bulk_insert_rows",
    "connection",
    "schema",
    "database",
    "clickhouse_conn_id",
    "_clickhouse_conn_id",
    "_database",
    "session_settings",
    "client_kwargs",
    "default_conn_name",
    "conn_name_attr",
];

pub fn rewrite<'a>(context: &Context<'a>, base: Node<'a>, kind: Hook, ties: &[Node<'a>]) {
    let (flow, class) = (&context.flow, base.parent().parent());
    let family = flow.family(class);
    let references: Vec<_> = family.iter().flat_map(|&class| flow.class_references(class)).collect();
    context.report(class, rule!("subclass"), ties, |draft| {
        let name = class.text_of(Field::Name);
        if let Some(member) = RESERVED.into_iter().find(|member| family.iter().any(|class| class.defines(member))) {
            return manual(
                format!("`{name}` defines `{member}`, which the provider's hook lacks or uses differently"),
                format!("Give `{member}` a name of your own, then scan again."),
            );
        }
        let is_followed = |reference: &&Node| reference.call().is_some() || reference.is_base_or_annotation();
        if let Some(stray) = references.iter().find(|reference| !is_followed(reference)) {
            return manual(
                format!("`{name}` is used at {}:{} in a way that cannot be followed", stray.module.path, stray.line()),
                "Call the class directly, then scan again.",
            );
        }
        rename_class(draft, base);
        Ok(format!("`{name}` now extends the provider's hook"))
    });

    let build = |call| context.report(call, rule!("hook"), &[class], |draft| construction::rewrite(draft, kind));
    for call in references.iter().filter_map(|reference| reference.call()) {
        if flow.called_by(call).is_empty() {
            build(call);
        }
        usage::follow(context, call, kind, class);
    }
    for &heir in &family {
        for node in heir.and_descendants() {
            match (node.kind(), node.member()) {
                (Kind::Call, Some(("__init__", initializer))) if heir == class => {
                    initializer.call().into_iter().for_each(build)
                }
                (Kind::Call, Some((name, _))) if node.text_of(Field::Function) == "super" && name != "__init__" => {
                    usage::follow(context, node, kind, class)
                }
                (Kind::Function, _) if node.scope() == heir && node.is_bound() => {
                    node.parameters().first().into_iter().for_each(|own| usage::follow(context, own.name, kind, class));
                }
                _ => {}
            }
        }
    }
}

/// The kind of hook that `value` is through a class of the repository.
pub fn inherited_kind<'a>(context: &Context<'a>, value: &Value<'a>) -> Option<Hook> {
    let own_class = value
        .made()
        .filter(|call| call.text_of(Field::Function) == "super")
        .and_then(|call| call.enclosing(Kind::Class));
    let classes =
        context.flow.classes_of(value).into_iter().chain(own_class).flat_map(|class| context.flow.lineage(class));
    let mut bases = classes.filter_map(|class| class.get(Field::Superclasses)).flat_map(Node::children);
    bases.find_map(|base| {
        if let Some(Symbol::Hook(kind)) = plugin::symbol_at(&context.flow, base) { Some(kind) } else { None }
    })
}

/// Whether `member` is something that the user's class adds to the hook.
pub fn is_added<'a>(context: &Context<'a>, receiver: Node<'a>, member: &str) -> bool {
    let origins = context.flow.origins(receiver);
    let mut classes =
        origins.iter().flat_map(|origin| context.flow.classes_of(origin)).flat_map(|class| context.flow.lineage(class));
    !RESERVED.contains(&member) && classes.any(|class| class.defines(member))
}
