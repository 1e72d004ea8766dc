//! Which connections code opens, and what holds one on the native port.

use clickshift::uses::{ConnectionId, Risk};

use super::{AIRFLOW, HOOK, OPERATOR, Scanned};

#[test]
fn the_ids_are_found_in_both_forms_and_an_unseen_one_counts_as_any() {
    let make = "def make(**rest):\n    ClickHouseOperator(task_id='t', **rest)\n";
    for (import, code, expected) in [
        (HOOK, "def run(id):\n    library.load(ClickHouseHook(clickhouse_conn_id=id))\nrun('a')\nrun('b')", "a b"),
        (HOOK, "def run(id='a'):\n    ClickHouseHook(clickhouse_conn_id=id)", "a ?"),
        (HOOK, "ClickHouseHook('ignored')", "clickhouse_default"),
        (
            HOOK,
            "class Job:\n    def __init__(self):\n        self.id = 'a'\n        ClickHouseHook(clickhouse_conn_id=self.id)",
            "a ?",
        ),
        (OPERATOR, &format!("{make}make(clickhouse_conn_id='a')\nmake()"), "a clickhouse_default"),
        (
            OPERATOR,
            "class Mine(ClickHouseOperator):\n    def __init__(self, **rest):\n        super().__init__(clickhouse_conn_id='a', **rest)\nMine()",
            "a",
        ),
        (
            OPERATOR,
            "class Mine(ClickHouseOperator): ...\nwith DAG('d', default_args={'clickhouse_conn_id': 'a'}):\n    Mine()",
            "a",
        ),
        (OPERATOR, "with DAG('d', default_args=load()):\n    ClickHouseOperator()", "clickhouse_default ?"),
        (OPERATOR, "register(ClickHouseOperator)", "?"),
    ] {
        let scanned = Scanned::source(&format!("{AIRFLOW}{import}{code}\n"));
        let ids: std::collections::BTreeSet<_> = scanned.uses.iter().flat_map(|found| &found.connections).collect();
        let names: Vec<_> =
            ids.into_iter().map(|id| if let ConnectionId::Named(name) = id { name } else { "?" }).collect();
        assert_eq!(names.join(" "), expected, "{code}");
    }
}

#[test]
fn every_spelling_of_a_native_port_holds_its_connection() {
    let client = "from clickhouse_driver import Client\n";
    for (path, text) in [
        ("dags/a.py", "command = '--port {{conn.sales.port}}'".to_owned()),
        ("dags/a.py", "command = \"--port {{ conn.get('sales').port }}\"".to_owned()),
        ("dags/copy.sql", "SELECT * FROM remote('db:{{ conn[\"sales\"].port }}', t)".to_owned()),
        ("dags/a.py", "URL = f\"clickhouse+native://db:{BaseHook.get_connection('sales').port}\"".to_owned()),
        ("dags/a.py", format!("{client}Client.from_url(os.environ['AIRFLOW_CONN_SALES'])")),
        ("dags/a.py", format!("{client}Client(port=Connection.get('sales').port)")),
        ("dags/a.py", format!("{client}def connect(id):\n    Client(port=BaseHook.get_connection(id).port)")),
        (
            "dags/a.py",
            format!("{HOOK}hook = ClickHouseHook()\nrun(hook.get_connection(hook._clickhouse_conn_id).port)"),
        ),
    ] {
        let scanned =
            Scanned::files(&[("dags/dag.py", "HOOK\nClickHouseHook(clickhouse_conn_id='sales')\n"), (path, &text)]);
        assert_eq!(scanned.riskiest(), (Risk::Manual, "driver-connection"), "{text}");
    }
    let other = format!(
        "{HOOK}{client}ClickHouseHook()\ndef connect(id):\n    connect(BaseHook.get_connection(id).port)\nurl = '{{{{ conn.pg.port }}}}'"
    );
    assert_eq!(Scanned::source(&other).riskiest().0, Risk::Safe);
}

#[test]
fn the_recipe_for_a_lookup_that_tasks_share_keeps_their_id() {
    let code = "from airflow.hooks.base import BaseHook\nfound = BaseHook.get_connection('sales')\n\
                ClickHouseHook(clickhouse_conn_id=found.conn_id)\nconnect(found.port)\nClickHouseHook(clickhouse_conn_id='sales')\n";
    let scanned = Scanned::source(&format!("{HOOK}{code}"));
    let uses = format!("{:?}", scanned.uses);
    assert!(uses.contains("handed on at line 4") && uses.contains("line 5 a connection of its own"), "{uses}");
}

#[test]
fn the_drivers_errors_come_from_the_bridge_only_where_that_lets_the_driver_go() {
    let handler = "from clickhouse_driver import errors\ntry:\n    load()\nexcept errors.ServerException:\n    pass\n";
    let files = [
        ("dags/a.py", "HOOK\nClickHouseHook()\n"),
        ("dags/b.py", handler),
        ("dags/c.py", "from clickhouse_driver import Client\n"),
    ];
    let alone = Scanned::files(&files[..2]).after;
    assert!(alone["dags/b.py"].starts_with("from clickhouse_calls import ServerException\n"), "{}", alone["dags/b.py"]);
    assert!(
        alone["dags/clickhouse_calls.py"].contains("class ServerException(")
            && alone["dags/b.py"].contains("except ServerException:")
    );
    assert_eq!(Scanned::files(&files).after["dags/b.py"], handler);
}
