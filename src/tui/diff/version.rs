//! One version of a file: masked, cut into lines and highlighted.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Span;
use tree_sitter::{InputEdit, Point, Tree};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::LineRun;
use super::highlight::{self, Highlight};
use crate::secrets;
use crate::tui::text;

/// A changed line that needs more rows than this is cut, and scrolls like the others.
pub const MOST_PARTS: usize = 4;

#[derive(Default)]
pub struct Version {
    pub text: String,
    /// The bytes of each line, without its ending.
    pub lines: Vec<Range<usize>>,
    /// One for each byte.
    pub tokens: Vec<Highlight>,
}

/// A version, and the syntax tree that makes its successors quick to highlight.
pub type Parsed = (Arc<Version>, Option<Tree>);

thread_local! {
    /// The next diff is usually another change to the same file.
    static LATEST: RefCell<Option<(String, String, Parsed)>> = const { RefCell::new(None) };
}

impl Version {
    /// Secrets are masked before anything else, so no row can hold one.
    pub fn plain(path: &str, text: &str) -> Self {
        let text = secrets::mask_file(path, text.trim_start_matches('\u{feff}')).into_owned();
        let mut start = 0;
        let line = |line: &str| {
            let range = start..start + line.trim_end_matches(['\r', '\n']).len();
            start += line.len();
            range
        };
        Self { lines: text.split_inclusive('\n').map(line).collect(), text, ..Self::default() }
    }

    pub fn highlighted(path: &str, text: &str) -> Parsed {
        LATEST.with_borrow_mut(|latest| match latest {
            Some((known_path, known_text, parsed)) if known_path == path && known_text == text => parsed.clone(),
            _ => {
                let version = Self::plain(path, text);
                let whole = 0..version.text.len();
                let (tokens, tree) = highlight::tokens(path, &version.text, None, &[whole]);
                let parsed = (Arc::new(Self { tokens, ..version }), tree);
                *latest = Some((path.to_owned(), text.to_owned(), parsed.clone()));
                parsed
            }
        })
    }

    /// Highlights the lines that differ from `old`, which are the only ones drawn from this version.
    pub fn highlight_changes(&mut self, path: &str, old: &Self, mut tree: Option<Tree>, runs: &[LineRun]) {
        let mut wanted = Vec::new();
        for run in runs.iter().filter(|run| !run.same) {
            let (removed, added) = (old.bytes(&run.old), self.bytes(&run.new));
            let after = |lines: usize| Point::new(run.new.start + lines, 0);
            let edit = InputEdit {
                start_byte: added.start,
                old_end_byte: added.start + removed.len(),
                new_end_byte: added.end,
                start_position: after(0),
                old_end_position: after(run.old.len()),
                new_end_position: after(run.new.len()),
            };
            tree.iter_mut().for_each(|tree| tree.edit(&edit));
            wanted.push(added);
        }
        self.tokens = highlight::tokens(path, &self.text, tree.as_ref(), &wanted).0;
    }

    fn bytes(&self, lines: &Range<usize>) -> Range<usize> {
        let start = |line: usize| self.lines.get(line).map_or(self.text.len(), |line| line.start);
        start(lines.start)..start(lines.end)
    }

    /// With their endings, so that equal lines are equal in length too.
    pub fn whole_lines(&self) -> Vec<&str> {
        self.text.split_inclusive('\n').collect()
    }

    /// The words and signs of some lines. Spaces are left out, so that wrapped or indented code is not marked.
    pub fn words(&self, lines: Range<usize>) -> (Vec<Range<usize>>, Vec<&str>) {
        let bytes = self.bytes(&lines);
        let pieces = highlight::pieces(&self.text[bytes.clone()])
            .map(|piece| bytes.start + piece.start..bytes.start + piece.end);
        pieces.map(|piece| (piece.clone(), &self.text[piece])).filter(|(_, word)| !word.trim().is_empty()).unzip()
    }

    /// The columns of a line that each of its rows shows.
    pub fn parts(&self, line: usize, width: usize) -> Vec<Range<usize>> {
        let shown = text::visible(&self.text[self.lines[line].clone()]);
        let (mut rest, mut column, mut parts) = (&*shown, 0, Vec::new());
        while parts.len() + 1 < MOST_PARTS && text::fitting(rest.chars(), width) < rest.len() {
            let (row, later) = rest.split_at(text::break_within(rest, width));
            parts.push(column..column + row.width());
            (rest, column) = (later, column + row.width());
        }
        parts.push(column..column + width);
        parts
    }

    /// The characters of a line that start in `columns`, and whether more follow. The last may jut out by a column.
    pub fn code(
        &self,
        line: usize,
        style: impl Fn(usize) -> Style,
        columns: Range<usize>,
    ) -> (Vec<Span<'static>>, bool) {
        let range = self.lines[line].clone();
        let (mut spans, mut column) = (Vec::<Span>::new(), 0);
        for (offset, character) in self.text[range.clone()].char_indices() {
            let stand_in = text::stand_in(character, column);
            for shown in stand_in.iter().flat_map(|text| text.chars()).chain(stand_in.is_none().then_some(character)) {
                let start = column;
                column += shown.width().unwrap_or(0);
                if start >= columns.end && column > start {
                    return (spans, true);
                }
                if column > columns.start {
                    let style = style(range.start + offset);
                    let shown = if start < columns.start { ' ' } else { shown };
                    match spans.last_mut().filter(|last| last.style == style) {
                        Some(last) => last.content.to_mut().push(shown),
                        None => spans.push(Span::styled(shown.to_string(), style)),
                    }
                }
            }
        }
        (spans, false)
    }
}
