//! The twelve steps, and how far the repository has come with each.

use include_dir::{Dir, include_dir};
use rustc_hash::FxHashSet;

use super::{Dismissal, Key, Migration, Plan};
use crate::uses::Risk;

/// One file per step: `# Title`, `commit: Subject`, then the explanation in Markdown.
/// Its first paragraph also opens the body of the step's commits.
static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/steps");

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    Done,
    Todo,
    Blocked,
    Unknown,
}

impl StepState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Todo => "todo",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
        }
    }
}

/// Open changes, by their verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub safe: usize,
    pub review: usize,
    pub manual: usize,
}

/// `3 safe, 1 manual`
impl std::fmt::Display for Counts {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let all = [(self.safe, "safe"), (self.review, "review"), (self.manual, "manual")];
        let present = all.into_iter().filter(|(number, _)| *number > 0);
        out.write_str(&present.map(|(number, name)| format!("{number} {name}")).collect::<Vec<_>>().join(", "))
    }
}

impl Counts {
    pub fn total(self) -> usize {
        self.safe + self.review + self.manual
    }

    pub fn add(&mut self, risk: Risk) {
        *match risk {
            Risk::Safe => &mut self.safe,
            Risk::Review => &mut self.review,
            Risk::Manual => &mut self.manual,
        } += 1;
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub number: u8,
    pub title: &'static str,
    pub explanation: &'static str,
    pub(super) commit_subject: &'static str,
    pub state: StepState,
    /// A change counts under each step that it touches.
    pub counts: Counts,
    /// How many of its uses are on the bridge, which is off the plugin.
    pub on_bridge: usize,
    /// Why the step is in this state, where the counts do not say it.
    pub notes: Vec<String>,
}

impl Step {
    pub const INSTALL: u8 = 1;
    pub const REACH: u8 = 2;
    pub const CONNECTIONS: u8 = 3;
    pub const UNINSTALL: u8 = 12;

    /// A test that failed from this machine says nothing certain about the workers, so a person may overrule it.
    pub fn can_be_confirmed(&self) -> bool {
        self.state == StepState::Unknown || self.number == Self::REACH
    }

    pub(super) fn moves_code(number: u8) -> bool {
        Self::CONNECTIONS < number && number < Self::UNINSTALL
    }

    /// The step before any scan. Numbers run from 1 to 12.
    pub fn numbered(number: u8) -> Option<Self> {
        let mut parts = PAGES.get_file(format!("{number:02}.md"))?.contents_utf8()?.splitn(3, '\n').map(str::trim);
        Some(Self {
            number,
            title: parts.next()?.strip_prefix("# ")?,
            commit_subject: parts.next()?.strip_prefix("commit: ")?,
            explanation: parts.next()?,
            state: StepState::Done,
            counts: Counts::default(),
            on_bridge: 0,
            notes: Vec::new(),
        })
    }
}

impl Migration {
    pub fn step(&self, number: u8) -> &Step {
        &self.steps[usize::from(number) - 1]
    }

    /// Whether a step is `todo` or `blocked`. One that is `unknown` is not done, but is no reason to fail a build.
    pub fn has_work_left(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.state, StepState::Todo | StepState::Blocked))
    }

    /// The open changes of all steps.
    pub fn counts(&self) -> Counts {
        self.counts_after(&Plan::default())
    }

    /// The changes that are still open once `plan` has landed.
    pub fn counts_after(&self, plan: &Plan) -> Counts {
        let (mut counts, landing) = (Counts::default(), plan.landing().collect::<FxHashSet<_>>());
        let left = self.changes.iter().enumerate().filter(|(index, _)| !landing.contains(index));
        left.filter(|(_, it)| it.is_open()).for_each(|(_, it)| counts.add(it.risk));
        counts
    }

    pub(super) fn checklist(&self) -> Vec<Step> {
        let mut steps: Vec<_> = (1..).map_while(Step::numbered).collect();
        for change in &self.changes {
            let open = || self.findings_of(change).filter(|finding| self.is_open(finding));
            for step in steps.iter_mut().filter(|step| open().any(|finding| finding.step == step.number)) {
                step.counts.add(change.risk);
                step.state = StepState::Todo;
            }
        }
        self.bridged().for_each(|finding| steps[usize::from(finding.step) - 1].on_bridge += 1);
        for step in &mut steps {
            match step.number {
                Step::INSTALL => self.judge_prerequisites(step),
                Step::REACH => self.judge_reach(step),
                Step::CONNECTIONS => self.judge_switch(step),
                Step::UNINSTALL => self.judge_uninstall(step),
                _ => {}
            }
            let confirmation = self.config.dismissed.get(&Key::step(step.number));
            if let (true, Some(Dismissal::Confirmed(reason))) = (step.can_be_confirmed(), confirmation) {
                (step.state, step.notes) = (StepState::Done, vec![format!("Confirmed: {reason}")]);
            }
        }
        steps
    }

    fn judge_uninstall(&self, step: &mut Step) {
        let users = || (0..self.changes.len()).filter(|&index| self.changes[index].needs_plugin);
        let Some(user) = users().find(|&index| !self.changes[index].dismissed).or(users().next()) else { return };
        if !self.changes[user].dismissed {
            step.state = StepState::Todo;
            step.notes.push("Waits until no code needs the plugin.".to_owned());
        } else if step.state == StepState::Todo {
            step.state = StepState::Blocked;
            step.notes.push(format!(
                "{} is skipped and keeps the plugin: confirm or exclude it if it never runs.",
                self.place(user)
            ));
        }
    }
}
