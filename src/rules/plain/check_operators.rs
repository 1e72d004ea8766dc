//! The check and branch operators of `common.sql`, which the plugin only gave its hook. They read the rows themselves.

use super::client_needs::ClientNeeds;
use super::detour::{Plain, detour};
use super::task_call::TaskCall;
use super::xcom;
use crate::python::{Kind, Node};
use crate::rules::draft::Draft;

/// Arguments from which these operators build SQL of their own.
const MAKE_SQL: [&str; 8] = [
    "table",
    "partition_clause",
    "checks",
    "column_mapping",
    "metrics_thresholds",
    "date_filter_column",
    "min_threshold",
    "max_threshold",
];

pub fn check<'a>(draft: &mut Draft<'a, '_>, task: &TaskCall<'a>) -> Plain<'a, ClientNeeds> {
    xcom::reader(draft, task)?;
    for key in MAKE_SQL {
        if let Some(value) = task.value(key)?.filter(|&value| !is_plain_literal(value, key.ends_with("_threshold"))) {
            return detour(value, format!("it builds SQL from `{key}`, which is not a plain literal"));
        }
    }
    if task.value("sql")?.is_none() && task.expand.is_none() {
        return task.check_failures(draft, false).map(|()| ClientNeeds::default());
    }
    let (sql, needs) = task.sql(draft)?;
    if sql.shape.is_seen_as_list() {
        return detour(sql.node, "its SQL may be a list of statements");
    }
    sql.check_result(draft, task.database()?, &task.label(draft)).map(|()| needs)
}

/// Whether it is numbers and text as written, which the cursor sends as they are. A threshold may be a query.
fn is_plain_literal(value: Node, must_be_number: bool) -> bool {
    let is_computed = |node: Node| {
        matches!(node.kind(), Kind::Identifier | Kind::Interpolation) || must_be_number && node.is_string()
    };
    !value.and_descendants().any(is_computed) && !["%%", "{{", "{%"].iter().any(|sign| value.text().contains(sign))
}
