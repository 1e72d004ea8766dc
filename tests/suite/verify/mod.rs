//! `clickshift verify`, on real Airflow.

mod isolation;
mod migrations;
mod planted_faults;
mod tables;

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
         from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook as Hook\n\
         from airflow.decorators import task\n\
         import datetime, os, socket, subprocess, sys, uuid\n\
         with DAG('{name}'):\n    {}\n",
        lines.join("\n    ")
    )
}

/// A line of `dag`: a Python task that returns `expression`.
fn python_task(id: &str, expression: &str) -> String {
    format!("task(task_id='{id}')(lambda: {expression})()")
}

/// The outcome of one task, then its reason or its differences.
fn outcome_of(report: &Value, task: &str) -> String {
    let found = report["results"].as_array().unwrap().iter().find(|result| result["task"] == task);
    found.map_or("unlisted".to_owned(), |it| {
        format!("{} {} {}", it["outcome"].as_str().unwrap(), it["reason"], it["differences"])
    })
}

#[track_caller]
fn assert_outcomes(run: &Run, expected: &[(&str, &str, &str)]) {
    for (task, outcome, words) in expected {
        let found = outcome_of(&run.json(), task);
        assert!(found.starts_with(outcome) && found.contains(words), "{task}: {found}\n{}", run.stderr);
    }
}

/// The results for one file, as text.
fn results_of(report: &Value, path: &str) -> String {
    let results = report["results"].as_array().unwrap().iter().filter(|result| result["path"] == path);
    results.map(Value::to_string).collect()
}
