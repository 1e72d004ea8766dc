//! `clickhouse_calls.py`: what it holds, and what becomes of the copies that users have.

use std::collections::BTreeSet;
use std::process::Command;

use clickshift::rules::bridge_fingerprints;
use clickshift::uses::Risk;

use super::{HOOK, OPERATOR, SENSOR, Scanned, case_names, live};
use crate::support::repo::{Repo, Run, project_path};

const BRIDGE: &str = "dags/clickhouse_calls.py";

fn bridged(import: &str, class: &str) -> String {
    format!("{import}register({class})\n")
}

/// What the first release left of a repository: see the README there.
fn first_release() -> Repo {
    Repo::copy_of("tests/released").committed()
}

#[test]
fn the_fingerprints_of_todays_bridge_are_kept_for_later_releases() {
    let path = project_path("assets/bridge/fingerprints.txt");
    let mut kept: BTreeSet<_> = std::fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
    if std::env::var_os("UPDATE").is_some() {
        kept.extend(bridge_fingerprints(None));
        std::fs::write(&path, kept.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    }
    assert!(bridge_fingerprints(None).is_subset(&kept), "run UPDATE=1 cargo test fingerprints");
}

#[test]
fn each_name_of_the_bridge_renders_to_a_module_with_nothing_undefined_or_unused() {
    let index = std::fs::read_to_string(project_path("assets/bridge/clickhouse_calls/__init__.py")).unwrap();
    let names = index.split_once("__all__").unwrap().1.split('"').skip(1).step_by(2);
    let repo = Repo::with(&[]);
    for name in names {
        let module = Scanned::source(&format!("from clickhouse_calls import {name}\n")).after.remove(BRIDGE).unwrap();
        assert!(!module.contains("airflow_clickhouse_plugin") && module.contains(name), "{name}");
        repo.write(&format!("{name}.py"), module);
    }
    let mut ruff = Command::new("ruff");
    let run =
        Run::of(ruff.args(["check", "--isolated", "--no-cache", "--ignore-noqa", "--select", "F"]).arg(repo.path()));
    assert_eq!(run.code, 0, "{}", run.stdout);
}

#[test]
fn a_copy_that_was_only_reformatted_is_updated_and_keeps_its_licence_and_line_endings() {
    let repo = Repo::airflow(&[("dags/a.py", &bridged(HOOK, "ClickHouseHook"))]);
    repo.clickshift(&["apply", "--no-commit"]);
    repo.write(BRIDGE, format!("# Copyright Example\n\n{}", repo.read(BRIDGE).replace("# fmt: off\n", "")));
    let style = [
        "--config",
        "format.quote-style='single'",
        "--config",
        "format.indent-style='tab'",
        "--config",
        "format.line-ending='cr-lf'",
    ];
    let run = Run::of(
        repo.command("ruff").args(["format", "--isolated", "--no-cache", "--line-length", "60", BRIDGE]).args(style),
    );
    assert!(run.stdout.contains("1 file reformatted"), "{run:?}");
    assert_eq!(repo.clickshift(&["diff"]).stdout, "");

    repo.write("dags/b.py", bridged(SENSOR, "ClickHouseSensor"));
    repo.clickshift(&["apply", "--no-commit"]);
    let after = repo.read(BRIDGE);
    assert!(after.starts_with("# Copyright Example\r\n\r\n\"\"\"") && after.contains("# fmt: off\r\n"), "{after}");
    assert!(after.contains("class ClickHouseSensor("));
}

#[test]
fn a_copy_that_the_user_edited_only_gains_what_it_lacks() {
    let mut files = Scanned::source(&bridged(OPERATOR, "ClickHouseOperator")).after;
    let edited = files[BRIDGE].replace("class ClickHouseHook(", "# mine\nclass ClickHouseHook(");
    files.insert(BRIDGE.into(), edited.clone());
    files.insert("dags/dag.py".into(), bridged(SENSOR, "ClickHouseSensor"));
    let after = &Scanned::of(&files).after[BRIDGE];
    assert!(
        after.starts_with(&edited)
            && after.contains("class ClickHouseSensor(")
            && after.contains("BaseSensorOperator\n")
    );
    assert_eq!(after.matches("class ClickHouseHook(").count(), 1);
    super::assert_compiles([after]);
}

#[test]
fn a_class_that_only_a_yaml_file_names_is_written_and_kept() {
    let repo = Repo::airflow(&[
        ("dags/flow.yaml", "operator: clickhouse_calls.ClickHouseOperator\n"),
        ("clickshift.toml", "dags_folder = 'dags'\n"),
    ]);
    repo.clickshift(&["apply"]);
    assert!(repo.read(BRIDGE).contains("class ClickHouseOperator("));
    assert_eq!(repo.clickshift(&["diff"]).stdout, "");
}

#[test]
fn a_module_of_the_users_with_that_name_is_left_alone() {
    let scanned =
        Scanned::files(&[("dags/a.py", &bridged(HOOK, "ClickHouseHook")), (BRIDGE, "def run_sql(sql): ...\n")]);
    assert_eq!((scanned.riskiest().0, &*scanned.after[BRIDGE]), (Risk::Manual, "def run_sql(sql): ...\n"));
}

#[test]
fn the_helper_of_the_first_release_fails_the_check_and_is_mended_under_the_code_that_imports_it() {
    let repo = first_release();
    let check = repo.clickshift(&["check", "--all"]);
    assert!(check.code == 1 && check.stdout.contains("clickhouse_calls.py:1: safe [bridge-module]"), "{check:?}");
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert_eq!(repo.git(&["show", "--format=", "--name-only"]), "clickhouse_calls.py\n");
    assert_eq!(repo.clickshift(&["check"]).code, 0);

    let names: Vec<_> = case_names().into_iter().filter(|name| repo.path().join(name).is_dir()).collect();
    names.iter().for_each(|name| repo.write(&format!("{name}/clickhouse_calls.py"), repo.read("clickhouse_calls.py")));
    assert!(names.contains(&"token_count".to_owned()));
    live::assert_same("3", &project_path("tests/cases"), &repo, &Vec::from_iter(names.iter().map(String::as_str)));
}

#[test]
fn an_edited_helper_of_the_first_release_is_manual_and_its_patch_keeps_what_was_added() {
    let repo = first_release();
    let own = "\n\ndef count(hook, table):\n    return first_row(hook, sub(r'\\W', '', table))\n";
    repo.write(
        "clickhouse_calls.py",
        repo.read("clickhouse_calls.py").replace("    result = None\n", "    result = []\n") + own,
    );
    let report = repo.clickshift(&["check", "--format", "json"]).json();
    let found = &report["uses"][0];
    assert!(
        found["verdict"] == "manual" && found["message"].as_str().unwrap().ends_with("`run_sql` and `count`"),
        "{found}"
    );

    let command: Vec<_> = found["recipe"].as_str().unwrap().split('`').nth(1).unwrap().split(' ').skip(1).collect();
    repo.write(".git/mend.patch", repo.clickshift(&command).stdout);
    repo.git(&["apply", ".git/mend.patch"]);
    assert!(repo.read("clickhouse_calls.py").ends_with(own) && repo.clickshift(&["check"]).code == 0);
    let undefined = Run::of(repo.command("ruff").args([
        "check",
        "--isolated",
        "--no-cache",
        "--ignore-noqa",
        "--select",
        "F821",
        "clickhouse_calls.py",
    ]));
    assert_eq!(undefined.code, 0, "{}", undefined.stdout);
}

#[test]
fn the_answers_and_skips_that_the_first_release_stored_still_hold() {
    let repo = Repo::copy_of("tests/released-decisions").committed();
    let report = repo.clickshift(&["check", "--format", "json"]).json();
    assert!(report["uses"].as_array().unwrap().iter().all(|found| found["path"] == "dags/open.py"), "{report}");
    repo.clickshift(&["apply", "--split", "keep"]);
    assert!(
        repo.uses_plugin("dags/handler.py") && repo.uses_plugin("dags/escapes.py") && !repo.uses_plugin("dags/open.py")
    );
    assert!(repo.read("clickshift.toml").contains("no-double-percent"));
}
