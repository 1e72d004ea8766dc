//! A call that sends SQL. It becomes the provider's own call where that is faithful, and a helper function otherwise.

use super::plain;
use crate::python::{CallEdit, Entry, Field, Flow, Kind, Node};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::exception;
use crate::rules::helper::Function;
use crate::rules::plugin::Hook;
use crate::rules::script::{Form, Payload, Script};
use crate::rules::settings::Settings;
use crate::splice::{self, Splice};
use crate::sql::Statement;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Execute,
    /// The DB-API hook's `run`, which returns nothing.
    Run,
    Records,
    First,
    Frame,
    Stream,
    InsertFrame,
}

impl Method {
    pub fn named(kind: Hook, name: &str) -> Option<Self> {
        Some(match (kind, name) {
            (Hook::Native | Hook::Client, "execute") | (Hook::Legacy, "run") => Self::Execute,
            (Hook::DbApi, "run") => Self::Run,
            (Hook::Legacy | Hook::DbApi, "get_records") => Self::Records,
            (Hook::Legacy | Hook::DbApi, "get_first") => Self::First,
            (Hook::Legacy | Hook::DbApi, "get_pandas_df") | (Hook::Client, "query_dataframe") => Self::Frame,
            (Hook::Client, "execute_iter") => Self::Stream,
            (Hook::Client, "insert_dataframe") => Self::InsertFrame,
            _ => return None,
        })
    }

    /// The parameters that we can carry over, in order.
    fn parameters(self, kind: Hook) -> &'static [&'static str] {
        const EXECUTE: [&str; 8] = [
            "sql",
            "params",
            "with_column_types",
            "external_tables",
            "query_id",
            "settings",
            "types_check",
            "columnar",
        ];
        match (self, kind) {
            (Self::Execute, Hook::Legacy) => &["sql", "params", "with_column_types", "types_check"],
            (Self::Execute, _) => &EXECUTE,
            (Self::Run, _) => &["sql", "autocommit", "params"],
            (Self::Frame, Hook::Client) => {
                &["sql", "params", "external_tables", "query_id", "settings", "replace_nonwords"]
            }
            (Self::Records | Self::First | Self::Frame, _) => &EXECUTE[..2],
            (Self::Stream, _) => &["sql", "params", "", "", "query_id", "settings", "types_check"],
            (Self::InsertFrame, _) => &["sql", "params", "", "query_id", "settings"],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: &'static str,
    pub item: Node<'a>,
    pub value: Node<'a>,
}

pub struct Call<'a> {
    pub receiver: Node<'a>,
    pub kind: Hook,
    pub method: Method,
    pub arguments: Vec<Argument<'a>>,
    pub script: Script<'a>,
    pub payload: Payload,
    pub settings: Settings<'a>,
    pub is_read: bool,
}

impl<'a> Call<'a> {
    pub fn get(&self, name: &str) -> Option<Argument<'a>> {
        self.arguments.iter().copied().find(|argument| argument.name == name)
    }
}

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, receiver: Node<'a>, kind: Hook, method: Method) -> Outcome {
    let (site, flow) = (draft.site, &draft.context.flow);
    let mut arguments = bind(site, method.parameters(kind))?;
    arguments.extend(spread(flow, site, method == Method::Execute && kind != Hook::Legacy)?);
    let origins = |name| {
        arguments
            .iter()
            .filter(|argument| argument.name == name)
            .flat_map(|argument| flow.origins(argument.value).to_vec())
            .collect::<Vec<_>>()
    };
    let script = Script::of(flow, origins("sql"));
    let payload =
        if method == Method::InsertFrame { Payload::Rows } else { Payload::of(flow, &origins("params"), &script) };
    let settings = Settings::of(
        draft,
        &arguments
            .iter()
            .filter(|argument| argument.name == "settings")
            .map(|argument| argument.value)
            .collect::<Vec<_>>(),
    );
    let is_read = method != Method::Run && flow.is_read(site);
    let call = Call { receiver, kind, method, arguments, script, payload, settings, is_read };
    check(draft, &call)?;

    let mut edit = CallEdit::new(site);
    if let Some(types_check) = call.get("types_check") {
        edit.remove(types_check.item);
    }
    let message = match plain::rewrite(draft, &call, &mut edit) {
        Some(message) => message,
        None => through_helper(draft, &call, &mut edit),
    };
    if site.get(Field::Arguments).is_some_and(|list| list.is(Kind::ArgumentList)) {
        draft.splice(site, edit.finish());
    }
    Ok(message)
}

