//! Takes back the migration's latest commit: by dropping it while it is ours alone, else by a new commit.

use std::fs;

use anyhow::{Context, Result};
use similar::{Algorithm, DiffOp};

use super::journal::JournalEntry;
use super::log::{ID_TRAILER, UNDO_TRAILER};
use super::reversal::Reversal;
use super::writer::Landing;
use super::{CommitMessage, CommitWriter, Git, LoggedCommit};
use crate::splice;
use crate::workspace::{Workspace, decode};

#[derive(Clone, Debug)]
pub struct Undone {
    pub commit: LoggedCommit,
    /// The id of the commit that reverts it, or `None` if it was dropped from the branch.
    pub reverted_by: Option<String>,
}

impl std::fmt::Display for Undone {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (id, subject) = (self.commit.short_id(), &self.commit.subject);
        match &self.reverted_by {
            Some(revert) => write!(out, "Reverted {id} in {revert:.7}: {subject}"),
            None => write!(out, "Dropped {id}: {subject}"),
        }
    }
}

impl CommitWriter<'_> {
    /// `None` when no commit of the migration is left.
    pub fn undo(&self) -> Result<Option<Undone>> {
        self.git.check_ready()?;
        self.git.log()?.pop().map(|commit| self.take_back(&Workspace::open(&self.git.top)?, commit)).transpose()
    }

    /// Takes back every commit, newest first, unless any of them would be refused.
    pub fn undo_all(&self, mut report: impl FnMut(Undone)) -> Result<()> {
        let git = self.git;
        git.check_ready()?;
        let commits = git.log()?;
        self.committable("", &git.entries(git.reversal_of(&commits)?)?).context("cannot undo the migration")?;
        let workspace = Workspace::open(&git.top)?;
        commits.into_iter().rev().try_for_each(|commit| self.take_back(&workspace, commit).map(&mut report))
    }

    fn take_back(&self, workspace: &Workspace, commit: LoggedCommit) -> Result<Undone> {
        let git = self.git;
        let target = git.repository.find_commit(commit.id.parse()?)?;
        let files = git.entries(git.reversal_of(std::slice::from_ref(&commit))?)?;
        let message = CommitMessage {
            subject: format!("Revert \"{}\"", commit.subject),
            body: format!("This reverts commit {}.", commit.id),
            trailers: vec![(UNDO_TRAILER.to_owned(), commit.trailer(ID_TRAILER).unwrap_or_default().to_owned())],
        };
        let drops = git.can_drop(&target)?;
        let landing = if drops { Landing::MoveTo(target.parent_id(0)?) } else { Landing::Commit(&message) };
        let head = self.land(workspace, "", files, landing).with_context(|| refusal(&commit))?;
        let head =
            head.with_context(|| format!("{}: later commits have already taken its changes back", refusal(&commit)))?;
        Ok(Undone { commit, reverted_by: (!drops).then(|| head.to_string()) })
    }
}

impl Git {
    /// Whether `commit` is the tip, was made here, was not amended since, and is on no other branch, tag or remote.
    fn can_drop(&self, commit: &git2::Commit) -> Result<bool> {
        let (repository, id) = (&self.repository, commit.id());
        let made_here = |entry: git2::ReflogEntry| {
            entry.id_new() == id && entry.message_bytes().is_some_and(|message| message.starts_with(b"commit: "))
        };
        if self.head()?.id() != id || !repository.reflog("HEAD")?.iter().any(made_here) {
            return Ok(false);
        }
        let current = repository.head()?;
        for reference in repository.references()?.flatten() {
            let is_other = reference.name_bytes() != current.name_bytes() && reference.name_bytes() != b"refs/stash";
            let Some(tip) = reference.peel_to_commit().ok().filter(|_| is_other) else { continue };
            if tip.id() == id || repository.graph_descendant_of(tip.id(), id)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The files as they are on disk, and as `reversal` has them.
    fn entries(&self, reversal: Reversal) -> Result<Vec<JournalEntry>> {
        let entry = |(name, reverted): (String, Option<String>)| {
            let before = fs::read(self.top.join(&name)).ok().and_then(|bytes| decode(&name, &bytes));
            let after = match (reverted, self.text_at(&self.head()?, &name)?, &before) {
                (Some(reverted), Some(stored), Some(on_disk)) => Some(with_endings_of(on_disk, &stored, &reverted)),
                (reverted, ..) => reverted,
            };
            Ok(JournalEntry { path: name, before, after })
        };
        reversal.files.into_iter().map(entry).collect()
    }

    /// `commits` are oldest first.
    fn reversal_of(&self, commits: &[LoggedCommit]) -> Result<Reversal<'_>> {
        let mut reversal = Reversal::new(self)?;
        for commit in commits.iter().rev() {
            reversal.take_back(&self.repository.find_commit(commit.id.parse()?)?).with_context(|| refusal(commit))?;
        }
        Ok(reversal)
    }
}

fn refusal(commit: &LoggedCommit) -> String {
    format!("cannot undo {} ({})", commit.short_id(), commit.subject)
}

/// Takes `on_disk` from `stored` to `wanted`. Git may store other line endings than the file has, and those stay.
fn with_endings_of(on_disk: &str, stored: &str, wanted: &str) -> String {
    let [disk_lines, stored_lines, wanted_lines] =
        [on_disk, stored, wanted].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    if on_disk == stored || disk_lines.len() != stored_lines.len() {
        return wanted.to_owned();
    }
    let lines = |operation: &DiffOp| match operation {
        DiffOp::Equal { .. } => disk_lines[operation.old_range()].concat(),
        _ => wanted_lines[operation.new_range()].concat().replace("\r\n", "\n").replace('\n', splice::newline(on_disk)),
    };
    similar::capture_diff_slices(Algorithm::Myers, &stored_lines, &wanted_lines).iter().map(lines).collect()
}
