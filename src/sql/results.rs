//! What a query returns: whether the two drivers give the same Python values for it, and whether it always has a row.

use super::tokens::{Class, SqlToken, bracketed, split_list, table_name};
use super::{Likeness, Schema, Statement, TableName, has_gap};

/// An expression of a select list, and its alias.
type Selected<'t, 'a> = (&'t [SqlToken<'a>], Option<&'a str>);

const MAX_NESTING: usize = 8;
const COUNTS: [&str; 7] = ["count", "countIf", "countDistinct", "uniq", "uniqExact", "uniqIf", "uniqExactIf"];
/// Aggregates that give a value of their first argument's kind.
const PICKS: [&str; 11] =
    ["min", "max", "sum", "any", "anyLast", "argMin", "argMax", "minIf", "maxIf", "sumIf", "groupArray"];
/// Functions that give a value of the kind of one of their arguments.
const BLENDS: [&str; 12] = [
    "concat",
    "lower",
    "upper",
    "coalesce",
    "ifNull",
    "nullIf",
    "greatest",
    "least",
    "round",
    "abs",
    "assumeNotNull",
    "toNullable",
];
/// Functions that give numbers, dates or text, whatever they are given. Names end in digits, or in `OrNull`, too.
const GIVES_PLAIN: [&str; 30] = [
    "toInt",
    "toUInt",
    "toFloat",
    "toDate",
    "toYear",
    "toMonth",
    "toYYYYMM",
    "toYYYYMMDD",
    "toUnixTimestamp",
    "toMonday",
    "toStartOfMonth",
    "toStartOfYear",
    "today",
    "yesterday",
    "dateDiff",
    "length",
    "avg",
    "avgIf",
    "toString",
    "formatDateTime",
    "toTypeName",
    "toJSONString",
    "hex",
    "currentDatabase",
    "currentUser",
    "version",
    "hostName",
    "empty",
    "notEmpty",
    "has",
];
/// How the names of functions start that give bytes, which only the old driver hands on as bytes.
const GIVES_BYTES: [&str; 9] =
    ["unhex", "unbin", "md5", "sha", "siphash128", "encrypt", "randomstring", "char", "reinterpret"];
const ENDS_COLUMNS: [&str; 7] = ["FROM", "WHERE", "SETTINGS", "FORMAT", "LIMIT", "ORDER", "GROUP"];

pub struct ResultColumn {
    /// `table.column` where it comes from one, else its alias. It is empty if it has neither.
    pub name: String,
    pub likeness: Likeness,
    /// The quoted table and the column that it is sure to come from.
    pub source: Option<(String, String)>,
}

impl ResultColumn {
    fn unnamed(likeness: Likeness) -> Self {
        Self::named("", likeness)
    }

    fn named(name: &str, likeness: Likeness) -> Self {
        Self { name: name.to_owned(), likeness, source: None }
    }
}

