//! The DAGs that a commit reaches: those of its files, and of the files that import them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{DeployedCommit, Deployment};
use crate::migration::run_book::TouchedDags;
use crate::python::Program;

impl Deployment<'_> {
    pub(super) fn dags_of_code(&self) -> TouchedDags {
        self.dags_behind(self.commits.files(DeployedCommit::moves_code))
    }

    /// A commit may hold code on other connections too. For a pause, too many DAGs is the safe side.
    pub(super) fn dags_on(&self, ids: &[&str]) -> TouchedDags {
        self.dags_behind(self.commits.files(|commit| commit.moves_code_on(ids)))
    }

    fn dags_behind(&self, changed: BTreeSet<&str>) -> TouchedDags {
        let migration = self.migration;
        let program = self.program.get_or_init(|| Program::new(&migration.workspace));
        let (mut reached, mut work) = (changed.clone(), Vec::from_iter(changed));
        while let Some(path) = work.pop() {
            work.extend(program.importers(path).into_iter().filter(|importer| reached.insert(importer)));
        }
        reached.retain(|path| path.ends_with(".py") && !migration.connection_options.exclude.is_match(path));
        let in_file = |path: &&str| {
            let (named, templated): (Vec<_>, Vec<_>) =
                migration.dags_in(path).into_iter().partition(|id| !id.contains('{'));
            let builds_dag = || migration.workspace.text(path).is_ok_and(|text| text.contains("DAG("));
            let has_unnamed = !templated.is_empty() || named.is_empty() && builds_dag();
            (named, has_unnamed.then(|| (*path).to_owned()))
        };
        let (ids, unnamed_in): (Vec<_>, Vec<_>) = reached.par_iter().map(in_file).unzip();
        let ids: BTreeSet<_> = ids.into_iter().flatten().collect();
        TouchedDags { ids: ids.into_iter().collect(), unnamed_in: unnamed_in.into_iter().flatten().collect() }
    }
}
