//! Cuts a file into logical lines and reduces each to its shape. Gives up on anything odd.

use std::ops::Range;

use memchr::memchr;

use super::shapes::Shape;

/// How far f-strings and their format specifiers are followed into each other.
const MAX_STRING_NESTING: usize = 8;

pub(super) struct LogicalLine {
    pub indent: usize,
    /// Its part of `Outline::shapes`, which is never empty.
    pub shape: Range<usize>,
}

pub(super) struct Outline<'t> {
    pub text: &'t [u8],
    pub lines: Vec<LogicalLine>,
    pub shapes: Shape,
    pub comments: Vec<Range<usize>>,
    at: usize,
}

/// What ends a run of code.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    EndOfLine,
    /// The `}` or `:` of an f-string, this many strings deep.
    EndOfField(usize),
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t [u8]) -> Option<Self> {
        if memchr(0, text).is_some() {
            return None;
        }
        let at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let shapes = Shape::with_capacity(text.len() / 3);
        let mut outline = Self { text, lines: Vec::new(), shapes, comments: Vec::new(), at };
        while outline.at < text.len() {
            outline.line()?;
        }
        Some(outline)
    }

    fn line(&mut self) -> Option<()> {
        let margin = self.take_while(|byte| byte == b' ' || byte == b'\t');
        let (indent, start) = (width(&self.text[margin]), self.shapes.text.len());
        self.code(Until::EndOfLine)?;
        let shape = start..self.shapes.text.len();
        self.lines.extend((!shape.is_empty()).then_some(LogicalLine { indent, shape }));
        Some(())
    }

    fn code(&mut self, until: Until) -> Option<()> {
        let first = self.shapes.text.len();
        let (mut brackets, mut token_end) = (0_usize, self.at);
        while let Some(&byte) = self.text.get(self.at) {
            let rest = &self.text[self.at + 1..];
            match byte {
                b'\n' if brackets == 0 && until == Until::EndOfLine => {
                    self.at += 1;
                    return Some(());
                }
                b'}' | b':' if brackets == 0 && until != Until::EndOfLine => return Some(()),
                b' ' | b'\t' | b'\n' => self.at += 1,
                b'\r' if rest.starts_with(b"\n") => self.at += 1,
                b'\\' if self.shapes.text.len() > first => {
                    self.at += 1 + line_break(rest)?;
                    self.take_while(|byte| byte == b' ' || byte == b'\t');
                    self.text.get(self.at).filter(|next| !b"#\r\n".contains(next))?;
                }
                b'#' => {
                    let end = self.at + 1 + memchr(b'\n', rest).unwrap_or(rest.len());
                    self.comments.push(self.at..end);
                    self.at = end;
                }
                ..b' ' | b'\\' | b'`' => return None,
                _ => {
                    match byte {
                        b'(' | b'[' | b'{' => brackets += 1,
                        b')' | b']' | b'}' => brackets = brackets.checked_sub(1)?,
                        _ => {}
                    }
                    // Two strings need a gap too, or the quotes of an empty one would open a long one.
                    let is_apart = self.at > token_end || self.shapes.text.last() == Some(&b'"');
                    let needs_gap = self.shapes.text.last().is_some_and(|&last| may_merge(last, byte));
                    if is_apart && needs_gap && (self.shapes.text.len() > first || until != Until::EndOfLine) {
                        self.shapes.push(b' ', token_end, self.at);
                    }
                    self.token(until)?;
                    token_end = self.at;
                }
            }
        }
        (brackets == 0 && until == Until::EndOfLine).then_some(())
    }

    fn token(&mut self, until: Until) -> Option<()> {
        let span = self.take_while(is_in_word);
        let word = &self.text[span.clone()];
        if matches!(self.text.get(self.at), Some(b'"' | b'\'')) && word.len() <= 2 && word.iter().all(is_prefix) {
            return self.string(word, if let Until::EndOfField(depth) = until { depth + 1 } else { 0 });
        }
        let is_conversion = self.shapes.text.last() == Some(&b'!');
        match word.first() {
            None => self.keep_byte(),
            Some(b'0'..=b'9') if word.iter().all(u8::is_ascii_digit) => self.shapes.push(b'0', span.start, span.end),
            _ if !word.is_ascii() => {
                // Anything else may be a space that cannot be seen.
                str::from_utf8(word).ok()?.chars().all(|next| next.is_alphanumeric() || next == '_').then_some(())?;
                self.keep(span);
            }
            Some(b'0'..=b'9') => self.keep(span),
            _ if is_keyword(word) || is_conversion => self.keep(span),
            _ => self.shapes.push(b'a', span.start, span.end),
        }
        Some(())
    }

    fn string(&mut self, prefix: &[u8], depth: usize) -> Option<()> {
        let has = |letter: u8| prefix.iter().any(|byte| byte.to_ascii_lowercase() == letter);
        let (is_format, is_raw) = (has(b'f') || has(b't'), has(b'r'));
        let (opening, mark) = (self.at - prefix.len(), self.text[self.at]);
        let length = if self.text[self.at..].starts_with(&[mark; 3]) { 3 } else { 1 };
        let quote = &[mark; 3][..length];
        self.at += length;
        if is_format {
            self.shapes.push(b'f', opening, opening);
        }
        self.shapes.push(b'"', opening, self.at);
        let mut content = self.at;
        loop {
            let is_brace = |byte| is_format && matches!(byte, b'{' | b'}');
            self.take_while(|byte| byte != mark && byte != b'\\' && (byte != b'\n' || length == 3) && !is_brace(byte));
            match &self.text[self.at..] {
                [] | [b'\n', ..] | [b'\\'] => return None,
                [b'\\', b'N', b'{', name @ ..] if is_format && !is_raw => {
                    let name = name.iter().take_while(|&&byte| is_in_word(byte) || matches!(byte, b' ' | b'-'));
                    self.at += 3 + name.count();
                    self.at += self.text[self.at..].starts_with(b"}").then_some(1)?;
                }
                [b'\\', next, ..] if is_brace(*next) => self.at += 1,
                [b'\\', rest @ ..] => self.at += 1 + line_break(rest).unwrap_or(1),
                [b'{', b'{', ..] | [b'}', b'}', ..] => self.at += 2,
                [b'}', ..] => return None,
                [b'{', ..] => {
                    self.content(content);
                    self.field(depth)?;
                    content = self.at;
                }
                rest if rest.starts_with(quote) => break,
                _ => self.at += 1,
            }
        }
        self.content(content);
        self.shapes.push(b'"', self.at, self.at + length);
        self.at += length;
        Some(())
    }

    fn content(&mut self, start: usize) {
        if start < self.at {
            self.shapes.push(b'a', start, self.at);
        }
    }

    /// The `{value:specifier}` of an f-string.
    fn field(&mut self, depth: usize) -> Option<()> {
        if depth > MAX_STRING_NESTING {
            return None;
        }
        self.keep_byte();
        self.code(Until::EndOfField(depth))?;
        loop {
            let specifier = self.take_while(|byte| !matches!(byte, b'{' | b'}' | b'\n' | b'"' | b'\'' | b'#' | b'\\'));
            self.keep(specifier);
            match self.text.get(self.at)? {
                b'{' => self.field(depth + 1)?,
                b'}' => break,
                _ => return None,
            }
        }
        self.keep_byte();
        Some(())
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Range<usize> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        start..self.at
    }

    fn keep(&mut self, span: Range<usize>) {
        self.shapes.copy(self.text, span);
    }

    fn keep_byte(&mut self) {
        self.keep(self.at..self.at + 1);
        self.at += 1;
    }
}

