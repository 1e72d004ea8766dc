//! The facts about one statement that decide how it can be sent.

use std::cell::OnceCell;
use std::ops::Range;

use super::GAP;
use super::tokens::{Class, Token, bracketed, split_list, table_name, tokenize};

const QUERIES: [&str; 8] = ["SELECT", "WITH", "SHOW", "DESCRIBE", "DESC", "EXISTS", "EXPLAIN", "FROM"];
/// How the names of table functions start that wait on another system.
const OUTSIDE_SOURCES: [&str; 15] = [
    "s3",
    "gcs",
    "url",
    "hdfs",
    "azureBlob",
    "iceberg",
    "deltaLake",
    "hudi",
    "postgresql",
    "mysql",
    "mongodb",
    "jdbc",
    "odbc",
    "remote",
    "executable",
];
/// Words after which a gap can only be a name.
const BEFORE_NAME: [&str; 13] = [
    "FROM",
    "INTO",
    "TABLE",
    "TABLES",
    "JOIN",
    "DATABASE",
    "EXISTS",
    "VIEW",
    "DICTIONARY",
    "CLUSTER",
    "COLUMN",
    "TO",
    ".",
];

/// Words after which an expression is due.
const BEFORE_VALUE: [&str; 10] = ["SELECT", "WHERE", "HAVING", "AND", "OR", "IN", "LIKE", "BY", "LIMIT", "OFFSET"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Returns rows.
    Query,
    /// Changes something and returns nothing.
    Command,
    /// An `INSERT` whose rows are sent after it.
    AwaitsRows,
    /// Its first word is not known.
    Unknown,
}

/// The tokens of one text, in a form that can be kept beside it.
#[derive(Default)]
pub struct Cuts(OnceCell<Vec<(Class, Range<usize>, usize)>>);

pub struct Statement<'a> {
    pub(super) text: &'a str,
    /// Without the closing semicolon.
    pub(super) tokens: Vec<Token<'a>>,
}

