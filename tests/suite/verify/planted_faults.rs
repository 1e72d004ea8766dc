use super::*;

const OLD: &str = "a = Old(task_id='a', clickhouse_conn_id='dwh', database='sales', settings={'max_threads': 2}, \
                   sql=\"SELECT '{{ ds }} 100%%'\"); a >> Old(task_id='b', sql='SELECT %(n)s', parameters={'n': 1})";
const NEW: &str = "a = New(task_id='a', conn_id='dwh', hook_params={'database': 'sales', 'session_settings': \
                   {'max_threads': 2}}, sql=\"SELECT '{{ ds }} 100%%%%'\"); \
                   a >> New(task_id='b', conn_id='clickhouse_default', sql='SELECT %(n)s', parameters={'n': 1})";

/// A name, an edit of the faithful migration, and what must be said about it.
const FAULTS: [(&str, &str, &str, &str); 10] = [
    (
        "database",
        "hook_params={'database': 'sales', ",
        "database='sales', hook_params={",
        r#""database","before":"sales""#,
    ),
    ("setting", "{'max_threads': 2}", "{}", r#""setting max_threads","before":"2","after":"(none)""#),
    ("connection", "'dwh'", "'other'", r#""connection","before":"dwh","after":"other""#),
    ("no_connection", "conn_id='clickhouse_default', ", "", r#""outcome":"different""#),
    ("percent", "%%%%", "%%", r#""before":"SELECT '2025-01-15 100%%'","after":"SELECT '2025-01-15 100%'""#),
    ("parameter", "{'n': 1}", "{'n': '1'}", r#""before":"SELECT 1","after":"SELECT '1'""#),
    ("dropped_task", "; a >> New", " # ", r#""task","before":"present","after":"missing""#),
    ("edge", "a >> ", "", r#""upstream tasks","before":"a""#),
    ("trigger_rule", "task_id='b'", "task_id='b', trigger_rule='all_done'", r#""trigger rule""#),
    ("broken_import", "a = New", "import absent; a = New", "No module named 'absent'"),
];

#[test]
fn each_fault_of_a_hand_migration_is_caught() {
    let write = |repo: &Repo, name: &str, line: &str| repo.write(&format!("dags/{name}.py"), dag(name, &[line]));
    let repo = Repo::with(&[]);
    FAULTS.iter().map(|(name, ..)| *name).chain(["faithful"]).for_each(|name| write(&repo, name, OLD));
    let repo = repo.committed();
    write(&repo, "faithful", NEW);
    FAULTS.iter().for_each(|(name, from, to, _)| write(&repo, name, &NEW.replace(from, to)));
    for airflow in VERSIONS {
        let run = verify(&repo, airflow, &[]);
        assert_eq!(run.code, 1, "{run:?}");
        assert_eq!(results_of(&run.json(), "dags/faithful.py").matches(r#""outcome":"same""#).count(), 2, "{run:?}");
        for (name, _, _, expected) in FAULTS {
            let results = results_of(&run.json(), &format!("dags/{name}.py"));
            assert!(
                results.contains(expected) && results.contains("different"),
                "Airflow {airflow}, {name}: {results}"
            );
        }
    }
    let report = repo.clickshift(&["report"]).stdout;
    assert!(report.contains("10 different") && report.contains("dags/percent.py"), "{report}");
    write(&repo, "faithful", OLD);
    assert!(repo.clickshift(&["report"]).stdout.contains("The code has changed since"));
}

#[test]
fn what_was_not_supplied_is_never_called_equal_and_secrets_are_masked() {
    let tasks = [
        "Old(task_id='variable', sql='SELECT {{ var.value.get(\"limit\", 1) }}')",
        "Old(task_id='xcom', sql='SELECT {{ ti.xcom_pull(task_ids=\"count\") }}')",
        "Old(task_id='secret', sql=\"SELECT 1, '{{ var.json.api.token }}' FROM s3('u', 'k', 'hunter2')\")",
    ];
    let repo = Repo::with(&[("dags/a.py", &dag("a", &tasks))]).committed();
    repo.write("dags/a.py", dag("a", &tasks).replace("SELECT 1,", "SELECT 2,"));
    repo.write("variables.json", r#"{"limit": "5", "api": {"token": "opensesame"}}"#);
    repo.write("xcoms.json", r#"{"count": 3}"#);
    for airflow in VERSIONS {
        let bare = verify(&repo, airflow, &[]);
        assert_eq!((bare.code, bare.json()["counts"]["not_compared"].as_u64()), (1, Some(3)), "{bare:?}");
        assert!(bare.stdout.contains("needs the Variable limit") && bare.stdout.contains("needs the XCom count"));

        let supplied = verify(&repo, airflow, &["--variables", "variables.json", "--xcoms", "xcoms.json"]);
        assert_eq!(supplied.json()["counts"], serde_json::json!({"same": 2, "different": 1, "not_compared": 0}));
        let everything = supplied.stdout + &supplied.stderr + &repo.read(".git/clickshift/verify.json");
        assert!(everything.contains("SELECT 2, '***'") && !everything.contains("hunter2"), "{everything}");
    }
}