impl<'a> Statement<'a> {
    /// The columns of a lone `SELECT`, each with its alias, and what follows them.
    fn select_list(&self) -> Option<(Vec<Selected<'_, 'a>>, &[SqlToken<'a>])> {
        let is_combined =
            self.tokens.iter().any(|token| token.depth == 0 && token.is_any(&["UNION", "EXCEPT", "INTERSECT"]));
        let tokens = self.tokens.get(1..).filter(|_| self.opens_with("SELECT") && !is_combined)?;
        let tokens = &tokens[usize::from(tokens.first()?.is("DISTINCT"))..];
        let (list, rest) = tokens.split_at(
            tokens.iter().position(|token| token.depth == 0 && token.is_any(&ENDS_COLUMNS)).unwrap_or(tokens.len()),
        );
        let columns = split_list(list, 0).map(|column| match column {
            [value @ .., keyword, alias] if keyword.is("AS") => (value, alias.name()),
            [.., close, alias]
                if close.is(")") && alias.class == Class::Word && !alias.has_gap() && !alias.is("END") =>
            {
                (&column[..column.len() - 1], alias.name())
            }
            _ => (column, None),
        });
        Some((columns.collect(), rest))
    }

    /// `database` is the one that the statement runs in, if the code names it.
    /// `schema` is asked only if the text alone does not tell.
    pub fn result_columns<'s>(&self, database: Option<&str>, schema: &dyn Fn() -> &'s Schema) -> Vec<ResultColumn> {
        let lists_names = |what: &&str| self.opens_with("SHOW") && self.has_words(&["SHOW", what]);
        if ["EXISTS", "DESCRIBE", "DESC"].iter().any(|word| self.opens_with(word))
            || ["CREATE", "DATABASES", "TABLES", "DICTIONARIES"].iter().any(lists_names)
        {
            return Vec::new();
        }
        // What cannot be worked out is taken to differ where the statement makes such values anywhere.
        let makes_odd_values = self.tokens.iter().any(|token| token.text.contains("FixedString"));
        let unknown = if makes_odd_values { Likeness::Different } else { Likeness::Unknown };
        let Some((columns, rest)) = self.select_list() else { return vec![ResultColumn::unnamed(unknown)] };
        let sources = (0..rest.len()).filter(|&at| rest[at].is_any(&["FROM", "JOIN"]));
        let tables: Vec<_> = sources.filter_map(|at| Some(table_name(&rest[at + 1..])?.0)).collect();
        let source = rest.iter().take_while(|token| !token.is_any(&["WHERE", "PREWHERE", "GROUP", "ORDER", "LIMIT"]));
        let is_one_table = !tables.is_empty() && !source.skip(1).any(|token| token.is_any(&["JOIN", ",", "("]));
        let of_column = |name: &str| {
            // An alias can hide a column of the same name.
            let is_alias =
                self.tokens.windows(2).any(|pair| pair[0].is_any(&["AS", ")"]) && pair[1].name() == Some(name));
            let is_certain = is_one_table && !is_alias;
            let of_table = |table: &TableName| {
                let table = TableName { database: table.database.or(database), ..*table };
                let likeness =
                    in_catalogue(table, name).unwrap_or_else(|| schema().likeness(table, name, Likeness::of_type));
                let source = table.quoted().filter(|_| is_certain).map(|table| (table, name.to_owned()));
                let name = if is_certain && !has_gap(table.name) { format!("{table}.{name}") } else { name.to_owned() };
                ResultColumn { name, likeness: if is_certain { likeness } else { likeness.max(unknown) }, source }
            };
            let candidates = tables.iter().take(if is_one_table { 1 } else { usize::MAX });
            worst(candidates.map(of_table)).unwrap_or(ResultColumn::named(name, unknown))
        };
        let column = |(expression, alias): (&[SqlToken], Option<&str>)| {
            let found = of_expression(expression, &of_column).unwrap_or(ResultColumn::unnamed(unknown));
            let alias = alias.filter(|alias| found.name.is_empty() && !has_gap(alias));
            ResultColumn { name: alias.map_or(found.name, str::to_owned), ..found }
        };
        columns.into_iter().map(column).collect()
    }

    /// Whether every column of the result is named by one word.
    pub fn has_plain_names(&self) -> bool {
        let is_word = |name: &str| name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_plain = |(column, alias): &(&[SqlToken], Option<&str>)| match (column, alias) {
            (_, Some(alias)) => is_word(alias),
            ([only], None) => only.name().is_some_and(is_word),
            _ => false,
        };
        self.select_list().is_some_and(|(columns, _)| columns.iter().all(is_plain))
    }

    pub fn always_has_a_row(&self) -> bool {
        let Some((columns, rest)) = self.select_list() else { return self.opens_with("EXISTS") };
        let is_aggregate = |(column, _): &(&[SqlToken], _)| {
            let is_windowed = column.iter().any(|token| token.is("OVER"));
            !is_windowed
                && matches!(column, [name, open, ..] if open.is("(") && (name.is_any(&COUNTS) || name.is_any(&PICKS)))
        };
        let can_drop_it = |token: &SqlToken| {
            token.depth == 0 && token.is_any(&["GROUP", "HAVING", "LIMIT", "OFFSET", "QUALIFY", "SETTINGS"])
        };
        let may_hide_clause = self.fillings().iter().any(|(_, filling)| *filling == super::Filling::Clause);
        (rest.is_empty() || columns.iter().any(is_aggregate))
            && !(rest.iter().any(can_drop_it) || may_hide_clause || self.has_words(&["arrayJoin"]))
    }
}

/// The names and counts in the server's own tables.
fn in_catalogue(table: TableName, column: &str) -> Option<Likeness> {
    let columns: &[&str] = match (table.database?, table.name) {
        ("system", "databases") => &["name", "engine"],
        ("system", "tables") => &["database", "name", "engine", "total_rows", "total_bytes"],
        ("system", "columns") => &["database", "table", "name", "type", "position", "default_kind"],
        ("system", "parts") => {
            &["database", "table", "name", "partition", "partition_id", "rows", "bytes_on_disk", "active"]
        }
        ("system", "mutations") => &["database", "table", "mutation_id", "is_done", "parts_to_do"],
        _ => &[],
    };
    columns.contains(&column).then_some(Likeness::Same)
}

fn gives_bytes(call: &[SqlToken]) -> bool {
    call[1].is("(") && GIVES_BYTES.iter().any(|start| call[0].text.to_ascii_lowercase().starts_with(start))
}

