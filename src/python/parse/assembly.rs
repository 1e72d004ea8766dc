//! Puts the tree of a file together from the trees of its statements' shapes.

use super::outline::{LogicalLine, Outline, width};
use super::shapes::{Shape, Span, copy_out, nodes_of};
use super::{Field, FlatNode, Kind, SyntaxTree};

/// CPython's own limit.
const MAX_INDENTS: usize = 100;

const OPENERS: [&str; 9] = ["@", "async", "class", "def", "for", "if", "try", "while", "with"];
const CLAUSES: [&str; 4] = ["elif", "else", "except", "finally"];

#[derive(Clone, Copy)]
struct Assembly<'o> {
    outline: &'o Outline<'o>,
    open_blocks: usize,
}

/// An indented block. In the shape of its statement, one name stands for it.
struct Hole<'o> {
    offset: u32,
    lines: &'o [LogicalLine],
}

/// The tree that tree-sitter gives for the whole text, or nothing if the text has an error or an odd layout.
pub(super) fn from_shapes(text: &[u8]) -> Option<SyntaxTree> {
    let outline = Outline::of(text)?;
    let first = outline.lines.first().filter(|line| line.indent == 0)?;
    let first_comment = outline.comments.first().map_or(u32::MAX, |comment| comment.start as u32);
    let (start, end) = (outline.shapes.spans[first.shape.start].start.min(first_comment), text.len() as u32);
    let mut nodes = Vec::with_capacity(outline.shapes.text.len());
    nodes.push(FlatNode { kind: Kind::Module, field: Field::Other, start, end, parent: 0, after: 0 });
    Assembly { outline: &outline, open_blocks: 0 }.block(&mut nodes, &outline.lines, 0)?;
    nodes[0].after = nodes.len() as u32;
    nodes.shrink_to_fit();
    Some(SyntaxTree { nodes, comments: outline.comments, ..SyntaxTree::default() })
}

impl<'o> Assembly<'o> {
    fn block(mut self, nodes: &mut Vec<FlatNode>, mut lines: &'o [LogicalLine], parent: u32) -> Option<()> {
        self.open_blocks += 1;
        let indent = lines.first().filter(|_| self.open_blocks <= MAX_INDENTS)?.indent;
        while let [line, rest @ ..] = lines {
            if line.indent != indent {
                return None;
            }
            if self.starts_with(line, &OPENERS) || self.opens_match(line) {
                let (shape, holes) = self.compound(&mut lines)?;
                self.place(nodes, &shape.text, &shape.spans, &holes, parent)?;
            } else {
                self.place(nodes, self.text_of(line), self.spans_of(line), &[], parent)?;
                lines = rest;
            }
        }
        Some(())
    }

    /// Takes one statement with all its decorators and clauses from the front of `lines`.
    fn compound(&self, lines: &mut &'o [LogicalLine]) -> Option<(Shape, Vec<Hole<'o>>)> {
        let (mut shape, mut holes) = (Shape::with_capacity(2 * lines.first()?.shape.len()), Vec::new());
        while let line = self.clause(lines, &mut shape, &mut holes)?
            && self.goes_on(line, lines)
        {}
        Some((shape, holes))
    }

