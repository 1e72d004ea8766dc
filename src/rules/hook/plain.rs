//! The calls that the provider's own API makes just as the plugin did.

use super::arguments::{Method, is_spread};
use super::call::Call;
use crate::python::{CallEdit, Field, Flow, Kind, Node, Value, quoted};
use crate::rules::draft::Draft;
use crate::rules::payload::Payload;
use crate::rules::plugin::Hook;
use crate::rules::script::Form;
use crate::splice::Splice;
use crate::sql::{Action, Statement, Values};

/// Rewrites the call and says how, or leaves it alone if the provider has nothing faithful for it.
pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, call: &Call<'a>, edit: &mut CallEdit<'a>) -> Option<String> {
    let is_supported = |name| matches!(name, "sql" | "params" | "settings" | "types_check" | "autocommit");
    let is_simple = call.arguments.iter().all(|argument| is_supported(argument.name))
        && !draft.site.written_arguments().into_iter().any(is_spread)
        && call.settings.are_all_known()
        && matches!(call.method, Method::Execute | Method::Run | Method::Records | Method::First)
        && !call.script.any(needs_preparing);
    let old = draft.site.get(Field::Function)?.get(Field::Attribute).filter(|_| is_simple)?;
    let method = choose(draft, call, edit)?;
    if old.text() == method {
        return Some(format!("`{method}` means the same to the provider's hook"));
    }
    draft.replace(old, method);
    if call.is_read && method.ends_with("query") {
        draft.splice(old, [Splice::insert(draft.site.end(), ".result_rows")]);
    }
    Some(format!("`{}` becomes `{method}`", old.text()))
}

fn needs_preparing(statement: &Statement) -> bool {
    statement.action() == Action::Unknown
        || statement.format_clause().is_some()
        || statement.switches_database()
        || statement.is_on_cluster()
}

/// The new method.
fn choose<'a>(draft: &Draft<'a, '_>, call: &Call<'a>, edit: &mut CallEdit<'a>) -> Option<&'static str> {
    let (script, is_hook) = (&call.script, call.kind != Hook::Client);
    if call.payload.may_be_rows() {
        return (is_hook && !call.is_read && call.get("settings").is_none()).then(|| bulk_insert(draft, call, edit))?;
    }
    let is_one_query = script.form() == Form::One && script.always(Action::Query);
    if call.is_read && !(is_one_query && script.values(draft.context) == Values::Same) {
        return None;
    }
    let has_percent = script.any(|statement| statement.has_double_percent() || statement.may_hold_data());
    let suits_cursor =
        is_hook && call.get("settings").is_none() && !(has_percent && call.payload.leaves_percent_to_cursor());
    // With an empty dict the driver undoubled percent signs, and the client does not.
    let suits_client = script.form() == Form::One
        && call.method != Method::First
        && call.get("autocommit").is_none()
        && (call.payload == Payload::Nothing || !script.any(Statement::has_double_percent));
    let is_command = !call.is_read && !script.any(|statement| statement.action() == Action::Query);
    let new = match (is_hook, is_command) {
        _ if suits_cursor && call.is_read && call.method == Method::First => "get_first",
        _ if suits_cursor && call.is_read => "get_records",
        _ if suits_cursor && matches!(script.form(), Form::One | Form::List) => "run",
        _ if !suits_client => return None,
        (true, true) => "get_client().command",
        (true, false) => "get_client().query",
        (false, true) => "command",
        (false, false) => "query",
    };
    for argument in &call.arguments {
        let is_keyword = argument.item.is(Kind::Keyword);
        let name = match argument.name {
            "sql" if is_keyword && new.contains("command") => "cmd",
            "sql" if is_keyword && new.contains("query") => "query",
            "params" if is_keyword || new == "run" && call.method != Method::Run => "parameters",
            "settings" => "settings",
            _ => continue,
        };
        if argument.item.text_of(Field::Name) != name || !is_keyword {
            edit.name(argument.item, name);
        }
    }
    Some(new)
}

/// `bulk_insert_rows` is faithful for a list of tuples that hold only integers and text.
fn bulk_insert<'a>(draft: &Draft<'a, '_>, call: &Call<'a>, edit: &mut CallEdit<'a>) -> Option<&'static str> {
    let (flow, sql, rows) = (&draft.context.flow, call.get("sql")?, call.get("params")?);
    let text = sql.value.string().filter(|text| {
        !text.contains("--") && !text.contains("/*") && sql.item == sql.value && rows.item == rows.value
    })?;
    let (table, columns) = Statement::new(&text).insert_target()?;
    let is_list = |origin: &Value| origin.is(Kind::List) || origin.is(Kind::ListComprehension);
    let is_plain_row = |row: &Value<'a>| {
        row.made().is_some_and(|row| flow.is_fixed(row) && row.children().all(|cell| is_number_or_text(flow, cell)))
    };
    let are_plain_rows = flow.origins(rows.value).iter().all(is_list)
        && flow.elements(rows.value).iter().map(is_plain_row).min().unwrap_or(false);
    if !are_plain_rows || !sql.value.module.comments_in(sql.value.range()).is_empty() {
        return None;
    }
    let quote = |name: &str| quoted(name, draft.site);
    let columns = columns.map_or_else(
        || quote("*"),
        |names| format!("[{}]", names.into_iter().map(quote).collect::<Vec<_>>().join(", ")),
    );
    edit.splice(Splice::replace(sql.value.range(), quote(&table)));
    edit.add(Some(rows.item), edit.item("column_names", &columns));
    Some("bulk_insert_rows")
}

fn is_number_or_text<'a>(flow: &Flow<'a>, cell: Node<'a>) -> bool {
    let converts = |call| matches!(flow.external_callee(call).as_deref(), Some("int" | "str" | "len" | "range"));
    flow.origins(cell).iter().all(|origin| {
        origin.made().is_some_and(|made| {
            made.is(Kind::Integer) || made.is_string() && !made.text().starts_with(['b', 'B']) || converts(made)
        })
    })
}
