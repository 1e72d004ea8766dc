//! A rewrite while a rule works on it. A rule never edits an import: it says which names it needs, and which it releases.

use std::collections::BTreeSet;

use super::manual::{Manual, check_syntax};
use super::plugin;
use super::references::Reference;
use super::repository::Repository;
use crate::catalogue::Rule;
use crate::python::{Flow, Import, Kind, Node};
use crate::question::{Check, Probe, Question, Topic};
use crate::splice::Splice;
use crate::sql::has_gap;
use crate::uses::{Action, Assumption, Edit, Rewrite, Verdict};

pub struct Draft<'a, 'f> {
    pub flow: &'f Flow<'a>,
    pub repository: &'a Repository<'a>,
    /// What must hold for this plain form to behave as before.
    pub questions: BTreeSet<Question>,
    pub probes: Vec<Probe>,
    /// What changes at a place, under which rule.
    pub sentences: Vec<(Node<'a>, Option<Rule>, String)>,
    edits: Vec<Edit>,
    assumptions: BTreeSet<Assumption>,
}

impl<'a, 'f> Draft<'a, 'f> {
    pub fn new(repository: &'a Repository<'a>, flow: &'f Flow<'a>) -> Self {
        let (questions, probes, sentences, edits, assumptions) = Default::default();
        Self { flow, repository, questions, probes, sentences, edits, assumptions }
    }

    /// Asks about a value of the file at hand.
    pub fn ask(&mut self, topic: Topic, subject: &str) {
        self.questions.insert(Question::in_file(topic, &self.flow.home.path, subject));
    }

    /// Asks what a server can tell by one of `checks`, in `database`.
    pub fn ask_server(&mut self, question: Question, mut checks: Vec<Check>, database: Option<&str>) {
        checks.retain(|check| *check == Check::TimeZone || !database.is_some_and(has_gap));
        self.questions.insert(question.clone());
        self.probes.push(Probe {
            question,
            checks,
            database: database.map(str::to_owned),
            connections: BTreeSet::new(),
        });
    }

    /// Makes the rewrite one to review.
    pub fn assume(&mut self, question: &Question) {
        self.assumptions.insert(question.into());
    }

    /// Says what becomes of the use at `site`.
    pub fn say(&mut self, site: Node<'a>, sentence: impl Into<String>) {
        self.sentences.push((site, None, sentence.into()));
    }

    /// Counts `site` under a further step of the checklist.
    pub fn note(&mut self, site: Node<'a>, rule: Rule, sentence: impl Into<String>) {
        self.sentences.push((site, Some(rule), sentence.into()));
    }

    pub fn act(&mut self, path: &str, action: Action) {
        self.edits.push(Edit { path: path.to_owned(), action });
    }

    /// Edits the file at hand, the only one whose code a rule changes.
    pub fn splice(&mut self, splices: impl IntoIterator<Item = Splice>) {
        splices.into_iter().for_each(|splice| self.act(&self.flow.home.path, Action::Splice(splice)));
    }

    pub fn replace(&mut self, node: Node<'a>, text: impl Into<String>) {
        self.splice([Splice::replace(node.range(), text)]);
    }

    /// Makes `module.name` available at `at`, and returns how to spell it there.
    pub fn import(&mut self, at: Node<'a>, module: &str, name: &str, replaced: Option<&Import<'a>>) -> String {
        let target = format!("{module}.{name}");
        let (mut is_imported, mut is_taken) = (false, false);
        for binding in at.visible(name) {
            match Import::binding(binding) {
                Some(import) if import.target() == target => is_imported |= runs_before(import.statement(), at),
                // The name passes from the old class to the new one, in one change.
                Some(import) if replaced.is_some_and(|old| old.module == import.module) => {}
                _ => is_taken = true,
            }
        }
        if is_imported && !is_taken {
            return name.to_owned();
        }
        let is_starred = replaced.is_some_and(|old| old.name == Some("*"));
        let is_taken = is_taken || !is_starred && at.module.free_reads(name).next().is_some();
        let prefix = if plugin::is_bridge(module) { "Bridge" } else { "Provider" };
        self.import_as(module, name, &format!("{}{name}", if is_taken { prefix } else { "" }), replaced)
    }

    /// The new import goes beside the one that it replaces.
    pub fn import_as(&mut self, module: &str, name: &str, local: &str, replaced: Option<&Import<'a>>) -> String {
        let beside = replaced.map(|import| import.statement().start());
        let name = if local == name { name.to_owned() } else { format!("{name} as {local}") };
        self.act(&self.flow.home.path, Action::Import { module: module.to_owned(), name, beside });
        local.to_owned()
    }

    /// Says that `name` no longer needs its import, which goes with its last one.
    pub fn release(&mut self, import: &Import<'a>, name: Node<'a>) {
        let path = &self.flow.home.path;
        // Each of several `import package.a`, `import package.b` binds the same name.
        let namesakes = import.binding.scope().declared(import.binding.text()).into_iter().filter_map(Import::binding);
        let same = namesakes.filter(|other| import.name.is_none() && other.target() == import.target());
        for binding in same.map(|other| other.binding).chain([import.binding]) {
            self.act(path, Action::Release { import: binding.start(), reference: name.start() });
        }
        if plugin::is_bridge(&import.module)
            && let Some(copy) = self.repository.copies().imported_by(path)
        {
            self.act(copy, Action::Vacate { user: path.clone(), reference: name.start() });
        }
    }

    /// Makes `reference` mean `module.name`. With `keeps_alias`, a name that the file gave to the old class stays.
    pub fn redirect(&mut self, reference: &Reference<'a>, module: &str, name: &str, keeps_alias: bool) {
        let Reference { import, node, .. } = reference;
        let is_named_directly = import.name.is_some_and(|name| name != "*") && *node == reference.name;
        let spelled = match is_named_directly && keeps_alias {
            true => self.import_as(module, name, import.binding.text(), Some(import)),
            false => self.import(*node, module, name, Some(import)),
        };
        self.release(import, reference.name);
        if node.is(Kind::StringContent) {
            self.replace(*node, node.text().replace(import.binding.text(), &spelled));
        } else if spelled != node.text() {
            self.replace(*node, spelled);
        }
    }

    /// Fails if it edits more than imports in a file that is not understood in full.
    pub fn finish(self) -> Result<Verdict, Manual> {
        if self.edits.iter().any(|edit| matches!(edit.action, Action::Splice(_))) {
            check_syntax(self.flow.home)?;
        }
        Ok(Verdict::assuming(Rewrite { edits: self.edits }, Vec::from_iter(self.assumptions)))
    }
}

/// Whether `statement` has run whenever `at` runs.
fn runs_before(statement: Node, at: Node) -> bool {
    statement.parent().contains(at) && (statement.start() < at.start() || statement.scope() != at.scope())
}
