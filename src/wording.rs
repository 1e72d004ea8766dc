//! Numbers and lists in English sentences.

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
