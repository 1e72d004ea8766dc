//! The lists of strings in `setup.py`, which is read and never run.

use crate::dependencies::list::{Item, ListLayout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::requirement::Requirement;
use crate::formats::Text;
use crate::python::{Field, Kind, Module, Node};

/// Arguments whose lists may hold a package's name without requiring it.
const NOT_REQUIREMENTS: [&str; 4] = ["keywords", "packages", "py_modules", "provides"];

pub fn read(text: &Text, manifest: &mut Manifest) {
    let module = Module::parse(&manifest.path, manifest.text.clone());
    let mark = text.span().start;
    let item = |node: Node| {
        let source = text.slice(node.start() - mark..node.end() - mark);
        let opening = node.first().filter(|_| node.is(Kind::String)).map(Node::text);
        match opening.map(|opening| (opening.len(), opening.trim_start_matches(char::is_alphabetic).len())) {
            Some((start, quotes)) if start + quotes <= source.len() => {
                Item::new(&source, &source.slice(start..source.len() - quotes))
            }
            _ => Item { requirement: Requirement::default(), ..Item::new(&source, &source) },
        }
    };
    for node in
        module.root().and_descendants().filter(|node| matches!(node.kind(), Kind::List | Kind::Tuple | Kind::Set))
    {
        if !NOT_REQUIREMENTS.contains(&node.parent().text_of(Field::Name)) {
            manifest.add_list(ListLayout::Commas, node.children().map(item));
        }
    }
}
