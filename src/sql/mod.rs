//! What a ClickHouse statement is, as far as its text shows. Parts that are filled in at run time are gaps.

mod jinja;
mod results;
mod schema;
mod statement;
mod tokens;

pub use jinja::with_gaps_for_jinja;
pub use results::Values;
pub use schema::Schema;
pub use statement::{Action, Cuts, Statement, split_statements};

/// Stands for any text.
pub const GAP: char = '\u{f8f0}';
/// Stands for a number, a date or a name: no percent sign and no clause.
pub const PLAIN_GAP: char = '\u{f8f1}';
