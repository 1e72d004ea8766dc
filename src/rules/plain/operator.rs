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
use crate::splice::Splice;
use crate::sql::StatementKind;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, task: &mut TaskCall<'a>) -> Plain<'a, ClientNeeds> {
    let (sql, needs) = task.sql(draft)?;
    let reader = xcom::reader(draft, task)?;
    let (database, label) = (task.database()?, task.label(draft));
    let pushes = !task.given("do_xcom_push")?.is_some_and(|value| value.is(Kind::False));
    let ends_in_query = sql.may_end_in(StatementKind::Query);
    if let Some(flag) = task.value_since_1("with_column_types")? {
        add_column_types(draft, task, flag, &sql)?;
    }
    // A task with a query exists for its result, even if the reader is outside the repository.
    if !pushes || reader.is_none() && !sql.may_be(StatementKind::Query) {
        return Ok(needs);
    }
    let ends_in_command = sql.last().all(|it| it.kind() == StatementKind::Command && !it.is_on_cluster());
    if ends_in_command {
        // After a command, the provider gives a row that sums it up.
        task.edit.add(None, task.edit.item("handler", "lambda cursor: []"));
        draft.note(task.call, rule!("xcom"), "a `handler` keeps its XCom an empty list");
    } else {
        sql.check_result(draft, database, &label)?;
    }
    if sql.shape == SqlShape::Varying || sql.shape == SqlShape::Unknown && (ends_in_query || ends_in_command) {
        return detour(sql.node, "its XCom may be read, and its SQL may be one statement or a list");
    }
    if sql.shape == SqlShape::List && task.kind == Task::Wrapper && !ends_in_command && sql.statements().count() > 1 {
        return detour(sql.node, "it pushes an XCom with a result for each of several statements");
    }
    if sql.shape == SqlShape::List && task.kind != Task::Wrapper {
        task.edit.add(None, task.edit.item("output_processor", "lambda results, _: results[-1]"));
        draft.note(task.call, rule!("xcom"), "an `output_processor` keeps its XCom the last statement's result");
    }
    if let Some(place) = reader {
        draft.note(task.call, rule!("xcom"), format!("the result is read at {place}, and keeps its shape"));
    }
    Ok(needs)
}

fn add_column_types<'a>(
    draft: &mut Draft<'a, '_>,
    task: &mut TaskCall<'a>,
    flag: Node<'a>,
    sql: &SqlArgument<'a>,
) -> Plain<'a, ()> {
    // For a result with no rows, the cursor gets the columns by putting the query in brackets.
    let can_be_bracketed =
        sql.shape == SqlShape::One && sql.statements().all(|it| it.opens_with("SELECT") && it.ends_in_code());
    let Some(keyword) = task.call.keyword("with_column_types").filter(|_| flag.is(Kind::True) && can_be_bracketed)
    else {
        return detour(flag, "`with_column_types` may not work for this SQL on the provider");
    };
    let handler = task.edit.item("handler", "lambda c: (c.fetchall(), [d[:2] for d in c.description])");
    task.edit.splice(Splice::replace(keyword.range(), handler));
    draft.note(task.call, rule!("driver-argument"), "`with_column_types` becomes a `handler`");
    Ok(())
}
