//! The facts about one statement that decide how it can be sent.

use super::tokens::{Class, SqlToken, bracketed, split_list, table_name, tokenize};
use super::{TableName, gap_number, has_gap};

const QUERIES: [&str; 6] = ["SELECT", "WITH", "SHOW", "DESCRIBE", "DESC", "EXISTS"];
/// Those that both protocols run alike, and that answer with no rows.
const COMMANDS: [&str; 16] = [
    "INSERT", "CREATE", "ALTER", "DROP", "TRUNCATE", "OPTIMIZE", "RENAME", "EXCHANGE", "DELETE", "UPDATE", "ATTACH",
    "DETACH", "SYSTEM", "GRANT", "REVOKE", "SET",
];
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
/// Table functions that reach out too, and answer quickly.
const OTHER_SOURCES: [&str; 6] = ["file", "cluster", "clusterAllReplicas", "redis", "sqlite", "dictionary"];
/// Words after which only a name can stand.
const BEFORE_NAME: [&str; 10] =
    ["INTO", "TABLE", "TABLES", "DATABASE", "EXISTS", "VIEW", "DICTIONARY", "CLUSTER", "TO", "."];
/// Commands that hold names and no data.
const NAME_ONLY: [&str; 7] = ["DROP", "TRUNCATE", "OPTIMIZE", "RENAME", "EXCHANGE", "DESCRIBE", "DESC"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// Returns rows.
    Query,
    /// Changes something and returns nothing.
    Command,
    /// An `INSERT` whose rows are sent after it.
    AwaitsRows,
    /// Its first word is known only at run time.
    Unknown,
    /// Its first word is none of those listed.
    Unlisted,
}

/// What the text that fills a gap is to the statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filling {
    /// A value, which may hold `%%`.
    Data,
    /// SQL, which may be anything.
    Clause,
}

pub struct Statement<'a> {
    /// Without the closing semicolon.
    pub(super) tokens: Vec<SqlToken<'a>>,
    text: &'a str,
}

impl StatementKind {
    /// Only of an `INSERT` that may end in `VALUES` is more than the first word read.
    pub fn of(text: &str) -> Self {
        let may_await = || text.to_ascii_uppercase().contains("VALUES");
        Self::by_ends(tokenize(text).next(), || may_await().then(|| tokenize(text).filter(|it| !it.is(";")).last())?)
    }

    fn by_ends<'a>(first: Option<SqlToken<'a>>, last: impl Fn() -> Option<SqlToken<'a>>) -> Self {
        match first {
            Some(first) if first.is("INSERT") && last().is_some_and(|last| last.is("VALUES")) => Self::AwaitsRows,
            Some(first) if first.is_any(&COMMANDS) => Self::Command,
            Some(first) if first.is_any(&QUERIES) => Self::Query,
            Some(first) if first.class == Class::Word && first.has_gap() => Self::Unknown,
            _ => Self::Unlisted,
        }
    }
}

