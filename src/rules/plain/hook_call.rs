//! Picks the provider's method for a call that sends SQL through a hook or its client.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::sql_argument::{Channel, SqlArgument};
use super::sql_call::{Method, Receiver, SqlCall, value_of};
use super::{failures, insert, parameters};
use crate::python::{Field, Kind, Node};
use crate::question::Topic;
use crate::rules::draft::Draft;
use crate::splice::Splice;
use crate::sql::StatementKind;

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, node: Node<'a>, receiver: Receiver<'a>) -> Plain<'a, ClientNeeds> {
    let Some(old) = node.get(Field::Function).and_then(|method| method.get(Field::Attribute)) else {
        return detour(node, "clickshift cannot tell which method is called");
    };
    let mut call = SqlCall::read(draft, node, receiver, old.text())?;
    let sql = SqlArgument::of(draft.flow, value_of(call.sql));
    failures::check_call(draft, node, sql.may_store_a_query())?;
    if receiver.is_client
        && (sql.shape.is_seen_as_list() || sql.statements().any(|statement| statement.changes_session()))
    {
        return detour(node, "the client may rely on its session, which HTTP ends after 60 idle seconds");
    }
    let inserts = call.method == Method::InsertFrame || sql.may_be(StatementKind::AwaitsRows);
    let (new, needs) = match inserts {
        true => (insert::rewrite(draft, &mut call, &sql)?, ClientNeeds::default()),
        false => rewrite_statement(draft, &mut call, &sql)?,
    };
    draft.replace(old, new);
    draft.splice(call.edit.finish());
    draft.say(
        node,
        if old.text() == new {
            format!("`{new}` means the same to the provider's hook")
        } else {
            format!("`{}` becomes `{new}`", old.text())
        },
    );
    Ok(needs)
}

/// Returns the new method.
fn rewrite_statement<'a>(
    draft: &mut Draft<'a, '_>,
    call: &mut SqlCall<'a>,
    sql: &SqlArgument<'a>,
) -> Plain<'a, (&'static str, ClientNeeds)> {
    let is_client = call.receiver.is_client;
    let has_parameters = parameters::check(draft, call.payload.map(value_of), sql)?;
    let needs = sql.check_sending(draft, Channel { is_cursor: !is_client, has_parameters })?;
    let assigned = Some(call.node.parent()).filter(|parent| parent.is(Kind::Assignment)).and_then(Node::first);
    let owner = assigned.or(call.node.function()).and_then(Node::label).unwrap_or("the result");
    if call.is_read {
        if sql.shape.is_seen_as_list() {
            return detour(sql.node, "the provider gives a result for each statement of a list");
        }
        sql.check_result(draft, call.receiver.database, owner)?;
    }
    let is_query = sql.may_be(StatementKind::Query);
    let (new, sql_keyword) = match (is_client, call.method, call.is_read) {
        (_, Method::QueryFrame, _) if sql.statements().all(|statement| statement.has_plain_names()) => {
            draft.ask(Topic::DataFrame, owner);
            ("query_df", "query")
        }
        (_, Method::QueryFrame, _) => {
            return detour(sql.node, "a column name may have punctuation, which only the old driver replaced");
        }
        (true, _, is_read) if is_read || is_query => ("query", "query"),
        (true, ..) => ("command", "cmd"),
        (false, Method::First, _) => ("get_first", "sql"),
        (false, Method::Records, _) | (false, _, true) => ("get_records", "sql"),
        (false, ..) => ("run", "sql"),
    };
    if call.sql.is(Kind::Keyword) {
        call.edit.name(call.sql, sql_keyword);
    }
    // The second parameter of `run` is `autocommit`.
    if let Some(payload) = call.payload.filter(|payload| payload.is(Kind::Keyword) || new == "run") {
        call.edit.name(payload, "parameters");
    }
    draft.splice((call.is_read && new == "query").then(|| Splice::insert(call.node.end(), ".result_rows")));
    Ok((new, needs))
}
