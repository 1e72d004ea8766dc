//! What to do next, with what buys most first. It promises only what would land.

use super::{Detail, Tab, bullets, questions, rehearsal, review_list, verdict_style};
use crate::migration::{self, Migration, Step};
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::jobs::Job;
use crate::tui::prospects::{Freed, NextStep, Prospects};
use crate::tui::state::State;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;
use crate::wording::count;

/// With the twelve steps, they fit a terminal of 24 rows.
const MOST_STEPS: usize = 4;
const VERDICTS: [(Risk, &str); 3] = [
    (Risk::Safe, "behaves as before"),
    (Risk::Review, "is right if you can answer its question with yes"),
    (Risk::Manual, "is for you to make, and comes with a recipe"),
];

/// The prospects are worked out off the drawing thread, so they may lag a moment behind the decisions.
#[derive(Default)]
pub struct LiveProspects {
    pub prospects: Prospects,
    ticket: Option<u64>,
    /// How many rows stood above the twelve steps.
    rows: usize,
}

/// Asks for new prospects if a decision or a scan has outdated the last.
pub fn refresh(state: &mut State) {
    let (Some(scan), ticket) = (state.scan.clone(), state.drafting.ticket) else { return };
    if state.live.ticket.replace(ticket) == Some(ticket) {
        return;
    }
    match (state.decisions.is_empty(), state.drafting.split) {
        (true, None) => update(state, ticket, scan.prospects.clone()),
        (_, split) => {
            let (choices, split) = (state.decisions.choices(), split.unwrap_or_default());
            state.run(Job::Weigh { ticket, scan, choices, split });
        }
    }
}

/// Keeps the selection on its step when rows come or go above it.
pub fn follow_rows(state: &mut State) {
    let rows = all(state).len().max(1);
    let before = std::mem::replace(&mut state.live.rows, rows).max(1);
    let selected = &mut state.panes[Tab::Checklist as usize].selected;
    *selected = selected.checked_sub(before).map_or((*selected).min(rows - 1), |step| step + rows);
}

pub fn update(state: &mut State, ticket: u64, prospects: Prospects) {
    if state.live.ticket == Some(ticket) {
        state.live.prospects = prospects;
    }
}

pub fn all(state: &State) -> Vec<NextStep> {
    let Some(scan) = &state.scan else { return Vec::new() };
    let (migration, work) = (&scan.migration, &state.live.prospects.work);
    let mut steps: Vec<_> = work.iter().map(|(step, _)| *step).collect();
    let has_commits = state.history.as_ref().is_some_and(|history| !history.commits.is_empty());
    let is_rehearsed = state.rehearsal.last.as_ref().is_some_and(|last| !last.is_stale);
    let has_connections = !migration.definitions.connections.is_empty();
    let state_of = |step| migration.step(step).state;
    let afterwards = [
        (NextStep::Rehearse, has_commits && !is_rehearsed),
        (NextStep::TestConnections, has_connections && state_of(Step::REACH) != migration::StepState::Done),
        (NextStep::SwitchConnections, has_connections && state_of(Step::CONNECTIONS) == migration::StepState::Unknown),
        (NextStep::ReadRunBook, has_commits || work.is_empty()),
    ];
    steps.extend(afterwards.into_iter().filter(|(_, applies)| *applies).map(|(step, _)| step));
    if let Some(question) = questions::best(scan) {
        // It is optional, so it leads only where it buys more than the work does.
        let buys_more = work.iter().take_while(|(_, gain)| *gain >= question.frees).count();
        steps.insert(if work.is_empty() { steps.len() } else { buys_more }.min(MOST_STEPS - 1), NextStep::MakePlain);
    }
    steps.truncate(MOST_STEPS);
    steps
}

impl NextStep {
    pub fn title(self, scan: &IndexedScan) -> String {
        match self {
            Self::Fix { lines, frees } => with_gain(format!("fix {}", count(lines, "line")), frees),
            Self::Answer { questions, frees } => with_gain(format!("answer {}", count(questions, "question")), frees),
            Self::Review(changes) => format!("review {}", count(changes, "safe change")),
            Self::Commit(changes) => format!("commit {}", count(changes, "change")),
            Self::MakePlain => match questions::best(scan) {
                Some(it) if questions::frees_half(it, scan) => {
                    format!("1 answer makes {} plain", count(it.frees, it.noun))
                }
                _ => {
                    let open = scan.questions.iter().filter(|it| it.answer.is_none());
                    let noun = if open.clone().all(|it| it.noun == "task") { "task" } else { "call" };
                    format!("{} answers make {} plain", open.count(), count(scan.waiting_for_answers, noun))
                }
            },
            Self::Rehearse => "rehearse your DAGs".to_owned(),
            Self::TestConnections => "test the connections".to_owned(),
            Self::SwitchConnections => "switch the connections".to_owned(),
            Self::ReadRunBook => "read how to deploy".to_owned(),
        }
    }

