//! `database`, `settings` and `query_id` reach the provider's hook only through `hook_params`.

use super::given::{Given, Taken};
use super::moved::{self, Item};
use crate::python::{CallEdit, Field, Kind, Node, quoted};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::script::Script;
use crate::rules::settings::{self, Settings};
use crate::sql::Statement;

pub fn gather<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>, script: &Script) -> Outcome<()> {
    // Unless the server holds its reply until the end, a late failure on a cluster can be read as success.
    let (waits, may_stall) = (script.any(Statement::is_on_cluster), script.any(Statement::may_stall));
    let call = given.call;
    let has_text = |taken: &Taken| taken.text != "None";
    let settings = Settings::of(draft, &given.values("settings"));
    let taken = [
        given.take(draft, "database", "None")?,
        given.take(draft, "settings", "None")?,
        given.take(draft, "query_id", "None")?,
    ];
    let [database, session, query_id] = taken.each_ref().map(|taken| taken.as_ref().filter(|taken| has_text(taken)));

    let mut extra: Vec<_> = query_id.iter().map(|id| format!("{}: {}", quoted("query_id", call), id.text)).collect();
    extra.extend(waits.then(|| format!("{}: 1", quoted("wait_end_of_query", call))));
    let session_text = session_settings(draft, session, &settings, extra)?;
    let mut items = Vec::new();
    if let Some(database) = database {
        // To the old driver an empty name was `default`, not the connection's database.
        let name =
            if matches!(&*database.text, "''" | "\"\"") { quoted("default", call) } else { database.text.clone() };
        items.push(Item::new("database", &name, database.holder, call));
        draft.note(rule!("database"), "`database` moves to `hook_params`; left as an argument it would be ignored");
    }
    items.extend(
        session_text.map(|text| {
            Item::new("session_settings", &text, session.or(query_id).and_then(|taken| taken.holder), call)
        }),
    );
    if may_stall {
        items.push(Item::new("client_kwargs", &settings::patient_client(draft), None, call));
    }
    if session.is_some() {
        draft.note(rule!("settings"), "`settings` becomes `session_settings` in `hook_params`");
    }
    if query_id.is_some() {
        draft.note(rule!("driver-argument"), "`query_id` becomes a session setting");
    }

    let mut holders: Vec<_> = taken.iter().flatten().filter_map(|taken| taken.holder).collect();
    holders.sort_by_key(|holder| holder.start());
    let is_shared = |holder: &Node| holder.parent().parent() != call;
    let is_in_one_place = holders.len() == taken.iter().flatten().count()
        && !waits
        && !may_stall
        && holders.iter().all(|holder| holder.parent() == holders[0].parent());
    if holders.iter().any(is_shared) && !is_in_one_place {
        return manual(
            "`database`, `settings` and `query_id` must become one `hook_params`, and they are set in different places",
            "Set them all in this call or all in the shared dict, then scan again.",
        );
    }
    if !given.values("hook_params").is_empty() && items.is_empty() {
        given.put(None, "hook_params", "{}"); // keeps out those that `default_args` has for other tasks
    }
    let place = holders.first().copied().filter(|_| !items.is_empty());
    holders
        .into_iter()
        .filter(|holder| Some(*holder) != place)
        .for_each(|holder| given.edit(Some(holder)).remove(holder));
    if !items.is_empty() {
        let dict = moved::dict(given, &items, place.or(call.written_arguments().pop()).unwrap_or(call));
        given.put(place, "hook_params", &dict);
    }
    Ok(())
}

fn session_settings<'a>(
    draft: &mut Draft<'a, '_>,
    taken: Option<&Taken<'a>>,
    settings: &Settings<'a>,
    extra: Vec<String>,
) -> Outcome<Option<String>> {
    let Some(taken) = taken else { return Ok((!extra.is_empty()).then(|| format!("{{{}}}", extra.join(", ")))) };
    if settings.is_open {
        settings::ask_about_unseen(draft);
    }
    let literal = taken.holder.and_then(|holder| holder.get(Field::Value)).filter(|value| value.is(Kind::Dict));
    let Some(literal) =
        literal.filter(|literal| settings.refused.iter().all(|entry| entry.holder.parent() == *literal))
    else {
        if let Some(entry) = settings.refused.first() {
            return manual(
                format!("over HTTP the server refuses the setting `{}`, which was ignored before", entry.key),
                format!("Remove `{}` from the settings, then scan again.", entry.key),
            );
        }
        return Ok(Some(if extra.is_empty() {
            taken.text.clone()
        } else {
            format!("{{**({} or {{}}), {}}}", taken.text, extra.join(", "))
        }));
    };
    let mut edit = CallEdit::new(literal);
    for entry in &settings.refused {
        if !Settings::is_drivers_own(&entry.key) {
            draft.assume(format!("setting:{}", entry.key), format!("ClickHouse 26.7 has no setting `{}`, and HTTP refuses unknown names. Does your server ignore it too, so that it can go?", entry.key));
        }
        edit.remove(entry.holder);
    }
    extra.into_iter().for_each(|item| edit.add(None, item));
    Ok(Some(edit.into_text()))
}
