//! What a query returns: whether the two drivers give the same Python values for it, and whether it always has a row.

use super::tokens::{Class, Token, bracketed, split_list, table_name};
use super::{Schema, Statement};

const MAX_NESTING: usize = 8;
const COUNTS: [&str; 7] = ["count", "countIf", "countDistinct", "uniq", "uniqExact", "uniqIf", "uniqExactIf"];
/// Aggregates that give a value of their argument's kind.
const PICKS: [&str; 6] = ["min", "max", "sum", "any", "avg", "anyLast"];
const GIVES_NUMBER_OR_DATE: [&str; 9] =
    ["toInt", "toUInt", "toFloat", "toYYYYMM", "toYear", "toUnixTimestamp", "dateDiff", "length", "today"];
const ENDS_COLUMNS: [&str; 7] = ["FROM", "WHERE", "SETTINGS", "FORMAT", "LIMIT", "ORDER", "GROUP"];

/// How the values of a result compare between the two drivers, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Values {
    /// Numbers, dates and the like.
    Same,
    /// Strings, which differ only if they are not UTF-8.
    SameIfUtf8,
    MayDiffer,
}

impl Values {
    pub fn of_type(written: &str) -> Self {
        let words = written.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let of_word = |word: &str| match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "Nullable" | "LowCardinality" | "Array" | "Int" | "UInt" | "Float" | "Bool" | "Date" | "UUID" => Self::Same,
            "String" => Self::SameIfUtf8,
            _ => Self::MayDiffer,
        };
        words.map(of_word).max().unwrap_or(Self::MayDiffer)
    }

    pub fn of_column(schema: &Schema, table: &str, column: &str) -> Self {
        schema.types(table, column).into_iter().map(Self::of_type).max().unwrap_or(Self::MayDiffer)
    }
}

impl<'a> Statement<'a> {
    /// The columns of a lone `SELECT`, without their aliases, and what follows them.
    fn select_list(&self) -> Option<(Vec<&[Token<'a>]>, &[Token<'a>])> {
        let is_combined =
            self.tokens.iter().any(|token| token.depth == 0 && token.is_any(&["UNION", "EXCEPT", "INTERSECT"]));
        let tokens = self.tokens.get(1..).filter(|_| self.opens_with("SELECT") && !is_combined)?;
        let tokens = &tokens[usize::from(tokens.first()?.is("DISTINCT"))..];
        let (list, rest) = tokens.split_at(
            tokens.iter().position(|token| token.depth == 0 && token.is_any(&ENDS_COLUMNS)).unwrap_or(tokens.len()),
        );
        let columns = split_list(list, 0).map(|column| match column {
            [value @ .., keyword, _] if keyword.is("AS") => value,
            [.., close, alias]
                if close.is(")") && alias.class == Class::Word && !alias.has_gap() && !alias.is("END") =>
            {
                &column[..column.len() - 1]
            }
            _ => column,
        });
        Some((columns.collect(), rest))
    }

