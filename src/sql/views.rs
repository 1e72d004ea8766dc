//! Views whose results have rows that a query over them does not show.

use super::tokens::{table_name, tokenize};

/// The names, without a database, of the views that `script` defines with `WITH TOTALS`.
pub fn with_totals(script: &str) -> Vec<String> {
    let tokens: Vec<_> = tokenize(script).collect();
    let statements = tokens.split(|token| token.is(";"));
    let has_totals = statements.filter(|it| it.windows(2).any(|pair| pair[0].is("WITH") && pair[1].is("TOTALS")));
    let named = has_totals.filter_map(|statement| {
        let after_keyword = &statement[statement.iter().take(5).position(|token| token.is("VIEW"))? + 1..];
        table_name(super::schema::without_condition(after_keyword))
    });
    named.map(|(view, _)| view.name.to_owned()).collect()
}
