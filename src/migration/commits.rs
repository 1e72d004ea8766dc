//! Cuts the changes that land into commits, each of which leaves every DAG importable.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{CommitPer, Migration};
use crate::uses::Edit;
use crate::workspace::FileChange;

#[derive(Clone, Debug)]
pub struct Commit {
    /// Subject and body, which the user may edit. The trailers are added when it is applied.
    pub message: String,
    pub step: u8,
    /// Indices in `Migration::changes`.
    pub changes: Vec<usize>,
    /// Against the commit before. They hold passwords in clear: show them through `secrets`.
    pub files: Vec<FileChange>,
}

impl Migration {
    pub(super) fn commits(&self, landing: &[usize], per: CommitPer) -> Result<Vec<Commit>> {
        let place = |index: usize| (self.changes[index].kind, self.changes[index].step);
        let mut ordered = landing.to_vec();
        ordered.sort_by_key(|&index| place(index));
        let mut landed = FxHashMap::<&str, Vec<&Edit>>::default();
        let mut contents = FxHashMap::<String, Arc<str>>::default();
        let mut commits = Vec::new();
        for changes in ordered.chunk_by(|&a, &b| per == CommitPer::Step && place(a) == place(b)) {
            let mut touched = std::collections::BTreeSet::new();
            for edit in changes.iter().flat_map(|&index| self.edits(&self.changes[index])) {
                landed.entry(&edit.path).or_default().push(edit);
                touched.insert(edit.path.as_str());
            }
            let mut files =
                self.code.render(&self.workspace, touched.iter().flat_map(|path| &landed[path]).copied())?;
            for file in &mut files {
                file.before = contents.insert(file.path.clone(), file.after.clone()).or(file.before.take());
            }
            files.retain(|file| file.before.as_ref() != Some(&file.after));
            let step = self.changes[changes[0]].step;
            let message = self.steps[usize::from(step) - 1].title.to_owned();
            commits.push(Commit { message, step, changes: changes.to_vec(), files });
        }
        Ok(commits)
    }
}
