//! What `apply` leaves passes the team's formatter, linter and hooks, and tells a reviewer what it is.

use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::strategy::ValueTree;

use crate::support::repo::{Repo, Run};
use crate::support::samples::safe;
use crate::support::services::python_tool;

const HOOK_IMPORT: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n";

fn ruff(repo: &Repo, words: &str) -> Run {
    Run::of(repo.command(python_tool("ruff")).args(words.split(' ')).arg("--no-cache"))
}

fn assert_passes_ruff(repo: &Repo) {
    for words in ["check --select F,I,W291", "format --diff"] {
        let run = ruff(repo, words);
        assert!(run.code == 0, "{}{}{}", run.stdout, run.stderr, repo.read("ruff.toml"));
    }
}

fn bridged() -> String {
    format!("{HOOK_IMPORT}\n\ndef hook():\n    return ClickHouseHook(clickhouse_conn_id=\"a\")\n")
}

fn module() -> impl Strategy<Value = String> {
    let imports =
        ["import os", "import requests", "from airflow.utils import dates", "from zeta import z", "from lib import l"];
    let uses = [
        "ClickHouseOperator(task_id='NAME', clickhouse_conn_id='a', sql='OPTIMIZE TABLE t')",
        "ClickHouseOperator(task_id='a', database='NAME', settings={'max_threads': 1}, sql='OPTIMIZE TABLE t')",
        "ClickHouseOperator(task_id='a', clickhouse_conn_id='NAME', database='d', sql='OPTIMIZE TABLE t',)",
        "ClickHouseSensor(task_id='NAME', sql='SELECT 1 FROM t')",
        "ClickHouseHook(clickhouse_conn_id='NAME').execute('OPTIMIZE TABLE t')",
        "ClickHouseHook().execute('INSERT INTO NAME (id, name) VALUES', [(1, 'a')])",
        "print(ClickHouseHook().execute('SELECT count() FROM NAME'))",
        "print(ClickHouseHook(database='NAME'))",
    ];
    let used = prop::collection::vec((prop::sample::select(uses.to_vec()), "x[a-z]{0,35}"), 1..4);
    (prop::sample::subsequence(imports.to_vec(), 0..4), used).prop_map(|(imports, used)| {
        let plugin = [("hooks", "Hook"), ("operators", "Operator"), ("sensors", "Sensor")];
        let plugin = plugin
            .map(|(part, kind)| format!("from airflow_clickhouse_plugin.{part}.clickhouse import ClickHouse{kind}\n"));
        let names: Vec<_> = imports.iter().filter_map(|line| line.rsplit(' ').next()).collect();
        let body: String = used.iter().map(|(code, name)| format!("    {}\n", code.replace("NAME", name))).collect();
        format!("{}{}\n\ndef main():\n    print({})\n{body}", plugin.concat(), imports.join("\n"), names.join(", "))
    })
}

#[test]
fn code_that_ruff_passed_still_passes_under_any_settings() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    for settings in [
        "",
        "line-length = 120\nsrc = ['dags']\n",
        "line-length = 79\n[format]\nquote-style = 'single'\nindent-style = 'tab'\nline-ending = 'cr-lf'\n",
        "[lint.isort]\nknown-first-party = ['lib']\nforce-single-line = true\nforce-sort-within-sections = true\n",
        "[lint.isort]\nsection-order = ['future', 'standard-library', 'third-party', 'airflow', 'first-party', \
         'local-folder']\nsections = { airflow = ['airflow'] }\n",
    ] {
        let repo = Repo::airflow(&[("ruff.toml", settings), ("dags/lib.py", "l = 1\n")]);
        (0..40).for_each(|number| {
            repo.write(&format!("dags/d{number}.py"), module().new_tree(&mut runner).unwrap().current())
        });
        ruff(&repo, "check --select F,I --fix");
        ruff(&repo, "format");
        assert_passes_ruff(&repo);
        let run = repo.clickshift(&["apply", "--plain", "--no-commit"]);
        assert_eq!(run.code, 0, "{run:?}");
        assert_passes_ruff(&repo);
    }
}

