//! The proof: each case runs before and after its migration, on real Airflow and real ClickHouse.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use super::unchanged::FIXTURES;
use super::{Scanned, case_files, case_names};
use crate::connections::servers::execute;
use crate::support::repo::{Repo, Run, project_path};
use crate::support::services::ClickHouse;

/// Cases where the true answer to a question is no, so that `--plain` changes them.
const ANSWERED_NO: [(&str, &str); 3] =
    [("exchange_and_dictionary", "sql-text:"), ("none_for_uuid", "row-types:"), ("operator_second_base", "sql-text:")];

pub fn compare(airflow: &str, before: &Path, after: &Repo, only: &[&str]) -> Run {
    let mut command = Command::new(project_path("tests/services/compare-runs"));
    Run::of(command.arg(airflow).arg(before).arg(after.path()).args(only))
}

pub fn assert_same(airflow: &str, before: &Path, after: &Repo, names: &[&str]) {
    let run = compare(airflow, before, after, names);
    let summary = format!("{} same, 0 different, 0 left\n", names.len());
    assert!(run.stdout.ends_with(&summary), "{}{}", run.stdout, run.stderr);
}

/// Each case is migrated twice: with no flag, and with `--plain` beside the definitions of its tables.
fn assert_every_case_behaves_as_before(airflow: &str) {
    let (before, after, mut names) = (Repo::with(&[]), Repo::with(&[]), Vec::new());
    let schema = std::fs::read_to_string(project_path("tests/cases/schema.sql")).unwrap();
    for name in case_names() {
        let mut migrated = Vec::new();
        for (folder, flags) in [(name.clone(), &[][..]), (format!("{name}_plain"), &["--plain"])] {
            let (files, is_plain) = (case_files(&name), !flags.is_empty());
            for (path, text) in &files {
                // The runner keeps the runs of all DAGs in one database.
                let text = if is_plain {
                    text.replace(&format!("\"{name}\""), &format!("\"{folder}\""))
                } else {
                    text.clone()
                };
                [&before, &after].iter().for_each(|repo| repo.write(&format!("{folder}/{path}"), &text));
            }
            after.write(&format!("{folder}/clickshift.toml"), "dags_folder = '.'\n");
            after.write(&format!("{folder}/schema.sql"), if is_plain { &schema } else { "" });
            let run = after.clickshift(&[&["apply", "--no-commit", &folder], flags].concat());
            assert_eq!(run.code, 0, "{folder}: {run:?}");
            let result: Vec<_> =
                files.keys().map(|path| after.read(&format!("{folder}/{path}")).replace(&folder, &name)).collect();
            let stored = || after.read(&format!("{folder}/clickshift.toml"));
            let answered_no = ANSWERED_NO.iter().find(|(case, _)| is_plain && *case == name);
            assert!(answered_no.is_none_or(|(_, question)| stored().contains(question)), "{folder}: {run:?}");
            names.extend((result != migrated && answered_no.is_none()).then_some(folder));
            migrated = result;
        }
    }
    assert_same(airflow, before.path(), &after, &Vec::from_iter(names.iter().map(String::as_str)));
}

#[test]
fn every_case_behaves_as_before_on_airflow_2() {
    assert_every_case_behaves_as_before("2");
}

#[test]
fn every_case_behaves_as_before_on_airflow_3() {
    assert_every_case_behaves_as_before("3");
}

#[test]
fn the_runner_catches_database_left_on_the_operator() {
    let by_the_guide = case_files("operator_database")["dag.py"]
        .replace("airflow_clickhouse_plugin.operators.clickhouse", "airflow.providers.common.sql.operators.sql")
        .replace("ClickHouseOperator", "SQLExecuteQueryOperator")
        .replace("database=", "conn_id=\"clickhouse_default\", database=");
    let run = compare(
        "2",
        &project_path("tests/cases"),
        &Repo::with(&[("operator_database/dag.py", &by_the_guide)]),
        &["operator_database"],
    );
    assert_eq!(run.code, 1, "{run:?}");
    assert!(run.stdout.contains("default.sink: []  ->  ['0\\tzero'") && !run.stdout.contains("failed"), "{run:?}");
}

#[test]
fn every_rule_that_rewrites_code_has_a_live_case_and_a_fixture_that_must_not_change() {
    let uses = case_names().into_iter().flat_map(|name| Scanned::of(&case_files(&name)).uses);
    let in_cases: BTreeSet<_> = uses.map(|found| found.rule.id).collect();
    let sources = ignore::Walk::new(project_path("src/rules"))
        .flatten()
        .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
        .collect::<String>();
    let never_rewrite =
        ["bridge-module", "driver-connection", "mock-target", "unexplained", "unreadable", "vendored-plugin"];
    let named = sources.split("rule!(\"").skip(1).filter_map(|rest| rest.split('"').next());
    // These mend code that is on the provider already, so there is no run on the plugin to compare with.
    let rewriting: BTreeSet<_> =
        named.filter(|id| !never_rewrite.contains(id) && !id.starts_with("provider-")).collect();
    assert_eq!(in_cases, rewriting);
    assert_eq!(FIXTURES.iter().map(|(rule, _)| *rule).collect::<BTreeSet<_>>(), rewriting);
}

#[test]
fn with_only_a_server_to_ask_cases_go_plain_where_their_types_allow_and_run_the_same() {
    let server = ClickHouse::start();
    let schema = std::fs::read_to_string(project_path("tests/cases/schema.sql")).unwrap();
    schema.lines().for_each(|statement| execute(&server, statement));
    let (after, mut names) = (Repo::with(&[]), Vec::new());
    let address = format!("127.0.0.1:{}", server.native_port);
    let connections = format!(
        "AIRFLOW_CONN_CLICKHOUSE_DEFAULT=generic://{address}\nAIRFLOW_CONN_WAREHOUSE=generic://airflow:secret@{address}/sales\n"
    );
    for name in case_names() {
        let files = case_files(&name);
        let unasked = Scanned::of(&files);
        if !unasked.uses.iter().flat_map(|found| &found.questions).any(|it| it.topic.is_known_to_server()) {
            continue;
        }
        files.iter().for_each(|(path, text)| after.write(&format!("{name}/{path}"), text));
        after.write(&format!("{name}/clickshift.toml"), "dags_folder = '.'\n");
        after.write(&format!("{name}/.env"), &connections);
        after.clickshift(&["connections", "ask", &name]);
        after.write(&format!("{name}/.env"), "");
        assert_eq!(after.clickshift(&["apply", "--no-commit", &name]).code, 0, "{name}");
        let stored = after.read(&format!("{name}/clickshift.toml"));
        names.extend(stored.contains("[assumed]").then_some(name));
    }
    for name in ["hook_insert", "hook_select", "operator_column_types", "operator_statement_list"] {
        assert!(!after.read(&format!("{name}/dag.py")).contains("clickhouse_calls"), "{name}");
    }
    assert_same("3", &project_path("tests/cases"), &after, &Vec::from_iter(names.iter().map(String::as_str)));
}
