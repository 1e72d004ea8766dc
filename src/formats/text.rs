//! A value with its quotes and escapes taken off, which remembers where in the file each byte came from.
//!
//! Layers nest: JSON in a shell word in a YAML scalar is three of them, and an edit is escaped for each in turn.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::Quoting;
use crate::splice::{self, Splice};

#[derive(Clone)]
pub struct Text {
    layer: Arc<Layer>,
    range: Range<usize>,
}

struct Layer {
    value: Arc<str>,
    /// What this was decoded from; `None` for a whole file.
    outer: Option<Text>,
    runs: Vec<Stretch>,
}

/// A stretch of the value that was copied from `source`, or that `source` is an escape for.
struct Stretch {
    value: Range<usize>,
    source: Range<usize>,
    quoting: Quoting,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.layer.value[self.range.clone()]
    }
}

impl Text {
    /// A whole file, less its byte order mark.
    pub fn file(contents: impl Into<Arc<str>>) -> Self {
        let value: Arc<str> = contents.into();
        let start = value.len() - value.trim_start_matches('\u{feff}').len();
        Self { range: start..value.len(), layer: Arc::new(Layer { value, outer: None, runs: Vec::new() }) }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { layer: self.layer.clone(), range: self.range.start + range.start..self.range.start + range.end }
    }

    pub fn after(&self, start: usize) -> Self {
        self.slice(start..self.len())
    }

    /// What stands before and after the first `separator`.
    pub fn split_at_first(&self, separator: char) -> Option<(Self, Self)> {
        self.find(separator).map(|at| (self.slice(0..at), self.after(at + separator.len_utf8())))
    }

    pub fn trimmed(&self) -> Self {
        let start = self.len() - self.trim_start().len();
        self.slice(start..start + self.trim().len())
    }

    /// The empty text at the end of this one.
    pub fn end(&self) -> Self {
        self.after(self.len())
    }

    /// From the end of this text to the start of a later one of the same layer.
    pub fn gap_to(&self, later: &Self) -> Self {
        Self { layer: self.layer.clone(), range: self.range.end..later.range.start }
    }

    /// From the start of this text to the end of a later one of the same layer.
    pub fn through(&self, later: &Self) -> Self {
        Self { layer: self.layer.clone(), range: self.range.start..later.range.end }
    }

    /// The whole lines of its own layer that this text touches, with their last line ending.
    pub fn whole_lines(&self) -> Self {
        let value = &self.layer.value;
        let end = if self.ends_with('\n') { self.range.end } else { splice::next_line_start(value, self.range.end) };
        Self { layer: self.layer.clone(), range: splice::line_start(value, self.range.start)..end }
    }

    /// What stands before this text on its line, in its own layer.
    pub fn line_before(&self) -> &str {
        &self.layer.value[splice::line_start(&self.layer.value, self.range.start)..self.range.start]
    }

    /// The whole file that this text is in.
    pub fn file_text(&self) -> &str {
        self.layer.outer.as_ref().map_or(&self.layer.value, Self::file_text)
    }

    /// This text as the file has it.
    pub fn in_file(&self) -> Self {
        self.outer().map_or_else(|| self.clone(), |(outer, ..)| outer.in_file())
    }

    /// The bytes of the file that this text was read from.
    pub fn span(&self) -> Range<usize> {
        self.in_file().range
    }

    /// The line of the file, counted from 1, on which this text starts.
    pub fn line(&self) -> usize {
        splice::line_of(self.file_text(), self.span().start)
    }

    /// The edit of the file after which this text reads `new`; `None` if its quoting cannot hold that.
    pub fn replace(&self, new: &str) -> Option<Splice> {
        match self.outer() {
            None => Some(Splice::replace(self.range.clone(), new)),
            Some((outer, first, last)) if first == last => outer.replace(&first.escape(new)?),
            Some(_) => None,
        }
    }

    /// The edit of the file that puts `new` right after this text.
    pub fn append(&self, new: &str) -> Option<Splice> {
        self.end().replace(new)
    }

    /// Whether `test` holds for the quoting of any layer at the start of this text.
    pub fn is_within(&self, test: impl Fn(Quoting) -> bool) -> bool {
        self.outer().is_some_and(|(outer, quoting, _)| test(quoting) || outer.is_within(test))
    }

    /// The same stretch one layer out, and the quoting at its two ends.
    fn outer(&self) -> Option<(Self, Quoting, Quoting)> {
        let (outer, runs, Range { start, end }) = (self.layer.outer.as_ref()?, &self.layer.runs, self.range.clone());
        let reaching = |offset| &runs[runs.partition_point(|run| run.value.end < offset).min(runs.len() - 1)];
        let last = reaching(end);
        let first = if start == end { last } else { reaching(start + 1) };
        let place = |run: &Stretch, offset: usize| match offset - run.value.start {
            _ if offset == run.value.end => run.source.end,
            inside if run.value.len() == run.source.len() => run.source.start + inside,
            _ => run.source.start,
        };
        Some((outer.slice(place(first, start)..place(last, end)), first.quoting, last.quoting))
    }
}

/// Builds the [`Text`] that part of another one stands for.
pub struct Decoder {
    outer: Text,
    value: String,
    runs: Vec<Stretch>,
}

impl Decoder {
    pub fn new(outer: &Text) -> Self {
        Self { outer: outer.clone(), value: String::new(), runs: Vec::with_capacity(1) }
    }

    /// Takes these bytes of the outer text as they are.
    pub fn copy(&mut self, source: Range<usize>, quoting: Quoting) {
        let start = self.value.len();
        self.value.push_str(&self.outer[source.clone()]);
        let continues = |run: &Stretch| run.source.end == source.start && run.source.len() == run.value.len();
        match self.runs.last_mut() {
            Some(run) if run.quoting == quoting && continues(run) => {
                (run.value.end, run.source.end) = (self.value.len(), source.end);
            }
            _ => self.runs.push(Stretch { value: start..self.value.len(), source, quoting }),
        }
    }

    /// Takes `value` for these bytes of the outer text.
    pub fn substitute(&mut self, source: Range<usize>, value: &str, quoting: Quoting) {
        let start = self.value.len();
        self.value.push_str(value);
        self.runs.push(Stretch { value: start..self.value.len(), source, quoting });
    }

    /// Takes what stands between two quotes, resolving the escapes of `quoting`.
    pub fn unescape(&mut self, source: Range<usize>, quoting: Quoting) {
        let outer = self.outer.clone();
        let mut at = source.start;
        self.copy(at..at, quoting);
        while at < source.end {
            let rest = &outer[at..source.end];
            let escape = quoting.unescape(rest);
            let plain = || 1 + rest.bytes().skip(1).take_while(|&byte| !Quoting::may_open_escape(byte)).count();
            let end = at + escape.map_or_else(plain, |(length, _)| length);
            match escape {
                Some((_, Some(character))) => self.substitute(at..end, character.encode_utf8(&mut [0; 4]), quoting),
                Some((_, None)) => {}
                None => self.copy(at..end, quoting),
            }
            at = end;
        }
    }

    /// All of `source`, with the escapes of `quoting` resolved.
    pub fn unescaped(source: &Text, quoting: Quoting) -> Text {
        let mut decoder = Self::new(source);
        decoder.unescape(0..source.len(), quoting);
        decoder.finish()
    }

    pub fn finish(mut self) -> Text {
        if self.runs.is_empty() {
            self.copy(0..0, Quoting::Verbatim);
        }
        let range = 0..self.value.len();
        Text { layer: Arc::new(Layer { value: self.value.into(), outer: Some(self.outer), runs: self.runs }), range }
    }
}
