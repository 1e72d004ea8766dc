//! `ClickHouseOperator` becomes `SQLExecuteQueryOperator`, with whatever keeps its result in shape.

use super::given::Given;
use super::text::Sent;
use super::{Conduct, Construction, hook_params, python_task, readers};
use crate::python::Kind;
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::helper::Function;
use crate::rules::plugin::Operator;
use crate::rules::script::{Form, Payload, Script};
use crate::rules::settings::Settings;
use crate::sql::{Action, Statement, Values};

/// Keys of `default_args` that the plugin ignored and the new operator would obey, with the values that undo them.
const NEWLY_OBEYED: [(&str, &str); 2] = [("split_statements", "None"), ("return_last", "True")];

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, construction: &Construction<'a>, given: &mut Given<'a>) -> Outcome {
    let mut sent = Sent::read(draft, given);
    if construction.conduct == Conduct::Replaces {
        return for_own_execute(draft, construction, given, &sent);
    }
    if construction.conduct == Conduct::ChangesSql {
        sent.script = Script::unknown(&draft.context.flow);
    }
    let pushes = given.values("do_xcom_push").is_empty() || given.has("do_xcom_push");
    let reader = readers::find(draft, construction, given);
    let is_run_by_hand = reader.as_ref().is_some_and(|reader| reader.calls_execute);
    // A task with a query exists for its result, even if the reader is outside the repository.
    let is_read = (pushes || is_run_by_hand) && (reader.is_some() || sent.script.any(Statement::may_be_query));
    let settings = Settings::of(draft, &given.values("settings"));
    if sent.payload.may_be_rows() {
        draft.rule = rule!("operator-insert");
    }
    sent.payload.check_target(&sent.script)?;
    if is_read && sent.payload != Payload::Rows {
        sent.script.check_result(draft)?;
    }
    if is_read || sent.payload.may_be_rows() {
        settings.check_values(draft, "")?;
    }

    let repairs = sent.repairs(draft, given);
    let obstacle = match repairs {
        _ if sent.payload.may_be_rows() => Some("it may insert rows"),
        None => Some("its SQL has a `%%` or a `FORMAT` clause that cannot be changed in place"),
        _ if given.has("external_tables") => Some("it sends external tables"),
        _ if sent.script.any(|statement| statement.switches_database()) => Some("`USE` does not last over HTTP"),
        _ if sent.script.may_be(Form::Iterable) && !sent.script.is_opaque() => {
            Some("its list of statements may be empty")
        }
        _ if is_read && sent.script.form() == Form::Unknown => {
            Some("its result is read, and its SQL may be one statement or several")
        }
        _ if has_template_like_value(draft, construction, given) => {
            Some("one of its values would be taken for a template")
        }
        _ if is_run_by_hand && !pushes => Some("its result is used though it pushes none"),
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return python_task::operator(draft, construction, given, &sent, obstacle);
    }
    repairs.into_iter().for_each(|repairs| sent.send_through_cursor(draft, repairs));
    given.move_connection(draft, construction.kind)?;
    hook_params::gather(draft, given, &sent.script)?;
    let shaping = keep_result(draft, given, &sent.script, is_read)?;
    if let Some(reader) = reader.filter(|_| pushes) {
        draft.note(
            rule!("xcom"),
            format!(
                "the result is read at {}, and keeps its shape{}",
                reader.place,
                if shaping { "" } else { " as it is" }
            ),
        );
    }
    for (key, neutral) in
        NEWLY_OBEYED.into_iter().filter(|(key, _)| given.defaults.entries.get(key).is_some()).collect::<Vec<_>>()
    {
        given.put(None, key, neutral);
    }
    if let Some(key) = ["handler", "output_processor"].into_iter().find(|key| given.has(key)) {
        return manual(
            format!("`{key}` in `default_args` was ignored, and the new operator would use it"),
            format!("Set `{key}` on the tasks that it is meant for, then scan again."),
        );
    }
    Ok(construction.keep_as_sql_task(draft))
}

