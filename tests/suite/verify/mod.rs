//! `clickshift verify`, on real Airflow.

mod isolation;
mod migrations;
mod planted_faults;

use serde_json::Value;

use crate::support::repo::{Repo, Run};
use crate::support::services::airflow_python;

const VERSIONS: [&str; 2] = ["2", "3"];

fn verify(repo: &Repo, airflow: &str, more: &[&str]) -> Run {
    let python = airflow_python(airflow);
    repo.clickshift(&[&["verify", "--format", "json", "--python", python.to_str().unwrap()], more].concat())
}

/// A DAG file whose id is `name`, with one statement for each of `lines`.
fn dag(name: &str, lines: &[&str]) -> String {
    format!(
        "from airflow import DAG\n\
         from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as New\n\
         from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator as Old\n\
         with DAG('{name}'):\n    {}\n",
        lines.join("\n    ")
    )
}

/// The results for one file, as text.
fn results_of(report: &Value, path: &str) -> String {
    let results = report["results"].as_array().unwrap().iter().filter(|result| result["path"] == path);
    results.map(Value::to_string).collect()
}
