//! What each commit declares can be installed, as a real resolver sees it.

use super::spelled;
use crate::support::repo::{Repo, Run};
use crate::support::samples::safe;
use crate::support::services::python_tool;

const LEGACY: &str = "from airflow_clickhouse_plugin.operators.clickhouse_operator import ClickHouseOperator\n\n\
                      ClickHouseOperator(task_id='a', sql='OPTIMIZE TABLE t')\n";

fn repo(dag: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::with(&[("dags/a.py", dag)]);
    files.iter().for_each(|(path, text)| repo.write(path, spelled(text)));
    repo.committed()
}

fn resolve(repo: &Repo) -> Run {
    Run::of(repo.command(python_tool("uv")).args([
        "pip",
        "compile",
        "-q",
        "--python-version",
        "3.11",
        "requirements.txt",
    ]))
}

#[test]
fn the_requirements_of_every_commit_resolve() {
    let raised =
        [("requirements.txt", "-c constraints.txt\nPLUGIN\n"), ("constraints.txt", "PLUGIN==1.4.0\nCONNECT==1.8.0\n")];
    let repositories = [
        (repo(&safe("a"), &[("requirements.txt", "apache-airflow==2.11.2\nPLUGIN==1.5.0\n")]), 3),
        (repo(&safe("a"), &[("requirements.txt", "apache-airflow==3.3.2\nPLUGIN\n")]), 3),
        (repo(&safe("a"), &[("requirements.txt", "PLUGIN[common.sql] >=1.1, <1.5  # ours\n")]), 3),
        (repo(&safe("a"), &raised), 3),
        (repo(LEGACY, &[("requirements.txt", "PLUGIN==0.11.0\n")]), 1),
        (repo(LEGACY, &[("requirements.txt", "PLUGIN\n")]), 1),
        (repo(LEGACY, &[("requirements.txt", "PLUGIN\n"), ("dags/b.py", &safe("b"))]), 3),
    ];
    for (repo, commits) in repositories {
        let run = repo.clickshift(&["apply"]);
        assert!(run.code == 0 && repo.subjects().len() == commits && !repo.uses_plugin("requirements.txt"), "{run:?}");
        for commit in repo.git(&["rev-list", &format!("-{commits}"), "HEAD"]).lines() {
            repo.git(&["checkout", "-q", commit]);
            let run = resolve(&repo);
            assert!(run.code == 0 && run.stdout.contains("providers-clickhousedb=="), "{run:?}");
        }
    }
}

#[test]
fn the_provider_does_not_resolve_beside_a_plugin_below_1_5() {
    let run = resolve(&repo("", &[("requirements.txt", "PLUGIN==1.4.0\nPROVIDER\n")]));
    assert!(run.code != 0 && run.stderr.contains("No solution"), "{run:?}");
}

#[test]
fn code_on_0_x_moves_all_at_once_or_not_at_all() {
    let repo = repo(
        LEGACY,
        &[
            ("requirements.txt", "PLUGIN==0.11.0\n"),
            ("dags/b.py", &LEGACY.replace("'a'", "'b', clickhouse_conn_id='b'")),
        ],
    );
    let run = repo.clickshift(&["apply", "--only", "a.py"]);
    assert!(run.code == 1 && run.stdout.contains("all moves at once") && repo.subjects().is_empty(), "{run:?}");
    let run = repo.clickshift(&["apply"]);
    for text in [run.stdout, repo.clickshift(&["report"]).stdout] {
        assert!(
            text.contains("Do not switch to it yet")
                && text.contains("Deploy the code, and switch to the new environment")
                && !text.contains("Uninstall airflow")
                && !text.contains("deploy of its own"),
            "{text}"
        );
    }
}

#[test]
fn code_on_a_0_x_that_no_file_installs_is_told_to_change_the_packages_with_it() {
    let notice = "change the packages in the same deploy";
    assert!(repo(LEGACY, &[]).clickshift(&["apply"]).stdout.contains(notice));
    assert!(!repo(&safe("a"), &[]).clickshift(&["apply"]).stdout.contains(notice));
}

#[test]
fn a_pin_of_what_the_provider_requires_in_turn_blocks_only_where_the_resolver_fails() {
    let pins = [
        ("apache-airflow-providers-common-compat", "1.11.0", "1.12.0"),
        ("sqlparse", "0.5.0", "0.5.1"),
        ("more-itertools", "8.14.0", "9.0.0"),
        ("methodtools", "0.4.5", "0.4.7"),
        ("urllib3", "1.25.11", "1.26.0"),
    ];
    for (name, old, enough) in pins {
        for (version, is_blocked) in [(old, true), (enough, false)] {
            let repo = repo("", &[("requirements.txt", &format!("PLUGIN\nPROVIDER\n{name}=={version}\n"))]);
            assert_eq!(resolve(&repo).code != 0, is_blocked, "{name} {version}");
            assert_eq!(repo.clickshift(&["check"]).stdout.contains("this pins"), is_blocked, "{name} {version}");
        }
    }
}

#[test]
fn a_constraint_that_rules_out_the_provider_or_our_bound_comes_first() {
    for pin in ["apache-airflow-providers-common-sql==1.28.2", "CONNECT==1.2.0", "CONNECT==1.15.0"] {
        let repo = repo(&safe("a"), &[("requirements.txt", "-c pins.txt\nPLUGIN\n"), ("pins.txt", pin)]);
        let run = repo.clickshift(&["apply"]);
        assert!(
            run.code == 2 && run.stderr.contains("pins.txt:1") && run.stderr.contains("this constraint first"),
            "{run:?}"
        );
        assert!(repo.subjects().is_empty());
    }
}

#[test]
fn constraints_at_a_url_are_a_notice_and_a_step_of_the_deploy_order() {
    let airflows =
        |release| format!("https://example.invalid/apache/airflow/constraints-{release}/constraints-3.11.txt");
    for (url, expected) in [
        (airflows("3.1.6"), "pin common-sql below"),
        (airflows("3.3.2"), "were not read"),
        ("https://example.invalid/ours.txt".to_owned(), "were not read"),
    ] {
        let repo = repo(&safe("a"), &[("requirements.txt", &format!("-c {url}\nPLUGIN\n"))]);
        assert!(repo.check()["notices"][0].as_str().unwrap().contains(expected));
        assert_eq!(repo.clickshift(&["apply"]).code, 0);
        let report = repo.clickshift(&["report"]).stdout;
        assert!(report.split_once("## Deploy order").unwrap().1.contains(expected), "{report}");
    }
}
