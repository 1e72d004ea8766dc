//! Links, pipes, closed folders and other things that a repository may hold beside plain files.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

use clickshift::workspace::Workspace;

use crate::support::repo::{BINARY, Repo, Run};
use crate::support::samples::{OPERATOR_IMPORT, REQUIREMENTS, safe};

const NATIVE: &str = "AIRFLOW_CONN_A=generic://db:9000\n";
const NOBODY: u32 = 65534;

fn one_dag() -> Repo {
    Repo::airflow(&[("dags/a.py", &safe("a"))])
}

/// The files in which `check` finds a use of this verdict.
fn files_with(verdict: &str, check: &serde_json::Value) -> Vec<String> {
    let uses = check["uses"].as_array().unwrap().iter().filter(|it| it["verdict"] == verdict);
    let mut paths: Vec<_> = uses.map(|it| it["path"].as_str().unwrap().to_owned()).collect();
    paths.dedup();
    paths
}

#[test]
fn modules_that_import_each_other_are_migrated() {
    let hook = "import b\nfrom airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\nfrom b import *\n\n\
                hook = ClickHouseHook(clickhouse_conn_id='a')\n";
    let caller = "import b\nfrom a import *\nfrom a import hook\n\nhook.execute('OPTIMIZE TABLE t')\n";
    let repo = Repo::airflow(&[("dags/a.py", hook), ("dags/b.py", caller)]);
    let run = repo.clickshift(&["apply", "--review"]);
    assert!(run.code == 0 && !repo.uses_plugin("dags/a.py") && repo.read("dags/b.py") == caller, "{run:?}");
}

