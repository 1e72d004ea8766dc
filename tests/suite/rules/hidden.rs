//! Dependencies on the plugin that do not show where it is called.

use clickshift::uses::{ConnectionId, Risk};

use super::verdicts::assert_verdicts;
use super::{HOOK, OPERATOR, SENSOR, Scanned};

const BASE: &str = "from airflow_clickhouse_plugin.operators.clickhouse import BaseClickHouseOperator\n";
const DB_API: &str = "from airflow_clickhouse_plugin.hooks.clickhouse_dbapi import ClickHouseDbApiHook\n";
const WRAPPERS: &str = "from airflow_clickhouse_plugin.operators.clickhouse_dbapi import *\n";
const HOLDER: &str = "class Holder:\n    def __init__(self):\n        self.hook = ClickHouseHook()\n";

#[test]
fn a_hook_that_python_itself_hands_over_is_manual() {
    assert_verdicts(
        Risk::Manual,
        &[
            ("hook-escapes", HOOK, "class Opened:\n    def __enter__(self):\n        return ClickHouseHook()"),
            ("hook-call", HOOK, "hook: ClickHouseHook = library.connect()\nhook.execute('DROP TABLE t')"),
            (
                "hook-escapes",
                HOOK,
                "from clickhouse_driver import Client\nisinstance(ClickHouseHook().get_conn(), Client)",
            ),
        ],
    );
}

#[test]
fn what_is_changed_between_the_call_and_its_task_is_manual() {
    let insert = "ClickHouseOperator(task_id='a', sql='INSERT INTO t VALUES', parameters=[(1,)])";
    let shifts = "def shifts(run):\n    def inner(*rest):\n        run('t', *rest)\n    return inner\n";
    let guarded =
        "def run():\n    ClickHouseHook().execute('DROP TABLE t')\ntry:\n    run()\nexcept Exception as error:\n";
    assert_verdicts(
        Risk::Manual,
        &[
            (
                "hook-escapes",
                HOOK,
                &format!("{shifts}@shifts\ndef drop(table, hook):\n    print(table)\ndrop(ClickHouseHook())"),
            ),
            ("hook-call", HOOK, &format!("{guarded}    print(error.message)")),
            ("hook-call", HOOK, &format!("{guarded}    print(type(error).__name__ == 'ServerException')")),
            ("operator-insert", OPERATOR, &format!("{insert}.execute(context)")),
            ("operator-insert", OPERATOR, &format!("with DAG('d', default_args={{'op_args': [1]}}):\n    {insert}")),
            (
                "operator",
                WRAPPERS,
                "CHECKS = {'a': {'check_statement': \"a = '%%'\"}}\nClickHouseSQLTableCheckOperator(task_id='a', checks=CHECKS)",
            ),
        ],
    );
}

#[test]
fn what_http_would_answer_differently_is_manual() {
    assert_verdicts(
        Risk::Manual,
        &[
            ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT 1', settings={'extremes': 1}))"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT * FROM t FORMAT Null')"),
            ("hook-insert", HOOK, "ClickHouseHook().execute(\"INSERT INTO t SELECT a FROM input('a Int8')\", load())"),
            ("hook-call", HOOK, "ClickHouseHook().execute(\"SELECT 1 INTO OUTFILE 'a.csv'\")"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT 1 UNION ALL SELECT 2 LIMIT 0')"),
            ("hook-insert", HOOK, "ClickHouseHook().execute('INSERT INTO t (* EXCEPT (a)) VALUES', load())"),
            ("hook-call", DB_API, "print(ClickHouseDbApiHook().get_records(['SELECT 1', 'SELECT 2']))"),
        ],
    );
}

#[test]
fn a_class_that_the_new_base_would_change_is_manual() {
    assert_verdicts(
        Risk::Manual,
        &[
            (
                "subclass",
                OPERATOR,
                "class Audited:\n    def audit(self):\n        print(self._sql)\nclass Mine(Audited, ClickHouseOperator): ...",
            ),
            ("subclass", BASE, "class Mine(BaseClickHouseOperator, BashOperator): ..."),
            ("subclass", HOOK, "class Mine(ClickHouseHook):\n    conn_name_attr = 'conn_id'"),
        ],
    );
}

