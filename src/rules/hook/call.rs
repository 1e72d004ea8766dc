//! A call that sends SQL. It becomes the provider's own call where that is faithful, and a helper function otherwise.

use super::arguments::{self, Argument, Method};
use super::{handlers, plain, through_helper};
use crate::python::{CallEdit, Field, Kind, Node};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::payload::Payload;
use crate::rules::plugin::Hook;
use crate::rules::script::{Form, Script};
use crate::rules::settings::Settings;
use crate::sql::Statement;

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
    let arguments = arguments::bind(flow, site, method, kind)?;
    let named = |name| arguments.iter().filter(move |argument| argument.name == name);
    let origins = |name| named(name).flat_map(|argument| flow.origins(argument.value).to_vec()).collect::<Vec<_>>();
    let script = Script::of(flow, origins("sql")).perhaps_rendered(draft.context, site);
    let payload = match Payload::of(flow, &origins("params"), &script) {
        _ if method == Method::InsertFrame => Payload::Rows,
        payload if named("params").any(Argument::is_spread) => payload.or_nothing(),
        payload => payload,
    };
    let settings = Settings::of(draft, &named("settings").map(|argument| argument.value).collect::<Vec<_>>());
    let is_read = method != Method::Run && flow.is_read(site);
    let call = Call { receiver, kind, method, arguments, script, payload, settings, is_read };
    check(draft, &call)?;

    let mut edit = CallEdit::new(site);
    if let Some(types_check) = call.get("types_check") {
        edit.remove(types_check.item);
    }
    let message = match plain::rewrite(draft, &call, &mut edit) {
        Some(message) => message,
        None => through_helper::rewrite(draft, &call, &mut edit),
    };
    if site.get(Field::Arguments).is_some_and(|list| list.is(Kind::ArgumentList)) {
        draft.splice(site, edit.finish());
    }
    Ok(message)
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
    if call.kind == Hook::DbApi
        && call.is_read
        && (call.script.may_be(Form::List) || call.script.may_be(Form::Iterable))
    {
        return manual(
            "the DB-API hook gives one result for each statement of a list",
            "Send each statement in a call of its own, then scan again.",
        );
    }
    call.script.check_statements()?;
    call.payload.check_target(&call.script)?;
    handlers::check(draft)?;
    if call.is_read && call.payload != Payload::Rows {
        call.script.check_result(draft)?;
    }
    if call.is_read || call.payload.may_be_rows() {
        call.settings.check_values(draft, if call.method == Method::InsertFrame { "use_numpy" } else { "" })?;
    }
    ask_about_client(draft, call);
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

fn ask_about_client(draft: &mut Draft, call: &Call) {
    if call.kind == Hook::Client && call.script.any(Statement::changes_session) {
        draft.assume(
            "short-sessions",
            "Over HTTP, a `SET` or a temporary table is lost after 60 idle seconds, and outlives `disconnect()`. \
             Does no such client pause that long, or get used again afterwards?",
        );
    }
    match call.method {
        Method::Stream => draft.assume(
            "steady-streams",
            "Over HTTP, the server drops a stream that is not read for 30 seconds. \
             Do the loops over `execute_iter` never pause that long?",
        ),
        Method::InsertFrame => draft.assume(
            "frame-types",
            "The old driver cast each DataFrame column to its table column's type. \
             Do the frames that you insert already hold the right types?",
        ),
        _ => {}
    }
}
