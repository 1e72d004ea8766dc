//! A call that sends SQL through a hook or its client, taken apart into its method and its arguments.

use super::detour::{Plain, detour};
use crate::python::{CallEdit, Field, Kind, Node};
use crate::rule;
use crate::rules::draft::Draft;
use crate::rules::plugin::Hook;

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
pub struct SqlCall<'a> {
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

impl<'a> SqlCall<'a> {
    pub fn read(draft: &mut Draft<'a, '_>, node: Node<'a>, receiver: Receiver<'a>, name: &str) -> Plain<'a, Self> {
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
                    return detour(argument, "its arguments are passed with `*` or `**`, or by a generator");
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
}
