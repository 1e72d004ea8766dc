//! Which paths git ignores.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The patterns that apply in one folder.
#[derive(Clone, Default)]
pub struct IgnoreRules {
    /// One for each file of patterns, the weakest first. Outside a git repository there are none.
    files: Vec<Arc<Gitignore>>,
}

impl IgnoreRules {
    /// Those that `folder` inherits.
    pub fn above(folder: &Path) -> Self {
        let Some(parent) = folder.parent() else { return Self::default() };
        Self::above(parent).within(parent, |name| parent.join(name).exists())
    }

    /// Those of `folder`, given its parent's. `has` tells whether it has an entry of some name.
    pub fn within(&self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        // A repository inside another one inherits nothing.
        let mut files = if has(".git") { of_repository(folder) } else { self.files.clone() };
        if !files.is_empty() && has(".gitignore") {
            files.push(read(folder, &folder.join(".gitignore")));
        }
        Self { files }
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.files.iter().rev().map(|file| file.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The user's global patterns, and `info/exclude`.
fn of_repository(top: &Path) -> Vec<Arc<Gitignore>> {
    let mut git_dir = top.join(".git");
    // In a linked worktree or a submodule, `.git` is a file that says where the directory is.
    if git_dir.is_file()
        && let Ok(repository) = git2::Repository::open(top)
    {
        git_dir = repository.commondir().to_owned();
    }
    vec![GitignoreBuilder::new(top).build_global().0.into(), read(top, &git_dir.join("info/exclude"))]
}

/// As git does, this passes over a missing file and a faulty pattern.
fn read(folder: &Path, file: &Path) -> Arc<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty()).into()
}
