//! Small files that use the plugin, each with one known verdict.

use super::repo::Repo;

pub const REQUIREMENTS: &str = "apache-airflow==2.11.0\nairflow-clickhouse-plugin==1.4.0\n";
pub const OPERATOR_IMPORT: &str = "from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator\n";

pub const WITH_TOTALS: &str = "SELECT a, count() FROM t GROUP BY a WITH TOTALS";

pub fn task(id: &str, connection: &str) -> String {
    format!(
        "{id} = ClickHouseOperator(task_id=\"{id}\", clickhouse_conn_id=\"{connection}\", sql=\"OPTIMIZE TABLE t\")\n"
    )
}

/// A `safe` use on line 3.
pub fn safe(connection: &str) -> String {
    format!("{OPERATOR_IMPORT}\n{}", task("optimize", connection))
}

/// A `manual` use: its result has a row that HTTP leaves out.
pub fn manual(connection: &str) -> String {
    format!(
        "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\nfrom elsewhere import load\n\n\
         load(ClickHouseHook(clickhouse_conn_id=\"{connection}\").execute(\"{WITH_TOTALS}\"))\n"
    )
}

/// A `review` use: its SQL is known only at run time, and may be one that neither form can keep.
pub fn review(connection: &str) -> String {
    safe(connection).replace("\"OPTIMIZE TABLE t\"", "open(\"query\").read()") + &format!("SUM = \"{WITH_TOTALS}\"\n")
}

impl Repo {
    /// A git repository with these files, on an Airflow that the provider supports.
    pub fn airflow(files: &[(&str, &str)]) -> Self {
        Self::with(&[&[("requirements.txt", REQUIREMENTS)], files].concat()).committed()
    }

    /// The subjects of the commits after the first, oldest first.
    pub fn subjects(&self) -> Vec<String> {
        self.git(&["log", "--reverse", "--format=%s"]).lines().skip(1).map(str::to_owned).collect()
    }

    pub fn uses_plugin(&self, path: &str) -> bool {
        self.read(path).replace('-', "_").contains("airflow_clickhouse_plugin")
    }

    pub fn check(&self) -> serde_json::Value {
        self.clickshift(&["check", "--format", "json"]).json()
    }

    pub fn state_of_step(&self, number: usize) -> String {
        self.check()["steps"][number - 1]["state"].as_str().unwrap().to_owned()
    }
}