#[test]
fn links_that_loop_or_lead_nowhere_change_nothing() {
    let repo = one_dag();
    let plain = repo.check();
    for (link, target) in
        [("dags/up", ".."), ("dags/x.py", "y.py"), ("dags/y.py", "x.py"), (".env", ".env"), ("dags/z.py", "gone")]
    {
        symlink(target, repo.path().join(link)).unwrap();
    }
    assert_eq!(repo.check(), plain);
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repository() {
    let files =
        [("dags/o.py", &*safe("a")), (".env", NATIVE), ("requirements-dev.txt", REQUIREMENTS), ("clickshift.toml", "")];
    let (repo, outside) = (one_dag(), Repo::with(&files));
    for (path, _) in files {
        symlink(outside.path().join(path), repo.path().join(path)).unwrap();
    }
    symlink(outside.path().join("dags"), repo.path().join("dags/shared")).unwrap();
    let repo = repo.committed();
    let check = repo.clickshift(&["check"]).stdout;
    assert!(check.contains("dags/o.py") && check.contains("dags/shared is a link"), "{check}");
    for words in [
        "apply --review --split keep",
        "connections convert --write --review --split keep",
        "skip dags/a.py:3 --reason x",
        "undo --all",
    ] {
        let run = repo.clickshift(&words.split(' ').collect::<Vec<_>>());
        for (path, text) in files {
            assert!(outside.read(path) == text && repo.path().join(path).is_symlink(), "{path} after {words}: {run:?}");
        }
    }
    assert!(repo.git(&["reflog"]).contains("Move ClickHouse tasks"));
}

#[test]
fn a_named_pipe_is_never_opened() {
    let repo = one_dag();
    let plain = repo.check();
    let pipes = ["dags/pipe.py", ".env", "requirements-dev.txt", "compose.yaml", "dags/.airflowignore", "README.md"];
    assert_eq!(Run::of(repo.command("mkfifo").args(pipes)).code, 0);
    assert_eq!(repo.check(), plain);
    for command in [&["apply"][..], &["connections", "list"], &["report"], &["undo", "--all"]] {
        assert_eq!(repo.clickshift(command).code, 0, "{command:?}");
    }
}

#[test]
fn a_named_pipe_in_place_of_the_configuration_is_refused() {
    let repo = one_dag();
    assert_eq!(Run::of(repo.command("mkfifo").arg("clickshift.toml")).code, 0);
    let run = Run::of(repo.command("timeout").args(["20", BINARY, "check"]));
    assert!(run.code == 2 && run.stderr.contains("clickshift.toml") && run.stderr.contains("regular file"), "{run:?}");
}

#[test]
fn code_behind_a_link_or_a_name_that_is_not_text_keeps_the_plugin_installed() {
    let outside = Repo::with(&[("b.py", &safe("b"))]);
    let hide: [&dyn Fn(&Repo); 3] = [
        &|repo| symlink(outside.path().join("b.py"), repo.path().join("dags/b.py")).unwrap(),
        &|repo| symlink("../ignored/b.py", repo.path().join("dags/b.py")).unwrap(),
        &|repo| fs::write(repo.path().join(OsStr::from_bytes(b"dags/caf\xe9.py")), safe("b")).unwrap(),
    ];
    for hide in hide {
        let repo =
            Repo::airflow(&[("dags/a.py", &safe("a")), (".gitignore", "ignored\n"), ("ignored/b.py", &safe("b"))]);
        hide(&repo);
        let run = repo.clickshift(&["apply", "--split", "keep"]);
        assert!(run.code == 1 && !repo.uses_plugin("dags/a.py") && repo.uses_plugin("requirements.txt"), "{run:?}");
    }
}

/// Runs clickshift as someone whom the modes of files bind. Root is not bound, so it hands the repository over.
fn as_plain_user(repo: &Repo, arguments: &[&str]) -> Run {
    // The build folder may be closed to that user.
    let copy = repo.path().join(".git/clickshift-binary");
    assert_eq!(Run::of(repo.command("cp").arg(BINARY).arg(&copy)).code, 0);
    let mut command = repo.command(&copy);
    if tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0 {
        assert_eq!(Run::of(repo.command("chown").args(["-R", &format!("{NOBODY}:{NOBODY}"), "."])).code, 0);
        command.uid(NOBODY).gid(NOBODY).env("HOME", repo.path()).env_remove("XDG_CONFIG_HOME");
    }
    Run::of(command.args(arguments))
}

fn set_mode(repo: &Repo, path: &str, mode: u32) {
    fs::set_permissions(repo.path().join(path), PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_closed_folder_of_data_is_named_and_stops_nothing() {
    let repo = one_dag();
    repo.write("pgdata/base", "");
    set_mode(&repo, "pgdata", 0);
    let run = as_plain_user(&repo, &["apply"]);
    set_mode(&repo, "pgdata", 0o755);
    assert!(run.code == 0 && run.stdout.contains("pgdata") && run.stdout.contains("ermission denied"), "{run:?}");
}

#[test]
fn a_closed_file_or_folder_of_code_keeps_the_plugin_installed() {
    for closed in ["dags/closed/b.py", "dags/closed"] {
        let repo = Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/closed/b.py", &safe("b"))]);
        set_mode(&repo, closed, 0);
        let check = as_plain_user(&repo, &["check", "--format", "json"]).json();
        let run = as_plain_user(&repo, &["apply", "--split", "keep"]);
        set_mode(&repo, closed, 0o755);
        assert!(files_with("manual", &check).concat().starts_with(closed), "{check:#}");
        assert!(run.code == 1 && !repo.uses_plugin("dags/a.py") && repo.uses_plugin("requirements.txt"), "{run:?}");
    }
}

#[test]
fn a_checked_in_virtualenv_is_not_the_users_code() {
    let repo = Repo::airflow(&[
        ("dags/a.py", &safe("a")),
        ("env/bin/tool.py", &safe("b")),
        ("env/pyvenv.cfg", "home = /usr/bin\n"),
        ("env/lib/python3.11/site-packages/airflow_clickhouse_plugin/hooks/clickhouse.py", OPERATOR_IMPORT),
        ("env/lib/python3.11/site-packages/other/requirements.txt", "apache-airflow==2.2.0\n"),
    ]);
    assert_eq!(repo.check()["uses"], one_dag().check()["uses"]);
    assert_eq!((repo.clickshift(&["apply"]).code, repo.git(&["diff", "@~3", "env"])), (0, String::new()));
}

#[test]
fn a_vendored_plugin_is_listed_and_never_edited() {
    let vendored = "plugins/airflow_clickhouse_plugin/sensors/clickhouse.py";
    let repo = Repo::airflow(&[("dags/a.py", &safe("a")), (vendored, &safe("b"))]);
    assert_eq!(repo.clickshift(&["apply", "--review"]).code, 1);
    assert!(!repo.uses_plugin("dags/a.py") && repo.read(vendored) == safe("b"));
    assert_eq!(files_with("manual", &repo.check()), [vendored]);
}

#[test]
fn odd_names_survive_a_patch_a_commit_and_its_undoing() {
    let names = ["-rf.py", ":(top)a.py", "dags/a b*[c].py", "dags/a\\b.py", "dags/\"a\":1.py", "dags/订单 é.py"];
    let dag = safe("a");
    for has_hook in [false, true] {
        let repo = Repo::airflow(&names.map(|name| (name, &*dag)));
        if has_hook {
            repo.write(".git/hooks/pre-commit", "#!/bin/sh\n");
            set_mode(&repo, ".git/hooks/pre-commit", 0o755);
        }
        repo.write(".git/patch", repo.clickshift(&["diff"]).stdout);
        repo.git(&["apply", "--check", ".git/patch"]);
        assert_eq!(repo.clickshift(&["apply"]).code, 0);
        assert!(!names.iter().any(|name| repo.uses_plugin(name)) && repo.git(&["status", "--porcelain"]).is_empty());
        assert_eq!(repo.clickshift(&["undo", "--all"]).code, 0);
        assert!(names.iter().all(|name| repo.read(name) == dag));
    }
}

#[test]
fn a_notebook_is_a_use_and_a_document_is_a_mention() {
    let notebook = serde_json::json!({"cells": [{"cell_type": "code", "source": [OPERATOR_IMPORT]}]});
    let repo = Repo::airflow(&[
        ("explore.ipynb", &format!("{notebook:#}")),
        ("docs/howto.md", &format!("# How\n{OPERATOR_IMPORT}")),
    ]);
    let check = repo.check();
    assert_eq!(files_with("manual", &check), ["explore.ipynb"]);
    assert_eq!(check["mentions"], serde_json::json!([{"path": "docs/howto.md", "line": 2}]));
    assert!(repo.clickshift(&["check"]).stdout.contains("docs/howto.md"));
}

#[test]
fn the_files_that_are_listed_are_those_that_git_does_not_ignore() {
    let repo = Repo::with(&[("a/tracked.tmp", ""), ("a/build/tracked.py", "")]).committed();
    repo.git(&["worktree", "add", "--quiet", "linked"]);
    repo.write(".git/info/exclude", "/linked\n*.own\n");
    for top in ["", "linked/"] {
        repo.write(&format!("{top}.gitignore"), "*.tmp\nbuild/\n/top.py\na/deep/*\n!a/deep/kept.py\n!kept.own\n");
        repo.write(&format!("{top}a/.gitignore"), "!kept.tmp\n/local.py\n");
        let names = "top.py local.py x.tmp kept.tmp x.own kept.own build/x.py file/build deep/x.py deep/kept.py";
        for name in names.split(' ') {
            ["", "a/", "a/b/"].iter().for_each(|folder| repo.write(&format!("{top}{folder}{name}"), ""));
        }
    }
    for folder in [".", "a", "a/b", "linked", "linked/a"] {
        let by_git = repo.git(&["-C", folder, "ls-files", "--cached", "--others", "--exclude-standard"]);
        let mut expected: Vec<_> = by_git.lines().collect();
        expected.sort();
        assert_eq!(Workspace::open(&repo.path().join(folder)).unwrap().files(), expected, "{folder}");
    }
}
