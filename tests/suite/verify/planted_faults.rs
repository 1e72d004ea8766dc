//! Faults of a migration by hand are caught, and noise is not.

use super::*;

const DDL: &str = "CREATE TABLE a.t (id UInt8, at DateTime) ENGINE = Memory; CREATE TABLE b.t AS a.t;
                   CREATE TABLE a.noise (id UUID, at DateTime DEFAULT now(), n UInt64, kept UInt8) ENGINE = Memory";
const SHARED: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n\
                      def hook(): return ClickHouseHook(database='a')\n";
const NOISE: &str = "Hook().execute(f\"INSERT INTO a.noise (id, n, kept) SELECT '{uuid.uuid4()}', rand64(), 1\") or str(datetime.datetime.now())";

#[test]
fn each_fault_is_caught_and_the_clock_is_none() {
    let insert = "Hook().execute('INSERT INTO a.t VALUES', [(1, datetime.datetime(2025, 1, 1, 9)), (2, datetime.datetime(2025, 1, 1, 10))])";
    // A task, its line, an edit of that, and what must be said.
    let faults = [
        (
            "database",
            python_task("database", "__import__('shared').hook().execute('INSERT INTO t (id) VALUES', [(1,)])"),
            "",
            "",
            "table b.t",
        ),
        ("row", python_task("row", insert), "10))]", "10))][:1]", "2\\t2025-01-01 10:00:00"),
        ("time", python_task("time", insert), "9))", "9).astimezone())", "1\\t2025-01-01 00:00:00"),
        (
            "clock",
            python_task("clock", "Hook().execute('SELECT 2') and str(datetime.datetime.now())"),
            "now()",
            "utcnow()",
            "XCom",
        ),
        ("in_noise", python_task("in_noise", NOISE), "(), 1", "(), 2", "table a.noise"),
        (
            "setting",
            "Old(task_id='setting', sql='SELECT 2', settings={'max_threads': 2})".into(),
            "'max_threads': 2",
            "",
            "max_threads = 2",
        ),
        (
            "connection",
            "Old(task_id='connection', sql='SELECT 2', clickhouse_conn_id='dwh')".into(),
            "dwh",
            "other",
            "other",
        ),
        (
            "edge",
            "Old(task_id='up', sql='SELECT 2') >> Old(task_id='edge', sql='SELECT 2')".into(),
            " >>",
            ";",
            "upstream tasks",
        ),
        (
            "bound",
            "Old(task_id='bound', sql='SELECT 2, %(password)s', parameters={'password': 'hunter' + '3'})".into(),
            "2,",
            "3,",
            "SELECT 3, '***'",
        ),
        (
            "secret",
            "Old(task_id='secret', sql=\"SELECT 2, '{{ var.json.api.token }}'\")".into(),
            "2,",
            "3,",
            "SELECT 3",
        ),
    ];
    let repo = Repo::with(&[
        ("ddl.sql", DDL),
        ("dags/shared.py", SHARED),
        ("variables.json", r#"{"api": {"token": "opensesame"}}"#),
    ]);
    let write = |repo: &Repo, name: &str, line: &str| repo.write(&format!("dags/{name}.py"), dag(name, &[line]));
    faults.iter().for_each(|(name, line, ..)| write(&repo, name, line));
    write(&repo, "noise", &python_task("noise", NOISE));
    let repo = repo.committed();
    faults.iter().for_each(|(name, line, from, to, _)| write(&repo, name, &line.replacen(from, to, 1)));
    repo.write("dags/shared.py", SHARED.replace("'a'", "'b'"));
    let run = verify(&repo, "3", &["--variables", "variables.json", "--allow-partial"]);
    assert_outcomes(&run, &faults.each_ref().map(|(name, .., words)| (*name, "different", *words)));
    assert_outcomes(&run, &[("noise", "same", "")]);
    assert!(run.code == 1 && !run.stdout.contains("opensesame") && !run.stdout.contains("hunter3"), "{run:?}");
    let report = repo.clickshift(&["report"]).stdout;
    assert!(report.contains("10 different") && report.contains("dags/row.py"), "{report}");
    write(&repo, "noise", "pass");
    assert!(repo.clickshift(&["report"]).stdout.contains("The code has changed since"));
}
