//! Rows or a DataFrame after `INSERT INTO table [(columns)] VALUES`. The provider takes the table and the columns apart.

use std::sync::LazyLock;

use regex::Regex;

use super::detour::{Plain, detour};
use super::parameters::is_number_or_text;
use super::sql_argument::SqlArgument;
use super::sql_call::{Method, SqlCall, value_of};
use crate::python::{Flow, Kind, Node, quoted};
use crate::question::{Check, Question, Topic};
use crate::rules::draft::Draft;
use crate::rules::plugin::Hook;
use crate::splice::Splice;
use crate::sql::{self, Likeness, TableName};

/// In the source of a literal: the table, which an f-string may fill in.
static TABLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)^(f?)(?:"""|'''|"|')\s*insert\s+into\s+((?:[a-z0-9_.`]|\{[a-z0-9_.]+\})+)[a-z0-9_\s,`()]*values[\s;]*["']+$"#;
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid")
});

/// Returns the new method.
pub fn rewrite<'a>(
    draft: &mut Draft<'a, '_>,
    call: &mut SqlCall<'a>,
    sql: &SqlArgument<'a>,
) -> Plain<'a, &'static str> {
    let (flow, literal) = (draft.flow, value_of(call.sql));
    let takes_rows = matches!(call.method, Method::Execute | Method::InsertFrame) && call.receiver.kind != Hook::DbApi;
    let statements: Vec<_> = sql.statements().collect();
    let targets: Option<Vec<_>> = statements.iter().map(|statement| statement.insert_target()).collect();
    let (Some(rows), Some(targets), Some(written)) =
        (call.payload, targets, TABLE.captures(literal.text()).filter(|_| takes_rows))
    else {
        return detour(literal, "its `INSERT` is not a string in the call that names the table and the columns");
    };
    if call.is_read {
        return detour(call.node, "its row count may be used, and the provider returns none");
    }
    let database =
        call.receiver.database.map(|name| flow.constant(name).unwrap_or_else(|_| flow.gap_named("database").into()));
    for (table, columns) in &targets {
        check_columns(
            draft,
            literal,
            TableName { database: table.database.or(database.as_deref()), ..*table },
            columns.as_deref(),
        )?;
    }
    let new = match (call.method, call.receiver.is_client) {
        (Method::InsertFrame, _) => "insert_df",
        (_, true) => "insert",
        (_, false) => "bulk_insert_rows",
    };
    let rows_name = value_of(rows).label().unwrap_or("rows");
    match new {
        "insert_df" => draft.ask(Topic::DataFrame, rows_name),
        _ if are_plain_rows(flow, value_of(rows))? => {}
        _ => draft.ask(Topic::RowTypes, rows_name),
    }

    let quote = |name: &str| quoted(name, call.node);
    let table = match written[2].strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(name) if !name.contains('{') => name.to_owned(),
        _ => format!("{}{}", if written[2].contains('{') { &written[1] } else { "" }, quote(&written[2])),
    };
    call.edit.splice(Splice::replace(call.sql.range(), table));
    call.edit.splice(Splice::delete(rows.start()..value_of(rows).start()));
    let listed = targets[0]
        .1
        .as_ref()
        .map(|names| format!("[{}]", names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ")));
    match (new, listed) {
        _ if rows.start() < call.sql.start() => return detour(rows, "its rows are passed before its SQL"),
        // The old driver took the frame's columns by name, and passed over the rest.
        ("insert_df", Some(names)) if value_of(rows).is(Kind::Identifier) => {
            call.edit.splice(Splice::insert(rows.end(), format!("[{names}]")))
        }
        ("insert_df", Some(_)) => {
            return detour(rows, "its DataFrame is not in a variable, so its columns cannot be selected");
        }
        ("bulk_insert_rows", None) => call.edit.add(Some(rows), call.edit.item("column_names", &quote("*"))),
        (_, Some(names)) => call.edit.add(Some(rows), call.edit.item("column_names", &names)),
        (_, None) => {}
    }
    Ok(new)
}

fn check_columns<'a>(
    draft: &mut Draft<'a, '_>,
    at: Node<'a>,
    table: TableName,
    columns: Option<&[&str]>,
) -> Plain<'a, ()> {
    let (schema, path) = (draft.repository.schema(), &draft.flow.home.path);
    for column in columns.unwrap_or(&["*"]) {
        let question = match schema.likeness(table, column, Likeness::of_inserted_type) {
            Likeness::Same => continue,
            Likeness::Different => {
                let unlike = schema.unlike_column(table, column, Likeness::of_inserted_type);
                let column = unlike.map_or("a column".to_owned(), |(name, kind)| format!("the {kind} column `{name}`"));
                return detour(at, format!("the provider may store other values in {column} of `{table}`"));
            }
            _ if sql::has_gap(table.name) => Question::in_file(Topic::InsertColumns, path, "of the INSERT"),
            _ if table.database.is_none_or(sql::has_gap) => {
                Question::in_file(Topic::InsertColumns, path, &table.to_string())
            }
            _ => Question::in_database(Topic::InsertColumns, &table.to_string()),
        };
        let check = table.quoted().map(|table| Check::Column { table, name: (*column).to_owned(), is_written: true });
        draft.ask_server(question, Vec::from_iter(check), None);
    }
    Ok(())
}

/// Whether they are sure to be a list of tuples that hold only numbers and text. Fails if they are sure not to be.
fn are_plain_rows<'a>(flow: &Flow<'a>, rows: Node<'a>) -> Plain<'a, bool> {
    let seen = |answer: crate::python::Traced<'a, crate::python::Value<'a>>| {
        answer.each().flatten().filter_map(|it| it.made())
    };
    let is_lazy_or_dicts = |made: Node<'a>| {
        let yields = || {
            made.first().is_some_and(|callee| {
                seen(flow.origins(callee)).any(|it| it.and_descendants().any(|it| it.is(Kind::Yield)))
            })
        };
        made.is(Kind::Generator)
            || made.is(Kind::Call) && yields()
            || made.method().is_some_and(|(_, name)| name == "to_dict")
    };
    let unknown_calls = flow.origins_through_callers(rows).each().filter_map(|origin| Some(origin.err()?.at));
    if let Some(made) =
        seen(flow.origins_through_callers(rows)).chain(unknown_calls).find(|&made| is_lazy_or_dicts(made))
    {
        return detour(made, "its rows may be dicts or a generator, which the provider does not take");
    }
    let mut are_plain = flow.elements(rows).complete().is_ok();
    for row in seen(flow.elements(rows)) {
        if matches!(row.kind(), Kind::Dict | Kind::DictComprehension) || flow.is_call_of(row, &["dict"]) {
            return detour(row, "its rows may be dicts or a generator, which the provider does not take");
        }
        let cells = row.children().filter(|_| row.is_sequence()).flat_map(|cell| seen(flow.origins(cell)));
        let is_time = |cell: &Node<'a>| {
            flow.callee(*cell).is_ok_and(|name| name.starts_with("datetime.datetime") || name.starts_with("pendulum."))
        };
        if let Some(cell) = cells.into_iter().find(is_time) {
            return detour(cell, "the provider reads a time without a zone in the worker's zone, not the column's");
        }
        let is_plain = |cell| {
            flow.makers(cell)
                .is_ok_and(|all| all.into_iter().all(|it| is_number_or_text(flow, it) && !it.is(Kind::Float)))
        };
        are_plain &= flow.items(row).is_ok_and(|cells| cells.into_iter().all(is_plain));
    }
    Ok(are_plain)
}
