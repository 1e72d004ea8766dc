//! Query settings. The native protocol ignored names that the server did not know; HTTP refuses them.

use super::draft::{Draft, Outcome, manual};
use crate::python::{Entry, Kind, Node, quoted};
use crate::rule;

/// `system.settings` of ClickHouse 26.7, with its obsolete names.
const SERVER_SETTINGS: &str = include_str!("../../assets/server-settings.txt");
/// Settings that clickhouse-driver acted on itself, and that change the values sent or returned.
const CHANGE_VALUES: [&str; 5] =
    ["strings_as_bytes", "strings_encoding", "use_numpy", "input_format_null_as_default", "use_client_time_zone"];
const CHANGE_NOTHING: [&str; 6] = [
    "insert_block_size",
    "opentelemetry_traceparent",
    "opentelemetry_tracestate",
    "quota_key",
    "namedtuple_as_json",
    "server_side_params",
];

#[derive(Default)]
pub struct Settings<'a> {
    /// Entries that HTTP would refuse.
    pub refused: Vec<Entry<'a>>,
    change_values: Vec<String>,
    adds_rows: bool,
    pub is_open: bool,
}

impl<'a> Settings<'a> {
    pub fn of(draft: &Draft<'a, '_>, values: &[Node<'a>]) -> Self {
        let mut settings = Self::default();
        for entries in values.iter().map(|&value| draft.context.flow.entries(value)) {
            settings.is_open |= entries.is_open;
            for entry in entries.items {
                let is_on = !entry.value.is(Kind::False) && entry.value.text() != "0";
                if is_on && CHANGE_VALUES.contains(&entry.key.as_str()) {
                    settings.change_values.push(entry.key.clone());
                }
                settings.adds_rows |= is_on && entry.key == "extremes";
                if !SERVER_SETTINGS.lines().any(|name| name == entry.key) {
                    settings.refused.push(entry);
                }
            }
        }
        settings
    }

    pub fn are_all_known(&self) -> bool {
        !self.is_open && self.refused.is_empty()
    }

    pub fn is_drivers_own(name: &str) -> bool {
        CHANGE_VALUES.contains(&name) || CHANGE_NOTHING.contains(&name)
    }

    /// For a call that sends or returns values. `handled` names a setting that the rewrite makes up for.
    pub fn check_values(&self, draft: &mut Draft, handled: &str) -> Outcome<()> {
        if let Some(name) = self.change_values.iter().find(|name| *name != handled) {
            return manual(
                format!("the setting `{name}` made the old driver convert values, and the new one has no such setting"),
                format!("Convert the values in your own code, remove `{name}`, then scan again."),
            );
        }
        if self.adds_rows {
            return manual(
                "over HTTP the result lacks the rows that the setting `extremes` adds",
                "Compute them with `min` and `max`, remove the setting, then scan again.",
            );
        }
        if self.is_open {
            ask_about_unseen(draft);
        }
        Ok(())
    }
}

pub fn ask_about_unseen(draft: &mut Draft) {
    draft.assume(
        "server-settings",
        "Are the settings that are built at run time all known to the server, \
         with none of clickhouse-driver's own such as `use_numpy`?",
    );
}

/// The `client_kwargs` for a statement that can stall. HTTP would give up after five minutes while the server goes
/// on, and a retry would then run it twice.
pub fn patient_client(draft: &mut Draft, near: Node) -> String {
    draft.note(rule!("long-statement"), "the client waits up to a day for an outside source, as the old driver did");
    format!("{{{}: 86400}}", quoted("send_receive_timeout", near))
}
