//! The places in a file that name something of the plugin or of the bridge, found from its imports.

use super::plugin::{self, Symbol};
use crate::python::{Import, Kind, Module, Node};

#[derive(Clone)]
pub struct Reference<'a> {
    pub import: Import<'a>,
    /// The name that needs the import, or an annotation in quotes that holds it.
    pub name: Node<'a>,
    /// The whole expression, as `clickhouse.ClickHouseHook`.
    pub node: Node<'a>,
    pub symbol: Symbol,
}

pub fn imports(module: &Module) -> impl Iterator<Item = Import<'_>> {
    module.imports().filter(|import| {
        is_on_bridge(import) || [&import.module, &import.target()].iter().any(|it| plugin::is_in_plugin(it))
    })
}

pub fn is_on_bridge(import: &Import) -> bool {
    plugin::is_bridge(&import.module)
}

/// What `name`, which reads what `import` binds, refers to.
pub fn resolve<'a>(import: &Import<'a>, name: Node<'a>) -> Option<Reference<'a>> {
    let mut dotted = import.target();
    if import.name == Some("*") {
        dotted = format!("{dotted}.{}", name.text());
    }
    let mut node = name;
    loop {
        if let Some(symbol) = Symbol::named(&dotted) {
            return Some(Reference { import: import.clone(), name, node, symbol });
        }
        let (member, attribute) = node.member()?;
        (dotted, node) = (format!("{dotted}.{member}"), attribute);
    }
}

/// The names in its own module that need `import`.
pub fn names_needing<'a>(import: &Import<'a>) -> Vec<Node<'a>> {
    if import.name != Some("*") {
        let mut names = import.binding.reads();
        names.extend(quoted_annotations(import.binding));
        return names;
    }
    let is_exported = |node: &Node| Symbol::named(&format!("{}.{}", import.module, node.text())).is_some();
    let names = import.binding.module.root().and_descendants().filter(|it| it.is(Kind::Identifier) && it.is_read());
    names.filter(|name| is_exported(name) && name.bindings().is_empty()).collect()
}

/// Annotations such as `hook: "ClickHouseHook"`, which Python never evaluates.
fn quoted_annotations(binding: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let (module, name) = (binding.module, binding.text());
    let is_whole_word =
        move |content: &Node| content.text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    strings_with(module, name)
        .filter(|content| content.enclosing(Kind::Type).is_some())
        .filter(is_whole_word)
        .filter(move |content| content.visible(name).contains(&binding))
}

pub fn is_listed_in_all(binding: Node) -> bool {
    let is_listed =
        |content: Node| content.text() == binding.text() && content.statement().text().starts_with("__all__");
    strings_with(binding.module, binding.text()).any(is_listed)
}

fn strings_with<'a>(module: &'a Module, word: &'a str) -> impl Iterator<Item = Node<'a>> {
    let nodes = memchr::memmem::find_iter(module.text.as_bytes(), word).map(|at| module.node_at(at));
    nodes.filter(|node| node.is(Kind::StringContent))
}
