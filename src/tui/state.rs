//! Everything that is on the screen or waits to be.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::decisions::Decisions;
use super::dialog::Dialog;
use super::indexed_scan::IndexedScan;
use super::jobs::{BranchHistory, Job};
use super::screens::connection_tests::SessionTests;
use super::screens::drafting::{Drafting, Revision};
use super::screens::next_steps::LiveProspects;
use super::screens::rehearsal::Rehearsal;
use super::screens::review_list::ReviewList;
use super::screens::{Screen, Tab};
use super::subject::Subject;
use super::text::span;
use super::theme;
use super::widgets::panes::Panes;
use super::widgets::prose::Prose;
use crate::migration::{CONFIG_FILE, Migration, Options};

/// What the runtime is asked to do.
pub enum Effect {
    Run(Job),
    Edit { file: PathBuf, line: usize },
    Revise(Revision),
    Suspend,
    Repaint,
    Quit,
}

#[derive(Default, PartialEq)]
pub enum ScanStatus {
    #[default]
    Idle,
    Running,
    /// Something changed after the running scan began, so another must follow.
    Outdated,
    Failed(String),
}

/// What the reader was last asked to show.
#[derive(Default)]
pub struct Shown {
    pub tab: Tab,
    pub title: String,
    pub subject: Option<Subject>,
    pub start_at: Option<(String, usize)>,
    /// Tells the page that is awaited from those that were asked for earlier.
    pub ticket: u64,
    /// No page for this subject has arrived yet.
    pub fresh: bool,
    pub outdated: bool,
}

pub struct State {
    pub root: PathBuf,
    pub options: Options,
    pub scan_status: ScanStatus,
    pub scan: Option<Arc<IndexedScan>>,
    pub history: Option<BranchHistory>,
    pub decisions: Decisions,
    pub review: ReviewList,
    pub live: LiveProspects,
    /// Where Esc leads from the questions.
    pub asked_from: Tab,
    /// The files that were opened in the editor from here, or mended since they were listed as `manual`.
    pub edited: BTreeSet<String>,
    pub drafting: Drafting,
    pub connection_tests: SessionTests,
    pub rehearsal: Rehearsal,
    /// The deploy order of files that were written and not committed, which no history can tell.
    pub uncommitted_deploy: Option<crate::migration::RunBook>,
    pub tab: Tab,
    pub panes: [Panes; Tab::COUNT],
    pub shown: Shown,
    pub banner: Prose,
    pub dialog: Option<Dialog>,
    /// The outcome of the last key. The next key clears it.
    pub notice: Option<(Style, String)>,
    /// A write to the repository that is under way. Keys do nothing until it ends.
    pub writing: Option<String>,
    pub area: Rect,
    pub effects: Vec<Effect>,
}

impl State {
    pub fn new(root: PathBuf, options: Options) -> Self {
        let mut state = Self {
            root,
            options,
            scan_status: ScanStatus::Idle,
            scan: None,
            history: None,
            decisions: Decisions::default(),
            review: ReviewList::default(),
            live: LiveProspects::default(),
            asked_from: Tab::Checklist,
            edited: BTreeSet::new(),
            drafting: Drafting::default(),
            connection_tests: SessionTests::default(),
            rehearsal: Rehearsal::default(),
            uncommitted_deploy: None,
            tab: Tab::Checklist,
            panes: Default::default(),
            shown: Shown::default(),
            banner: Prose::default(),
            dialog: None,
            notice: None,
            writing: None,
            area: Rect::ZERO,
            effects: Vec::new(),
        };
        state.rescan();
        state
    }

    pub fn screen(&self) -> &'static dyn Screen {
        self.tab.screen()
    }

    /// The tab that is lit, which for the questions is the one that they were opened from.
    pub fn numbered_tab(&self) -> Tab {
        if self.tab == Tab::Questions { self.asked_from } else { self.tab }
    }

    pub fn pane(&self) -> &Panes {
        &self.panes[self.tab as usize]
    }

    pub fn pane_mut(&mut self) -> &mut Panes {
        &mut self.panes[self.tab as usize]
    }

    pub fn open(&mut self, tab: Tab) {
        if tab == Tab::Commit && self.tab != tab {
            self.panes[tab as usize].selected = 0;
            self.drafting.arrive();
        }
        self.tab = tab;
        self.pane_mut().reading = false;
    }

    pub fn run(&mut self, job: Job) {
        self.effects.push(Effect::Run(job));
    }

    pub fn rescan(&mut self) {
        if self.is_scanning() {
            self.scan_status = ScanStatus::Outdated;
        } else {
            self.scan_status = ScanStatus::Running;
            let listed = self.scan.iter().flat_map(|scan| &scan.questions).map(|it| it.question.clone()).collect();
            self.run(Job::Scan { root: self.root.clone(), options: self.options.clone(), listed });
        }
    }

    pub fn write(&mut self, progress: &str, write: impl FnOnce() -> anyhow::Result<String> + Send + 'static) {
        self.writing = Some(progress.to_owned());
        self.run(Job::Write(Box::new(write)));
    }

    /// Records a decision in `clickshift.toml`.
    pub fn save(&mut self, record: impl FnOnce(&Migration) -> anyhow::Result<()> + Send + 'static) {
        let Some(scan) = self.scan.clone() else { return };
        self.write("Saving…", move || {
            record(&scan.migration)?;
            Ok(format!("Saved in `{CONFIG_FILE}`, which is yours to commit."))
        });
    }

    pub fn finish_writing(&mut self) {
        self.writing = None;
        self.drafting.outdate();
        self.rescan();
        // A git hook or a signing program may have written to the terminal.
        self.effects.push(Effect::Repaint);
    }

    pub fn is_scanning(&self) -> bool {
        matches!(self.scan_status, ScanStatus::Running | ScanStatus::Outdated)
    }

    pub fn edit(&mut self, path: &str, line: usize) {
        self.edited.insert(path.to_owned());
        self.effects.push(Effect::Edit { file: self.root.join(path), line });
    }

    pub fn tell(&mut self, notice: impl Into<String>) {
        self.notice = Some((theme::GOOD, notice.into()));
    }

    pub fn warn(&mut self, notice: impl Into<String>) {
        self.notice = Some((theme::CAUTION, notice.into()));
    }

    pub fn fail(&mut self, title: &str, error: &anyhow::Error) {
        let mut prose = Prose::default();
        prose.hanging(span("✗ ", theme::BAD), &format!("{error:#}"), theme::PLAIN);
        self.dialog = Some(Dialog::new(title, &prose));
    }
}
