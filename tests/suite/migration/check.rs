//! What `check`, `diff`, `report` and `explain` print.

use std::process::{Command, Stdio};

use crate::support::repo::{BINARY, Repo, Run, project_path};
use crate::support::samples::{manual, review, safe};

fn mixed() -> Repo {
    Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/b.py", &review("b")), ("dags/c, d%.py", &manual("c"))])
}

#[test]
fn json_gives_each_use_the_verdict_of_its_change() {
    let run = mixed().clickshift(&["check", "--format", "json"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    let report = run.json();
    let numbers: Vec<_> =
        report["steps"].as_array().unwrap().iter().map(|step| step["number"].as_u64().unwrap()).collect();
    assert_eq!(numbers, (1..=12).collect::<Vec<_>>());
    for (path, verdict) in [("dags/a.py", "safe"), ("dags/b.py", "review"), ("dags/c, d%.py", "manual")] {
        let uses: Vec<_> = report["uses"].as_array().unwrap().iter().filter(|it| it["path"] == path).collect();
        assert!(uses.len() >= 2 && uses.iter().all(|it| it["verdict"] == verdict), "{uses:#?}");
        assert_eq!((&uses[0]["line"], &uses[0]["step"]), (&1.into(), &4.into()));
        assert_eq!(uses[0]["held_back_by"].is_string(), verdict != "safe", "{uses:#?}");
    }
}

#[test]
fn without_a_terminal_no_command_means_check() {
    let repo = mixed();
    let (bare, check) = (repo.clickshift(&[]), repo.clickshift(&["check"]));
    assert_eq!((bare.code, &bare.stdout), (1, &check.stdout));
    assert!(check.stdout.contains("    dags/a.py:3\n") && !check.stdout.contains('\x1b'), "{check:?}");
}

#[test]
fn a_cause_is_printed_once_and_a_large_repository_fits_two_screens() {
    let repo = Repo::airflow(&[]);
    for number in 0..200 {
        repo.write(&format!("dags/safe_{number:03}.py"), safe("a"));
        repo.write(&format!("dags/sums_{number:03}.py"), manual("a"));
    }
    let (short, all) = (repo.clickshift(&["check"]).stdout, repo.clickshift(&["check", "--all"]).stdout);
    assert!(short.lines().count() < 100 && short.contains("check --all"), "{short}");
    assert_eq!(short.matches("    > ").count(), 1, "{short}");
    assert!(short.contains("To move everything, fix the 200 manual lines."), "{short}");
    assert!(
        all.contains("dags/safe_199.py:3: safe [operator]") && all.contains("dags/sums_199.py:4: manual ["),
        "{all}"
    );
}

#[test]
fn a_repository_with_nothing_to_migrate_passes_on_any_airflow() {
    let repo = Repo::with(&[("requirements.txt", "apache-airflow==2.5.0\n"), ("dags/a.py", "x = 1\n")]);
    assert_eq!(repo.clickshift(&["check"]).code, 0);
    assert_eq!(repo.state_of_step(2), "unknown");
}

#[test]
fn annotations_name_files_from_the_top_of_the_repository() {
    let run = mixed().clickshift(&["check", "dags", "--format", "github"]);
    assert!(run.stdout.lines().all(|line| line.starts_with("::")), "{run:?}");
    assert!(run.stdout.contains("::warning file=dags/a.py,line=3,title="), "{run:?}");
    assert!(run.stdout.contains("::error file=dags/c%2C d%25.py,line=1,"), "{run:?}");
}

#[test]
fn sarif_is_valid() {
    let repo = mixed();
    let run = repo.clickshift(&["check", "--format", "sarif"]);
    assert!(run.stdout.contains("\"uri\": \"dags/c%2C%20d%25.py\""), "{run:?}");
    repo.write("found.sarif", &run.stdout);
    let validation = Run::of(repo.command(project_path("tests/services/validate-sarif")).arg("found.sarif"));
    assert_eq!(validation.code, 0, "{validation:?}");
}

#[test]
fn files_under_airflowignore_are_shown_apart_and_still_migrated() {
    let repo = Repo::airflow(&[
        ("dags/.airflowignore", "old_.*  # retired\r\n"),
        ("dags/old_a.py", &safe("a")),
        ("dags/z.py", &safe("a")),
    ]);
    let text = repo.clickshift(&["check"]).stdout;
    let (before, after) = text.split_once("Under .airflowignore").unwrap();
    assert!(
        before.contains("dags/z.py:3") && !after.contains("dags/z.py") && after.contains("dags/old_a.py:1, 3"),
        "{text}"
    );
    repo.clickshift(&["apply"]);
    assert!(!repo.uses_plugin("dags/old_a.py"));
}

#[test]
fn the_patch_does_what_apply_does() {
    let windows = format!("\u{feff}{}", safe("a").trim_end().replace('\n', "\r\n"));
    let start = || Repo::airflow(&[("dags/a b.py", &windows), ("dags/b.py", &review("b"))]);
    for folder in [".", "dags"] {
        let (patched, applied) = (start(), start());
        let patch = patched.clickshift(&["diff", "--review", folder]).stdout;
        assert_eq!(patched.git(&["status", "--porcelain"]), "");
        patched.write(".git/patch", patch);
        patched.git(&["apply", "--index", ".git/patch"]);
        applied.clickshift(&["apply", "--review", folder]);
        assert!(!applied.uses_plugin("dags/a b.py"));
        assert_eq!(patched.git(&["write-tree"]), applied.git(&["write-tree"]));
    }
}

#[test]
fn a_password_is_in_no_output_and_no_message() {
    let sql = "INSERT INTO t SELECT * FROM s3('https://b.example/k', 'KEYID', 'planted-1', 'CSV')";
    let repo = Repo::airflow(&[
        ("dags/a.py", &safe("a").replace("OPTIMIZE TABLE t", sql)),
        (".env", "AIRFLOW_CONN_A=clickhouse://etl:planted-2@db.example:9440/sales\n"),
    ]);
    let diff = repo.clickshift(&["diff"]);
    assert!(diff.stderr.contains(".env:1 and dags/a.py:3: its patch would show a password"), "{diff:?}");
    let mut shown = format!("{diff:?}");
    for format in ["text", "json", "sarif", "github"] {
        shown += &format!("{:?}", repo.clickshift(&["check", "--format", format]));
    }
    for command in ["report", "apply", "report"] {
        shown += &format!("{:?}", repo.clickshift(&[command]));
    }
    assert!(repo.read(".env").contains("planted-2@db.example:8443") && !repo.uses_plugin("dags/a.py"));
    assert!(!(shown.clone() + &repo.git(&["log"])).contains("planted"), "{shown}");
}

#[test]
fn another_clone_gives_the_same_report() {
    let repo = mixed();
    repo.clickshift(&["apply", "--review"]);
    let report = repo.clickshift(&["report"]).stdout;
    for expected in [
        "- [ ] Step 12, Uninstall: todo",
        "Install the ClickHouse provider",
        "accepted with --review",
        "`dags/c, d%.py:4` **manual**",
        "Make connection `a` and connection `b` serve both packages",
    ] {
        assert!(report.contains(expected), "{expected} is not in {report}");
    }
    let clone = Repo::with(&[]);
    clone.git(&["clone", "-q", repo.path().to_str().unwrap(), "."]);
    assert_eq!(clone.clickshift(&["report"]).stdout, report);
}

#[test]
fn every_rule_that_explain_lists_is_explained() {
    let repo = Repo::with(&[]);
    let list = repo.clickshift(&["explain"]).stdout;
    assert!(list.contains("12 Uninstall") && list.contains("     import "), "{list}");
    for name in list.lines().filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "Questions") {
        let run = repo.clickshift(&["explain", name]);
        assert!(run.code == 0 && run.stdout.lines().count() > 2, "{name}: {run:?}");
    }
    assert_eq!(repo.clickshift(&["explain", "13"]).code, 2);
}

#[test]
fn a_closed_pipe_is_no_error_and_keeps_the_exit_code() {
    let repo = mixed();
    for (arguments, code) in [
        (&["check"][..], 1),
        (&["check", "--format", "json"], 1),
        (&["completions", "zsh"], 0),
        (&["report"], 0),
        (&["connections", "list"], 0),
        (&["apply", "--split", "keep"], 1),
        (&["log"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(Command::new(BINARY).args(arguments).current_dir(repo.path()).stdout(Stdio::from(writer)));
        assert_eq!((run.code, run.stderr.as_str()), (code, ""));
    }
}

#[test]
fn the_demo_leaves_nothing_behind_and_overwrites_nothing() {
    let repo = Repo::with(&[]);
    let run = Run::of(repo.command(BINARY).arg("demo").env("TMPDIR", repo.path()));
    assert!(run.code == 1 && run.stdout.contains("changes left"), "{run:?}");
    assert_eq!(repo.path().read_dir().unwrap().count(), 0);

    assert_eq!([0, 2], [(); 2].map(|()| repo.clickshift(&["demo", "--into", "shop"]).code));
    assert_eq!(repo.clickshift(&["apply", "--review", "shop"]).code, 0);
    assert_eq!(repo.git(&["-C", "shop", "status", "--porcelain"]), "");
}
