//! Slow work, which runs off the drawing thread, and the messages that come back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use crossterm::event::Event;

use super::decisions::Choice;
use super::indexed_scan::IndexedScan;
use super::prospects::Prospects;
use super::screens::connection_tests::RowKey;
use super::screens::drafting::DraftPlan;
use super::screens::rehearsal::{self, Control};
use super::subject::Subject;
use super::theme;
use super::widgets::reader::Page;
use crate::connections::live::{self, Stage, StageResult, TestReport, TestTarget};
use crate::git::{self, Git};
use crate::migration::{Applied, DEFAULT_HOURS, Destination, Evidence, Options, Plan, Reached, Selection, Split};
use crate::question::Question;
use crate::verify::{self, Verification};

pub enum Job {
    Scan {
        root: PathBuf,
        options: Options,
        listed: Vec<Question>,
    },
    Load {
        ticket: u64,
        scan: Arc<IndexedScan>,
        subject: Subject,
    },
    /// Works out what the decisions so far amount to.
    Weigh {
        ticket: u64,
        scan: Arc<IndexedScan>,
        choices: Vec<Option<Choice>>,
        split: Split,
    },
    Plan {
        ticket: u64,
        scan: Arc<IndexedScan>,
        selection: Selection,
        edited: BTreeSet<String>,
    },
    Apply {
        draft: Arc<DraftPlan>,
        plan: Plan,
        /// To commit first.
        own_edits: Vec<String>,
        to: Destination,
    },
    /// Freeing a large scan takes longer than a frame.
    Discard(Option<Arc<IndexedScan>>),
    /// A small change to the repository. It returns what to tell the user.
    Write(Box<dyn FnOnce() -> Result<String> + Send>),
    Verify {
        scan: Arc<IndexedScan>,
        options: Box<verify::VerifyOptions>,
        control: Arc<Control>,
    },
    Test {
        root: PathBuf,
        slot: RowKey,
        target: Box<TestTarget>,
    },
    Ask {
        scan: Arc<IndexedScan>,
        reached: Vec<Reached>,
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

    Scanned(Result<Arc<IndexedScan>>),
    History(BranchHistory),
    Loaded {
        ticket: u64,
        page: Page,
    },
    Weighed {
        ticket: u64,
        prospects: Prospects,
    },
    Planned {
        ticket: u64,
        draft: Result<Arc<DraftPlan>>,
    },
    Committing {
        done: usize,
        total: usize,
    },
    Applied(Result<Applied>),
    Written(Result<String>),
    LastVerified(Option<Verification>),
    Verifying(String),
    Verified(Result<Verification>),
    StageEnded(RowKey, StageResult),
    Tested {
        slot: RowKey,
        report: TestReport,
        stored: Result<()>,
    },
    Asked(Result<Evidence>),
}

pub struct Touched {
    pub path: String,
    pub git_ignored: bool,
}

#[derive(Default)]
pub struct BranchHistory {
    pub branch: Option<String>,
    /// Newest first.
    pub commits: Vec<git::LoggedCommit>,
    /// Why nothing can be committed now, such as the lack of a repository.
    pub obstacle: Option<String>,
}

impl Job {
    pub fn run(self, send: &(dyn Fn(Message) + Sync)) {
        match self {
            Self::Scan { root, options, listed } => {
                let scan = IndexedScan::new(&root, &options, &listed).map(Arc::new);
                let scanned = scan.as_ref().ok().cloned();
                send(Message::Scanned(scan));
                send(Message::History(history(&root)));
                send(Message::LastVerified(scanned.and_then(|it| verify::last(it.migration.workspace()))));
            }
            Self::Load { ticket, scan, subject } => {
                let mut page = Page::default();
                if let Err(error) = subject.load(&scan, &mut page) {
                    page.prose.gap().styled(&format!("This cannot be shown: {error:#}"), theme::BAD);
                }
                send(Message::Loaded { ticket, page });
            }
            Self::Weigh { ticket, scan, choices, split } => {
                let outlook = scan.migration.outlook(|at| choices[at].map(|it| it == Choice::Accepted), split);
                let prospects = Prospects::new(&scan.migration, outlook, |at| choices[at].is_some());
                send(Message::Weighed { ticket, prospects });
            }
            Self::Plan { ticket, scan, selection, edited } => {
                let draft = scan.migration.plan(&selection).map(|plan| {
                    // Where git cannot tell, as before the first commit, the commit itself says why.
                    let own_edits = scan.migration.own_edits(&plan, &edited).unwrap_or_default();
                    Arc::new(DraftPlan { scan, plan, own_edits })
                });
                send(Message::Planned { ticket, draft });
            }
            Self::Apply { draft, plan, own_edits, to } => {
                let (migration, progress) =
                    (&draft.scan.migration, |done, total| send(Message::Committing { done, total }));
                let prepared = migration.commit_own_edits(&own_edits, &to);
                send(Message::Applied(prepared.and_then(|()| migration.apply(&plan, &to, progress))));
            }
            Self::Discard(scan) => drop(scan),
            Self::Write(write) => send(Message::Written(write())),
            Self::Verify { scan, options, control } => rehearsal::run(&scan.migration, &options, &control, send),
            Self::Test { root, slot, target } => test(&root, slot, *target, send),
            Self::Ask { scan, reached } => send(Message::Asked(scan.migration.ask_servers(&reached, DEFAULT_HOURS))),
        }
    }
}

fn test(root: &Path, slot: RowKey, target: TestTarget, send: &(dyn Fn(Message) + Sync)) {
    /// All results share one file.
    static STORING: Mutex<()> = Mutex::new(());
    let targets = [target];
    // The last stage comes with the report, so a test that looks finished can be run again.
    let progress = |_, outcome: &StageResult| {
        if outcome.fix.is_none() && outcome.stage != Stage::Version {
            send(Message::StageEnded(slot.clone(), outcome.clone()));
        }
    };
    let mut reports = live::test(&targets, live::DEFAULT_TIMEOUT, &progress);
    let _turn = STORING.lock();
    let stored = Git::require(root).and_then(|git| live::store(&git.state_dir(), &targets, &reports));
    send(Message::Tested { slot, report: reports.remove(0), stored });
}

fn history(root: &Path) -> BranchHistory {
    let mut history = BranchHistory::default();
    let read = Git::require(root).and_then(|git| {
        history.branch = git.branch();
        history.commits = git.log()?;
        git.check_ready()
    });
    history.commits.reverse();
    BranchHistory { obstacle: read.err().map(|error| format!("{error:#}")), ..history }
}
