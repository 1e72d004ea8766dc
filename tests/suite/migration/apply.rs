//! Which changes `apply` takes, and the commits that it makes of them.

use std::os::unix::fs::PermissionsExt;

use crate::support::repo::{BINARY, Repo};
use crate::support::samples::{OPERATOR_IMPORT, REQUIREMENTS, manual, review, safe, task};
use crate::support::terminal::{self, Terminal};

const NATIVE: &str = "AIRFLOW_CONN_A=clickhouse://etl@db.example:9440/sales\n";

fn steps(repo: &Repo) -> String {
    let trailers = repo.git(&["log", "--reverse", "--format=%(trailers:key=Clickshift-Step,valueonly)"]);
    trailers.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn with_database(source: &str) -> String {
    source.replace("sql=", "database=\"sales\", sql=")
}

#[test]
fn commits_run_from_the_install_through_code_and_connection_to_the_uninstall() {
    let repo = Repo::airflow(&[("dags/a.py", &with_database(&safe("a"))), ("dags/b.py", &safe("a")), (".env", NATIVE)]);
    let run = repo.clickshift(&["apply"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(steps(&repo), "1 5 6 3 12");
    let order = ["Install apache", "Pause the DAGs", "new definition of connection `a`", "Uninstall"];
    assert!(order.map(|step| run.stdout.find(step).unwrap()).is_sorted(), "{run:?}");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.clickshift(&["check"]).code, 0);

    let again = repo.clickshift(&["apply", "--review"]);
    assert_eq!((again.code, repo.subjects().len()), (0, 5));
}

#[test]
fn a_file_keeps_its_import_until_the_commit_that_moves_its_last_use() {
    let source = format!("{OPERATOR_IMPORT}{}{}", task("one", "a"), with_database(&task("two", "a")));
    let repo = Repo::airflow(&[("dags/a.py", &source)]);
    repo.clickshift(&["apply", "--commit-per", "change"]);
    for commit in repo.git(&["rev-list", "HEAD"]).lines() {
        let source = repo.git(&["show", &format!("{commit}:dags/a.py")]);
        for class in ["ClickHouseOperator", "SQLExecuteQueryOperator"] {
            assert_eq!(source.contains(&format!("import {class}")), source.contains(&format!("{class}(")), "{source}");
        }
    }
    assert_eq!(steps(&repo), "1 5 6 12");
}

#[test]
fn a_filter_takes_whole_changes_and_the_provider_that_they_need() {
    let start = || Repo::airflow(&[("dags/x/a.py", &with_database(&safe("a"))), ("dags/b.py", &safe("b"))]);
    for filter in [["--step", "6"], ["--only", "dags/x"], ["--only", "a.py"], ["--only", "./dags/*/*.py"]] {
        let repo = start();
        assert_eq!(repo.clickshift(&[&["apply"], &filter[..]].concat()).code, 1);
        assert_eq!(steps(&repo), "1 6", "{filter:?}");
        assert!(repo.uses_plugin("dags/b.py"));
    }
    let run = start().clickshift(&["apply", "--step", "12"]);
    assert!(run.stdout.contains("Nothing was changed") && run.stdout.contains("removed last"), "{run:?}");
}

#[test]
fn a_manual_use_keeps_the_plugin_installed_and_a_document_does_not() {
    let repo = Repo::airflow(&[
        ("dags/a.py", &safe("a")),
        ("dags/b.py", &manual("b")),
        ("README.md", "airflow_clickhouse_plugin\n"),
    ]);
    assert_eq!(repo.clickshift(&["apply", "--review"]).code, 1);
    assert!(repo.uses_plugin("requirements.txt") && !repo.uses_plugin("dags/a.py"));
    repo.git(&["rm", "-q", "dags/b.py"]);
    repo.git(&["commit", "-qm", "Retire b"]);
    repo.clickshift(&["apply"]);
    assert!(!repo.uses_plugin("requirements.txt"));
    assert_eq!(repo.check()["mentions"][0]["path"], "README.md");
}

#[test]
fn a_connection_outside_the_repository_is_remembered_after_its_tasks_have_moved() {
    let repo = Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/b.py", &safe("b")), (".env", NATIVE)]);
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert_eq!(repo.state_of_step(3), "unknown");
    repo.clickshift(&["confirm", "connection:b", "--reason", "switched in Vault"]);
    assert_eq!(repo.state_of_step(3), "done");
}

#[test]
fn an_old_airflow_is_refused_until_a_version_is_named() {
    let old = REQUIREMENTS.replace("2.11.0", "2.9.3");
    let repo = Repo::airflow(&[("requirements.txt", &old), ("dags/a.py", &safe("a"))]);
    assert!(repo.clickshift(&["diff"]).stdout.contains("+from airflow.providers.common.sql"));
    assert!(repo.clickshift(&["check"]).stdout.contains("Settle step 1 first"));
    for (arguments, cause) in [(&["apply"][..], "requirements.txt:1"), (&["apply", "--airflow", "2.10"], "too old")] {
        let run = repo.clickshift(arguments);
        assert!(run.code == 2 && run.stderr.contains(cause) && repo.uses_plugin("dags/a.py"), "{run:?}");
    }
    let run = repo.clickshift(&["apply", "--airflow", "2.11"]);
    assert!(run.code == 1 && run.stdout.contains("1. Upgrade Airflow to 2.11"), "{run:?}");
    assert!(repo.git(&["log", "-1"]).contains("Needs Airflow 2.11"));
    assert_eq!((repo.read("requirements.txt"), repo.state_of_step(1)), (old, "blocked".to_owned()));
}

#[test]
fn an_unknown_airflow_is_only_a_notice() {
    let repo = Repo::with(&[("a.py", &safe("a"))]);
    let run = repo.clickshift(&["apply", "--no-commit"]);
    assert!(run.code == 0 && run.stdout.contains("No file says which Airflow"), "{run:?}");
    assert_eq!(repo.state_of_step(1), "unknown");
}

#[test]
fn commits_can_go_on_a_new_branch() {
    let repo = Repo::airflow(&[("dags/a.py", &safe("a"))]);
    repo.clickshift(&["apply", "--branch", "provider"]);
    assert_eq!(repo.git(&["branch", "--show-current"]), "provider\n");
    assert_eq!(repo.git(&["rev-list", "--count", "main"]), "1\n");
    assert_eq!(steps(&repo), "1 5 12");
}

#[test]
fn a_file_that_git_ignores_is_edited_only_on_request_and_never_committed() {
    let repo = Repo::airflow(&[("dags/a.py", &safe("a")), (".gitignore", ".env\n"), (".env", NATIVE)]);
    repo.clickshift(&["apply"]);
    assert_eq!(repo.read(".env"), NATIVE);
    let commits = repo.subjects();
    repo.clickshift(&["apply", "--assume", "edit-ignored:.env"]);
    assert_eq!(repo.read(".env"), NATIVE.replace("9440", "8443"));
    assert_eq!((repo.subjects(), repo.git(&["status", "--porcelain"])), (commits, String::new()));
}

#[test]
fn no_two_commits_share_a_subject() {
    let tasks = format!("{}{}; {}", safe("a"), task("second", "a").trim_end(), task("third", "a"));
    let repo = Repo::airflow(&[("dags/x/load.py", &tasks), ("dags/y/load.py", &safe("a")), ("dags/z.py", &safe("a"))]);
    assert_eq!(repo.clickshift(&["apply", "--commit-per", "change"]).code, 0);
    let subjects = repo.subjects();
    let mut places: Vec<_> = subjects[1..6].iter().map(|subject| subject.split_once('(').unwrap().1).collect();
    let expected =
        ["dags/x/load.py:3)", "dags/x/load.py:4)", "dags/x/load.py:4), part 2", "dags/y/load.py:3)", "z.py)"];
    places.sort();
    assert_eq!(places, expected);
}

#[test]
fn slow_work_shows_progress_on_a_terminal_and_none_in_a_pipe() {
    let start = || {
        let repo = Repo::airflow(&[("dags/a.py", &review("a"))]);
        repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsleep 0.5\n");
        std::fs::set_permissions(repo.path().join(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
        repo
    };
    assert_eq!(start().clickshift(&["apply"]).stderr, "");
    let repo = start();
    let mut command = terminal::command(BINARY, repo.path());
    command.arg("apply");
    let mut terminal = Terminal::start(command, (120, 40));
    terminal.finish();
    assert!(String::from_utf8_lossy(&terminal.transcript).contains("Committing 1 of 1..."));
    assert!(terminal.text().starts_with("Committed\n"), "{}", terminal.text());
}
