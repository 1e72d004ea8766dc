//! A rule never edits an import. It says which names its rewrite needs, and which it releases.

use super::draft::Draft;
use super::helper::{self, Function};
use super::home::Place;
use super::plugin;
use crate::python::{Import, Kind, Node};
use crate::uses::Action;

impl<'a> Draft<'a, '_> {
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
        let beside = replaced_import(at, module, local).map(Node::start);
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
        let (repository, name) = (self.context.repository, function.name());
        let (folder, package) = match repository.helper_home().place_for(&at.module.path) {
            Place::Known { folder, package } => (folder, package),
            Place::Guessed(folder) => {
                let (shown, module) = (if folder.is_empty() { "." } else { folder }, helper::MODULE);
                self.assume(
                    format!("dags-folder:{shown}"),
                    format!(
                        "Is `{shown}` your DAGs folder, or otherwise on Airflow's import path? {module}.py goes there."
                    ),
                );
                (folder, "")
            }
            Place::OutOfReach => {
                self.refuse(
                    "the helper module belongs in the DAGs folder, above the folder that is scanned",
                    "Scan the whole repository, and choose files with `--only`.",
                );
                ("", "")
            }
        };
        let path = helper::path_in(folder);
        if repository.program.module(&path).is_some_and(|module| helper::is_shadowed(module, function)) {
            self.refuse(
                format!("{path} has a `{name}` of its own, where the rewrite needs the helper function"),
                "Rename that module or function, then scan again.",
            );
        }
        self.define(path, name);
        self.import(at, &format!("{package}{}", helper::MODULE), name)
    }
}

/// The import of the plugin, or of its driver, that a new import from `module` for the code at `at` goes beside.
fn replaced_import<'a>(at: Node<'a>, module: &str, local: &str) -> Option<Node<'a>> {
    let driver = at.module.identifiers("clickhouse_driver").filter(|_| module.starts_with("clickhouse_connect"));
    let statements = at.module.identifiers(plugin::PACKAGE).chain(driver).map(Node::statement);
    let replaced: Vec<_> = statements.filter(|it| matches!(it.kind(), Kind::Import | Kind::ImportFrom)).collect();
    let first_name = at.and_descendants().find(|node| node.is(Kind::Identifier));
    let bindings = first_name.map_or_else(|| at.visible(local), Node::bindings);
    let mut own = bindings.into_iter().filter_map(Import::binding).map(|import| import.statement());
    own.find(|statement| replaced.contains(statement))
        .or_else(|| replaced.iter().copied().rfind(|&it| runs_before(it, at)))
}

/// Whether `statement` has run whenever `at` runs.
fn runs_before(statement: Node, at: Node) -> bool {
    statement.parent().contains(at) && (statement.start() < at.start() || statement.scope() != at.scope())
}
