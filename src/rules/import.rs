//! Starts from each import of the plugin, and hands every reference to the rule for its kind.

use super::context::Context;
use super::draft::{Outcome, label, manual};
use super::plugin::{self, PACKAGE, Symbol};
use super::{alias, hook, operator};
use crate::python::{CallEdit, Field, Import, Kind, Module, Node};
use crate::rule;

pub fn in_file(context: &Context, path: &str) {
    let Some(module) = context.repository.program.module(path) else { return };
    for import in module.imports().filter(|import| names_plugin(&import.module) || names_plugin(&import.target())) {
        follow(context, &import);
    }
}

/// A copy of the plugin may be imported through the folder that holds it.
fn names_plugin(dotted: &str) -> bool {
    dotted.split('.').any(|part| part == PACKAGE)
}

/// The names in its own module that need `import`.
pub fn local_references<'a>(import: &Import<'a>) -> Vec<Node<'a>> {
    if import.name != Some("*") {
        let mut references = import.binding.reads();
        references.extend(quoted_annotations(import.binding));
        return references;
    }
    let module: &Module = import.binding.module;
    let is_exported = |node: &Node| Symbol::named(&format!("{}.{}", import.module, node.text())).is_some();
    let names = module.root().and_descendants().filter(|node| node.is(Kind::Identifier) && node.is_read());
    names.filter(|name| is_exported(name) && name.bindings().is_empty()).collect()
}

/// Annotations such as `hook: "ClickHouseHook"`, which Python never evaluates.
fn quoted_annotations(binding: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let (module, name) = (binding.module, binding.text());
    let nodes = module.text.match_indices(name).map(|(at, _)| module.node_at(at));
    let is_whole_word =
        move |content: &Node| content.text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    nodes
        .filter(|node| node.is(Kind::StringContent) && node.enclosing(Kind::Type).is_some())
        .filter(is_whole_word)
        .filter(move |content| content.visible(name).contains(&binding))
}

fn follow<'a>(context: &Context<'a>, import: &Import<'a>) {
    let (binding, flow) = (import.binding, &context.flow);
    let mut references = local_references(import);
    let (reimports, foreign) = if binding.scope().is(Kind::Module) {
        flow.exported(binding.module, binding.text())
    } else {
        Default::default()
    };
    let obstacle = obstacle(context, import, &references);
    let listed = listed_in_all(binding);
    let is_all_or_nothing = obstacle.is_err() || !listed.is_empty() || !reimports.is_empty() || !foreign.is_empty();
    references.extend(foreign);

    let first_finding = context.findings().len();
    for &reference in &references {
        let attributes = std::iter::successors(Some(reference), |node| node.member().map(|(_, attribute)| attribute));
        let symbol = attributes.into_iter().find_map(|node| Some((node, plugin::symbol_at(flow, node)?)));
        let is_quoted_hook = reference.is(Kind::StringContent) && binding.text() == plugin::HOOK;
        let symbol = symbol.or_else(|| Some((reference, Symbol::named(&import.target()).filter(|_| is_quoted_hook)?)));
        // The provider's hook has the same name as the plugin's, so the two cannot share a file.
        let ties: &[Node] =
            if is_all_or_nothing || matches!(symbol, Some((_, Symbol::Hook(_)))) { &[binding] } else { &[] };
        match symbol {
            Some((node, Symbol::Hook(kind))) => hook::at_reference(context, node, kind, ties),
            Some((node, Symbol::Operator(kind))) => operator::at_reference(context, node, kind, ties),
            Some((node, Symbol::Alias(name))) => alias::at_reference(context, node, name, ties),
            None => unexplained(context, reference, ties),
        }
    }

    // The import goes with the last of the changes that need it.
    let last = context.findings()[first_finding..]
        .iter()
        .max_by_key(|finding| (finding.found.verdict.risk(), finding.found.rule.step()))
        .map(|finding| finding.site);
    context.report(binding, rule!("import"), last.as_slice(), |draft| {
        obstacle?;
        if references.is_empty() || is_all_or_nothing {
            reimports.iter().chain([import]).for_each(|import| draft.release_import(import, import.binding));
        }
        // Whoever took the name from here now imports the provider's directly.
        for item in listed {
            let mut names = CallEdit::new(item.parent());
            names.remove(item);
            draft.splice(item, names.finish());
        }
        let name = import.name.unwrap_or(&import.module);
        Ok(if references.is_empty() {
            format!("`{name}` is imported and never used")
        } else {
            format!("`{name}` is imported from the plugin")
        })
    });
}

