//! The deploy order that `report` prints.

use super::{assert_says, dag};
use crate::support::repo::{BINARY, Repo, Run, project_path};
use crate::support::samples::{manual, safe};

const WITH_TLS: &str = "AIRFLOW_CONN_A=clickhouse://etl:${CH_PASSWORD}@db.example:9440/sales\n";

/// The text of the first step whose title has these words.
#[track_caller]
fn step(repo: &Repo, words: &str) -> String {
    let report = repo.clickshift(&["report"]).stdout;
    let found = report.split("\n### ").skip(1).find(|step| step.lines().next().unwrap().contains(words));
    found.unwrap_or_else(|| panic!("no step says `{words}`:\n{report}")).to_owned()
}

fn short_id(repo: &Repo, revision: &str) -> String {
    repo.git(&["rev-parse", revision])[..7].to_owned()
}

/// `SCHEDULER_AIRFLOW=2` or `3` picks the version.
#[test]
fn no_task_fails_while_each_order_is_followed_and_taken_back() {
    let version = std::env::var("SCHEDULER_AIRFLOW").unwrap_or_else(|_| "3".to_owned());
    let folder = Repo::with(&[]);
    let run = Run::of(folder.command(project_path("tests/services/follow-run-book")).args([BINARY, &version]));
    println!("{}", run.stdout);
    assert_eq!(run.code, 0, "{}", run.stderr);
}

#[test]
fn a_pause_reaches_the_dags_that_only_import_the_changed_code() {
    let repo = Repo::airflow(&[
        ("dags/tasks.py", &safe("a")),
        ("dags/steps.py", "from tasks import optimize\n"),
        ("dags/daily.py", "import steps\nDAG('daily.v2')\n"),
        ("dags/each.py", "import steps\nDAG(f'load_{table}')\n"),
        ("dags/apart.py", "DAG('apart')\n"),
        (".env", WITH_TLS),
    ]);
    repo.clickshift(&["apply"]);
    let pause = step(&repo, "Pause");
    assert_says(&pause, r"'^(daily\.v2)$'");
    assert_says(&pause, "Pause the DAGs of `dags/each.py` by hand");
}

#[test]
fn the_code_that_is_deployed_has_what_was_moved_by_hand() {
    let definition = "AIRFLOW_CONN_A=clickhouse://db.example:9000\n";
    let repo = Repo::airflow(&[("dags/can.py", &safe("a")), ("dags/cannot.py", &manual("a")), (".env", definition)]);
    repo.clickshift(&["apply"]);
    repo.write("dags/cannot.py", "");
    repo.git(&["commit", "-qam", "Move it by hand"]);
    let by_hand = short_id(&repo, "HEAD");
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert_says(&step(&repo, "Deploy the code"), &format!("Deploy commit `{by_hand}`"));
}

#[test]
fn the_users_later_commits_are_deployed_with_the_code_and_a_native_client_is_named() {
    let repo = Repo::airflow(&[("dags/load.py", &safe("a")), ("dags/own.py", "import clickhouse_driver\n")]);
    repo.clickshift(&["apply"]);
    repo.write("dags/own.py", "import clickhouse_driver\nCONN_ID = 'a_native'\n");
    repo.git(&["commit", "-qam", "Give the client its own connection"]);
    let later = format!("Deploy only `dags/own.py` from commit `{}`", short_id(&repo, "HEAD"));
    assert_says(&step(&repo, "Deploy the code"), &later);
    assert_says(&step(&repo, "Uninstall"), &format!("Deploy commit `{}`", short_id(&repo, "HEAD")));
    assert_says(&step(&repo, "1. Create connection `a_native`"), "add `dags/own.py` from");
    assert_says(&step(&repo, "Let the DAGs run"), "`dags/own.py` will go on using the native protocol");
}

#[test]
fn code_that_left_the_bridge_after_the_plugin_went_is_never_deployed_backwards() {
    let asked = safe("a").replace("OPTIMIZE TABLE", "INSERT INTO t VALUES {{ params.rows }} --");
    let repo = Repo::airflow(&[("dags/load.py", &asked)]);
    repo.clickshift(&["apply"]);
    let with_plugin = short_id(&repo, "HEAD~1");
    assert_says(&repo.clickshift(&["apply", "--plain"]).stdout, "earlier commits are not deployed yet");
    let (tip, code) = (short_id(&repo, "HEAD"), step(&repo, "Deploy the code"));
    assert_says(&code, &format!("Deploy commit `{with_plugin}`"));
    assert_says(&code, &format!("`dags/load.py` from commit `{tip}`"));
    assert_says(&step(&repo, "Uninstall"), &format!("\nDeploy commit `{tip}`"));
}

