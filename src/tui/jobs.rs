//! Slow work, which runs off the drawing thread, and the messages that come back.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use crossterm::event::Event;

use super::diff::FileDiff;
use super::screens::commit::Draft;
use super::screens::summary::{Reporter, Section};
use super::screens::trials::Slot;
use super::survey::Survey;
use super::theme;
use super::widgets::reader::Page;
use crate::connections::live::{self, ColumnTypes, Outcome, Report, Stage, Target};
use crate::git::{self, Git};
use crate::migration::{Applied, Destination, Key, Options, Plan, Selection};
use crate::workspace::FileChange;

pub enum Job {
    Scan {
        root: PathBuf,
        options: Options,
    },
    Load {
        ticket: u64,
        survey: Arc<Survey>,
        subject: Subject,
    },
    Plan {
        ticket: u64,
        survey: Arc<Survey>,
        selection: Selection,
    },
    Apply {
        draft: Arc<Draft>,
        plan: Plan,
        to: Destination,
    },
    /// Freeing a large scan takes longer than a frame.
    Discard(Option<Arc<Survey>>),
    /// A small change to the repository. It returns what to tell the user.
    Write(Box<dyn FnOnce() -> Result<String> + Send>),
    Test {
        root: PathBuf,
        slot: Slot,
        target: Box<Target>,
    },
    ReadColumns {
        target: Box<Target>,
        port: u16,
    },
}

pub enum Message {
    Input(Event),
    /// Asks for a frame, which finds the new size.
    Resized,
    Suspend,
    Stop,
    FilesChanged(Vec<Touched>),
    Unwatched(String),
    Edited(Result<()>),
    Revised {
        original: String,
        revised: Result<String>,
    },

    Scanned(Result<Arc<Survey>>),
    History(History),
    Loaded {
        ticket: u64,
        page: Page,
    },
    Planned {
        ticket: u64,
        draft: Result<Arc<Draft>>,
    },
    Committing {
        done: usize,
        total: usize,
    },
    Applied(Result<Applied>),
    Written(Result<String>),
    StageEnded(Slot, Outcome),
    Tested {
        slot: Slot,
        report: Report,
        stored: Result<()>,
    },
    ColumnsRead(Result<ColumnTypes>),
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
    Summary(Section, Reporter),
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
            (Self::Summary(one, _), Self::Summary(other, _)) => one == other,
            _ => false,
        }
    }
}

impl Job {
    pub fn run(self, send: &(dyn Fn(Message) + Sync)) {
        match self {
            Self::Scan { root, options } => {
                send(Message::Scanned(Survey::take(&root, &options).map(Arc::new)));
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
            Self::Discard(survey) => drop(survey),
            Self::Write(write) => send(Message::Written(write())),
            Self::Test { root, slot, target } => test(&root, slot, *target, send),
            Self::ReadColumns { target, port } => {
                send(Message::ColumnsRead(live::column_types(&target, port, live::DEFAULT_TIMEOUT)))
            }
        }
    }
}

fn test(root: &Path, slot: Slot, target: Target, send: &(dyn Fn(Message) + Sync)) {
    /// All results share one file.
    static STORING: Mutex<()> = Mutex::new(());
    let targets = [target];
    // The last stage comes with the report, so a test that looks finished can be run again.
    let progress = |_, outcome: &Outcome| {
        if outcome.fix.is_none() && outcome.stage != Stage::Version {
            send(Message::StageEnded(slot.clone(), outcome.clone()));
        }
    };
    let mut reports = live::test(&targets, live::DEFAULT_TIMEOUT, &progress);
    let _turn = STORING.lock();
    let stored = Git::require(root).and_then(|git| live::store(&git.state_dir(), &targets, &reports));
    send(Message::Tested { slot, report: reports.remove(0), stored });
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

impl Subject {
    fn load(&self, survey: &Survey, page: &mut Page) -> Result<()> {
        let migration = &survey.migration;
        let diff = |file: &FileChange| FileDiff::new(&file.path, file.before.as_deref().unwrap_or(""), &file.after);
        page.files = match self {
            Self::Summary(section, reporter) => return section.write(migration, *reporter, &mut page.prose),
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
        // The user's own files come before a new helper module.
        page.files.sort_by_key(FileDiff::is_new);
        Ok(())
    }
}
