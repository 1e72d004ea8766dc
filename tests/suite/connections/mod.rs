//! Finding, translating, testing and pushing connections.

mod api;
mod evidence;
mod formats;
mod live;
mod migration;
mod neighbours;
mod properties;
mod proxy;
mod run_book;
mod secrets;
pub mod servers;

use serde_json::Value;

use crate::support::repo::{Repo, Run};

/// `clickshift connections ...`, with each of `ids` named.
fn connections(repo: &Repo, words: &str, ids: &[&str]) -> Run {
    let ids = ids.iter().flat_map(|id| ["--id", id]);
    repo.clickshift(&["connections"].into_iter().chain(words.split(' ')).chain(ids).collect::<Vec<_>>())
}

/// The first definition of the connection `wh`, as `connections list` gives it.
fn definition(repo: &Repo) -> Value {
    connections(repo, "list --format json", &["wh"]).json()["connections"][0]["definitions"][0].clone()
}

/// The file after its connection `wh` has been switched.
fn switched(path: &str, text: &str) -> String {
    let repo = Repo::with(&[(path, text)]);
    let run = connections(&repo, "convert --write --review", &["wh"]);
    assert_eq!(run.code, 0, "{text}\n{run:#?}");
    assert_eq!(definition(&repo)["progress"], "switched", "{}", repo.read(path));
    repo.read(path)
}

/// A DAG with one task on the plugin for each id.
fn dag(ids: &[&str]) -> String {
    let task =
        |id| format!("    ClickHouseOperator(task_id=\"{id}\", clickhouse_conn_id=\"{id}\", sql=\"TRUNCATE t\")\n");
    let imports =
        "from airflow import DAG\nfrom airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator";
    format!("{imports}\n\nwith DAG(\"load\"):\n{}", ids.iter().map(task).collect::<String>())
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "expected `{phrase}` in:\n{text}");
}
