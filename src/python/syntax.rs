//! A parsed module, flattened so that any thread can hold a node and step to its parent at no cost.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::names::Names;
pub use super::parse::{Field, Kind};
use super::parse::{FlatNode, Limit, SyntaxTree, parse};

pub struct Module {
    pub path: String,
    pub text: Arc<str>,
    /// The first byte that is not valid Python.
    pub syntax_error: Option<usize>,
    /// Why it has no nodes.
    pub past_limit: Option<Limit>,
    nodes: Vec<FlatNode>,
    comments: Vec<Range<usize>>,
    line_ends: Vec<usize>,
    pub(super) names: Names,
}

impl Module {
    pub fn parse(path: &str, text: Arc<str>) -> Self {
        let SyntaxTree { nodes, comments, syntax_error, past_limit, .. } = parse(text.as_bytes());
        let syntax_error = crate::splice::lone_carriage_return(&text).or(syntax_error);
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let (path, names) = (path.to_owned(), Names::default());
        let mut module = Self { path, text, syntax_error, past_limit, nodes, comments, line_ends, names };
        module.names = Names::of(&module);
        module
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub(super) fn node(&self, index: u32) -> Node<'_> {
        Node { module: self, index }
    }

    /// The smallest node that holds byte `offset`.
    pub fn node_at(&self, offset: usize) -> Node<'_> {
        let last_started = self.nodes.partition_point(|node| node.start as usize <= offset).saturating_sub(1);
        let node = self.node(last_started as u32);
        node.and_ancestors().find(|node| node.range().contains(&offset)).unwrap_or(self.root())
    }

    /// The nodes that start on `line`, outer ones first.
    pub fn starting_on(&self, line: usize) -> impl Iterator<Item = Node<'_>> {
        let before = |line| self.nodes.partition_point(|node| self.line_at(node.start as usize) < line) as u32;
        (before(line)..before(line + 1)).map(|index| self.node(index))
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    /// The comments that overlap `range`.
    pub fn comments_in(&self, range: Range<usize>) -> &[Range<usize>] {
        let rest = &self.comments[self.comments.partition_point(|comment| comment.end <= range.start)..];
        &rest[..rest.partition_point(|comment| comment.start < range.end)]
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub module: &'a Module,
    pub(super) index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.module, other.module)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::ptr::from_ref(self.module), self.index).hash(state);
    }
}

impl<'a> Node<'a> {
    fn stored(self) -> &'a FlatNode {
        &self.module.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.stored().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Which part of its parent this node is.
    pub fn role(self) -> Field {
        self.stored().field
    }

    pub fn start(self) -> usize {
        self.stored().start as usize
    }

    pub fn end(self) -> usize {
        self.stored().end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn text(self) -> &'a str {
        &self.module.text[self.range()]
    }

    pub fn line(self) -> usize {
        self.module.line_at(self.start())
    }

    /// The root is its own parent.
    pub fn parent(self) -> Self {
        self.module.node(self.stored().parent)
    }

    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| (node.index != 0).then(|| node.parent()))
    }

    /// The nearest node of this kind above this one.
    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.and_ancestors().skip(1).find(|node| node.is(kind))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.stored().after).then(|| self.module.node(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.stored().after))
    }

    pub fn and_descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.stored().after).map(|index| self.module.node(index))
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.module, other.module) && (self.index..self.stored().after).contains(&other.index)
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn get(self, field: Field) -> Option<Self> {
        self.children().find(|child| child.role() == field)
    }

    /// The text of a part, or nothing if it is absent.
    pub fn text_of(self, field: Field) -> &'a str {
        self.get(field).map_or("", Self::text)
    }

    /// The statement that this node is part of.
    pub fn statement(self) -> Self {
        self.and_ancestors().find(|node| matches!(node.parent().kind(), Kind::Block | Kind::Module)).unwrap_or(self)
    }

    /// The call that calls this expression.
    pub fn call(self) -> Option<Self> {
        (self.role() == Field::Function).then(|| self.parent())
    }

    /// For the `x` of `x.name`: the name, and the whole attribute.
    pub fn member(self) -> Option<(&'a str, Self)> {
        (self.role() == Field::Object).then(|| (self.parent().text_of(Field::Attribute), self.parent()))
    }

    /// For the call `x.name(...)`: `x` and the name.
    pub fn method(self) -> Option<(Self, &'a str)> {
        let function = self.get(Field::Function)?;
        Some((function.get(Field::Object)?, function.text_of(Field::Attribute)))
    }

    /// The arguments of a call as written, keywords and splats included.
    pub fn written_arguments(self) -> Vec<Self> {
        match self.get(Field::Arguments) {
            Some(list) if list.is(Kind::ArgumentList) => list.children().collect(),
            lone_generator => lone_generator.into_iter().collect(),
        }
    }

    /// For a function or class: the expressions after each `@`.
    pub fn decorators(self) -> impl Iterator<Item = Self> {
        let holder = if self.parent().is(Kind::Decorated) { self.parent() } else { self };
        holder.children().filter(|child| child.is(Kind::Decorator)).filter_map(Self::first)
    }
}
