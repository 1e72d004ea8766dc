//! Runs tree-sitter on a text and flattens its tree.

use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Language, Parser};

use super::{Field, FlatNode, Kind, SyntaxTree};

/// CPython itself refuses 200 nested brackets.
const MAX_DEPTH: usize = 2000;
/// tree-sitter takes up to 200 bytes of memory for each byte of dense code.
const MAX_BYTES: usize = 2 << 20;

/// What keeps a text from being parsed, though it may be valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Depth,
    Size,
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Depth => write!(out, "the file is nested past the limit of {MAX_DEPTH} levels"),
            Self::Size => {
                write!(out, "the file has more than the limit of {} MB to parse in one piece", MAX_BYTES >> 20)
            }
        }
    }
}

struct Grammar {
    language: Language,
    /// By kind id; `None` for punctuation and keywords.
    kinds: Vec<Option<Kind>>,
    fields: Vec<Field>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_python::LANGUAGE);
    let kind = |id| language.node_kind_is_named(id).then(|| Kind::named(language.node_kind_for_id(id).unwrap_or("")));
    let field = |id| Field::named(language.field_name_for_id(id).unwrap_or(""));
    let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
    let fields = (0..=language.field_count() as u16).map(field).collect();
    Grammar { language, kinds, fields }
});

thread_local!(static PARSER: RefCell<Parser> = RefCell::new({
    let mut parser = Parser::new();
    parser.set_language(&GRAMMAR.language).expect("the grammar matches the library");
    parser
}));

pub(super) fn parse(text: &[u8]) -> SyntaxTree {
    let parse = || PARSER.with_borrow_mut(|parser| parser.parse(text, None)).expect("parsing has no time limit");
    limit_passed_by(text).map_or_else(|| flatten(&parse(), text), SyntaxTree::refused)
}

/// What can be told without parsing.
pub(super) fn limit_passed_by(text: &[u8]) -> Option<Limit> {
    if text.len() > MAX_BYTES {
        return Some(Limit::Size);
    }
    let mut brackets = 0_usize;
    for byte in text {
        match byte {
            b'(' | b'[' | b'{' if brackets == MAX_DEPTH => return Some(Limit::Depth),
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
    }
    None
}

fn flatten(parsed: &tree_sitter::Tree, text: &[u8]) -> SyntaxTree {
    let (grammar, has_error) = (&*GRAMMAR, parsed.root_node().has_error());
    let mut tree =
        SyntaxTree { nodes: Vec::with_capacity(parsed.root_node().descendant_count()), ..SyntaxTree::default() };
    let mut cursor = parsed.walk();
    let mut open: Vec<u32> = Vec::new();
    loop {
        let node = cursor.node();
        let parent = open.last().copied().unwrap_or(0);
        // The grammar does not know defaults of type parameters, which are valid Python.
        let is_new_syntax = || open.iter().any(|&index| tree.nodes[index as usize].kind == Kind::TypeParameters);
        if open.len() > MAX_DEPTH {
            return SyntaxTree::refused(Limit::Depth);
        }
        if let Some(offset) = has_error.then(|| own_error(node, text)).flatten().filter(|_| !is_new_syntax()) {
            tree.syntax_error.get_or_insert(offset);
        }
        let field = || cursor.field_id().map_or(Field::Other, |id| grammar.fields[usize::from(id.get())]);
        let kind = match grammar.kinds.get(usize::from(node.kind_id())) {
            Some(&Some(Kind::Comment)) => {
                tree.comments.push(node.byte_range());
                None
            }
            Some(&Some(Kind::LineContinuation)) => None,
            Some(&None) => {
                let in_operation =
                    [Kind::Binary, Kind::AugmentedAssignment].contains(&tree.nodes[parent as usize].kind);
                (in_operation && field() == Field::Operator).then_some(Kind::Other)
            }
            kind => Some(kind.copied().flatten().unwrap_or(Kind::Other)),
        };
        if let Some(kind) = kind {
            let (mut start, end) = (node.start_byte() as u32, node.end_byte() as u32);
            if kind == Kind::StringEnd && text.get(node.start_byte()) == Some(&b'\\') {
                start = recover_content(&mut tree.nodes, text, parent, start..end);
            }
            let index = tree.nodes.len() as u32;
            tree.nodes.push(FlatNode { kind, field: field(), start, end, parent, after: index + 1 });
            if kind != Kind::StringContent && cursor.goto_first_child() {
                open.push(index);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(finished) = open.pop() else { return SyntaxTree { is_repaired: has_error, ..tree } };
            cursor.goto_parent();
            tree.nodes[finished as usize].after = tree.nodes.len() as u32;
        }
    }
}

/// Where `node` itself is wrong. A line break that is missing between two statements has no node to show for it.
fn own_error(node: tree_sitter::Node, text: &[u8]) -> Option<usize> {
    if node.is_error() || node.is_missing() {
        return Some(node.start_byte());
    }
    let mut cursor = node.has_error().then(|| node.walk()).filter(|_| matches!(node.kind(), "module" | "block"))?;
    let statements: Vec<_> = node.named_children(&mut cursor).filter(|child| !child.is_extra()).collect();
    let runs_on = |pair: &&[tree_sitter::Node]| {
        let gap = &text[pair[0].end_byte()..pair[1].start_byte()];
        !gap.contains(&b';')
            && gap.split(|&byte| byte == b'\n').rev().skip(1).all(|line| line.trim_ascii().starts_with(b"\\"))
    };
    statements.windows(2).find(runs_on).map(|pair| pair[1].start_byte())
}

/// In `r"\\"` the grammar takes the content for part of the closing quote. Returns where the quote really starts.
fn recover_content(nodes: &mut Vec<FlatNode>, text: &[u8], string: u32, closing: Range<u32>) -> u32 {
    let opening = nodes.get(string as usize + 1).map_or(&[][..], |node| &text[node.start as usize..node.end as usize]);
    let end = closing.end - opening.iter().filter(|byte| !byte.is_ascii_alphabetic()).count() as u32;
    match nodes.last_mut().filter(|last| last.kind == Kind::StringContent && last.parent == string) {
        Some(content) => content.end = end,
        None => {
            let (start, after) = (closing.start, nodes.len() as u32 + 1);
            nodes.push(FlatNode { kind: Kind::StringContent, field: Field::Other, start, end, parent: string, after });
        }
    }
    end
}
