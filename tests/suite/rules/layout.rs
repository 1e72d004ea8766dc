//! The output reads as the file did.

use clickshift::rules::CodeOptions;

use super::{AIRFLOW, HOOK, OPERATOR, Scanned};

const NEW_HOOK: &str = "from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook";
const NEW_OPERATOR: &str = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator";

fn assert_rewrite(before: &str, after: &str) {
    assert_eq!(Scanned::source(before).after["dags/dag.py"], after);
}

#[test]
fn comments_stay_when_their_arguments_move_or_go() {
    assert_rewrite(
        &format!(
            "{OPERATOR}ClickHouseOperator(\n\ttask_id='a',\n\tdatabase='b',  # where\n\ttypes_check=True,  # strict\n\tsettings={{'max_threads': 1}},\n\tsql='DROP TABLE t'  # last\n)\n"
        ),
        &format!(
            "{NEW_OPERATOR}\nSQLExecuteQueryOperator(\n\ttask_id='a',\n\tconn_id='clickhouse_default',\n\thook_params={{\n\t\t'database': 'b',  # where\n\t\t'session_settings': {{'max_threads': 1}},\n\t}},\n\t# strict\n\tsql='DROP TABLE t'  # last\n)\n"
        ),
    );
}

#[test]
fn an_import_keeps_its_comment_and_its_alias() {
    assert_rewrite(
        &format!("{} as Hook  # noqa: E402\nHook()\n", HOOK.trim_end()),
        &format!("{NEW_HOOK} as Hook  # noqa: E402\nHook()\n"),
    );
}

#[test]
fn an_import_inside_a_function_stays_there() {
    assert_rewrite(
        &format!("def run():\n    {HOOK}    ClickHouseHook()\n"),
        &format!("def run():\n    {NEW_HOOK}\n    ClickHouseHook()\n"),
    );
}

#[test]
fn an_unused_import_leaves_no_empty_block() {
    assert_rewrite(&format!("if TYPE_CHECKING:\n    {HOOK}    {OPERATOR}"), "if TYPE_CHECKING:\n    pass\n");
}

#[test]
fn a_new_import_takes_its_sorted_place() {
    assert_rewrite(
        &format!("from airflow import DAG\nfrom airflow.utils import dates\n{HOOK}ClickHouseHook()\n"),
        &format!("from airflow import DAG\n{NEW_HOOK}\nfrom airflow.utils import dates\nClickHouseHook()\n"),
    );
}

#[test]
fn imports_that_were_sorted_by_hand_stay_sorted() {
    let (above, below) = ("import os\nfrom airflow import DAG\n", "from utils.sql import load\n");
    let code = "library.load(ClickHouseHook)\n";
    assert_rewrite(
        &format!("{above}{HOOK}{below}{code}"),
        &format!("{above}from clickhouse_calls import ClickHouseHook\n{below}{code}"),
    );
}

#[test]
fn on_the_bridge_only_the_import_changes() {
    let code = "class Mine(Hook):\n    pass\n";
    assert_rewrite(
        &format!("from airflow_clickhouse_plugin.hooks.clickhouse_hook import ClickHouseHook as Hook\n{code}"),
        &format!("from clickhouse_calls import LegacyClickHouseHook as Hook\n{code}"),
    );
    assert_rewrite(
        "import airflow_clickhouse_plugin.hooks.clickhouse\nlibrary.load(airflow_clickhouse_plugin.hooks.clickhouse.ClickHouseHook)\n",
        "from clickhouse_calls import ClickHouseHook\nlibrary.load(ClickHouseHook)\n",
    );
}

#[test]
fn a_connection_id_stays_text() {
    let source = format!(
        "{AIRFLOW}{OPERATOR}with DAG('d', default_args={{'clickhouse_conn_id': \"a'\\n\\\\\"}}):\n    ClickHouseOperator(task_id='a', sql='DROP TABLE t')\n"
    );
    assert!(Scanned::source(&source).after["dags/dag.py"].contains(r"conn_id='a\'\x0a\\'"));
}

#[test]
fn a_comment_above_an_argument_moves_with_it() {
    assert_rewrite(
        &format!(
            "{OPERATOR}ClickHouseOperator(\n\ttask_id='a',\n\t# where\n\tdatabase='b',\n\t# what\n\tsql='DROP TABLE t',\n\t# how\n\t# and why\n\tsettings={{'max_threads': 1}},\n)\n"
        ),
        &format!(
            "{NEW_OPERATOR}\nSQLExecuteQueryOperator(\n\ttask_id='a',\n\tconn_id='clickhouse_default',\n\thook_params={{\n\t\t# where\n\t\t'database': 'b',\n\t\t# how\n\t\t# and why\n\t\t'session_settings': {{'max_threads': 1}},\n\t}},\n\t# what\n\tsql='DROP TABLE t',\n)\n"
        ),
    );
}

#[test]
fn a_twin_is_named_where_the_id_was_so_that_no_parameter_is_left_unused() {
    let twins = [("a", "a2"), ("clickhouse_default", "default2")].map(|(id, twin)| (id.to_owned(), twin.to_owned()));
    let twins = clickshift::rules::TwinIds { by_old_id: twins.into(), ..Default::default() };
    let options = CodeOptions { twins, ..CodeOptions::default() };
    let make = |parameters: &str, arguments: &str| {
        format!("def make({parameters}):\n    ClickHouseOperator(task_id='t', {arguments})\n")
    };
    for (before, after) in [
        (make("id", "sql='SELECT 1', clickhouse_conn_id=id") + "make('a')", "conn_id=id)\nmake('a2')"),
        (make("id='a'", "sql='SELECT 1', clickhouse_conn_id=id") + "make()", "make(id='a2'):"),
        (
            make("id", "sql='INSERT INTO t VALUES', parameters=[(1,)], clickhouse_conn_id=id") + "make('a')",
            "clickhouse_conn_id=id)\nmake('a2')",
        ),
        (make("", "sql='INSERT INTO t VALUES', parameters=[(1,)], clickhouse_conn_id='a'"), "clickhouse_conn_id='a2')"),
        (make("", "sql='SELECT 1', clickhouse_conn_id=ID") + "ID = 'a'\nOther(ID)", "conn_id='a2')\nID = 'a'\n"),
        (
            format!("{HOOK}def run(id):\n    ClickHouseHook(clickhouse_conn_id=id)\nrun('a')"),
            "clickhouse_conn_id=id)\nrun('a2')",
        ),
    ] {
        let scanned =
            Scanned::with_options(&[("dags/dag.py".to_owned(), format!("{OPERATOR}{before}\n"))].into(), &options);
        assert!(scanned.after["dags/dag.py"].contains(after), "{}", scanned.after["dags/dag.py"]);
    }
}
