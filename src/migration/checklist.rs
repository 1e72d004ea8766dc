//! The twelve steps, and how far the repository has come with each.

use include_dir::{Dir, include_dir};

use super::{Change, Finding};
use crate::uses::Risk;

/// One file per step: `# Title`, then the explanation in Markdown.
static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/steps");

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Done,
    Todo,
    Blocked,
    Unknown,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Todo => "todo",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
        }
    }
}

/// Open uses, by the verdict of their change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub safe: usize,
    pub review: usize,
    pub manual: usize,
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
    pub state: State,
    pub counts: Counts,
    /// Why the step is in this state, where the counts do not say it.
    pub notes: Vec<String>,
}

impl Step {
    /// The step before any scan. Numbers run from 1 to 12.
    pub fn numbered(number: u8) -> Option<Self> {
        let (title, explanation) = PAGES.get_file(format!("{number:02}.md"))?.contents_utf8()?.split_once('\n')?;
        let (title, explanation) = (title.trim_start_matches("# ").trim_end(), explanation.trim());
        Some(Self { number, title, explanation, state: State::Done, counts: Counts::default(), notes: Vec::new() })
    }
}

pub(super) fn steps(findings: &[Finding], changes: &[Change]) -> Vec<Step> {
    let mut steps: Vec<_> = (1..).map_while(Step::numbered).collect();
    for finding in findings.iter().filter(|finding| !changes[finding.change].dismissed) {
        let step = &mut steps[usize::from(finding.step) - 1];
        step.counts.add(changes[finding.change].risk);
        step.state = State::Todo;
    }
    steps
}
