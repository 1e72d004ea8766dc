//! What the rules know about the repository, and where they put what they find.

use std::cell::{Ref, RefCell};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Options;
use super::draft::{Draft, Finding, Outcome};
use super::home::Home;
use super::operator::Pulls;
use crate::catalogue::Rule;
use crate::python::{Flow, Module, Node, Program};
use crate::sql::Schema;
pub use crate::workspace::Word;

/// Shared by all workers. Each fact is worked out when a rule first asks for it.
pub struct Repository<'a> {
    pub program: &'a Program<'a>,
    pub options: &'a Options,
    sql_files: OnceLock<Vec<&'a str>>,
    schema: OnceLock<Schema>,
    helper_home: OnceLock<Home>,
    pulls: OnceLock<Pulls<'a>>,
}

impl<'a> Repository<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a Options) -> Self {
        let (sql_files, schema, helper_home, pulls) = Default::default();
        Self { program, options, sql_files, schema, helper_home, pulls }
    }

    pub fn files_with(&self, words: &[Word]) -> Vec<&'a str> {
        self.program.files_where(|held| held.has_all(words))
    }

    /// The same, outside any copy of the plugin.
    pub fn own_files_with(&self, words: &[Word]) -> Vec<&'a str> {
        self.files_with(words).into_iter().filter(|path| !super::plugin::is_vendored(path)).collect()
    }

    /// The valid modules that hold all of the words, outside any copy of the plugin.
    pub fn modules_with(&self, words: &[Word]) -> Vec<&'a Module> {
        self.modules_where(words, |_| true)
    }

    /// Of those, the ones whose text passes a further test.
    pub fn modules_where(&self, words: &[Word], test: impl Fn(&str) -> bool + Sync) -> Vec<&'a Module> {
        let program = self.program;
        let is_wanted = |path: &&str| program.workspace.text_passes(path, &test);
        let modules: Vec<_> = self
            .own_files_with(words)
            .into_par_iter()
            .filter(is_wanted)
            .filter_map(|path| program.module(path))
            .collect();
        modules.into_iter().filter(|module| module.syntax_error.is_none()).collect()
    }

    pub fn sql_files(&self) -> &[&'a str] {
        let files = self.program.workspace.files().iter().map(String::as_str);
        self.sql_files.get_or_init(|| files.filter(|path| path.ends_with(".sql")).collect())
    }

    pub fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let mut schema = Schema::default();
            for path in self.sql_files().iter().chain(&self.files_with(&[Word::Engine])) {
                let source = self.program.workspace.searchable(path).unwrap_or_default();
                let text = String::from_utf8_lossy(&source);
                // In Python, a long string is the only place for a whole definition.
                let scripts = text.split("\"\"\"").flat_map(|part| part.split("'''"));
                scripts
                    .filter(|script| script.contains("TABLE") || script.contains("table"))
                    .for_each(|script| schema.read(script));
            }
            for (table, columns) in &self.options.column_types {
                schema.add(table, columns.clone());
            }
            schema
        })
    }

    pub fn helper_home(&self) -> &Home {
        self.helper_home.get_or_init(|| Home::find(self))
    }

    pub fn pulls(&self) -> &Pulls<'a> {
        self.pulls.get_or_init(|| Pulls::find(self))
    }
}

/// One worker's view.
pub struct Context<'a> {
    pub repository: &'a Repository<'a>,
    pub flow: Flow<'a>,
    findings: RefCell<Vec<Finding<'a>>>,
    positions: RefCell<FxHashMap<(Node<'a>, &'static str), usize>>,
}

impl<'a> Context<'a> {
    pub fn new(repository: &'a Repository<'a>) -> Self {
        Self {
            repository,
            flow: Flow::new(repository.program),
            findings: RefCell::default(),
            positions: RefCell::default(),
        }
    }

    /// Reports the use at `site`, as `decide` works it out.
    pub fn report(
        &self,
        site: Node<'a>,
        rule: Rule,
        ties: &[Node<'a>],
        decide: impl FnOnce(&mut Draft<'a, '_>) -> Outcome,
    ) {
        let mut draft = Draft::new(self, site, rule);
        ties.iter().for_each(|&tie| draft.tie(tie));
        let outcome = decide(&mut draft);
        draft.finish(outcome).into_iter().for_each(|finding| self.add(finding));
    }

    /// A place that several hooks reach is one use, tied to all of them, with the most cautious verdict.
    pub fn add(&self, finding: Finding<'a>) {
        let mut findings = self.findings.borrow_mut();
        let position =
            *self.positions.borrow_mut().entry((finding.site, finding.found.rule.id)).or_insert(findings.len());
        let Some(Finding { found: kept, .. }) = findings.get_mut(position) else { return findings.push(finding) };
        let mut other = finding.found;
        if other.verdict.risk() > kept.verdict.risk() {
            std::mem::swap(kept, &mut other);
        }
        kept.ties.append(&mut other.ties);
        kept.connections.append(&mut other.connections);
    }

    pub fn findings(&self) -> Ref<'_, Vec<Finding<'a>>> {
        self.findings.borrow()
    }

    pub fn into_findings(self) -> Vec<Finding<'a>> {
        self.findings.into_inner()
    }
}
