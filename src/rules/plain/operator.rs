//! An operator becomes one of `common.sql`, with whatever keeps its result in shape.

use super::script::{Form, Needs};
use super::task::Built;
use super::{Plain, detour, xcom};
use crate::python::Kind;
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::plugin::Task;
use crate::sql::Action;

/// `name` is that of the new class.
pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, built: &mut Built<'a>, name: &str) -> Plain<'a, Needs> {
    let (script, needs) = built.script(draft)?;
    let reader = xcom::reader(draft, built)?;
    let (database, label) = (built.database()?, built.label(draft));
    if name != "SQLExecuteQueryOperator" {
        // The check operators read the first row themselves.
        if script.form == Form::List || name == "SQLThresholdCheckOperator" {
            return detour(script.node, "it checks the results of several statements");
        }
        return script.check_result(draft, database, &label).map(|()| needs);
    }
    let pushes = !built.given("do_xcom_push")?.is_some_and(|value| value.is(Kind::False));
    // Every result is pushed before the last is picked, and a task with a query exists for its result, even if the
    // reader is outside the repository.
    let ends_in_query = script.last().any(|statement| statement.action() == Action::Query);
    if !pushes || reader.is_none() && !script.statements().any(|statement| statement.action() == Action::Query) {
        return Ok(needs);
    }
    let ends_in_command = script.last().all(|it| it.action() == Action::Command && !it.is_on_cluster());
    if ends_in_command {
        // After a command, the provider gives a row that sums it up.
        built.edit.add(None, built.edit.item("handler", "lambda cursor: []"));
    } else {
        script.check_result(draft, database, &label)?;
    }
    if script.form == Form::Unknown && (ends_in_query || ends_in_command) {
        return detour(script.node, "its result is read, and its SQL may be one statement or several");
    }
    if script.form == Form::List && built.kind == Task::Wrapper && !ends_in_command && script.statements().count() > 1 {
        return detour(script.node, "it gives a result for each of several statements");
    }
    if script.form == Form::List && built.kind != Task::Wrapper {
        built.edit.add(None, built.edit.item("output_processor", "lambda results, _: results[-1]"));
    }
    if let Some(place) = reader {
        draft.note(built.call, rule!("xcom"), format!("the result is read at {place}, and keeps its shape"));
    }
    Ok(needs)
}
