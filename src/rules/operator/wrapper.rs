//! The classes that were already `common.sql` operators and sensors, on the plugin's hook.

use super::given::Given;
use super::text::Sent;
use super::{Construction, conn_id, hook_params, readers};
use crate::python::{Kind, Node};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::helper::Function;
use crate::rules::plugin::{EXECUTE_QUERY, Operator};
use crate::sql::{Action, Values};

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, construction: &Construction<'a>, given: &mut Given<'a>) -> Outcome {
    let mut sent = Sent::read(draft, given, construction.conduct);
    if given.has("split_statements") {
        sent.script.split_statements();
    }
    let Some(repairs) =
        sent.repairs(draft, given).filter(|_| !sent.script.any(|statement| statement.switches_database()))
    else {
        return manual(
            "the SQL has a `%%`, a `USE` or a `FORMAT` clause that cannot be changed in place",
            "Write the SQL in this call, without `USE` or `FORMAT`, then scan again.",
        );
    };
    if sent.payload.may_be_rows() {
        return manual(
            "`parameters` may be a list, which the two drivers read differently",
            "Pass a dict, then scan again.",
        );
    }
    sent.send_through_cursor(draft, repairs);
    let checks = given.named.items.iter().filter(|entry| !matches!(&*entry.key, "sql" | "parameters"));
    if checks.flat_map(|entry| draft.context.flow.makers(entry.value)).any(holds_double_percent) {
        return manual(
            "a check holds `%%`, which the provider would send as `%`",
            "Move this task by hand, writing each `%%` twice.",
        );
    }
    conn_id::write(draft, given, construction.kind)?;
    move_schema(draft, construction.kind, given, &sent)?;
    keep_result(draft, construction, given, &sent)?;
    Ok(construction.keep_as_sql_task(draft))
}

/// Whether a text, or a dict of checks, has `%%` in it.
fn holds_double_percent(made: Node) -> bool {
    (made.is_string() || made.is(Kind::Dict)) && made.text().contains("%%")
}

/// An operator's `database` always overrode the `schema` in its `hook_params`; a sensor had only the latter.
fn move_schema<'a>(draft: &mut Draft<'a, '_>, kind: Operator, given: &mut Given<'a>, sent: &Sent) -> Outcome<()> {
    if !given.has("hook_params") || kind == Operator::LegacySensor {
        return hook_params::gather(draft, given, &sent.script);
    }
    let literal = given.written("hook_params").map(|entry| entry.value).filter(|value| value.is(Kind::Dict));
    let entries = literal.map(|literal| draft.context.flow.entries(literal)).filter(|entries| !entries.is_open);
    let is_understood = |key: &str| matches!(key, "schema" | "log_sql");
    let Some((literal, entries)) = literal.zip(entries).filter(|(literal, entries)| {
        entries.items.iter().all(|entry| is_understood(&entry.key) && entry.holder.parent() == *literal)
    }) else {
        return manual(
            "`hook_params` may hold keys that mean something else to the provider's hook",
            "Write it here as a dict with only `schema`, then scan again.",
        );
    };
    let (schema, first) = (entries.get("schema").map(|entry| entry.holder), literal.first());
    let database = given.take(draft, "database", "None")?.filter(|_| kind != Operator::WrapperSensor);
    match (schema, database) {
        (Some(schema), None) if kind == Operator::WrapperSensor => given.rename(schema, "database"),
        (Some(schema), None) => given.remove(Some(schema)),
        (_, Some(database))
            if first.is_some() && database.holder.is_none_or(|holder| holder.container() == given.call) =>
        {
            given.remove(database.holder);
            match schema {
                Some(_) => given.put(schema, "database", &database.text),
                None => {
                    let edit = given.edit(first);
                    edit.add(None, edit.item("database", &database.text));
                }
            }
        }
        (_, Some(_)) => {
            return manual(
                "`database` must join `hook_params`",
                "Remove the empty `hook_params` and pass `database` here, then scan again.",
            );
        }
        (None, None) => return Ok(()),
    }
    draft.note(rule!("database"), "`hook_params` names the database that the task used");
    Ok(())
}

fn keep_result<'a>(
    draft: &mut Draft<'a, '_>,
    construction: &Construction<'a>,
    given: &mut Given<'a>,
    sent: &Sent,
) -> Outcome<()> {
    let script = &sent.script;
    let is_plain = || script.values(draft.context) <= Values::SameIfUtf8;
    let is_judged_as_number =
        |key| given.origins(draft, key).iter().all(|origin| origin.made().is_some_and(Node::is_number));
    let may_differ = match construction.kind {
        Operator::Wrapper(EXECUTE_QUERY) => {
            let pushes = given.may_push_result();
            let has_reader = readers::find(draft, construction, given).is_some();
            if !pushes || !has_reader && !script.any(|statement| statement.action() == Action::Query) {
                return Ok(());
            }
            let may_differ = !(is_plain() && script.always(Action::Query));
            if has_reader {
                draft.note(rule!("xcom"), "the result is read, and keeps its shape");
            }
            if may_differ && !given.has("handler") {
                let handler = draft.helper(given.site(), Function::PlainRows);
                given.put(None, "handler", &handler);
            }
            given.has("handler") && may_differ
        }
        Operator::Wrapper("SQLValueCheckOperator") => !is_judged_as_number("pass_value") && !is_plain(),
        Operator::Wrapper("SQLCheckOperator" | "BranchSQLOperator")
        | Operator::Mixin
        | Operator::LegacySensor
        | Operator::WrapperSensor => !is_plain(),
        // The other checks compute with numbers.
        _ => false,
    };
    if may_differ {
        draft.assume(
            "plain-values",
            "Do the queries of checks and sensors return no FixedString, named Tuple or DateTime, \
             whose Python values differ in the new driver?",
        );
    }
    script.check_result(draft)
}
