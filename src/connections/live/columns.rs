//! Reads the types of columns from a live server, to settle what a rewrite assumes about values.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::{Target, block_on, queries};

/// Table, as `name` and as `database.name`, then column, then type.
pub type ColumnTypes = BTreeMap<String, BTreeMap<String, String>>;

const QUERY: &str = "SELECT toJSONString([database, table, name, type]) FROM system.columns \
                     WHERE database NOT IN ('system', 'information_schema', 'INFORMATION_SCHEMA')";

/// It blocks for at most `timeout`. `port` is the one on which a test of `target` passed.
pub fn column_types(target: &Target, port: u16, timeout: Duration) -> Result<ColumnTypes> {
    let read = async {
        let client = queries::client(target, port).map_err(|failure| failure.cause)?;
        queries::fetch(&client, target, QUERY).await
    };
    let answer = block_on(timeout, read).context("reading system.columns timed out")?;
    let answer = answer.map_err(|cause| anyhow!("cannot read system.columns: {cause}"))?;
    let mut by_name: BTreeMap<String, BTreeMap<String, BTreeMap<_, _>>> = BTreeMap::new();
    for line in answer.lines() {
        let [database, table, column, kind]: [String; 4] =
            serde_json::from_str(line).context("the server is not ClickHouse")?;
        by_name.entry(table).or_default().entry(database).or_default().insert(column, kind);
    }
    let mut types = ColumnTypes::new();
    for (table, by_database) in by_name {
        // A task can choose its own database, so a bare name counts only where every table of that name agrees.
        let mut tables = by_database.values();
        let agreed = tables.next().filter(|first| tables.all(|other| other == *first));
        types.extend(agreed.map(|columns| (table.clone(), columns.clone())));
        types.extend(by_database.into_iter().map(|(database, columns)| (format!("{database}.{table}"), columns)));
    }
    Ok(types)
}
