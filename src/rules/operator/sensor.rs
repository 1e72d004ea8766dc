//! `ClickHouseSensor` showed its callables all rows; `SqlSensor` shows them the first cell, and only if there is one.

use super::given::Given;
use super::text::Sent;
use super::{Construction, conn_id, hook_params, python_task};
use crate::python::{Field, Kind, Node};
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::script::Form;
use crate::rules::settings::Settings;
use crate::splice::Splice;
use crate::sql::{Action, Values};

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, construction: &Construction<'a>, given: &mut Given<'a>) -> Outcome {
    let sent = Sent::read(draft, given, construction.conduct);
    sent.script.check_result(draft)?;
    Settings::of(draft, &given.values("settings")).check_values(draft, "")?;

    let is_plain_query = sent.script.form() == Form::One
        && (sent.script.always(Action::Query) || sent.script.is_opaque())
        && !sent.payload.may_be_rows()
        && !["with_column_types", "columnar", "external_tables"].iter().any(|key| given.has(key));
    let callables =
        [("is_success", "success"), ("is_failure", "failure")].into_iter().filter(|(old, _)| given.has(old));
    let over_cell = |(old, new)| {
        let entry = given.written(old)?;
        Some((entry.holder, new, on_first_cell(draft, entry.value, &sent)?))
    };
    let converted: Option<Vec<_>> = callables.map(over_cell).collect();
    let (Some(converted), Some(repairs), true) = (converted, sent.repairs(draft, given), is_plain_query) else {
        return python_task::sensor(draft, construction, given, &sent);
    };
    sent.send_through_cursor(draft, repairs);
    conn_id::write(draft, given, construction.kind)?;
    hook_params::gather(draft, given, &sent.script)?;
    if let Some(key) = ["success", "failure", "selector", "fail_on_empty"].into_iter().find(|key| given.has(key)) {
        return manual(
            format!("`{key}` in `default_args` was ignored, and `SqlSensor` would use it"),
            format!("Set `{key}` on the sensors that it is meant for, then scan again."),
        );
    }
    if !given.has("is_success") {
        given.put(None, "success", "lambda _: True"); // any row, whatever its first cell
    }
    for (holder, name, splices) in converted {
        given.rename(holder, name);
        draft.splice(holder, splices);
    }
    for key in ["is_success", "is_failure", "with_column_types", "columnar", "external_tables", "types_check"] {
        if !given.has(key) || key == "types_check" {
            given.discard(draft, key)?;
        }
    }
    Ok(construction.keep_as_sql_task(draft))
}

/// The edits that make a lambda over rows one over the first cell, if that is all it reads and it is always there.
fn on_first_cell<'a>(draft: &Draft<'a, '_>, callable: Node<'a>, sent: &Sent) -> Option<Vec<Splice>> {
    let [rows] = &callable.parameters()[..] else { return None };
    let is_first = |subscript: Node| subscript.is(Kind::Subscript) && subscript.text_of(Field::Subscript) == "0";
    let cell = |read: Node<'a>| {
        Some(read.parent().parent())
            .filter(|&cell| is_first(read.parent()) && is_first(cell) && cell.start() == read.start())
    };
    let cells: Vec<_> = rows.name.reads().into_iter().map(cell).collect::<Option<_>>()?;
    let is_compared_with_number = |cell: &Node| {
        cell.parent().is(Kind::Comparison) && cell.parent().children().all(|side| side == *cell || side.is_number())
    };
    let is_same = cells.iter().all(is_compared_with_number) || sent.script.values(draft.context) == Values::Same;
    let is_name_free = callable.and_descendants().all(|node| node.text() != "cell");
    let is_faithful = callable.is(Kind::Lambda)
        && is_same
        && is_name_free
        && sent.script.last().all(|statement| statement.always_has_a_row());
    is_faithful
        .then(|| cells.into_iter().chain([rows.name]).map(|node| Splice::replace(node.range(), "cell")).collect())
}
