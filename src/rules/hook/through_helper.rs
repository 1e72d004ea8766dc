//! The calls that only a function of the helper module makes as the plugin did.

use super::arguments::{Argument, Method};
use super::call::Call;
use crate::python::{CallEdit, Field, Kind, Node};
use crate::rules::draft::Draft;
use crate::rules::helper::Function;
use crate::rules::payload::Payload;
use crate::rules::plugin::Hook;
use crate::rules::script::Form;
use crate::splice::{self, Splice};

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, call: &Call<'a>, edit: &mut CallEdit<'a>) -> String {
    let (site, (function, reason)) = (draft.site, choose(call));
    for (position, argument) in call.arguments.iter().enumerate().filter(|(_, argument)| !argument.is_spread()) {
        let &Argument { name, item, value } = argument;
        let new_name = match (name, function) {
            ("params", Function::InsertRows) => "rows",
            ("params", Function::InsertFrame) => "frame",
            ("external_tables", _) => "external_data",
            ("types_check", _) => continue,
            ("autocommit", _) => {
                edit.remove(item);
                continue;
            }
            _ => name,
        };
        let is_misnamed = if item.is(Kind::Keyword) { item.text_of(Field::Name) != new_name } else { position > 1 };
        if is_misnamed {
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

fn choose(call: &Call) -> (Function, &'static str) {
    let is_plain_insert = call.payload == Payload::Rows
        && matches!(call.script.form(), Form::One | Form::Unknown)
        && call.get("with_column_types").or(call.get("external_tables")).is_none();
    match call.method {
        Method::First => (Function::FirstRow, "which keeps the types of the values"),
        Method::Frame if call.kind == Hook::DbApi => (Function::ReadFrame, "which converts the columns as pandas did"),
        Method::Frame => (Function::QueryFrame, "which keeps the names and types of the columns"),
        Method::Stream => (Function::IterRows, "which streams the same values"),
        Method::InsertFrame => (Function::InsertFrame, "which takes the table's columns from the frame"),
        _ if is_plain_insert => {
            (Function::InsertRows, "which takes dicts, generators and naive times as the driver did")
        }
        _ if call.payload.may_be_rows() => (Function::RunOrInsert, "since only the run tells rows from parameters"),
        _ if call.is_read => (Function::RunSql, "which keeps the shape of the result and the types of its values"),
        _ => (Function::RunSql, "which sends the text as the driver did"),
    }
}

/// Turns `receiver.method(...)` into `function(receiver, ...)`.
fn pass_receiver<'a>(draft: &mut Draft<'a, '_>, receiver: Node<'a>, function: &str) {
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
