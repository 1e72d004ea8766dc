//! A user's subclass moves to the new base class, together with everything that builds it.

use super::{Conduct, Construction, building_call, rename_to_provider, report};
use crate::python::{CallEdit, Field, Kind, Node, reachable};
use crate::rule;
use crate::rules::context::Context;
use crate::rules::draft::{Draft, Outcome, manual};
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

pub fn rewrite<'a>(context: &Context<'a>, base: Node<'a>, kind: Operator, ties: &[Node<'a>]) {
    let (flow, class) = (&context.flow, base.parent().parent());
    let family = reachable(class, |&class| flow.subclasses(class));
    let members: Vec<_> =
        family.iter().flat_map(|class| class.and_descendants()).filter(|node| node.is(Kind::Attribute)).collect();
    let conduct = members.iter().map(|member| conduct_of(*member)).max().unwrap_or(Conduct::Inherits);
    let sees_result = family.iter().any(|class| !class.declared("post_execute").is_empty());
    let conduct = match conduct {
        Conduct::Inherits if sees_result && kind != Operator::Base => Conduct::Wraps,
        _ if kind == Operator::Base => Conduct::Replaces,
        Conduct::Replaces if members.iter().any(|member| conduct_of(*member) == Conduct::Wraps) => Conduct::ChangesSql,
        other => other,
    };
    let ties = [ties, &[class]].concat();
    let (mut constructions, mut strays): (Vec<Construction>, Vec<Node>) = Default::default();
    for &heir in &family {
        let references = heir.get(Field::Name).map(|name| flow.references(name)).unwrap_or_default();
        let is_type = |reference: &Node| {
            let callee = reference.parent().parent().text_of(Field::Function);
            reference.parent().role() == Field::Superclasses
                || reference.enclosing(Kind::Type).is_some()
                || matches!(callee, "super" | "isinstance")
        };
        // The `__init__` nearest to the plugin is the one that hands it the arguments.
        let mut initializers = flow
            .lineage(heir)
            .into_iter()
            .filter(|class| family.contains(class))
            .filter_map(|class| class.declared("__init__").pop());
        let handing = initializers.next_back().map(|name| {
            name.parent()
                .and_descendants()
                .find(|node| {
                    node.method().is_some_and(|(owner, name)| name == "__init__" && owner.text().starts_with("super"))
                })
                .ok_or(name)
        });
        if let Some(Ok(call)) = handing
            && !constructions.iter().any(|known| known.call == call)
        {
            constructions.push(Construction { kind, call, class: None, tasks: Vec::new(), conduct });
        }
        strays.extend(handing.and_then(Result::err));
        for reference in references.into_iter().filter(|reference| !is_type(reference)) {
            match (building_call(context, reference), handing) {
                (Some(task), None) => {
                    constructions.push(Construction { kind, call: task, class: None, tasks: vec![task], conduct })
                }
                (Some(task), Some(Ok(call))) if reference.call().is_some() => {
                    constructions.iter_mut().filter(|known| known.call == call).for_each(|known| known.tasks.push(task))
                }
                _ => strays.push(reference),
            }
        }
    }
    context.report(class, rule!("subclass"), &ties, |draft| {
        let name = class.text_of(Field::Name);
        if let Some(stray) = strays.first() {
            let place = format!("{}:{}", stray.module.path, stray.line());
            return manual(
                format!("`{name}` is built at {place} in a way that cannot be followed"),
                "Call the class directly, and have its `__init__` call `super().__init__`; then scan again.",
            );
        }
        check_members(&family, &members, kind)?;
        members.iter().try_for_each(|&member| move_member(draft, member))?;
        if kind == Operator::Mixin && base.parent().children().count() > 1 {
            let mut bases = CallEdit::new(base.parent());
            bases.remove(base);
            draft.splice(base, bases.finish());
            draft.release(base);
            return Ok(format!("`{name}` needs no mixin: the connection's type now chooses the hook"));
        }
        Ok(format!("`{name}` now extends `{}`", rename_to_provider(draft, base, kind)))
    });
    constructions.iter().for_each(|construction| report(context, construction, &ties));
}

fn conduct_of(member: Node) -> Conduct {
    match (member.text_of(Field::Object), member.text_of(Field::Attribute)) {
        ("self", "_hook_execute") => Conduct::Replaces,
        ("self", "_sql" | "_parameters") if member.is_target() => Conduct::ChangesSql,
        (owner, "execute" | "poke") if owner.starts_with("super") => Conduct::Wraps,
        _ => Conduct::Inherits,
    }
}

fn check_members(family: &[Node], members: &[Node], kind: Operator) -> Outcome<()> {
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

fn move_member<'a>(draft: &mut Draft<'a, '_>, member: Node<'a>) -> Outcome<()> {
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