/// The width of an indentation, as the grammar counts it.
pub(super) fn width(margin: &[u8]) -> usize {
    margin.iter().map(|&byte| if byte == b'\t' { 8 } else { 1 }).sum()
}

fn line_break(text: &[u8]) -> Option<usize> {
    [&b"\n"[..], b"\r\n"].into_iter().find(|ending| text.starts_with(ending)).map(<[u8]>::len)
}

/// Whether two tokens that meet in these bytes could read as something else with no gap between them.
fn may_merge(last: u8, next: u8) -> bool {
    let stands_alone = |byte| matches!(byte, b'(' | b')' | b'[' | b']' | b',');
    let is_value = |byte| is_in_word(byte) || matches!(byte, b'"' | b'\'');
    let is_decimal = last.is_ascii_digit() && next == b'.' || last == b'.' && next.is_ascii_digit();
    !stands_alone(last) && !stands_alone(next) && is_value(last) == is_value(next) || is_decimal
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_prefix(letter: &u8) -> bool {
    matches!(letter.to_ascii_lowercase(), b'b' | b'f' | b'r' | b't' | b'u')
}

/// The words that the grammar knows.
#[rustfmt::skip]
fn is_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"False" | b"None" | b"True" | b"_" | b"__future__" | b"and" | b"as" | b"assert" | b"async" | b"await" | b"break"
            | b"case" | b"class" | b"continue" | b"def" | b"del" | b"elif" | b"else" | b"except" | b"exec" | b"finally" | b"for"
            | b"from" | b"global" | b"if" | b"import" | b"in" | b"is" | b"lambda" | b"match" | b"nonlocal" | b"not"
            | b"or" | b"pass" | b"print" | b"raise" | b"return" | b"try" | b"type" | b"while" | b"with" | b"yield"
    )
}
