//! Stages and commits in a copy of the user's index, which replaces theirs in one rename.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Index, Oid};

use super::{CommitWriter, Git, program};

/// What our `index.lock` holds, so that one left by a kill can be told from that of a running git.
const LOCK_MARK: &[u8] = b"held by clickshift\n";

/// One hook's edits may give another something to tidy, but a hook that never settles is a failure.
const MAX_ATTEMPTS: usize = 4;

/// Git's own lock on the index, held until this is dropped.
pub struct LockedIndex<'a> {
    writer: &'a CommitWriter<'a>,
    copy: PathBuf,
    by_program: bool,
}

impl<'a> LockedIndex<'a> {
    pub fn begin(writer: &'a CommitWriter, by_program: bool) -> Result<Self> {
        let git = writer.git;
        let mut mark = tempfile::NamedTempFile::new_in(git.state_dir())?;
        mark.write_all(LOCK_MARK)?;
        match mark.persist_noclobber(lock_path(git)) {
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => bail!(
                "the git index is locked: wait for the other git command to end, or delete {} if none is running",
                lock_path(git).display()
            ),
            locked => locked?,
        };
        let draft = Self { writer, copy: git.state_dir().join("index"), by_program };
        remove_if_present(&draft.copy.with_extension("lock"))?;
        let index = git.repository.path().join("index");
        fs::copy(&index, &draft.copy).context("cannot copy the git index")?;
        // Git decides by the index's own time which of its entries it can trust.
        File::options().write(true).open(&draft.copy)?.set_modified(index.metadata()?.modified()?)?;
        Ok(draft)
    }

    /// Records these files as they are on disk, and forgets those that are gone.
    pub fn stage(&self, names: &[String]) -> Result<()> {
        if self.by_program {
            program::run(self.program()?.args(["update-index", "--add", "--remove", "--"]).args(names))?;
            return Ok(());
        }
        let git = Git::require(&self.writer.git.top)?;
        let mut index = self.open()?;
        git.repository.set_index(&mut index)?;
        for name in names.iter().map(Path::new) {
            if git.top.join(name).exists() { index.add_path(name)? } else { index.remove_path(name)? }
        }
        Ok(index.write()?)
    }

    /// Commits the staged `names` on top of HEAD, and nothing else that is staged.
    pub fn commit(&self, names: &[String], message: &str) -> Result<Oid> {
        let git = self.writer.git;
        if self.by_program {
            return self.commit_by_program(names, message);
        }
        let (repository, index, parent) = (&git.repository, self.open()?, git.head()?);
        let mut update = TreeUpdateBuilder::new();
        for name in names {
            match index.get_path(Path::new(name), 0) {
                Some(entry) if entry.mode & 0o100 != 0 => update.upsert(name, entry.id, FileMode::BlobExecutable),
                Some(entry) => update.upsert(name, entry.id, FileMode::Blob),
                None => update.remove(name),
            }?;
        }
        let tree = repository.find_tree(update.create_updated(repository, &parent.tree()?)?)?;
        let (author, committer) = (repository.author_from_env()?, repository.committer_from_env()?);
        Ok(repository.commit(Some("HEAD"), &author, &committer, message, &tree, &[&parent])?)
    }

    fn commit_by_program(&self, names: &[String], message: &str) -> Result<Oid> {
        let (git, file) = (self.writer.git, self.writer.git.state_dir().join("message"));
        let parent = git.head()?.id();
        let own_work = program::status(self.program()?, ["--untracked-files=all"])?;
        fs::write(&file, message)?;
        if let Some(formatter) = &self.writer.formatter {
            formatter.run(&git.top.join(&git.prefix), names.iter().filter_map(|name| git.workspace_path(name)))?;
        }
        let (mut names, mut attempts) = (names.to_vec(), 1);
        let contents =
            |names: &[String]| names.iter().map(|name| fs::read(git.top.join(name)).ok()).collect::<Vec<_>>();
        // A file that was clean and is not any more was tidied by the formatter or a hook, and joins the commit.
        let edited = |names: &[String]| -> Result<Vec<String>> {
            let edited = program::status(self.program()?, ["--untracked-files=no"])?;
            Ok(edited.into_iter().filter(|name| !own_work.contains(name) && !names.contains(name)).collect())
        };
        loop {
            names.extend(edited(&names)?);
            let before = contents(&names);
            let options = ["commit", "--quiet", "--only", "--cleanup=whitespace", "--file"];
            let outcome = program::run(self.program()?.args(options).arg(&file).args(program::exactly(&names)));
            let is_tidied = contents(&names) != before || !edited(&names)?.is_empty();
            let may_retry = is_tidied && attempts < MAX_ATTEMPTS;
            match outcome {
                Err(error) if !may_retry => return Err(error),
                Err(_) => {}
                Ok(_) => {
                    let committed = git.names_changed_by(&git.head()?)?;
                    let take_back = || git.repository.head()?.set_target(parent, "clickshift: a hook changed files");
                    if let Some(swept) = own_work.iter().find(|it| committed.contains(it) && !names.contains(it)) {
                        take_back()?;
                        bail!(
                            "a git hook added your uncommitted work in {swept} to the commit: commit or stash it first"
                        );
                    }
                    let all = [&names[..], &committed].concat();
                    program::run(self.program()?.args(["reset", "--quiet"]).args(program::exactly(&all)))?;
                    let left = program::status(self.program()?, ["--untracked-files=no"])?;
                    // A hook that edits and passes may not have staged its edits.
                    if !may_retry || left.iter().all(|name| own_work.contains(name) && !names.contains(name)) {
                        return Ok(git.head()?.id());
                    }
                    take_back()?;
                }
            }
            attempts += 1;
        }
    }

    pub fn publish(self) -> Result<()> {
        fs::rename(&self.copy, self.writer.git.repository.path().join("index")).context("cannot replace the git index")
    }

    fn open(&self) -> Result<Index> {
        Ok(Index::open_ext(&self.copy, self.writer.git.repository.object_format())?)
    }

    /// The program gets our lock as its input, so that no later run recovers under a git that outlived us.
    fn program(&self) -> Result<Command> {
        let mut command = self.writer.git.program();
        command.env("GIT_INDEX_FILE", &self.copy).stdin(self.writer.lock.try_clone()?);
        Ok(command)
    }
}

impl Drop for LockedIndex<'_> {
    fn drop(&mut self) {
        // If this fails, the next run knows the lock by its mark.
        let _ = fs::remove_file(lock_path(self.writer.git));
    }
}

/// Removes the locks of a run that was killed. While its mark was in place, no other commit can have begun.
pub fn release_stale_locks(git: &Git) -> Result<()> {
    if fs::read(lock_path(git)).is_ok_and(|contents| contents == LOCK_MARK) {
        if let Some(branch) = git.branch() {
            remove_if_present(&git.repository.commondir().join(format!("refs/heads/{branch}.lock")))?;
        }
        remove_if_present(&git.repository.path().join("HEAD.lock"))?;
        remove_if_present(&lock_path(git))?;
    }
    Ok(())
}

fn lock_path(git: &Git) -> PathBuf {
    git.repository.path().join("index.lock")
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot delete {}", path.display())),
    }
}
