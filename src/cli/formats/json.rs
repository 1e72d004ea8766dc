//! The output for scripts. Keys may be added within a format; none is removed or changes its meaning.

use std::io::Write;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::recipe;
use crate::migration::{Filter, Finding, Key, Migration};
use crate::uses::{ConnectionId, Risk};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    steps: Vec<Value>,
    uses: Vec<Use<'a>>,
    dismissed: Vec<Use<'a>>,
    assumptions: Vec<Value>,
    mentions: Vec<Value>,
    notices: &'a [String],
}

#[derive(Serialize)]
struct Use<'a> {
    path: &'a str,
    line: usize,
    rule: &'a str,
    step: u8,
    verdict: Risk,
    message: &'a str,
    key: &'a Key,
    change: &'a Key,
    /// `null` stands for an id that is known only at run time.
    connections: Vec<Option<&'a str>>,
    assumptions: Vec<&'a str>,
    airflow_ignored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    recipe: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_back_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waits: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dismissal: Option<Value>,
}

pub fn write(migration: &Migration, out: &mut impl Write) -> Result<()> {
    let held = migration.decide(&migration.select(&Filter::default())).held;
    let waits: FxHashMap<_, _> = held.iter().map(|held| (held.change, held.reason.as_str())).collect();
    let uses = |open: bool| {
        let findings = migration.findings.iter().filter(|finding| migration.is_open(finding) == open);
        findings.map(|finding| Use::new(migration, finding, waits.get(&finding.change).copied())).collect()
    };
    let steps = migration.steps.iter().map(|step| {
        json!({"number": step.number, "state": step.state, "title": step.title, "counts": step.counts, "notes": step.notes})
    });
    let assumptions = migration.open_assumptions().into_iter();
    let assumptions =
        assumptions.map(|(it, changes)| json!({"id": it.id, "question": it.question, "changes": changes}));
    let report = Report {
        format: FORMAT,
        steps: steps.collect(),
        uses: uses(true),
        dismissed: uses(false),
        assumptions: assumptions.collect(),
        mentions: migration.mentions().iter().map(|(path, line)| json!({"path": path, "line": line})).collect(),
        notices: &migration.notices,
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    Ok(writeln!(out)?)
}

impl<'a> Use<'a> {
    fn new(migration: &'a Migration, finding: &'a Finding, waits: Option<&'a str>) -> Self {
        let (usage, change) = (&finding.usage, &migration.changes[finding.change]);
        let id = |connection: &'a ConnectionId| match connection {
            ConnectionId::Named(id) => Some(id.as_str()),
            ConnectionId::Unknown => None,
        };
        Self {
            path: &usage.path,
            line: usage.line,
            rule: usage.rule.id,
            step: finding.step,
            verdict: change.risk,
            message: &usage.message,
            key: &finding.key,
            change: &change.key,
            connections: usage.connections.iter().map(id).collect(),
            assumptions: usage.verdict.assumptions().iter().map(|assumption| assumption.id.as_str()).collect(),
            airflow_ignored: finding.airflow_ignored,
            recipe: recipe(finding),
            held_back_by: migration.held_back_by(finding).map(Finding::place),
            waits,
            dismissal: finding.dismissal.as_ref().map(|it| json!({"kind": it.name(), "reason": it.reason()})),
        }
    }
}
