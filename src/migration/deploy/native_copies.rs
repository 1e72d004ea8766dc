//! The step that creates the connections which the user has given to code that stays on the native protocol.

use memchr::memmem;
use rayon::prelude::*;

use super::{DeployStep, Deployment, run, say};
use crate::formats::shell;
use crate::migration::run_book::in_code;
use crate::uses::native_copy;
use crate::workspace::{File, FileKind, Word};

impl Deployment<'_> {
    /// Each connection whose copy is named, and the files that name it.
    pub(super) fn native_copies(&self) -> Vec<(&str, Vec<&str>)> {
        let workspace = &self.migration.workspace;
        let may_name_one = |file: &File| {
            matches!(FileKind::of(file.path), FileKind::Python | FileKind::Sql | FileKind::Script)
                && file.holds(Word::Native)
        };
        let candidates: Vec<_> = workspace.each_file().filter(may_name_one).map(|file| file.path).collect();
        let named = |id| {
            let copy = native_copy(id);
            let names_it =
                |path: &&str| workspace.searchable(path).is_ok_and(|it| memmem::find(&it, copy.as_bytes()).is_some());
            let paths: Vec<_> = candidates.iter().copied().filter(names_it).collect();
            (!paths.is_empty()).then_some((id, paths))
        };
        self.opened().into_iter().filter_map(named).collect()
    }

    /// It comes first, since the user's edit may be in any commit that is deployed.
    pub(super) fn create_native_copy(&self, id: &str, paths: &[&str]) -> DeployStep {
        let copy = &native_copy(id);
        let late = self.commits.edited_late(paths).map(|(late, commit)| {
            say(format!(
                "Older commits lack your edit, so add {} from `{commit}` to each deploy below.",
                in_code(&late)
            ))
        });
        let why = say(format!("It is named in {}, and keeps the native port.", in_code(paths)));
        DeployStep {
            title: format!("Create connection `{copy}` in Airflow, as a copy of `{id}` as it is now"),
            actions: [why].into_iter().chain(late).collect(),
            // The command prints the password.
            check: vec![
                say("It ends with exit code 0."),
                run(format!("airflow connections get {} >/dev/null", shell::quote(copy))),
            ],
            way_back: vec![say("Nothing to do: the old code does not use it.")],
            ..DeployStep::default()
        }
    }
}
