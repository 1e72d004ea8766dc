//! Reads the definitions of a live server's tables, and some of their rows. It sends only `SELECT`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::{DEFAULT_TIMEOUT, Stage, TestTarget, block_on, queries, test};

const PATIENCE: Duration = Duration::from_secs(120);
const QUERY: &str = "SELECT toJSONString([database, name, engine, create_table_query]) FROM system.tables \
                     WHERE lower(database) NOT IN ('system', 'information_schema') AND NOT is_temporary \
                     AND NOT startsWith(name, '.inner') ORDER BY database, name";

pub struct SampledTable {
    /// With its database, and quoted.
    pub name: String,
    pub definition: String,
    /// In hexadecimal RowBinary.
    pub rows: String,
}

pub fn tables(target: &TestTarget, sample: u32) -> Result<Vec<SampledTable>> {
    let report = test(std::slice::from_ref(target), DEFAULT_TIMEOUT, &|_, _| ()).remove(0);
    if let Some(failure) = report.failure().filter(|_| !report.passed(Stage::Login)) {
        bail!("{}. {}", failure.detail, failure.fix.as_deref().unwrap_or_default());
    }
    let fetch = |sql: &str| {
        let read = async {
            let client = queries::client(target, report.port).map_err(|failure| failure.cause)?;
            queries::fetch(&client, target, sql).await
        };
        block_on(PATIENCE, read).context("the server took too long")?.map_err(|cause| anyhow!(cause))
    };
    let quoted = |name: &str| format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`"));
    let table = |line: &str| {
        let [database, name, engine, definition]: [String; 4] = serde_json::from_str(line)?;
        let name = format!("{}.{}", quoted(&database), quoted(&name));
        // Reading another engine may reach another system, or consume its messages.
        let holds_rows =
            engine.ends_with("MergeTree") || engine.ends_with("Log") && engine != "FileLog" || engine == "Memory";
        let query = format!("SELECT hex(formatRowNoNewline('RowBinary', *)) FROM {name} LIMIT {sample}");
        let rows = if holds_rows && sample > 0 { fetch(&query).with_context(|| name.clone())? } else { String::new() };
        Ok(SampledTable { name, definition, rows: rows.replace('\n', "") })
    };
    fetch(QUERY)?.lines().map(table).collect()
}