#[test]
fn a_spread_argument_that_cannot_move_alone_is_manual() {
    let task = "ClickHouseOperator(task_id='a', sql='SELECT 1', **shared)";
    let forward = "def make(**shared):\n    shared.setdefault('database', 'a')\n";
    assert_verdicts(
        Risk::Manual,
        &[
            (
                "operator",
                OPERATOR,
                &format!(
                    "base = {{'clickhouse_conn_id': 'a'}}\nshared = {{**base, 'clickhouse_conn_id': 'b'}}\n{task}"
                ),
            ),
            ("operator", OPERATOR, &format!("{forward}    for _ in range(2):\n        {task}\nmake()")),
            ("operator", OPERATOR, &format!("{forward}    {task}\n    print(shared['database'])\nmake()")),
            (
                "operator",
                OPERATOR,
                &format!("for shared in [{{'database': 'a'}}, {{}}]:\n    print(shared)\n    {task}"),
            ),
            (
                "operator",
                OPERATOR,
                "for shared in [{'database': 'a'}, {}]:\n    ClickHouseOperator(task_id='a', sql='SELECT 1', query_id='q', **shared)",
            ),
            (
                "operator",
                OPERATOR,
                "ClickHouseOperator.partial(task_id='a', sql='SELECT 1').expand(parameters=[{'a': ['b.json']}])",
            ),
            (
                "hook-call",
                HOOK,
                "def run(sql, *args):\n    ClickHouseHook().execute(sql, *args)\nrun('SELECT 1', None, True)",
            ),
        ],
    );
}

#[test]
fn every_spelling_of_a_native_port_holds_its_connection() {
    let client = "from clickhouse_driver import Client\n";
    for (path, text) in [
        ("dags/a.py", "command = '--port {{conn.sales.port}}'".to_owned()),
        ("dags/a.py", "command = \"--port {{ conn.get('sales').port }}\"".to_owned()),
        ("dags/copy.sql", "SELECT * FROM remote('db:{{ conn[\"sales\"].port }}', t)".to_owned()),
        ("dags/a.py", format!("{client}Client(port=Connection.get('sales').port)")),
        ("dags/a.py", format!("{client}def connect(id):\n    Client(port=BaseHook.get_connection(id).port)")),
        (
            "dags/a.py",
            format!("{HOOK}hook = ClickHouseHook()\nrun(hook.get_connection(hook._clickhouse_conn_id).port)"),
        ),
    ] {
        let user = ("dags/dag.py".to_owned(), format!("{HOOK}ClickHouseHook(clickhouse_conn_id='sales')\n"));
        let scanned = Scanned::of(&[user, (path.to_owned(), text.clone())].into());
        assert_eq!(scanned.riskiest(), (Risk::Manual, "driver-connection"), "{text}");
    }
    let other = format!(
        "{HOOK}{client}ClickHouseHook()\ndef connect(id):\n    connect(BaseHook.get_connection(id).port)\nurl = '{{{{ conn.pg.port }}}}'"
    );
    assert_eq!(Scanned::source(&other).riskiest().0, Risk::Safe);
}

#[test]
fn what_may_be_out_of_sight_is_asked() {
    assert_verdicts(
        Risk::Review,
        &[
            ("hook", HOOK, "ClickHouseHook(database=os.getenv('DATABASE', ''))"),
            ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT 1', database='')"),
            ("hook-call", HOOK, &format!("{HOLDER}copy(Holder()).hook.execute('DROP TABLE t')")),
            (
                "hook-call",
                HOOK,
                "try:\n    ClickHouseHook().execute('DROP TABLE t')\nexcept (EOFError, ValueError):\n    pass",
            ),
            (
                "hook-call",
                HOOK,
                "import socket\n@retry(socket.timeout)\ndef run():\n    ClickHouseHook().execute('DROP TABLE t')",
            ),
            ("hook-call", HOOK, "print(ClickHouseHook().execute(f'SELECT count() FROM t GROUP BY a {rest}'))"),
            (
                "raw-client",
                HOOK,
                "class Store:\n    def __init__(self):\n        self.client = ClickHouseHook().get_conn()\nstore = Store()",
            ),
            (
                "operator",
                OPERATOR,
                "from company import standard_dag\nwith standard_dag():\n    ClickHouseOperator(task_id='a', sql='SELECT 1')",
            ),
            (
                "operator",
                OPERATOR,
                "import company\nClickHouseOperator(task_id='a', sql='SELECT 1', dag=company.pipeline())",
            ),
            (
                "operator",
                OPERATOR,
                "def build(dag):\n    with dag:\n        ClickHouseOperator(task_id='a', sql='SELECT 1')",
            ),
            (
                "operator",
                OPERATOR,
                "@dag\ndef flow(sql='DROP TABLE t'):\n    ClickHouseOperator(task_id='a', sql=sql)\nflow()",
            ),
        ],
    );
}

