//! The two copies of the repository that are loaded, and where their DAGs are.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::git::Git;
use crate::workspace::{Workspace, file_name, folders_above};

pub fn copy(workspace: &Workspace, git: &Git, base: &str, folder: &Path) -> Result<()> {
    let (before, after) = (folder.join("before"), folder.join("after"));
    [&before, &after].into_iter().try_for_each(fs::create_dir)?;
    git.export(base, &before)?;
    let is_repository = |folder: &str| !folder.is_empty() && workspace.root().join(folder).join(".git").exists();
    // Ignored files hold the real connections, which DAGs may read through dotenv.
    for path in workspace.files().iter().filter(|path| !workspace.is_git_ignored(path)) {
        // The base holds no files of a submodule, so both sides get today's.
        let in_submodule = folders_above(path).any(is_repository);
        for tree in [&after].into_iter().chain(in_submodule.then_some(&before)) {
            let target = tree.join(path);
            fs::create_dir_all(target.parent().unwrap_or(tree))?;
            fs::copy(workspace.root().join(path), target)?;
        }
    }
    Ok(())
}

/// The configured folder, else the outermost folders named `dags`. None means that the root itself is searched.
pub fn dags_folders<'a>(workspace: &'a Workspace, configured: Option<&'a str>) -> BTreeSet<&'a str> {
    let outermost = |path: &'a String| {
        let folder = folders_above(path).filter(|folder| file_name(folder) == "dags").last()?;
        (!folder.split('/').any(|part| part == "tests" || part == "test")).then_some(folder)
    };
    match configured {
        Some(folder) => BTreeSet::from([folder]),
        None => workspace.files().iter().filter(|path| path.ends_with(".py")).filter_map(outermost).collect(),
    }
}
