//! `clickshift.toml` and `# clickshift: ignore`.

use crate::support::repo::Repo;
use crate::support::samples::{manual, review, safe};

fn open_paths(repo: &Repo) -> Vec<String> {
    let mut paths: Vec<_> =
        repo.check()["uses"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect();
    paths.dedup();
    paths
}

#[test]
fn an_accepted_assumption_is_committed_and_settles_later_uses() {
    let repo = Repo::airflow(&[("dags/a.py", &review("a"))]);
    repo.clickshift(&["apply"]);
    assert!(repo.uses_plugin("dags/a.py"));
    let report = repo.check();
    let ids: Vec<_> = report["assumptions"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
    let assume = ids.iter().flat_map(|id| ["--assume", id]);
    assert_eq!(repo.clickshift(&["apply"].into_iter().chain(assume).collect::<Vec<_>>()).code, 0);
    assert!(repo.git(&["show", "HEAD:clickshift.toml"]).starts_with("format = 1\n"));
    assert!(repo.git(&["log"]).contains(&format!("Clickshift-Assumes: {}", ids[0])));

    repo.write("dags/a.py", review("a"));
    repo.clickshift(&["apply", "--no-commit"]);
    assert!(!repo.uses_plugin("dags/a.py"));
}

#[test]
fn a_skip_survives_moved_lines_and_keeps_the_connection_and_the_plugin() {
    let repo = Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/b.py", &safe("a"))]);
    assert_eq!(repo.clickshift(&["skip", "dags/a.py:3", "--reason", "retired in May"]).code, 0);
    repo.write("dags/a.py", format!("# moved\n\n{}", safe("a").replace(", ", ",\n    ")));
    assert_eq!(open_paths(&repo), ["dags/b.py", "requirements.txt"]);
    assert!(repo.clickshift(&["report"]).stdout.contains("**skipped** retired in May"));

    repo.clickshift(&["apply", "--no-commit"]);
    assert!(repo.uses_plugin("dags/b.py"));
    repo.clickshift(&["apply", "--no-commit", "--split", "keep"]);
    assert!(repo.uses_plugin("dags/a.py") && repo.uses_plugin("requirements.txt") && !repo.uses_plugin("dags/b.py"));
    assert_eq!(repo.state_of_step(12), "blocked");

    repo.clickshift(&["reopen", "dags/a.py:5"]);
    assert_eq!(open_paths(&repo), ["dags/a.py", "requirements.txt"]);
}

#[test]
fn a_comment_skips_a_use() {
    let source = format!("{}  # clickshift: ignore\n", safe("a").trim_end());
    let repo = Repo::airflow(&[("dags/a.py", &source)]);
    assert_eq!(open_paths(&repo), ["requirements.txt"]);
    repo.clickshift(&["apply", "--review"]);
    assert_eq!(repo.read("dags/a.py"), source);
}

#[test]
fn only_what_cannot_be_computed_can_be_confirmed() {
    let mention = "NAME = \"airflow_clickhouse_plugin.hooks.clickhouse\"\n";
    let repo = Repo::airflow(&[("dags/a.py", &safe("a")), ("dags/b.py", mention)]);
    let confirm = |what| repo.clickshift(&["confirm", what, "--reason", "checked"]).code;
    assert_eq!(["dags/a.py:3", "step:4", "dags/a.py:2", "connection:z"].map(confirm), [2; 4]);
    assert_eq!(["dags/b.py:1", "step:2", "connection:a"].map(confirm), [0; 3]);
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert!(repo.clickshift(&["check"]).stdout.contains("12 of 12 steps done"));
}

#[test]
fn a_person_may_overrule_a_test_that_failed_from_this_machine() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || server.incoming().for_each(drop));
    let repo = Repo::airflow(&[(".env", &format!("AIRFLOW_CONN_A=clickhouse://127.0.0.1:{port}\n"))]);
    assert_eq!(repo.clickshift(&["connections", "test"]).code, 1);
    assert_eq!(repo.state_of_step(2), "todo");
    repo.clickshift(&["confirm", "step:2", "--reason", "reached from a worker"]);
    assert_eq!(repo.state_of_step(2), "done");
}

#[test]
fn excluded_files_play_no_part() {
    let repo = Repo::airflow(&[
        ("clickshift.toml", "format = 1\nexclude = [\"archive\"]\n"),
        ("dags/a.py", &safe("a")),
        ("dags/archive/b.py", &manual("a")),
    ]);
    assert_eq!(repo.clickshift(&["apply"]).code, 0);
    assert!(!repo.uses_plugin("dags/a.py") && repo.uses_plugin("dags/archive/b.py"));
}

#[test]
fn uncommitted_decisions_are_not_swept_into_a_commit() {
    let repo = Repo::airflow(&[("dags/a.py", &review("a"))]);
    repo.write("clickshift.toml", "# mine\nformat = 1\n");
    let run = repo.clickshift(&["apply", "--review"]);
    assert!(run.code == 0 && run.stdout.contains("left for you to commit"), "{run:?}");
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? clickshift.toml\n");
    assert!(repo.read("clickshift.toml").starts_with("# mine\n") && repo.read("clickshift.toml").contains("[assumed]"));
}

#[test]
fn the_skips_of_two_branches_merge() {
    let repo = Repo::airflow(&[("a.py", &manual("a")), ("m.py", &manual("a")), ("z.py", &manual("a"))]);
    for (branch, start, place) in [("base", "main", "m.py:4"), ("one", "base", "a.py:4"), ("two", "base", "z.py:4")] {
        repo.git(&["switch", "-qc", branch, start]);
        repo.clickshift(&["skip", place, "--reason", branch]);
        repo.git(&["add", "-A"]);
        repo.git(&["commit", "-qm", "Skip"]);
    }
    repo.git(&["merge", "-q", "--no-edit", "one"]);
    assert_eq!(open_paths(&repo), ["requirements.txt"]);
}

#[test]
fn reopen_does_not_claim_what_it_cannot_do() {
    let repo = Repo::airflow(&[("a.py", &safe("a").replace(")\n", ")  # clickshift: ignore\n")), ("b.py", &safe("b"))]);
    for (place, cause) in [("a.py:3", "delete the `clickshift: ignore` comment"), ("b.py:3", "neither skipped nor")] {
        let run = repo.clickshift(&["reopen", place]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_topic_answers_all_its_questions_and_one_of_the_first_release_is_still_taken() {
    let dag = safe("a").replace("OPTIMIZE TABLE t", "DELETE FROM t WHERE a = '{{ params.a }}'");
    let repo = Repo::airflow(&[("dags/a.py", &dag), ("dags/b.py", &dag)]);
    assert_eq!(repo.clickshift(&["apply", "--assume", "no-double-percent"]).code, 0);
    assert!(repo.read("dags/a.py").starts_with("from clickhouse_calls"));
    assert_eq!(repo.clickshift(&["apply", "--assume", "killed-write"]).code, 2);
    assert_eq!(repo.clickshift(&["apply", "--assume", "percent"]).code, 0);
    assert_eq!(repo.git(&["ls-files", "dags"]), "dags/a.py\ndags/b.py\n");
    assert!(repo.read("clickshift.toml").contains("\"percent:dags/b.py:params.a\""));
}
