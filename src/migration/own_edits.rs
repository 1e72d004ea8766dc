//! The user's uncommitted edits to files that a plan needs, such as a raised pin.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{CONFIG_FILE, Destination, Migration, Plan};
use crate::git::{Git, Reason};
use crate::wording::some_of;
use crate::workspace::FileKind;

pub const OWN_EDITS_SUBJECT: &str = "Prepare for the ClickHouse provider";

impl Migration {
    /// The files of `plan` and of `also` that have uncommitted edits.
    pub fn own_edits(&self, plan: &Plan, also: &BTreeSet<String>) -> Result<Vec<String>> {
        let Some(git) = Git::open(self.workspace.root())? else { return Ok(Vec::new()) };
        let planned = plan.commits.iter().flat_map(|commit| &commit.files).map(|file| &file.path);
        let paths: BTreeSet<_> = planned.chain(also).map(String::as_str).filter(|path| *path != CONFIG_FILE).collect();
        let obstacles = git.obstacles(paths)?.into_iter();
        Ok(obstacles.filter(|it| it.reason == Reason::Uncommitted).map(|it| it.path).collect())
    }

    /// What to say of edits that the scan counted, and that no commit has.
    pub(super) fn edits_left_out(&self, git: &Git) -> Option<String> {
        let may_count = |path: &String| {
            let is_passive = matches!(FileKind::of(path), FileKind::Document | FileKind::Log | FileKind::Data);
            !is_passive && path != CONFIG_FILE && !self.connection_options.exclude.is_match(path)
        };
        let paths: Vec<_> = git.edited_files().ok()?.into_iter().filter(may_count).collect();
        (!paths.is_empty()).then(|| {
            format!(
                "Your edits in {} are not committed. The scan counted them, so commit those that the migration needs.",
                some_of(paths.into_iter())
            )
        })
    }

    /// Commits them where the plan will go, ahead of it.
    pub fn commit_own_edits(&self, paths: &[String], to: &Destination) -> Result<()> {
        if paths.is_empty() || *to == Destination::Files {
            return Ok(());
        }
        let git = Git::require(self.workspace.root())?;
        let writer = git.lock()?;
        if let Destination::NewBranch(name) = to {
            writer.create_branch(name)?;
        }
        writer.commit_as_they_are(paths, OWN_EDITS_SUBJECT)
    }
}