#[test]
fn a_copy_of_the_plugin_is_replaced_by_a_provider_that_is_declared_and_installed_first() {
    let repo = Repo::with(&[
        ("dags/load.py", &safe("a")),
        ("plugins/airflow_clickhouse_plugin/hooks/clickhouse.py", "import clickhouse_driver\n"),
        ("Dockerfile", "FROM apache/airflow:2.11.0\nRUN pip install -r requirements.txt\n"),
        ("requirements.txt", "clickhouse-driver\n"),
        ("superset/requirements.txt", "clickhouse-driver\n"),
    ])
    .committed();
    repo.clickshift(&["apply"]);
    assert_says(&repo.read("requirements.txt"), "apache-airflow-providers-clickhousedb");
    assert_eq!(repo.read("superset/requirements.txt"), "clickhouse-driver\n");
    assert_says(&step(&repo, "1. Install"), "Deploy commit");
}

#[test]
fn a_provider_that_the_user_declared_is_still_installed_before_the_code() {
    let requirements = "apache-airflow==2.11.0\napache-airflow-providers-clickhousedb\n";
    let repo = Repo::with(&[("dags/load.py", &safe("a")), ("requirements.txt", requirements)]).committed();
    repo.clickshift(&["apply"]);
    assert_says(&step(&repo, "1. Install"), "airflow providers get");
}

#[test]
fn a_plugin_that_no_file_declares_is_uninstalled_by_hand_once_no_code_needs_it() {
    let files = [("dags/a.py", &*safe("a")), ("dags/b.py", &safe("b")), ("dags/own.py", "import clickhouse_driver\n")];
    let repo = Repo::with(&files).committed();
    assert!(!repo.clickshift(&["apply", "--only", "a.py"]).stdout.contains("Uninstall"));
    assert_says(&repo.clickshift(&["apply"]).stdout, "Uninstall airflow-clickhouse-plugin");
    assert_says(&step(&repo, "Uninstall"), "Keep clickhouse-driver, which `dags/own.py` may need");
}

#[test]
fn edits_that_the_scan_counted_and_no_commit_has_are_named() {
    let repo = Repo::airflow(&[("dags/load.py", &safe("a")), ("dags/own.py", "a = 1\n"), ("README.md", "")]);
    repo.write("dags/own.py", "a = 2\n");
    repo.write("README.md", "Ours\n");
    assert_says(&repo.clickshift(&["apply"]).stdout, "Your edits in dags/own.py are not committed");
}

#[test]
fn a_definition_that_a_later_apply_changed_is_deployed_without_the_code_before_it() {
    let definition = "AIRFLOW_CONN_A=ftp://db.example:9000\n";
    let repo = Repo::airflow(&[("dags/first.py", &safe("b")), ("dags/second.py", &safe("a")), (".env", definition)]);
    repo.clickshift(&["apply", "--only", "first.py"]);
    repo.clickshift(&["apply"]);
    assert_says(&step(&repo, "`a` serve both"), "Deploy only `.env` from commit");
}

#[test]
fn switching_the_old_connection_after_a_second_one_took_over_needs_no_pause() {
    let repo = Repo::airflow(&[("dags/can.py", &safe("a")), (".env", WITH_TLS)]);
    repo.clickshift(&["apply", "--split", "twin"]);
    assert_says(&step(&repo, "Optional: switch"), "clickshift apply");
    repo.clickshift(&["apply"]);
    assert!(!repo.clickshift(&["report"]).stdout.contains("Pause"));
    assert_says(&step(&repo, "Deploy the code"), &format!("Deploy commit `{}`", short_id(&repo, "HEAD~2")));
    assert_says(&step(&repo, "Optional: switch"), &format!("Deploy commit `{}`", short_id(&repo, "HEAD")));
}

#[test]
fn an_id_reaches_a_printed_command_as_one_word() {
    let id = "it's $(touch x); *";
    let repo = Repo::airflow(&[("dags/load.py", &dag(&[id]))]);
    let brief = repo.clickshift(&["diff"]).stderr;
    repo.clickshift(&["apply"]);
    for text in [brief, step(&repo, "serve both")] {
        let command = text.lines().find(|line| line.contains("connections push")).unwrap();
        let script = format!("clickshift() {{ printf '%s\\n' \"$@\"; }}; {command}");
        let run = Run::of(repo.command("sh").args(["-c", &script]).env("AIRFLOW_URL", "a b"));
        assert_eq!(run.stdout, format!("connections\npush\n--from\na b\n--id\n{id}\n--serve-both\n"));
    }
}
