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

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, built: &mut TaskCall<'a>) -> Plain<'a, ClientNeeds> {
    let (script, needs) = built.script(draft)?;
    xcom::reader(draft, built)?;
    if script.shape != SqlShape::One || script.statements().any(|statement| statement.kind() == StatementKind::Command)
    {
        return detour(script.node, "its SQL may not be a single query, which is all that `SqlSensor` takes");
    }
    // The sensors of 0.x and of the DB-API were `SqlSensor`s already.
    let reads_values = built.kind != Task::Sensor || rewrite_callables(draft, built, &script)?;
    if reads_values {
        script.check_result(draft, built.database()?, &built.label(draft))?;
    }
    Ok(needs)
}

/// Returns whether a callable looks at more than how a cell compares with a number.
fn rewrite_callables<'a>(
    draft: &mut Draft<'a, '_>,
    built: &mut TaskCall<'a>,
    script: &SqlArgument<'a>,
) -> Plain<'a, bool> {
    let mut reads_values = false;
    for (old, new) in [("is_success", "success"), ("is_failure", "failure")] {
        let Some(callable) = built.value(old)? else { continue };
        let cells = first_cells(callable).filter(|_| script.statements().all(|statement| statement.always_has_a_row()));
        let (Some((rows, cells)), Some(keyword)) = (cells, built.call.keyword(old)) else {
            return detour(callable, format!("`{old}` may need more than the first cell, or be called on no rows"));
        };
        let is_compared_with_number = |cell: &Node| {
            cell.parent().is(Kind::Comparison) && cell.parent().children().all(|side| side == *cell || side.is_number())
        };
        reads_values |= !cells.iter().all(is_compared_with_number);
        cells.into_iter().chain([rows]).for_each(|node| draft.replace(node, "cell"));
        built.edit.name(keyword, new);
    }
    if built.value("is_success")?.is_none() {
        // Any row will do, whatever its first cell.
        built.edit.add(None, built.edit.item("success", "lambda _: True"));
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
