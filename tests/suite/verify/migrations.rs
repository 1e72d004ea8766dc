//! Our own migrations pass, and a plain call that does not can be sent back.

use super::*;

#[test]
fn every_task_of_the_demo_does_the_same() {
    let repo = Repo::copy_of("assets/demo").committed();
    assert!(repo.clickshift(&["apply", "--review"]).code < 2);
    for airflow in VERSIONS {
        let run = verify(&repo, airflow, &[]);
        assert_eq!(run.json()["counts"], serde_json::json!({"same": 10, "different": 0, "not_compared": 0}), "{run:?}");
        assert_eq!((run.code, run.json()["still_on_plugin"].as_u64()), (0, Some(0)));
    }
}

#[test]
fn only_the_plain_call_that_differs_goes_back_to_the_bridge() {
    let code = "from airflow import DAG\n\
        from airflow_clickhouse_plugin.operators.clickhouse import ClickHouseOperator\n\n\
        with DAG('a', params={'odd': '5%%', 'even': '5'}):\n    \
            ClickHouseOperator(task_id='odd', sql=\"INSERT INTO t SELECT '{{ params.odd }}'\")\n    \
            ClickHouseOperator(task_id='even', sql=\"INSERT INTO u SELECT '{{ params.even }}'\")\n";
    let ddl = "CREATE TABLE t (s String) ENGINE = Memory; CREATE TABLE u AS t";
    let repo = Repo::with(&[("dags/a.py", code), ("ddl.sql", ddl)]).committed();
    repo.clickshift(&["apply", "--plain"]);
    assert_outcomes(&verify(&repo, "2", &[]), &[("odd", "different", "table default.t"), ("even", "same", "")]);
    let sent = repo.clickshift(&["verify", "--send-back"]);
    let now = repo.read("dags/a.py");
    assert!(now.contains("# clickshift: bridge\n    ClickHouseOperator(task_id='odd'"), "{sent:?}\n{now}");
    assert!(now.contains("SQLExecuteQueryOperator(\n        task_id='even'"), "{now}");
    repo.clickshift(&["apply", "--plain", "--no-commit"]);
    assert_eq!(repo.read("dags/a.py"), now);
    assert_eq!(verify(&repo, "2", &[]).code, 0);
}

#[test]
fn mapped_groups_and_both_arms_of_a_branch_are_compared() {
    let lines = [
        "from airflow.decorators import task_group",
        "store = task(task_id='store')(lambda n: Hook().execute(f'INSERT INTO t SELECT {n}'))",
        "task_group(group_id='each')(lambda n: store(n)).expand(n=[1, 2])",
        "task.branch(task_id='choose')(lambda: 'left')() >> [Old(task_id=arm, sql='SELECT 1') for arm in ('left', 'right')]",
    ];
    let repo = Repo::with(&[("dags/a.py", &dag("a", &lines)), ("t.sql", "CREATE TABLE t (n UInt8) ENGINE = Log")]);
    let repo = repo.committed();
    repo.write("dags/a.py", repo.read("dags/a.py").replace("{n}", "{min(n, 1)}"));
    for airflow in VERSIONS {
        let expected = [("each.store", "different", "table default.t"), ("left", "same", ""), ("right", "same", "")];
        assert_outcomes(&verify(&repo, airflow, &[]), &expected);
    }
}

#[test]
fn a_twin_connection_is_no_difference() {
    let tasks = [
        "Old(task_id='moves', clickhouse_conn_id='dwh', sql='SELECT 1')",
        "Old(task_id='rows', clickhouse_conn_id='dwh', sql='INSERT INTO t VALUES', parameters=[{'b': 1, 'a': 'x'}, {'a': 'y', 'b': 2}])",
    ];
    let stays = dag("stays", &["Old(task_id='a', clickhouse_conn_id='dwh', sql='SELECT 1')"]);
    let repo = Repo::with(&[
        ("dags/moves.py", &dag("moves", &tasks)),
        ("dags/stays.py", &stays),
        ("t.sql", "CREATE TABLE t (a String, b UInt8) ENGINE = Memory"),
    ])
    .committed();
    repo.clickshift(&["apply", "--review", "--split", "twin", "--only", "dags/moves.py"]);
    assert!(!repo.read("dags/moves.py").contains("'dwh'"), "{}", repo.read("dags/moves.py"));
    let run = verify(&repo, "2", &[]);
    assert_eq!((run.code, run.json()["counts"]["same"].as_u64()), (0, Some(3)), "{run:?}");
}

#[test]
fn the_result_that_the_first_release_stored_is_still_reported() {
    let repo = Repo::airflow(&[]);
    let stored = std::fs::read_to_string(crate::support::repo::project_path("tests/released/verify.json")).unwrap();
    repo.write(".git/clickshift/verify.json", stored.replace("ROOT", repo.path().to_str().unwrap()));
    let report = repo.clickshift(&["report"]).stdout;
    assert!(report.contains("5 same, 2 different, 2 not compared") && report.contains("sum_up"), "{report}");
}
