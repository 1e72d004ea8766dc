//! Statements without their names, values and layout, and the trees of those that have been seen.

use std::ops::Range;
use std::sync::{Arc, LazyLock, RwLock};

use rustc_hash::FxHashMap;

use super::{FlatNode, Kind, grammar, operands};

/// About 10 MB. Past it, the shapes are forgotten and learned anew.
const MAX_KNOWN_NODES: usize = 500_000;

/// How many brackets deep a shape is taken apart.
const MAX_SPLITS: usize = 6;

/// Where a byte of a shape comes from.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

/// Python that parses to the same tree as its source, with one span for each byte.
pub(super) struct Shape {
    pub text: Vec<u8>,
    pub spans: Vec<Span>,
}

impl Shape {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: Vec::with_capacity(bytes), spans: Vec::with_capacity(bytes) }
    }

    pub fn push(&mut self, byte: u8, start: usize, end: usize) {
        self.text.push(byte);
        self.spans.push(Span { start: start as u32, end: end as u32 });
    }

    pub fn copy(&mut self, source: &[u8], range: Range<usize>) {
        range.for_each(|at| self.push(source[at], at, at + 1));
    }
}

#[derive(Default)]
struct ParsedShapes {
    trees: FxHashMap<Box<[u8]>, Arc<[FlatNode]>>,
    nodes: usize,
}

static KNOWN: LazyLock<RwLock<ParsedShapes>> = LazyLock::new(RwLock::default);

/// The nodes of a shape, its root first, unless it has an error.
pub(super) fn nodes_of(shape: &[u8]) -> Option<Arc<[FlatNode]>> {
    learn(shape, MAX_SPLITS)
}

fn learn(shape: &[u8], splits: usize) -> Option<Arc<[FlatNode]>> {
    if let Some(nodes) = KNOWN.read().expect("no panic while the lock is held").trees.get(shape) {
        return Some(nodes.clone());
    }
    let parse = || Some(grammar::parse(shape)).filter(|tree| !tree.is_repaired && tree.syntax_error.is_none());
    let nodes: Arc<[FlatNode]> = from_operands(shape, splits).or_else(|| Some(parse()?.nodes))?.into();
    let mut known = KNOWN.write().expect("no panic while the lock is held");
    if known.nodes > MAX_KNOWN_NODES {
        *known = ParsedShapes::default();
    }
    known.nodes += nodes.len();
    known.trees.insert(shape.into(), nodes.clone());
    Some(nodes)
}

fn from_operands(shape: &[u8], splits: usize) -> Option<Vec<FlatNode>> {
    let splits = splits.checked_sub(1).filter(|_| grammar::limit_passed_by(shape).is_none())?;
    let operands = Some(operands::operands(shape)).filter(|found| !found.is_empty())?;
    let outer = operands::without(shape, &operands);
    let template = learn(&outer.text, 0)?;
    let (mut nodes, mut waiting) =
        (vec![FlatNode { end: shape.len() as u32, ..template[0] }], operands.iter().peekable());
    copy_out(&mut nodes, &template, &outer.spans, 0, |nodes, node, placed| {
        let is_here = |operand: &&Range<usize>| node.kind == Kind::Identifier && placed.start as usize == operand.start;
        let Some(operand) = waiting.next_if(is_here) else { return Some(false) };
        let inner = learn(&shape[operand.clone()], splits)?;
        let first =
            operands::expression(&inner).filter(|_| operands::is_slot(node, &template[node.parent as usize]))?;
        let (top, shift) = (nodes.len(), |index: u32| index + nodes.len() as u32 - first as u32);
        let moved = |inner: &FlatNode| FlatNode {
            start: placed.start + inner.start,
            end: placed.start + inner.end,
            parent: shift(inner.parent),
            after: shift(inner.after),
            ..*inner
        };
        nodes.append(&mut inner[first..].iter().map(moved).collect());
        (nodes[top].parent, nodes[top].field) = (placed.parent, node.field);
        Some(true)
    })?;
    nodes[0].after = nodes.len() as u32;
    waiting.next().is_none().then_some(nodes)
}

/// Adds the nodes of `template` below `parent`, at the places that `spans` gives them. `fill` sees each first, as it is
/// in the template and as it would be added, and answers true if it has added something else in its place.
pub(super) fn copy_out(
    nodes: &mut Vec<FlatNode>,
    template: &[FlatNode],
    spans: &[Span],
    parent: u32,
    mut fill: impl FnMut(&mut Vec<FlatNode>, &FlatNode, &FlatNode) -> Option<bool>,
) -> Option<()> {
    // For each node of the template, its index in `nodes`.
    let mut indexes = Vec::with_capacity(template.len() + 1);
    let mut copied = Vec::with_capacity(template.len());
    indexes.push(parent);
    while let Some(node) = template.get(indexes.len()) {
        let (start, end) = (spans.get(node.start as usize)?.start, spans[..node.end as usize].last()?.end);
        let (index, placed) =
            (nodes.len() as u32, FlatNode { start, end, parent: indexes[node.parent as usize], ..*node });
        if fill(nodes, node, &placed)? {
            indexes.resize(node.after as usize, index);
        } else {
            nodes.push(placed);
            indexes.push(index);
            copied.push(index as usize);
        }
    }
    indexes.push(nodes.len() as u32);
    copied.into_iter().for_each(|index| nodes[index].after = indexes[nodes[index].after as usize]);
    Some(())
}
