//! Column types, from the repository's `CREATE TABLE` statements.

use rustc_hash::FxHashMap;

use super::tokens::{SqlToken, bracketed, split_list, table_name, tokenize};
use super::{Likeness, has_gap};

/// Words that end a column's type.
const AFTER_TYPE: [&str; 8] = ["DEFAULT", "MATERIALIZED", "ALIAS", "CODEC", "COMMENT", "TTL", "NOT", "NULL"];

/// A column's name and its type as written.
pub type Column = (String, String);

#[derive(Clone, Copy)]
pub struct TableName<'a> {
    /// `None` stands for the connection's own.
    pub database: Option<&'a str>,
    pub name: &'a str,
}

impl std::fmt::Display for TableName<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = self.database.iter().chain([&self.name]).filter(|part| !has_gap(part));
        out.write_str(&parts.copied().collect::<Vec<_>>().join("."))
    }
}

impl TableName<'_> {
    /// As SQL, unless a part of it is known only at run time.
    pub fn quoted(&self) -> Option<String> {
        let quote = |part: &&str| (!has_gap(part) && !part.contains(['`', '\\'])).then(|| format!("`{part}`"));
        Some(self.database.iter().chain([&self.name]).map(quote).collect::<Option<Vec<_>>>()?.join("."))
    }
}

#[derive(Default)]
pub struct Schema {
    /// By the table's name: each column, with the database that its definition names.
    tables: FxHashMap<String, Vec<(Option<String>, Column)>>,
}

impl Schema {
    fn add(&mut self, table: TableName, columns: impl IntoIterator<Item = Column>) {
        let with_database = columns.into_iter().map(|column| (table.database.map(str::to_owned), column));
        self.tables.entry(table.name.to_owned()).or_default().extend(with_database);
    }

    /// Learns from every `CREATE TABLE`, `ADD COLUMN` and `MODIFY COLUMN` in `script`.
    pub fn read(&mut self, script: &str) {
        let upper = script.to_ascii_uppercase();
        if !upper.contains("ENGINE") && !upper.contains("ALTER") {
            return;
        }
        let tokens: Vec<_> = tokenize(script).collect();
        for statement in tokens.split(|token| token.is(";")) {
            let Some(at) = statement.iter().take(5).position(|token| token.is("TABLE")) else { continue };
            let Some((table, rest)) = table_name(without_condition(&statement[at + 1..])) else { continue };
            if statement[0].is("ALTER") {
                self.add(table, split_list(rest, 0).filter_map(|change| changed_column(script, change)));
            } else if statement[0].is("CREATE") && rest.iter().any(|token| token.is("ENGINE")) {
                // A table whose columns are not listed may have any, under any name.
                self.add(table, listed_columns(script, rest).unwrap_or_else(|| vec![("*".to_owned(), String::new())]));
            }
        }
    }

    /// The worst that `judge` says of the types of `column`; `*` asks for all columns.
    /// A table of the same name in what may be another database can speak against a column, never for it.
    pub fn likeness(&self, table: TableName, column: &str, judge: fn(&str) -> Likeness) -> Likeness {
        let (mut worst, mut is_defined) = (Likeness::Same, false);
        for (database, (name, kind)) in self.tables.get(table.name).into_iter().flatten() {
            let is_same_table = database.as_deref() == table.database;
            let may_be = is_same_table || database.is_none() || table.database.is_none_or(has_gap);
            if may_be && (column == "*" || name == "*" || name == column) {
                (worst, is_defined) = (worst.max(judge(kind)), is_defined || is_same_table);
            }
        }
        if is_defined { worst } else { worst.max(Likeness::Unknown) }
    }

    /// A column that speaks against `column`: its name, and its type without the arguments, which may hold data.
    pub fn unlike_column(&self, table: TableName, column: &str, judge: fn(&str) -> Likeness) -> Option<(&str, &str)> {
        let mut columns = self.tables.get(table.name)?.iter().map(|(_, column)| column);
        let (name, kind) = columns
            .find(|(name, kind)| [name.as_str(), "*"].contains(&column) && judge(kind) == Likeness::Different)?;
        let mut words = kind.split(|it: char| !it.is_ascii_alphanumeric());
        Some((name, words.find(|word| !["Nullable", "LowCardinality"].contains(word))?))
    }
}

/// Skips an opening `IF EXISTS` or `IF NOT EXISTS`.
pub(super) fn without_condition<'t, 'a>(tokens: &'t [SqlToken<'a>]) -> &'t [SqlToken<'a>] {
    &tokens[tokens.iter().take_while(|token| token.is_any(&["IF", "NOT", "EXISTS"])).count()..]
}

fn changed_column(script: &str, change: &[SqlToken]) -> Option<Column> {
    let keyword = change.windows(2).position(|pair| pair[0].is_any(&["ADD", "MODIFY"]) && pair[1].is("COLUMN"))?;
    column(script, without_condition(&change[keyword + 2..]))
}

fn listed_columns(script: &str, after_name: &[SqlToken]) -> Option<Vec<Column>> {
    let (list, _) = bracketed(match after_name {
        [on, _cluster, _name, rest @ ..] if on.is("ON") => rest,
        _ => after_name,
    })?;
    let is_column = |part: &&[SqlToken]| !part[0].is_any(&["INDEX", "CONSTRAINT", "PROJECTION", "PRIMARY"]);
    Some(split_list(list, 1).filter(is_column).filter_map(|part| column(script, part)).collect())
}

fn column(script: &str, definition: &[SqlToken]) -> Option<Column> {
    let (name, rest) = definition.split_first()?;
    let kind = &rest[..rest.iter().position(|token| token.is_any(&AFTER_TYPE)).unwrap_or(rest.len())];
    let written = kind.first().zip(kind.last()).map_or("", |(first, last)| &script[first.start..last.end()]);
    Some((name.name()?.to_owned(), written.to_owned()))
}