fn bind<'a>(call: Node<'a>, parameters: &[&'static str]) -> Outcome<Vec<Argument<'a>>> {
    let argument = |(position, item): (usize, Node<'a>)| {
        let name = match (item.kind(), item.text_of(Field::Name)) {
            (Kind::ListSplat, _) => {
                return manual("the arguments are spread from a list", "Pass each argument by name, then scan again.");
            }
            (Kind::Keyword, "query") => "sql",
            (Kind::Keyword, "parameters" | "dataframe") => "params",
            (Kind::Keyword, name) => name,
            _ => parameters.get(position).copied().unwrap_or_default(),
        };
        match parameters.iter().find(|known| **known == name && !name.is_empty()) {
            Some(name) => Ok(Argument {
                name,
                item,
                value: item.get(Field::Value).filter(|_| item.is(Kind::Keyword)).unwrap_or(item),
            }),
            None => {
                let shown = if name.is_empty() { format!("argument {}", position + 1) } else { format!("`{name}`") };
                manual(
                    format!("{shown} has no counterpart in this call"),
                    format!("Do without {shown} and scan again, or move the call by hand to `get_client()`."),
                )
            }
        }
    };
    call.written_arguments().into_iter().filter(|item| !item.is(Kind::DictSplat)).enumerate().map(argument).collect()
}

/// The arguments that `**` may bring. They cannot be renamed, so they must be ones that the helper names alike.
fn spread<'a>(flow: &Flow<'a>, call: Node<'a>, is_execute: bool) -> Outcome<Vec<Argument<'a>>> {
    let mut arguments = Vec::new();
    for item in call.written_arguments().into_iter().filter(|item| item.is(Kind::DictSplat)) {
        let entries = item.first().map(|mapping| flow.entries(mapping)).unwrap_or_default();
        let argument = |entry: &Entry<'a>| {
            let name = ["with_column_types", "columnar", "query_id", "settings"]
                .into_iter()
                .find(|name| *name == entry.key)?;
            Some(Argument { name, item, value: entry.value })
        };
        match entries.items.iter().map(argument).collect::<Option<Vec<_>>>() {
            Some(found) if is_execute && !entries.is_open => arguments.extend(found),
            _ => {
                return manual(
                    "`**` may bring arguments that need a new name",
                    "Pass each argument by name, then scan again.",
                );
            }
        }
    }
    Ok(arguments)
}

fn check<'a>(draft: &mut Draft<'a, '_>, call: &Call<'a>) -> Outcome<()> {
    if call.payload.may_be_rows() {
        draft.rule = rule!("hook-insert");
        if call.kind == Hook::DbApi {
            return manual(
                "a list is passed as parameters to the DB-API hook",
                "Pass a dict and scan again, or insert rows with the provider's `bulk_insert_rows`.",
            );
        }
    }
    call.payload.check_target(&call.script)?;
    exception::check_catch_alls(draft.site)?;
    if call.is_read && call.payload != Payload::Rows {
        call.script.check_result(draft)?;
    }
    if call.is_read || call.payload.may_be_rows() {
        call.settings.check_values(draft, if call.method == Method::InsertFrame { "use_numpy" } else { "" })?;
    }
    if call.kind == Hook::Client && call.script.any(Statement::changes_session) {
        draft.assume("short-sessions", "Over HTTP, a `SET` or a temporary table is lost after 60 idle seconds, and outlives `disconnect()`. Does no such client pause that long, or get used again afterwards?");
    }
    match call.method {
        Method::Stream => draft.assume("steady-streams", "Over HTTP, the server drops a stream that is not read for 30 seconds. Do the loops over `execute_iter` never pause that long?"),
        Method::InsertFrame => draft.assume("frame-types", "The old driver cast each DataFrame column to its table column's type. Do the frames that you insert already hold the right types?"),
        _ => {}
    }
    let driver_only = ["with_column_types", "columnar", "external_tables", "query_id", "types_check"];
    if let Some(argument) = call.arguments.iter().find(|argument| driver_only.contains(&argument.name)) {
        let fate =
            if argument.name == "types_check" { "is dropped: values are always checked" } else { "keeps its effect" };
        draft.note(rule!("driver-argument"), format!("`{}` {fate}", argument.name));
    }
    if call.get("settings").is_some() {
        draft.note(rule!("settings"), "`settings` still applies to this call alone");
    }
    Ok(())
}

