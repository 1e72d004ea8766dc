//! Live tests of connections: starting them, correcting what they aim at, and showing their stages.

use anyhow::{Context, Result, ensure};
use ratatui::text::Span;
use rustc_hash::FxHashMap;

use super::connections::{Entry, entries, selected};
use crate::connections::live::{self, Outcome, Report, Stage, Target};
use crate::migration::{Evidence, Reached};
use crate::secrets::Secret;
use crate::tui::dialog::Dialog;
use crate::tui::jobs::Job;
use crate::tui::state::State;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;

/// A connection's id, and which of its definitions.
pub type Slot = (String, usize);
pub type Trials = FxHashMap<Slot, Trial>;

/// The latest test of a definition since the program started.
pub struct Trial {
    target: Target,
    report: Report,
    is_running: bool,
}

fn start(state: &mut State, mut tests: Vec<(Slot, Target)>) {
    tests.retain(|(slot, _)| !state.trials.get(slot).is_some_and(|trial| trial.is_running));
    for (slot, target) in tests {
        state.run(Job::Test { root: state.root.clone(), slot: slot.clone(), target: Box::new(target.clone()) });
        let report = Report::begin(&target);
        state.trials.insert(slot, Trial { target, report, is_running: true });
    }
    state.pane_mut().reader.start_at(None);
}

/// What the definition says or, where that is not enough, what the user entered last.
fn target(state: &State, entry: Entry) -> Option<(Slot, Target)> {
    let defined = entry.definition.and_then(|definition| definition.target.as_ref().ok());
    Some((entry.slot(), defined.or(state.trials.get(&entry.slot()).map(|trial| &trial.target))?.clone()))
}

pub fn test_selected(state: &mut State) {
    match selected(state).and_then(|entry| target(state, entry)) {
        Some(test) => start(state, vec![test]),
        None => ask_for_target(state),
    }
}

pub fn test_all(state: &mut State) {
    let tests: Vec<_> = entries(state).filter_map(|entry| target(state, entry)).collect();
    if let left_out @ 1.. = entries(state).count() - tests.len() {
        state.warn(format!("{left_out} left out, with no address to try. `Enter` on one asks for it."));
    }
    start(state, tests);
}

pub fn ask_for_target(state: &mut State) {
    let Some(entry) = selected(state) else { return };
    let (slot, id) = (entry.slot(), &entry.connection.id);
    let known = state.trials.get(&slot).map(|trial| trial.target.clone()).or_else(|| Some(target(state, entry)?.1));
    let target = known.unwrap_or_else(|| Target::new(id, ""));
    let host = if target.place.is_none() && !state.trials.contains_key(&slot) { "" } else { &target.host };
    let fields = [
        Field::new("Host", host),
        Field::new("HTTP port", &target.port.to_string()),
        Field::new("TLS", if target.secure { "yes" } else { "no" }),
        Field::new("Login", &target.login),
        Field::new("Password", "").secret().placeholder(if target.password.is_empty() { "none" } else { "unchanged" }),
        Field::new("Database", &target.database).placeholder("the login's own"),
        Field::new("CA file", &target.ca_cert).placeholder("the system's"),
    ];
    let mut prose = Prose::default();
    prose.say("These values are for the test; the password is never stored. A port that answers on the defined host is used in the rewrite.");
    state.dialog = Some(Dialog::new(format!("Test {id}"), &prose).form(fields, "test", move |state, fields| {
        let is_running = state.trials.get(&slot).is_some_and(|trial| trial.is_running);
        ensure!(!is_running, "The last test is still waiting for its answer. Try again in a few seconds.");
        start(state, vec![(slot.clone(), corrected(target.clone(), fields)?)]);
        Ok(())
    }));
}

fn corrected(mut target: Target, fields: &[Field]) -> Result<Target> {
    let [host, port, tls, login, password, database, ca_cert] = std::array::from_fn(|index| fields[index].value());
    ensure!(!host.is_empty() && !host.contains(['/', '@', ' ']), "Give the host as a name or an address alone.");
    target.port = port.parse().ok().filter(|port| *port > 0).context("The port is a number from 1 to 65535.")?;
    ensure!(["yes", "y", "no", "n"].contains(&&*tls.to_lowercase()), "TLS is yes or no.");
    target.secure = tls.starts_with(['y', 'Y']);
    target.detour.take_if(|_| host != target.host);
    if !password.is_empty() {
        target.password = Secret::new(password);
    }
    [target.host, target.login, target.database, target.ca_cert] = [host, login, database, ca_cert].map(str::to_owned);
    Ok(target)
}

