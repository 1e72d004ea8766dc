//! Switches definitions in their files on request, apart from any commit.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Definition;
use crate::workspace::FileChange;
use crate::{private_file, splice};

/// The file at `path` with these definitions, which are all in it, switched.
pub fn rewritten(path: &str, definitions: &[&Definition]) -> Result<FileChange> {
    let before = definitions.first().context("no definition is given")?.site.name.file_text();
    let after = splice::apply(before, definitions.iter().flat_map(|definition| &definition.splices))?;
    Ok(FileChange { path: path.to_owned(), before: Some(before.into()), after: Some(after.into()) })
}

/// The file at `path` with a twin beside each of these definitions, which are all in it, under the given id.
pub fn with_twins(path: &str, twins: &[(String, &Definition)]) -> Result<FileChange> {
    let before = twins.first().context("no definition is given")?.1.site.name.file_text();
    let addition = |(id, definition): &(String, &Definition)| {
        definition.twin_splice(id).with_context(|| format!("{} cannot be copied as `{id}`", definition.place))
    };
    let after = splice::apply(before, &twins.iter().map(addition).collect::<Result<Vec<_>>>()?)?;
    Ok(FileChange { path: path.to_owned(), before: Some(before.into()), after: Some(after.into()) })
}

/// Replaces an export, which may lie outside the repository, in one step and with its mode kept.
pub fn write_export(file: &Path, change: &FileChange) -> Result<()> {
    let write = || {
        let file = file.canonicalize()?;
        let permissions = file.metadata()?.permissions();
        ensure!(!permissions.readonly(), "it is read-only");
        ensure!(Some(&*fs::read_to_string(&file)?) == change.before.as_deref(), "it was edited since it was read");
        private_file::write(&file, change.text())?;
        Ok(fs::set_permissions(&file, permissions)?)
    };
    write().with_context(|| format!("cannot write {}", change.path))
}