#[test]
fn what_is_in_sight_is_followed() {
    let drops = "def run(self, hook):\n        hook.execute('DROP TABLE t')\n";
    let passes = "def passes(run):\n    def inner(*a, **k):\n        return run(*a, **k)\n    return inner\n";
    for (import, code, expected) in [
        (
            OPERATOR,
            "class A(ClickHouseOperator): ...\nclass B(A):\n    template_fields = (*A.template_fields, 'key')  # why",
            "# why\n    template_ext = ('.sql',)\n",
        ),
        (
            HOOK,
            &*format!(
                "class Base:\n    def run(self, hook): ...\nclass Left(Base): ...\nclass Right(Base):\n    {drops}class Last:\n    def run(self, hook): ...\nclass Job(Left, Right, Last): ...\nJob().run(ClickHouseHook())"
            ),
            "hook.run(",
        ),
        (HOOK, &format!("{passes}@passes\n{drops}run(1, ClickHouseHook())"), "hook.run("),
        (
            HOOK,
            "def show(sql):\n    print(ClickHouseHook().execute(sql))\npartial(show, sql='SELECT 1')(sql='SELECT * FROM t')",
            "run_sql(",
        ),
        (
            WRAPPERS,
            "ClickHouseSQLExecuteQueryOperator(task_id='a', sql='DROP TABLE t; SELECT * FROM u', split_statements=True)",
            "handler=plain_rows",
        ),
        (
            HOOK,
            "class Job:\n    sql = 'SELECT 1'\n    def run(self):\n        print(ClickHouseHook().execute(self.sql))\njob = Job()\njob.sql = 'SELECT * FROM t'",
            "run_sql(",
        ),
        (HOOK, "@task\ndef run():\n    ClickHouseHook().get_conn().execute('DROP TABLE t')\nrun()", ".command("),
        (HOOK, "print(ClickHouseHook().execute('SELECT name, type FROM system.columns'))", ".get_records("),
        (HOOK, "print(ClickHouseHook().execute('SELECT count() n FROM t'))", ".get_records("),
        (HOOK, "print(ClickHouseHook().execute('SELECT now() name, max(name) FROM system.tables'))", "run_sql("),
        (HOOK, &format!("{HOLDER}Holder().hook.execute('DROP TABLE t')\nsession().hook.stop()"), ".hook.run("),
        (DB_API, "print(ClickHouseDbApiHook().get_pandas_df('SELECT amount FROM t'))", "read_frame("),
        (
            SENSOR,
            "ClickHouseSensor(task_id='a', sql='SELECT count() FROM t {{ params.rest }}', is_success=lambda rows: rows[0][0] == 0)",
            "PythonSensor(",
        ),
        (
            OPERATOR,
            "SHARED = {'database': 'a'}\nClickHouseOperator(task_id='a', sql='SELECT 1', **SHARED)\nClickHouseOperator(task_id=\"b\", sql=\"SELECT 1\", **SHARED)",
            "{'hook_params': {'database': 'a'}}",
        ),
    ] {
        let scanned = Scanned::source(&format!("{import}{code}\n"));
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{code}\n{:#?}", scanned.uses);
        assert!(scanned.after["dags/dag.py"].contains(expected), "{}", scanned.after["dags/dag.py"]);
    }
}

#[test]
fn default_args_name_the_connection_of_an_operator_that_builds_a_hook() {
    let class =
        "class Load(BaseOperator):\n    def __init__(self, id='a'):\n        ClickHouseHook(clickhouse_conn_id=id)\n";
    let scanned = Scanned::source(&format!("{HOOK}{class}with DAG('d', default_args={{'id': 'b'}}):\n    Load()\n"));
    assert!(scanned.uses[1].connections.contains(&ConnectionId::Named("b".into())), "{:#?}", scanned.uses);
}

#[test]
fn a_result_that_is_read_from_the_xcom_table_keeps_its_shape() {
    let rules = |reader: &str| {
        let task = "ClickHouseOperator(task_id='a', sql='OPTIMIZE TABLE t')";
        let scanned = super::Scanned::source(&format!("{OPERATOR}{task}\ndef read(run):\n    return {reader}\n"));
        scanned.uses.iter().map(|usage| usage.rule.id).collect::<Vec<_>>()
    };
    assert!(rules("XCom.get_one(run_id=run, task_id='a')").contains(&"xcom"));
    assert!(rules("XCom.get_many(run_id=run, task_ids=['a'])").contains(&"xcom"));
    assert!(!rules("XCom.get_one(run_id=run, task_id='b')").contains(&"xcom"));
}
