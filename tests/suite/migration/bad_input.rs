//! Each fault gets a clear message, the rest goes on, and nothing is lost.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use clickshift::migration::{Destination, Filter, Migration, Options};

use crate::support::repo::Repo;
use crate::support::samples::safe;

fn two_connections() -> Repo {
    Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/b.py", &safe("b"))])
}

#[test]
fn a_wrong_argument_is_an_error_that_names_it() {
    let repo = two_connections();
    for (arguments, cause) in [
        (&["check", "missing"][..], "cannot open missing"),
        (&["check", "dags/a.py"], "is a file"),
        (&["check", "--airflow", "latest"], "is not a version"),
        (&["apply", "--assume", "typo"], "no change assumes `typo`"),
        (&["apply", "--only", "dgas/**"], "no file matches"),
        (&["apply", "--only", "[a"], "unclosed"),
        (&["apply", "--step", "13"], "1..=12"),
        (&["apply", "--branch", "a b"], "not a valid name"),
    ] {
        let run = repo.clickshift(arguments);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{arguments:?}: {run:?}");
    }
    assert!(repo.subjects().is_empty());
}

#[test]
fn a_broken_configuration_stops_everything() {
    let repo = two_connections();
    repo.write("clickshift.toml", "format = 1\nexclude = [dags]\n");
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 2 && run.stderr.contains("clickshift.toml: line 2") && repo.subjects().is_empty(), "{run:?}");
}

#[test]
fn outside_git_only_committing_fails() {
    let repo = Repo::with(&[("a.py", &safe("a"))]);
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 2 && run.stderr.contains("--no-commit") && repo.uses_plugin("a.py"), "{run:?}");
    assert_eq!(["check", "diff", "report"].map(|command| repo.clickshift(&[command]).code), [1, 1, 0]);
}

#[test]
fn a_file_that_cannot_be_understood_is_manual_and_left_alone() {
    let repo = two_connections();
    let (broken, latin) = (format!("def (:\n{}", safe("c")), [safe("c").as_bytes(), b"# caf\xe9\n"].concat());
    repo.write("dags/broken.py", &broken);
    repo.write("dags/latin.py", &latin);
    assert_eq!(repo.clickshift(&["apply", "--review", "--split", "keep"]).code, 1);
    assert!(!repo.uses_plugin("dags/a.py") && repo.uses_plugin("requirements.txt"));
    assert_eq!((repo.read("dags/broken.py"), fs::read(repo.path().join("dags/latin.py")).unwrap()), (broken, latin));
    for path in ["dags/broken.py", "dags/latin.py"] {
        assert!(
            repo.check()["uses"].as_array().unwrap().iter().any(|it| it["path"] == path && it["verdict"] == "manual")
        );
    }
}

#[test]
fn a_read_only_or_dirty_file_fails_only_its_own_changes() {
    let protect =
        |repo: &Repo| fs::set_permissions(repo.path().join("dags/a.py"), PermissionsExt::from_mode(0o444)).unwrap();
    let edit = |repo: &Repo| repo.write("dags/a.py", safe("a") + "# mine\n");
    for (spoil, cause) in [(&protect as &dyn Fn(&Repo), "dags/a.py is read-only"), (&edit, "dags/a.py has uncommitted")]
    {
        let repo = two_connections();
        spoil(&repo);
        let before = repo.read("dags/a.py");
        let run = repo.clickshift(&["apply"]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
        assert_eq!(repo.read("dags/a.py"), before);
        assert!(!repo.uses_plugin("dags/b.py") && repo.uses_plugin("requirements.txt"));
    }
}

#[test]
fn code_waits_for_a_provider_that_cannot_be_declared() {
    let repo = two_connections();
    repo.write("requirements.txt", repo.read("requirements.txt") + "pandas\n");
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 2 && run.stdout.contains("must be declared first") && repo.subjects().is_empty(), "{run:?}");
}

#[test]
fn a_file_edited_since_its_preview_is_left_alone_and_edited_messages_are_kept() {
    let repo = two_connections();
    let migration = Migration::scan(repo.path(), &Options::default()).unwrap();
    let mut plan = migration.plan(&migration.select(&Filter::default())).unwrap();
    plan.commits[0].message = "In my words".to_owned();
    repo.write("dags/a.py", "# rewritten\n");
    let applied = migration.apply(&plan, &Destination::CurrentBranch, |_, _| {}).unwrap();
    assert_eq!(applied.failures, ["dags/a.py was edited since its preview: scan again"]);
    assert_eq!((repo.read("dags/a.py"), repo.uses_plugin("dags/b.py")), ("# rewritten\n".to_owned(), false));
    assert_eq!(repo.subjects()[0], "In my words");
}

#[test]
fn a_failing_hook_stops_the_work_and_a_later_run_finishes_it() {
    let repo = two_connections();
    let hook = repo.path().join(".git/hooks/commit-msg");
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -q '^Install' \"$1\"\n");
    fs::set_permissions(&hook, PermissionsExt::from_mode(0o755)).unwrap();
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 2 && run.stdout.contains("Deploy nothing yet"), "{run:?}");
    assert_eq!((repo.subjects().len(), repo.git(&["status", "--porcelain"])), (1, String::new()));
    fs::remove_file(hook).unwrap();
    assert_eq!((repo.clickshift(&["apply"]).code, repo.subjects().len()), (0, 3));
}

#[test]
fn a_file_name_cannot_drive_the_terminal() {
    let repo = Repo::airflow(&[("dags/\x1b[2Ja\nb.py", &safe("a"))]);
    for command in [&["check"][..], &["check", "--format", "github"], &["diff"], &["report"], &["apply"]] {
        let run = repo.clickshift(command);
        assert!(run.code < 2 && !(run.stdout + &run.stderr).contains('\x1b'), "{command:?}");
    }
    assert!(!repo.uses_plugin("dags/\x1b[2Ja\nb.py") && !repo.git(&["log", "--format=%B"]).contains('\x1b'));
}
