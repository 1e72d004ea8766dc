//! Characters of a private-use plane that stand for text which is known only at run time.

/// Stands for a number, a date or a name: no percent sign and no clause.
pub const PLAIN_GAP: char = '\u{ffffd}';
const FIRST: u32 = 0xf_0000;

/// Stands for any text. Its number tells whoever made it which value that is.
pub fn gap(number: usize) -> char {
    let last = PLAIN_GAP as u32 - 1;
    char::from_u32(FIRST + number.min((last - FIRST) as usize) as u32).expect("the plane has no surrogates")
}

pub fn gap_number(character: char) -> Option<usize> {
    (FIRST..PLAIN_GAP as u32).contains(&(character as u32)).then(|| (character as u32 - FIRST) as usize)
}

pub fn is_any_gap(character: char) -> bool {
    (FIRST..=PLAIN_GAP as u32).contains(&(character as u32))
}

pub fn has_gap(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_any_gap)
}
