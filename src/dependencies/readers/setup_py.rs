//! The lists of strings in `setup.py`, which is read and never run.

use tree_sitter::{Node, Parser};

use crate::dependencies::list::{Item, Layout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::requirement::Requirement;
use crate::formats::Text;

/// Arguments whose lists may hold a package's name without requiring it.
const NOT_REQUIREMENTS: [&str; 4] = ["keywords", "packages", "py_modules", "provides"];

pub fn read(text: &Text, manifest: &mut Manifest) {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar suits the library");
    let tree = parser.parse(&**text, None).expect("a language is set");
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        let children: Vec<_> =
            node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect();
        let name = node.child_by_field_name("name").map(|name| &text[name.byte_range()]);
        if ["list", "tuple", "set"].contains(&node.kind()) && !node.has_error() {
            manifest.add_list(Layout::Commas, children.iter().map(|child| item(text, *child)));
        }
        if !name.is_some_and(|name| NOT_REQUIREMENTS.contains(&name)) {
            pending.extend(children.into_iter().rev());
        }
    }
}

fn item(text: &Text, node: Node) -> Item {
    let source = text.slice(node.byte_range());
    let parts: Vec<_> = node.children(&mut node.walk()).collect();
    match parts[..] {
        [open, .., close] if node.kind() == "string" => {
            Item::new(&source, &text.slice(open.end_byte()..close.start_byte()))
        }
        _ => Item { requirement: Requirement::default(), ..Item::new(&source, &source) },
    }
}
