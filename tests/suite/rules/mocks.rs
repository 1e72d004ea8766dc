//! The tests in a user's repository.

use clickshift::uses::{Form, Risk};

use super::Scanned;
use crate::support::repo::Repo;

const LOAD: (&str, &str) = ("dags/load.py", "HOOK\nClickHouseHook().execute('DROP TABLE t')\n");
const OTHER: (&str, &str) = ("dags/other.py", LOAD.1);

fn forms(test: &str) -> [Option<Form>; 2] {
    let scanned =
        Scanned::files(&[LOAD, OTHER, ("tests/test_load.py", &format!("from unittest import mock\n{test}\n"))]);
    assert_eq!(scanned.riskiest().0, Risk::Safe, "{test}");
    [LOAD.0, OTHER.0].map(|path| scanned.uses.iter().find(|found| found.path == path).unwrap().form)
}

#[test]
fn code_under_a_mock_stays_on_the_bridge() {
    let (plain, bridge) = (Some(Form::Plain), Some(Form::Bridge));
    assert_eq!(forms("mock.patch('load.ClickHouseHook')"), [bridge, plain]);
    assert_eq!(forms("import load\nmock.patch.object(load, 'ClickHouseHook')"), [bridge, plain]);
    assert_eq!(
        forms("mock.patch('airflow_clickhouse_plugin.hooks.clickhouse.ClickHouseHook.execute')"),
        [bridge, bridge]
    );
    assert_eq!(forms("HOOK\nmock.patch.object(ClickHouseHook, 'execute')"), [bridge, bridge]);
    assert_eq!(forms("mock.patch('requests.get')"), [plain, plain]);
}

#[test]
fn a_test_that_takes_only_errors_from_the_bridge_keeps_no_other_code_there() {
    let repo = Repo::copy_of("assets/demo").committed();
    repo.clickshift(&["apply"]);
    assert!(repo.read("tests/test_load_orders.py").contains("from clickhouse_calls import ServerException"));
    let run = repo.clickshift(&["apply", "--assume", "percent:dags/housekeeping.py:params.country"]);
    assert!(run.code == 0 && !repo.read("dags/housekeeping.py").contains("clickhouse_calls"), "{run:?}");

    let test = repo
        .read("tests/test_load_orders.py")
        .replace("import ServerException", "import ServerException, ClickHouseHook");
    repo.write("tests/test_load_orders.py", test);
    let bridged = repo.check()["bridged"].as_array().unwrap().clone();
    assert!(
        bridged.iter().any(|it| it["path"] == "dags/exchange_rates.py" && it["message"].to_string().contains("mock"))
    );
}

#[test]
fn a_mock_of_the_plugin_is_pointed_at_the_bridge() {
    for (before, after) in [
        ("hooks.clickhouse.ClickHouseHook.execute", "clickhouse_calls.ClickHouseHook.execute"),
        ("hooks.clickhouse_hook.ClickHouseHook.run", "clickhouse_calls.LegacyClickHouseHook.run"),
        ("hooks.clickhouse", "clickhouse_calls"),
    ] {
        let test = |target: &str| format!("from unittest import mock\nmock.patch('{target}')\n");
        let scanned =
            Scanned::files(&[LOAD, ("tests/test_load.py", &test(&format!("airflow_clickhouse_plugin.{before}")))]);
        assert_eq!(scanned.after["tests/test_load.py"], test(after));
    }
}

#[test]
fn test_code_holds_no_connection_and_a_dag_that_is_named_like_a_test_does() {
    let holds = |path: &str, code: &str| {
        let source = format!("{code}\nHOOK\nClickHouseHook().execute('SELECT 1 WITH TOTALS')\n");
        Scanned::files(&[(path, &source)]).uses.iter().any(|found| !found.connections.is_empty())
    };
    assert!(!holds("tests/test_report.py", "import pytest") && !holds("tests/conftest.py", ""));
    assert!(holds("dags/test_report.py", "with DAG('test_report'): ..."));
}