#[test]
fn the_settings_of_black_and_isort_count_too() {
    let task = safe("a").replace("sql=", "database=\"sales\", sql=");
    let black = "[tool.black]\nline-length = 105\n";
    let repo = Repo::airflow(&[
        ("pyproject.toml", black),
        (".isort.cfg", "[settings]\nKnown_First_Party =\n  clickhouse_calls,\n  lib\n"),
        ("dags/a.py", &task.replace("optimize = ", "a = ").replace("task_id=\"optimize\"", "task_id=\"a\"")),
        ("dags/b.py", &bridged().replace("\n\n\n", "\nfrom zeta import z\n\nfrom lib import l\n\n\n")),
    ]);
    assert_eq!(repo.clickshift(&["apply", "--no-commit"]).code, 0);
    assert!(
        repo.read("dags/a.py")
            .contains("(\n    task_id=\"a\", conn_id=\"a\", hook_params={\"database\": \"sales\"}, sql=")
    );
    assert!(
        repo.read("dags/b.py")
            .starts_with("from zeta import z\n\nfrom clickhouse_calls import ClickHouseHook\nfrom lib ")
    );
}

/// Two commits edit `dags/a.py`.
fn two_steps() -> Repo {
    let sensor = "from airflow_clickhouse_plugin.sensors.clickhouse import ClickHouseSensor\n";
    let dag =
        format!("{sensor}{}ClickHouseSensor(task_id=\"s\", clickhouse_conn_id=\"a\", sql=\"SELECT 1\")\n", safe("a"));
    Repo::airflow(&[("dags/a.py", &dag), ("dags/other.py", "x = \"y\"\n")])
}

fn assert_formatted_in_each_commit(repo: &Repo, run: &Run) {
    assert!(run.code == 0 && repo.git(&["status", "--porcelain"]).is_empty(), "{run:?}");
    let commits = repo.git(&["log", "--format=%h", "--", "dags/a.py"]);
    let quotes = |commit: &str| repo.git(&["show", &format!("{commit}:dags/a.py")]).contains('"');
    let ours: Vec<_> = commits.lines().rev().skip(1).collect();
    assert!(ours.len() >= 2 && !ours.into_iter().any(quotes), "{run:?}");
    assert_eq!(repo.clickshift(&["undo", "--all"]).code, 0);
    assert!(repo.read("dags/a.py").contains("\"a\"") && repo.subjects().is_empty());
}

