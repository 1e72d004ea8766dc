//! String literals: reading their values, and writing new ones.

use super::syntax::{Kind, Node};

pub(super) enum Part<'a> {
    Text(String),
    Interpolation(Node<'a>),
}

impl<'a> Node<'a> {
    /// The value of a string literal that has no interpolation.
    pub fn string(self) -> Option<String> {
        let text = |part| match part {
            Part::Text(text) => Some(text),
            Part::Interpolation(_) => None,
        };
        self.is_string().then(|| self.string_parts().into_iter().map(text).collect())?
    }

    pub fn is_string(self) -> bool {
        matches!(self.kind(), Kind::String | Kind::ConcatenatedString)
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind(), Kind::Integer | Kind::Float | Kind::True | Kind::False | Kind::Unary)
    }

    pub(super) fn string_parts(self) -> Vec<Part<'a>> {
        if self.is(Kind::ConcatenatedString) {
            return self.children().flat_map(Self::string_parts).collect();
        }
        let opening = self.first().map_or("", Self::text);
        let (is_raw, is_format) = (opening.contains(['r', 'R']), opening.contains(['f', 'F']));
        let part = |child: Self| match child.kind() {
            Kind::Interpolation => Some(Part::Interpolation(child)),
            Kind::StringContent => {
                let text = child.text().replace("\r\n", "\n");
                let text = if is_format { text.replace("{{", "{").replace("}}", "}") } else { text };
                Some(Part::Text(if is_raw || !text.contains('\\') { text } else { unescape(&text) }))
            }
            _ => None,
        };
        self.children().filter_map(part).collect()
    }
}

/// `text` as a string literal, in the quotes that the code around `near` uses.
pub fn quoted(text: &str, near: Node) -> String {
    let quote = match near.enclosing(Kind::String).and_then(Node::first) {
        // Before Python 3.12 an f-string cannot hold its own quote.
        Some(opening) if opening.text().ends_with('"') => '\'',
        Some(_) => '"',
        None => usual_quote(near).or_else(|| usual_quote(near.module.root())).unwrap_or('"'),
    };
    let escape = |character: char| match character {
        '\\' => "\\\\".to_owned(),
        _ if character == quote => format!("\\{quote}"),
        _ if character.is_control() => format!("\\x{:02x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

/// The quote that most of the first short strings in `node` have, unless there is a tie.
fn usual_quote(node: Node) -> Option<char> {
    let openings =
        node.and_descendants().filter(|it| it.is(Kind::StringStart) && it.enclosing(Kind::Interpolation).is_none());
    let quotes = openings.map(|opening| opening.text().trim_start_matches(char::is_alphabetic));
    let lead: i32 =
        quotes.filter(|quote| quote.len() == 1).take(50).map(|quote| if quote == "\"" { 1 } else { -1 }).sum();
    (lead != 0).then_some(if lead > 0 { '"' } else { '\'' })
}

fn unescape(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    let mut rest = source;
    while let Some((before, escape)) = rest.split_once('\\') {
        text.push_str(before);
        let code = |digits: std::ops::Range<usize>, radix| {
            let value = u32::from_str_radix(escape.get(digits.clone())?, radix).ok()?;
            Some((Some(char::from_u32(value)?), digits.end))
        };
        let decoded = match escape.chars().next() {
            Some('\n') => Some((None, 1)),
            Some('n') => Some((Some('\n'), 1)),
            Some('r') => Some((Some('\r'), 1)),
            Some('t') => Some((Some('\t'), 1)),
            Some(same @ ('\\' | '\'' | '"')) => Some((Some(same), 1)),
            Some('x') => code(1..3, 16),
            Some('u') => code(1..5, 16),
            Some('U') => code(1..9, 16),
            Some('0'..='7') => {
                code(0..escape.bytes().take(3).take_while(|byte| (b'0'..b'8').contains(byte)).count(), 8)
            }
            _ => None,
        };
        let (character, length) = decoded.unwrap_or((Some('\\'), 0));
        text.extend(character);
        rest = &escape[length..];
    }
    text + rest
}