fn listed_in_all(binding: Node<'_>) -> Vec<Node<'_>> {
    let items = binding.module.identifiers("__all__").flat_map(|all| all.statement().and_descendants());
    items.filter(|item| item.is(Kind::String) && item.string().as_deref() == Some(binding.text())).collect()
}

fn obstacle<'a>(context: &Context<'a>, import: &Import<'a>, references: &[Node<'a>]) -> Outcome<()> {
    let (binding, statement) = (import.binding, import.statement());
    let name = binding.text();
    let is_rival = |other: Node| Import::binding(other).is_none_or(|other| other.target() != import.target());
    if is_guarded(statement) || references.iter().flat_map(|reference| reference.bindings()).any(is_rival) {
        return manual(
            format!("`{name}` has a fallback, which was written for the plugin"),
            format!("Keep the one import of `{name}` that production uses, outside any `try`, then scan again."),
        );
    }
    if statement.enclosing(Kind::Function).is_some_and(|function| runs_elsewhere(context, function)) {
        return manual(
            "this function runs in an environment of its own, which has the plugin and none of your modules",
            "Put the provider in that environment's requirements, and move the function's calls by hand.",
        );
    }
    if !import.module.starts_with(PACKAGE) {
        return manual(
            "the plugin is imported from a copy in the repository",
            format!("If the copy is unchanged, import from `{PACKAGE}` and scan again."),
        );
    }
    let is_starred_onward = name == "*" && !context.repository.program.importers(&binding.module.path).is_empty();
    if is_starred_onward || !listed_in_all(binding).into_iter().all(can_be_unlisted) {
        return manual(
            "this module passes the plugin's names on to others",
            format!("Import `{}` by name where it is used, drop it here, then scan again.", import.target()),
        );
    }
    Ok(())
}

/// Whether an import stands in an `except`, or in a `try` that is there in case it fails.
fn is_guarded(statement: Node) -> bool {
    let (block, guard) = (statement.parent(), statement.parent().parent());
    let is_simple = |line: Node| matches!(line.kind(), Kind::Import | Kind::ImportFrom | Kind::ExpressionStatement);
    let is_import_block = guard.scope().is(Kind::Module) && block.children().all(is_simple);
    let catches_it = |handler: Node| {
        let caught = handler.first().filter(|first| !first.is(Kind::Block)).map_or("", Node::text);
        is_import_block || caught.contains("ImportError") || caught.contains("ModuleNotFoundError")
    };
    guard.is(Kind::Except) || guard.children().filter(|clause| clause.is(Kind::Except)).any(catches_it)
}

/// Whether an item of `__all__` is in a list with no other name of the plugin, whose removal could overlap with its own.
fn can_be_unlisted(item: Node) -> bool {
    let is_plugins = |name: String| {
        item.visible(&name).into_iter().filter_map(Import::binding).any(|import| import.module.starts_with(PACKAGE))
    };
    let others = item.parent().children().filter(|other| *other != item);
    item.parent().is(Kind::List) && !others.filter_map(Node::string).any(is_plugins)
}

fn runs_elsewhere<'a>(context: &Context<'a>, function: Node<'a>) -> bool {
    let sinks = context.flow.sinks(function);
    let operators = sinks.iter().filter_map(|sink| sink.node.enclosing(Kind::Call));
    let mut wrappers = function
        .decorators()
        .chain(operators)
        .map(|call| call.get(Field::Function).unwrap_or(call).text().to_ascii_lowercase());
    wrappers.any(|name| {
        ["virtualenv", "external_python", "externalpython", "task.docker", "task.kubernetes"]
            .iter()
            .any(|word| name.contains(word))
    })
}

/// A reference that no rule understands.
pub fn unexplained<'a>(context: &Context<'a>, reference: Node<'a>, ties: &[Node<'a>]) {
    context.report(reference, rule!("unexplained"), ties, |_| {
        let name = label(reference, "a class of the plugin");
        manual(
            format!("`{name}` is used here in a way that cannot be followed"),
            format!(
                "Call `{name}` directly where the object is needed and scan again, or replace it by hand; \
                 `clickshift explain unexplained` lists the new classes."
            ),
        )
    });
}
