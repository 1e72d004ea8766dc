//! What the rules know about the repository as a whole.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bridge::{Copies, Location};
use super::facts::mocks::Mocks;
use super::facts::task_inspector::TaskInspector;
use super::facts::xcom_pulls::XcomPulls;
use super::facts::{tables, unseen_importers};
use super::options::CodeOptions;
use super::user_code;
use crate::python::{Module, Program};
use crate::sql::{self, Schema};
use crate::workspace::{Word, file_name};

/// Shared by all workers. Each fact is worked out when a rule first asks for it.
pub struct Repository<'a> {
    pub program: &'a Program<'a>,
    pub options: &'a CodeOptions,
    sql_files: OnceLock<Vec<&'a str>>,
    /// Each with the views that it defines so.
    sql_files_with_totals: OnceLock<Vec<(&'a str, Vec<String>)>>,
    schema: OnceLock<Schema>,
    bridge_location: OnceLock<Location>,
    copies: OnceLock<Copies>,
    pulls: OnceLock<XcomPulls<'a>>,
    mocks: OnceLock<Mocks<'a>>,
    task_inspector: OnceLock<Option<TaskInspector>>,
    unseen_importers: OnceLock<FxHashMap<&'a str, &'a str>>,
}

impl<'a> Repository<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a CodeOptions) -> Self {
        let (sql_files, sql_files_with_totals, schema, bridge_location, copies, pulls, mocks, task_inspector) =
            Default::default();
        Self {
            program,
            options,
            sql_files,
            sql_files_with_totals,
            schema,
            bridge_location,
            copies,
            pulls,
            mocks,
            task_inspector,
            unseen_importers: OnceLock::new(),
        }
    }

    /// Works out the facts that nearly each of these files will ask for, since a worker that asks later keeps all
    /// others waiting. They parse meanwhile, but no longer: the rules are quickest on a tree that was just made.
    pub fn prepare(&self, paths: &[&str]) {
        let is_ready = AtomicBool::new(false);
        let find_facts = || {
            rayon::join(
                || (self.bridge_location(), self.copies()),
                || (self.mocks(), self.task_inspector(), self.pulls(), self.schema()),
            );
            is_ready.store(true, Ordering::Relaxed);
        };
        let waiting = paths.par_iter().take_any_while(|_| !is_ready.load(Ordering::Relaxed));
        if !paths.is_empty() {
            rayon::join(find_facts, || waiting.for_each(|path| _ = self.program.module(path)));
        }
    }

    /// The files that hold all of the words, outside the bridge and any copy of the plugin.
    pub fn files_with(&self, words: &[Word]) -> Vec<&'a str> {
        user_code::files_with(self.program, words)
    }

    /// Of those, the valid modules whose text passes a further test.
    pub fn modules_where(&self, words: &[Word], test: impl Fn(&str) -> bool + Sync) -> Vec<&'a Module> {
        let program = self.program;
        let wanted = self
            .files_with(words)
            .into_par_iter()
            .filter(|path| program.workspace.text(path).is_ok_and(|text| test(&text)));
        wanted.filter_map(|path| program.module(path)).filter(|module| module.syntax_error.is_none()).collect()
    }

    pub fn sql_files(&self) -> &[&'a str] {
        let files = self.program.workspace.files().iter().map(String::as_str);
        self.sql_files.get_or_init(|| files.filter(|path| path.ends_with(".sql")).collect())
    }

    /// The `.sql` files with `WITH TOTALS` of which `code` names the file or a view.
    pub fn templates_with_totals<'s>(&'s self, code: &'s str) -> impl Iterator<Item = &'a str> + 's {
        let has_totals = |path: &&str| {
            self.program
                .workspace
                .file(path)
                .is_some_and(|file| file.holds(Word::Totals) || file.holds(Word::LowerTotals))
        };
        let with_views =
            |path: &'a str| (path, sql::views_with_totals(&self.program.workspace.text(path).unwrap_or_default()));
        let all = self
            .sql_files_with_totals
            .get_or_init(|| self.sql_files().iter().copied().filter(has_totals).map(with_views).collect());
        let is_named =
            |view: &String| code.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == view);
        all.iter()
            .filter(move |(path, views)| code.contains(file_name(path)) || views.iter().any(is_named))
            .map(|it| it.0)
    }

    pub fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| tables::find(self.program, self.sql_files()))
    }

    pub fn bridge_location(&self) -> &Location {
        self.bridge_location.get_or_init(|| Location::find(self.program, self.options.dags_folder.as_deref()))
    }

    pub fn copies(&self) -> &Copies {
        self.copies
            .get_or_init(|| Copies::find(self.program, || self.bridge_location(), self.options.replaces_edited_bridge))
    }

    pub fn pulls(&self) -> &XcomPulls<'a> {
        self.pulls.get_or_init(|| XcomPulls::find(self.program, self.sql_files()))
    }

    pub fn mocks(&self) -> &Mocks<'a> {
        self.mocks.get_or_init(|| Mocks::find(self.program))
    }

    /// A file that the rules cannot read, and that loads the module at `path`.
    pub fn unseen_importer(&self, path: &str) -> Option<&'a str> {
        self.unseen_importers.get_or_init(|| unseen_importers::find(self.program)).get(path).copied()
    }

    pub fn task_inspector(&self) -> Option<&TaskInspector> {
        self.task_inspector.get_or_init(|| TaskInspector::find(self.program)).as_ref()
    }
}
