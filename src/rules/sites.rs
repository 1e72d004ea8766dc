//! The places that are listed as uses: where a hook or a task is built, and each call that sends SQL through a hook.

use std::collections::BTreeSet;

use super::connection;
use super::plugin::{Role, Task};
use super::references::Reference;
use crate::catalogue::Rule;
use crate::python::{Field, Flow, Kind, Node, Usage, Why};
use crate::rule;
use crate::sql::StatementKind;
use crate::uses::ConnectionId;

const SENDS_SQL: [&str; 9] = [
    "execute",
    "run",
    "get_records",
    "get_first",
    "get_pandas_df",
    "execute_iter",
    "execute_with_progress",
    "query_dataframe",
    "insert_dataframe",
];

pub struct UseSite<'a> {
    pub node: Node<'a>,
    pub rule: Rule,
    pub connections: BTreeSet<ConnectionId>,
    /// The expression that gives its SQL.
    pub sql: Option<Node<'a>>,
}

impl<'a> UseSite<'a> {
    fn new(node: Node<'a>, rule: Rule) -> Self {
        Self { node, rule, connections: BTreeSet::new(), sql: None }
    }

    /// For a class that its file imports only for others.
    pub fn of_import(binding: Node<'a>) -> Self {
        Self::new(binding, rule!("import"))
    }
}

/// The call in `Class(...)` or `Class.partial(...)`.
pub fn building_call(class: Node<'_>) -> Option<Node<'_>> {
    class.call().or_else(|| class.member().filter(|(name, _)| *name == "partial")?.1.call())
}

pub fn is_annotation(class: Node) -> bool {
    class.enclosing(Kind::Type).is_some()
}

/// The sites that `class`, which names what `reference` does, leads to. The first is `class`'s own.
pub fn of<'a>(flow: &Flow<'a>, class: Node<'a>, reference: &Reference<'a>) -> Vec<UseSite<'a>> {
    let role = reference.symbol.role;
    let rule = match role {
        Role::Hook(_) => rule!("hook"),
        Role::Task(task) if task.is_sensor() => rule!("sensor"),
        Role::Task(_) => rule!("operator"),
        Role::Alias => return vec![UseSite::new(class, rule!("type-alias"))],
    };
    if let Some(call) = building_call(class) {
        return of_construction(flow, call, role, rule, None);
    }
    if class.parent().role() == Field::Superclasses {
        return of_subclass(flow, class.parent().parent(), role, rule);
    }
    let mut sites = vec![UseSite::new(class, rule)];
    let is_type_test =
        class.enclosing(Kind::Call).is_some_and(|call| flow.is_call_of(call, &["isinstance", "issubclass"]));
    // A class that is handed on is built wherever that leads.
    for usage in flow.usages(class).each().filter(|_| !is_annotation(class) && !is_type_test) {
        match usage {
            Ok(Usage::Called(call)) => sites.extend(of_construction(flow, call, role, rule, None)),
            Ok(Usage::Member(..) | Usage::Read(_)) => {}
            Ok(Usage::Argument { call, callee, .. }) if callee == "functools.partial" => {
                sites[0].connections.extend(connection::in_sight(flow, call, role));
            }
            _ => _ = sites[0].connections.insert(ConnectionId::Unknown),
        }
    }
    sites
}

fn of_construction<'a>(
    flow: &Flow<'a>,
    call: Node<'a>,
    role: Role,
    rule: Rule,
    class: Option<Node<'a>>,
) -> Vec<UseSite<'a>> {
    let connections = connection::opened_by(flow, call, role, class);
    let sql = call.keyword("sql").and_then(|keyword| keyword.get(Field::Value));
    let inserts = role == Role::Task(Task::Operator) && call.keyword("parameters").is_some() && awaits_rows(flow, sql);
    let mut sites =
        vec![UseSite { node: call, rule: if inserts { rule!("operator-insert") } else { rule }, connections, sql }];
    if matches!(role, Role::Hook(_)) {
        add_calls(flow, call, &mut sites);
    }
    sites
}

fn of_subclass<'a>(flow: &Flow<'a>, class: Node<'a>, role: Role, rule: Rule) -> Vec<UseSite<'a>> {
    let mut sites = vec![UseSite::new(class, rule!("subclass"))];
    for usage in flow.usages(class).each() {
        let call = match usage {
            Ok(Usage::Called(call)) => Some(call),
            Ok(Usage::Member("partial", method)) => method.call(),
            Ok(Usage::Member(..) | Usage::Read(_)) => continue,
            Ok(Usage::Argument { callee, .. }) if ["super", "isinstance"].contains(&&*callee) => continue,
            _ => None,
        };
        match call {
            Some(call) => sites.extend(of_construction(flow, call, role, rule, Some(class))),
            None => _ = sites[0].connections.insert(ConnectionId::Unknown),
        }
    }
    if sites.len() == 1 {
        sites[0].connections.extend(connection::set_within(flow, class, role));
    }
    sites
}

/// The calls on the hook or the client that `source` gives, as far as it can be followed.
fn add_calls<'a>(flow: &Flow<'a>, source: Node<'a>, sites: &mut Vec<UseSite<'a>>) {
    for usage in flow.usages(source).each() {
        match usage {
            Ok(Usage::Member(name, method)) => {
                let Some(call) = method.call().filter(|call| sites.iter().all(|site| site.node != *call)) else {
                    continue;
                };
                if name == "get_conn" {
                    sites.push(UseSite::new(call, rule!("raw-client")));
                    add_calls(flow, call, sites);
                } else if SENDS_SQL.contains(&name) {
                    let arguments = call.written_arguments();
                    let sql = arguments
                        .first()
                        .map(|first| first.get(Field::Value).filter(|_| first.is(Kind::Keyword)).unwrap_or(*first));
                    let inserts = arguments.len() > 1 && awaits_rows(flow, sql);
                    sites.push(UseSite {
                        sql,
                        ..UseSite::new(call, if inserts { rule!("hook-insert") } else { rule!("hook-call") })
                    });
                }
            }
            Err(unknown)
                if unknown.why == Why::Escapes
                    && sites.iter().all(|site| site.node.statement() != unknown.at.statement()) =>
            {
                sites.push(UseSite::new(unknown.at, rule!("hook-escapes")));
            }
            _ => {}
        }
    }
}

fn awaits_rows<'a>(flow: &Flow<'a>, sql: Option<Node<'a>>) -> bool {
    sql.is_some_and(|sql| flow.texts(sql).iter().any(|text| StatementKind::of(text) == StatementKind::AwaitsRows))
}
