//! The `git` program, for what libgit2 leaves out: hooks, signing, filters, and split or sparse indexes.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use git2::{AttrCheckFlags, AttrValue};

use super::Git;

const COMMIT_HOOKS: [&str; 5] =
    ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction"];

impl Git {
    pub(super) fn program(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.top).stdin(Stdio::null());
        command
    }

    /// Whether only the program turns this file into what is stored, as with git-crypt or LFS.
    pub(super) fn is_filtered(&self, name: &str) -> bool {
        let is_set = |attribute: &str| {
            let value = self.repository.get_attr(Path::new(name), attribute, AttrCheckFlags::FILE_THEN_INDEX);
            value.map_or(true, |value| matches!(AttrValue::from_string(value), AttrValue::String(_)))
        };
        let mut known = self.filtered.borrow_mut();
        *known.entry(name.to_owned()).or_insert_with(|| is_set("filter") || is_set("working-tree-encoding"))
    }

    pub(super) fn staging_needs_program(&self, names: &[String]) -> bool {
        self.repository.index().is_err() || names.iter().any(|name| self.is_filtered(name))
    }

    pub(super) fn commit_needs_program(&self) -> Result<bool> {
        let config = self.repository.config()?;
        let hooks = match config.get_path("core.hooksPath") {
            Ok(path) => self.top.join(path),
            Err(_) => self.repository.commondir().join("hooks"),
        };
        // Hooks declared in the configuration, and includes by remote URL, are unknown to libgit2.
        let has_newer_settings = config.entries(Some(r"^(hook\.|includeif\.hasconfig:)"))?.next().is_some();
        Ok(COMMIT_HOOKS.iter().any(|hook| hooks.join(hook).is_file())
            || config.get_bool("commit.gpgSign").unwrap_or(false)
            || has_newer_settings
            || std::env::var_os("GIT_CONFIG_COUNT").is_some()
            || self.repository.author_from_env().is_err()
            || self.repository.committer_from_env().is_err())
    }
}

/// Arguments that name exactly these files, whatever characters they hold.
pub fn exactly(names: &[String]) -> impl Iterator<Item = String> {
    std::iter::once("--".to_owned()).chain(names.iter().map(|name| format!(":(literal){name}")))
}

/// The files that `git status` lists. It leaves the index as it is.
pub fn status(mut git: Command, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<String>> {
    git.args(["status", "--porcelain", "-z", "--no-renames"]).args(options).env("GIT_OPTIONAL_LOCKS", "0");
    let output = run(&mut git)?;
    Ok(String::from_utf8_lossy(&output).split('\0').filter_map(|record| record.get(3..)).map(str::to_owned).collect())
}

/// What the command prints. A failure carries what git and its hooks said.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("this repository's settings need the git program, which did not start")?;
    let verb = command.get_args().next().unwrap_or_default().to_string_lossy();
    ensure!(
        output.status.success(),
        "git {verb} failed:\n{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end()
    );
    Ok(output.stdout)
}
