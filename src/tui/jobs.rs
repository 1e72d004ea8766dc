//! Slow work, which runs off the drawing thread, and the messages that come back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use crossterm::event::Event;

use super::diff::FileDiff;
use super::screens::commit::Draft;
use super::survey::Survey;
use super::theme;
use super::widgets::reader::Page;
use crate::git::{self, Git};
use crate::migration::{Applied, Destination, Key, Options, Plan, Selection};
use crate::workspace::FileChange;

pub enum Job {
    Scan { root: PathBuf, options: Options },
    Load { ticket: u64, survey: Arc<Survey>, subject: Subject },
    Plan { ticket: u64, survey: Arc<Survey>, selection: Selection },
    Apply { draft: Arc<Draft>, plan: Plan, to: Destination },
    Undo { root: PathBuf, commit: String },
}

pub enum Message {
    Input(Event),
    Suspend,
    Stop,
    FilesChanged(Vec<Touched>),
    Unwatched(String),
    Edited(Result<()>),
    Revised { original: String, revised: Result<String> },
    Recovered(String),
    Scanned(Result<Arc<Survey>>),
    History(History),
    Loaded { ticket: u64, page: Page },
    Planned { ticket: u64, draft: Result<Arc<Draft>> },
    Committing { done: usize, total: usize },
    Applied(Result<Applied>),
    Undone(Result<git::Undone>),
}

pub struct Touched {
    pub path: String,
    pub git_ignored: bool,
}

#[derive(Default)]
pub struct History {
    pub branch: Option<String>,
    /// Newest first.
    pub commits: Vec<git::Commit>,
    /// Why nothing can be committed now, such as the lack of a repository.
    pub obstacle: Option<String>,
}

/// Something whose page takes a while to prepare.
#[derive(Clone)]
pub enum Subject {
    Change(Key),
    /// A file under every change that edits it.
    File(String),
    Excerpt {
        path: String,
        line: usize,
    },
    Planned {
        draft: Arc<Draft>,
        commit: usize,
    },
    Commit(git::Commit),
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Change(one), Self::Change(other)) => one == other,
            (Self::File(one), Self::File(other)) => one == other,
            (Self::Excerpt { path, line }, Self::Excerpt { path: other, line: at }) => path == other && line == at,
            (Self::Planned { draft, commit }, Self::Planned { draft: other, commit: at }) => {
                Arc::ptr_eq(draft, other) && commit == at
            }
            (Self::Commit(one), Self::Commit(other)) => one.id == other.id,
            _ => false,
        }
    }
}

impl Job {
    pub fn run(self, send: &dyn Fn(Message)) {
        match self {
            Self::Scan { root, options } => {
                let recovered = git::recover(&root).map(|note| note.map(Message::Recovered).map(send));
                send(Message::Scanned(recovered.and_then(|_| Survey::take(&root, &options)).map(Arc::new)));
                send(Message::History(history(&root)));
            }
            Self::Load { ticket, survey, subject } => {
                let mut page = Page::default();
                if let Err(error) = subject.load(&survey, &mut page) {
                    page.prose.gap().styled(&format!("This cannot be shown: {error:#}"), theme::BAD);
                }
                send(Message::Loaded { ticket, page });
            }
            Self::Plan { ticket, survey, selection } => {
                let draft = survey.migration.plan(&selection).map(|plan| Arc::new(Draft { survey, plan }));
                send(Message::Planned { ticket, draft });
            }
            Self::Apply { draft, plan, to } => {
                let progress = |done, total| send(Message::Committing { done, total });
                send(Message::Applied(draft.survey.migration.apply(&plan, &to, progress)));
            }
            Self::Undo { root, commit } => send(Message::Undone(undo(&root, &commit))),
        }
    }
}

fn history(root: &Path) -> History {
    let mut history = History::default();
    let read = Git::require(root).and_then(|git| {
        history.branch = git.branch();
        history.commits = git.log()?;
        git.check_ready()
    });
    history.commits.reverse();
    History { obstacle: read.err().map(|error| format!("{error:#}")), ..history }
}

fn undo(root: &Path, confirmed: &str) -> Result<git::Undone> {
    let git = Git::require(root)?;
    let writer = git.lock()?;
    let latest = git.log()?.pop().map(|commit| commit.id);
    anyhow::ensure!(latest.as_deref() == Some(confirmed), "the history has changed since you were asked: look again");
    writer.undo()?.context("no commit of the migration is left")
}

impl Subject {
    fn load(&self, survey: &Survey, page: &mut Page) -> Result<()> {
        let migration = &survey.migration;
        let diff = |file: &FileChange| FileDiff::new(&file.path, file.before.as_deref().unwrap_or(""), &file.after);
        page.files = match self {
            Self::Change(key) => {
                let change = migration.change(key).context("the change is gone")?;
                migration.preview(change)?.iter().map(diff).collect()
            }
            Self::File(path) => {
                let open = migration.changes.iter().filter(|change| !change.dismissed);
                migration.preview_file(path, open)?.iter().map(diff).collect()
            }
            Self::Excerpt { path, line } => {
                // The use's own message says why a file cannot be read.
                let text = migration.workspace().text(path);
                text.iter().map(|text| FileDiff::excerpt(path, text, *line)).collect()
            }
            Self::Planned { draft, commit } => draft.plan.commits[*commit].files.iter().map(diff).collect(),
            Self::Commit(commit) => {
                let files = Git::require(migration.workspace().root())?.versions(commit)?;
                let diff = |file: &git::FileVersions| {
                    let [before, after] = [&file.before, &file.after].map(|text| text.as_deref().unwrap_or(""));
                    FileDiff::new(&file.path, before, after)
                };
                files.iter().map(diff).collect()
            }
        };
        Ok(())
    }
}