#[test]
fn a_hook_that_reformats_has_its_edits_taken_in() {
    let staged = "files=$(git diff --cached --name-only -- '*.py')";
    for (files, ending) in
        [(staged, "exit 1"), (staged, "git add $files"), (staged, "true"), ("files=$(ls dags/*.py)", "exit 1")]
    {
        let repo = two_steps();
        let script = format!(
            "#!/bin/sh\n{files}\ngrep -q '\"' $files /dev/null || exit 0\nsed -i \"s/\\\"/'/g\" $files\n{ending}\n"
        );
        repo.write(".git/hooks/pre-commit", script);
        std::fs::set_permissions(repo.path().join(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
        assert_formatted_in_each_commit(&repo, &repo.clickshift(&["apply"]));
    }
}

#[test]
fn the_formatter_that_the_user_names_runs_before_each_commit_and_no_other_does() {
    let repo = two_steps();
    repo.write(
        ".pre-commit-config.yaml",
        "repos: [{repo: local, hooks: [{id: a, entry: touch ran, language: system}]}]\n",
    );
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-q", "--amend", "--no-edit"]);
    assert_formatted_in_each_commit(&repo, &repo.clickshift(&["apply", "--format-with", "sed -i \"s/\\\"/'/g\""]));
    assert!(repo.read("dags/other.py").contains('"') && !repo.path().join("ran").exists());

    let run = repo.clickshift(&["apply", "--format-with", "echo no such style; false"]);
    assert!(
        run.code == 2 && run.stderr.contains("no such style") && repo.git(&["status", "--porcelain"]).is_empty(),
        "{run:?}"
    );
}

#[test]
fn a_subject_says_what_most_of_its_commit_does() {
    let dag = format!(
        "from clickhouse_driver.errors import ServerException\n{HOOK_IMPORT}\nhook = ClickHouseHook()\ntry:\n    \
         hook.execute('OPTIMIZE TABLE a')\n    hook.execute('OPTIMIZE TABLE b')\nexcept ServerException:\n    pass\n"
    );
    let repo = Repo::airflow(&[("dags/a.py", &dag)]);
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert!(repo.subjects()[1].starts_with("Move ClickHouse hooks"), "{:?}", repo.subjects());
}

#[test]
fn the_commit_and_the_report_explain_the_bridge_the_answers_and_the_order() {
    let asks = format!("{HOOK_IMPORT}\n\ndef run(sql):\n    ClickHouseHook(clickhouse_conn_id='a').execute(sql)\n");
    let repo = Repo::airflow(&[("dags/a.py", &bridged()), ("dags/b.py", &asks)]);
    assert_eq!(repo.clickshift(&["apply", "--plain"]).code, 0);
    let one_line = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let added = one_line(repo.git(&["log", "--diff-filter=A", "--format=%B", "--", "dags/clickhouse_calls.py"]));
    let report = one_line(repo.clickshift(&["report"]).stdout);
    for sentence in ["is the bridge: classes", "It is there for code", "deletes it once nothing imports it"] {
        assert!(added.contains(sentence) && report.contains(sentence), "{added}\n{report}");
    }
    assert!(report.contains("Is the SQL that dags/b.py makes at run time always an ordinary statement"), "{report}");
    assert!(report.contains("- `dags/a.py:"), "{report}");
    let deploy = |revision| format!("Deploy commit `{}`", &repo.git(&["rev-parse", revision])[..7]);
    let order = ["Deploy the code", &deploy("HEAD~1"), "Uninstall airflow-clickhouse-plugin", &deploy("HEAD")];
    assert!(order.map(|step| report.find(step).unwrap_or_else(|| panic!("{step}: {report}"))).is_sorted());
}

#[test]
fn no_secret_shows_beside_an_edit() {
    let setup = "pip install git+https://0123hunter24567@example.com/a.git\npip install airflow-clickhouse-plugin\n\
                 airflow variables set ch_password hunter2\nairflow users create -u admin -p hunter2\n";
    let repo =
        Repo::airflow(&[("setup.sh", setup), ("dags/a.py", &format!("{}SOURCE = ('etl', 'hunter2')\n", safe("a")))]);
    for command in ["diff", "apply", "log", "report"] {
        let run = repo.clickshift(&[command]);
        assert!(run.code < 2 && !format!("{run:?}").contains("hunter2"), "{run:?}");
    }
    assert!(repo.clickshift(&["log"]).stdout.contains("set ch_password ***"));
}

#[test]
fn the_report_names_an_open_bound_under_the_bridge_and_a_document_that_lists_the_plugin() {
    for (bound, is_named) in [(">=0.6", true), ("==1.8.0", false)] {
        let requirements = format!("airflow-clickhouse-plugin\nclickhouse-connect{bound}\n");
        let readme = "# Setup\npip install airflow-clickhouse-plugin\n";
        let files = [("dags/a.py", &*bridged()), ("requirements.txt", &requirements), ("README.md", readme)];
        let repo = Repo::with(&files).committed();
        repo.clickshift(&["apply"]);
        let report = repo.clickshift(&["report"]).stdout;
        assert!(report.contains("give clickhouse-connect the bound") == is_named, "{report}");
        assert!(report.contains("- `README.md:2`"), "{report}");
    }
}
