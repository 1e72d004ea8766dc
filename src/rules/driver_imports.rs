//! Which files still need `clickhouse_driver` once every rewrite has landed.

use rustc_hash::FxHashSet;

use super::repository::Repository;
use crate::python::Import;
use crate::uses::{Action, Edit, Use};
use crate::workspace::Word;

pub fn remaining(repository: &Repository, uses: &[Use]) -> Vec<String> {
    let edits = uses.iter().filter_map(|found| found.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
    let released: FxHashSet<_> = edits.filter_map(released_reference).collect();
    let changed: FxHashSet<_> = released.iter().map(|(path, _)| *path).collect();
    let imports_it =
        |line: &str| ["import clickhouse_driver", "from clickhouse_driver"].iter().any(|start| line.starts_with(start));
    let still_imports = |path: &&str| {
        let program = repository.program;
        // Most files tell without being parsed.
        if !changed.contains(path) && program.workspace.text(path).is_ok_and(|text| text.lines().any(imports_it)) {
            return true;
        }
        let stays = |import: Import| {
            let reads = import.binding.reads();
            let reads = if reads.is_empty() { vec![import.binding] } else { reads };
            reads.iter().any(|read| !released.contains(&(*path, read.start())))
        };
        let Some(module) = program.module(path) else { return true };
        module.imports().filter(|import| import.module.starts_with("clickhouse_driver")).any(stays)
    };
    repository.files_with(&[Word::Driver]).into_iter().filter(still_imports).map(str::to_owned).collect()
}

fn released_reference(edit: &Edit) -> Option<(&str, usize)> {
    if let Action::Release { reference, .. } = edit.action { Some((&edit.path, reference)) } else { None }
}