fn worst(columns: impl Iterator<Item = ResultColumn>) -> Option<ResultColumn> {
    let mut columns: Vec<_> = columns.collect();
    columns.sort_by_key(|column| column.likeness);
    let worst = columns.pop()?;
    // One column's type says nothing of a value that another unproved one goes into.
    let is_alone = columns.iter().all(|other| other.likeness == Likeness::Same);
    Some(ResultColumn { source: worst.source.filter(|_| is_alone), ..worst })
}

/// `None` for a form that is not listed here.
fn of_expression(expression: &[SqlToken], of_column: &dyn Fn(&str) -> ResultColumn) -> Option<ResultColumn> {
    let depth = expression.first().filter(|first| first.depth <= MAX_NESTING)?.depth;
    let is_outer = |token: &SqlToken, symbols: &[&str]| token.depth == depth && token.is_any(symbols);
    let has_outer = |symbols: &[&str]| expression.iter().any(|token| is_outer(token, symbols));
    let of_all = |parts: Vec<&[SqlToken]>| {
        worst(parts.into_iter().map(|it| of_expression(it, of_column)).collect::<Option<Vec<_>>>()?.into_iter())
    };
    let same = Some(ResultColumn::unnamed(Likeness::Same));
    match expression {
        _ if expression.iter().any(|token| token.depth == depth && token.class == Class::Word && token.has_gap()) => {
            None
        }
        [only] if only.text.contains("\\x") => None,
        [only] if only.class == Class::String || only.text.starts_with(|it: char| it.is_ascii_digit()) => same,
        [only] => Some(of_column(only.name().unwrap_or(only.text))),
        [whole, dot, _] if dot.is(".") && whole.text.starts_with(|it: char| it.is_ascii_digit()) => same,
        // The table that an alias stands for is among those that `of_column` asks.
        [_, dot, name] if dot.is(".") => Some(of_column(name.name().unwrap_or(name.text))),
        [.., first, second, kind]
            if first.is(":") && second.is(":") && !has_outer(&["?", "CASE", "<", ">", "=", "+", "-"]) =>
        {
            Some(ResultColumn::unnamed(Likeness::of_type(kind.text)))
        }
        _ if has_outer(&["?", "CASE", ":", "INTERVAL"]) => None,
        _ if has_outer(&["<", ">", "="]) => same,
        _ if has_outer(&["+", "-", "*", "/"]) => of_all(
            expression.split(|token| is_outer(token, &["+", "-", "*", "/"])).filter(|it| !it.is_empty()).collect(),
        ),
        [open, ..] if open.is("(") => match bracketed(expression)? {
            ([select, inner @ ..], []) if select.is("SELECT") => {
                let column = inner.split(|token| token.depth == depth + 1 && token.is("FROM")).next()?;
                of_expression(column, &|name| ResultColumn::named(name, Likeness::Unknown))
            }
            (inner, []) => of_all(split_list(inner, depth + 1).collect()),
            _ => None,
        },
        [function, call @ ..] => {
            let (inner, []) = bracketed(call)? else { return None };
            let arguments: Vec<_> = split_list(inner, depth + 1).collect();
            let family = function.text.trim_end_matches("OrNull").trim_end_matches("OrZero");
            let family = family.trim_end_matches(|it: char| it.is_ascii_digit());
            let names_zone =
                arguments.iter().skip(1).flat_map(|argument| *argument).any(|it| it.class == Class::String);
            let likeness = match family {
                "toString" if inner.windows(2).any(gives_bytes) => return None,
                _ if function.is_any(&COUNTS) || GIVES_PLAIN.iter().any(|it| it.eq_ignore_ascii_case(family)) => {
                    Likeness::Same
                }
                _ if function.is_any(&PICKS) => return of_expression(arguments.first()?, of_column),
                _ if function.is_any(&BLENDS) => return of_all(arguments),
                "if" => return of_all(arguments.get(1..)?.to_vec()),
                "toDecimal" => Likeness::Decimal,
                "now" if arguments.is_empty() => Likeness::ServerTime,
                // Of a column, it keeps that column's zone.
                "toDateTime" if !names_zone => {
                    return worst(
                        [ResultColumn::unnamed(Likeness::ServerTime), of_expression(arguments.first()?, of_column)?]
                            .into_iter(),
                    );
                }
                "toDateTime" | "toTimeZone" | "toFixedString" => Likeness::Different,
                _ if function.is("CAST") => match (arguments.as_slice(), inner.last()?) {
                    ([_, [_]], kind) if kind.class == Class::String => Likeness::of_type(kind.text.trim_matches('\'')),
                    ([[.., keyword, _]], kind) if keyword.is("AS") => Likeness::of_type(kind.text),
                    _ => return None,
                },
                _ => return None,
            };
            Some(ResultColumn::unnamed(likeness))
        }
        [] => None,
    }
}
