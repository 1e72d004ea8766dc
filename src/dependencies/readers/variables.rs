//! The values of `ARG`, `ENV` and shell variables, and where each was written.

use rustc_hash::FxHashMap;

use crate::formats::{Text, references};

/// No version or requirement is longer, and variables that double each other must not fill the memory.
const MAX_LENGTH: usize = 1000;
const MAX_NESTING: usize = 8;

#[derive(Clone, Default)]
pub struct Variables(FxHashMap<String, (String, Option<usize>)>);

impl Variables {
    pub fn set(&mut self, name: &str, value: &Text) {
        let expanded = self.expand(value);
        // A value with no digit of its own has its version from another variable.
        let origin = if value.contains(|next: char| next.is_ascii_digit()) {
            value.span().start
        } else {
            self.origin(value, ".")
        };
        self.0.insert(name.to_owned(), (expanded, Some(origin)));
    }

    /// For a value from another file.
    pub fn import(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), (self.expand(value), None));
    }

    /// A reference to an unknown variable stays as it is.
    pub fn expand(&self, text: &str) -> String {
        self.expand_within(text, MAX_NESTING)
    }

    fn expand_within(&self, text: &str, depth: usize) -> String {
        let (mut expanded, mut copied) = (String::new(), 0);
        for range in references::find(text) {
            let reference = &text[range.clone()];
            let Some((name, default)) = references::variable(reference).filter(|_| depth > 0) else { continue };
            let known = self.0.get(name).map(|(value, _)| value.clone()).filter(|value| !value.is_empty());
            let default = || default.map(|default| self.expand_within(&reference[default], depth - 1));
            if let Some(value) = known.or_else(default).filter(|value| expanded.len() + value.len() < MAX_LENGTH) {
                expanded += &text[copied..range.start];
                expanded += &value;
                copied = range.end;
            }
        }
        expanded + &text[copied..]
    }

    /// Where to edit the file in order to change `part` of the expanded `text`.
    pub fn origin(&self, text: &Text, part: &str) -> usize {
        let supplier = references::find(text).into_iter().find_map(|range| {
            let (value, origin) = self.0.get(references::variable(&text[range])?.0)?;
            origin.filter(|_| value.contains(part))
        });
        supplier.unwrap_or(text.span().start)
    }
}
