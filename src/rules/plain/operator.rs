//! An operator becomes `SQLExecuteQueryOperator`, with whatever keeps its result in shape.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::sql_argument::{SqlArgument, SqlShape};
use super::task_call::TaskCall;
use super::xcom;
use crate::python::{Kind, Node};
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::plugin::Task;
use crate::sql::StatementKind;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, built: &mut TaskCall<'a>) -> Plain<'a, ClientNeeds> {
    let (script, needs) = built.script(draft)?;
    let reader = xcom::reader(draft, built)?;
    let (database, label) = (built.database()?, built.label(draft));
    let with_types = built.value_since_1("with_column_types")?;
    let pushes = !built.given("do_xcom_push")?.is_some_and(|value| value.is(Kind::False));
    let ends_in_query = script.last().any(|statement| statement.kind() == StatementKind::Query);
    if let Some(flag) = with_types {
        add_column_types(draft, built, flag, &script)?;
    }
    // A task with a query exists for its result, even if the reader is outside the repository.
    if !pushes || reader.is_none() && !script.statements().any(|statement| statement.kind() == StatementKind::Query) {
        return Ok(needs);
    }
    let ends_in_command = script.last().all(|it| it.kind() == StatementKind::Command && !it.is_on_cluster());
    if ends_in_command {
        // After a command, the provider gives a row that sums it up.
        built.edit.add(None, built.edit.item("handler", "lambda cursor: []"));
    } else {
        script.check_result(draft, database, &label)?;
    }
    if script.shape == SqlShape::Varying || script.shape == SqlShape::Unknown && (ends_in_query || ends_in_command) {
        return detour(script.node, "its XCom may be read, and its SQL may be one statement or a list");
    }
    if script.shape == SqlShape::List
        && built.kind == Task::Wrapper
        && !ends_in_command
        && script.statements().count() > 1
    {
        return detour(script.node, "it pushes an XCom with a result for each of several statements");
    }
    if script.shape == SqlShape::List && built.kind != Task::Wrapper {
        built.edit.add(None, built.edit.item("output_processor", "lambda results, _: results[-1]"));
    }
    if let Some(place) = reader {
        draft.note(built.call, rule!("xcom"), format!("the result is read at {place}, and keeps its shape"));
    }
    Ok(needs)
}

fn add_column_types<'a>(
    draft: &mut Draft<'a, '_>,
    built: &mut TaskCall<'a>,
    flag: Node<'a>,
    script: &SqlArgument<'a>,
) -> Plain<'a, ()> {
    // For a result with no rows, the cursor gets the columns by putting the query in brackets.
    let can_be_bracketed =
        script.shape == SqlShape::One && script.statements().all(|it| it.opens_with("SELECT") && it.ends_in_code());
    let Some(keyword) = built.call.keyword("with_column_types").filter(|_| flag.is(Kind::True) && can_be_bracketed)
    else {
        return detour(flag, "`with_column_types` may not work for this SQL on the provider");
    };
    let handler = built.edit.item("handler", "lambda c: (c.fetchall(), [d[:2] for d in c.description])");
    built.edit.splice(crate::splice::Splice::replace(keyword.range(), handler));
    draft.note(built.call, rule!("driver-argument"), "`with_column_types` becomes a `handler`");
    Ok(())
}