impl<'a> Statement<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Vec::with_capacity((text.len() / 4).min(256));
        tokens.extend(tokenize(text));
        while tokens.pop_if(|token| token.is(";")).is_some() {}
        Self { tokens, text }
    }

    pub fn each_in(script: &'a str) -> Vec<Self> {
        let tokens: Vec<_> = tokenize(script).collect();
        let text_of = |part: &[SqlToken]| Some(&script[part.first()?.start..part.last()?.end()]);
        tokens.split(|token| token.is(";")).filter_map(text_of).map(Self::new).collect()
    }

    pub fn kind(&self) -> StatementKind {
        StatementKind::by_ends(self.tokens.first().copied(), || self.tokens.last().copied())
    }

    pub fn has_words(&self, words: &[&str]) -> bool {
        self.tokens.windows(words.len()).any(|run| run.iter().zip(words).all(|(token, word)| token.is(word)))
    }

    pub fn opens_with(&self, word: &str) -> bool {
        self.tokens.first().is_some_and(|first| first.is(word))
    }

    /// Whether no comment follows its last word.
    pub fn ends_in_code(&self) -> bool {
        self.tokens.last().is_some_and(|last| {
            self.text[last.end()..].trim_matches(|it: char| it == ';' || it.is_whitespace()).is_empty()
        })
    }

    /// What in it the provider's driver treats otherwise than the old one, if anything.
    pub fn oddity(&self) -> Option<&'static str> {
        let is_query = self.kind() == StatementKind::Query;
        let names_format = self.tokens.windows(2).any(|pair| {
            pair[0].depth == 0
                && pair[0].is("FORMAT")
                && pair[1].class == Class::Word
                && !pair[1].is_any(&["FROM", "AS"])
        });
        let is_combined = self.tokens.iter().any(|token| token.depth == 0 && token.is_any(&["UNION", "EXCEPT"]));
        let ends_in_limit_zero = matches!(self.tokens[..], [.., limit, zero] if limit.is("LIMIT") && zero.is("0"));
        let oddities = [
            (self.kind() == StatementKind::Unlisted, "starts with a keyword that the provider may treat differently"),
            (
                self.text.trim_start().starts_with(['#', '/']) && !self.text.trim_start().starts_with("/*"),
                "starts with a `#` or `//` comment, which the provider does not recognise",
            ),
            (names_format, "has a `FORMAT` clause, which the plugin ignored"),
            (self.has_words(&["INTO", "OUTFILE"]), "has `INTO OUTFILE`, which the plugin ignored"),
            (self.has_extra_rows(), "uses `WITH TOTALS` or `extremes`, whose rows HTTP leaves out"),
            (is_combined && ends_in_limit_zero, "ends in `LIMIT 0`, which the provider's driver takes for no rows"),
            (
                is_query && self.has_words(&["INSERT", "INTO"]),
                "has `WITH` before `INSERT`, which the provider takes for a query; `INSERT INTO ... WITH` can be plain",
            ),
            // The driver looks for these words to decide whether rows come back.
            (
                is_query && self.text.to_ascii_uppercase().contains("INSERT INTO"),
                "is a query with the words `INSERT INTO`, so the provider may return no rows",
            ),
            (self.has_words(&[";"]), "has several statements in one string"),
        ];
        oddities.into_iter().find(|(holds, _)| *holds).map(|(_, oddity)| oddity)
    }

    /// Whether it has a `%%` that would mean something else as `%`. In a pattern of `LIKE` the two match alike.
    pub fn has_double_percent(&self) -> bool {
        let is_pattern = |at: usize| at > 0 && self.tokens[at - 1].is_any(&["LIKE", "ILIKE"]);
        let is_doubled = |(at, token): (usize, &SqlToken)| match token.class {
            Class::Symbol => self.text[token.start..].starts_with("%%"),
            _ => token.text.contains("%%") && (!is_pattern(at) || token.text.contains('\\')),
        };
        self.text.contains("%%") && self.tokens.iter().enumerate().any(is_doubled)
    }

    /// Whether it has a `{name:Type}`, which the provider's driver leaves for the server to fill.
    pub fn has_typed_placeholder(&self) -> bool {
        let opens_one = |rest: &str| rest.split_once(':').is_some_and(|(name, _)| !name.contains(['\'', '}']));
        self.text.split('{').skip(1).any(opens_one)
    }

    /// Each gap that may be more than a name.
    pub fn fillings(&self) -> Vec<(char, Filling)> {
        let holds_only_names = self.tokens.first().is_some_and(|first| first.is_any(&NAME_ONLY));
        let filling = |at: usize| {
            let (before, after) = (at.checked_sub(1).map(|at| &self.tokens[at]), self.tokens.get(at + 1));
            let follows = |words: &[&str]| before.is_some_and(|before| before.is_any(words));
            let is_part_of_name = after.is_some_and(|after| after.is(".")) || self.tokens[at].text.contains('_');
            match self.tokens[at].class {
                Class::String => Some(Filling::Data),
                Class::QuotedName => None,
                _ if at == 0 => Some(Filling::Clause),
                // At the end of a statement, what is filled in may go on past the name.
                _ if (follows(&BEFORE_NAME) || is_part_of_name) && (after.is_some() || holds_only_names) => None,
                _ if follows(&["=", "<", ">", "VALUES", "LIMIT", "PARTITION"]) => Some(Filling::Data),
                _ if follows(&["(", ","]) && self.tokens[at].depth > 0 => Some(Filling::Data),
                _ => Some(Filling::Clause),
            }
        };
        let gaps = |at: usize| self.tokens[at].text.chars().filter(|&it| gap_number(it).is_some());
        let filled = (0..self.tokens.len()).filter(|&at| self.tokens[at].has_gap());
        filled.flat_map(|at| gaps(at).filter_map(move |gap| Some((gap, filling(at)?)))).collect()
    }

    /// Whether the old driver returned rows for it that HTTP leaves out.
    pub fn has_extra_rows(&self) -> bool {
        self.kind() != StatementKind::Command
            && (self.has_words(&["WITH", "TOTALS"]) || self.has_words(&["extremes", "=", "1"]))
    }

    /// For a `SET`: the names that it sets.
    pub fn names_set(&self) -> impl Iterator<Item = &'a str> {
        let list = self.tokens.get(1..).filter(|_| self.opens_with("SET")).unwrap_or_default();
        split_list(list, 0).map(|assignment| assignment[0].text)
    }

    /// Whether later statements on the same connection depend on it.
    pub fn changes_session(&self) -> bool {
        self.opens_with("SET") || self.has_words(&["TEMPORARY", "TABLE"])
    }

    /// Whether it stores the rows of a query, which takes long enough for a task to be killed meanwhile.
    pub fn stores_a_query(&self) -> bool {
        let fills_view = self.has_words(&["POPULATE"]) || !self.has_words(&["VIEW"]);
        (self.has_words(&["INSERT", "INTO"]) || self.opens_with("CREATE") && fills_view) && self.has_words(&["SELECT"])
    }

    /// Whether it waits on another system, and so can run for minutes without the progress that keeps HTTP alive.
    pub fn may_stall(&self) -> bool {
        self.tokens
            .windows(3)
            .any(|run| run[0].is_any(&["FROM", "JOIN", "FUNCTION"]) && is_outside_source(&run[1]) && run[2].is("("))
    }

    /// The query without a closing semicolon, if it is all known and `DESCRIBE` would reach no other system for it.
    pub fn describable(&self) -> Option<&'a str> {
        let is_table_function = |run: &[SqlToken]| {
            let is_table =
                run[0].is_any(&["FROM", "JOIN", "IN"]) && run[1].class == Class::Word && !run[1].is("numbers");
            run[2].is("(") && (is_table || is_outside_source(&run[1]) || run[1].is_any(&OTHER_SOURCES))
        };
        let is_known = !has_gap(self.text) && !self.text.contains("%(");
        let is_query = self.opens_with("SELECT") || self.opens_with("WITH");
        let last = self.tokens.last()?;
        (is_query && is_known && !self.tokens.windows(3).any(is_table_function)).then(|| &self.text[..last.end()])
    }

    pub fn has_subquery(&self) -> bool {
        self.tokens.iter().skip(1).any(|token| token.is("SELECT"))
    }

    pub fn is_on_cluster(&self) -> bool {
        self.has_words(&["ON", "CLUSTER"])
    }

    /// For a plain `INSERT INTO table [(columns)] VALUES`: the table and the columns, if listed.
    pub fn insert_target(&self) -> Option<(TableName<'a>, Option<Vec<&'a str>>)> {
        let [_insert, _into, rest @ ..] = self.tokens.as_slice() else { return None };
        let (table, rest) = table_name(rest)?;
        let (columns, rest) = match bracketed(rest) {
            Some((list, rest)) => {
                let name = |part: &[SqlToken<'a>]| {
                    if let [only] = part { only.name().filter(|_| !only.has_gap()) } else { None }
                };
                (Some(split_list(list, 1).map(name).collect::<Option<_>>()?), rest)
            }
            None => (None, rest),
        };
        matches!(rest, [values] if values.is("VALUES")).then_some((table, columns))
    }
}

fn is_outside_source(name: &SqlToken) -> bool {
    let opens_with = |source: &&str| name.text.get(..source.len()).is_some_and(|it| it.eq_ignore_ascii_case(source));
    OUTSIDE_SOURCES.iter().any(opens_with)
}
