//! A record of the files that are about to change, from which any later run can finish or take back the work.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::index::{LockedIndex, remove_if_present};
use super::{CommitWriter, Git, blob_in};
use crate::private_file;
use crate::workspace::{FileChange, Workspace, decode, folder_of, join};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    format: u32,
    head: String,
    /// The folder that the paths start from, relative to the top of the repository.
    prefix: String,
    files: Vec<JournalEntry>,
}

/// `None` stands for a file that does not exist.
#[derive(Serialize, Deserialize)]
pub struct JournalEntry {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl JournalEntry {
    fn on_disk(&self, workspace: &Workspace) -> Option<String> {
        decode(&self.path, &fs::read(workspace.root().join(&self.path)).ok()?)
    }
}

fn location(git: &Git) -> PathBuf {
    git.state_dir().join("journal.json")
}

pub fn exists(git: &Git) -> bool {
    location(git).exists()
}

impl Journal {
    pub fn begin(git: &Git, prefix: &str, files: Vec<JournalEntry>) -> Result<Self> {
        let journal = Self { format: FORMAT, head: git.head()?.id().to_string(), prefix: prefix.to_owned(), files };
        private_file::write(&location(git), &serde_json::to_string(&journal)?)?;
        Ok(journal)
    }

    pub fn end(git: &Git) -> Result<()> {
        remove_if_present(&location(git))
    }

    pub fn write_files(&self, workspace: &Workspace) -> Result<()> {
        replace(workspace, self.files.iter().map(|file| (&file.path, file.before.clone(), &file.after)))
    }

    /// Settles the journal of an interrupted run, if there is one, and says how.
    pub fn recover(writer: &CommitWriter) -> Result<Option<String>> {
        let path = location(writer.git);
        if !path.exists() {
            return Ok(None);
        }
        let unreadable = || format!("cannot read {}: check `git status`, then delete that file", path.display());
        let journal: Self = serde_json::from_slice(&fs::read(&path)?).with_context(unreadable)?;
        ensure!(journal.format == FORMAT, "an interrupted run of a newer clickshift is pending: run that version");
        let workspace = Workspace::open(&writer.git.top.join(&journal.prefix))?;
        let outcome = journal.settle(writer, &workspace, false)?;
        Ok(Some(format!("An earlier run was interrupted; {outcome}.")))
    }

    /// Brings the files and the index in line with HEAD, whether or not it has moved. A file that holds neither
    /// version is someone's work and stays, unless `hooks_ran` just now: then it is copied aside and put back too.
    pub fn settle(&self, writer: &CommitWriter, workspace: &Workspace, hooks_ran: bool) -> Result<String> {
        let git = writer.git;
        self.remove_partial_files(workspace)?;
        let (old, new) = (git.repository.find_commit(self.head.parse()?)?.tree()?, git.head()?.tree()?);
        let names = self.files.iter().map(|file| (file, join(&self.prefix, &file.path)));
        let committed: Vec<_> = names.filter(|(_, name)| blob_in(&old, name) != blob_in(&new, name)).collect();
        let outcome = if committed.is_empty() {
            self.put_files_back(git, workspace, hooks_ran)?
        } else {
            let untouched = committed.into_iter().filter(|(file, _)| file.on_disk(workspace) == file.after);
            let names: Vec<_> = untouched.map(|(_, name)| name).collect();
            let draft = LockedIndex::begin(writer, git.staging_needs_program(&names))?;
            draft.stage(&names)?;
            draft.publish()?;
            "its last commit is complete".to_owned()
        };
        Self::end(git)?;
        Ok(outcome)
    }

    fn put_files_back(&self, git: &Git, workspace: &Workspace, hooks_ran: bool) -> Result<String> {
        let mut outcome = "the files of the unfinished commit are as they were before".to_owned();
        let mut restores = Vec::new();
        for file in &self.files {
            let now = file.on_disk(workspace);
            if now == file.before {
                continue;
            }
            if now != file.after && !hooks_ran {
                outcome += &format!(", except {}, which was edited since and is left alone", file.path);
                continue;
            }
            if let Some(text) = now.as_ref().filter(|_| now != file.after) {
                let copy = git.state_dir().join("set-aside").join(&file.path);
                private_file::write(&copy, text)?;
                outcome += &format!("; {} was changed meanwhile, and that version is in {}", file.path, copy.display());
            }
            restores.push((&file.path, now, &file.before));
        }
        replace(workspace, restores.into_iter())?;
        Ok(outcome)
    }

    /// Removes what `Workspace::write` had not yet renamed into place.
    fn remove_partial_files(&self, workspace: &Workspace) -> Result<()> {
        let folders: std::collections::BTreeSet<_> = self.files.iter().map(|file| folder_of(&file.path)).collect();
        let entries = folders.iter().flat_map(|folder| fs::read_dir(workspace.root().join(folder))).flatten().flatten();
        let is_partial = |name: &str| {
            let suffix = name.strip_prefix(".clickshift-");
            suffix.is_some_and(|suffix| suffix.len() == 6 && suffix.chars().all(char::is_alphanumeric))
        };
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_partial))
            .try_for_each(|entry| remove_if_present(&entry.path()))
    }
}

/// Takes each path from one content to another.
fn replace<'a>(
    workspace: &Workspace,
    files: impl Iterator<Item = (&'a String, Option<String>, &'a Option<String>)>,
) -> Result<()> {
    let (mut changes, mut deleted) = (Vec::new(), Vec::new());
    for (path, from, to) in files {
        match to {
            Some(to) => changes.push(FileChange {
                path: path.clone(),
                before: from.map(Into::into),
                after: Some(to.as_str().into()),
            }),
            None => deleted.push(workspace.root().join(path)),
        }
    }
    workspace.write(&changes)?;
    deleted.iter().try_for_each(|path| remove_if_present(path))
}
