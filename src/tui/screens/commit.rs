//! The commits that the accepted changes would make, before anything is written.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::KeyCode;
use ratatui::text::Line;
use rustc_hash::FxHashMap;

use super::{Detail, Screen, Tab, questions};
use crate::migration::{self, Applied, CommitPer, Destination, Plan, Selection, Split};
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::dialog::Dialog;
use crate::tui::jobs::{Job, Subject};
use crate::tui::keys::Command;
use crate::tui::state::{Effect, State};
use crate::tui::survey::Survey;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// Lists the commits, then the accepted changes that are held back.
pub struct Commit;

/// A plan, with the scan that its indices refer to.
pub struct Draft {
    pub survey: Arc<Survey>,
    pub plan: Plan,
}

pub struct Revision {
    pub original: String,
    pub shown: String,
}

#[derive(Default)]
pub struct Drafting {
    /// `None` until the user has answered.
    pub split: Option<Split>,
    commit_per: CommitPer,
    /// The user's wording, by the message that it replaces, so that it outlasts a new plan.
    messages: FxHashMap<String, String>,
    draft: Option<Result<Arc<Draft>, String>>,
    ticket: u64,
    is_requested: bool,
    is_current: bool,
    pub has_asked: bool,
}

impl Drafting {
    pub fn outdate(&mut self) {
        self.ticket += 1;
        (self.is_requested, self.is_current) = (false, false);
    }

    /// Forgets a plan for earlier decisions, and that questions were asked.
    pub fn arrive(&mut self) {
        self.draft.take_if(|_| !self.is_current);
        self.has_asked = false;
    }

    fn draft(&self) -> Option<&Arc<Draft>> {
        self.draft.as_ref()?.as_ref().ok()
    }

    pub fn current(&self) -> Option<&Arc<Draft>> {
        self.draft().filter(|_| self.is_current)
    }

    /// Whether there is nothing to commit, whatever was accepted.
    pub fn holds_everything(&self) -> bool {
        let is_settled = |plan: &Plan| plan.divisions.is_empty() || self.split.is_some();
        self.current().is_some_and(|draft| draft.plan.commits.is_empty() && is_settled(&draft.plan))
    }

    fn message<'a>(&'a self, commit: &'a migration::Commit) -> &'a str {
        self.messages.get(&commit.message).unwrap_or(&commit.message)
    }
}

pub fn plan_if_outdated(state: &mut State) {
    let Some(survey) = state.survey.clone().filter(|_| !state.drafting.is_requested && !state.is_scanning()) else {
        return;
    };
    let drafting = &mut state.drafting;
    drafting.is_requested = true;
    let (split, commit_per) = (drafting.split.unwrap_or_default(), drafting.commit_per);
    let selection = Selection { split, commit_per, ..state.decisions.selection(&survey.migration.changes) };
    state.run(Job::Plan { ticket: state.drafting.ticket, survey, selection });
}

pub fn planned(state: &mut State, ticket: u64, draft: Result<Arc<Draft>>) {
    if ticket != state.drafting.ticket {
        return;
    }
    state.drafting.draft = Some(draft.map_err(|error| format!("{error:#}")));
    state.drafting.is_current = true;
}

/// Asks once for each visit to the screen, so that Esc leaves the commits to be read.
pub fn ask_on_arrival(state: &mut State) {
    let is_ready = state.drafting.is_current && state.dialog.is_none() && state.decisions.count(Choice::Accepted) > 0;
    if is_ready && !std::mem::replace(&mut state.drafting.has_asked, true) {
        questions::ask_what_is_open(state);
    }
}

pub fn apply(state: &mut State, draft: Arc<Draft>, to: Destination) {
    let mut plan = draft.plan.clone();
    for commit in &mut plan.commits {
        commit.message = state.drafting.message(commit).to_owned();
    }
    state.writing = Some("Writing…".to_owned());
    state.run(Job::Apply { draft, plan, to });
}

pub fn applied(state: &mut State, applied: Result<Applied>) {
    state.finish_writing();
    let applied = match applied {
        Ok(applied) => applied,
        Err(error) => return state.fail("Nothing was committed", &error),
    };
    let commits = &applied.plan.commits;
    if !commits.is_empty() {
        state.drafting.draft = None;
        let made = applied.ids.iter().filter(|id| !id.is_empty()).count();
        state.open(if made == 0 { Tab::Summary } else { Tab::History });
        state.pane_mut().selected = 0;
        state.tell(match made {
            0 => "The files are written, and nothing is committed.".to_owned(),
            _ => format!("Made {}. Press `6` for the deploy order, `Esc` for what is next.", count(made, "commit")),
        });
        state.uncommitted_deploy = if made == 0 { applied.plan.deploy.clone() } else { Vec::new() };
    }
    let mut prose = Prose::default();
    super::bullets(&mut prose, [&applied.failures[..], &applied.notices].concat().into_iter());
    if !applied.failures.is_empty() {
        prose.gap().say("What was left out is still accepted. Put the cause right, then commit again.");
        state.dialog = Some(Dialog::new("Not everything was committed", &prose));
    } else if !applied.notices.is_empty() {
        state.dialog = Some(Dialog::new("Good to know", &prose));
    }
}

pub fn revised(state: &mut State, original: String, revised: Result<String>) {
    match revised.as_deref().map(str::trim) {
        Ok("") => state.warn("The message was empty, so it stays as it was."),
        Ok(message) => _ = state.drafting.messages.insert(original, message.to_owned()),
        Err(error) => state.fail("The message stays as it was", error),
    }
}

