//! For each rule, code that looks like its subject and is not.

use super::{HOOK, Scanned};

pub const FIXTURES: &[(&str, &str)] = &[
    (
        "import",
        "# from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\nimport airflow_clickhouse_plugin_tools\n",
    ),
    ("hook", "def own():\n    from mine import ClickHouseHook\n    ClickHouseHook('a', 'b').execute('SELECT 1')\n"),
    (
        "hook-call",
        "def reuse():\n    hook = PostgresHook()\n    hook.execute('SELECT 1')\n    cursor.execute('SELECT 1')\n",
    ),
    (
        "hook-insert",
        "def local(hook):\n    hook.execute('INSERT INTO t VALUES', rows)\nlocal(sqlite3.connect(':memory:'))\n",
    ),
    (
        "raw-client",
        "from clickhouse_driver import Client\nClient('host').execute('SELECT 1')\nMySqlHook().get_conn().disconnect()\n",
    ),
    ("operator", "from mine import ClickHouseOperator\nClickHouseOperator(task_id='a', clickhouse_conn_id='b')\n"),
    ("operator-insert", "SQLExecuteQueryOperator(task_id='a', sql='INSERT INTO t VALUES (%s)', parameters=[1])\n"),
    ("database", "SQLExecuteQueryOperator(task_id='a', conn_id='postgres', database='sales')\n"),
    ("settings", "Client('host').execute('SELECT 1', settings={'use_numpy': True})\n"),
    ("long-statement", "Client('host').execute(\"INSERT INTO t SELECT * FROM s3('a')\")\n"),
    ("sensor", "OtherSensor(task_id='a', is_success=lambda rows: rows[0][0])\n"),
    ("driver-argument", "client.execute('SELECT 1', with_column_types=True, types_check=True)\n"),
    ("xcom", "def read(ti):\n    return ti.xcom_pull(task_ids='a')[0][0]\n"),
    (
        "subclass",
        "class Mine(BaseOperator):\n    def execute(self, context):\n        return self._hook_execute(self._sql)\n",
    ),
    ("hook-escapes", "library.load(PostgresHook())\n"),
    ("type-alias", "ExecuteReturnT = list\ndef rows() -> ExecuteReturnT: ...\n"),
    (
        "exception",
        "from clickhouse_driver import Client, errors\ntry:\n    Client('host').execute('SELECT 1')\nexcept errors.ServerException:\n    pass\n",
    ),
];

#[test]
fn lookalikes_stay_as_they_are_beside_a_real_use() {
    for (rule, lookalike) in FIXTURES {
        let scanned =
            Scanned::source(&format!("{HOOK}hook = ClickHouseHook()\nhook.execute('SYSTEM FLUSH LOGS')\n{lookalike}"));
        assert!(
            scanned.after["dags/dag.py"].ends_with(&format!("hook.run('SYSTEM FLUSH LOGS')\n{lookalike}")),
            "{rule}: {:?}",
            scanned.after
        );
        assert!(scanned.uses.iter().all(|found| found.line <= 3), "{rule}: {:?}", scanned.uses);
    }
}
