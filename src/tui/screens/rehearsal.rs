//! `verify` from the summary: its form, its progress, and each difference beside the diff that caused it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::{Detail, summary};
use crate::git::Git;
use crate::migration::Migration;
use crate::tui::dialog::Dialog;
use crate::tui::diff::FileDiff;
use crate::tui::jobs::{Job, Message};
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::verify::{self, Comparison, Difference, TaskComparison, Verification, VerifyOptions, Watcher};

#[derive(Default)]
pub struct Rehearsal {
    pub last: Option<Verification>,
    /// Of the run that is under way.
    pub progress: Option<String>,
    /// What the form last held.
    typed: Vec<String>,
    control: Arc<Control>,
}

#[derive(Default)]
pub struct Control {
    stop: AtomicBool,
    /// Held for the length of a run.
    running: Mutex<()>,
}

/// Quitting waits for a run to clean up.
impl Drop for Rehearsal {
    fn drop(&mut self) {
        self.control.stop.store(true, Ordering::Relaxed);
        drop(self.control.running.lock());
    }
}

impl Rehearsal {
    pub fn differing(&self) -> impl Iterator<Item = &TaskComparison> {
        self.last.iter().flat_map(|last| &last.results).filter(|it| it.differs())
    }
}

pub fn open(state: &mut State) {
    summary::open_at(state, summary::Section::Verification);
    if state.rehearsal.progress.is_none() {
        ask(state);
    }
}

pub fn ask(state: &mut State) {
    let mut prose = Prose::default();
    prose.say(verify::WARNING);
    prose.say(
        "The Python needs Airflow, the plugin, the provider and chdb-core. Leave it empty to have them installed.",
    );
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| state.root.join(python).exists());
    let labels = [
        ("Python", own.unwrap_or_default()),
        ("Server zone", verify::DEFAULT_ZONE),
        ("Variables file", ""),
        ("Stand-ins file", ""),
        ("Tables from", ""),
    ];
    let field =
        |(at, (label, default))| Field::new(label, state.rehearsal.typed.get(at).map_or(default, String::as_str));
    let fields: Vec<_> = labels.into_iter().enumerate().map(field).collect();
    state.dialog = Some(Dialog::new("Rehearse", &prose).form(fields, "run", start));
}

fn start(state: &mut State, fields: &[Field]) -> Result<()> {
    let given = |at: usize| Some(fields[at].value()).filter(|value| !value.is_empty());
    let path = |at| given(at).map(|path| state.root.join(path));
    let located =
        |python: &str| if python.contains(std::path::is_separator) { state.root.join(python) } else { python.into() };
    let options = VerifyOptions {
        python: given(0).map(located),
        date: verify::DEFAULT_DATE.to_owned(),
        timeout_seconds: verify::DEFAULT_TIMEOUT_SECONDS,
        server_zone: given(1).unwrap_or(verify::DEFAULT_ZONE).to_owned(),
        variables: path(2).as_deref().map(verify::read_values).transpose()?.unwrap_or_default(),
        stand_ins: path(3),
        tables_from: given(4).map(str::to_owned),
        ..VerifyOptions::default()
    };
    state.rehearsal.typed = fields.iter().map(|field| field.value().to_owned()).collect();
    if options.python.is_some() || verify::environment::installed().is_some() {
        launch(state, options);
    } else {
        let dialog = Dialog::new("Install Airflow?", Prose::default().say(&verify::environment::about_install()?));
        let dialog = dialog.choice('y', "Install it, and rehearse", move |state| launch(state, options.clone()));
        state.dialog = Some(dialog.choice('n', "Name a Python of my own", ask));
    }
    Ok(())
}

fn launch(state: &mut State, options: VerifyOptions) {
    let Some(scan) = state.scan.clone() else { return };
    (state.rehearsal.progress, state.rehearsal.control) = (Some("Starting Airflow".to_owned()), Arc::default());
    state.run(Job::Verify { scan, options: Box::new(options), control: state.rehearsal.control.clone() });
}

