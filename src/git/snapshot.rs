//! The files of a commit: which of them it changed, what they hold, and a copy of them all.

use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use git2::{FileMode, Oid, TreeWalkMode, TreeWalkResult};

use super::{Git, blob_in, program};
use crate::workspace::decode;

impl Git {
    /// The id of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let commit = self.repository.revparse_single(revision).and_then(|object| object.peel_to_commit());
        let commit = commit.ok().with_context(|| format!("{revision} is not a commit of this repository"))?;
        Ok(commit.id().to_string())
    }

    /// Writes the regular files that the workspace had in `commit` into `folder`.
    pub fn export(&self, commit: &str, folder: &Path) -> Result<()> {
        let mut tree = self.repository.find_commit(commit.parse()?)?.tree()?;
        if !self.prefix.is_empty() {
            let entry = tree.get_path(Path::new(&self.prefix));
            let entry = entry.ok().with_context(|| format!("{} does not exist in {commit:.7}", self.prefix))?;
            tree = self.repository.find_tree(entry.id())?;
        }
        let mut files = Vec::new();
        tree.walk(TreeWalkMode::PreOrder, |parent, entry| {
            if [FileMode::Blob, FileMode::BlobExecutable].map(i32::from).contains(&entry.filemode()) {
                files.push((format!("{parent}{}", String::from_utf8_lossy(entry.name_bytes())), entry.id()));
            }
            TreeWalkResult::Ok
        })?;
        files.retain(|(path, _)| Path::new(path).components().all(|part| matches!(part, Component::Normal(_))));
        let latest = self.head()?.tree()?;
        for (path, blob) in files {
            let target = folder.join(&path);
            fs::create_dir_all(target.parent().unwrap_or(folder))?;
            let name = self.tracked_name(&path);
            // Running the filter would make LFS download what is already here.
            let is_at_hand =
                self.is_filtered(&name) && blob_in(&latest, &name) == Some(blob) && self.top.join(&name).is_file();
            fs::write(target, if is_at_hand { fs::read(self.top.join(&name))? } else { self.contents(blob, &name)? })?;
        }
        Ok(())
    }

    /// The Python files with uncommitted changes, each as the latest commit has it.
    pub fn committed_versions(&self) -> Result<Vec<(String, String)>> {
        let head = self.head()?;
        let version = |name: &String| Some((self.workspace_path(name)?.to_owned(), self.text_at(&head, name).ok()??));
        Ok(self.uncommitted_python()?.iter().filter_map(version).collect())
    }

    /// What a file of the workspace held in `commit`.
    pub fn text_in(&self, commit: &str, path: &str) -> Result<Option<String>> {
        self.text_at(&self.repository.find_commit(commit.parse()?)?, &self.tracked_name(path))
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
        let text = decode(name, &self.contents(blob, name)?);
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
