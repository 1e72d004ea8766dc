//! A scan, with what the screens would otherwise work out again at every key.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::prospects::Prospects;
use super::review_index::ReviewIndex;
use super::screens::questions::{self, ListedQuestion};
use crate::migration::{BothForms, Migration, Options, Split};
use crate::question::Question;

pub struct IndexedScan {
    pub migration: Migration,
    pub index: ReviewIndex,
    pub questions: Vec<ListedQuestion>,
    /// How many tasks and calls a yes to them all would make plain.
    pub waiting_for_answers: usize,
    /// Before any decision.
    pub prospects: Prospects,
    /// Those with a line that only the user can mend.
    pub files_to_fix: BTreeSet<String>,
    dags: FxHashMap<String, Vec<String>>,
    both_forms: OnceLock<BothForms>,
}

impl IndexedScan {
    /// `listed` are the questions as the last scan ordered them.
    pub fn new(root: &Path, options: &Options, listed: &[Question]) -> Result<Self> {
        let migration = Migration::scan(root, options)?;
        let files = migration.findings.par_chunk_by(|one, other| one.usage.path == other.usage.path);
        let paths = files.map(|in_file| &in_file[0].usage.path);
        let dags = paths.map(|path| (path.clone(), migration.dags_in(path))).collect();
        let (index, outlook) =
            rayon::join(|| ReviewIndex::new(&migration, &dags), || migration.outlook(|_| None, Split::Hold));
        let (prospects, questions) =
            (Prospects::new(&migration, outlook, |_| false), questions::list(&migration, listed));
        let waiting_for_answers = migration.with_form().filter(|it| !it.usage.questions.is_empty()).count();
        let files_to_fix = migration.lines_to_fix().iter().map(|line| line.path.to_owned()).collect();
        Ok(Self {
            migration,
            index,
            questions,
            waiting_for_answers,
            prospects,
            files_to_fix,
            dags,
            both_forms: OnceLock::new(),
        })
    }

    /// The DAGs declared in a file that has a use.
    pub fn dags_in(&self, path: &str) -> &[String] {
        self.dags.get(path).map_or(&[], Vec::as_slice)
    }

    /// The first call scans the repository again.
    pub fn both_forms(&self) -> Result<&BothForms> {
        if let Some(forms) = self.both_forms.get() {
            return Ok(forms);
        }
        let forms = self.migration.both_forms()?;
        Ok(self.both_forms.get_or_init(|| forms))
    }
}
