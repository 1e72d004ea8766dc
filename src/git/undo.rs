//! Takes back the migration's latest commit: by dropping it while it is ours alone, else by a new commit.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use git2::{MergeFileInput, Oid};
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffOp};

use super::journal::Entry;
use super::log::{ID_TRAILER, UNDO_TRAILER};
use super::writer::Landing;
use super::{Commit, Git, Message, Writer};
use crate::splice;
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Undone {
    pub commit: Commit,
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

impl Writer<'_> {
    /// `None` when no commit of the migration is left.
    pub fn undo(&self) -> Result<Option<Undone>> {
        let git = self.git;
        git.check_ready()?;
        let Some(commit) = git.log()?.pop() else { return Ok(None) };
        let refusal = format!("cannot undo {} ({})", commit.short_id(), commit.subject);
        let target = git.repository.find_commit(commit.id.parse()?)?;
        let files = git.reversal(&target).with_context(|| refusal.clone())?;
        let message = Message {
            subject: format!("Revert \"{}\"", commit.subject),
            body: format!("This reverts commit {}.", commit.id),
            trailers: vec![(UNDO_TRAILER.to_owned(), commit.trailer(ID_TRAILER).unwrap_or_default().to_owned())],
        };
        let drops = git.can_drop(&target)?;
        let landing = if drops { Landing::MoveTo(target.parent_id(0)?) } else { Landing::Commit(&message) };
        let head = self.land(&Workspace::open(&git.top)?, "", files, landing).with_context(|| refusal.clone())?;
        let head = head.with_context(|| format!("{refusal}: later commits have already taken its changes back"))?;
        Ok(Some(Undone { commit, reverted_by: (!drops).then(|| head.to_string()) }))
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

    /// The files as they are, and as they would be without `commit`.
    fn reversal(&self, commit: &git2::Commit) -> Result<Vec<Entry>> {
        let (parent, head) = (commit.parent(0)?, self.head()?);
        let (mut files, mut provided) = (Vec::new(), Vec::new());
        for name in self.names_changed_by(commit)? {
            let (old, new) = (self.text_at(&parent, &name)?, self.text_at(commit, &name)?);
            provided.extend(provided_names(&name, old.as_deref().unwrap_or(""), new.as_deref().unwrap_or("")));
            let latest = self.text_at(&head, &name)?;
            let reverted = match (&old, &new, &latest) {
                _ if latest == old => continue,
                _ if latest == new => old,
                (Some(old), Some(new), Some(latest)) => Some(revert_within(&name, old, new, latest)?),
                _ => bail!("a later commit changed {name}"),
            };
            let before = fs::read_to_string(self.top.join(&name)).ok();
            let after = match (reverted, &latest, &before) {
                (Some(reverted), Some(latest), Some(on_disk)) => Some(with_endings_of(on_disk, latest, &reverted)),
                (reverted, ..) => reverted,
            };
            files.push(Entry { path: name, before, after });
        }
        self.check_unused_since(commit.id(), &provided)?;
        Ok(files)
    }

    fn check_unused_since(&self, commit: Oid, provided: &[String]) -> Result<()> {
        let (then, now) = (self.repository.find_commit(commit)?.tree()?, self.head()?.tree()?);
        let mut options = git2::DiffOptions::new();
        let diff = self.repository.diff_tree_to_tree(Some(&then), Some(&now), Some(options.pathspec("*.py")?))?;
        let mut user = None;
        diff.print(git2::DiffFormat::Patch, |delta, _, line| {
            let text = String::from_utf8_lossy(line.content());
            if let Some(name) =
                words(&text).find(|word| line.origin() == '+' && provided.iter().any(|name| name == word))
            {
                user = delta.new_file().path().map(|path| format!("{} has since come to use {name}", path.display()));
            }
            true
        })?;
        user.map_or(Ok(()), |message| bail!(message))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// What code in other files could rely on: the functions that a module gained, or the provider that a manifest did.
fn provided_names(name: &str, old: &str, new: &str) -> Vec<String> {
    let offered = |text: &str| -> Vec<String> {
        if name.ends_with(".py") && !name.ends_with("setup.py") {
            text.lines().filter_map(|line| words(line.strip_prefix("def ")?).next()).map(str::to_owned).collect()
        } else {
            words(text).filter(|word| *word == "clickhousedb").map(str::to_owned).collect()
        }
    };
    let known = offered(old);
    offered(new).into_iter().filter(|word| !known.contains(word)).collect()
}

/// `latest` without the change from `old` to `new`.
fn revert_within(name: &str, old: &str, new: &str, latest: &str) -> Result<String> {
    let [mut ancestor, mut ours, mut theirs] = std::array::from_fn(|_| MergeFileInput::new());
    let merged = git2::merge_file(
        ancestor.content(new.as_bytes()),
        ours.content(latest.as_bytes()),
        theirs.content(old.as_bytes()),
        None,
    )?;
    ensure!(merged.is_automergeable(), "a later commit changed the same lines of {name}");
    let merged = String::from_utf8(merged.content().to_owned())?;
    if name.ends_with(".py") {
        let known: FxHashSet<_> = words(old).collect();
        let imports = new.lines().filter(|line| !merged.contains(line) && words(line).any(|word| word == "import"));
        let imported: FxHashSet<_> = imports.flat_map(words).filter(|word| !known.contains(word)).collect();
        if let Some(word) = words(&merged).find(|word| imported.contains(word)) {
            bail!("{name} has since come to use {word}");
        }
    }
    Ok(merged)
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
