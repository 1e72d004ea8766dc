//! Statements without their names, values and layout, and the trees of those that have been seen.

use std::sync::{Arc, LazyLock, RwLock};

use rustc_hash::FxHashMap;

use super::{Stored, grammar};

/// About 10 MB. Past it, the shapes are forgotten and learned anew.
const MAX_KNOWN_NODES: usize = 500_000;

/// Where a byte of a shape comes from.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

/// Python that parses to the same tree as its source, with one span for each byte.
#[derive(Default)]
pub(super) struct Shape {
    pub text: Vec<u8>,
    pub spans: Vec<Span>,
}

impl Shape {
    pub fn push(&mut self, byte: u8, start: usize, end: usize) {
        self.text.push(byte);
        self.spans.push(Span { start: start as u32, end: end as u32 });
    }
}

#[derive(Default)]
struct Known {
    trees: FxHashMap<Box<[u8]>, Arc<[Stored]>>,
    nodes: usize,
}

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

/// The nodes of a shape, its root first, unless it has an error.
pub(super) fn nodes_of(shape: &[u8]) -> Option<Arc<[Stored]>> {
    if let Some(nodes) = KNOWN.read().expect("no panic while the lock is held").trees.get(shape) {
        return Some(nodes.clone());
    }
    let tree = grammar::parse(shape);
    if tree.is_repaired || tree.syntax_error.is_some() {
        return None;
    }
    let nodes: Arc<[Stored]> = tree.nodes.into();
    let mut known = KNOWN.write().expect("no panic while the lock is held");
    if known.nodes > MAX_KNOWN_NODES {
        *known = Known::default();
    }
    known.nodes += nodes.len();
    known.trees.insert(shape.into(), nodes.clone());
    Some(nodes)
}
