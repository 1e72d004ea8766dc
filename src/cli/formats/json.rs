//! The output for scripts. Keys may be added within a format; none is removed or changes its meaning.

use std::io::Write;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::recipe;
use crate::migration::{Counts, Filter, Finding, Forms, Key, Migration};
use crate::question::Question;
use crate::uses::{ConnectionId, Form, Risk};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    steps: Vec<Value>,
    uses: Vec<JsonUse<'a>>,
    dismissed: Vec<JsonUse<'a>>,
    bridged: Vec<JsonUse<'a>>,
    forms: Forms,
    questions: Vec<Value>,
    assumptions: Vec<Value>,
    mentions: Vec<Value>,
    notices: &'a [String],
}

#[derive(Serialize)]
struct JsonUse<'a> {
    path: &'a str,
    line: usize,
    rule: &'a str,
    step: u8,
    verdict: Risk,
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<Form>,
    message: &'a str,
    key: &'a Key,
    change: &'a Key,
    /// `null` stands for an id that is known only at run time.
    connections: Vec<Option<&'a str>>,
    assumptions: Vec<&'a str>,
    questions: Vec<String>,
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
    let described = |finding| JsonUse::new(migration, finding, waits.get(&finding.change).copied());
    let questions = migration.open_questions().into_iter();
    let questions =
        questions.map(|it| json!({"id": it.question.id(), "question": it.question.text(), "uses": it.uses}));
    let steps = migration.steps.iter().map(|step| {
        json!({"number": step.number, "state": step.state, "title": step.title, "counts": uses_in(migration, step.number), "notes": step.notes, "on_bridge": step.on_bridge})
    });
    let assumptions = migration.open_assumptions().into_iter();
    let assumptions =
        assumptions.map(|(it, changes)| json!({"id": it.id, "question": it.question, "changes": changes}));
    let report = Report {
        format: FORMAT,
        steps: steps.collect(),
        uses: migration.findings.iter().filter(|finding| migration.is_open(finding)).map(described).collect(),
        dismissed: migration.findings.iter().filter(|finding| migration.is_dismissed(finding)).map(described).collect(),
        bridged: migration.bridged().map(described).collect(),
        forms: migration.forms(),
        questions: questions.collect(),
        assumptions: assumptions.collect(),
        mentions: migration.mentions().iter().map(|(path, line)| json!({"path": path, "line": line})).collect(),
        notices: &migration.notices,
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    Ok(writeln!(out)?)
}

/// The text counts changes, and this format uses.
fn uses_in(migration: &Migration, step: u8) -> Counts {
    let mut counts = Counts::default();
    let open = migration.findings.iter().filter(|finding| finding.step == step && migration.is_open(finding));
    open.for_each(|finding| counts.add(migration.changes[finding.change].risk));
    counts
}

impl<'a> JsonUse<'a> {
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
            form: usage.form.filter(|_| change.risk != Risk::Manual),
            questions: usage.questions.iter().map(Question::id).collect(),
            message: &usage.message,
            key: &finding.key,
            change: &change.key,
            connections: usage.connections.iter().map(id).collect(),
            assumptions: usage.verdict.assumptions().iter().map(|assumption| assumption.id.as_str()).collect(),
            airflow_ignored: finding.airflow_ignored,
            recipe: recipe(finding),
            held_back_by: migration.waits_for(finding).map(Finding::place),
            waits,
            dismissal: finding.dismissal.as_ref().map(|it| json!({"kind": it.name(), "reason": it.reason()})),
        }
    }
}
