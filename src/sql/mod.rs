//! What a ClickHouse statement is, as far as its text shows. Parts that are filled in at run time are gaps.

mod gaps;
mod jinja;
mod results;
mod schema;
mod statement;
mod tokens;
mod types;
mod views;

pub use gaps::{PLAIN_GAP, gap, gap_number, has_gap, is_any_gap};
pub use jinja::{is_airflow_date, with_gaps_for_jinja};
pub use results::ResultColumn;
pub use schema::{Column, Schema, TableName};
pub use statement::{Filling, Statement, StatementKind};
pub use types::Likeness;
pub use views::with_totals as views_with_totals;