fn through_helper<'a>(draft: &mut Draft<'a, '_>, call: &Call<'a>, edit: &mut CallEdit<'a>) -> String {
    let is_plain_insert = call.payload == Payload::Rows
        && matches!(call.script.form(), Form::One | Form::Unknown)
        && call.get("with_column_types").or(call.get("external_tables")).is_none();
    let (function, second, reason) = match call.method {
        Method::First => (Function::FirstRow, "params", "which keeps the types of the values"),
        Method::Frame => (Function::QueryFrame, "params", "which keeps the names and types of the columns"),
        Method::Stream => (Function::IterRows, "params", "which streams the same values"),
        Method::InsertFrame => (Function::InsertFrame, "frame", "which takes the table's columns from the frame"),
        _ if is_plain_insert => {
            (Function::InsertRows, "rows", "which takes dicts, generators and naive times as the driver did")
        }
        _ if call.payload.may_be_rows() => {
            (Function::RunOrInsert, "params", "since only the run tells rows from parameters")
        }
        _ if call.is_read => {
            (Function::RunSql, "params", "which keeps the shape of the result and the types of its values")
        }
        _ => (Function::RunSql, "params", "which sends the text as the driver did"),
    };
    let site = draft.site;
    for (position, &Argument { name, item, value }) in call.arguments.iter().enumerate() {
        let new_name = match name {
            _ if item.is(Kind::DictSplat) => continue,
            "params" => second,
            "external_tables" => "external_data",
            "types_check" => continue,
            "autocommit" => {
                edit.remove(item);
                continue;
            }
            _ => name,
        };
        if if item.is(Kind::Keyword) { item.text_of(Field::Name) != new_name } else { position > 1 } {
            edit.name(item, new_name);
        }
        if name == "external_tables" {
            let convert = draft.helper(site, Function::ExternalTables);
            edit.splice(Splice::insert(value.start(), format!("{convert}(")));
            edit.splice(Splice::insert(value.end(), ")"));
        }
    }
    if function == Function::QueryFrame
        && call.kind == Hook::Client
        && call.get("replace_nonwords").is_none()
        && call.script.any(|statement| !statement.has_plain_names())
    {
        edit.add(None, edit.item("replace_nonwords", "True"));
    }
    let name = draft.helper(site, function);
    pass_receiver(draft, call.receiver, &name);
    format!("`{}` becomes `{}`, {reason}", site.method().map_or("", |(_, name)| name), function.name())
}

/// Turns `receiver.method(...)` into `function(receiver, ...)`.
pub fn pass_receiver<'a>(draft: &mut Draft<'a, '_>, receiver: Node<'a>, function: &str) {
    let (site, text) = (draft.site, &*draft.site.module.text);
    let Some(list) = site.get(Field::Arguments) else { return };
    let newline = splice::newline(text);
    let comments = site.module.comments_in(receiver.end()..list.start()).iter();
    let comments: String = comments
        .map(|comment| {
            format!(" {}{newline}{}", text[comment.clone()].trim_end(), splice::indentation(text, list.start()))
        })
        .collect();
    let first_on_own_line = list.first().filter(|first| first.line() > list.line() && list.is(Kind::ArgumentList));
    let splices = match first_on_own_line {
        _ if !list.is(Kind::ArgumentList) => vec![
            Splice::insert(receiver.start(), format!("{function}(")),
            Splice::replace(receiver.end()..list.start(), format!(", {comments}")),
            Splice::insert(list.end(), ")"),
        ],
        Some(first) if comments.is_empty() => {
            let line_break = format!("{newline}{}", splice::indentation(text, first.start()));
            vec![
                Splice::insert(receiver.start(), format!("{function}({line_break}")),
                Splice::replace(receiver.end()..list.start() + 1, ","),
            ]
        }
        _ => vec![
            Splice::insert(receiver.start(), format!("{function}(")),
            Splice::replace(receiver.end()..list.start() + 1, format!(", {comments}")),
        ],
    };
    draft.splice(site, splices);
}