impl<'a> Statement<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens: Vec<_> = tokenize(text).collect();
        while tokens.pop_if(|token| token.is(";")).is_some() {}
        Self { text, tokens }
    }

    /// As `new`, but the text is split into tokens only the first time that `cuts` is given with it.
    pub fn remembered(text: &'a str, cuts: &Cuts) -> Self {
        let cut = |token: &Token| (token.class, token.start..token.end(), token.depth);
        let cuts = cuts.0.get_or_init(|| Self::new(text).tokens.iter().map(cut).collect());
        let token = |(class, range, depth): &(Class, Range<usize>, usize)| Token {
            class: *class,
            text: &text[range.clone()],
            start: range.start,
            depth: *depth,
        };
        Self { text, tokens: cuts.iter().map(token).collect() }
    }

    pub fn action(&self) -> Action {
        match self.tokens.iter().find(|token| !token.is("(")) {
            Some(first) if first.is_any(&QUERIES) && !(first.is("WITH") && self.has_words(&["INSERT", "INTO"])) => {
                Action::Query
            }
            Some(first) if first.is("INSERT") => match self.tokens.as_slice() {
                [.., last] if last.is("VALUES") => Action::AwaitsRows,
                [.., format, _] if format.is("FORMAT") => Action::AwaitsRows,
                _ => Action::Command,
            },
            Some(first) if first.class == Class::Word && !first.has_gap() => Action::Command,
            _ => Action::Unknown,
        }
    }

    /// Whether it is a query, or starts with a gap and has one further on.
    pub fn may_be_query(&self) -> bool {
        self.action() == Action::Query || self.action() == Action::Unknown && self.has_words(&["SELECT"])
    }

    pub fn has_words(&self, words: &[&str]) -> bool {
        self.tokens.windows(words.len()).any(|run| run.iter().zip(words).all(|(token, word)| token.is(word)))
    }

    pub fn opens_with(&self, word: &str) -> bool {
        self.tokens.first().is_some_and(|first| first.is(word))
    }

    pub fn has_double_percent(&self) -> bool {
        self.text.contains("%%")
    }

    /// Whether a gap stands where data can, and so may bring `%%` with it.
    pub fn may_hold_data(&self) -> bool {
        self.tokens.iter().enumerate().filter(|(_, token)| token.text.contains(GAP)).any(|(index, token)| {
            let follows_keyword = index > 0 && self.tokens[index - 1].is_any(&BEFORE_NAME);
            let is_qualifier = self.tokens.get(index + 1).is_some_and(|next| next.is("."));
            let is_part_of_name = token.text.contains('_');
            token.class == Class::String
                || token.class == Class::Word && !(follows_keyword || is_qualifier || is_part_of_name)
        })
    }

    /// The `FORMAT name` of a query, with the space before it.
    pub fn format_clause(&self) -> Option<Range<usize>> {
        let is_clause = |&index: &usize| {
            let (keyword, name) = (self.tokens[index], self.tokens[index + 1]);
            let ends_query = self.tokens.get(index + 2).is_none_or(|next| next.is("SETTINGS"));
            keyword.depth == 0
                && keyword.is("FORMAT")
                && name.class == Class::Word
                && !name.is_any(&["ASC", "DESC"])
                && ends_query
                && !self.tokens[index - 1].is_any(&[",", "SELECT", "BY", ".", "FROM"])
        };
        let index =
            (1..self.tokens.len().saturating_sub(1)).rfind(is_clause).filter(|_| self.action() == Action::Query)?;
        Some(self.text[..self.tokens[index].start].trim_end_matches([' ', '\t']).len()..self.tokens[index + 1].end())
    }

    /// Whether the driver returned rows that HTTP leaves out.
    pub fn has_extra_rows(&self) -> bool {
        self.has_words(&["WITH", "TOTALS"]) || self.has_words(&["extremes", "=", "1"])
    }

    /// Whether later statements on the same connection depend on it.
    pub fn changes_session(&self) -> bool {
        self.opens_with("SET") || self.has_words(&["TEMPORARY", "TABLE"])
    }

    /// Whether it waits on another system, and so can run for minutes without the progress that keeps HTTP alive.
    pub fn may_stall(&self) -> bool {
        let is_source = |name: &Token| {
            OUTSIDE_SOURCES
                .iter()
                .any(|source| name.text.get(..source.len()).is_some_and(|start| start.eq_ignore_ascii_case(source)))
        };
        self.tokens
            .windows(3)
            .any(|run| run[0].is_any(&["FROM", "JOIN", "FUNCTION"]) && is_source(&run[1]) && run[2].is("("))
    }

    pub fn switches_database(&self) -> bool {
        self.opens_with("USE") || self.has_words(&[";", "USE"])
    }

    pub fn is_on_cluster(&self) -> bool {
        self.has_words(&["ON", "CLUSTER"])
    }

    /// Whether it answers with rows that HTTP gives only as text.
    pub fn reports(&self) -> bool {
        self.is_on_cluster()
            || self.has_words(&["EXPLAIN", "AST"])
            || ["CHECK", "KILL", "BACKUP", "RESTORE"].iter().any(|word| self.opens_with(word))
    }

    /// Whether `FORMAT Null` kept its rows on the server.
    pub fn discards_rows(&self) -> bool {
        self.format_clause().is_some() && self.has_words(&["FORMAT", "Null"])
    }

    /// Whether it names a file, which the native protocol ignores and HTTP refuses.
    pub fn writes_outfile(&self) -> bool {
        self.has_words(&["INTO", "OUTFILE"])
    }

    /// Whether only its last part has `LIMIT 0`. clickhouse-connect takes that for a query without rows.
    pub fn looks_empty(&self) -> bool {
        matches!(self.tokens.as_slice(), [.., limit, zero] if limit.is("LIMIT") && zero.is("0"))
            && self.tokens.iter().any(|token| token.depth == 0 && token.is_any(&["UNION", "EXCEPT"]))
    }

    /// Whether it ends in a gap that stands where a whole clause could.
    pub fn ends_in_clause_gap(&self) -> bool {
        let [.., before, last] = self.tokens.as_slice() else { return false };
        let wants_operand = before.is_any(&BEFORE_NAME) || before.is_any(&BEFORE_VALUE);
        let ends_operand = before.is(")") || before.class != Class::Symbol && !wants_operand;
        ends_operand && last.class == Class::Word && last.text.starts_with(GAP)
    }

    /// Whether the second argument of a call that sends it can be rows.
    pub fn may_take_rows(&self) -> bool {
        match self.action() {
            Action::Query => false,
            Action::Command => self.opens_with("INSERT") && (!self.has_words(&["SELECT"]) || self.reads_input()),
            Action::AwaitsRows | Action::Unknown => true,
        }
    }

    fn reads_input(&self) -> bool {
        self.has_words(&["FROM", "input", "("])
    }

    /// Whether rows sent with it go to something other than listed columns of a table.
    pub fn has_computed_target(&self) -> bool {
        self.reads_input()
            || self.has_words(&["INTO", "FUNCTION"])
            || self.has_words(&["INTO", "TABLE", "FUNCTION"])
            || self.action() == Action::AwaitsRows
                && (self.has_words(&["*", "EXCEPT"]) || self.has_words(&["(", "COLUMNS", "("]))
    }

    /// For a plain `INSERT INTO table [(columns)] VALUES` with no gap: the table and the columns, if listed.
    pub fn insert_target(&self) -> Option<(String, Option<Vec<&'a str>>)> {
        let [_insert, _into, rest @ ..] = self.tokens.as_slice() else { return None };
        let (table, rest) = table_name(rest).filter(|_| !self.tokens.iter().any(Token::has_gap))?;
        let (columns, rest) = match bracketed(rest) {
            Some((list, rest)) => {
                let name = |part: &[Token<'a>]| if let [only] = part { only.name() } else { None };
                (Some(split_list(list, 1).map(name).collect::<Option<_>>()?), rest)
            }
            None => (None, rest),
        };
        let is_simple = table.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
        (is_simple && matches!(rest, [values] if values.is("VALUES"))).then_some((table, columns))
    }
}

/// The parts of `script` between its semicolons.
pub fn split_statements(script: &str) -> Vec<&str> {
    let tokens: Vec<_> = tokenize(script).collect();
    let text = |tokens: &[Token]| Some(&script[tokens.first()?.start..tokens.last()?.end()]);
    tokens.split(|token| token.is(";")).filter_map(text).collect()
}
