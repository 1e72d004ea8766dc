//! Which question is asked, and what its answer does.

use clickshift::question::Topic;
use clickshift::uses::Form;

use super::{AIRFLOW, HOOK, OPERATOR, Scanned};
use crate::support::repo::Repo;

const DDL: &str = "DDL = '''CREATE TABLE shop.t (id UInt8, price Decimal(9, 2), at DateTime) ENGINE = Memory'''\n";

#[test]
fn each_doubt_asks_its_own_question_and_yes_makes_the_use_plain() {
    let operator = |arguments: &str| (OPERATOR, format!("ClickHouseOperator(task_id='load', {arguments})"));
    let hook = |code: &str| (HOOK, format!("hook = ClickHouseHook()\n{code}"));
    let client = |call: &str| hook(&format!("@task\ndef run(frame):\n    client = hook.get_conn()\n    {call}\nrun()"));
    let table = [
        (operator("sql=read('a.sql')"), "sql-text:read", "SQLExecuteQueryOperator("),
        (operator("sql='missing.sql'"), "sql-text:sql", "SQLExecuteQueryOperator("),
        (operator("sql=f'DELETE FROM t WHERE {condition}'"), "sql-text:condition", "SQLExecuteQueryOperator("),
        (operator("sql=f\"INSERT INTO t VALUES ('{name}')\""), "percent:name", "SQLExecuteQueryOperator("),
        (operator("sql='INSERT INTO t VALUES {{ params.rows }}'"), "percent:params.rows", "SQLExecuteQueryOperator("),
        (
            operator("sql='DROP TABLE t', database=Variable.get('db')"),
            "database-name:Variable.get",
            "'database': Variable",
        ),
        (operator("sql='INSERT INTO t SELECT 1', retries=2"), "killed-write", "SQLExecuteQueryOperator("),
        (operator("sql='DROP TABLE t', on_failure_callback=notify"), "error-text:notify", "SQLExecuteQueryOperator("),
        (operator("sql='SELECT sipHash128(1)'"), "result-types:load", "SQLExecuteQueryOperator("),
        // The table that the repository defines is in another database, or may be.
        (operator("sql='SELECT id FROM t', database='other'"), "result-types:other.t.id", "SQLExecuteQueryOperator("),
        (hook("print(hook.execute('SELECT id FROM t'))"), "result-types:t.id", ".get_records("),
        (hook("print(hook.execute('SELECT sum(price) FROM shop.t'))"), "decimals:shop.t.price", ".get_records("),
        (hook("print(hook.execute('SELECT max(at) FROM shop.t'))"), "server-zone", ".get_records("),
        (hook("hook.execute('DELETE FROM t WHERE id = %(id)s', {'id': wanted})"), "parameter-types:wanted", ".run("),
        (
            hook("def run(ds):\n    hook.execute(f\"DELETE FROM t WHERE a = '{ds}'\")\nrun(source)"),
            "percent:ds",
            ".run(",
        ),
        (
            hook(
                "import datetime\ndef run(ds):\n    hook.execute('DELETE FROM t WHERE a = %(a)s', {'a': ds})\nrun(datetime.datetime.now())",
            ),
            "parameter-types:ds",
            ".run(",
        ),
        // Whatever today's callers pass, the function will get new ones.
        (hook("def run(sql):\n    hook.execute(sql)\nrun('DROP TABLE t')"), "sql-text:sql", ".run(sql)"),
        (hook("class Job:\n    def run(self):\n        hook.execute('DROP TABLE t')"), "error-text:run", ".run("),
        (
            hook("hook.execute('INSERT INTO shop.t (id) VALUES', rows)"),
            "row-types:rows",
            ".bulk_insert_rows('shop.t', rows,",
        ),
        (hook("hook.execute(f'INSERT INTO shop.u VALUES', [(1,)])"), "insert-columns:shop.u", "column_names='*'"),
        (
            client("rows = client.query_dataframe('SELECT id FROM shop.t')\n    print(rows)"),
            "dataframe:rows",
            "client.query_df(",
        ),
        (
            client("client.insert_dataframe('INSERT INTO shop.t (id) VALUES', frame)"),
            "dataframe:frame",
            "client.insert_df('shop.t', frame[['id']])\n    client.close()",
        ),
    ];
    for ((import, code), question, expected) in table {
        let source = format!("{AIRFLOW}{import}{DDL}{code}\n");
        let (asked, answered) = (Scanned::source(&source), Scanned::plain(&source));
        assert!(asked.is_all(Form::Bridge) && asked.questions() == [question], "{code}\n{:#?}", asked.uses);
        assert!(
            answered.is_all(Form::Plain) && answered.after["dags/dag.py"].contains(expected),
            "{:#?}",
            answered.after
        );
    }
}