/// The subclass sends the SQL through the helper, so only the hook's arguments change.
fn for_own_execute<'a>(
    draft: &mut Draft<'a, '_>,
    construction: &Construction<'a>,
    given: &mut Given<'a>,
    sent: &Sent<'a>,
) -> Outcome {
    if let Some(key) = ["with_column_types", "columnar", "external_tables"].into_iter().find(|key| given.has(key)) {
        return manual(
            format!("`{key}` is read by the plugin's base class, which goes"),
            format!("Have the subclass store `{key}` and pass it to the hook itself, then scan again."),
        );
    }
    sent.payload.check_target(&sent.script)?;
    if sent.script.any(Statement::has_extra_rows) {
        sent.script.check_result(draft)?;
    }
    Settings::of(draft, &given.values("settings")).check_values(draft, "")?;
    given.move_connection(draft, construction.kind)?;
    hook_params::gather(draft, given, &sent.script)?;
    ["with_column_types", "columnar", "external_tables", "types_check"]
        .into_iter()
        .try_for_each(|key| given.discard(draft, key))?;
    Ok(construction.keep_as_sql_task(draft))
}

/// The new operator loads `.json` files too, and renders Jinja in arguments where 0.x did not.
fn has_template_like_value<'a>(draft: &Draft<'a, '_>, construction: &Construction, given: &Given<'a>) -> bool {
    let flow = &draft.context.flow;
    let values = [given.values("parameters"), given.values("settings")]
        .concat()
        .into_iter()
        .flat_map(|mapping| flow.entries(mapping).items)
        .flat_map(|entry| flow.texts(entry.value));
    values.into_iter().any(|text| {
        text.content.ends_with(".json")
            || construction.kind == Operator::Legacy && (text.content.contains("{{") || text.content.ends_with(".sql"))
    })
}

/// Adds the arguments that give the result its old shape, and says whether any was needed.
fn keep_result<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>, script: &Script, is_read: bool) -> Outcome<bool> {
    let mut options = String::new();
    for key in ["with_column_types", "columnar"] {
        if is_read && given.has(key) {
            let is_literal = given.values(key).iter().all(|value| value.is(Kind::True));
            let Some(taken) = given.take(draft, key, "False")?.filter(|taken| is_literal || taken.holder.is_none())
            else {
                return manual(
                    format!("`{key}` varies"),
                    format!("Make `{key}` a plain `True` or remove it, then scan again."),
                );
            };
            options += &format!(", {key}={}", taken.text);
            taken.holder.into_iter().for_each(|holder| given.edit(Some(holder)).remove(holder));
            draft.note(rule!("driver-argument"), format!("`{key}` moves to the `handler`"));
        } else {
            given.discard(draft, key)?;
        }
    }
    if given.has("types_check") {
        draft.note(rule!("driver-argument"), "`types_check` is dropped: it applied only to inserted rows");
    }
    ["types_check", "external_tables"].into_iter().try_for_each(|key| given.discard(draft, key))?;
    if !is_read {
        return Ok(false);
    }

    let is_command = script.last().all(|statement| statement.action() == Action::Command);
    let handler = match options.is_empty() {
        true if is_command => Some("lambda cursor: []".to_owned()),
        // Text that is not UTF-8 never got through an XCom.
        true if script.values(draft.context) <= Values::SameIfUtf8 => None,
        true => Some(draft.helper(given.call, Function::PlainRows)),
        false => Some(format!("lambda cursor: {}(cursor{options})", draft.helper(given.call, Function::PlainRows))),
    };
    handler.iter().for_each(|handler| given.put(None, "handler", handler));
    if script.form() != Form::One {
        given.put(None, "output_processor", "lambda results, _: results[-1]");
    }
    Ok(handler.is_some() || script.form() != Form::One)
}
