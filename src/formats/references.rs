//! Finds the parts of a value that are filled in later: `$NAME`, `${NAME:-default}`, `$(command)`, `{{ template }}`.

use std::ops::Range;

/// The length of the reference that opens `text`, if one does.
pub fn length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let balanced = |open: u8, close: u8| {
        let mut depth = 0;
        let mut line = bytes.iter().take(MAX_LENGTH).take_while(|byte| **byte != b'\n');
        let closes = |byte: &u8| {
            depth += i32::from(*byte == open) - i32::from(*byte == close);
            *byte == close && depth == 0
        };
        line.position(closes).map(|at| at + 1)
    };
    match bytes {
        [b'$', b'{', ..] | [b'{', b'{', ..] => balanced(b'{', b'}'),
        [b'$', b'(', ..] => balanced(b'(', b')'),
        // Compose and make hand `$$NAME` on to a shell.
        [b'$', b'$', b'{' | b'(' | b'A'..=b'Z', ..] => length(&text[1..]).map(|length| length + 1),
        [b'$', first, ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            Some(1 + bytes[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count())
        }
        _ => None,
    }
}

/// Bounds the search for a closing bracket, so that a line of opening ones takes linear time.
const MAX_LENGTH: usize = 2000;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr2_iter(b'$', b'{', text.as_bytes()) {
        if found.last().is_none_or(|last| last.end <= at) {
            found.extend(length(&text[at..]).map(|length| at..at + length));
        }
    }
    found
}

pub fn is_whole(text: &str) -> bool {
    length(text) == Some(text.len())
}

/// A copy of the same length with each reference turned to digits, whose structure can then be parsed.
pub fn blanked(text: &str) -> String {
    let mut blanked = text.to_owned();
    for range in find(text) {
        blanked.replace_range(range.clone(), &"1".repeat(range.len()));
    }
    blanked
}

/// The name in `$NAME` or `${NAME...}`, and where its default value stands in `reference`.
pub fn variable(reference: &str) -> Option<(&str, Option<Range<usize>>)> {
    let inner = reference.strip_prefix('$')?.trim_start_matches('$');
    let inner = inner.strip_prefix('{').unwrap_or(inner);
    let rest = inner.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
    let default = rest.strip_prefix(':').unwrap_or(rest).strip_prefix(['-', '=']);
    let default = default.map(|default| reference.len() - default.len()..reference.len() - 1);
    (rest.len() < inner.len()).then(|| (&inner[..inner.len() - rest.len()], default))
}
