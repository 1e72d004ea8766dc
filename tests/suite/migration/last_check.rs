//! Wherever code on the plugin hides, it either migrates, or keeps the plugin with `check` failing and saying why.

use std::io::Write;

use clickshift::migration::{Migration, Options};

use crate::support::repo::{Repo, Run};
use crate::support::samples::{OPERATOR_IMPORT, safe};

const HOOK_IMPORT: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n";
const NATIVE: &str = "AIRFLOW_CONN_A=generic://db:9440\n";

fn with_dag(files: &[(&str, &str)]) -> Repo {
    Repo::airflow(&[&[("dags/a.py", &*safe("a")), ("airflow.env", NATIVE)], files].concat())
}

fn commit_all(repo: &Repo) {
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", "More"]);
}

/// With or without other work to do, and whatever is accepted.
fn assert_held_by(repo: &Repo, path: &str, why: &str) {
    for _ in 0..2 {
        let check = repo.clickshift(&["check"]);
        assert!(check.code == 1 && check.stdout.contains(path) && check.stdout.contains(why), "{check:?}");
        let run = repo.clickshift(&["apply", "--review", "--split", "keep"]);
        assert!(run.code == 1 && !run.stdout.contains("No use of the plugin"), "{run:?}");
        assert!(repo.uses_plugin("requirements.txt") && repo.read("airflow.env") == NATIVE, "{run:?}");
        assert!(!repo.uses_plugin("dags/a.py"), "{run:?}");
    }
}

fn assert_migrates(repo: &Repo) {
    let run = repo.clickshift(&["apply", "--review"]);
    assert!(run.code == 0 && run.stdout.contains("No use of the plugin is left"), "{run:?}");
    assert_eq!(repo.clickshift(&["check"]).code, 0);
}

fn zip_of(name: &str, text: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_hook_factory_with_no_caller_moves_to_the_bridge() {
    let factory = format!("{HOOK_IMPORT}\n\ndef hook():\n    return ClickHouseHook(clickhouse_conn_id='a')\n");
    let repo = with_dag(&[("dags/lib.py", &factory)]);
    assert_migrates(&repo);
    assert!(repo.read("dags/lib.py").starts_with("from clickhouse_calls import ClickHouseHook\n"));
}

#[test]
fn committed_code_that_is_not_in_the_working_tree_holds_the_plugin() {
    let hidings: [&[&str]; 3] = [
        &["sparse-checkout", "set", "dags"],
        &["sparse-checkout", "set", "--sparse-index", "dags"],
        &["rm", "-q", "team/b.py"],
    ];
    for hide in hidings {
        let repo = with_dag(&[("team/b.py", &safe("b"))]);
        repo.git(hide);
        assert_held_by(&repo, "team/b.py", "not in the working tree");
    }
    let repo = with_dag(&[("team/b.py", &safe("b"))]);
    std::fs::remove_file(repo.path().join("team/b.py")).unwrap();
    assert_held_by(&repo, "team/b.py", "commit its deletion");
    commit_all(&repo);
    assert_migrates(&repo);
}

#[test]
fn a_file_that_was_moved_by_hand_and_not_committed_holds_the_plugin() {
    let repo = with_dag(&[("dags/b.py", &safe("b"))]);
    repo.write("dags/b.py", "x = 1\n");
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 1 && run.stdout.contains("dags/b.py still imports") && repo.uses_plugin("requirements.txt"));
}

#[test]
fn a_submodule_that_is_not_checked_out_holds_the_plugin_until_it_is_confirmed() {
    let repo = with_dag(&[]);
    let commit = repo.git(&["rev-parse", "HEAD"]);
    std::fs::create_dir(repo.path().join("dags/shared")).unwrap();
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},dags/shared", commit.trim())]);
    repo.git(&["commit", "-qm", "Add a submodule"]);
    assert_held_by(&repo, "dags/shared", "submodule");
    assert_eq!(repo.clickshift(&["confirm", "dags/shared:1", "--reason", "only SQL"]).code, 0);
    assert_migrates(&repo);
}

#[test]
fn an_import_in_a_file_of_any_kind_holds_the_plugin_until_it_is_excluded() {
    let notebook = format!("{{\"outputs\": \"{}\",\n\"source\": [{OPERATOR_IMPORT:?}]}}", "A".repeat(17 << 20));
    let files = [
        ("dags/packed.zip", zip_of("b.py", &safe("b")), "`b.py` in this zip"),
        ("templates/dag.py.tmpl", safe("{{ id }}").into(), "plugin"),
        ("templates/dag.txt", safe("$id").into(), "no rule can rewrite"),
        ("bin/backfill", format!("#!/usr/bin/env python\n{}", safe("b")).into(), "no rule can rewrite"),
        ("dags/generated/b.py", safe("b").into(), "git ignores it"),
        ("big.ipynb", notebook.into(), "no rule can rewrite"),
        ("dags/old.py", "from airflow.hooks.clickhouse_hook import ClickHouseHook\n".into(), "version 0.5"),
    ];
    for (path, bytes, why) in files {
        let repo = with_dag(&[(".gitignore", "generated\n")]);
        repo.write(path, bytes);
        assert_held_by(&repo, path, why);
        repo.write("clickshift.toml", format!("exclude = [{path:?}]\n"));
        assert_migrates(&repo);
    }
}

