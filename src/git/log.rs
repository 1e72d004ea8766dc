//! The migration's commits, found by their trailers, so that a rebase or another clone tells the same story.

use anyhow::Result;
use git2::Sort;
use rustc_hash::FxHashSet;

use super::Git;

pub const ID_TRAILER: &str = "Clickshift-Id";
pub const UNDO_TRAILER: &str = "Clickshift-Undoes";
pub const TWIN_TRAILER: &str = "Clickshift-Twin";
pub const TWIN_ARROW: &str = " -> ";

#[derive(Clone, Debug)]
pub struct LoggedCommit {
    pub id: String,
    pub subject: String,
    /// Without the trailers.
    pub body: String,
    pub trailers: Vec<(String, String)>,
    pub author: String,
    /// Seconds since 1970.
    pub time: i64,
    pub files: Vec<String>,
}

/// A file on both sides of a commit; `None` where it does not exist. The text may hold secrets.
#[derive(Clone, Debug)]
pub struct FileVersions {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl LoggedCommit {
    pub fn short_id(&self) -> &str {
        &self.id[..7]
    }

    /// The connections whose code this commit moved to a second id: the old id, then the new.
    pub fn twins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.trailers.iter().filter(|(key, _)| key == TWIN_TRAILER).filter_map(|(_, ids)| ids.split_once(TWIN_ARROW))
    }

    pub fn trailer(&self, key: &str) -> Option<&str> {
        self.trailers.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

impl Git {
    /// The migration's commits that touch this workspace and have not been undone, oldest first.
    pub fn log(&self) -> Result<Vec<LoggedCommit>> {
        self.log_among(usize::MAX, Sort::TOPOLOGICAL | Sort::TIME)
    }

    /// As `log`, among the latest `limit` commits. Unsorted, the walk reads no more than those.
    pub fn recent_log(&self, limit: usize) -> Result<Vec<LoggedCommit>> {
        self.log_among(limit, Sort::NONE)
    }

    fn log_among(&self, limit: usize, order: Sort) -> Result<Vec<LoggedCommit>> {
        let Ok(head) = self.head() else { return Ok(Vec::new()) };
        let mut walk = self.repository.revwalk()?;
        walk.set_sorting(order)?;
        walk.push(head.id())?;
        let (mut commits, mut undone) = (Vec::new(), FxHashSet::default());
        for id in walk.take(limit) {
            let commit = self.repository.find_commit(id?)?;
            let message = String::from_utf8_lossy(commit.message_bytes());
            if undone.contains(&commit.id().to_string()) {
                continue;
            }
            let reverted = message.lines().filter_map(|line| line.strip_prefix("This reverts commit "));
            undone.extend(reverted.map(|rest| rest.trim_end_matches('.').to_owned()));
            if !message.contains(ID_TRAILER) || commit.parent_count() != 1 {
                continue;
            }
            let described = self.describe(&commit, &message)?;
            if let Some(target) = described.trailer(UNDO_TRAILER) {
                undone.insert(target.to_owned());
            } else if described.trailer(ID_TRAILER).is_some_and(|id| !undone.contains(id)) {
                commits.push(described);
            }
        }
        commits.retain(|commit| !commit.files.is_empty());
        commits.reverse();
        Ok(commits)
    }

    /// Of a revision such as `HEAD` or `ID~1`, if there is one.
    pub fn short_id_of(&self, revision: &str) -> Option<String> {
        Some(self.repository.revparse_single(revision).ok()?.id().to_string()[..7].to_owned())
    }

    /// The files of this workspace that differ between `commit` and the latest one.
    pub fn files_changed_since(&self, commit: &LoggedCommit) -> Result<Vec<String>> {
        let names = self.names_changed_between(&self.repository.find_commit(commit.id.parse()?)?, &self.head()?)?;
        Ok(names.iter().filter_map(|name| self.workspace_path(name)).map(str::to_owned).collect())
    }

    /// What `commit` did to each of its files.
    pub fn versions(&self, commit: &LoggedCommit) -> Result<Vec<FileVersions>> {
        let after = self.repository.find_commit(commit.id.parse()?)?;
        let before = after.parent(0)?;
        let versions = |path: &String| {
            let name = self.tracked_name(path);
            let (before, after) = (self.text_at(&before, &name)?, self.text_at(&after, &name)?);
            Ok(FileVersions { path: path.clone(), before, after })
        };
        commit.files.iter().map(versions).collect()
    }

    fn describe(&self, commit: &git2::Commit, message: &str) -> Result<LoggedCommit> {
        let trailers = git2::message_trailers_strs(message)?;
        let (subject, rest) = message.trim_end().split_once('\n').unwrap_or((message, ""));
        let names = self.names_changed_by(commit)?;
        Ok(LoggedCommit {
            id: commit.id().to_string(),
            subject: subject.to_owned(),
            body: rest.rsplit_once("\n\n").map_or("", |(body, _)| body.trim()).to_owned(),
            trailers: trailers.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
            time: commit.author().when().seconds(),
            files: names.iter().filter_map(|name| self.workspace_path(name)).map(str::to_owned).collect(),
        })
    }
}
