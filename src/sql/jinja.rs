//! Airflow renders an operator's SQL before it is sent, so its Jinja is text that is known only at run time.

use super::PLAIN_GAP;
use super::tokens::{Class, tokenize};

/// Beside the dates: names that give numbers and Airflow's own ids.
const PLAIN_NAMES: [&str; 11] = [
    "dag.dag_id",
    "task.task_id",
    "ti.dag_id",
    "ti.task_id",
    "ti.try_number",
    "ti.map_index",
    "macros.ds_add",
    "macros.ds_format",
    "macros.datetime",
    "macros.timedelta",
    "macros.dateutil",
];

/// Whether Airflow gives tasks a date or a time under this name.
pub fn is_airflow_date(name: &str) -> bool {
    let name =
        ["prev_", "next_", "yesterday_", "tomorrow_"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    matches!(
        name.trim_end_matches("_success"),
        "ds" | "ds_nodash"
            | "ts"
            | "ts_nodash"
            | "ts_nodash_with_tz"
            | "logical_date"
            | "execution_date"
            | "start_date"
            | "data_interval_start"
            | "data_interval_end"
    )
}

/// `None` if it has a block, which can give any statement. `gap_named` gives the gap for an expression, by its name.
pub fn with_gaps_for_jinja(template: &str, gap_named: impl Fn(&str) -> char) -> Option<String> {
    let (mut text, mut rest) = (String::with_capacity(template.len()), template);
    while let Some(at) = rest.find('{') {
        let closing = match rest.as_bytes().get(at + 1) {
            Some(b'{') => "}}",
            Some(b'#') => "#}",
            Some(b'%') => return None,
            _ => {
                text.push_str(&rest[..=at]);
                rest = &rest[at + 1..];
                continue;
            }
        };
        let (tag, after) = rest[at + 2..].split_once(closing)?;
        text.push_str(if tag.starts_with('-') { rest[..at].trim_end() } else { &rest[..at] });
        if closing == "}}" {
            text.push(first_unknown(tag.trim_matches(['-', '+'])).map_or(PLAIN_GAP, |name| gap_named(&name)));
        }
        rest = if tag.ends_with('-') { after.trim_start() } else { after };
    }
    Some(text + rest)
}

/// The first variable of `expression` that may give more than a date or a number.
fn first_unknown(expression: &str) -> Option<String> {
    let last_filter = expression.rsplit_once('|').map(|(_, filter)| filter.trim());
    if matches!(last_filter, Some("int" | "float" | "ds" | "ds_nodash" | "ts" | "ts_nodash")) {
        return None;
    }
    let tokens: Vec<_> = tokenize(expression).collect();
    let is_variable = |at: &usize| {
        let is_member_or_filter = *at > 0 && tokens[at - 1].is_any(&[".", "|"]);
        let is_keyword = tokens.get(at + 1).is_some_and(|next| next.is("=")) && *at > 0;
        let is_number = tokens[*at].text.starts_with(|it: char| it.is_ascii_digit());
        tokens[*at].class == Class::Word && !is_member_or_filter && !is_keyword && !is_number
    };
    let dotted = |at: usize| -> String {
        let rest = &expression[tokens[at].start..];
        rest.chars().take_while(|&it| it.is_alphanumeric() || matches!(it, '_' | '.')).collect()
    };
    let is_plain = |name: &String| {
        is_airflow_date(name.split('.').next().unwrap_or(name))
            || PLAIN_NAMES.iter().any(|plain| name.starts_with(plain))
    };
    let names: Vec<_> = (0..tokens.len()).filter(is_variable).map(dotted).collect();
    // Text that the expression itself spells may be anything, too.
    let is_bare =
        names.is_empty() || expression.contains("%%") || expression.contains('~') || super::has_gap(expression);
    names.into_iter().find(|name| !is_plain(name)).or(is_bare.then(String::new)).map(|name| match name.is_empty() {
        true => "template".to_owned(),
        false => name,
    })
}
