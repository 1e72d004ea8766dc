//! The migration's commits, and the way to take one back.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ratatui::text::Line;

use super::{Detail, Screen, commit, read_command};
use crate::git::{self, Git};
use crate::tui::commands::Act;
use crate::tui::dialog::Dialog;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

pub struct History;

fn commits(state: &State) -> &[git::LoggedCommit] {
    state.history.as_ref().map_or(&[], |history| &history.commits)
}

impl Screen for History {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        if commits(state).is_empty() {
            return Vec::new();
        }
        vec![
            Command::letter('u', Act::Do(ask_to_undo), "take back the latest commit").hint("undo latest"),
            read_command(),
        ]
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let Some(history) = &state.history else { return };
        let branch = history.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
        prose
            .verbatim(&format!("The migration has {}{branch}.", count(history.commits.len(), "commit")), theme::STRONG);
    }

    fn title(&self, _: &State) -> String {
        "Commits, newest first".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        commits(state).len()
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let commit = &commits(state)[index];
        let left = vec![span(format!("{} ", commit.short_id()), theme::QUIET), span(&commit.subject, theme::PLAIN)];
        text::spread(left, vec![span(format!(" {}", count(commit.files.len(), "file")), theme::QUIET)], width)
    }

    fn widest_row(&self, _: &State) -> u16 {
        super::WIDEST_SUBJECT
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut detail = Detail { title: "Details".to_owned(), ..Detail::default() };
        if let Some(commit) = selected.map(|index| &commits(state)[index]) {
            commit::message(&mut detail.prose, format!("{}\n\n{}", commit.subject, commit.body).trim_end());
            detail.title = format!("{} by {}", commit.short_id(), commit.author);
            detail.subject = Some(Subject::Commit(commit.clone()));
        } else if let Some(history) = &state.history {
            detail.prose.say(
                history
                    .obstacle
                    .as_deref()
                    .unwrap_or("Nothing is committed yet. Accept changes in the review, then press `c`."),
            );
        }
        detail
    }
}

fn ask_to_undo(state: &mut State) {
    let Some(latest) = commits(state).first().cloned() else { return };
    state.pane_mut().selected = 0;
    let mut prose = Prose::default();
    prose.verbatim(&format!("{} {}", latest.short_id(), latest.subject), theme::STRONG).gap();
    prose.say("It is dropped if it is still yours alone, and otherwise reverted by a new commit. Its changes return to the review.");
    let undo = move |state: &mut State| {
        let (root, id) = (state.root.clone(), latest.id.clone());
        state.write("Undoing…", move || undo(&root, &id));
    };
    state.dialog = Some(Dialog::new("Undo the latest commit?", &prose).choice('y', "Undo it", undo).choice(
        'n',
        "Keep it",
        |_| {},
    ));
}

fn undo(root: &Path, confirmed: &str) -> Result<String> {
    let git = Git::require(root)?;
    let writer = git.lock()?;
    let latest = git.log()?.pop().map(|commit| commit.id);
    ensure!(latest.as_deref() == Some(confirmed), "the history has changed since you were asked: look again");
    Ok(writer.undo()?.context("no commit of the migration is left")?.to_string())
}
