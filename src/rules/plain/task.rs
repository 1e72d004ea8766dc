//! Picks the class of `common.sql` that an operator or a sensor becomes, and the rule for its arguments.

use super::detour::{EXTENDS, Plain, detour};
use super::task_call::TaskCall;
use super::{check_operators, inspection, operator, sensor};
use crate::python::Kind;
use crate::rules::draft::Draft;
use crate::rules::plugin::{SQL_OPERATORS, SQL_SENSORS, Task};
use crate::rules::references::Reference;
use crate::rules::sites::{UseSite, building_call, is_annotation};

pub fn rewrite<'a>(
    draft: &mut Draft<'a, '_>,
    reference: &Reference<'a>,
    kind: Task,
    site: &UseSite<'a>,
) -> Plain<'a, ()> {
    inspection::check_repository(draft.repository, site.node)?;
    let (module, name) = match kind {
        Task::Operator | Task::LegacyOperator => (SQL_OPERATORS, "SQLExecuteQueryOperator"),
        Task::Wrapper => (SQL_OPERATORS, reference.symbol.name.trim_start_matches("ClickHouse")),
        Task::Sensor | Task::LegacySensor | Task::WrapperSensor => (SQL_SENSORS, "SqlSensor"),
        Task::Base | Task::WrapperBase => return detour(site.node, EXTENDS),
    };
    match building_call(reference.node) {
        Some(_) => rewrite_call(draft, site, kind, name)?,
        None if is_annotation(reference.node) => draft.say(reference.node, format!("the type becomes `{name}`")),
        None if site.node.is(Kind::Class) => return detour(site.node, EXTENDS),
        None => return detour(site.node, "the class is passed on or tested, not only called"),
    }
    draft.redirect(reference, module, name, false);
    Ok(())
}

/// Rewrites the arguments at `site` for the class of `common.sql` with this name.
pub fn rewrite_call<'a>(draft: &mut Draft<'a, '_>, site: &UseSite<'a>, kind: Task, name: &str) -> Plain<'a, ()> {
    let mut task = TaskCall::read(draft, kind, site.node)?;
    let needs = match name {
        "SqlSensor" => sensor::rewrite(draft, &mut task)?,
        "SQLExecuteQueryOperator" => operator::rewrite(draft, &mut task)?,
        _ => check_operators::check(draft, &task)?,
    };
    task.write_connection(draft, site)?;
    task.write_hook_params(draft, needs)?;
    draft.splice(task.edit.finish());
    draft.say(site.node, format!("the task becomes a `{name}`, with its `conn_id` written out"));
    Ok(())
}