    /// `schema` is asked only if the text alone does not tell.
    pub fn values<'s>(&self, schema: &dyn Fn() -> &'s Schema) -> Values {
        let lists_names = |what: &&str| self.opens_with("SHOW") && self.has_words(&["SHOW", what]);
        if ["EXISTS", "DESCRIBE", "DESC"].iter().any(|word| self.opens_with(word))
            || ["CREATE", "DATABASES", "TABLES", "COLUMNS", "DICTIONARIES"].iter().any(lists_names)
        {
            return Values::Same;
        }
        let Some((columns, rest)) = self.select_list() else { return Values::MayDiffer };
        let is_joined = rest
            .iter()
            .take_while(|token| !token.is_any(&["WHERE", "GROUP", "ORDER"]))
            .any(|token| token.is_any(&["JOIN", ",", "("]));
        let table =
            rest.split_first().filter(|(from, _)| from.is("FROM") && !is_joined).and_then(|(_, rest)| table_name(rest));
        // An alias can hide a column of the same name.
        let is_alias = |name: &str| {
            self.tokens.windows(2).any(|pair| pair[0].is_any(&["AS", ")"]) && pair[1].name() == Some(name))
        };
        let of_column = |name: &str| match &table {
            _ if is_alias(name) => Values::MayDiffer,
            Some((table, _)) if is_plain_in_catalogue(table, name) => Values::Same,
            Some((table, _)) => Values::of_column(schema(), table, name),
            None => Values::MayDiffer,
        };
        columns.into_iter().map(|column| expression_values(column, &of_column)).max().unwrap_or(Values::MayDiffer)
    }

    /// Whether every column of the result is named by one word.
    pub fn has_plain_names(&self) -> bool {
        let is_word = |column: &&[Token]| matches!(column, [only] if only.class == Class::Word && !only.has_gap());
        self.select_list().is_some_and(|(columns, _)| columns.iter().all(is_word)) && !self.has_words(&["AS"])
    }

    pub fn always_has_a_row(&self) -> bool {
        let Some((columns, rest)) = self.select_list() else { return self.opens_with("EXISTS") };
        let is_aggregate = |column: &&[Token]| {
            let is_windowed = column.iter().any(|token| token.is("OVER"));
            !is_windowed
                && matches!(column, [name, open, ..] if open.is("(") && (name.is_any(&COUNTS) || name.is_any(&PICKS)))
        };
        let can_drop_it = |token: &Token| {
            token.depth == 0 && token.is_any(&["GROUP", "HAVING", "LIMIT", "OFFSET", "QUALIFY", "SETTINGS"])
        };
        rest.is_empty() && !self.has_words(&["arrayJoin"])
            || columns.iter().any(is_aggregate) && !rest.iter().any(can_drop_it) && !self.ends_in_clause_gap()
    }
}

/// Whether this is a name or a count in one of the server's own tables.
fn is_plain_in_catalogue(table: &str, column: &str) -> bool {
    let columns: &[&str] = match table {
        "system.databases" => &["name", "engine"],
        "system.tables" => &["database", "name", "engine", "total_rows", "total_bytes"],
        "system.columns" => &["database", "table", "name", "type", "position", "default_kind"],
        "system.parts" => &["database", "table", "name", "partition_id", "rows", "bytes_on_disk", "active"],
        "system.mutations" => &["database", "table", "mutation_id", "is_done", "parts_to_do"],
        _ => &[],
    };
    columns.contains(&column)
}

fn expression_values(expression: &[Token], of_column: &dyn Fn(&str) -> Values) -> Values {
    let depth = expression.first().map_or(0, |first| first.depth);
    let outer = |symbols: &[&str]| expression.iter().any(|token| token.depth == depth && token.is_any(symbols));
    if outer(&["<", ">", "="]) && !outer(&["?", "CASE"]) {
        return Values::Same;
    }
    match expression {
        _ if depth > MAX_NESTING => Values::MayDiffer,
        [only] if only.has_gap() => Values::MayDiffer,
        [only] if only.class == Class::String || only.text.starts_with(|c: char| c.is_ascii_digit()) => Values::Same,
        [only] => of_column(only.name().unwrap_or(only.text)),
        [open, select, inner @ .., _]
            if select.is("SELECT") && bracketed(expression).is_some_and(|(_, rest)| rest.is_empty()) =>
        {
            let column = inner.split(|token| token.depth == open.depth + 1 && token.is("FROM")).next();
            expression_values(column.unwrap_or(inner), &|_| Values::MayDiffer)
        }
        [function, call @ ..] => match bracketed(call) {
            Some((_, [])) if function.is_any(&COUNTS) || function.is("toDate") => Values::Same,
            Some((_, []))
                if GIVES_NUMBER_OR_DATE.iter().any(|prefix| function.text.starts_with(prefix))
                    && !function.text.starts_with("toInterval") =>
            {
                Values::Same
            }
            Some((_, [])) if function.is_any(&["toString", "currentDatabase", "version", "hostName"]) => {
                Values::SameIfUtf8
            }
            Some((argument @ [_], [])) if function.is_any(&PICKS) => expression_values(argument, of_column),
            _ => Values::MayDiffer,
        },
        [] => Values::MayDiffer,
    }
}