#[test]
fn the_port_of_a_connection_is_a_number_and_its_host_is_not() {
    let code = "from airflow.hooks.base import BaseHook\nother = BaseHook.get_connection('pg')\n\
                ClickHouseOperator(task_id='a', sql=f\"INSERT INTO t VALUES ('{other.host}:{other.port}')\")\n";
    assert_eq!(Scanned::source(&format!("{OPERATOR}{code}")).questions(), ["percent:other.host"]);
}

#[test]
fn a_file_that_a_function_loads_counts_even_after_a_yes() {
    let code = format!("{OPERATOR}ClickHouseOperator(task_id='a', sql=read('load.sql'))\n");
    for (sql, expected) in [
        ("TRUNCATE t; INSERT INTO t SELECT * FROM s3('a');", "send_receive_timeout"),
        ("USE other", "clickhouse_calls"),
    ] {
        let repo = Repo::airflow(&[("dags/a.py", &code), ("sql/load.sql", sql)]);
        repo.clickshift(&["apply", "--plain"]);
        assert!(repo.read("dags/a.py").contains(expected), "{}", repo.read("dags/a.py"));
    }
}

fn repository() -> Repo {
    let task = |id: &str, value: &str| {
        format!("ClickHouseOperator(task_id='{id}', sql=f\"DELETE FROM t WHERE a = '{{{value}}}'\")\n")
    };
    let escapes = format!("{HOOK}def run(sql):\n    ClickHouseHook().execute(sql)\nrun('DROP TABLE t')\n");
    Repo::airflow(&[
        ("dags/a.py", &[OPERATOR, &task("a", "name"), &task("b", "name")].concat()),
        ("dags/b.py", &escapes),
    ])
}

#[test]
fn later_answers_move_uses_off_the_bridge_until_it_goes() {
    let repo = repository();
    assert_eq!(repo.clickshift(&["apply", "--review"]).code, 0);
    assert!(repo.read("dags/clickhouse_calls.py").contains("class ClickHouseOperator("));
    let check = repo.clickshift(&["check"]);
    assert!(check.code == 0 && check.stdout.contains("done, 2 on the bridge"), "{check:?}");
    assert!(check.stdout.contains("makes 2 tasks plain. [percent:dags/a.py:name]"), "{check:?}");
    let report = repo.clickshift(&["check", "--format", "json"]).json();
    assert!(report["uses"] == serde_json::json!([]) && report["bridged"][0]["form"] == "bridge", "{report}");

    assert_eq!(repo.clickshift(&["apply", "--assume", "percent:dags/a.py:name"]).code, 0);
    assert!(
        repo.read("dags/a.py").starts_with("from airflow.providers.common.sql")
            && !repo.read("dags/a.py").contains("_calls")
    );
    let bridge = repo.read("dags/clickhouse_calls.py");
    assert!(bridge.contains("class ClickHouseHook(") && !bridge.contains("class ClickHouseOperator("));
    assert!(repo.read("clickshift.toml").contains("\"percent:dags/a.py:name\" = \"accepted when asked\""));

    repo.write(".git/last.patch", repo.clickshift(&["diff", "--plain"]).stdout);
    repo.git(&["apply", "--check", ".git/last.patch"]);
    assert_eq!(repo.clickshift(&["apply", "--plain"]).code, 0);
    assert!(!repo.path().join("dags/clickhouse_calls.py").exists() && repo.read("dags/b.py").contains(".run(sql)"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.clickshift(&["undo", "--all"]).code, 0);
    assert!(repo.uses_plugin("dags/a.py") && repo.git(&["status", "--porcelain"]).is_empty());
}

#[test]
fn a_definition_that_arrives_later_makes_a_use_plain_or_settles_that_it_is_not() {
    for (kind, is_plain) in [("UInt8", true), ("FixedString(2)", false)] {
        let repo = Repo::airflow(&[(
            "dags/a.py",
            &format!("{HOOK}print(ClickHouseHook().execute('SELECT a FROM shop.t'))\n"),
        )]);
        repo.clickshift(&["apply"]);
        repo.write("ddl/t.sql", format!("CREATE TABLE shop.t (a {kind}) ENGINE = Memory"));
        assert_eq!(repo.clickshift(&["check"]).code, 0);
        repo.clickshift(if is_plain { &["apply"] } else { &["apply", "--plain"] });
        assert_eq!(repo.read("dags/a.py").contains("get_records"), is_plain);
    }
}

#[test]
fn explain_takes_the_id_of_any_question() {
    let repo = Repo::with(&[]);
    for topic in Topic::ALL {
        let run = repo.clickshift(&["explain", &format!("{}:dags/a.py:name", topic.id())]);
        assert!(run.code == 0 && run.stdout.contains(topic.title()), "{run:?}");
    }
    assert!(
        repo.clickshift(&["explain", "connection-port:warehouse"]).stdout.contains("A connection in the plugin's form")
    );
}
