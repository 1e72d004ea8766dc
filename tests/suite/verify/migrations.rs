//! Our own migrations pass.

use super::*;

fn assert_verified(repo: &Repo, options: &[&str]) {
    let applied = repo.clickshift(&["apply", "--review", "--split", "keep", "--airflow", "2.11"]);
    assert!(applied.code < 2, "{applied:?}");
    for airflow in VERSIONS {
        let run = verify(repo, airflow, options);
        let count = |name: &str| run.json()["counts"][name].as_u64().unwrap();
        assert!(run.code == 0 && count("same") >= 4 * count("not_compared"), "{}{}", run.stdout, run.stderr);
        assert_eq!(run.json()["still_on_plugin"], 0);
    }
}

#[test]
fn the_operator_sensor_and_wrapper_cases_send_the_same() {
    let repo = Repo::copy_of("tests/cases");
    for entry in std::fs::read_dir(repo.path()).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        if !["operator_", "sensor_", "wrapper_"]
            .iter()
            .any(|kind| entry.file_name().to_string_lossy().starts_with(kind))
        {
            std::fs::remove_dir_all(entry.path()).unwrap();
        }
    }
    assert_verified(&repo.committed(), &[]);
}

#[test]
fn the_demo_sends_the_same() {
    let repo = Repo::copy_of("assets/demo").committed();
    repo.write(".git/xcoms.json", r#"{"fetch_rates": [["2025-01-15", "USD", 1.08]]}"#);
    assert_verified(&repo, &["--xcoms", ".git/xcoms.json"]);
}

#[test]
fn a_twin_connection_is_no_difference() {
    let tasks = [
        "Old(task_id='moves', clickhouse_conn_id='dwh', sql='SELECT 1')",
        "Old(task_id='rows', clickhouse_conn_id='dwh', sql='INSERT INTO t VALUES', parameters=[{'b': 1, 'a': 'x'}, {'a': 'y', 'b': 2}])",
    ];
    let stays = dag("stays", &["Old(task_id='a', clickhouse_conn_id='dwh', sql='SELECT 1')"]);
    let repo = Repo::with(&[("dags/moves.py", &dag("moves", &tasks)), ("dags/stays.py", &stays)]).committed();
    repo.clickshift(&["apply", "--review", "--split", "twin", "--only", "dags/moves.py"]);
    assert!(!repo.read("dags/moves.py").contains("'dwh'"), "{}", repo.read("dags/moves.py"));
    let run = verify(&repo, "2", &[]);
    assert_eq!((run.code, run.json()["counts"]["same"].as_u64()), (0, Some(3)), "{run:?}");
}
