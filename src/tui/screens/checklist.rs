//! The first screen: where the migration stands, and the one thing to do next.

use std::borrow::Cow;

use crossterm::event::KeyCode;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Detail, Screen, Tab, deciding, dismissing, listing, questions, verdict_counts, verdict_style};
use crate::migration::{self, Key, Step};
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::survey::Survey;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;
use crate::wording::count;

/// The first row is the suggestion, so that a step's row is its number.
pub struct Checklist;

const STEPS: usize = 12;
const CONNECTION_STEPS: [u8; 2] = [Step::REACH, Step::CONNECTIONS];
const VERDICTS: [(Risk, &str); 3] = [
    (Risk::Safe, "behaves as before"),
    (Risk::Review, "is right if you can answer its question with yes"),
    (Risk::Manual, "has no rewrite, and comes with a recipe"),
];

struct Suggestion {
    action: String,
    reason: &'static str,
    act: fn(&mut State),
}

fn undecided(state: &State, survey: &Survey, risk: Risk) -> usize {
    let changes = survey.migration.changes.iter().enumerate();
    changes
        .filter(|(index, change)| {
            change.risk == risk && !change.dismissed && !change.is_settled && state.decisions.of(*index).is_none()
        })
        .count()
}

fn suggestion(state: &State, survey: &Survey) -> Suggestion {
    let suggest = |action: String, reason, act| Suggestion { action, reason, act };
    let [safe, review, manual] = [Risk::Safe, Risk::Review, Risk::Manual].map(|risk| undecided(state, survey, risk));
    let accepted = state.decisions.count(Choice::Accepted);
    let is_open = |number: u8| survey.migration.step(number).state != migration::State::Done;
    let has_connections = !survey.migration.definitions.connections.is_empty();
    if safe > 0 {
        let reason = "Press `Enter` to see each diff, or `a` to accept them all. No file changes until you commit.";
        suggest(format!("review {}", count(safe, "safe change")), reason, |state| listing::browse(state, "safe"))
    } else if review > 0 {
        let reason = "Each rests on something that the source cannot settle. Press `Enter` to be asked.";
        suggest(format!("decide on {}", count(review, "change")), reason, |state| listing::browse(state, "review"))
    } else if accepted > 0 && !state.drafting.holds_everything() {
        let reason = "`Enter` shows the commits before anything is written.";
        suggest(format!("commit {}", count(accepted, "change")), reason, |state| state.open(Tab::Commit))
    } else if manual > 0 {
        let reason = "`Enter` shows the recipes, and `e` there opens your editor at the line.";
        suggest(format!("make {} by hand", count(manual, "change")), reason, |state| listing::browse(state, "manual"))
    } else if has_connections && is_open(Step::REACH) {
        let reason = "The provider speaks HTTP, on another port than the plugin. If this machine cannot reach the \
                      server, check the port from a worker and press `x` on step 2.";
        suggest("test the connections".to_owned(), reason, |state| state.open(Tab::Connections))
    } else if has_connections && survey.migration.step(Step::CONNECTIONS).state == migration::State::Unknown {
        let reason = "Some are defined where no commit reaches. `Enter` shows the command for each; run it when the \
                      deploy order on screen `6` says so.";
        suggest("switch the connections".to_owned(), reason, |state| state.open(Tab::Connections))
    } else {
        let reason = "`Enter` shows what is left, the order to deploy in, and a report for the pull request.";
        suggest("read the summary".to_owned(), reason, |state| state.open(Tab::Summary))
    }
}

fn step(state: &State, number: usize) -> Cow<'_, Step> {
    match &state.survey {
        Some(survey) => Cow::Borrowed(&survey.migration.steps[number - 1]),
        None => Cow::Owned(Step::numbered(number as u8).expect("there are twelve steps")),
    }
}

pub fn state_mark(state: migration::State) -> (&'static str, Style) {
    match state {
        migration::State::Done => ("✓", theme::GOOD),
        migration::State::Todo => ("○", theme::PLAIN),
        migration::State::Blocked => ("✗", theme::BAD),
        migration::State::Unknown => ("?", theme::CAUTION),
    }
}

