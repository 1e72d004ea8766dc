//! Numbers, lists and a user's own text in English sentences.

use std::borrow::Cow;

/// `1 use`, `2 uses`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b, c and 4 more`.
pub fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let total = items.len();
    let mut shown: Vec<_> = items.take(if total > 4 { 3 } else { 4 }).collect();
    let last = if total > 4 { format!("{} more", total - 3) } else { shown.pop().unwrap_or_default() };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// Spells out the control characters in a user's text, which could otherwise drive the terminal or forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_harmful = |character: char| character.is_control() && character != '\t';
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars().map(|it| if is_harmful(it) { it.escape_default().to_string() } else { it.to_string() }).collect()
}

/// The recipe, and a sentence on any character of the line that passes for a space, as text from a web page may have.
pub fn with_hidden_character(recipe: &str, line: &str) -> String {
    let is_hidden = |it: &char| !it.is_ascii() && it.is_whitespace() || *it == '\u{200b}';
    const MAX_COLUMN: usize = 1000;
    let Some((hidden, column)) = line.chars().zip(1..=MAX_COLUMN).find(|(it, _)| is_hidden(it)) else {
        return recipe.to_owned();
    };
    format!("{recipe} The cause may be the invisible character U+{:04X} in column {column}.", u32::from(hidden))
}
