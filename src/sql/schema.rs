//! Column types, from the repository's `CREATE TABLE` statements or from a server.

use rustc_hash::FxHashMap;

use super::tokens::{Token, bracketed, split_list, table_name, tokenize};

/// Words that end a column's type.
const AFTER_TYPE: [&str; 9] =
    ["DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL", "CODEC", "COMMENT", "TTL", "NOT", "NULL"];

/// A column's name and its type as written.
pub type Column = (String, String);

/// A name without a database may have several definitions; all must agree for a fact to hold.
#[derive(Default)]
pub struct Schema {
    /// Each column with the database that its definition names, if any.
    tables: FxHashMap<String, Vec<(String, Column)>>,
}

impl Schema {
    pub fn add(&mut self, table: &str, columns: impl IntoIterator<Item = Column>) {
        let (database, name) = split(table);
        self.tables
            .entry(name.to_owned())
            .or_default()
            .extend(columns.into_iter().map(|column| (database.to_owned(), column)));
    }

    /// Learns from every `CREATE TABLE`, `ADD COLUMN` and `MODIFY COLUMN` in `script`.
    pub fn read(&mut self, script: &str) {
        let tokens: Vec<_> = tokenize(script).collect();
        for statement in tokens.split(|token| token.is(";")) {
            let Some(at) = statement.iter().take(5).position(|token| token.is("TABLE")) else { continue };
            let Some((table, rest)) = table_name(without_condition(&statement[at + 1..])) else { continue };
            if statement[0].is("ALTER") {
                self.add(&table, split_list(rest, 0).filter_map(|change| changed_column(script, change)));
            } else if statement[0].is("CREATE") && rest.iter().any(|token| token.is("ENGINE")) {
                // A table whose columns are not listed may have any, under any name.
                self.add(&table, listed_columns(script, rest).unwrap_or_else(|| vec![("*".to_owned(), String::new())]));
            }
        }
    }

    /// Every type that `column` has in a table of this name; `*` asks for all columns.
    pub fn types(&self, table: &str, column: &str) -> Vec<&str> {
        let (database, name) = split(table);
        let may_be_same = |(other, _): &&(String, Column)| database.is_empty() || other.is_empty() || other == database;
        let columns = self.tables.get(name).into_iter().flatten().filter(may_be_same).map(|(_, column)| column);
        columns
            .filter(|(name, _)| column == "*" || name == "*" || name == column)
            .map(|(_, kind)| kind.as_str())
            .collect()
    }
}

fn split(table: &str) -> (&str, &str) {
    table.rsplit_once('.').unwrap_or(("", table))
}

/// Skips an opening `IF EXISTS` or `IF NOT EXISTS`.
fn without_condition<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[tokens.iter().take_while(|token| token.is_any(&["IF", "NOT", "EXISTS"])).count()..]
}

fn changed_column(script: &str, change: &[Token]) -> Option<Column> {
    let keyword = change.windows(2).position(|pair| pair[0].is_any(&["ADD", "MODIFY"]) && pair[1].is("COLUMN"))?;
    column(script, without_condition(&change[keyword + 2..]))
}

fn listed_columns(script: &str, after_name: &[Token]) -> Option<Vec<Column>> {
    let (list, _) = bracketed(match after_name {
        [on, _cluster, _name, rest @ ..] if on.is("ON") => rest,
        _ => after_name,
    })?;
    let is_column = |part: &&[Token]| !part[0].is_any(&["INDEX", "CONSTRAINT", "PROJECTION", "PRIMARY"]);
    Some(split_list(list, 1).filter(is_column).filter_map(|part| column(script, part)).collect())
}

fn column(script: &str, definition: &[Token]) -> Option<Column> {
    let (name, rest) = definition.split_first()?;
    let kind = &rest[..rest.iter().position(|token| token.is_any(&AFTER_TYPE)).unwrap_or(rest.len())];
    let written = kind.first().zip(kind.last()).map_or("", |(first, last)| &script[first.start..last.end()]);
    Some((name.name()?.to_owned(), written.to_owned()))
}
