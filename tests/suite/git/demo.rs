//! The history of the demo's migration, on real Airflow.

use std::path::Path;

use super::*;
use crate::support::repo::project_path;
use crate::support::services::{airflow_python, python_tool};

/// Loads each folder in a process of its own, and prints how many DAGs it holds.
const LOAD: &str = "
import os, sys
from airflow.models.dagbag import DagBag
for folder in sys.argv[1:]:
    if os.fork() == 0:
        sys.path.append(folder)
        bag = DagBag(folder)
        print('loaded', len(bag.dags), bag.import_errors, flush=True)
        os._exit(0)
    os.wait()
";

fn load(repo: &Repo, python: &Path, folders: &[String]) -> Vec<String> {
    let mut command = repo.command(python);
    command.args(["-B", "-c", LOAD]).args(folders.iter().map(|folder| repo.path().join(folder)));
    command.env("AIRFLOW_HOME", repo.path().join(".git/airflow")).env("AIRFLOW__CORE__LOAD_EXAMPLES", "false");
    let stdout = succeeds(Run::of(&mut command)).stdout;
    stdout.lines().filter(|line| line.starts_with("loaded")).map(str::to_owned).collect()
}

fn migrated_demo(commit_per: &str) -> Repo {
    let repo = Repo::copy_of("assets/demo").committed();
    assert!(repo.clickshift(&["apply", "--review", "--commit-per", commit_per]).code < 2);
    assert!(!repo.read("requirements.txt").contains("plugin"));
    repo
}

#[test]
fn every_commit_loads_every_dag() {
    for commit_per in ["step", "change"] {
        let repo = migrated_demo(commit_per);
        let check_out = |commit: &str| {
            let folder = format!(".git/checkouts/{commit}");
            repo.git(&["worktree", "add", "-q", "--detach", &folder, commit]);
            let needs = |package| {
                repo.command("git").args(["grep", "-q", package, commit, "--", "*.py"]).status().unwrap().success()
            };
            let declared = repo.read(&format!("{folder}/requirements.txt"));
            assert!(!needs("airflow_clickhouse_plugin") || declared.contains("airflow-clickhouse-plugin"));
            assert!(!needs("SQLExecuteQueryOperator\\|clickhousedb") || declared.contains("providers-clickhousedb"));
            folder + "/dags"
        };
        let folders: Vec<_> = repo.git(&["rev-list", "HEAD"]).lines().map(check_out).collect();
        for airflow in ["2", "3"] {
            assert_eq!(load(&repo, &airflow_python(airflow), &folders), vec!["loaded 4 {}"; folders.len()]);
        }
    }
}

#[test]
fn the_final_requirements_install_and_load_every_dag_without_the_plugin() {
    let repo = migrated_demo("step");
    let python = repo.path().join(".git/venv/bin/python");
    succeeds(Run::of(repo.command("uv").args(["venv", "-q", ".git/venv", "--python"]).arg(airflow_python("2"))));
    let install = ["pip", "install", "-q", "-p", ".git/venv", "apache-airflow==2.11.2", "-r", "requirements.txt"];
    succeeds(Run::of(repo.command("uv").args(install)));
    let installed = succeeds(Run::of(repo.command("uv").args(["pip", "freeze", "-p", ".git/venv"]))).stdout;
    assert!(!installed.contains("clickhouse-plugin") && !installed.contains("clickhouse-driver"), "{installed}");
    assert_eq!(load(&repo, &python, &["dags".to_owned()]), ["loaded 4 {}"]);
}

#[test]
fn the_teams_checks_pass_after_every_commit() {
    let repo = Repo::copy_of("assets/demo").committed();
    succeeds(repo.clickshift(&["apply"]));
    let pytest = tempfile::tempdir().unwrap();
    let install = ["pip", "install", "-q", "pytest==9.0.2", "--python"];
    succeeds(Run::of(
        repo.command(python_tool("uv")).args(install).arg(airflow_python("2")).arg("--target").arg(pytest.path()),
    ));
    for commit in repo.git(&["rev-list", "HEAD"]).lines() {
        repo.git(&["checkout", "-q", commit]);
        for words in [&["check"][..], &["format", "--check"]] {
            succeeds(Run::of(repo.command(python_tool("ruff")).args(words).arg("--no-cache")));
        }
        let mut environment = repo.command(project_path("tests/services/airflow-env"));
        environment.arg("2").args((!repo.uses_plugin("requirements.txt")).then_some("migrated"));
        let mut python = repo.command(succeeds(Run::of(&mut environment)).stdout.trim());
        python.env("PYTHONPATH", pytest.path()).env("AIRFLOW_HOME", repo.path().join(".git/airflow"));
        let run = succeeds(Run::of(python.args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"])));
        assert!(run.stdout.contains("4 passed"), "{run:?}");
    }
}
