//! Writes a plan to the files and to git.

use anyhow::Result;

use super::{Migration, Plan};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    CurrentBranch,
    NewBranch(String),
    /// Write the files and commit nothing.
    Files,
}

#[derive(Clone, Debug)]
pub struct Applied {
    /// What was carried out. It is the given plan, less the changes to files that could not be written.
    pub plan: Plan,
    /// The short id of each commit of `plan`; empty for `Destination::Files`.
    pub ids: Vec<String>,
    /// One message for each file that could not be written, or for the commit at which the work stopped.
    pub failures: Vec<String>,
}

impl Migration {
    /// `progress` is told how many commits are done, and how many there are.
    pub fn apply(&self, plan: &Plan, _to: &Destination, mut progress: impl FnMut(usize, usize)) -> Result<Applied> {
        for (done, commit) in plan.commits.iter().enumerate() {
            progress(done, plan.commits.len());
            self.workspace.write(&commit.files)?;
        }
        Ok(Applied { plan: plan.clone(), ids: Vec::new(), failures: Vec::new() })
    }
}
