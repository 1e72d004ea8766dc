//! The shell commands that define a connection in Airflow. Secrets are left to shell variables.

use super::fields::{Fields, PROVIDER_TYPE};
use super::ports;
use crate::formats::{references, shell};
use crate::secrets::MASK;

const PASSWORD: &str = "${CLICKHOUSE_PASSWORD}";

/// Converts what Airflow itself holds, so that no field is lost. The export has every password, and is deleted.
pub(super) fn through_export(id: &str, as_twin: bool) -> String {
    let (split, overwrite) = if as_twin { (" --split twin", "") } else { ("", " --overwrite") };
    let (id, file) = (shell::quote(id), "\"$d/all.json\"");
    format!(
        "(d=$(mktemp -d) && trap 'rm -r \"$d\"' EXIT && airflow connections export {file} && \
         clickshift connections convert --from {file} --id {id}{split} --write && \
         airflow connections import{overwrite} {file})"
    )
}

/// With no fields to go by, every value is a variable for the user to set.
pub(super) fn add(id: &str, fields: Option<&Fields>) -> String {
    let unknown = || {
        let rows = [
            ("type", PROVIDER_TYPE),
            ("host", "${CLICKHOUSE_HOST}"),
            ("port", &ports::HTTP.to_string()),
            ("login", "${CLICKHOUSE_USER}"),
            ("password", PASSWORD),
            ("schema", "${CLICKHOUSE_DATABASE}"),
        ];
        rows.map(|(name, value)| (name, value.to_owned())).to_vec()
    };
    let flag = |(name, value): (&str, String)| {
        let secret = if name == "password" { PASSWORD } else { "${CLICKHOUSE_SECRET}" };
        format!(" --conn-{name} {}", word(&value.replace(MASK, secret)))
    };
    let flags: String = fields.map_or_else(unknown, Fields::rows).into_iter().map(flag).collect();
    format!("airflow connections add {}{flags}", shell::quote(id))
}

/// One shell word in which plain references to variables still expand, and nothing else does.
fn word(value: &str) -> String {
    let (mut word, mut copied) = (String::new(), 0);
    let literal = |text: &str| if text.is_empty() { String::new() } else { shell::quote(text) };
    for range in references::find(value) {
        let reference = &value[range.clone()];
        if reference[1..].chars().all(|next| next.is_ascii_alphanumeric() || "{}_:-.".contains(next)) {
            word += &format!("{}\"{reference}\"", literal(&value[copied..range.start]));
            copied = range.end;
        }
    }
    word + &literal(&value[copied..])
}
