//! Tells a copy of the bridge that was only reformatted from one that was edited.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::source::{SOURCE, defined_by, extent, imports_of};
use crate::python::{Kind, Module, Node};

/// One line for each import and top-level statement that any release has written.
static RELEASED: LazyLock<BTreeSet<&str>> =
    LazyLock::new(|| include_str!("../../../assets/bridge/fingerprints.txt").lines().collect());

static CURRENT: LazyLock<BTreeSet<String>> = LazyLock::new(|| of_source(None));

/// Those of today's bridge, or of the module with this text.
pub fn of_source(text: Option<&str>) -> BTreeSet<String> {
    let module = Module::parse("", text.map_or_else(|| SOURCE.whole(), str::to_owned).into());
    module.root().children().flat_map(of_statement).collect()
}

/// The top-level statements that no release wrote.
pub fn edited_statements(module: &Module) -> Vec<Node<'_>> {
    let is_released = |statement: &Node| {
        of_statement(*statement).iter().all(|print| RELEASED.contains(print.as_str()) || CURRENT.contains(print))
    };
    module.root().children().filter(|statement| !is_released(statement)).collect()
}

pub fn of_statement(statement: Node) -> Vec<String> {
    match statement.kind() {
        Kind::FutureImport => Vec::new(),
        Kind::Import | Kind::ImportFrom => imports_of(statement).iter().map(|import| hash(import.bytes())).collect(),
        _ => {
            // Above the docstring, a repository may keep its licence.
            let range = if defined_by(statement).is_some() { extent(statement) } else { statement.range() };
            let text = statement.module.text[range].bytes().filter(|byte| !b" \t\r\n,'\"()\\".contains(byte));
            // With the spaces gone, only this tells which block a line is in.
            let blocks = statement.and_descendants().filter(|node| node.is(Kind::Block));
            vec![hash(text.chain(blocks.map(|block| block.children().count() as u8)))]
        }
    }
}

/// FNV-1a, because the results are stored and the standard hashers may change between releases.
fn hash(bytes: impl Iterator<Item = u8>) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, mix))
}
