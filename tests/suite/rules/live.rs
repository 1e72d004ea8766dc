//! The proof: each case runs before and after its migration, on real Airflow and real ClickHouse.

use std::collections::BTreeSet;
use std::process::Command;

use super::unchanged::FIXTURES;
use super::{Scanned, case_files, case_names};
use crate::support::repo::{Repo, Run, project_path};

fn compare(airflow: &str, after: &Repo, only: &[&str]) -> Run {
    let mut command = Command::new(project_path("tests/services/compare-runs"));
    Run::of(command.arg(airflow).arg(project_path("tests/cases")).arg(after.path()).args(only))
}

fn assert_every_case_behaves_as_before(airflow: &str) {
    let (after, names) = (Repo::copy_of("tests/cases"), case_names());
    for name in &names {
        let run = after.clickshift(&["apply", "--review", "--no-commit", name]);
        assert_eq!(run.code, 0, "{name}: {run:?}");
    }
    let run = compare(airflow, &after, &[]);
    assert!(
        run.stdout.ends_with(&format!("{} same, 0 different, 0 left\n", names.len())),
        "{}{}",
        run.stdout,
        run.stderr
    );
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
    let run = compare("2", &Repo::with(&[("operator_database/dag.py", &by_the_guide)]), &["operator_database"]);
    assert_eq!(run.code, 1, "{run:?}");
    assert!(run.stdout.contains("default.sink: []  ->  ['0\\tzero'") && !run.stdout.contains("failed"), "{run:?}");
}

#[test]
fn every_rule_that_rewrites_code_has_a_live_case_and_a_fixture_that_must_not_change() {
    let in_cases: BTreeSet<_> =
        case_names().iter().flat_map(|name| Scanned::of(&case_files(name)).uses).map(|found| found.rule.id).collect();
    let sources = ignore::Walk::new(project_path("src/rules"))
        .flatten()
        .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
        .collect::<String>();
    let never_rewrite =
        ["hook-escapes", "driver-connection", "mock-target", "unexplained", "unreadable", "vendored-plugin"];
    let named = sources.split("rule!(\"").skip(1).filter_map(|rest| rest.split('"').next());
    let rewriting: BTreeSet<_> = named.filter(|id| !never_rewrite.contains(id)).collect();
    assert_eq!(in_cases, rewriting);
    assert_eq!(FIXTURES.iter().map(|(rule, _)| *rule).collect::<BTreeSet<_>>(), rewriting);
}
