//! Live tests of connections: starting them, correcting what they aim at, and showing their stages.

use anyhow::{Context, Result, ensure};
use ratatui::text::Span;
use rustc_hash::FxHashMap;

use super::connections::{ConnectionRow, all_rows, selected};
use crate::connections::live::{self, Stage, StageResult, TestReport, TestTarget};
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
pub type RowKey = (String, usize);
pub type SessionTests = FxHashMap<RowKey, SessionTest>;

/// The latest test of a definition since the program started.
pub struct SessionTest {
    target: TestTarget,
    report: TestReport,
    is_running: bool,
}

fn start(state: &mut State, mut tests: Vec<(RowKey, TestTarget)>) {
    tests.retain(|(key, _)| !state.connection_tests.get(key).is_some_and(|test| test.is_running));
    for (key, target) in tests {
        state.run(Job::Test { root: state.root.clone(), slot: key.clone(), target: Box::new(target.clone()) });
        let report = TestReport::begin(&target);
        state.connection_tests.insert(key, SessionTest { target, report, is_running: true });
    }
    state.pane_mut().reader.start_at(None);
}

/// What the definition says or, where that is not enough, what the user entered last.
fn target(state: &State, row: ConnectionRow) -> Option<(RowKey, TestTarget)> {
    let defined = row.definition.and_then(|definition| definition.target.as_ref().ok());
    Some((row.key(), defined.or(state.connection_tests.get(&row.key()).map(|test| &test.target))?.clone()))
}

pub fn test_selected(state: &mut State) {
    match selected(state).and_then(|row| target(state, row)) {
        Some(test) => start(state, vec![test]),
        None => ask_for_target(state),
    }
}

pub fn test_all(state: &mut State) {
    let tests: Vec<_> = all_rows(state).filter_map(|row| target(state, row)).collect();
    if let left_out @ 1.. = all_rows(state).count() - tests.len() {
        state.warn(format!("{left_out} left out, with no address to try. `Enter` on one asks for it."));
    }
    start(state, tests);
}

pub fn ask_for_target(state: &mut State) {
    let Some(row) = selected(state) else { return };
    let (key, id) = (row.key(), &row.connection.id);
    let known =
        state.connection_tests.get(&key).map(|test| test.target.clone()).or_else(|| Some(target(state, row)?.1));
    let target = known.unwrap_or_else(|| TestTarget::new(id, ""));
    let host = if target.place.is_none() && !state.connection_tests.contains_key(&key) { "" } else { &target.host };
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
        let is_running = state.connection_tests.get(&key).is_some_and(|test| test.is_running);
        ensure!(!is_running, "The last test is still waiting for its answer. Try again in a few seconds.");
        start(state, vec![(key.clone(), corrected(target.clone(), fields)?)]);
        Ok(())
    }));
}

fn corrected(mut target: TestTarget, fields: &[Field]) -> Result<TestTarget> {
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

pub fn stage_ended(state: &mut State, key: &RowKey, outcome: StageResult) {
    if let Some(test) = state.connection_tests.get_mut(key) {
        test.report.record(outcome);
    }
}

pub fn ended(state: &mut State, key: RowKey, report: TestReport, stored: Result<()>) {
    state.connection_tests.entry(key).and_modify(|test| (test.report, test.is_running) = (report, false));
    match stored {
        Ok(()) => state.rescan(),
        Err(error) => state.warn(format!("The checklist cannot count this test: {error:#}")),
    }
}

/// The target of a test that passed, at the port that answered.
pub fn passed(state: &State, row: ConnectionRow) -> Option<Reached> {
    let test = state.connection_tests.get(&row.key()).filter(|test| test.report.passed(Stage::Version))?;
    Some((test.target.clone(), test.report.port))
}

/// Asks every server whose test has passed, since one question may be about several.
pub fn ask_servers(state: &mut State) {
    let reached = all_rows(state).filter_map(|row| passed(state, row)).collect();
    if let Some(scan) = state.scan.clone() {
        state.tell("Asking…");
        state.run(Job::Ask { scan, reached });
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
fn report<'a>(state: &'a State, row: ConnectionRow<'a>) -> Option<(&'a TestReport, Option<&'a SessionTest>)> {
    let target = row.definition.and_then(|definition| definition.target.as_ref().ok());
    let is_about_row = |report: &&TestReport| {
        row.connection.definitions.len() <= 1
            || target.is_some_and(|it| (&it.host, it.port) == (&report.host, report.port))
    };
    match state.connection_tests.get(&row.key()) {
        Some(test) => Some((&test.report, Some(test))),
        None => Some((row.connection.results.iter().map(|stored| &stored.report).rfind(is_about_row)?, None)),
    }
}

pub fn status(state: &State, row: ConnectionRow) -> Span<'static> {
    let Some((report, _)) = report(state, row) else { return span("not tested", theme::QUIET) };
    match report.failure() {
        Some(failure) => span(format!("✗ {}", failure.stage.title()), theme::BAD),
        None if report.passed(Stage::Version) => span("✓ works", theme::GOOD),
        None => span("testing…", theme::ACCENT),
    }
}

pub fn describe(state: &State, row: ConnectionRow, prose: &mut Prose) {
    let Some((report, test)) = report(state, row) else {
        match row.definition.map(|definition| &definition.target) {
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
    let when = if test.is_some() { "Test" } else { "Earlier test" };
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
