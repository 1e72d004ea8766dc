//! Adds and removes imports where a reader would look for them.

use std::collections::{BTreeMap, BTreeSet};

use super::{CallEdit, Field, Import, Kind, Module, Node, opens_line};
use crate::splice::{self, Splice};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NewImport<'a> {
    pub module: &'a str,
    pub name: &'a str,
    /// A byte of the import that this one replaces or joins.
    pub beside: Option<usize>,
}

/// The names to import from each module, with those of Airflow first.
type Wanted<'a> = BTreeMap<(bool, &'a str), BTreeSet<&'a str>>;

pub fn import_splices(module: &Module, added: &[NewImport], removed: &[Import]) -> Vec<Splice> {
    let text = &*module.text;
    let mut by_anchor: BTreeMap<Option<usize>, Wanted> = BTreeMap::new();
    let mut joined: BTreeMap<usize, BTreeSet<&str>> = BTreeMap::new();
    for import in added {
        let beside = import.beside.map(|offset| module.node_at(offset).statement());
        let anchor = place(module, import, beside);
        match anchor.and_then(|anchor| same_module_import(anchor, import.module)) {
            Some(existing) => joined.entry(existing.start()).or_default().insert(import.name),
            None => {
                let wanted = by_anchor.entry(anchor.map(Node::start)).or_default();
                wanted.entry((!import.module.starts_with("airflow"), import.module)).or_default().insert(import.name)
            }
        };
    }
    let mut statements: BTreeMap<usize, Vec<Node>> =
        by_anchor.keys().flatten().chain(joined.keys()).map(|&start| (start, Vec::new())).collect();
    removed.iter().for_each(|import| statements.entry(import.statement().start()).or_default().push(import.item));

    let mut splices = Vec::new();
    if let Some(wanted) = by_anchor.get(&None) {
        let (first, newline) = (module.root().first().map_or(0, |first| first.start()), splice::newline(text));
        splices.push(Splice::insert(first, lines(wanted).join(newline) + &newline.repeat(3)));
    }
    for (start, gone) in statements {
        let statement = module.node_at(start).statement();
        let lines = by_anchor.get(&Some(start)).map(lines).unwrap_or_default();
        let names = joined.remove(&start).unwrap_or_default();
        if !gone.is_empty() && names.is_empty() && gone.len() == Import::of_statement(statement).count() {
            splices.extend(replace_statement(statement, lines));
            continue;
        }
        if !gone.is_empty() || !names.is_empty() {
            splices.extend(edit_names(statement, &gone, names));
        }
        splices.extend(add_lines(statement, lines));
    }
    splices
}

fn lines(wanted: &Wanted) -> Vec<String> {
    let line = |((_, module), names): (&(bool, &str), &BTreeSet<&str>)| {
        format!("from {module} import {}", Vec::from_iter(names.iter().copied()).join(", "))
    };
    wanted.iter().map(line).collect()
}

fn is_import(statement: &Node) -> bool {
    matches!(statement.kind(), Kind::Import | Kind::ImportFrom | Kind::FutureImport)
}

/// The statement that a new import goes next to; `None` for the top of the file.
fn place<'m>(module: &'m Module, import: &NewImport, beside: Option<Node<'m>>) -> Option<Node<'m>> {
    let Some(beside) = beside else {
        let is_docstring = |statement: &Node| statement.first().is_some_and(Node::is_string);
        return module.root().children().take_while(|statement| is_import(statement) || is_docstring(statement)).last();
    };
    if import.module.starts_with("airflow") || import.module == "typing" && !beside.parent().is(Kind::Module) {
        // An installed module sorts before the plugin, and so before the `airflow` imports that directly precede it.
        let earlier: Vec<_> = beside.parent().children().take_while(|statement| *statement != beside).collect();
        let sorts_later = |statement: &&Node| {
            let name = statement.text_of(Field::ModuleName);
            name.starts_with("airflow.") && name > import.module
        };
        return Some(earlier.iter().rev().take_while(sorts_later).last().copied().unwrap_or(beside));
    }
    if import.module == "typing" {
        return beside
            .parent()
            .children()
            .find(|statement| matches!(statement.kind(), Kind::Import | Kind::ImportFrom));
    }
    beside.parent().children().skip_while(|statement| *statement != beside).take_while(is_import).last()
}

