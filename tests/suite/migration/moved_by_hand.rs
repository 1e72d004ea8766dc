//! `check` as a guard in CI, over code that is on the provider already.

use crate::support::repo::Repo;

const IMPORTS: &str = "\
from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Task

";

fn repo(code: &str) -> Repo {
    Repo::with(&[
        ("requirements.txt", "apache-airflow==2.11.2\napache-airflow-providers-clickhousedb\n"),
        ("airflow.env", "AIRFLOW_CONN_DWH=clickhouse://db:8123\nAIRFLOW_CONN_PG=postgres://db\n"),
        ("dags/a.py", &format!("{IMPORTS}{code}\n")),
    ])
    .committed()
}

#[test]
fn code_that_is_right_passes() {
    for code in [
        "Task(task_id='a', conn_id='pg', database='sales')",
        "Task(task_id='a', conn_id='dwh', database=None, hook_params={'database': 'sales'})",
        "ClickHouseHook().get_conn().cursor().execute('SELECT 1')",
        "ClickHouseHook(database='a').run('SELECT %(a)s', parameters={'a': 1})",
        "Task(task_id='a', conn_id='dwh').execute({})",
    ] {
        let run = repo(code).clickshift(&["check"]);
        assert_eq!(run.code, 0, "{code}: {run:?}");
    }
}

#[test]
fn each_trap_fails_the_check_and_its_fix_passes() {
    for (before, after) in [
        ("ClickHouseHook().execute('OPTIMIZE TABLE t')", "ClickHouseHook().run('OPTIMIZE TABLE t')"),
        (
            "def f(hook: ClickHouseHook, a):\n    print(hook.execute('SELECT %(a)s', a))",
            "def f(hook: ClickHouseHook, a):\n    print(hook.get_records('SELECT %(a)s', parameters=a))",
        ),
        (
            "class A:\n    def a(self):\n        self.h = ClickHouseHook(schema='s')\n    def b(self):\n        self.h.execute(Q)",
            "class A:\n    def a(self):\n        self.h = ClickHouseHook(database='s')\n    def b(self):\n        self.h.run(Q)",
        ),
        ("Task(conn_id='dwh', database='s')", "Task(conn_id='dwh', hook_params={'database': 's'})"),
        ("Task(conn_id='dwh', hook_params={'schema': 's'})", "Task(conn_id='dwh', hook_params={'database': 's'})"),
        (
            "Task(clickhouse_conn_id='x', settings=S, hook_params={'database': 's'})",
            "Task(conn_id='x', hook_params={'database': 's', 'session_settings': S})",
        ),
    ] {
        let repo = repo(before);
        assert_eq!(repo.clickshift(&["check"]).code, 1, "{before}");
        assert_eq!((repo.clickshift(&["apply"]).code, repo.subjects().len()), (1, 0), "{before}");
        assert_eq!(repo.clickshift(&["apply", "--review"]).code, 0, "{before}");
        assert_eq!(repo.read("dags/a.py"), format!("{IMPORTS}{after}\n"));
        assert_eq!(
            (repo.clickshift(&["check"]).code, &*repo.subjects()[0]),
            (0, "Mend ClickHouse code that was moved by hand")
        );
    }
}

#[test]
fn a_trap_with_no_sure_fix_has_a_recipe() {
    for (code, recipe) in [
        ("ClickHouseHook().execute('INSERT INTO t VALUES', rows)", "bulk_insert_rows"),
        ("ClickHouseHook().get_conn().execute('SELECT 1')", "get_client()"),
        ("Task(conn_id='clickhouse_elsewhere', database='s', hook_params=shared)", "hook_params"),
    ] {
        let found = &repo(code).check()["uses"][0];
        assert!(found["verdict"] == "manual" && found["recipe"].as_str().unwrap().contains(recipe), "{found}");
    }
}
