//! Writes a set of files so that each is whole, and none is written unless all can be.

use std::io::Write;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tempfile::TempPath;

use super::Workspace;

#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: String,
    /// What the file must hold now; `None` for a file that must not exist yet.
    pub before: Option<Arc<str>>,
    /// `None` for a file that is deleted.
    pub after: Option<Arc<str>>,
}

impl FileChange {
    /// The text after it, which is empty for a file that is deleted.
    pub fn text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    pub fn is_idle(&self) -> bool {
        self.before == self.after
    }
}

impl Workspace {
    /// Fails, with the cause, if `change` would overwrite something that the user has not seen or has protected.
    pub fn check_writable(&self, change: &FileChange) -> Result<()> {
        let (path, full) = (&change.path, self.root.join(&change.path));
        let folder = full.parent().context("a file has a folder")?;
        ensure!(folder.canonicalize().is_ok_and(|real| real == folder), "the folder of {path} is missing or is a link");
        match (fs::symlink_metadata(&full), &change.before) {
            (Err(error), None) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            (Err(error), _) => Err(error).with_context(|| format!("cannot read {path}")),
            (Ok(_), None) => anyhow::bail!("{path} already exists: scan again"),
            (Ok(metadata), Some(before)) => {
                ensure!(metadata.is_file(), "{path} is not a regular file");
                ensure!(!metadata.permissions().readonly(), "{path} is read-only: make it writable and try again");
                ensure!(self.on_disk(path)? == before.as_bytes(), "{path} was edited since its preview: scan again");
                Ok(())
            }
        }
    }

    pub fn write(&self, changes: &[FileChange]) -> Result<()> {
        changes.par_iter().map(|change| self.check_writable(change)).find_first(Result::is_err).transpose()?;
        let stage = |change: &FileChange| self.stage(change).with_context(|| format!("cannot write {}", change.path));
        let staged = changes.par_iter().map(stage).collect::<Result<Vec<_>>>()?;
        for (change, staged) in changes.iter().zip(staged) {
            let full = self.root.join(&change.path);
            let done = staged.map_or_else(|| fs::remove_file(&full), |staged| Ok(staged.persist(&full)?));
            done.with_context(|| format!("cannot replace {}", change.path))?;
        }
        Ok(())
    }

    /// Writes the new contents beside the file, so that a full disk shows before anything is replaced.
    fn stage(&self, change: &FileChange) -> io::Result<Option<TempPath>> {
        let Some(after) = &change.after else { return Ok(None) };
        let lacking = || io::Error::other("its encoding lacks a character of the new text");
        let (full, after) = (self.root.join(&change.path), self.encoding(change).encode(after).ok_or_else(lacking)?);
        let mut staged = tempfile::Builder::new()
            .prefix(".clickshift-")
            .make_in(full.parent().unwrap_or(&self.root), |path| fs::File::create_new(path))?;
        if change.before.is_some() {
            staged.as_file().set_permissions(fs::metadata(&full)?.permissions())?;
        }
        staged.write_all(&after)?;
        Ok(Some(staged.into_temp_path()))
    }
}