/// A `from module import ...` that runs no later than the imports around `anchor`.
fn same_module_import<'m>(anchor: Node<'m>, module: &str) -> Option<Node<'m>> {
    let mut siblings =
        anchor.parent().children().take_while(|statement| statement.start() <= anchor.start() || is_import(statement));
    siblings.find(|statement| {
        statement.text_of(Field::ModuleName) == module && !statement.children().any(|item| item.is(Kind::Wildcard))
    })
}

/// What separates two statements at the place of `statement`.
fn separator(statement: Node) -> String {
    let text = &*statement.module.text;
    match opens_line(text, statement.start()) {
        true => format!("{}{}", splice::newline(text), splice::indentation(text, statement.start())),
        false => "; ".to_owned(),
    }
}

/// Where the line of `statement` ends, before the line ending, unless the line goes on.
fn line_end(statement: Node) -> Option<usize> {
    let text = &*statement.module.text;
    let rest = text[statement.end()..splice::next_line_start(text, statement.end())].trim_end_matches(['\r', '\n']);
    (!rest.trim_start().starts_with([';', '\\'])).then_some(statement.end() + rest.len())
}

fn add_lines(statement: Node, lines: Vec<String>) -> impl Iterator<Item = Splice> {
    let separator = separator(statement);
    lines.into_iter().map(move |line| match line_end(statement) {
        _ if is_import(&statement)
            && !statement.is(Kind::FutureImport)
            && (line.starts_with("from airflow") || line.starts_with("from typing")) =>
        {
            Splice::insert(statement.start(), line + &separator)
        }
        Some(end) if separator != "; " => {
            let gap = if is_import(&statement) { "" } else { splice::newline(&statement.module.text) };
            Splice::insert(end, format!("{gap}{separator}{line}"))
        }
        _ => Splice::insert(statement.end(), format!("; {line}")),
    })
}

fn edit_names(statement: Node, gone: &[Node], names: BTreeSet<&str>) -> Vec<Splice> {
    let mut edit = CallEdit::new(statement);
    gone.iter().for_each(|&item| edit.remove(item));
    let items: Vec<_> = Import::of_statement(statement).map(|import| import.item).collect();
    for name in names.into_iter().filter(|name| items.iter().all(|item| item.text() != *name)) {
        edit.add(items.iter().copied().rfind(|item| item.text() < name), name.to_owned());
    }
    edit.finish()
}

fn replace_statement(statement: Node, mut lines: Vec<String>) -> Vec<Splice> {
    let (text, separator) = (&*statement.module.text, separator(statement));
    let comments = statement.module.comments_in(statement.range());
    let inner_comments = comments.iter().map(|comment| text[comment.clone()].trim_end().to_owned());
    let block = statement.parent();
    let goes_too = |sibling: Node| is_import(&sibling) && sibling.text().contains("airflow_clickhouse_plugin");
    let empties_block = block.is(Kind::Block) && block.first() == Some(statement) && block.children().all(goes_too);
    let end = line_end(statement).filter(|_| separator != "; ");
    if lines.is_empty() && (empties_block || end.is_none()) {
        lines.push("pass".to_owned());
    }
    // A comment at the end of the line belongs with the import that takes this one's place.
    let later = if end.is_some() && lines.len() > 1 { lines.split_off(1) } else { Vec::new() };
    let replacement = inner_comments.chain(lines).collect::<Vec<_>>().join(&separator);
    let mut splices: Vec<_> =
        later.iter().filter_map(|line| Some(Splice::insert(end?, format!("{separator}{line}")))).collect();
    splices.push(match end.map(|end| text[statement.end()..end].trim_start().len()) {
        Some(0) if replacement.is_empty() => {
            Splice::delete(splice::line_start(text, statement.start())..splice::next_line_start(text, statement.end()))
        }
        Some(comment) if replacement.is_empty() => Splice::delete(statement.start()..end.unwrap_or_default() - comment),
        _ => Splice::replace(statement.range(), replacement),
    });
    splices
}