    pub fn take(self, state: &mut State) {
        match self {
            Self::Fix { .. } => review_list::browse(state, "manual"),
            Self::Answer { .. } => review_list::browse(state, "review"),
            Self::Review(_) => review_list::browse(state, "safe"),
            Self::Commit(_) => state.open(Tab::Commit),
            Self::MakePlain => {
                let best = state.scan.as_deref().and_then(questions::best).map(|it| it.question.clone());
                questions::open(state, |question| Some(question) == best.as_ref());
            }
            Self::Rehearse => rehearsal::open(state),
            Self::TestConnections | Self::SwitchConnections => state.open(Tab::Connections),
            Self::ReadRunBook => super::summary::open_run_book(state),
        }
    }

    pub fn detail(self, scan: &IndexedScan) -> Detail {
        let (migration, mut prose) = (&scan.migration, Prose::default());
        match self {
            Self::Fix { .. } => {
                prose.say(
                    "These lines are yours to change. `Enter` shows how to mend each, and `e` there opens your editor.",
                );
                let lines = migration.lines_to_fix();
                bullets(prose.gap(), lines.iter().map(|it| format!("`{}`: {}", it.place(), it.message)));
            }
            Self::Answer { .. } => {
                prose.say("The source cannot settle these. `Enter` asks each beside its diff.");
                bullets(prose.gap(), migration.open_assumptions().iter().map(|(it, _)| it.question.clone()));
            }
            Self::Review(_) => {
                prose.say(
                    "`Enter` opens the diffs. There `y` accepts one, and `a` all. No file changes until you commit.",
                );
                explain_terms(migration, &mut prose);
            }
            Self::Commit(_) => _ = prose.say("`Enter` shows the commits before anything is written."),
            Self::MakePlain => {
                let question = questions::best(scan);
                return question.map(|it| questions::detail(it, "`Enter` goes on to answer it.")).unwrap_or_default();
            }
            Self::Rehearse => {
                prose.say(
                    "A rehearsal runs every task as it was and as it is now, each side on a throwaway ClickHouse, and \
                     compares the rows, the XComs and the SQL. It touches none of your servers.",
                );
            }
            Self::TestConnections => {
                prose.say(
                    "The provider speaks HTTP, on another port than the plugin. If this machine cannot reach the \
                     server, check the port from a worker and press `x` on step 2.",
                );
            }
            Self::SwitchConnections => {
                prose.say(
                    "Some are defined where no commit reaches. `Enter` shows the command for each. Run it when the \
                     deploy order on screen `6` says so.",
                );
            }
            Self::ReadRunBook => _ = prose.say("`Enter` shows what to deploy in which order, and how to go back."),
        }
        Detail { title: "What to do".to_owned(), prose, ..Detail::default() }
    }
}

fn with_gain(action: String, frees: Freed) -> String {
    match frees {
        Freed::Everything => format!("{action} to move all"),
        Freed::Changes(0) => action,
        Freed::Changes(changes) => format!("{action} to move {changes}"),
    }
}

fn explain_terms(migration: &Migration, prose: &mut Prose) {
    prose
        .gap()
        .say("A change is what moves as one: a task or a few, a hook with its calls, a connection, a requirement. Each has a verdict:");
    for (risk, meaning) in VERDICTS {
        prose.hanging(span(format!("{:<7}", risk.name()), verdict_style(risk)), meaning, theme::PLAIN);
    }
    if migration.findings.iter().any(|finding| finding.usage.is_for_bridge()) {
        prose.gap().say("Code leaves the plugin in one of two forms:");
        prose.hanging(span("plain  ", theme::STRONG), "the provider's own API", theme::PLAIN);
        let bridge =
            "only the import changes, to `clickhouse_calls.py`, which has the same classes on top of the provider";
        prose.hanging(span("bridge ", theme::STRONG), bridge, theme::PLAIN);
    }
}
