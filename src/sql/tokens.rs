//! Splits SQL into tokens, without comments.

use super::{TableName, has_gap, is_any_gap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A keyword, name or number, which may hold gaps.
    Word,
    QuotedName,
    String,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct SqlToken<'a> {
    pub class: Class,
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are open around it.
    pub depth: usize,
}

impl<'a> SqlToken<'a> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn has_gap(&self) -> bool {
        has_gap(self.text)
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The name that a word or a quoted name spells.
    pub fn name(&self) -> Option<&'a str> {
        matches!(self.class, Class::Word | Class::QuotedName).then(|| self.text.trim_matches(['`', '"']))
    }
}

pub fn tokenize(sql: &str) -> impl Iterator<Item = SqlToken<'_>> {
    let (mut start, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let rest = sql[start..].trim_ascii_start();
            start = sql.len() - rest.len();
            let until = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
            let (class, length) = match rest.chars().next()? {
                c if is_word(c) => (Some(Class::Word), word_length(rest)),
                '\'' => (Some(Class::String), quoted_length(rest)),
                '`' | '"' => (Some(Class::QuotedName), quoted_length(rest)),
                _ if rest.starts_with("--") || rest.starts_with("# ") || rest.starts_with("#!") => (None, until("\n")),
                _ if rest.starts_with("/*") => (None, until("*/")),
                c if c.is_whitespace() || c == '\u{feff}' => (None, c.len_utf8()),
                c => (Some(Class::Symbol), c.len_utf8()),
            };
            let (text, token_start) = (&rest[..length], start);
            start += length;
            let Some(class) = class else { continue };
            depth = depth.saturating_sub(usize::from(matches!(text, ")" | "]")));
            let token = SqlToken { class, text, start: token_start, depth };
            depth += usize::from(matches!(text, "(" | "["));
            return Some(token);
        }
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || is_any_gap(c)
}

fn word_length(text: &str) -> usize {
    let ascii = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    text[ascii..].find(|c| !is_word(c)).map_or(text.len(), |rest| ascii + rest)
}

fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            b'\\' => 2,
            _ if byte != bytes[0] => 1,
            _ if bytes.get(at + 1) == Some(&byte) => 2,
            _ => return at + 1,
        };
    }
    text.len()
}

/// The parts of `tokens` between the commas at `depth`.
pub fn split_list<'t, 'a>(tokens: &'t [SqlToken<'a>], depth: usize) -> impl Iterator<Item = &'t [SqlToken<'a>]> {
    tokens.split(move |token| token.depth == depth && token.is(",")).filter(|part| !part.is_empty())
}

/// What the bracket that opens `tokens` holds, and what follows it.
pub fn bracketed<'t, 'a>(tokens: &'t [SqlToken<'a>]) -> Option<(&'t [SqlToken<'a>], &'t [SqlToken<'a>])> {
    let (open, rest) = tokens.split_first().filter(|(open, _)| open.is("("))?;
    let close = rest.iter().position(|token| token.depth == open.depth)?;
    Some((&rest[..close], &rest[close + 1..]))
}

/// The `table` or `database.table` that opens `tokens`, and what follows it.
pub fn table_name<'t, 'a>(tokens: &'t [SqlToken<'a>]) -> Option<(TableName<'a>, &'t [SqlToken<'a>])> {
    match tokens {
        [database, dot, table, rest @ ..] if dot.is(".") => {
            Some((TableName { database: Some(database.name()?), name: table.name()? }, rest))
        }
        [table, rest @ ..] => Some((TableName { database: None, name: table.name()? }, rest)),
        [] => None,
    }
}
