//! The attributes and methods of the plugin's classes, as a subclass sees them.

use super::Conduct;
use crate::python::{CallEdit, Field, Kind, Node};
use crate::rules::draft::{Draft, Outcome, manual, place};
use crate::rules::helper::Function;
use crate::rules::plugin::Operator;

const RENAMED: [(&str, &str); 4] =
    [("_sql", "sql"), ("_parameters", "parameters"), ("_clickhouse_conn_id", "conn_id"), ("_conn_id", "conn_id")];
/// Members of the plugin's classes that have no counterpart.
const GONE: [&str; 12] = [
    "_database",
    "_settings",
    "_query_id",
    "_with_column_types",
    "_columnar",
    "_external_tables",
    "_types_check",
    "_is_success",
    "_is_failure",
    "_get_clickhouse_db_api_hook",
    "get_db_hook",
    "_get_hook",
];
/// Members of the new base class, which a subclass must not overwrite by accident.
const TAKEN: [&str; 11] = [
    "sql",
    "parameters",
    "conn_id",
    "database",
    "hook_params",
    "handler",
    "autocommit",
    "split_statements",
    "return_last",
    "_hook",
    "get_hook",
];

pub fn is_plugins_own(member: &str) -> bool {
    member == "_hook_execute" || GONE.contains(&member) || RENAMED.iter().any(|(old, _)| *old == member)
}

/// Every `x.name` in the classes.
pub fn used_in<'a>(classes: &[Node<'a>]) -> Vec<Node<'a>> {
    classes.iter().flat_map(|class| class.and_descendants()).filter(|node| node.is(Kind::Attribute)).collect()
}

/// What a class does with the plugin's `execute`, given it and its ancestors in the repository.
pub fn conduct(lineage: &[Node], kind: Operator) -> Conduct {
    let of_member = |member: Node| match (member.text_of(Field::Object), member.text_of(Field::Attribute)) {
        ("self", "_hook_execute") => Conduct::Replaces,
        ("self", "_sql" | "sql" | "_parameters") if member.is_target() => Conduct::ChangesSql,
        (owner, "execute" | "poke") if owner.starts_with("super") => Conduct::Wraps,
        _ => Conduct::Inherits,
    };
    let conducts: Vec<_> = used_in(lineage).into_iter().map(of_member).collect();
    let method = if kind == Operator::Sensor { "poke" } else { "execute" };
    let overrides = |class: &Node| {
        !class.declared(method).is_empty() && used_in(&[*class]).into_iter().all(|it| of_member(it) != Conduct::Wraps)
    };
    match conducts.iter().copied().max().unwrap_or(Conduct::Inherits) {
        _ if kind == Operator::Base => Conduct::Replaces,
        Conduct::Replaces if conducts.contains(&Conduct::Wraps) => Conduct::ChangesSql,
        _ if lineage.iter().any(overrides) => Conduct::Replaces,
        Conduct::Inherits if lineage.iter().any(|class| class.defines("post_execute")) => Conduct::Wraps,
        conduct => conduct,
    }
}

/// A mixin may serve other classes too, so it is not edited.
pub fn check_mixins(mixins: &[Node]) -> Outcome<()> {
    let is_plugins =
        |member: &Node| member.text_of(Field::Object) == "self" && is_plugins_own(member.text_of(Field::Attribute));
    match used_in(mixins).into_iter().find(is_plugins) {
        Some(member) => manual(
            format!("a mixin reads `{}` at {}, which the new base class lacks", member.text(), place(member)),
            "Move that code into the class that extends the plugin's, then scan again.",
        ),
        None => Ok(()),
    }
}

pub fn check(family: &[Node], members: &[Node], kind: Operator) -> Outcome<()> {
    let was_sql_task =
        matches!(kind, Operator::Wrapper(_) | Operator::WrapperSensor | Operator::LegacySensor | Operator::Mixin);
    let on_self = |name: &str| {
        members.iter().any(|member| member.text_of(Field::Object) == "self" && member.text_of(Field::Attribute) == name)
    };
    let is_defined = |name: &str| on_self(name) || family.iter().any(|class| !class.declared(name).is_empty());
    let templates =
        family.iter().flat_map(|class| class.declared("template_fields")).map(|name| name.statement().text());
    let names_private_field = templates.into_iter().any(|text| text.contains("'_") || text.contains("\"_"));
    let clash = GONE.iter().chain(TAKEN.iter().filter(|_| !was_sql_task)).find(|name| is_defined(name));
    match clash.copied().or(names_private_field.then_some("template_fields")) {
        Some(name) => manual(
            format!("the class uses `{name}`, which the new base class lacks or uses differently"),
            format!("Keep what the class needs under a name of its own in place of `{name}`, then scan again."),
        ),
        None => Ok(()),
    }
}

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, member: Node<'a>) -> Outcome<()> {
    let Some(name) = member.get(Field::Attribute).filter(|_| member.text_of(Field::Object) == "self") else {
        return Ok(());
    };
    if let Some((_, new)) = RENAMED.iter().find(|(old, _)| *old == name.text()) {
        draft.replace(name, *new);
    } else if name.text() == "_hook_execute" {
        let Some(call) = member.call() else {
            return manual("`_hook_execute` is passed on as a value", "Call it directly, then scan again.");
        };
        let function = draft.helper(call, Function::RunOrInsert);
        let mut arguments = CallEdit::new(call);
        arguments.add(None, "self.get_db_hook(), self.sql, self.parameters".to_owned());
        draft.replace(member, function);
        draft.splice(call, arguments.finish());
    }
    Ok(())
}
