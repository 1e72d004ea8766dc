//! Commits, history and undo, on real repositories.

mod demo;
mod faults;
mod settings;
mod undo;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use crate::support::repo::{Repo, Run};

const DAG: &str = "\
from airflow import DAG
from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator

with DAG('sales') as dag:
    ClickHouseOperator(task_id='copy', sql='INSERT INTO sink SELECT 1')
    ClickHouseOperator(task_id='load', sql='INSERT INTO sink VALUES', parameters=[(1,)])
";
const FILES: [(&str, &str); 3] =
    [("dags/sales.py", DAG), ("requirements.txt", "airflow-clickhouse-plugin\n"), ("notes.txt", "one\n")];
const APPLY: [&str; 6] = ["apply", "--review", "--split", "keep", "--airflow", "2.11"];

fn repo() -> Repo {
    Repo::with(&FILES).committed()
}

fn succeeds(run: Run) -> Run {
    assert!(run.code == 0, "{run:?}");
    run
}

fn apply(repo: &Repo) {
    let run = repo.clickshift(&APPLY);
    assert!(run.code < 2 && !repo.read("dags/sales.py").contains("_plugin"), "{run:?}");
}

fn head(repo: &Repo) -> String {
    repo.git(&["rev-parse", "HEAD"])
}

fn status(repo: &Repo) -> String {
    repo.git(&["status", "--porcelain", "--untracked-files=all"])
}

/// Every file outside the git directory, with its mode.
fn tree(repo: &Repo) -> BTreeMap<String, (u32, String)> {
    let mut walk = ignore::WalkBuilder::new(repo.path());
    let entries = walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build().flatten();
    let file = |entry: ignore::DirEntry| {
        let name = entry.path().strip_prefix(repo.path()).unwrap().display().to_string();
        Some((name, (entry.metadata().unwrap().permissions().mode(), std::fs::read_to_string(entry.path()).ok()?)))
    };
    entries.filter_map(file).collect()
}

fn write_script(repo: &Repo, path: &str, script: &str) {
    repo.write(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(repo.path().join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Staged, unstaged and untracked work. Returns how git lists it.
fn start_own_work(repo: &Repo) -> String {
    repo.write("notes.txt", "staged\n");
    repo.git(&["add", "notes.txt"]);
    repo.write("notes.txt", "unstaged\n");
    repo.write("dags/draft.txt", "untracked\n");
    status(repo)
}

fn assert_own_work_intact(repo: &Repo, listed: &str) {
    assert_eq!(status(repo), listed);
    let versions = [repo.git(&["show", "HEAD:notes.txt"]), repo.git(&["show", ":notes.txt"]), repo.read("notes.txt")];
    assert_eq!(versions, ["one\n", "staged\n", "unstaged\n"]);
}
