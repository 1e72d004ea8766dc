//! The rules for Python code, through the library.

mod bridge_module;
mod connections;
mod forms;
mod hiding;
mod layout;
mod live;
mod mocks;
mod modules;
mod properties;
mod questions;
mod unchanged;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use clickshift::question::{Answers, Topic};
use clickshift::rules::{self, CodeOptions};
use clickshift::uses::{Form, Risk, Use};
use clickshift::workspace::Workspace;

use crate::support::repo::{Repo, project_path};

const HOOK: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n";
const OPERATOR: &str = "from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator\n";
const SENSOR: &str = "from airflow_clickhouse_plugin.sensors.clickhouse import ClickHouseSensor\n";

const WRAPPERS: &str = "from airflow_clickhouse_plugin.operators.clickhouse_dbapi import *\n";
const AIRFLOW: &str = "from airflow import DAG\nfrom airflow.decorators import dag, task, task_group\n";

type Files = BTreeMap<String, String>;

struct Scanned {
    uses: Vec<Use>,
    /// Every file, after all the rewrites.
    after: Files,
}

impl Scanned {
    fn of(files: &Files) -> Self {
        Self::with_options(files, &CodeOptions::default())
    }

    fn with_options(files: &Files, options: &CodeOptions) -> Self {
        let repo = Repo::with(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
        let workspace = Workspace::open(repo.path()).unwrap();
        let scan = rules::scan(&workspace, options);
        let all = [&scan.uses, &scan.bridged, &scan.repairs].into_iter().flatten();
        let edits = all.filter_map(|found| found.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
        let mut after = files.clone();
        for file in scan.render(&workspace, edits).unwrap() {
            match file.after {
                Some(text) => after.insert(file.path, text.to_string()),
                None => after.remove(&file.path),
            };
        }
        Self { uses: scan.uses, after }
    }

    fn source(source: &str) -> Self {
        Self::of(&[("dags/dag.py".to_owned(), source.to_owned())].into())
    }

    /// With yes to every question.
    fn plain(source: &str) -> Self {
        let options = CodeOptions { answers: Answers { all: true, ..Answers::default() }, ..CodeOptions::default() };
        Self::with_options(&[("dags/dag.py".to_owned(), source.to_owned())].into(), &options)
    }

    fn files(files: &[(&str, &str)]) -> Self {
        Self::of(&files.iter().map(|(path, text)| (path.to_string(), text.replace("HOOK\n", HOOK))).collect())
    }

    fn is_all(&self, form: Form) -> bool {
        !self.uses.is_empty()
            && self.uses.iter().all(|found| found.form == Some(form) && found.verdict.risk() == Risk::Safe)
    }

    /// The ids of the open questions, without the path of the one file.
    fn questions(&self) -> Vec<String> {
        let ids = self.uses.iter().flat_map(|found| &found.questions).map(|it| it.id().replace(":dags/dag.py", ""));
        ids.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    fn riskiest(&self) -> (Risk, &str) {
        let found =
            self.uses.iter().max_by_key(|found| (found.verdict.risk(), found.rule.id != "import")).expect("a use");
        (found.verdict.risk(), found.rule.id)
    }
}

fn case_names() -> Vec<String> {
    let folders =
        std::fs::read_dir(project_path("tests/cases")).unwrap().flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn case_files(name: &str) -> Files {
    let workspace = Workspace::open(&project_path("tests/cases").join(name)).unwrap();
    workspace.files().iter().map(|path| (path.clone(), workspace.text(path).unwrap().to_string())).collect()
}

/// tree-sitter accepts code that Python rejects, so CPython has the last word.
fn assert_compiles<'a>(sources: impl IntoIterator<Item = &'a String>) {
    let script = "import json, sys\nfor source in json.load(sys.stdin):\n    try: compile(source.encode(), 'dag', 'exec')\n    except SyntaxError as error: sys.exit(f'{error}\\n{source}')";
    let mut python = Command::new("python3")
        .args(["-W", "ignore", "-c", script])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    python.stdin.take().unwrap().write_all(&serde_json::to_vec(&Vec::from_iter(sources)).unwrap()).unwrap();
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_rules_page_is_what_explain_prints() {
    let section = |rule: clickshift::catalogue::Rule| {
        format!("\n## {}\n`{}`, step {}\n\n{}\n", rule.title(), rule.id, rule.step(), rule.explanation())
    };
    let header = "# Rules\n`clickshift explain RULE` prints each of these. The page is generated from `assets/rules` and `assets/questions` by `UPDATE=1 cargo test rules_page`.\n";
    let page = header.to_owned() + &clickshift::catalogue::Rule::all().into_iter().map(section).collect::<String>();
    let question = |topic: &Topic| format!("\n## {}\n`{}`\n\n{}\n", topic.title(), topic.id(), topic.explanation());
    let page = page
        + "\n# Questions\nThe id of a question opens with one of these, and goes on to name a file, a value or a column.\n";
    let page = page + &Topic::ALL.iter().map(question).collect::<String>();
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(project_path("docs/rules.md"), &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(project_path("docs/rules.md")).unwrap() == page,
        "run UPDATE=1 cargo test rules_page"
    );
}
