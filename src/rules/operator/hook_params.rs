//! `database`, `settings` and `query_id` reach the provider's hook only through `hook_params`.

use super::given::Given;
use super::moved::{self, Item};
use super::take::Taken;
use crate::python::{CallEdit, Entry, Field, Kind, Node, quoted};
use crate::rule;
use crate::rules::draft::{Draft, Outcome, manual};
use crate::rules::script::Script;
use crate::rules::settings::{self, Settings};
use crate::sql::Statement;

pub fn gather<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>, script: &Script) -> Outcome<()> {
    let mapped = given.expanded("database").cloned();
    let taken = [
        match mapped {
            Some(_) => Some(Taken { text: "database".to_owned(), holder: None }),
            None => given.take(draft, "database", "None")?,
        },
        given.take(draft, "settings", "None")?,
        given.take(draft, "query_id", "None")?,
    ];
    let mut holders: Vec<_> = taken.iter().flatten().filter_map(|taken| taken.holder).collect();
    holders.sort_by_key(|holder| holder.start());
    // Every task that spreads a dict must write the same into it.
    let shared = holders.iter().copied().find(|&holder| given.is_shared(holder));
    let is_in_one_place = holders.len() == taken.iter().flatten().count()
        && holders.iter().all(|holder| holder.parent() == holders[0].parent())
        && !script.any(|statement| statement.is_on_cluster() || statement.may_stall());
    if shared.is_some() && !is_in_one_place {
        return manual(
            "`database`, `settings` and `query_id` must become one `hook_params`, and they are set in different places",
            "Set them all in this call or all in the shared dict, then scan again.",
        );
    }

    let items = items(draft, given, &taken, script, shared.map_or(given.call, Node::container))?;
    let place = holders.first().copied().filter(|_| !items.is_empty() && mapped.is_none());
    holders.into_iter().filter(|holder| Some(*holder) != place).for_each(|holder| given.remove(Some(holder)));
    if let Some(databases) = mapped {
        return map_over(draft, given, &databases, &items);
    }
    if !items.is_empty() {
        let last = given.call.written_arguments().pop().filter(|_| given.variant.is_none());
        let dict = moved::dict(given, &items, place.or(last).unwrap_or(given.call));
        given.put(place, "hook_params", &dict);
    } else if !given.values("hook_params").is_empty() {
        given.put(None, "hook_params", "{}"); // keeps out those that `default_args` has for other tasks
    }
    Ok(())
}

/// The items of `hook_params`, in the quotes of the code at `near`.
fn items<'a>(
    draft: &mut Draft<'a, '_>,
    given: &Given<'a>,
    taken: &[Option<Taken<'a>>; 3],
    script: &Script,
    near: Node<'a>,
) -> Outcome<Vec<Item<'a>>> {
    let [database, session, query_id] = taken.each_ref().map(|it| it.as_ref().filter(|taken| taken.text != "None"));
    let (mut items, mut added_settings) = (Vec::new(), Vec::new());
    if let Some(Taken { text, holder }) = database {
        items.push(Item::new("database", text, *holder, near));
        draft.note(rule!("database"), "`database` moves to `hook_params`; left as an argument it would be ignored");
    }
    if let Some(query_id) = query_id {
        added_settings.push(format!("{}: {}", quoted("query_id", near), query_id.text));
        draft.note(rule!("driver-argument"), "`query_id` becomes a session setting");
    }
    // Unless the server holds its reply until the end, a late failure on a cluster can be read as success.
    if script.any(Statement::is_on_cluster) {
        added_settings.push(format!("{}: 1", quoted("wait_end_of_query", near)));
    }
    let session_text = match session {
        Some(taken) => {
            Some(session_settings(draft, taken, &Settings::of(draft, &given.values("settings")), added_settings)?)
        }
        None => (!added_settings.is_empty()).then(|| format!("{{{}}}", added_settings.join(", "))),
    };
    let holder = session.or(query_id).and_then(|taken| taken.holder);
    items.extend(session_text.map(|text| Item::new("session_settings", &text, holder, near)));
    if script.any(Statement::may_stall) {
        items.push(Item::new("client_kwargs", &settings::patient_client(draft, near), None, near));
    }
    Ok(items)
}

/// A task that was mapped over a list of databases is mapped over a `hook_params` for each.
fn map_over<'a>(draft: &Draft<'a, '_>, given: &mut Given<'a>, databases: &Entry<'a>, items: &[Item]) -> Outcome<()> {
    let (flow, list) = (&draft.context.flow, databases.value);
    // What a task returns is a list only once it has run.
    let is_built_here = |made: Node| !made.and_ancestors().any(Node::is_task);
    let is_list = |made: Node| (made.is_sequence() || made.is(Kind::ListComprehension)) && is_built_here(made);
    let is_known = flow.origins(list).iter().all(|origin| origin.made().is_some_and(is_list));
    let mut other_values = ["settings", "query_id"].into_iter().flat_map(|key| given.values(key));
    let is_name_free = !other_values.any(|value| value.text().contains("database") || value.text().contains("{{"));
    let is_alone = given.later.all("database").count() == 1 && databases.holder.is(Kind::Keyword);
    if !is_known || !is_name_free || !is_alone || list.is(Kind::Conditional) || !given.values("hook_params").is_empty()
    {
        return manual(
            "the task is mapped over `database`, which must become part of `hook_params`",
            "Map a `SQLExecuteQueryOperator` over `hook_params` by hand, with one `{\"database\": name}` for each name.",
        );
    }
    let each = format!("[{} for database in {}]", moved::on_one_line(items), list.text());
    given.put(Some(databases.holder), "hook_params", &each);
    Ok(())
}

fn session_settings<'a>(
    draft: &mut Draft<'a, '_>,
    taken: &Taken<'a>,
    settings: &Settings<'a>,
    added: Vec<String>,
) -> Outcome {
    draft.note(rule!("settings"), "`settings` becomes `session_settings` in `hook_params`");
    if settings.is_open {
        settings::ask_about_unseen(draft);
    }
    let holds_all_refused = |dict: &Node| settings.refused.iter().all(|entry| entry.holder.parent() == *dict);
    let value = taken.holder.and_then(|holder| holder.get(Field::Value));
    let Some(literal) = value.filter(|value| value.is(Kind::Dict) && holds_all_refused(value)) else {
        return match settings.refused.first() {
            Some(Entry { key, .. }) => manual(
                format!("over HTTP the server refuses the setting `{key}`, which was ignored before"),
                format!("Remove `{key}` from the settings, then scan again."),
            ),
            None if added.is_empty() => Ok(taken.text.clone()),
            None => Ok(format!("{{**({} or {{}}), {}}}", taken.text, added.join(", "))),
        };
    };
    let mut edit = CallEdit::new(literal);
    for Entry { key, holder, .. } in &settings.refused {
        if !Settings::is_drivers_own(key) {
            draft.assume(
                format!("setting:{key}"),
                format!(
                    "ClickHouse 26.7 has no setting `{key}`, and HTTP refuses unknown names. \
                     Does your server ignore it too, so that it can go?"
                ),
            );
        }
        edit.remove(*holder);
    }
    added.into_iter().for_each(|item| edit.add(None, item));
    Ok(edit.into_text())
}
