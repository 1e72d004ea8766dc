//! The first screen: where the migration stands, and what to do next.

use std::borrow::Cow;

use crossterm::event::KeyCode;
use ratatui::style::Style;
use ratatui::text::Line;

use super::next_steps;
use super::{Detail, Screen, Tab, commit_dialogs, decision_keys, dismissing, review_list, verdict_counts};
use crate::dependencies::MINIMUM_AIRFLOW;
use crate::migration::{self, Key, Migration, Step};
use crate::tui::commands::Act;
use crate::tui::keys::Command;
use crate::tui::prospects::{NextStep, Prospects};
use crate::tui::state::State;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// The next steps, then the twelve of the official guide.
pub struct Checklist;

const STEPS: usize = 12;
const CONNECTION_STEPS: [u8; 2] = [Step::REACH, Step::CONNECTIONS];
const GAUGE: usize = 12;

enum ChecklistRow {
    /// `None` until the first scan has ended.
    Next(Option<NextStep>),
    Step(usize),
}

fn row_at(state: &State, index: usize) -> ChecklistRow {
    let next = next_steps::all(state);
    match index.checked_sub(next.len().max(1)) {
        Some(step) => ChecklistRow::Step((step + 1).min(STEPS)),
        None => ChecklistRow::Next(next.get(index).copied()),
    }
}

fn selected_step(state: &State) -> Option<u8> {
    match row_at(state, state.pane().selected) {
        ChecklistRow::Step(number) => Some(number as u8),
        ChecklistRow::Next(_) => None,
    }
}

fn step(state: &State, number: usize) -> Cow<'_, Step> {
    match &state.scan {
        Some(scan) => Cow::Borrowed(&scan.migration.steps[number - 1]),
        None => Cow::Owned(Step::numbered(number as u8).expect("there are twelve steps")),
    }
}

pub fn state_mark(state: migration::StepState) -> (&'static str, Style) {
    match state {
        migration::StepState::Done => ("✓", theme::GOOD),
        migration::StepState::Todo => ("○", theme::PLAIN),
        migration::StepState::Blocked => ("✗", theme::BAD),
        migration::StepState::Unknown => ("?", theme::CAUTION),
    }
}

impl Screen for Checklist {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let has_safe = state
            .scan
            .as_ref()
            .is_some_and(|it| decision_keys::has_undecided_safe(state, it, 0..it.migration.changes.len()));
        let hint = if selected_step(state).is_none() { "do this" } else { "open step" };
        let mut commands = vec![Command::new([KeyCode::Enter], Act::Do(open), "open the selected row").hint(hint)];
        let accept = Command::letter('a', Act::Do(accept_safe), "accept every safe change").hint("accept all safe");
        commands.extend(has_safe.then_some(accept));
        commands.extend(decision_keys::commands(state));
        if let (Some(scan), Some(number)) = (&state.scan, selected_step(state)) {
            let is_confirmed = scan.migration.config.dismissed.contains_key(&Key::step(number));
            if is_confirmed || step(state, number.into()).can_be_confirmed() {
                let confirm = Act::Do(|state| {
                    selected_step(state).into_iter().for_each(|it| dismissing::toggle_confirmed(state, Key::step(it)))
                });
                let command =
                    Command::letter('x', confirm, "confirm a step that cannot be checked from here, or reopen it");
                commands.push(command.hint(if is_confirmed { "reopen" } else { "confirm" }));
            }
        }
        commands.extend([
            Command::letter('/', Act::Do(review_list::start_filter), "find changes by DAG, task, path or verdict")
                .hint("find"),
            Command::letter(
                'V',
                Act::Do(commit_dialogs::airflow_version),
                "name the Airflow version that you will run",
            ),
        ]);
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        if state.scan.is_none() {
            gauge(prose, "Off the plugin", None, "Scanning the repository…");
            return gauge(prose, "Plain", None, "");
        }
        let Prospects { counts, movable, set_aside, forms, .. } = state.live.prospects;
        // What has moved is no longer seen, so from the first commit on there is no share to draw.
        let has_begun = forms.on_bridge > 0 || state.history.as_ref().is_some_and(|it| !it.commits.is_empty());
        let refusing = state.scan.as_ref().map(|scan| &scan.migration).filter(|it| it.refusal().is_some());
        let when = match refusing.map(|it| it.main_blocker().is_none_or(|blocker| blocker.is_airflow)) {
            Some(true) => format!("on Airflow {MINIMUM_AIRFLOW}"),
            Some(false) => "after step 1".to_owned(),
            None => "now".to_owned(),
        };
        let (share, text) = match (counts.total(), set_aside) {
            (0, 0) => (Some(100), "all of it".to_owned()),
            (0, _) => (None, format!("all but {} that you set aside", count(set_aside, "change"))),
            (total, _) if has_begun => {
                (None, format!("all but {}, of which {movable} can move {when}", count(total, "change")))
            }
            (total, _) => {
                (Some(100 * movable / total), format!("{movable} of {} can move {when}", count(total, "change")))
            }
        };
        gauge(prose, "Off the plugin", share, &text);
        let (share, text) = match (forms.percent_plain(), forms.staying_on_bridge()) {
            (None, _) if counts.total() > 0 && !has_begun => (None, "no code can move yet".to_owned()),
            (_, 0) | (None, _) => (Some(100), "every task and call that moves".to_owned()),
            (_, rest) if has_begun => (None, format!("all but {rest} of the tasks and calls, which use the bridge")),
            (Some(share), rest) => (Some(share), {
                let plain = forms.to_plain;
                format!("{plain} of {} tasks and calls; {rest} use the bridge", plain + rest)
            }),
        };
        gauge(prose, "Plain", share, &text);
    }

    fn title(&self, state: &State) -> String {
        let Some(scan) = &state.scan else { return "Checklist".to_owned() };
        let done = scan.migration.steps.iter().filter(|step| step.state == migration::StepState::Done).count();
        format!("{done} of {STEPS} steps done")
    }

    fn rows(&self, state: &State) -> usize {
        STEPS + next_steps::all(state).len().max(1)
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let index = match row_at(state, index) {
            ChecklistRow::Step(number) => number,
            ChecklistRow::Next(next) => {
                let action = next.zip(state.scan.as_ref()).map_or("…".to_owned(), |(next, scan)| next.title(scan));
                let (lead, style) = if index == 0 { ("Next", theme::KEY) } else { ("Also", theme::ACCENT) };
                return text::spread(vec![span(format!("{lead}: {action}"), style)], Vec::new(), width);
            }
        };
        let step = step(state, index);
        let (mark, style) = if state.scan.is_some() { state_mark(step.state) } else { ("·", theme::QUIET) };
        let left = vec![span(mark, style), span(format!(" {index:>2} {}", step.title), theme::PLAIN)];
        let by_verdict = verdict_counts(step.counts);
        let right = match step.state {
            _ if state.scan.is_none() => Vec::new(),
            migration::StepState::Done if step.on_bridge > 0 => {
                let place = if width >= 50 { "on the bridge" } else { "bridged" };
                vec![span(format!(" done, {} {place}", step.on_bridge), style)]
            }
            migration::StepState::Todo if step.counts.total() > 0 && width >= 50 => by_verdict,
            migration::StepState::Todo if step.counts.total() > 0 => {
                vec![span(format!(" {} todo", step.counts.total()), style)]
            }
            other => vec![span(format!(" {}", other.name()), style)],
        };
        text::spread(left, right, width)
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut prose = Prose::default();
        let title = match (row_at(state, selected.unwrap_or(0)), &state.scan) {
            (ChecklistRow::Step(number), scan) => {
                let step = step(state, number);
                if scan.is_some() {
                    prose.spans(span(step.state.name(), state_mark(step.state).1.bold()), verdict_counts(step.counts));
                    super::bullets(&mut prose, step.notes.iter().cloned());
                }
                prose.gap().markdown(step.explanation);
                format!("Step {number}: {}", step.title)
            }
            (ChecklistRow::Next(Some(next)), Some(scan)) => {
                let mut detail = next.detail(scan);
                if selected == Some(0) {
                    add_warnings(&scan.migration, matches!(next, NextStep::Fix { .. }), &mut detail.prose);
                }
                return detail;
            }
            (ChecklistRow::Next(_), _) => {
                prose.say(
                    "clickshift moves this repository from `airflow-clickhouse-plugin` to the ClickHouse provider.",
                );
                "What to do".to_owned()
            }
        };
        Detail { title, prose, ..Detail::default() }
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(41)
    }

    fn widest_row(&self, _: &State) -> u16 {
        56
    }
}

