//! What must not be called safe, and what must be followed.

use clickshift::uses::Risk;

use super::{HOOK, OPERATOR, SENSOR, Scanned};
use crate::support::repo::Repo;

pub fn assert_verdicts(risk: Risk, table: &[(&str, &str, &str)]) {
    for (rule, import, code) in table {
        let scanned = Scanned::source(&format!("{import}{code}\n"));
        assert_eq!(scanned.riskiest(), (risk, *rule), "{code}\n{:#?}", scanned.uses);
    }
}

#[test]
fn what_has_no_faithful_rewrite_is_manual() {
    assert_verdicts(
        Risk::Manual,
        &[
            ("hook", HOOK, "ClickHouseHook('warehouse')"),
            ("unreadable", "# comment\r", HOOK),
            (
                "operator",
                OPERATOR,
                "with DAG('d') as dag:\n    dag.default_args.update(database='a')\n    ClickHouseOperator(task_id='a', sql='SELECT 1')",
            ),
            (
                "operator",
                OPERATOR,
                "@task_group\ndef group():\n    ClickHouseOperator(task_id='a', sql='SELECT 1')\ngroup.override(default_args={'database': 'a'})()",
            ),
            (
                "unexplained",
                OPERATOR,
                "ClickHouseOperator(task_id='a', sql='SELECT 1')\nfor task in dag.tasks:\n    task._database = 'a'",
            ),
            ("unexplained", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT 1 FROM {{ task._database }}.t')"),
            (
                "unexplained",
                OPERATOR,
                "ClickHouseOperator(task_id='a', sql='SELECT 1')\nprint(task.task_type == 'ClickHouseOperator')",
            ),
            (
                "hook-call",
                HOOK,
                "try:\n    ClickHouseHook().execute('SELECT 1')\nexcept Exception as error:\n    print(error.message)",
            ),
            ("import", "@task.virtualenv\ndef run():\n    ", &format!("{HOOK}    ClickHouseHook()")),
            (
                "driver-connection",
                HOOK,
                "ClickHouseHook()\nBashOperator(bash_command='client --port {{ conn.clickhouse_default.port }}')",
            ),
            (
                "sensor",
                SENSOR,
                "with DAG('d', default_args={'fail_on_empty': True}):\n    ClickHouseSensor(task_id='a', sql='SELECT 1')",
            ),
            ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT a, count() FROM t GROUP BY a WITH TOTALS'))"),
            ("hook-call", HOOK, "print(ClickHouseHook().execute('CHECK TABLE t'))"),
            ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT 1', settings={'use_numpy': True}))"),
            ("hook-call", HOOK, "ClickHouseHook().execute(*arguments)"),
            ("hook-call", HOOK, "run = ClickHouseHook().execute"),
            ("hook-call", HOOK, "hook = ClickHouseHook() if fast else PostgresHook()\nhook.execute('SELECT 1')"),
            (
                "hook-call",
                HOOK,
                "def run(db):\n    db.execute('SELECT 1')\nrun(ClickHouseHook())\nrun(sqlite3.connect(''))",
            ),
            (
                "hook-call",
                HOOK,
                "hook = Other()\nfor _ in range(2):\n    hook.execute('SELECT 1')\n    hook = ClickHouseHook()",
            ),
            ("hook-insert", HOOK, "ClickHouseHook().execute(\"INSERT INTO FUNCTION file('a') VALUES\", [(1,)])"),
            ("hook-escapes", HOOK, "library.load(ClickHouseHook())"),
            ("hook-escapes", HOOK, "hasattr(ClickHouseHook(), 'execute')"),
            ("hook-escapes", HOOK, "registry.hook = ClickHouseHook()"),
            ("hook-escapes", HOOK, "hooks = []\nhooks.append(ClickHouseHook())"),
            ("hook-escapes", HOOK, "def opened():\n    yield ClickHouseHook()"),
            (
                "hook-escapes",
                HOOK,
                "def run(**kwargs):\n    kwargs['hook'].execute('SELECT 1')\nrun(hook=ClickHouseHook())",
            ),
            ("raw-client", HOOK, "print(ClickHouseHook().get_conn().last_query)"),
            ("subclass", HOOK, "class Mine(ClickHouseHook):\n    def execute(self, sql): ..."),
            ("unexplained", OPERATOR, "CLASSES = {'clickhouse': ClickHouseOperator}"),
            ("unexplained", "", "import_module('airflow_clickhouse_plugin.hooks.clickhouse')"),
            (
                "unexplained",
                "",
                "from airflow_clickhouse_plugin.hooks.clickhouse import conn_to_kwargs\nconn_to_kwargs(a, b)",
            ),
            ("mock-target", "", "mock.patch('airflow_clickhouse_plugin.hooks.clickhouse.ClickHouseHook.execute')"),
            ("import", "try:\n    ", &format!("{HOOK}except ImportError:\n    ClickHouseHook = None")),
            ("import", HOOK, "__all__ = ('ClickHouseHook',)"),
            ("hook", HOOK, "ClickHouseHook()\ndef broken(:"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', **load_config())"),
            ("operator", OPERATOR, "def make(**kwargs):\n    return ClickHouseOperator(**kwargs)"),
            (
                "operator",
                OPERATOR,
                "@task\ndef names():\n    return ['a']\nClickHouseOperator.partial(task_id='a', sql='SELECT 1').expand(database=names())",
            ),
            ("operator", OPERATOR, "ClickHouseOperator.partial(task_id='a').expand_kwargs(jobs)"),
            (
                "operator",
                OPERATOR,
                "SHARED = {'database': 'a'}\nOther(**SHARED)\nClickHouseOperator(task_id='a', sql='SELECT 1', **SHARED)",
            ),
            (
                "operator",
                OPERATOR,
                "SHARED = {'database': 'a'}\nClickHouseOperator(task_id='a', sql='SELECT 1', settings={'max_threads': 1}, **SHARED)",
            ),
            (
                "operator",
                OPERATOR,
                "shared = {}\nif test:\n    shared['database'] = 'a'\nClickHouseOperator(task_id='a', sql='SELECT 1', **shared)",
            ),
            ("operator", OPERATOR, "task = ClickHouseOperator(task_id='a', sql='SELECT 1')\ntask.database = 'b'"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT a FROM t GROUP BY a WITH TOTALS')"),
            (
                "subclass",
                OPERATOR,
                "class Mine(ClickHouseOperator):\n    def execute(self, context):\n        return self._settings",
            ),
            ("subclass", OPERATOR, "class Mine(ClickHouseOperator):\n    template_fields = ('_sql', 'table')"),
            ("sensor", SENSOR, "ClickHouseSensor(task_id='a', sql='wait.sql', is_success=lambda rows: len(rows) > 1)"),
            (
                "exception",
                HOOK,
                "from clickhouse_driver.errors import ServerException\ntry:\n    ClickHouseHook().execute('SELECT 1')\nexcept ServerException as error:\n    print(error.message)",
            ),
            (
                "exception",
                HOOK,
                "from clickhouse_driver.errors import ServerException\n@retry(ServerException)\ndef run():\n    ClickHouseHook().execute('SELECT 1')",
            ),
            (
                "driver-connection",
                HOOK,
                "from clickhouse_driver import Client\nClickHouseHook()\nClient(port=BaseHook.get_connection('clickhouse_default').port)",
            ),
        ],
    );
}

#[test]
fn what_the_source_cannot_settle_is_asked() {
    assert_verdicts(
        Risk::Review,
        &[
            ("hook", HOOK, "def connect():\n    return ClickHouseHook()"),
            ("hook-call", HOOK, "print(ClickHouseHook().execute(Variable.get('sql')))"),
            ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT 1', settings=load()))"),
            ("hook-call", HOOK, "def run():\n    ClickHouseHook().get_conn().execute('SET max_threads = 1')"),
            ("raw-client", HOOK, "client = ClickHouseHook().get_conn()"),
            ("hook-call", HOOK, "def run(db):\n    db.execute('SELECT 1')\nrun(ClickHouseHook())\nregister(run)"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql=f\"INSERT INTO t VALUES ('{name}')\")"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='INSERT INTO t VALUES' + values)"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='INSERT INTO t VALUES {{ params.rows }}')"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='missing.sql')"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT 1', settings={'max_thraeds': 1})"),
            (
                "operator",
                OPERATOR,
                "with DAG('d', default_args=load()):\n    ClickHouseOperator(task_id='a', sql='SELECT 1')",
            ),
        ],
    );
}

#[test]
fn each_call_is_the_plainest_that_is_faithful() {
    let ddl = "DDL = '''CREATE TABLE shop.t (id UInt8, code FixedString(2), name String) ENGINE = Memory'''\n";
    for (code, expected) in [
        ("hook.execute(f'TRUNCATE TABLE {database}.{table}')", "hook.run("),
        ("for table in ('a', 'b'):\n    hook.execute(\"DELETE FROM t WHERE name = '{}'\".format(table))", "hook.run("),
        ("hook.execute('INSERT INTO t VALUES' + values)", "hook.get_client().command("),
        (
            "sql = 'INSERT INTO t VALUES '\nfor row in rows:\n    sql += str(row)\nhook.execute(sql)",
            "hook.get_client().command(",
        ),
        (
            "hook.execute('INSERT INTO t VALUES (%(id)s)', {'id': 1})",
            "hook.run('INSERT INTO t VALUES (%(id)s)', parameters={",
        ),
        ("hook.execute('DROP TABLE t ON CLUSTER c')", "run_sql(hook, "),
        ("print(hook.execute('SELECT max(id) FROM t'))", "hook.get_records("),
        ("print(hook.execute('SELECT max(id) FROM other.t'))", "run_sql(hook, "),
        ("print(hook.execute('SELECT code FROM t'))", "run_sql(hook, "),
        ("print(hook.execute('SELECT * FROM t'))", "run_sql(hook, "),
        ("print(hook.execute('SELECT code AS id, max(id) FROM t'))", "run_sql(hook, "),
        ("def called_from_elsewhere():\n    return hook.execute('SELECT count() FROM t')", "hook.get_records("),
        ("def annotated(other: 'ClickHouseHook'):\n    other.execute('DROP TABLE t')", "other.run("),
        (
            "class Job:\n    hook = hook\n    def run(self):\n        self.hook.execute('DROP TABLE t')",
            "self.hook.run(",
        ),
        ("def start():\n    global late\n    late = hook\ndef stop():\n    late.execute('DROP TABLE t')", "late.run("),
        ("for each in [hook]:\n    each.execute('DROP TABLE t')", "each.run("),
        ("hooks = {'a': hook}\nhooks['a'].execute('DROP TABLE t')", "hooks['a'].run("),
        (
            "rows = [(1,)]\nrows.append((datetime.now(),))\nhook.execute('INSERT INTO t VALUES', rows)",
            "insert_rows(hook, ",
        ),
        ("def run_sql(): ...\nprint(hook.execute('SELECT * FROM t'))", "clickhouse_run_sql(hook, "),
        ("def generic[T = int](): ...\nhook.execute('DROP TABLE t')", "hook.run("),
    ] {
        let scanned = Scanned::source(&format!("{HOOK}{ddl}hook = ClickHouseHook()\n{code}\n"));
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{code}\n{:#?}", scanned.uses);
        assert!(scanned.after["dags/dag.py"].contains(expected), "{}", scanned.after["dags/dag.py"]);
    }
}

#[test]
fn cycles_and_deep_nesting_end_quickly_and_lose_no_use() {
    let repo = Repo::with(&[
        ("a.py", &format!("{HOOK}from b import *\nhook = again(ClickHouseHook())\n")),
        ("b.py", "from a import *\ndef again(x):\n    return again(x) if x else x\nhook.execute('DROP TABLE t')\n"),
        ("deep.py", &format!("{HOOK}x = {}1{}\n", "[".repeat(50_000), "]".repeat(50_000))),
        ("long.py", &format!("{HOOK}ClickHouseHook().execute('SELECT 1'{})\n", " + ' '".repeat(1500))),
    ]);
    repo.write("latin.py", [HOOK.as_bytes(), b"# caf\xe9\n"].concat());
    let uses = repo.clickshift(&["check", "--format", "json"]).json()["uses"].as_array().unwrap().clone();
    for (path, line) in [("a.py", 3), ("b.py", 4), ("deep.py", 1), ("long.py", 2), ("latin.py", 1)] {
        assert!(uses.iter().any(|found| found["path"] == path && found["line"] == line), "{path}: {uses:#?}");
    }
}
