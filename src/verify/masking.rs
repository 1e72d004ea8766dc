//! Takes credentials and temporary paths out of the findings, after they were compared in full.

use std::path::Path;

use serde_json::Value;

use super::observed::{self, ObservedFile};
use super::{Comparison, TaskComparison, VerifyOptions};
use crate::secrets::{self, MASK, is_secret_name};

pub fn mask(
    findings: &mut [TaskComparison],
    notices: &mut [String],
    before: &[ObservedFile],
    options: &VerifyOptions,
    folder: &Path,
) {
    let known = known_secrets(before, options);
    let trees = ["before", "after"].map(|side| format!("{}/", folder.join(side).display()));
    let mask = |text: &mut String| {
        let relative = trees.iter().fold(text.clone(), |text, tree| text.replace(tree, ""));
        let hidden = known.iter().fold(relative, |text, secret| text.replace(secret, MASK));
        *text = secrets::mask(&hidden).into_owned();
    };
    notices.iter_mut().for_each(mask);
    for finding in findings {
        match &mut finding.outcome {
            Comparison::Same => {}
            Comparison::NotCompared { reason } => mask(reason),
            Comparison::Different { differences } => {
                for difference in differences {
                    mask(&mut difference.before);
                    mask(&mut difference.after);
                    if difference.before == difference.after {
                        difference.what += ", in a masked part";
                    }
                }
            }
        }
    }
}

/// The values that go by a secret's name, as given and as SQL escapes them, longest first.
fn known_secrets(before: &[ObservedFile], options: &VerifyOptions) -> Vec<String> {
    let sent = observed::tasks(before).flat_map(|task| &task.runs).flat_map(|run| &run.named_values);
    let named = options.environment.iter().chain(sent);
    let mut found: Vec<_> = named.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value.clone()).collect();
    for (name, value) in options.variables.iter().chain(&options.xcoms) {
        collect(value, is_secret_name(name), &mut found);
    }
    found.extend(found.clone().iter().map(|secret| secret.replace('\\', "\\\\").replace('\'', "\\'")));
    // A flag such as `use_password=1` is no secret, and masking it would blot out every 1.
    found.retain(|secret| secret.len() > 2);
    found.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    found.dedup();
    found
}

fn collect(value: &Value, is_secret: bool, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| collect(it, is_secret || is_secret_name(name), found))
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_secret, found)),
        Value::String(text) => {
            found.extend(is_secret.then(|| text.clone()));
            // A JSON Variable may be given as text.
            if let Ok(inner @ Value::Object(_)) = serde_json::from_str(text) {
                collect(&inner, is_secret, found);
            }
        }
        Value::Number(number) if is_secret => found.push(number.to_string()),
        _ => {}
    }
}
