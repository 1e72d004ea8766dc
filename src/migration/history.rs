//! What has been applied so far, rebuilt from git and `clickshift.toml`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::message::{question_in, trailer};
use super::{Config, Key, Migration};
use crate::git::{self, Git};
use crate::question::Question;
use crate::uses::ConnectionId;

pub struct AppliedHistory {
    /// Oldest first; none outside a git repository.
    pub commits: Vec<git::LoggedCommit>,
    /// Accepted assumptions: the id, then where the answer came from.
    pub assumptions: BTreeMap<String, String>,
    /// What each of them asked, where that can be told.
    pub questions: BTreeMap<String, String>,
}

/// How far back a scan looks, so that a long history costs it nothing.
pub(super) const RECENT_COMMITS: usize = 300;

/// The connections that the migration has moved tasks to. A `common.sql` task does not say that it is ClickHouse's.
pub(super) fn moved_connections(git: Option<&Git>, config: &Config) -> BTreeSet<ConnectionId> {
    let commits = git.and_then(|git| git.recent_log(RECENT_COMMITS).ok()).unwrap_or_default();
    let moved = commits.iter().flat_map(|commit| &commit.trailers).flat_map(|(key, value)| match key.as_str() {
        trailer::MOVES if value != trailer::ANY_CONNECTION => vec![value.as_str()],
        trailer::TWIN => value.split(trailer::TWIN_ARROW).collect(),
        _ => Vec::new(),
    });
    let confirmed = config.dismissed.keys().filter_map(Key::connection_id);
    moved.chain(confirmed).map(|id| ConnectionId::Named(id.to_owned())).collect()
}

impl Migration {
    pub(super) fn logged_commits(&self) -> Result<Vec<git::LoggedCommit>> {
        Ok(Git::open(self.workspace.root())?.map(|git| git.log()).transpose()?.unwrap_or_default())
    }

    pub fn history(&self) -> Result<AppliedHistory> {
        let commits = self.logged_commits()?;
        let mut assumptions = self.config.assumed.clone();
        for commit in &commits {
            for (_, id) in commit.trailers.iter().filter(|(key, _)| key == trailer::ASSUMES) {
                assumptions.entry(id.clone()).or_insert_with(|| format!("accepted in {}", commit.short_id()));
            }
        }
        let question = |id: &String| {
            let as_asked = commits.iter().rev().find_map(|commit| question_in(&commit.body, id));
            let text = as_asked.or_else(|| Some(Question::of_id(id, |path| self.workspace.contains(path))?.text()));
            let in_uses = || self.findings.iter().flat_map(|it| it.usage.verdict.assumptions()).find(|it| it.id == *id);
            Some((id.clone(), text.or_else(|| Some(in_uses()?.question.clone()))?))
        };
        let questions = assumptions.keys().filter_map(question).collect();
        Ok(AppliedHistory { commits, assumptions, questions })
    }
}
