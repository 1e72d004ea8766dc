//! The right to change the repository, which one clickshift holds at a time.

use std::cell::RefCell;
use std::fs::{self, File, TryLockError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::{BranchType, ObjectType, Oid};
use rustc_hash::FxHashMap;

use super::index::{self, LockedIndex};
use super::journal::{Journal, JournalEntry};
use super::log::ID_TRAILER;
use super::{Formatter, Git, Obstacle, Reason, program};
use crate::workspace::{FileChange, Workspace, join};

pub struct CommitWriter<'a> {
    pub(super) git: &'a Git,
    pub(super) lock: File,
    /// What was done about an interrupted run. If there is anything, files read earlier may be out of date.
    pub recovered: Option<String>,
    /// Runs before each commit.
    pub formatter: Option<Formatter>,
    /// Our files as hooks or the formatter left them, by path.
    tidied: RefCell<FxHashMap<String, String>>,
}

#[derive(Clone, Debug, Default)]
pub struct CommitMessage {
    pub subject: String,
    pub body: String,
    /// Such as `("Clickshift-Step", "4")`. `Git::log` gives them back.
    pub trailers: Vec<(String, String)>,
}

/// How HEAD comes to match the files.
pub(super) enum Landing<'a> {
    Commit(&'a CommitMessage),
    MoveTo(Oid),
}

impl Git {
    /// Fails if another clickshift is at work here.
    pub fn lock(&self) -> Result<CommitWriter<'_>> {
        self.try_lock()?.context("another clickshift is changing this repository: wait for it to end")
    }

    pub(super) fn try_lock(&self) -> Result<Option<CommitWriter<'_>>> {
        let folder = self.state_dir();
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::options().read(true).append(true).create(true).open(folder.join("lock")))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let mut writer = CommitWriter { git: self, lock, recovered: None, formatter: None, tidied: RefCell::default() };
        index::release_stale_locks(self)?;
        writer.recovered = Journal::recover(&writer).context("cannot recover from an interrupted run")?;
        Ok(Some(writer))
    }
}