pub fn run(migration: &Migration, options: &VerifyOptions, control: &Control, send: &dyn Fn(Message)) {
    let _running = control.running.lock();
    let watcher = Watcher { progress: &|progress| send(Message::Verifying(progress)), stop: &control.stop };
    send(Message::Verified(migration.verify(options, &watcher)));
}

pub fn stop(state: &mut State) {
    state.rehearsal.control.stop.store(true, Ordering::Relaxed);
}

pub fn ended(state: &mut State, verification: Result<Verification>) {
    (state.rehearsal.progress, state.shown.outdated) = (None, true);
    match verification {
        Ok(verification) => {
            if verification.passed() {
                state.tell(verification.summary())
            } else {
                state.warn(verification.summary())
            }
            state.rehearsal.last = Some(verification);
        }
        Err(_) if state.rehearsal.control.stop.load(Ordering::Relaxed) => state.warn("Stopped."),
        Err(error) => state.fail("Verify failed", &error),
    }
}

pub fn send_back(state: &mut State) {
    let Some(scan) = state.scan.clone() else { return };
    state.write("Sending back…", move || {
        Ok(format!("Back on the bridge, and yours to commit: {}", scan.migration.send_back()?.join(", ")))
    });
}

pub fn detail(state: &State, finding: &TaskComparison) -> Detail {
    let paths = finding.sites.iter().map(|(path, _)| path).chain([&finding.path]).cloned().collect();
    let base = state.rehearsal.last.as_ref().map(|last| last.base.clone()).unwrap_or_default();
    let mut detail =
        Detail { title: finding.place(), subject: Some(Subject::Since { base, paths }), ..Detail::default() };
    if let Some(cause) = &finding.follows {
        detail.prose.styled(&format!("It runs after `{cause}`, which differs too."), theme::CAUTION);
    }
    if let Comparison::Different { differences } = &finding.outcome {
        let width = usize::from(state.pane().reader_area().width).min(110);
        differences.iter().for_each(|difference| side_by_side(difference, width, &mut detail.prose));
    }
    detail
}

fn side_by_side(difference: &Difference, width: usize, prose: &mut Prose) {
    let half = (width.saturating_sub(3) / 2).max(4);
    let [before, after] = [("before", &difference.before), ("after", &difference.after)].map(|(side, rows)| {
        let columns = (!difference.columns.is_empty()).then(|| format!(": {}", difference.columns.join(" | ")));
        let text = format!("{side}{}\n{}", columns.unwrap_or_default(), rows.replace('\t', " | "));
        text.lines().flat_map(|line| wrapped(&text::visible(line), half)).collect::<Vec<_>>()
    });
    prose.heading(&difference.what);
    for at in 0..before.len().max(after.len()) {
        let [left, right] = [&before, &after].map(|lines| lines.get(at).map_or("", String::as_str));
        let rule = format!("{} │ ", " ".repeat(half.saturating_sub(left.width())));
        prose.spans(
            span("", theme::PLAIN),
            vec![span(left, theme::BAD), span(rule, theme::QUIET), span(right, theme::GOOD)],
        );
    }
}

fn wrapped(line: &str, width: usize) -> Vec<String> {
    textwrap::wrap(line, width).into_iter().map(String::from).collect()
}

/// How these files have changed since the commit `base`.
pub fn diffs(migration: &Migration, base: &str, paths: &BTreeSet<String>) -> Result<Vec<FileDiff>> {
    let (git, mut diffs) = (Git::require(migration.workspace().root())?, Vec::new());
    for path in paths {
        let (before, after) = (git.text_in(base, path)?.unwrap_or_default(), migration.workspace().text(path));
        let after = after.as_deref().unwrap_or_default();
        diffs.extend((before != after).then(|| FileDiff::new(path, &before, after)));
    }
    Ok(diffs)
}