pub fn stage_ended(state: &mut State, slot: &Slot, outcome: Outcome) {
    if let Some(trial) = state.trials.get_mut(slot) {
        trial.report.record(outcome);
    }
}

pub fn ended(state: &mut State, slot: Slot, report: Report, stored: Result<()>) {
    state.trials.entry(slot).and_modify(|trial| (trial.report, trial.is_running) = (report, false));
    match stored {
        Ok(()) => state.rescan(),
        Err(error) => state.warn(format!("The checklist cannot count this test: {error:#}")),
    }
}

/// The target of a test that passed, at the port that answered.
pub fn passed(state: &State, entry: Entry) -> Option<Reached> {
    let trial = state.trials.get(&entry.slot()).filter(|trial| trial.report.passed(Stage::Version))?;
    Some((trial.target.clone(), trial.report.port))
}

/// Asks every server whose test has passed, since one question may be about several.
pub fn ask_servers(state: &mut State) {
    let reached = entries(state).filter_map(|entry| passed(state, entry)).collect();
    if let Some(survey) = state.survey.clone() {
        state.tell("Asking…");
        state.run(Job::Ask { survey, reached });
    }
}

pub fn asked(state: &mut State, evidence: Result<Evidence>) {
    match evidence {
        Ok(evidence) => {
            let mut prose = Prose::default();
            evidence.summary().iter().for_each(|sentence| _ = prose.say(sentence));
            state.dialog = Some(Dialog::new("What the servers say", &prose));
            state.tell("");
            state.rescan();
        }
        Err(error) => state.fail("The answers were not recorded", &error),
    }
}

/// This run's test, or else a stored one if it can only be about this row.
fn report<'a>(state: &'a State, entry: Entry<'a>) -> Option<(&'a Report, Option<&'a Trial>)> {
    let target = entry.definition.and_then(|definition| definition.target.as_ref().ok());
    let is_about_row = |report: &&Report| {
        entry.connection.definitions.len() <= 1
            || target.is_some_and(|it| (&it.host, it.port) == (&report.host, report.port))
    };
    match state.trials.get(&entry.slot()) {
        Some(trial) => Some((&trial.report, Some(trial))),
        None => Some((entry.connection.results.iter().map(|stored| &stored.report).rfind(is_about_row)?, None)),
    }
}

pub fn status(state: &State, entry: Entry) -> Span<'static> {
    let Some((report, _)) = report(state, entry) else { return span("not tested", theme::QUIET) };
    match report.failure() {
        Some(failure) => span(format!("✗ {}", failure.stage.title()), theme::BAD),
        None if report.passed(Stage::Version) => span("✓ works", theme::GOOD),
        None => span("testing…", theme::ACCENT),
    }
}

pub fn describe(state: &State, entry: Entry, prose: &mut Prose) {
    let Some((report, trial)) = report(state, entry) else {
        match entry.definition.map(|definition| &definition.target) {
            Some(Ok(target)) => {
                prose.say(&format!(
                    "Press `t` to connect to {}:{} from this machine. The test only reads.",
                    target.host, target.port
                ));
                prose.styled(target.detour.as_deref().unwrap_or_default(), theme::QUIET)
            }
            Some(Err(reason)) => {
                prose.say(&format!("It cannot be tested as defined: {reason}. Press `t` to enter the values."))
            }
            None => prose.say("Press `t` to enter its host and login, and test them from this machine."),
        };
        return;
    };
    let when = if trial.is_some() { "Test" } else { "Earlier test" };
    prose.styled(&format!("{when} of {}:{}", report.host, report.port), theme::STRONG);
    for outcome in &report.outcomes {
        let (mark, style) = if outcome.fix.is_some() { ("✗", theme::BAD) } else { ("✓", theme::GOOD) };
        prose.hanging(span(format!("{mark} {:<9}", outcome.stage.title()), style), &outcome.detail, theme::PLAIN);
    }
    match report.failure().and_then(|failure| failure.fix.as_ref()) {
        Some(fix) => {
            prose.hanging(span("→ ", theme::CAUTION), &format!("{fix} `Enter` tries other values."), theme::STRONG)
        }
        None if report.passed(Stage::Version) => prose.styled(live::CAVEAT, theme::QUIET),
        None => prose.styled("…", theme::ACCENT),
    };
}
