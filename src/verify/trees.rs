//! The two copies of the repository that are loaded, and where their DAGs are.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::git::Git;
use crate::workspace::{Workspace, file_name, folders_above};

/// Both copies, in a folder that goes when this does.
pub struct Trees {
    pub base: String,
    pub(super) folder: PathBuf,
    _temporary: tempfile::TempDir,
}

impl Trees {
    /// `base` defaults to the commit before the migration's first, or HEAD if there is none.
    pub fn make(workspace: &Workspace, base: Option<&str>) -> Result<Self> {
        let git = Git::require(workspace.root())?;
        let base = match (base, git.log()?.first()) {
            (Some(base), _) => git.resolve(base)?,
            (None, Some(first)) => git.resolve(&format!("{}^", first.id))?,
            (None, None) => git.resolve("HEAD")?,
        };
        let temporary = tempfile::Builder::new().prefix("clickshift-verify-").tempdir()?;
        let folder = temporary.path().canonicalize()?;
        copy(workspace, &git, &base, &folder).context("cannot make temporary copies of the repository")?;
        Ok(Self { base, folder, _temporary: temporary })
    }

    pub fn before(&self) -> PathBuf {
        self.folder.join("before")
    }
}

fn copy(workspace: &Workspace, git: &Git, base: &str, folder: &Path) -> Result<()> {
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
