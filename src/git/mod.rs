//! Commits, their history and their undoing. The repository is always left as it was before or after a commit.

mod formatter;
mod index;
mod journal;
mod log;
mod obstacles;
mod program;
mod reversal;
mod snapshot;
mod undo;
mod writer;

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use git2::{ErrorCode, Repository, RepositoryOpenFlags, RepositoryState};
use rustc_hash::FxHashMap;

pub use formatter::Formatter;
pub use log::{FileVersions, LoggedCommit, TWIN_ARROW, TWIN_TRAILER};
pub use obstacles::{Obstacle, Reason};
pub use undo::Undone;
pub use writer::{CommitMessage, CommitWriter};

use crate::workspace::join;

/// The name offered for the migration's branch.
pub const BRANCH: &str = "clickhouse-provider";

/// The repository that holds a workspace. Paths given to it and taken from it are workspace paths.
pub struct Git {
    repository: Repository,
    top: PathBuf,
    /// The workspace root, relative to `top`.
    pub prefix: String,
    /// The answers of `is_filtered`, each of which costs a look into every folder above the file.
    filtered: RefCell<FxHashMap<String, bool>>,
}

/// Finishes or takes back what an interrupted run left, and says what it did. Call it before reading the files.
pub fn recover(root: &Path) -> Result<Option<String>> {
    let Ok(Some(git)) = Git::open(root) else { return Ok(None) };
    if !journal::exists(&git) {
        return Ok(None);
    }
    Ok(git.try_lock()?.and_then(|mut writer| writer.recovered.take()))
}

impl Git {
    /// `None` outside a repository.
    pub fn open(root: &Path) -> Result<Option<Self>> {
        let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
        let repository = match Repository::open_ext(&root, RepositoryOpenFlags::FROM_ENV, [] as [&OsStr; 0]) {
            Ok(repository) => repository,
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            Err(error) if error.code() == ErrorCode::Owner => {
                bail!("{}: if you trust it, add it to git's safe.directory setting", error.message())
            }
            Err(error) => bail!("cannot open the git repository: {}", error.message()),
        };
        let Some(top) = repository.workdir().map(Path::canonicalize).transpose()? else { return Ok(None) };
        let Some(prefix) = root.strip_prefix(&top).ok().and_then(Path::to_str) else { return Ok(None) };
        let prefix = prefix.replace(std::path::MAIN_SEPARATOR, "/");
        Ok(Some(Self { repository, top, prefix, filtered: RefCell::default() }))
    }

    /// As `open`, for work that needs a repository.
    pub fn require(root: &Path) -> Result<Self> {
        Self::open(root)?.with_context(|| format!("{} is not in a git repository", root.display()))
    }

    /// Where results that must not be committed are kept. The folder may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.repository.path().join("clickshift")
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        let head = self.repository.head().ok().filter(git2::Reference::is_branch)?;
        head.shorthand().ok().map(str::to_owned)
    }

    /// Fails, with the cause, while nothing at all can be committed.
    pub fn check_ready(&self) -> Result<()> {
        let operation = match self.repository.state() {
            RepositoryState::Clean => return self.head().map(drop),
            RepositoryState::Merge => "merge",
            RepositoryState::Revert | RepositoryState::RevertSequence => "revert",
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => "cherry-pick",
            RepositoryState::Bisect => "bisect",
            _ => "rebase",
        };
        bail!("a {operation} is in progress: finish or abort it, then try again")
    }

    fn head(&self) -> Result<git2::Commit<'_>> {
        match self.repository.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => {
                bail!("the repository has no commit yet: commit your files first")
            }
            head => Ok(head?.peel_to_commit()?),
        }
    }

    /// A workspace path as git names it.
    fn tracked_name(&self, path: &str) -> String {
        join(&self.prefix, path)
    }

    fn workspace_path<'a>(&self, tracked_name: &'a str) -> Option<&'a str> {
        Path::new(tracked_name).strip_prefix(&self.prefix).ok()?.to_str()
    }
}

fn blob_in(tree: &git2::Tree, name: &str) -> Option<git2::Oid> {
    tree.get_path(Path::new(name)).ok().map(|entry| entry.id())
}
