//! Byte-range replacement, the only way that clickshift changes a user's file.

use std::ops::Range;

use anyhow::{Result, ensure};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// Applies `splices` to `text`. Equal splices count once; insertions at one place keep their order.
pub fn apply<'a>(text: &str, splices: impl IntoIterator<Item = &'a Splice>) -> Result<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut ordered: Vec<_> = splices.into_iter().filter(|splice| seen.insert(*splice)).collect();
    ordered.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for splice in ordered {
        ensure!(splice.range.start >= copied, "two edits overlap on line {}", line_of(text, splice.range.start));
        result.push_str(&text[copied..splice.range.start]);
        result.push_str(&splice.text);
        copied = splice.range.end;
    }
    result.push_str(&text[copied..]);
    Ok(result)
}

/// The line, counted from 1, that holds byte `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// Where the line that holds `offset` starts. A byte order mark is not part of the first line.
pub fn line_start(text: &str, offset: usize) -> usize {
    let first = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    text[..offset].rfind('\n').map_or(first.min(offset), |newline| newline + 1)
}

/// Where the line after the one that holds `offset` starts, or the end of the text.
pub fn next_line_start(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |newline| offset + newline + 1)
}

/// The line that holds `offset`, with its ending.
pub fn whole_line(text: &str, offset: usize) -> &str {
    &text[line_start(text, offset)..next_line_start(text, offset)]
}

/// The spaces and tabs that open the line that holds `offset`.
pub fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Where a line first ends in a carriage return alone, which Python accepts and the parsers here do not.
pub fn lone_carriage_return(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'\r', text.as_bytes()).find(|&at| text.as_bytes().get(at + 1) != Some(&b'\n'))
}

/// The line ending that new lines in `text` should have.
pub fn newline(text: &str) -> &'static str {
    match text.find('\n') {
        Some(at) if text[..at].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_insertion_goes_before_a_replacement_at_the_same_place() {
        let splices = [Splice::replace(0..1, "X"), Splice::insert(0, "<"), Splice::insert(0, "<")];
        assert_eq!(apply("abc", &splices).unwrap(), "<Xbc");
    }

    #[test]
    fn overlapping_edits_are_refused() {
        let error = apply("a\nbcd", &[Splice::delete(2..4), Splice::delete(3..5)]).unwrap_err();
        assert_eq!(error.to_string(), "two edits overlap on line 2");
    }
}
