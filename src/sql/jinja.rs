//! Airflow renders an operator's SQL before it is sent, so its Jinja is text that is known only at run time.

use super::{GAP, PLAIN_GAP};

/// Template variables that give dates, numbers and Airflow's own ids.
const PLAIN_VARIABLES: [&str; 14] = [
    "ds",
    "ts",
    "prev_",
    "next_",
    "yesterday_",
    "tomorrow_",
    "data_interval_",
    "logical_date",
    "execution_date",
    "run_id",
    "dag.dag_id",
    "task.task_id",
    "macros.d",
    "ti.try_number",
];

pub fn with_gaps_for_jinja(template: &str) -> String {
    let mut text = String::with_capacity(template.len());
    let mut rest = template;
    while let Some(at) = rest.find('{') {
        let closing = match rest.as_bytes().get(at + 1) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            Some(b'#') => "#}",
            _ => "",
        };
        let Some((tag, after)) =
            rest.get(at + 2..).filter(|_| !closing.is_empty()).and_then(|tag| tag.split_once(closing))
        else {
            text.push_str(&rest[..=at]);
            rest = &rest[at + 1..];
            continue;
        };
        text.push_str(&rest[..at]);
        let tag = tag.trim_matches(['-', '+']).trim();
        match closing {
            "}}" if is_plain(tag) => text.push(PLAIN_GAP),
            "}}" => text.push(GAP),
            "%}" if tag.starts_with("include") => text.push(GAP),
            // Which statement it is depends on the branch.
            "%}" if tag.starts_with("if") && super::tokens::tokenize(&text).next().is_none() => text.push(GAP),
            _ => text.push(' '),
        }
        rest = after;
    }
    text + rest
}

fn is_plain(expression: &str) -> bool {
    let is_variable = |variable: &&str| {
        let rest = expression.trim_start_matches(['(', ' ']).strip_prefix(*variable);
        rest.is_some_and(|rest| variable.len() > 2 || !rest.starts_with(char::is_alphabetic))
    };
    let last_filter = expression.rsplit_once('|').map(|(_, filter)| filter.trim());
    !expression.contains("%%")
        && (PLAIN_VARIABLES.iter().any(is_variable)
            || matches!(last_filter, Some("int" | "float" | "ds" | "ds_nodash" | "ts")))
}
