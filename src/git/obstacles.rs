//! Why a file cannot go into one of our commits.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use git2::{IndexEntryExtendedFlag, IndexEntryFlag, StatusOptions};
use rustc_hash::FxHashSet;

use super::{Git, blob_in, program};
use crate::workspace::folders_above;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Staged or unstaged work, which a commit would sweep in.
    Uncommitted,
    Untracked,
    /// `Writer::commit` writes such a file and leaves it out of the commit.
    Ignored,
    /// Inside the submodule or nested repository in this folder.
    OtherRepository(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let path = &self.path;
        match &self.reason {
            Reason::Uncommitted => write!(out, "{path} has uncommitted changes: commit them first"),
            Reason::Untracked => write!(out, "{path} is not tracked by git: commit it first"),
            Reason::Ignored => write!(out, "{path} is ignored by git, so it is never committed"),
            Reason::OtherRepository(folder) => {
                write!(out, "{path} belongs to the repository in {folder}: run clickshift there")
            }
        }
    }
}

impl Git {
    /// Those of `paths` that cannot be committed. A path that does not exist yet can be, unless git ignores it.
    pub fn obstacles<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<Vec<Obstacle>> {
        let paths: Vec<_> = paths.into_iter().collect();
        let names: Vec<_> = paths.iter().map(|path| self.tracked_name(path)).collect();
        let found = paths.iter().zip(self.reasons(&names)?);
        Ok(found.filter_map(|(path, reason)| Some(Obstacle { path: (*path).to_owned(), reason: reason? })).collect())
    }

    pub(super) fn reasons(&self, names: &[String]) -> Result<Vec<Option<Reason>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let tree = self.head()?.tree()?;
        let changed = match self.staging_needs_program(names) {
            true => self.changed_by_program(names)?,
            false => self.changed(names)?,
        };
        let reason = |name: &String| {
            let is_repository = |folder: &&str| !folder.is_empty() && self.top.join(folder).join(".git").exists();
            Ok(if let Some(folder) = folders_above(name).find(is_repository) {
                Some(Reason::OtherRepository(self.workspace_path(folder).unwrap_or(folder).to_owned()))
            } else if changed.contains(name) {
                Some(Reason::Uncommitted)
            } else if blob_in(&tree, name).is_some() {
                None
            } else if self.repository.is_path_ignored(name)? {
                Some(Reason::Ignored)
            } else {
                self.top.join(name).symlink_metadata().is_ok().then_some(Reason::Untracked)
            })
        };
        names.iter().map(reason).collect()
    }

    /// The Python files that are untracked, ignored or edited, outside ignored folders and installed packages.
    pub(super) fn uncommitted_python(&self) -> Result<Vec<String>> {
        const PATTERN: &str = "*.py";
        let mut names = if self.repository.index().is_ok() {
            let mut options = StatusOptions::new();
            options.include_untracked(true).recurse_untracked_dirs(true).include_ignored(true);
            options.exclude_submodules(true).pathspec(PATTERN)?;
            self.listed(&mut options)?
        } else {
            program::status(self.program(), ["--untracked-files=all", "--ignored=matching", "--", PATTERN])?
        };
        names.retain(|name| !name.contains("site-packages/") && self.top.join(name).is_file());
        Ok(names)
    }

    /// The tracked files of the workspace that differ from the latest commit.
    pub fn edited_files(&self) -> Result<Vec<String>> {
        let names = match self.repository.index() {
            Ok(_) => self.listed(StatusOptions::new().exclude_submodules(true))?,
            Err(_) => program::status(self.program(), ["--untracked-files=no"])?,
        };
        Ok(names.iter().filter_map(|name| self.workspace_path(name)).map(str::to_owned).collect())
    }

    fn listed(&self, options: &mut StatusOptions) -> Result<Vec<String>> {
        self.repository.index()?.read(true)?;
        // By default libgit2 refreshes the index, under a lock that no later run could know for ours after a kill.
        let statuses = self.repository.statuses(Some(options.update_index(false)))?;
        Ok(statuses.iter().map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned()).collect())
    }

    /// Tracked files that differ from HEAD, or whose changes the user has told git to overlook.
    fn changed(&self, names: &[String]) -> Result<FxHashSet<String>> {
        let mut options = StatusOptions::new();
        options.disable_pathspec_match(true).exclude_submodules(true);
        for name in names {
            options.pathspec(name)?;
        }
        let (differing, index) = (self.listed(&mut options)?, self.repository.index()?);
        let overlooked = |name: &&String| {
            index.get_path(Path::new(name), 0).is_some_and(|entry| {
                IndexEntryFlag::from_bits_truncate(entry.flags).is_valid()
                    || IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
            })
        };
        Ok(differing.into_iter().chain(names.iter().filter(overlooked).cloned()).collect())
    }

    fn changed_by_program(&self, names: &[String]) -> Result<FxHashSet<String>> {
        let options = std::iter::once("--untracked-files=no".to_owned());
        let differing = program::status(self.program(), options.chain(program::exactly(names)))?;
        let flags = program::run(self.program().args(["ls-files", "-v", "-z"]).args(program::exactly(names)))?;
        let flags = String::from_utf8_lossy(&flags);
        let overlooked = flags.split('\0').filter(|record| !record.starts_with('H')).filter_map(|line| line.get(2..));
        Ok(differing.into_iter().chain(overlooked.map(str::to_owned)).collect())
    }
}
