//! What files would hold after some changes, without a plan. Results hold passwords in clear: show them through `secrets`.

use anyhow::Result;

use super::{Change, Kind, Migration};
use crate::uses::{Edit, Risk};
use crate::workspace::FileChange;

impl Migration {
    /// Every file that this one change edits. A manual change edits none.
    pub fn preview(&self, change: &Change) -> Result<Vec<FileChange>> {
        let mut files = self.code.render(&self.workspace, self.edits(change))?;
        // The plugin is never removed before the provider is there.
        for file in files.iter_mut().filter(|_| change.kind == Kind::Uninstall) {
            let installs = || self.changes.iter().filter(|it| it.kind == Kind::Install && it.is_applicable());
            if let Some(installed) = self.preview_file(&file.path, installs())? {
                let both = self.preview_file(&file.path, installs().chain([change]))?;
                (file.before, file.after) = (installed.after, both.and_then(|both| both.after));
            }
        }
        Ok(files)
    }

    /// One file under a set of changes, if they edit it.
    pub fn preview_file<'a>(
        &'a self,
        path: &str,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Result<Option<FileChange>> {
        let here = changes.into_iter().filter(|change| change.paths.contains(path));
        let edits = here.flat_map(|change| self.edits(change)).filter(|edit| edit.path == path);
        Ok(self.code.render(&self.workspace, edits)?.into_iter().find(|file| file.path == path))
    }

    pub(super) fn edits<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = &'a Edit> {
        let rewrites = self.findings_of(change).filter_map(|finding| finding.usage.verdict.rewrite());
        rewrites.filter(|_| change.risk != Risk::Manual).flat_map(|rewrite| &rewrite.edits)
    }
}