#[test]
fn the_whole_search_reaches_what_the_short_one_leaves_out() {
    let repo = with_dag(&[(".gitignore", "out\n"), ("out/b.py", &safe("b"))]);
    assert_eq!(repo.clickshift(&["apply", "--split", "keep"]).code, 1);
    assert_held_by(&repo, "out/b.py", "git ignores it");
}

#[test]
fn documents_logs_environments_comments_and_docstrings_hold_nothing() {
    let (code, docstring) = (safe("b"), format!("\"\"\"Was:\n{OPERATOR_IMPORT}\"\"\"\n# {OPERATOR_IMPORT}"));
    let hiding = ["README.md", "logs/run/1.txt", "run.log", ".venv/bin/tool", ".ipynb_checkpoints/b"];
    let mut files = hiding.map(|path| (path, &*code)).to_vec();
    files.extend([(".gitignore", "logs\n.venv\n"), (".venv/pyvenv.cfg", ""), ("dags/b.py", &docstring)]);
    let repo = with_dag(&files);
    repo.write("wheels/plugin.whl", zip_of("airflow_clickhouse_plugin/sensors/clickhouse.py", HOOK_IMPORT));
    assert_migrates(&repo);
}

#[test]
fn airflows_log_folders_are_not_listed_but_a_package_of_their_name_is() {
    let logs =
        ["logs/dag_id=a/run_id=1/attempt=1.log", "logs/scheduler/2024-01-31/a.py.log"].map(|it| (it, "import a"));
    let (code, package) = (safe("b"), "dags/logs/scheduler/daily/b.py");
    let repo = with_dag(&[&logs[..], &[(package, &*code)]].concat());
    let workspace = clickshift::workspace::Workspace::open(repo.path()).unwrap();
    assert_eq!(workspace.files().iter().filter(|path| path.contains("logs/")).collect::<Vec<_>>(), [package]);
    assert_migrates(&repo);
    assert!(repo.read(package).contains("SQLExecuteQueryOperator"));
}

#[test]
fn a_factory_with_a_caller_out_of_sight_keeps_its_calls() {
    let factory = format!(
        "{HOOK_IMPORT}\n\ndef hook():\n    return ClickHouseHook(clickhouse_conn_id='a')\n\n\n\
         def tidy():\n    hook().execute('OPTIMIZE TABLE t')\n\n\ntidy()\n"
    );
    let caller = "from lib import hook\nhook().execute('SELECT 1')\n";
    let callers = [
        ("look.ipynb", serde_json::json!({"cells": [{"source": format!("x = 1\n{caller}")}]}).to_string().into_bytes()),
        ("dags/dag.py.j2", caller.into()),
        ("dags/packed.zip", zip_of("b.py", caller)),
        ("dags/declared.py", [b"# coding: cp1251\n# \xe0\n", caller.as_bytes()].concat()),
        ("dags/undeclared.py", [b"# \xe0\n", caller.as_bytes()].concat()),
    ];
    let alone = with_dag(&[("dags/lib.py", &factory)]);
    assert_migrates(&alone);
    assert!(alone.read("dags/lib.py").contains("hook().run("));
    for (path, bytes) in callers {
        let repo = with_dag(&[("dags/lib.py", &factory)]);
        repo.write(path, bytes);
        commit_all(&repo);
        assert_migrates(&repo);
        assert!(repo.read("dags/lib.py").starts_with("from clickhouse_calls import"), "{path}");
    }
}

#[test]
fn a_mention_that_cannot_be_followed_holds_every_connection_until_it_is_confirmed() {
    let lookup = "import importlib\nimportlib.import_module('airflow_clickhouse_plugin.hooks.clickhouse')\n";
    let repo = with_dag(&[("dags/b.py", lookup)]);
    let run = repo.clickshift(&["apply", "--split", "keep"]);
    assert!(run.stdout.contains("Do not deploy the code yet") && !run.stdout.contains("Switch conn"), "{run:?}");
    assert_held_by(&repo, "dags/b.py", "a string names the plugin");
    assert_eq!(repo.clickshift(&["confirm", "dags/b.py:2", "--reason", "dead"]).code, 0);
    assert_migrates(&repo);
}

