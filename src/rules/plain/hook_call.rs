//! A call that sends SQL through a hook or its client, and the provider's method that does the same.

use super::script::{Channel, Needs, Script};
use super::{Plain, detour, failures, insert, parameters};
use crate::python::{CallEdit, Field, Kind, Node};
use crate::question::Topic;
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::plugin::Hook;
use crate::splice::Splice;
use crate::sql::Action;

#[derive(Clone, Copy)]
pub struct Receiver<'a> {
    pub kind: Hook,
    pub database: Option<Node<'a>>,
    /// It is what the hook's `get_conn()` gave.
    pub is_client: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Returns the rows of a query, and takes rows to insert.
    Execute,
    /// The DB-API hook's `run`, which returns nothing.
    Run,
    Records,
    First,
    QueryFrame,
    InsertFrame,
}

/// A call whose arguments are only the SQL and what goes with it. Each is as written, with its keyword if it has one.
pub struct Call<'a> {
    pub node: Node<'a>,
    pub receiver: Receiver<'a>,
    pub method: Method,
    pub sql: Node<'a>,
    pub payload: Option<Node<'a>>,
    pub is_read: bool,
    pub edit: CallEdit<'a>,
}

pub fn value_of(argument: Node<'_>) -> Node<'_> {
    argument.get(Field::Value).filter(|_| argument.is(Kind::Keyword)).unwrap_or(argument)
}

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, node: Node<'a>, receiver: Receiver<'a>) -> Plain<'a, Needs> {
    let Some(old) = node.get(Field::Function).and_then(|method| method.get(Field::Attribute)) else {
        return detour(node, "the call cannot be followed");
    };
    let mut call = Call::read(draft, node, receiver, old.text())?;
    let script = Script::of(draft.flow, value_of(call.sql));
    failures::check_call(draft, node, script.may_store_a_query())?;
    if receiver.is_client
        && (script.form.is_seen_as_list() || script.statements().any(|statement| statement.changes_session()))
    {
        return detour(node, "the client keeps a session, which HTTP ends after a minute's rest");
    }
    let inserts = call.method == Method::InsertFrame || script.statements().any(|it| it.action() == Action::AwaitsRows);
    let (new, needs) = match inserts {
        true => (insert::rewrite(draft, &mut call, &script)?, Needs::default()),
        false => call.rewrite_statement(draft, &script)?,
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

impl<'a> Call<'a> {
    fn read(draft: &mut Draft<'a, '_>, node: Node<'a>, receiver: Receiver<'a>, name: &str) -> Plain<'a, Self> {
        let method = match (receiver.is_client, receiver.kind, name) {
            (true, _, "execute") | (false, Hook::Native, "execute") | (false, Hook::Legacy, "run") => Method::Execute,
            (true, _, "query_dataframe") => Method::QueryFrame,
            (true, _, "insert_dataframe") => Method::InsertFrame,
            (false, Hook::DbApi, "run") => Method::Run,
            (false, Hook::Legacy | Hook::DbApi, "get_records") => Method::Records,
            (false, Hook::Legacy | Hook::DbApi, "get_first") => Method::First,
            _ => return detour(node, format!("the provider has no `{name}` that does the same")),
        };
        let (mut sql, mut payload, mut edit) = (None, None, CallEdit::new(node));
        for (position, argument) in node.written_arguments().into_iter().enumerate() {
            match (argument.kind(), argument.text_of(Field::Name), position) {
                (Kind::ListSplat | Kind::DictSplat | Kind::Generator, ..) => {
                    return detour(argument, "its arguments are known only at run time");
                }
                (Kind::Keyword, "sql" | "query", _) => sql = Some(argument),
                (Kind::Keyword, "params" | "parameters" | "dataframe", _) => payload = Some(argument),
                // It only made the old driver refuse or wrap values that do not fit their columns.
                (Kind::Keyword, "types_check", _) => {
                    edit.remove(argument);
                    draft.note(node, rule!("driver-argument"), "`types_check` is dropped");
                }
                (Kind::Keyword, name, _) => {
                    return detour(argument, format!("the provider has nothing that does what `{name}` did"));
                }
                (_, _, 0) => sql = Some(argument),
                (_, _, 1) if method != Method::Run => payload = Some(argument),
                _ => return detour(argument, "it has an argument of the old driver"),
            }
        }
        let Some(sql) = sql else { return detour(node, "it has no SQL") };
        let is_read = method != Method::Run && draft.flow.may_be_read(node);
        Ok(Self { node, receiver, method, sql, payload, is_read, edit })
    }

    /// Returns the new method.
    fn rewrite_statement(
        &mut self,
        draft: &mut Draft<'a, '_>,
        script: &Script<'a>,
    ) -> Plain<'a, (&'static str, Needs)> {
        let is_client = self.receiver.is_client;
        let has_parameters = parameters::check(draft, self.payload.map(value_of), script)?;
        let needs = script.check_sending(draft, Channel { is_cursor: !is_client, has_parameters })?;
        let assigned = Some(self.node.parent()).filter(|parent| parent.is(Kind::Assignment)).and_then(Node::first);
        let owner = assigned.or(self.node.function()).and_then(Node::label).unwrap_or("the result");
        if self.is_read {
            if script.form.is_seen_as_list() {
                return detour(script.node, "the provider gives a result for each statement of a list");
            }
            script.check_result(draft, self.receiver.database, owner)?;
        }
        let is_query = script.statements().any(|statement| statement.action() == Action::Query);
        let (new, sql_keyword) = match (is_client, self.method, self.is_read) {
            (_, Method::QueryFrame, _) if script.statements().all(|statement| statement.has_plain_names()) => {
                draft.ask(Topic::DataFrame, owner);
                ("query_df", "query")
            }
            (_, Method::QueryFrame, _) => {
                return detour(script.node, "the old driver renamed columns that are not words");
            }
            (true, _, is_read) if is_read || is_query => ("query", "query"),
            (true, ..) => ("command", "cmd"),
            (false, Method::First, _) => ("get_first", "sql"),
            (false, Method::Records, _) | (false, _, true) => ("get_records", "sql"),
            (false, ..) => ("run", "sql"),
        };
        if self.sql.is(Kind::Keyword) {
            self.edit.name(self.sql, sql_keyword);
        }
        // The second parameter of `run` is `autocommit`.
        if let Some(payload) = self.payload.filter(|payload| payload.is(Kind::Keyword) || new == "run") {
            self.edit.name(payload, "parameters");
        }
        draft.splice((self.is_read && new == "query").then(|| Splice::insert(self.node.end(), ".result_rows")));
        Ok((new, needs))
    }
}
