//! SARIF 2.1.0, for code scanning.

use std::io::Write;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::{annotation, blockages, open_findings};
use crate::catalogue::Rule;
use crate::migration::{Finding, Migration};
use crate::uses::Risk;
use crate::workspace::join;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(migration: &Migration, out: &mut impl Write) -> Result<()> {
    let folder = migration.folder_in_git();
    let rule = |rule: Rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.title()},
            "help": {"text": rule.explanation(), "markdown": rule.explanation()},
            "properties": {"step": rule.step()},
        })
    };
    let result = |finding: &Finding| {
        let (usage, risk) = (&finding.usage, migration.changes[finding.change].risk);
        let uri = utf8_percent_encode(&join(&folder, &usage.path), ESCAPED_IN_PATHS).to_string();
        json!({
            "ruleId": usage.rule.id,
            "level": if risk == Risk::Manual { "error" } else { "warning" },
            "message": {"text": plain(&annotation(migration, finding))},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": usage.line}}}],
            "partialFingerprints": {"clickshift/v1": finding.key},
            "properties": {"step": finding.step, "verdict": risk},
        })
    };
    let notices = blockages(migration).chain(migration.notices.iter().cloned());
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "clickshift",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Rule::all().into_iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": notices.map(|it| json!({"message": {"text": plain(&it)}})).collect::<Vec<_>>(),
            }],
            "results": open_findings(migration).map(result).collect::<Vec<_>>(),
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    Ok(writeln!(out)?)
}

/// In a message, `[text](target)` would be a link.
fn plain(text: &str) -> String {
    text.replace("](", "] (")
}
