//! Import statements, one bound name at a time.

use super::syntax::{Field, Kind, Module, Node};

#[derive(Clone)]
pub struct Import<'a> {
    /// The identifier that is bound, or the `*`.
    pub binding: Node<'a>,
    /// The `a.b` or `a as b` that is removed with it.
    pub item: Node<'a>,
    /// The module that is named, with its leading dots.
    pub module: String,
    /// For `from module import name`.
    pub name: Option<&'a str>,
}

impl<'a> Import<'a> {
    /// The import that binds this identifier, if one does.
    pub fn binding(binding: Node<'a>) -> Option<Self> {
        let item = binding
            .and_ancestors()
            .take(3)
            .find(|node| matches!(node.parent().kind(), Kind::Import | Kind::ImportFrom))?;
        Self::of_item(item)
    }

    fn of_item(item: Node<'a>) -> Option<Self> {
        let named = if item.is(Kind::AliasedImport) { item.get(Field::Name)? } else { item };
        let binding = item.get(Field::Alias).or(item.first()).unwrap_or(item);
        let dotted = |node: Node| node.text().replace(|c: char| c.is_whitespace() || c == '\\', "");
        Some(match item.parent().get(Field::ModuleName) {
            Some(module) => Self { binding, item, module: dotted(module), name: Some(named.text()) },
            None => Self { binding, item, module: dotted(named), name: None },
        })
    }

    pub fn of_statement(statement: Node<'a>) -> impl Iterator<Item = Self> {
        statement.children().filter(|item| item.role() != Field::ModuleName).filter_map(Self::of_item)
    }

    pub fn statement(&self) -> Node<'a> {
        self.item.parent()
    }

    /// The dotted name of what the binding holds: `import a.b` binds `a`.
    pub fn target(&self) -> String {
        match self.name {
            Some("*") => self.module.clone(),
            Some(name) if self.module.ends_with('.') => [&self.module, name].concat(),
            Some(name) => [&self.module, name].join("."),
            None if self.item.is(Kind::AliasedImport) => self.module.clone(),
            None => self.binding.text().to_owned(),
        }
    }
}

impl Module {
    /// Every import, wherever it stands.
    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        self.import_statements().flat_map(Import::of_statement)
    }
}
