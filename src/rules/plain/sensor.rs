//! `ClickHouseSensor` showed its callables all rows; `SqlSensor` shows them the first cell, and only if there is one.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::sql_argument::{SqlArgument, SqlShape};
use super::task_call::TaskCall;
use super::xcom;
use crate::python::{Field, Kind, Node};
use crate::rules::draft::Draft;
use crate::rules::plugin::Task;
use crate::sql::StatementKind;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, task: &mut TaskCall<'a>) -> Plain<'a, ClientNeeds> {
    let (sql, needs) = task.sql(draft)?;
    xcom::reader(draft, task)?;
    if sql.shape != SqlShape::One || sql.may_be(StatementKind::Command) {
        return detour(sql.node, "its SQL may not be a single query, which is all that `SqlSensor` takes");
    }
    // The sensors of 0.x and of the DB-API were `SqlSensor`s already.
    let reads_values = task.kind != Task::Sensor || rewrite_callables(draft, task, &sql)?;
    if reads_values {
        sql.check_result(draft, task.database()?, &task.label(draft))?;
    }
    Ok(needs)
}

/// Returns whether a callable looks at more than how a cell compares with a number.
fn rewrite_callables<'a>(draft: &mut Draft<'a, '_>, task: &mut TaskCall<'a>, sql: &SqlArgument<'a>) -> Plain<'a, bool> {
    let mut reads_values = false;
    for (old, new) in [("is_success", "success"), ("is_failure", "failure")] {
        let Some(callable) = task.value(old)? else { continue };
        let cells = first_cells(callable).filter(|_| sql.statements().all(|statement| statement.always_has_a_row()));
        let (Some((rows, cells)), Some(keyword)) = (cells, task.call.keyword(old)) else {
            return detour(callable, format!("`{old}` may need more than the first cell, or be called on no rows"));
        };
        let is_compared_with_number = |cell: &Node| {
            cell.parent().is(Kind::Comparison) && cell.parent().children().all(|side| side == *cell || side.is_number())
        };
        reads_values |= !cells.iter().all(is_compared_with_number);
        cells.into_iter().chain([rows]).for_each(|node| draft.replace(node, "cell"));
        task.edit.name(keyword, new);
    }
    if task.value("is_success")?.is_none() {
        // Any row will do, whatever its first cell.
        task.edit.add(None, task.edit.item("success", "lambda _: True"));
    }
    Ok(reads_values)
}

/// For a lambda that reads nothing of its rows but `rows[0][0]`: its parameter, and each such expression.
fn first_cells(callable: Node<'_>) -> Option<(Node<'_>, Vec<Node<'_>>)> {
    let [(rows, _)] = callable.parameters()[..] else { return None };
    let is_first = |subscript: Node| subscript.is(Kind::Subscript) && subscript.text_of(Field::Subscript) == "0";
    let cells = rows.reads().into_iter().map(|read| {
        Some(read.parent().parent())
            .filter(|&cell| is_first(read.parent()) && is_first(cell) && cell.start() == read.start())
    });
    let is_name_free = callable.and_descendants().all(|node| node.text() != "cell");
    Some((rows, cells.collect::<Option<_>>()?)).filter(|_| callable.is(Kind::Lambda) && is_name_free)
}
