//! From text to nodes. tree-sitter does the parsing, but sees each shape of statement only once.
//!
//! `rows = hook.execute(sql)` and `path = os.getenv(name)` both have the shape `a=a.a(a)`, and most statements of a
//! repository repeat a shape. A file that cannot be put together from shapes is parsed whole.

mod assembly;
mod grammar;
mod kinds;
mod operands;
mod outline;
mod shapes;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use grammar::Limit;
pub use kinds::{Field, Kind};

/// Nodes are stored in source order, so the descendants of one are those up to its `after`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FlatNode {
    pub kind: Kind,
    pub field: Field,
    pub start: u32,
    pub end: u32,
    pub parent: u32,
    pub after: u32,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct SyntaxTree {
    pub nodes: Vec<FlatNode>,
    pub comments: Vec<Range<usize>>,
    /// The first byte that is not valid Python.
    pub syntax_error: Option<usize>,
    /// tree-sitter had to skip or invent something, though the text may be valid.
    is_repaired: bool,
    pub past_limit: Option<Limit>,
}

impl SyntaxTree {
    /// An empty module with an error at its start.
    fn refused(limit: Limit) -> Self {
        let root = FlatNode { kind: Kind::Module, field: Field::Other, start: 0, end: 0, parent: 0, after: 1 };
        Self { nodes: vec![root], syntax_error: Some(0), past_limit: Some(limit), ..Self::default() }
    }
}

pub(super) fn parse(text: &[u8]) -> SyntaxTree {
    assembly::from_shapes(text).unwrap_or_else(|| grammar::parse(text))
}