    /// Moves one line, and the block that it opens, from `lines` to the shape.
    fn clause(
        &self,
        lines: &mut &'o [LogicalLine],
        shape: &mut Shape,
        holes: &mut Vec<Hole<'o>>,
    ) -> Option<&'o LogicalLine> {
        let line = lines.split_off_first()?;
        shape.text.extend(self.text_of(line));
        shape.spans.extend(self.spans_of(line));
        let end = if shape.text.ends_with(b":") {
            let body = lines.split_off(..lines.iter().take_while(|next| next.indent > line.indent).count())?;
            let (first, end) = (body.first()?, self.end_with_comments(body.last()?, body[0].indent));
            if self.opens_match(line) {
                self.cases(line, body, shape, holes)?;
            } else {
                holes.push(Hole { offset: shape.text.len() as u32, lines: body });
                shape.push(b'a', self.spans_of(first)[0].start as usize, end);
            }
            end
        } else {
            self.end_with_comments(line, usize::MAX)
        };
        if end > shape.spans.last()?.end as usize {
            shape.push(b'#', end, end);
        }
        shape.push(b'\n', end, end);
        Some(line)
    }

    /// The cases of a `match` are not statements, so they stay in its shape.
    fn cases(
        &self,
        header: &LogicalLine,
        mut lines: &'o [LogicalLine],
        shape: &mut Shape,
        holes: &mut Vec<Hole<'o>>,
    ) -> Option<()> {
        let (indent, start) = (lines.first()?.indent, self.end_with_comments(header, usize::MAX));
        shape.push(b'\n', start, start);
        while let Some(line) = lines.first() {
            (line.indent == indent && self.starts_with(line, &["case"])).then_some(())?;
            shape.push(b' ', start, start);
            self.clause(&mut lines, shape, holes)?;
        }
        let end = shape.spans.last()?.end as usize;
        shape.push(b' ', end, end);
        Some(())
    }

    fn opens_match(&self, line: &LogicalLine) -> bool {
        self.starts_with(line, &["match"]) && self.text_of(line).ends_with(b":")
    }

    /// Whether the first of `rest` belongs to the same statement as `line`.
    fn goes_on(&self, line: &LogicalLine, rest: &[LogicalLine]) -> bool {
        let next = rest.first().filter(|next| next.indent == line.indent);
        next.is_some_and(|next| self.starts_with(line, &["@"]) || self.starts_with(next, &CLAUSES))
    }

    fn starts_with(&self, line: &LogicalLine, words: &[&str]) -> bool {
        words.iter().any(|word| self.text_of(line).starts_with(word.as_bytes()))
    }

    /// Adds the nodes of a shape at the places that they have in the file, and the blocks in its holes.
    fn place(
        self,
        nodes: &mut Vec<FlatNode>,
        shape: &[u8],
        spans: &[Span],
        holes: &[Hole<'o>],
        parent: u32,
    ) -> Option<()> {
        let (template, mut waiting) = (nodes_of(shape)?, holes.iter().peekable());
        copy_out(nodes, &template, spans, parent, |nodes, node, placed| {
            let is_here = |hole: &&Hole| hole.offset == node.start && node.kind == Kind::ExpressionStatement;
            let Some(hole) = waiting.next_if(is_here) else { return Some(false) };
            (template[node.parent as usize].kind == Kind::Block).then_some(())?;
            self.block(nodes, hole.lines, placed.parent).map(|()| true)
        })?;
        waiting.next().is_none().then_some(())
    }

    /// Where a block ends whose last line this is: the comments that follow count, while they are indented as far.
    fn end_with_comments(&self, line: &LogicalLine, indent: usize) -> usize {
        let Outline { text, comments, .. } = self.outline;
        let mut end = self.end_of(line);
        for comment in &comments[comments.partition_point(|comment| comment.start < end)..] {
            let gap = &text[end..comment.start];
            if !gap.iter().all(u8::is_ascii_whitespace) {
                break;
            }
            if memchr::memrchr(b'\n', gap).is_some_and(|line_end| width(&gap[line_end + 1..]) < indent) {
                break;
            }
            end = comment.end;
        }
        end
    }

    fn end_of(&self, line: &LogicalLine) -> usize {
        self.outline.shapes.spans[line.shape.end - 1].end as usize
    }

    fn text_of(&self, line: &LogicalLine) -> &'o [u8] {
        &self.outline.shapes.text[line.shape.clone()]
    }

    fn spans_of(&self, line: &LogicalLine) -> &'o [Span] {
        &self.outline.shapes.spans[line.shape.clone()]
    }
}
