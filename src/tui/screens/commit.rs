//! The commits that the accepted changes would make, before anything is written.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::text::Line;

use super::drafting::{DraftPlan, Revision, revised};
use super::{Detail, Screen, commit_dialogs};
use crate::migration::CommitPer;
use crate::tui::commands::Act;
use crate::tui::dialog::Dialog;
use crate::tui::keys::Command;
use crate::tui::state::{Effect, State};
use crate::tui::subject::Subject;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// Lists the commits, then the accepted changes that must wait.
pub struct Commit;

impl Screen for Commit {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let Some(DraftPlan { plan, .. }) = state.drafting.current().map(Arc::as_ref) else { return Vec::new() };
        let letter = |letter, act, help| Command::letter(letter, Act::Do(act), help);
        let mut commands = Vec::new();
        if !plan.commits.is_empty() && state.history.is_some() {
            let commit = Act::Do(commit_dialogs::commit);
            commands.push(Command::new([KeyCode::Enter], commit, "make these commits").hint("commit…"));
        }
        if !plan.divisions.is_empty() || state.drafting.split.is_some() {
            commands.push(
                letter('s', commit_dialogs::split, "decide about connections that only partly move").hint("split"),
            );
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
        let Some(DraftPlan { plan, .. }) = state.drafting.current().map(Arc::as_ref) else {
            prose.styled("Working out the commits…", theme::QUIET);
            return;
        };
        let changes = count(plan.commits.iter().map(|commit| commit.changes.len()).sum(), "change");
        let mut spans = vec![span(format!("{changes} in {}.", count(plan.commits.len(), "commit")), theme::STRONG)];
        spans.extend((!plan.held.is_empty()).then(|| span(format!(" {} must wait.", plan.held.len()), theme::CAUTION)));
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
        let Some(DraftPlan { scan, plan, .. }) = state.drafting.draft().map(Arc::as_ref) else {
            return Line::default();
        };
        if let Some(commit) = plan.commits.get(index) {
            let subject = state.drafting.message(commit).lines().next().unwrap_or_default();
            let left = vec![span(format!("{:>2} ", index + 1), theme::QUIET), span(subject, theme::PLAIN)];
            return text::spread(
                left,
                vec![span(format!(" {}", count(commit.files.len(), "file")), theme::QUIET)],
                width,
            );
        }
        let change = &scan.migration.changes[plan.held[index - plan.commits.len()].change];
        let place = text::path_within(&scan.migration.findings[change.lead].place(), width.saturating_sub(6));
        Line::from_iter([span("waits ", theme::CAUTION), span(place, theme::PLAIN)])
    }

    fn widest_row(&self, _: &State) -> u16 {
        super::WIDEST_SUBJECT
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
                let (migration, held) = (&draft.scan.migration, &draft.plan.held[index - draft.plan.commits.len()]);
                let lead = &migration.findings[migration.changes[held.change].lead];
                detail.prose.hanging(span("It waits: ", theme::CAUTION.bold()), &held.reason, theme::PLAIN);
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
