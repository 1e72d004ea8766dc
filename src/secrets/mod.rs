//! Keeps passwords out of everything that is shown.
//!
//! Mask a whole file before cutting it into lines or hunks: a call such as `s3(...)` may span several.
//! Masking never changes the number of lines.

mod assignments;
mod logins;
mod sql;
mod token_patterns;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use crate::formats::references;
use crate::workspace::FileKind;

pub use assignments::is_secret_name;

pub const MASK: &str = "***";

/// A password. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// For sending to the server that it belongs to, never for showing.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `text`, such as a server's reply, with this secret and any other masked.
    pub fn scrub(&self, text: &str) -> String {
        mask(&if self.is_empty() { text.to_owned() } else { text.replace(&self.0, MASK) }).into_owned()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(MASK)
    }
}

/// Masks a message or any other text that is not a file. In doubt it hides.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_file("", text)
}

/// Masks the contents of a file. Its path tells whether `password=word` is a secret or the name of a variable.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let found = spans(path, text);
    if found.is_empty() {
        return text.into();
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for span in found {
        masked.push_str(&text[copied..span.start]);
        masked.push_str(MASK);
        masked.extend(text[span.clone()].matches(['\r', '\n']));
        copied = span.end;
    }
    (masked + &text[copied..]).into()
}

pub fn holds(path: &str, text: &str) -> bool {
    !spans(path, text).is_empty()
}

/// The lines, counted from 1, that hold all or part of a secret.
pub fn lines(path: &str, text: &str) -> BTreeSet<usize> {
    let breaks: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line = |offset: usize| breaks.partition_point(|at| *at < offset) + 1;
    spans(path, text).into_iter().flat_map(|span| line(span.start)..=line(span.end - 1)).collect()
}

/// Where the secrets are, in order and without overlap.
fn spans(path: &str, text: &str) -> Vec<Range<usize>> {
    let is_code = matches!(FileKind::of(path), FileKind::Python | FileKind::Sql);
    let mut candidates = uri_passwords(text);
    candidates.extend(token_patterns::uri_tokens(text).chain(token_patterns::in_tuples(text)));
    for word in text.split(|next: char| !(next.is_ascii_alphanumeric() || next == '_' || next == '-')) {
        if word.len() > 1 {
            candidates.extend(sql::secrets_after(text, range_of(text, word)));
            candidates.extend(token_patterns::token_at(text, range_of(text, word)));
            candidates.extend(logins::secret_at(text, range_of(text, word)));
            candidates.extend(assignments::secret_after(text, range_of(text, word), is_code));
        }
    }
    let mut found: Vec<_> = candidates.into_iter().filter_map(|span| literal_part(text, span)).collect();
    found.sort_by_key(|span| span.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// Bounds how far one secret is followed, so that masking takes linear time.
const REACH: usize = 4000;

fn within_reach(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + REACH)]
}

/// Where `part`, which is a slice of `text`, stands in it.
fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// A password with an unescaped `/` or space breaks its URI, and is a password all the same.
fn uri_passwords(text: &str) -> Vec<Range<usize>> {
    let password = |at: usize| {
        let start = at + "://".len();
        let line = references::blanked(within_reach(text, start).lines().next()?);
        let colon = line.find([':', '/', ' ', '"']).filter(|at| line[*at..].starts_with(':'))?;
        let rest = line[colon + 1..].split('"').next().filter(|rest| !rest.starts_with("//"))?;
        let word = rest.split([' ', '\t']).next()?;
        let is_port = |text: &str| text.starts_with(|first: char| first.is_ascii_digit() || first == '{');
        // An `@` in the query does not count where the password has already ended.
        let query = word
            .find('@')
            .and_then(|first| Some(first + word[first..].find('/')?))
            .filter(|path| word[*path..].contains('?'));
        let end = match word[..query.unwrap_or(word.len())].rfind('@') {
            Some(end) if is_port(word) && word[..end].contains('/') && word[..end].contains(['?', '\'']) => {
                return None;
            }
            Some(end) => end,
            None => rest.find('@').filter(|_| !is_port(word))?,
        };
        Some(start + colon + 1..start + colon + 1 + end)
    };
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(password).collect()
}

/// `span`, or the default in it if it refers to a variable, or nothing if it only stands for a secret.
fn literal_part(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let value = &text[span.clone()];
    let unescaped = value.trim_start_matches('\\');
    // `$word` in lower case is as likely a password as a variable.
    let is_dubious = !unescaped.contains(['{', '(', '_']) && unescaped.contains(|next: char| next.is_lowercase());
    if references::is_whole(unescaped) && !is_dubious {
        let start = span.end - unescaped.len();
        let default = references::variable(unescaped)?.1?;
        return literal_part(text, start + default.start..start + default.end);
    }
    let is_field = |inner: &str| inner.chars().all(|next| next.is_alphanumeric() || "_.[]()'\"".contains(next));
    let is_placeholder = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).is_some_and(is_field)
        || value.strip_prefix("%(").and_then(|rest| rest.strip_suffix(")s")).is_some_and(is_field)
        || ["", "%s", MASK].contains(&value.trim());
    (!is_placeholder).then_some(span)
}

/// The inside of the string literal at `start`, whose quotes may be tripled, or escaped for an outer string.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = within_reach(text, start);
    let escapes = rest.len() - rest.trim_start_matches('\\').len();
    let quote = rest[escapes..].chars().next().filter(|next| matches!(next, '"' | '\''))?;
    let is_triple = rest.chars().take(3).eq([quote; 3]);
    let delimiter = &rest[..if is_triple { 3 } else { escapes + 1 }];
    let inside = &rest[delimiter.len()..];
    let inside = if is_triple { inside } else { inside.lines().next().unwrap_or_default() };
    let mut at = 0;
    while let Some(next) = inside[at..].chars().next() {
        let here = &inside[at..];
        at += match here.strip_prefix(delimiter) {
            Some(after) if at > 0 && !is_triple && after.starts_with(delimiter) => 2 * delimiter.len(),
            Some(_) => break,
            None if next == '\\' => 1 + here[1..].chars().next().map_or(0, char::len_utf8),
            None => references::length(here).filter(|_| here.starts_with("{{")).unwrap_or(next.len_utf8()),
        };
    }
    Some(start + delimiter.len()..start + delimiter.len() + at)
}