impl Screen for Commit {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let Some(Draft { plan, .. }) = state.drafting.current().map(Arc::as_ref) else { return Vec::new() };
        let letter = |letter, act, help| Command::letter(letter, Act::Do(act), help);
        let mut commands = Vec::new();
        if !plan.commits.is_empty() && state.history.is_some() {
            let commit = Act::Do(questions::commit);
            commands.push(Command::new([KeyCode::Enter], commit, "make these commits").hint("commit…"));
        }
        if !plan.divisions.is_empty() || state.drafting.split.is_some() {
            commands
                .push(letter('s', questions::split, "decide about connections that only partly move").hint("split"));
        }
        if state.pane().selected < plan.commits.len() {
            let finer = if state.drafting.commit_per == CommitPer::Step { "per change" } else { "per step" };
            commands.extend([
                letter('m', edit_subject, "edit this commit's subject").hint("subject"),
                letter('e', edit_message, "edit its whole message in $VISUAL or $EDITOR").hint("message"),
                letter('p', switch_grain, "one commit per step, or per change").hint(finer),
            ]);
        }
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let Some(Draft { plan, .. }) = state.drafting.current().map(Arc::as_ref) else {
            prose.styled("Working out the commits…", theme::QUIET);
            return;
        };
        let changes = count(plan.commits.iter().map(|commit| commit.changes.len()).sum(), "change");
        let mut spans = vec![span(format!("{changes} in {}.", count(plan.commits.len(), "commit")), theme::STRONG)];
        spans.extend((!plan.held.is_empty()).then(|| span(format!(" {} held back.", plan.held.len()), theme::CAUTION)));
        spans.push(span(" Nothing is written yet.", theme::PLAIN));
        prose.spans(Default::default(), spans);
    }

    fn title(&self, _: &State) -> String {
        "To commit, in order".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        state.drafting.draft().map_or(0, |draft| draft.plan.commits.len() + draft.plan.held.len())
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let Some(Draft { survey, plan }) = state.drafting.draft().map(Arc::as_ref) else { return Line::default() };
        if let Some(commit) = plan.commits.get(index) {
            let subject = state.drafting.message(commit).lines().next().unwrap_or_default();
            let left = vec![span(format!("{:>2} ", index + 1), theme::QUIET), span(subject, theme::PLAIN)];
            return text::spread(
                left,
                vec![span(format!(" {}", count(commit.files.len(), "file")), theme::QUIET)],
                width,
            );
        }
        let change = &survey.migration.changes[plan.held[index - plan.commits.len()].change];
        let place = text::path_within(&survey.migration.findings[change.lead].place(), width.saturating_sub(5));
        Line::from_iter([span("held ", theme::CAUTION), span(place, theme::PLAIN)])
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut detail = Detail { title: "Details".to_owned(), ..Detail::default() };
        match (&state.drafting.draft, selected) {
            (None, _) => {}
            (Some(Err(cause)), _) => {
                _ = detail.prose.styled(&format!("The commits cannot be worked out: {cause}"), theme::BAD)
            }
            (Some(Ok(_)), None) => {
                _ = detail.prose.say("Nothing is accepted yet. `2` opens the review, where `y` accepts a change.")
            }
            (Some(Ok(draft)), Some(index)) if index < draft.plan.commits.len() => {
                message(&mut detail.prose, state.drafting.message(&draft.plan.commits[index]));
                detail.title = format!("Commit {} of {}", index + 1, draft.plan.commits.len());
                detail.subject = Some(Subject::Planned { draft: draft.clone(), commit: index });
            }
            (Some(Ok(draft)), Some(index)) => {
                let (migration, held) = (&draft.survey.migration, &draft.plan.held[index - draft.plan.commits.len()]);
                let lead = &migration.findings[migration.changes[held.change].lead];
                detail.prose.hanging(span("held: ", theme::CAUTION.bold()), &held.reason, theme::PLAIN);
                detail.title = lead.place();
                detail.subject = Some(Subject::Change(migration.changes[held.change].key.clone()));
                detail.start_at = Some((lead.usage.path.clone(), lead.usage.line));
            }
        }
        detail
    }
}

/// A commit message as git shows it. A body that lists thousands of changes is cut short.
pub fn message(prose: &mut Prose, message: &str) {
    const MOST_LINES: usize = 200;
    let mut lines = message.lines();
    prose.verbatim(lines.next().unwrap_or_default(), theme::STRONG);
    prose.verbatim(&lines.by_ref().take(MOST_LINES).collect::<Vec<_>>().join("\n"), theme::PLAIN);
    if let more @ 1.. = lines.count() {
        prose.styled(&format!("and {} more", count(more, "line")), theme::QUIET);
    }
    prose.gap();
}

fn selected_message(state: &State) -> Option<Revision> {
    let commit = state.drafting.current()?.plan.commits.get(state.pane().selected)?;
    Some(Revision { original: commit.message.clone(), shown: state.drafting.message(commit).to_owned() })
}

fn edit_subject(state: &mut State) {
    let Some(Revision { original, shown }) = selected_message(state) else { return };
    let (subject, body) = shown.split_once('\n').unwrap_or((&shown, ""));
    let (field, body) = (Field::new("Subject", subject), body.to_owned());
    state.dialog =
        Some(Dialog::new("Commit subject", &Prose::default()).form([field], "save", move |state, fields| {
            anyhow::ensure!(!fields[0].value().is_empty(), "A commit needs a subject.");
            revised(state, original.clone(), Ok(format!("{}\n{body}", fields[0].value())));
            Ok(())
        }));
}

fn edit_message(state: &mut State) {
    let revision = selected_message(state);
    state.effects.extend(revision.map(Effect::Revise));
}

fn switch_grain(state: &mut State) {
    let drafting = &mut state.drafting;
    drafting.commit_per = if drafting.commit_per == CommitPer::Step { CommitPer::Change } else { CommitPer::Step };
    drafting.outdate();
}
