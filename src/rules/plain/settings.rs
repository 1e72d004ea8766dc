//! Query settings, and the name of the database.

use super::detour::{Plain, detour};
use crate::python::{Kind, Node};
use crate::question::Topic;
use crate::rules::draft::Draft;
use crate::sql;

/// `system.settings` of ClickHouse 26.7, with its obsolete names.
const SERVER_SETTINGS: &str = include_str!("../../../assets/server-settings.txt");
/// Those that one of the drivers sends or acts on by itself, or that forbid what the new one sends.
const NOT_KEPT: [&str; 11] = [
    "readonly",
    "extremes",
    "session_timezone",
    "use_client_time_zone",
    "input_format_null_as_default",
    "date_time_input_format",
    "cast_string_to_dynamic_use_inference",
    "send_progress_in_http_headers",
    "http_headers_progress_interval_ms",
    "enable_http_compression",
    "cancel_http_readonly_queries_on_client_close",
];

/// Whether the setting does over HTTP what it did before. The native protocol ignored unknown names; HTTP refuses them.
pub fn is_kept(name: &str) -> bool {
    let is_line =
        |at: usize| SERVER_SETTINGS[..at].ends_with('\n') && SERVER_SETTINGS[at + name.len()..].starts_with('\n');
    !NOT_KEPT.contains(&name)
        && !name.starts_with("output_format")
        && memchr::memmem::find_iter(SERVER_SETTINGS.as_bytes(), name).any(is_line)
}

pub fn check<'a>(draft: &Draft<'a, '_>, settings: Node<'a>) -> Plain<'a, ()> {
    match draft.flow.entries(settings)?.iter().find(|entry| !is_kept(&entry.key)) {
        Some(entry) => detour(entry.holder, format!("the setting `{}` may work differently over HTTP", entry.key)),
        None => Ok(()),
    }
}

/// To the old driver an empty name was the user's default database. To the provider it is the connection's.
pub fn check_database<'a>(draft: &mut Draft<'a, '_>, database: Node<'a>) -> Plain<'a, ()> {
    for text in draft.flow.texts(database).iter().filter(|_| !database.is(Kind::None)) {
        let rendered = sql::with_gaps_for_jinja(text, |name| draft.flow.gap_named(name)).unwrap_or_default();
        match rendered.chars().find(|&it| sql::gap_number(it).is_none()).ok_or(rendered.chars().next()) {
            Ok(_) => {}
            Err(Some(gap)) => draft.ask(Topic::DatabaseName, &draft.flow.name_of_gap(gap)),
            Err(None) => return detour(database, "its database may have an empty name"),
        }
    }
    Ok(())
}
