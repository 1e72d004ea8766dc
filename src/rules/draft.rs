//! A use while its rule works on it.

use std::collections::BTreeSet;

use super::context::Context;
use super::helper::{self, Function};
use super::home::Place;
use super::plugin;
use crate::catalogue::Rule;
use crate::python::{Import, Kind, Node};
use crate::splice::Splice;
use crate::uses::{Action, Assumption, ConnectionId, Edit, Rewrite, Tie, Use, Verdict};

pub struct Finding<'a> {
    pub site: Node<'a>,
    pub found: Use,
}

/// Why there is no rewrite, and what to do.
pub struct Manual {
    reason: String,
    recipe: String,
}

/// What changes, in a sentence.
pub type Outcome<T = String> = Result<T, Manual>;

pub fn manual<T>(reason: impl Into<String>, recipe: impl Into<String>) -> Outcome<T> {
    Err(Manual { reason: reason.into(), recipe: recipe.into() })
}

/// A short name for an expression in a message. Anything longer may hold SQL or a secret.
pub fn label<'a>(node: Node<'a>, otherwise: &'a str) -> &'a str {
    let is_name = node.and_descendants().all(|part| matches!(part.kind(), Kind::Identifier | Kind::Attribute));
    if is_name && !node.text().contains('\n') { node.text() } else { otherwise }
}

pub struct Draft<'a, 'c> {
    pub context: &'c Context<'a>,
    pub site: Node<'a>,
    pub rule: Rule,
    pub connections: BTreeSet<ConnectionId>,
    edits: Vec<Edit>,
    assumptions: Vec<Assumption>,
    ties: Vec<Node<'a>>,
    edited: Vec<Node<'a>>,
    notes: Vec<(Rule, String)>,
    /// What keeps the helper module from being used, which overrules the rule's own outcome.
    obstacle: Outcome<()>,
}

impl<'a, 'c> Draft<'a, 'c> {
    pub fn new(context: &'c Context<'a>, site: Node<'a>, rule: Rule) -> Self {
        let (connections, edits, assumptions, edited, notes) = Default::default();
        Self { context, site, rule, connections, edits, assumptions, ties: vec![site], edited, notes, obstacle: Ok(()) }
    }

    pub fn tie(&mut self, node: Node<'a>) {
        self.ties.push(node);
    }

    pub fn assume(&mut self, id: impl Into<String>, question: impl Into<String>) {
        self.assumptions.push(Assumption { id: id.into(), question: question.into() });
    }

    /// Counts this place under a further step of the checklist.
    pub fn note(&mut self, rule: Rule, message: impl Into<String>) {
        self.notes.push((rule, message.into()));
    }

    fn act(&mut self, within: Node<'a>, action: Action) {
        self.edited.push(within);
        self.edits.push(Edit { path: within.module.path.clone(), action });
    }

    /// Edits the file that holds `within`.
    pub fn splice(&mut self, within: Node<'a>, splices: impl IntoIterator<Item = Splice>) {
        splices.into_iter().for_each(|splice| self.act(within, Action::Splice(splice)));
    }

    pub fn replace(&mut self, node: Node<'a>, text: impl Into<String>) {
        self.splice(node, [Splice::replace(node.range(), text)]);
    }

    /// Makes `module.name` available at `at`, and returns how to spell it there.
    pub fn import(&mut self, at: Node<'a>, module: &str, name: &str) -> String {
        let target = format!("{module}.{name}");
        let (mut is_imported, mut is_taken) = (false, false);
        for binding in at.visible(name) {
            match Import::binding(binding) {
                Some(import) if import.target() == target => is_imported |= runs_before(import.statement(), at),
                Some(import) if plugin::is_hook_named(&self.context.flow, &import, name) => self.tie(binding),
                _ => is_taken = true,
            }
        }
        if is_imported && !is_taken {
            return name.to_owned();
        }
        let is_taken =
            is_taken || at.module.free_reads(name).any(|read| plugin::symbol_at(&self.context.flow, read).is_none());
        let prefix = if name.starts_with(char::is_uppercase) { "Provider" } else { "clickhouse_" };
        self.import_as(at, module, name, &format!("{}{name}", if is_taken { prefix } else { "" }))
    }

    pub fn import_as(&mut self, at: Node<'a>, module: &str, name: &str, local: &str) -> String {
        let replaced = at
            .module
            .identifiers(plugin::PACKAGE)
            .chain(at.module.identifiers("clickhouse_driver").filter(|_| module.starts_with("clickhouse_connect")));
        let mut statements: Vec<_> = replaced
            .map(Node::statement)
            .filter(|statement| matches!(statement.kind(), Kind::Import | Kind::ImportFrom))
            .collect();
        let own = at
            .and_descendants()
            .find(|node| node.is(Kind::Identifier))
            .map_or_else(|| at.visible(local), Node::bindings);
        let own = own
            .into_iter()
            .filter_map(Import::binding)
            .map(|import| import.statement())
            .find(|statement| statements.contains(statement));
        statements.retain(|&statement| runs_before(statement, at));
        let beside = own.or(statements.last().copied()).map(Node::start);
        let name = if local == name { name.to_owned() } else { format!("{name} as {local}") };
        self.act(at, Action::Import { module: module.to_owned(), name, beside });
        local.to_owned()
    }

