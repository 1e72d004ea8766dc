//! Decides which of the selected changes can land now.

use anyhow::Result;

use super::{Commit, Division, Migration, Selection};
use crate::uses::Risk;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub commits: Vec<Commit>,
    /// Selected changes that no commit holds.
    pub held: Vec<Held>,
    /// When there are any, ask the user for a `Split`.
    pub divisions: Vec<Division>,
    /// What to deploy, in order.
    pub deploy: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Held {
    /// Its index in `Migration::changes`.
    pub change: usize,
    pub reason: String,
}

impl Migration {
    pub fn plan(&self, selection: &Selection) -> Result<Plan> {
        let lands = |&index: &usize| {
            selection.changes.contains(&self.changes[index].key) && self.changes[index].risk != Risk::Manual
        };
        let landing: Vec<_> = (0..self.changes.len()).filter(lands).collect();
        Ok(Plan { commits: self.commits(&landing, selection.commit_per)?, ..Plan::default() })
    }
}
