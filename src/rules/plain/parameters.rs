//! The values for the `%(name)s` in a statement.

use super::detour::{Plain, detour};
use super::sql_argument::SqlArgument;
use crate::python::{Flow, Kind, Node, Unknown, Why};
use crate::question::Topic;
use crate::rules::draft::Draft;
use crate::sql::{PLAIN_GAP, StatementKind};

/// Proves that both drivers write the values alike, or asks. Returns whether there are any.
pub fn check<'a>(draft: &mut Draft<'a, '_>, given: Option<Node<'a>>, sql: &SqlArgument<'a>) -> Plain<'a, bool> {
    let Some(given) = given.filter(|given| !given.is(Kind::None)) else { return Ok(false) };
    let (flow, name) = (draft.flow, given.label().unwrap_or("parameters"));
    let is_other_literal = flow
        .sole_origin(given)
        .is_ok_and(|made| !matches!(made.kind(), Kind::Call | Kind::Dict | Kind::DictComprehension));
    let may_take_rows = || {
        sql.statements()
            .any(|it| it.kind() == StatementKind::Unknown || it.opens_with("INSERT") && !it.has_words(&["%", "("]))
    };
    let entries = match flow.entries(given) {
        Ok(entries) => entries,
        Err(_) if is_other_literal || may_take_rows() => return detour(given, "it may be given rows to insert"),
        Err(Unknown { why: Why::RunTime | Why::Parameter, .. }) => {
            draft.ask(Topic::ParameterTypes, name);
            return Ok(true);
        }
        Err(unknown) => return Err(unknown.into()),
    };
    if entries.iter().next().is_none() {
        return detour(given, "its parameters are empty, and the provider then treats `%` differently");
    }
    for entry in entries.iter() {
        // clickhouse-connect gives names that end so a meaning of their own.
        if entry.key.ends_with("_64")
            || entry.key.ends_with('$')
            || flow.makers(entry.value).is_ok_and(|all| all.iter().any(|it| it.is(Kind::Dict)))
        {
            return detour(entry.holder, format!("the provider may format the parameter `{}` differently", entry.key));
        }
        if !is_written_alike(flow, entry.value, true) {
            draft.ask(Topic::ParameterTypes, entry.value.label().unwrap_or(&entry.key));
        }
    }
    Ok(true)
}

fn is_written_alike<'a>(flow: &Flow<'a>, value: Node<'a>, may_be_list: bool) -> bool {
    let is_alike = |made: Node<'a>| {
        is_number_or_text(flow, made)
            || made.is(Kind::None)
            || flow.is_call_of(made, &["datetime.date"])
            || may_be_list
                && flow.items(made).is_ok_and(|items| items.into_iter().all(|item| is_written_alike(flow, item, false)))
    };
    let is_airflows_day = || {
        let mut passed_by_hand =
            flow.origins_through_callers(value).each().flatten().filter_map(|origin| origin.made());
        value.text().contains("ds") && flow.texts(value) == [PLAIN_GAP.to_string()] && passed_by_hand.all(&is_alike)
    };
    flow.makers(value).map_or_else(|_| is_airflows_day(), |all| all.into_iter().all(&is_alike))
}

pub fn is_number_or_text<'a>(flow: &Flow<'a>, made: Node<'a>) -> bool {
    made.is_number() || flow.is_text(made) || flow.is_call_of(made, &["int", "float", "len", "range"])
}