    /// Says that the name which opens `reference` no longer needs its import.
    pub fn release(&mut self, reference: Node<'a>) {
        let Some(name) = reference.and_descendants().find(|node| node.is(Kind::Identifier)) else { return };
        let stars = name.module.wildcards().filter(|_| name.bindings().is_empty());
        for import in name.bindings().into_iter().chain(stars).filter_map(Import::binding) {
            let is_ours = import.module.starts_with(plugin::PACKAGE) || import.name != Some("*");
            if is_ours {
                self.release_import(&import, name);
            }
        }
    }

    pub fn release_import(&mut self, import: &Import<'a>, reference: Node<'a>) {
        self.act(reference, Action::Release { import: import.binding.start(), reference: reference.start() });
    }

    /// Makes a function of the helper module available at `at`, and returns how to spell it there.
    pub fn helper(&mut self, at: Node<'a>, function: Function) -> String {
        let repository = self.context.repository;
        let folder = match repository.helper_home().place_for(&at.module.path) {
            Place::Known(folder) => folder,
            Place::Guessed(folder) => {
                let shown = if folder.is_empty() { "." } else { folder };
                let question = format!(
                    "Is `{shown}` your DAGs folder, or otherwise on Airflow's import path? {}.py goes there.",
                    helper::MODULE
                );
                self.assume(format!("dags-folder:{shown}"), question);
                folder
            }
            Place::OutOfReach => {
                self.obstacle = manual(
                    "the helper module belongs in the DAGs folder, above the folder that is scanned",
                    "Scan the whole repository, and choose files with `--only`.",
                );
                ""
            }
        };
        if let Some(theirs) =
            repository.program.module(&helper::path_in(folder)).filter(|module| helper::is_shadowed(module, function))
        {
            self.obstacle = manual(
                format!(
                    "{} has a `{}` of its own, where the rewrite needs the helper function",
                    theirs.path,
                    function.name()
                ),
                "Rename that module or function, then scan again.",
            );
        }
        self.edits.push(Edit { path: helper::path_in(folder), action: Action::Define(function.name()) });
        self.import(at, helper::MODULE, function.name())
    }

    pub fn finish(mut self, outcome: Outcome) -> Vec<Finding<'a>> {
        let checked = self.check_edited_files().and(self.obstacle);
        let outcome = outcome.and_then(|message| checked.map(|()| message));
        self.assumptions.sort();
        self.assumptions.dedup();
        let (message, verdict) = match outcome {
            Ok(message) => (message, Verdict::assuming(Rewrite { edits: self.edits }, self.assumptions)),
            Err(Manual { reason, recipe }) => {
                self.notes.clear();
                (reason, Verdict::Manual { recipe })
            }
        };
        let tie = |node: &Node| Tie { path: node.module.path.clone(), offset: node.start() };
        let site = self.site;
        let finding = |rule, message, verdict, ties| Finding {
            site,
            found: Use { ties, ..Use::new(&site.module.path, site.line(), rule, message, verdict) },
        };
        let mut main = finding(self.rule, message, verdict, self.ties.iter().map(tie).collect());
        main.found.connections = self.connections;
        let notes = self
            .notes
            .into_iter()
            .map(|(rule, message)| finding(rule, message, Verdict::Safe(Rewrite::default()), vec![tie(&site)]));
        std::iter::once(main).chain(notes).collect()
    }

    fn check_edited_files(&self) -> Outcome<()> {
        for module in self.edited.iter().chain([&self.site]).map(|node| node.module) {
            if let Some(offset) = module.syntax_error {
                let place = format!("{}:{}", module.path, module.line_at(offset));
                return manual(
                    format!("{place} is not valid Python, so that file is not edited"),
                    format!("Fix the syntax at {place}, then scan again."),
                );
            }
            if module.path != self.site.module.path && self.context.repository.options.exclude.is_match(&module.path) {
                return manual(
                    format!("the rewrite would edit {}, which is excluded", module.path),
                    "Stop excluding that file, or move this use by hand.",
                );
            }
        }
        Ok(())
    }
}

/// Whether `statement` has run whenever `at` runs.
fn runs_before(statement: Node, at: Node) -> bool {
    statement.parent().contains(at) && (statement.start() < at.start() || statement.scope() != at.scope())
}