impl Screen for Checklist {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let has_safe = state.survey.as_ref().is_some_and(|survey| undecided(state, survey, Risk::Safe) > 0);
        let hint = if state.pane().selected == 0 { "do this next" } else { "open step" };
        let mut commands = vec![Command::new([KeyCode::Enter], Act::Do(open), "open the selected row").hint(hint)];
        let accept = Command::letter('a', Act::Do(accept_safe), "accept every safe change").hint("accept all safe");
        commands.extend(has_safe.then_some(accept));
        commands.extend(deciding::commands(state));
        if let (Some(survey), number @ 1..) = (&state.survey, state.pane().selected) {
            let is_confirmed = survey.migration.config.dismissed.contains_key(&Key::step(number as u8));
            if is_confirmed || step(state, number).can_be_confirmed() {
                let confirm =
                    Act::Do(|state| dismissing::toggle_confirmed(state, Key::step(state.pane().selected as u8)));
                let command =
                    Command::letter('x', confirm, "confirm a step that cannot be checked from here, or reopen it");
                commands.push(command.hint(if is_confirmed { "reopen" } else { "confirm" }));
            }
        }
        commands.extend([
            Command::letter('/', Act::Do(listing::start_filter), "find uses by path, DAG, rule or verdict")
                .hint("find"),
            Command::letter('V', Act::Do(questions::airflow_version), "name the Airflow version that you will run"),
        ]);
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let Some(survey) = &state.survey else {
            prose.styled(&format!("{} Scanning the repository…", "░".repeat(STEPS)), theme::QUIET);
            return;
        };
        let done = survey.migration.steps.iter().filter(|step| step.state == migration::State::Done).count();
        let mut spans = vec![
            span("█".repeat(done), theme::GOOD),
            span("░".repeat(STEPS - done), theme::QUIET),
            span(format!(" {done} of {STEPS} steps done"), theme::STRONG),
        ];
        if survey.migration.counts().total() > 0 {
            spans.push(span(format!("   {}:", count(survey.migration.counts().total(), "use")), theme::PLAIN));
            spans.extend(verdict_counts(survey.migration.counts()));
        }
        prose.spans(Span::default(), spans);
    }

    fn title(&self, _: &State) -> String {
        "Plugin → provider".to_owned()
    }

    fn rows(&self, _: &State) -> usize {
        STEPS + 1
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        if index == 0 {
            let action = state.survey.as_ref().map_or("…".to_owned(), |survey| suggestion(state, survey).action);
            return text::spread(vec![span(format!("Next: {action}"), theme::KEY)], Vec::new(), width);
        }
        let step = step(state, index);
        let (mark, style) = if state.survey.is_some() { state_mark(step.state) } else { ("·", theme::QUIET) };
        let left = vec![span(mark, style), span(format!(" {index:>2} {}", step.title), theme::PLAIN)];
        let by_verdict = verdict_counts(step.counts);
        let right = match step.state {
            _ if state.survey.is_none() => Vec::new(),
            migration::State::Done if step.on_bridge > 0 => {
                let place = if width >= 50 { "on the bridge" } else { "bridged" };
                vec![span(format!(" done, {} {place}", step.on_bridge), style)]
            }
            migration::State::Todo if step.counts.total() > 0 && width >= 50 => by_verdict,
            migration::State::Todo if step.counts.total() > 0 => {
                vec![span(format!(" {} todo", step.counts.total()), style)]
            }
            other => vec![span(format!(" {}", other.name()), style)],
        };
        text::spread(left, right, width)
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut prose = Prose::default();
        let title = match selected.filter(|&index| index > 0) {
            Some(index) => {
                let step = step(state, index);
                if state.survey.is_some() {
                    prose.spans(span(step.state.name(), state_mark(step.state).1.bold()), verdict_counts(step.counts));
                    super::bullets(&mut prose, step.notes.iter().cloned());
                }
                prose.gap().markdown(step.explanation);
                format!("Step {index}: {}", step.title)
            }
            None => {
                overview(state, &mut prose);
                "Where you stand".to_owned()
            }
        };
        Detail { title, prose, ..Detail::default() }
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(39)
    }
}

fn overview(state: &State, prose: &mut Prose) {
    let Some(survey) = &state.survey else {
        prose.say("clickshift moves this repository from `airflow-clickhouse-plugin` to the ClickHouse provider.");
        return;
    };
    prose.say(suggestion(state, survey).reason);
    let install = survey.migration.step(Step::INSTALL);
    if let Some(blocker) = install.notes.first().filter(|_| install.state == migration::State::Blocked) {
        let advice = match survey.migration.refusal() {
            Some(_) => format!("{blocker}. You can review now; the commit asks which version you will run."),
            None => format!("{blocker}. That line is yours to change, and to deploy first."),
        };
        prose.gap().hanging(span("✗ ", theme::BAD), &advice, theme::PLAIN);
    }
    if survey.migration.counts().total() > 0 {
        prose
            .gap()
            .say("A use is a place that depends on the plugin. Uses that must move together are one change, which:");
        for (risk, meaning) in VERDICTS {
            prose.hanging(span(format!("{:<7}", risk.name()), verdict_style(risk)), meaning, theme::PLAIN);
        }
    }
    if !survey.migration.notices.is_empty() {
        super::bullets(prose.heading("Good to know"), survey.migration.notices.iter().cloned());
    }
}

fn accept_safe(state: &mut State) {
    listing::browse(state, "");
    deciding::all_safe(state);
    state.open(Tab::Checklist);
}

fn open(state: &mut State) {
    let Some(survey) = state.survey.clone() else { return };
    let Some(step) = state.pane().selected.checked_sub(1).map(|index| &survey.migration.steps[index]) else {
        return (suggestion(state, &survey).act)(state);
    };
    if CONNECTION_STEPS.contains(&step.number) {
        state.open(Tab::Connections);
    } else if step.number == Step::INSTALL && survey.migration.refusal().is_some() {
        questions::airflow_version(state);
    } else if survey.migration.findings.iter().any(|finding| finding.step == step.number) {
        listing::browse(state, &format!("step:{}", step.number));
    } else {
        state.tell(format!("Step {} has no uses to show.", step.number));
    }
}
