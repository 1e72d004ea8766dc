//! Gives a task its `conn_id`, which has no default in `common.sql` and must not come from `default_args`.

use super::given::Given;
use super::take::Taken;
use crate::python::{Field, Kind, quoted};
use crate::rules::connection;
use crate::rules::draft::{Draft, Outcome};
use crate::rules::plugin::{DEFAULT_CONNECTION, Operator};

pub fn write<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>, kind: Operator) -> Outcome<()> {
    let (key, flow, twin) = (kind.connection_key(), &draft.context.flow, connection::twin(draft)?);
    // The wrappers read `None` as the default connection.
    let needs_default = key == "conn_id"
        && given.values(key).into_iter().flat_map(|value| flow.makers(value)).any(|made| made.is(Kind::None));
    if twin.is_none() {
        if key == "conn_id" && given.is_certain(key) && !needs_default {
            return Ok(());
        }
        if let Some(holder) = given.expanded(key).map(|entry| entry.holder) {
            given.rename(holder, "conn_id");
            return Ok(());
        }
    }
    let default = quoted(DEFAULT_CONNECTION, given.call);
    match take(draft, given, key)? {
        Some(Taken { holder: Some(holder), text }) if needs_default && twin.is_none() => {
            let value = if text == "None" { default } else { format!("{text} or {default}") };
            given.put(Some(holder), "conn_id", &value);
        }
        Some(Taken { holder: Some(holder), text }) => {
            given.rename(holder, "conn_id");
            let changed = holder.get(Field::Value).filter(|value| value.text() != text);
            changed.into_iter().for_each(|value| draft.replace(value, &text));
        }
        taken => {
            let anchor = given.named.get("task_id").map(|entry| entry.holder);
            // Where several dicts are spread and none names a connection, the call names it once.
            let is_for_all = given.variant.is_some() && flow.arguments(given.call).named.get(key).is_none();
            let edit = if is_for_all { given.edit_list(given.call) } else { given.edit(None) };
            edit.add(anchor, edit.item("conn_id", &taken.map_or(default, |taken| taken.text)));
        }
    }
    Ok(())
}

/// Takes the connection id out of the call. Under `--split twin`, what comes out gives the twin.
pub fn take<'a>(draft: &mut Draft<'a, '_>, given: &mut Given<'a>, key: &str) -> Outcome<Option<Taken<'a>>> {
    let (flow, call) = (&draft.context.flow, given.call);
    let Some(twin) = connection::twin(draft)? else { return given.take(draft, key, &quoted(DEFAULT_CONNECTION, call)) };
    let literal =
        Taken { text: quoted(&twin, given.named.get(key).map_or(call, |entry| entry.container())), holder: None };
    let passed: Vec<_> = given.named.all(key).cloned().collect();
    let is_inherited = given.defaults.entries.get(key).is_some() && !passed.iter().any(|entry| entry.is_certain);
    if is_inherited {
        return if passed.is_empty() && given.later.get(key).is_none() {
            Ok(Some(literal))
        } else {
            connection::twin_is_out_of_reach()
        };
    }
    let default = if given.is_certain(key) { quoted(DEFAULT_CONNECTION, call) } else { literal.text.clone() };
    let Some(taken) = given.take(draft, key, &default)? else { return Ok(Some(literal)) };
    for entry in passed {
        if taken.holder.is_some() && connection::private_sources(flow, entry.value) == [entry.value] {
            return Ok(Some(Taken { holder: taken.holder, ..literal }));
        }
        if taken.holder.is_none() && entry.holder.is(Kind::Pair) {
            return connection::twin_is_out_of_reach();
        }
        connection::point_at_twin(draft, entry.value, &twin);
    }
    Ok(Some(taken))
}
