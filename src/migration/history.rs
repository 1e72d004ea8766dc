//! What has been applied so far, rebuilt from git and `clickshift.toml`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Migration;
use super::message::trailer;
use crate::git::{self, Git};

pub struct History {
    /// Oldest first; none outside a git repository.
    pub commits: Vec<git::Commit>,
    /// Accepted assumptions: the id, then where the answer came from.
    pub assumptions: BTreeMap<String, String>,
    /// What to deploy, in order, for these commits.
    pub deploy: Vec<String>,
}

impl Migration {
    pub fn history(&self) -> Result<History> {
        let commits = Git::open(self.workspace.root())?.map(|git| git.log()).transpose()?.unwrap_or_default();
        let mut assumptions = self.config.assumed.clone();
        for commit in &commits {
            for (_, id) in commit.trailers.iter().filter(|(key, _)| key == trailer::ASSUMES) {
                assumptions.entry(id.clone()).or_insert_with(|| format!("accepted in {}", commit.short_id()));
            }
        }
        let deploy = self.deploy_order(commits.iter().flat_map(|commit| &commit.trailers), &[]);
        Ok(History { commits, assumptions, deploy })
    }
}
