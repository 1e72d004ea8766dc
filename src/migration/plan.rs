//! Turns a selection into commits.

use std::collections::BTreeMap;

use anyhow::Result;

use super::decision::{Decision, Obstacles};
use super::{Division, Held, Migration, PlannedCommit, Selection, Split};
use crate::workspace::FileChange;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub commits: Vec<PlannedCommit>,
    /// Selected changes that no commit holds.
    pub held: Vec<Held>,
    /// When there are any, ask the user for a `Split`.
    pub divisions: Vec<Division>,
    pub(super) selection: Selection,
}

impl Plan {
    /// What all the commits together do to each file, sorted by path.
    pub fn files(&self) -> Vec<FileChange> {
        let mut files = BTreeMap::<&str, FileChange>::new();
        for file in self.commits.iter().flat_map(|commit| &commit.files) {
            files.entry(&file.path).or_insert_with(|| file.clone()).after = file.after.clone();
        }
        files.into_values().filter(|file| !file.is_idle()).collect()
    }

    /// The changes that land, as indices in `Migration::changes`.
    pub fn landing(&self) -> impl Iterator<Item = usize> {
        self.commits.iter().flat_map(|commit| &commit.changes).copied()
    }
}

impl Migration {
    pub fn plan(&self, selection: &Selection) -> Result<Plan> {
        self.plan_around(selection, Obstacles::default())
    }

    pub(super) fn plan_around(&self, selection: &Selection, mut obstacles: Obstacles) -> Result<Plan> {
        let (Decision { landing, held, divisions, .. }, twins) = loop {
            let decision = self.decide_around(selection, &obstacles);
            let twins =
                if selection.split == Split::Twin { self.twins(&decision, selection, &obstacles)? } else { None };
            // A change that cannot take a twin's id stays, and may divide its other connections.
            match twins.as_ref().map(|twins| twins.misfits(self, &decision)) {
                Some(misfits) if !misfits.is_empty() => obstacles.changes.extend(misfits),
                _ => break (decision, twins),
            }
        };
        let commits = self.commits(&landing, twins.as_ref(), selection)?;
        Ok(Plan { commits, held, divisions, selection: selection.clone() })
    }
}