impl CommitWriter<'_> {
    /// Starts a branch at HEAD and switches to it. No file changes.
    pub fn create_branch(&self, name: &str) -> Result<()> {
        let (git, repository) = (self.git, &self.git.repository);
        git.check_ready()?;
        ensure!(git2::Branch::name_is_valid(name)?, "{name} is not a valid name for a branch");
        let head = git.head()?;
        let branch = match repository.find_branch(name, BranchType::Local) {
            Ok(branch) if branch.get().target() == Some(head.id()) => branch,
            Ok(_) => bail!("the branch {name} already exists: switch to it, or choose another name"),
            Err(_) => repository.branch(name, &head, false)?,
        };
        Ok(repository.set_head(branch.get().name()?)?)
    }

    /// Commits these files as the user left them. It is no commit of the migration, so `undo` leaves it.
    pub fn commit_as_they_are(&self, paths: &[String], subject: &str) -> Result<()> {
        self.git.check_ready()?;
        let names: Vec<_> = paths.iter().map(|path| self.git.tracked_name(path)).collect();
        program::run(self.git.program().args(["commit", "--only", "-m", subject]).args(program::exactly(&names)))
            .map(drop)
    }

    /// Writes `changes` and commits exactly those files, or changes nothing. Returns the commit's id.
    /// Files that git ignores are written and left out; with no others there is no commit.
    pub fn commit(
        &self,
        workspace: &Workspace,
        changes: &[FileChange],
        message: &CommitMessage,
    ) -> Result<Option<String>> {
        // Each change has the file's whole new text, which is tidied again as the last one was.
        let on_tidied = |change: &FileChange| match self.tidied.borrow().get(&change.path) {
            Some(text) => FileChange { before: Some(text.as_str().into()), ..change.clone() },
            None => change.clone(),
        };
        let changes: Vec<_> = changes.iter().filter(|change| !change.is_idle()).map(on_tidied).collect();
        changes.iter().try_for_each(|change| workspace.check_writable(change))?;
        let entry = |change: &FileChange| JournalEntry {
            path: change.path.clone(),
            before: change.before.as_deref().map(str::to_owned),
            after: change.after.as_deref().map(str::to_owned),
        };
        let id =
            self.land(workspace, &self.git.prefix, changes.iter().map(entry).collect(), Landing::Commit(message))?;
        if id.is_some() && self.runs_other_programs()? {
            for name in self.git.names_changed_by(&self.git.head()?)? {
                let Some(path) = self.git.workspace_path(&name) else { continue };
                match workspace.on_disk(path).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
                    Some(text) => self.tidied.borrow_mut().insert(path.to_owned(), text),
                    None => self.tidied.borrow_mut().remove(path),
                };
            }
        }
        Ok(id.map(|id| id.to_string()))
    }

    fn runs_other_programs(&self) -> Result<bool> {
        Ok(self.formatter.is_some() || self.git.commit_needs_program()?)
    }

    /// `prefix` is where `workspace` lies in the repository.
    pub(super) fn land(
        &self,
        workspace: &Workspace,
        prefix: &str,
        files: Vec<JournalEntry>,
        landing: Landing,
    ) -> Result<Option<Oid>> {
        let git = self.git;
        git.check_ready()?;
        let names = self.committable(prefix, &files)?;
        let by_program =
            git.staging_needs_program(&names) || matches!(landing, Landing::Commit(_)) && self.runs_other_programs()?;
        let journal = Journal::begin(git, prefix, files).context("cannot write in the git directory")?;
        let written =
            LockedIndex::begin(self, by_program).and_then(|draft| journal.write_files(workspace).map(|()| draft));
        let hooks_may_run = by_program && written.is_ok();
        match written.and_then(|draft| self.move_head(draft, &names, landing)) {
            Ok(id) => Journal::end(git).map(|()| id),
            Err(error) => Err(match journal.settle(self, workspace, hooks_may_run) {
                Ok(outcome) => anyhow!("{error:#}\nStopped there; {outcome}."),
                Err(second) => anyhow!("{error:#}\nThe next run will put the files back; now, {second:#}."),
            }),
        }
    }

    /// Git's names for the files that belong in the commit.
    pub(super) fn committable(&self, prefix: &str, files: &[JournalEntry]) -> Result<Vec<String>> {
        let names: Vec<_> = files.iter().map(|file| join(prefix, &file.path)).collect();
        let mut kept = Vec::new();
        for ((reason, name), file) in self.git.reasons(&names)?.into_iter().zip(names).zip(files) {
            match reason {
                None => kept.push(name),
                Some(Reason::Ignored) => {}
                Some(reason) => bail!("{}", Obstacle { path: file.path.clone(), reason }),
            }
        }
        Ok(kept)
    }

    fn move_head(&self, draft: LockedIndex, names: &[String], landing: Landing) -> Result<Option<Oid>> {
        if names.is_empty() {
            return Ok(None);
        }
        draft.stage(names)?;
        let id = match landing {
            Landing::Commit(message) => draft.commit(names, &message.render(self.git.head()?.id())?)?,
            Landing::MoveTo(id) => self.git.repository.head()?.set_target(id, "clickshift: undo").map(|_| id)?,
        };
        draft.publish()?;
        Ok(Some(id))
    }
}

impl Drop for CommitWriter<'_> {
    fn drop(&mut self) {
        // Closing the file is not enough while a process that git started still has it open.
        let _ = self.lock.unlock();
    }
}

impl CommitMessage {
    /// The text, with an id that stays the same through a rebase.
    fn render(&self, parent: Oid) -> Result<String> {
        let paragraphs = [self.subject.trim(), self.body.trim()];
        let mut text: String =
            paragraphs.iter().filter(|text| !text.is_empty()).map(|text| format!("{text}\n\n")).collect();
        for (key, value) in &self.trailers {
            text += &format!("{key}: {}\n", value.replace(char::is_control, " "));
        }
        let id = Oid::hash_object(ObjectType::Blob, format!("{parent}{text}").as_bytes())?;
        Ok(format!("{text}{ID_TRAILER}: {:.12}\n", id.to_string()))
    }
}