fn gauge(prose: &mut Prose, label: &str, percent: Option<usize>, text: &str) {
    let bar =
        |filled: usize| [span("█".repeat(filled), theme::GOOD), span("░".repeat(GAUGE - filled) + " ", theme::QUIET)];
    let bar = percent.into_iter().flat_map(|percent| bar(GAUGE * percent / 100));
    prose.spans(span(format!("{label:<15}"), theme::STRONG), bar.chain([span(text, theme::PLAIN)]).collect());
}

/// `lists_fixes` if the pins that block step 1 stand above already.
fn add_warnings(migration: &Migration, lists_fixes: bool, prose: &mut Prose) {
    let install = migration.step(Step::INSTALL);
    if let Some(blocker) =
        install.notes.first().filter(|_| install.state == migration::StepState::Blocked && !lists_fixes)
    {
        let advice = match migration.refusal() {
            Some(_) => format!("{blocker}. You can review now; the commit asks which version you will run."),
            None => format!("{blocker}. That line is yours to change, and to deploy first."),
        };
        prose.gap().hanging(span("✗ ", theme::BAD), &advice, theme::PLAIN);
    }
    if !migration.notices.is_empty() {
        super::bullets(prose.heading("Good to know"), migration.notices.iter().cloned());
    }
}

fn accept_safe(state: &mut State) {
    review_list::browse(state, "");
    decision_keys::all_safe(state);
    state.open(Tab::Checklist);
}

fn open(state: &mut State) {
    let Some(scan) = state.scan.clone() else { return };
    let step = match row_at(state, state.pane().selected) {
        ChecklistRow::Step(number) => &scan.migration.steps[number - 1],
        ChecklistRow::Next(next) => {
            // On the way back, the first row is what comes next.
            state.pane_mut().selected = 0;
            return next.into_iter().for_each(|next| next.take(state));
        }
    };
    if CONNECTION_STEPS.contains(&step.number) {
        state.open(Tab::Connections);
    } else if step.number == Step::INSTALL && scan.migration.refusal().is_some() {
        commit_dialogs::airflow_version(state);
    } else if scan.migration.findings.iter().any(|finding| finding.step == step.number) {
        review_list::browse(state, &format!("step:{}", step.number));
    } else {
        state.tell(format!("Step {} has no changes to show.", step.number));
    }
}