#[test]
fn confirm_refuses_where_it_would_release_nothing() {
    let odd = "from airflow_clickhouse_plugin.hooks.clickhouse import strtobool\n\nstrtobool('y')\n";
    let repo = with_dag(&[("dags/b.py", odd)]);
    for (what, why) in
        [("dags/b.py:3", "dags/b.py:1 must move with it"), ("connection:a", "airflow.env:1 still defines")]
    {
        let run = repo.clickshift(&["confirm", what, "--reason", "fine"]);
        assert!(run.code == 2 && run.stderr.contains(why), "{run:?}");
    }
}

fn apply_patch(repo: &Repo) -> Run {
    let output = repo.command(crate::support::repo::BINARY).arg("diff").output().unwrap();
    repo.write(".git/patch", &output.stdout);
    repo.git(&["apply", ".git/patch"]);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Run { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

#[test]
fn a_patch_leaves_out_the_whole_of_a_change_that_would_show_a_password() {
    let hook = format!(
        "{HOOK_IMPORT}{}ClickHouseHook(clickhouse_conn_id='b').execute('OPTIMIZE TABLE t')\npassword = 'hunter2'\n",
        "\npass\n".repeat(5)
    );
    let repo = with_dag(&[("dags/b.py", &hook)]);
    let run = apply_patch(&repo);
    assert!(!run.stdout.contains("hunter2") && run.stderr.contains("would show a password"), "{run:?}");
    assert!(repo.read("dags/b.py") == hook && repo.uses_plugin("requirements.txt") && !repo.uses_plugin("dags/a.py"));
}

#[test]
fn files_that_state_their_encoding_migrate_and_keep_it() {
    let utf_16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let cp1251 = |text: &str| encoding_rs::WINDOWS_1251.encode(text).0.into_owned();
    let dag = format!("# -*- coding: cp1251 -*-\n{}# Продажи\n", safe("a"));
    let requirements = "# Хранилище\r\nairflow-clickhouse-plugin\r\npandas\r\n";
    let plain =
        Repo::with(&[("dags/a.py", &dag.replace("cp1251", "utf-8")), ("requirements.txt", requirements)]).committed();
    assert_migrates(&plain);
    let expected =
        [cp1251(&plain.read("dags/a.py").replace("utf-8", "cp1251")), utf_16(&plain.read("requirements.txt"))];

    let repo = Repo::with(&[]);
    repo.write("dags/a.py", cp1251(&dag));
    repo.write("requirements.txt", utf_16(requirements));
    let repo = repo.committed();
    let bytes = || ["dags/a.py", "requirements.txt"].map(|path| std::fs::read(repo.path().join(path)).unwrap());
    assert_migrates(&repo);
    assert_eq!(bytes(), expected);
    assert!(repo.clickshift(&["log"]).stdout.contains("Продажи"));
    assert_eq!(repo.clickshift(&["undo", "--all"]).code, 0);
    assert_eq!(bytes(), [cp1251(&dag), utf_16(requirements)]);
    apply_patch(&repo);
    assert_eq!(bytes(), expected);
}

#[test]
fn a_scan_with_no_filters_finds_the_same() {
    let others = Repo::with(&[
        ("dags/a.py", &safe("a")),
        ("requirements.txt", "-r base.txt\nAirflow_ClickHouse.Plugin\n"),
        ("base.txt", "dlt[duckdb,clickhouse,s3]\nclickhouse_cityhash\n"),
        ("environment.yml", "dependencies:\n  - conda-forge::airflow=2.9\n"),
        ("values.yaml", "defaultAirflowTag: 2.10.1\n"),
        ("composer.tf", "image_version = \"composer-2-airflow-2.9.3\"\n"),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-5\n"),
        ("ci/Dockerfile", "FROM python\nARG AIRFLOW_VERSION=2.8.1\n"),
    ]);
    let found = |migration: Migration| {
        let uses =
            migration.findings.iter().map(|it| format!("{} {:?} {}", it.place(), it.usage.rule, it.usage.message));
        let notes = migration.steps.iter().flat_map(|step| step.notes.clone());
        uses.chain(notes).chain(migration.connections.iter().map(|it| it.id.clone())).collect::<Vec<_>>()
    };
    let copies = ["assets/demo", "tests/connections/before", "tests/cases"].map(Repo::copy_of);
    let defined = ["env_json", "compose_uri", "export_env", "astro_fields", "astro_uri", "python_fields", "python_uri"];
    defined.iter().for_each(|id| copies[1].write(&format!("dags/{id}.py"), safe(id)));
    for repo in copies.iter().chain([&others]) {
        let filtered = found(Migration::scan(repo.path(), &Options::default()).unwrap());
        assert!(filtered.len() > 5, "{filtered:?}");
        assert_eq!(filtered, found(Migration::scan_without_filters(repo.path(), &Options::default()).unwrap()));
    }
}
