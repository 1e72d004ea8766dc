//! `ClickHouseOperator` becomes `SQLExecuteQueryOperator`, with whatever keeps its result in shape.

use super::given::Given;
use super::text::Sent;
use super::{Construction, conn_id, hook_params, python_task, readers};
use crate::python::{Kind, Node, Text, Value};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::helper::Function;
use crate::rules::payload::Payload;
use crate::rules::plugin::Operator;
use crate::rules::script::{Form, Script};
use crate::rules::settings::Settings;
use crate::sql::{Action, Statement, Values};

/// Keys of `default_args` that the plugin ignored and the new operator would obey, with the values that undo them.
const NEWLY_OBEYED: [(&str, &str); 2] = [("split_statements", "None"), ("return_last", "True")];

pub fn rewrite<'a>(draft: &mut Draft<'a, '_>, construction: &Construction<'a>, given: &mut Given<'a>) -> Outcome {
    let sent = Sent::read(draft, given, construction.conduct);
    let pushes = given.may_push_result();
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
        _ if is_run_by_hand && !pushes => Some("its result is used though it pushes none"),
        _ => script_obstacle(&sent.script, is_read).or_else(|| argument_obstacle(draft, construction.kind, given)),
    };
    if let Some(obstacle) = obstacle {
        return python_task::operator(draft, construction, given, &sent, obstacle);
    }
    repairs.into_iter().for_each(|repairs| sent.send_through_cursor(draft, repairs));
    conn_id::write(draft, given, construction.kind)?;
    hook_params::gather(draft, given, &sent.script)?;
    let shaping = keep_result(draft, given, &sent.script, is_read)?;
    if let Some(reader) = reader.filter(|_| pushes) {
        let unaided = if shaping { "" } else { " as it is" };
        draft.note(rule!("xcom"), format!("the result is read at {}, and keeps its shape{unaided}", reader.place));
    }
    for (key, neutral) in NEWLY_OBEYED {
        if given.defaults.entries.get(key).is_some() {
            given.put(None, key, neutral);
        }
    }
    if let Some(key) = ["handler", "output_processor"].into_iter().find(|key| given.has(key)) {
        return manual(
            format!("`{key}` in `default_args` was ignored, and the new operator would use it"),
            format!("Set `{key}` on the tasks that it is meant for, then scan again."),
        );
    }
    Ok(construction.keep_as_sql_task(draft))
}

/// The subclass sends the SQL itself, so only the hook's arguments change.
pub fn for_own_execute<'a>(
    draft: &mut Draft<'a, '_>,
    construction: &Construction<'a>,
    given: &mut Given<'a>,
) -> Outcome {
    let sent = Sent::read(draft, given, construction.conduct);
    if let Some(why) = argument_obstacle(draft, construction.kind, given).filter(|_| !given.has("external_tables")) {
        return manual(
            format!("`SQLExecuteQueryOperator` cannot be this task's base, because {why}"),
            "Have the subclass keep its parameters under a name of its own, then scan again.",
        );
    }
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
    conn_id::write(draft, given, construction.kind)?;
    hook_params::gather(draft, given, &sent.script)?;
    ["with_column_types", "columnar", "external_tables", "types_check", "is_success", "is_failure"]
        .into_iter()
        .try_for_each(|key| given.discard(draft, key))?;
    Ok(construction.keep_as_sql_task(draft))
}

/// Why `SQLExecuteQueryOperator` would not send these statements as the plugin did.
fn script_obstacle(script: &Script, is_read: bool) -> Option<&'static str> {
    match script.form() {
        _ if script.any(Statement::switches_database) => Some("`USE` does not last over HTTP"),
        _ if script.may_be(Form::Iterable) && !script.is_opaque() => Some("its list of statements may be empty"),
        Form::Unknown if is_read => Some("its result is read, and its SQL may be one statement or several"),
        _ => None,
    }
}

/// Why it would not take these arguments as the plugin did.
fn argument_obstacle<'a>(draft: &Draft<'a, '_>, kind: Operator, given: &Given<'a>) -> Option<&'static str> {
    let flow = &draft.context.flow;
    let made = |key| given.origins(draft, key).iter().filter_map(Value::made).collect::<Vec<_>>();
    // It loads `.json` files too, and renders Jinja in arguments where 0.x did not.
    let is_template = |Text { content, .. }: Text| {
        content.ends_with(".json") || kind == Operator::Legacy && (content.contains("{{") || content.ends_with(".sql"))
    };
    let mappings = [made("parameters"), made("settings")].concat();
    let values = mappings.iter().flat_map(|&mapping| flow.entries(mapping).items).map(|entry| entry.value);
    let strings =
        |value| flow.makers(value).into_iter().flat_map(|made| made.children().filter(move |_| made.is_sequence()));
    let mut texts = values.flat_map(|value| strings(value).chain([value])).flat_map(|value| flow.texts(value));
    let is_rendered = |made: &Node<'a>| flow.texts(*made).iter().any(|text| text.content.contains("{{"));
    if given.has("external_tables") {
        Some("it sends external tables")
    } else if made("parameters").iter().any(is_rendered) {
        // It reads such a text as a Python literal before Jinja has filled it in.
        Some("its `parameters` are one template")
    } else {
        texts.any(is_template).then_some("one of its values would be taken for a template")
    }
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
            given.remove(taken.holder);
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
        true => Some(draft.helper(given.site(), Function::PlainRows)),
        false => Some(format!("lambda cursor: {}(cursor{options})", draft.helper(given.site(), Function::PlainRows))),
    };
    handler.iter().for_each(|handler| given.put(None, "handler", handler));
    if script.form() != Form::One {
        given.put(None, "output_processor", "lambda results, _: results[-1]");
    }
    Ok(handler.is_some() || script.form() != Form::One)
}
