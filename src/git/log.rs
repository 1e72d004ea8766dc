//! The migration's commits, found by their trailers, so that a rebase or another clone tells the same story.

use std::path::Path;

use anyhow::{Context, Result};
use git2::{Oid, Sort};
use rustc_hash::FxHashSet;

use super::{Git, blob_in, program};

pub const ID_TRAILER: &str = "Clickshift-Id";
pub const UNDO_TRAILER: &str = "Clickshift-Undoes";

#[derive(Clone, Debug)]
pub struct Commit {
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

impl Commit {
    pub fn short_id(&self) -> &str {
        &self.id[..7]
    }

    /// The connections whose code this commit moved to a second id: the old id, then the new.
    pub fn twins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.trailers.iter().filter(|(key, _)| key == "Clickshift-Twin").filter_map(|(_, ids)| ids.split_once(" -> "))
    }

    pub fn trailer(&self, key: &str) -> Option<&str> {
        self.trailers.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

impl Git {
    /// The migration's commits that touch this workspace and have not been undone, oldest first.
    pub fn log(&self) -> Result<Vec<Commit>> {
        self.log_among(usize::MAX, Sort::TOPOLOGICAL | Sort::TIME)
    }

    /// As `log`, among the latest `limit` commits. Unsorted, the walk reads no more than those.
    pub fn recent_log(&self, limit: usize) -> Result<Vec<Commit>> {
        self.log_among(limit, Sort::NONE)
    }

    fn log_among(&self, limit: usize, order: Sort) -> Result<Vec<Commit>> {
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

    /// What `commit` did to each of its files.
    pub fn versions(&self, commit: &Commit) -> Result<Vec<FileVersions>> {
        let after = self.repository.find_commit(commit.id.parse()?)?;
        let before = after.parent(0)?;
        let versions = |path: &String| {
            let name = self.tracked_name(path);
            let (before, after) = (self.text_at(&before, &name)?, self.text_at(&after, &name)?);
            Ok(FileVersions { path: path.clone(), before, after })
        };
        commit.files.iter().map(versions).collect()
    }

    fn describe(&self, commit: &git2::Commit, message: &str) -> Result<Commit> {
        let trailers = git2::message_trailers_strs(message)?;
        let (subject, rest) = message.trim_end().split_once('\n').unwrap_or((message, ""));
        let names = self.names_changed_by(commit)?;
        Ok(Commit {
            id: commit.id().to_string(),
            subject: subject.to_owned(),
            body: rest.rsplit_once("\n\n").map_or("", |(body, _)| body.trim()).to_owned(),
            trailers: trailers.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
            time: commit.author().when().seconds(),
            files: names.iter().filter_map(|name| self.workspace_path(name)).map(str::to_owned).collect(),
        })
    }

    pub(super) fn names_changed_by(&self, commit: &git2::Commit) -> Result<Vec<String>> {
        self.names_changed_between(&commit.parent(0)?, commit)
    }

    pub(super) fn names_changed_between(&self, before: &git2::Commit, after: &git2::Commit) -> Result<Vec<String>> {
        let diff = self.repository.diff_tree_to_tree(Some(&before.tree()?), Some(&after.tree()?), None)?;
        Ok(diff
            .deltas()
            .filter_map(|delta| delta.new_file().path().and_then(Path::to_str).map(str::to_owned))
            .collect())
    }

    pub(super) fn text_at(&self, commit: &git2::Commit, name: &str) -> Result<Option<String>> {
        let Some(blob) = blob_in(&commit.tree()?, name) else { return Ok(None) };
        let text = String::from_utf8(self.contents(blob, name)?);
        text.map(Some).with_context(|| format!("{name} is not UTF-8 in {:.7}", commit.id().to_string()))
    }

    /// A stored file as the user knows it, decrypted or fetched if a filter applies.
    pub(super) fn contents(&self, blob: Oid, name: &str) -> Result<Vec<u8>> {
        if self.is_filtered(name) {
            return program::run(self.program().args([
                "cat-file",
                "--filters",
                &format!("--path={name}"),
                &blob.to_string(),
            ]));
        }
        Ok(self.repository.find_blob(blob)?.content().to_owned())
    }
}
