//! Which form each shape of code gets, whatever the user answers.

use clickshift::uses::{Form, Risk, Use, Verdict};

use super::{AIRFLOW, HOOK, OPERATOR, SENSOR, Scanned, WRAPPERS};
use crate::support::repo::Repo;

const DB_API: &str = "from airflow_clickhouse_plugin.hooks.clickhouse_dbapi import ClickHouseDbApiHook\n";
const LEGACY: &str = "from airflow_clickhouse_plugin.hooks.clickhouse_hook import ClickHouseHook\n";
const DDL: &str =
    "DDL = '''CREATE TABLE shop.t (id UInt8, day Date, code FixedString(2), name String) ENGINE = Memory'''\n";
const TASK: &str = "ClickHouseOperator(task_id='a', sql='DROP TABLE t')";

#[test]
fn what_is_proved_is_plain_with_no_question() {
    let hooks = [
        ("hook.execute(f'TRUNCATE TABLE {database}.{table}')", "hook.run("),
        ("for table in ('a', 'b'):\n    hook.execute(\"DELETE FROM t WHERE name = '{}'\".format(table))", "hook.run("),
        (
            "for name, it in {'a': {'at': 'x'}}.items():\n    hook.execute(f\"DELETE FROM t WHERE {it['at']} = '{name}'\")",
            "hook.run(",
        ),
        (
            "@task\ndef run(ds):\n    hook.execute(f\"DELETE FROM t WHERE day = '{ds}' AND id < {int(top())}\")\nrun()",
            "hook.run(",
        ),
        ("hook.execute(\"DELETE FROM t WHERE name LIKE '%%a'\")", "hook.run("),
        (
            "hook.execute('INSERT INTO t VALUES (%(id)s)', {'id': 1})",
            "hook.run('INSERT INTO t VALUES (%(id)s)', parameters={",
        ),
        ("hook.execute(['SET max_threads = 1', 'DROP TABLE t'])", "hook.run(["),
        ("hook.execute('DROP TABLE t ON CLUSTER c')", "session_settings={'wait_end_of_query': 1}"),
        ("hook.execute(\"INSERT INTO t SELECT * FROM s3('a')\")", "client_kwargs={\"send_receive_timeout\": 86400}"),
        (
            "print(hook.execute('SELECT count(), max(day), toString(code), id + 1 AS next FROM shop.t'))",
            "hook.get_records(",
        ),
        ("print(hook.execute('SELECT name, type FROM system.columns'))", "hook.get_records("),
        (
            "hook.execute('INSERT INTO shop.t (id, name) VALUES', [(1, 'a')])",
            "hook.bulk_insert_rows('shop.t', [(1, 'a')], column_names=['id', 'name'])",
        ),
        ("def drop(other: 'ClickHouseHook'):\n    other.execute('DROP TABLE t')\ndrop(hook)", "other.run("),
        ("for each in [hook]:\n    each.execute('DROP TABLE t')", "each.run("),
        ("hooks = {'a': hook}\nhooks['a'].execute('DROP TABLE t')", "hooks['a'].run("),
        (
            "try:\n    hook.execute('DROP TABLE t')\nexcept Exception as error:\n    print(f'failed: {error}')\n    raise",
            "hook.run(",
        ),
        ("hook.get_conn().execute('DROP TABLE t')", "hook.run("),
        (
            "@task\ndef run():\n    client = hook.get_conn()\n    client.execute('DROP TABLE t')  # old\n    print()\nrun()",
            "hook.get_client()\n    client.command('DROP TABLE t')  # old\n    client.close()\n    print()",
        ),
        (
            "@task\ndef run():\n    with hook.get_conn() as client:\n        return client.execute('SELECT 1')\nrun()",
            "hook.get_client() as client:\n        return client.query('SELECT 1').result_rows",
        ),
        ("def generic[T = int](): ...\nhook.execute('DROP TABLE t')", "hook.run("),
    ];
    let hooks = hooks.map(|(code, expected)| (HOOK, format!("hook = ClickHouseHook()\n{code}"), expected));
    let others = [
        (
            LEGACY,
            "print(ClickHouseHook('a', 'shop').get_first('SELECT max(id) FROM t'))",
            "('a', database='shop').get_first(",
        ),
        (DB_API, "ClickHouseDbApiHook(schema='shop').run('DROP TABLE t')", "ClickHouseHook(database='shop').run("),
        (
            OPERATOR,
            &format!("ARGS = {{'database': 'a'}}\nwith DAG('d', default_args=ARGS):\n    {TASK}"),
            "hook_params={'database': ARGS['database']}",
        ),
        (
            OPERATOR,
            &format!("@task_group(default_args={{'database': 'a'}})\ndef group():\n    {TASK}\ngroup()"),
            "{'database': 'a'}, ",
        ),
        (
            OPERATOR,
            &format!("tasks = []\nfor _ in 'ab':\n    tasks.append({TASK})\nstart >> tasks"),
            "SQLExecuteQueryOperator(",
        ),
        (OPERATOR, &format!("@dag\ndef flow():\n    {TASK}\nglobals()[name] = flow()"), "SQLExecuteQueryOperator("),
        (OPERATOR, &format!("{TASK}\nXCom.get_one(run_id=run, task_id='a')"), "handler=lambda cursor: []"),
        (OPERATOR, &format!("{TASK}\nXCom.get_one(run_id=run, task_id='b')"), "sql='DROP TABLE t')"),
        (OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT 1', with_column_types=True)", "c.description"),
        (
            OPERATOR,
            "ClickHouseOperator(task_id='a', sql=\"DELETE FROM t WHERE day = '{{ macros.ds_add(ds, -1) }}'\")",
            "SQLExecute",
        ),
        (SENSOR, "ClickHouseSensor(task_id='a', sql='SELECT * FROM t')", "success=lambda _: True"),
        (
            WRAPPERS,
            "ClickHouseSQLTableCheckOperator(task_id='a', table='t', checks={'a': {'check_statement': '1'}})",
            "\nSQLTableCheckOperator(",
        ),
        (
            WRAPPERS,
            "from airflow.providers.common.sql.operators.sql import BranchSQLOperator\n\
             class Branch(BranchSQLOperator, ClickHouseBaseDbApiOperator):\n    pass\nBranch(task_id='a', sql='EXISTS t', database='b')",
            "class Branch(BranchSQLOperator):",
        ),
    ];
    for (import, code, expected) in hooks.into_iter().chain(others.map(|(a, code, c)| (a, code.to_owned(), c))) {
        let scanned = Scanned::source(&format!("{AIRFLOW}{import}{DDL}{code}\n"));
        assert!(scanned.is_all(Form::Plain), "{code}\n{:#?}", scanned.uses);
        let after = &scanned.after["dags/dag.py"];
        let expected = expected.trim_end_matches(", ");
        assert!(after.contains(expected) && scanned.after.len() == 1, "{after}");
    }
}

/// Nothing but the import may change, even with yes to every question.
fn assert_bridged(import: &str, table: &[(&str, &str)]) {
    for (code, reason) in table {
        let scanned = Scanned::plain(&format!("{AIRFLOW}{import}{DDL}{code}\n"));
        assert!(scanned.is_all(Form::Bridge) && scanned.questions().is_empty(), "{code}\n{:#?}", scanned.uses);
        assert!(scanned.uses.iter().any(|found| found.message.contains(reason)), "{code}\n{:#?}", scanned.uses);
        assert!(scanned.after["dags/dag.py"].ends_with(&format!("{DDL}{code}\n")), "{}", scanned.after["dags/dag.py"]);
    }
}

#[test]
fn a_hook_that_escapes_goes_to_the_bridge() {
    assert_bridged(
        HOOK,
        &[
            ("def connect():\n    return ClickHouseHook()", "`connect` may be called from"),
            ("library.load(ClickHouseHook())", "passed to other code"),
            ("hasattr(ClickHouseHook(), 'execute')", "passed to other code"),
            ("registry.hook = ClickHouseHook()", "is kept on an object"),
            ("def opened():\n    yield ClickHouseHook()", "cannot follow"),
            ("def run(**given):\n    given['hook'].execute('SELECT 1')\nrun(hook=ClickHouseHook())", "cannot follow"),
            ("run = ClickHouseHook().execute", "uses the hook's `execute`"),
            (
                "hook = ClickHouseHook() if fast else PostgresHook()\nhook.execute('SELECT 1')",
                "may come from another file",
            ),
            ("def run(db):\n    db.execute('SELECT 1')\nrun(ClickHouseHook())\nregister(run)", "may be called from"),
            ("hook: ClickHouseHook = library.connect()\nhook.execute('DROP TABLE t')", "created in another file"),
            ("hook = ClickHouseHook()\nglobals()['hook'].execute('SELECT 1')", "by its name"),
            ("class Mine(ClickHouseHook):\n    pass", "subclass"),
            ("ClickHouseHook('warehouse')", "arguments differently"),
            ("client = ClickHouseHook().get_conn()", "not assigned to a local variable"),
            ("__all__ = ('ClickHouseHook',)", "other modules may import"),
            // One call takes the other hooks of its file along.
            ("ClickHouseHook().execute('DROP TABLE t')\nClickHouseHook().execute(*given)", "passed with `*`"),
        ],
    );
}

#[test]
fn what_the_provider_would_send_or_answer_differently_goes_to_the_bridge() {
    let read = |sql: &str| format!("print(ClickHouseHook().execute({sql}))");
    assert_bridged(
        HOOK,
        &[
            (&read("'SELECT code FROM shop.t'"), "other Python values for `shop.t.code`"),
            (&read("'SELECT * FROM t'"), "other Python values"),
            (&read("'SELECT a.code FROM shop.t AS a JOIN u USING id'"), "other Python values"),
            (&read("\"SELECT toDateTime(0, 'UTC')\""), "other Python values"),
            (&read("\"SELECT '{}'::JSON\""), "other Python values"),
            (&read("'CHECK TABLE t'"), "starts with a keyword"),
            (&read("'USE shop'"), "starts with a keyword"),
            (&read("'SELECT 1 FORMAT Null'"), "`FORMAT`"),
            (&read("\"SELECT 1 INTO OUTFILE 'a.csv'\""), "`INTO OUTFILE`"),
            (&read("'SELECT 1 UNION ALL SELECT 2 LIMIT 0'"), "`LIMIT 0`"),
            (&read("\"SELECT '100%%'\""), "`%%`"),
            (&read("['SET readonly = 1', 'SELECT 1']"), "`SET`"),
            (&read("'SELECT 1', settings={'use_numpy': True}"), "`settings`"),
            (&read("'SELECT %(a)s', {'a': {'b': 1}}"), "the parameter `a`"),
            (&read("'INSERT INTO shop.t (id) VALUES', [(1,)]"), "row count"),
            (
                "ClickHouseHook().execute('INSERT INTO shop.t VALUES', rows)",
                "other values in the FixedString column `code` of `shop.t`",
            ),
            ("ClickHouseHook().execute('INSERT INTO u VALUES', [{'a': 1}])", "dicts"),
            ("def rows():\n    yield (1,)\nClickHouseHook().execute('INSERT INTO u VALUES', rows())", "generator"),
            ("ClickHouseHook().execute(\"INSERT INTO FUNCTION file('a') VALUES\", [(1,)])", "not a string in the call"),
            ("ClickHouseHook(database='').execute('DROP TABLE t')", "empty name"),
        ],
    );
}

#[test]
fn code_that_tells_errors_apart_goes_to_the_bridge() {
    let guarded =
        |handler: &str| format!("def run():\n    ClickHouseHook().execute('DROP TABLE t')\ntry:\n    run()\n{handler}");
    assert_bridged(
        HOOK,
        &[
            (&guarded("except Exception as error:\n    print(error.message)"), "inspects the exception"),
            (
                &guarded("except Exception as error:\n    text = str(error)\n    retry('Code: 60' in text)"),
                "inspects the exception",
            ),
            (&guarded("except (EOFError, ValueError):\n    pass"), "block names an exception"),
            ("@retry(Timeout)\ndef run():\n    ClickHouseHook().execute('DROP TABLE t')\nrun()", "cannot follow"),
            ("with tolerant():\n    ClickHouseHook().execute('DROP TABLE t')", "`with` block"),
        ],
    );
}

#[test]
fn a_task_whose_arguments_or_readers_are_out_of_sight_goes_to_the_bridge() {
    let inside = |dag: &str| format!("{dag}\n    {TASK}");
    assert_bridged(
        OPERATOR,
        &[
            (&inside("with DAG('d', default_args=load()):"), "known only at run time"),
            (&inside("with standard_dag():"), "known only at run time"),
            (&inside("def build(dag):\n  with dag:"), "may be called from"),
            (&inside("with DAG('d') as flow:\n    flow.default_args.update(database='a')"), "may be changed"),
            (&inside("ARGS = {}\nconfigure(ARGS)\nwith DAG('d', default_args=ARGS):"), "cannot follow"),
            (
                &inside("ARGS = {'database': 'a'}\ndel ARGS['database']\nwith DAG('d', default_args=ARGS):"),
                "may be changed",
            ),
            (
                &inside("ALL = [{}]\nfor it in ALL:\n    it['database'] = 'a'\nwith DAG('d', default_args=ALL[0]):"),
                "may be changed",
            ),
            (&inside("with DAG('d', default_args={'split_statements': True}):"), "`split_statements`"),
            (
                &format!("@task_group\ndef group():\n    {TASK}\ngroup.override(default_args={{'database': 'a'}})()"),
                "may be called from",
            ),
            (&format!("{TASK}\nfor it in flow.tasks:\n    it.pool = 'a'"), "`.tasks`"),
            (&format!("{TASK}\nprint(it.task_type == 'ClickHouseOperator')"), "may check the class"),
            (&format!("it = {TASK}\nit.database = 'b'"), "the task's `database`"),
            (&format!("{TASK}.execute(context)"), "the task's `execute`"),
            (&format!("decorate({TASK})"), "passed to other code"),
            ("CLASSES = {'clickhouse': ClickHouseOperator}", "not only called"),
            ("ClickHouseOperator(task_id='a', **load())", "known only at run time"),
            ("def make(**given):\n    return ClickHouseOperator(**given)", "is a parameter"),
            (
                "SHARED = {'database': 'a'}\nClickHouseOperator(task_id='a', sql='SELECT 1', **SHARED)",
                "passed with `**`",
            ),
            ("ClickHouseOperator.partial(task_id='a').expand_kwargs(jobs)", "may expand more"),
            ("ClickHouseOperator(task_id='a', sql='SELECT {% if a %} 1 {% endif %}')", "Jinja block"),
            ("ClickHouseOperator(task_id='a', sql='SELECT 1 FROM {{ task._database }}.t')", "render its template"),
            (
                "ClickHouseOperator(task_id='a', sql='SELECT %(a)s', parameters={'a': ['b.json']})",
                "rendered as a template",
            ),
            ("ClickHouseOperator(task_id='a', sql='SELECT 1', settings={'max_thraeds': 1})", "`max_thraeds`"),
            ("ClickHouseOperator(task_id='a', sql='INSERT INTO t VALUES', parameters=rows())", "rows to insert"),
        ],
    );
    assert_bridged(
        SENSOR,
        &[("ClickHouseSensor(task_id='a', sql='SELECT 1', is_success=lambda rows: len(rows) > 1)", "`is_success`")],
    );
    assert_bridged(WRAPPERS, &[("ClickHouseSQLTableCheckOperator(task_id='a', table='t', checks=CHECKS)", "`checks`")]);
}

#[test]
fn an_import_with_a_fallback_goes_to_the_bridge_in_its_place() {
    let scanned = Scanned::source(&format!("try:\n    {HOOK}except ImportError:\n    ClickHouseHook = None\n"));
    let expected =
        "try:\n    from clickhouse_calls import ClickHouseHook\nexcept ImportError:\n    ClickHouseHook = None\n";
    assert_eq!(scanned.after["dags/dag.py"], expected);
}

#[test]
fn what_neither_form_can_keep_is_manual() {
    for (rule, import, code) in [
        ("unreadable", "# comment\r", HOOK),
        ("import", "@task.virtualenv\ndef run():\n    ", &format!("{HOOK}    ClickHouseHook()")),
        ("import", "try:\n    ", &format!("{HOOK}except ImportError:\n    {LEGACY}")),
        ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT a, count() FROM t GROUP BY a WITH TOTALS'))"),
        ("hook-call", HOOK, "print(ClickHouseHook().execute('SELECT 1', settings={'extremes': 1}))"),
        ("hook-call", HOOK, "def show(sql):\n    print(ClickHouseHook().execute(sql))\nshow('SELECT 1 with totals')"),
        ("operator", OPERATOR, "ClickHouseOperator(task_id='a', sql='SELECT a FROM t GROUP BY a WITH TOTALS')"),
        ("unexplained", "", "import_module('airflow_clickhouse_plugin.hooks.clickhouse')"),
        (
            "unexplained",
            "from airflow_clickhouse_plugin.hooks.clickhouse import conn_to_kwargs\n",
            "conn_to_kwargs(a, b)",
        ),
        ("import", WRAPPERS, "ClickHouseSQLCheckOperator(task_id='a')\ndef broken(:"),
    ] {
        let scanned = Scanned::source(&format!("{import}{code}\n"));
        assert_eq!(scanned.riskiest(), (Risk::Manual, rule), "{code}\n{:#?}", scanned.uses);
    }
}

#[test]
fn a_no_break_space_is_named_and_its_line_is_given() {
    let in_import = Scanned::source(&HOOK.replace("import ", "import\u{a0}"));
    let names_it =
        |usage: &Use| matches!(&usage.verdict, Verdict::Manual { recipe } if recipe.contains("U+00A0 in column 55"));
    let manual: Vec<_> = in_import.uses.iter().filter(|usage| usage.verdict.risk() == Risk::Manual).collect();
    assert!(!manual.is_empty() && manual.iter().copied().all(names_it), "{manual:?}");

    let below = Scanned::source(&format!("{HOOK}hook = ClickHouseHook()\nrows =\u{a0}[]\n"));
    assert!(below.uses[1].message.ends_with("not valid Python (line 3)"), "{:?}", below.uses);
}

#[test]
fn above_a_syntax_error_only_the_import_changes() {
    for rest in ["ClickHouseHook().execute('DROP TABLE t')\n)\n", "x = 1\n)\n"] {
        let scanned = Scanned::source(&format!("{HOOK}{rest}"));
        assert!(scanned.is_all(Form::Bridge), "{:#?}", scanned.uses);
        assert_eq!(scanned.after["dags/dag.py"], format!("from clickhouse_calls import ClickHouseHook\n{rest}"));
    }
}

#[test]
fn totals_that_may_reach_the_bridge_unseen_are_asked_about() {
    let scanned = Scanned::files(&[
        (
            "dags/store.py",
            "HOOK\nclass Store:\n    def rows(self, sql):\n        return ClickHouseHook().execute(sql)\n",
        ),
        ("dags/report.py", "from store import Store\nStore().rows('SELECT a FROM t GROUP BY a WITH TOTALS')\n"),
    ]);
    let asked: Vec<_> = scanned.uses.iter().flat_map(|found| found.verdict.assumptions()).map(|it| &*it.id).collect();
    assert_eq!(asked, ["totals:dags/report.py"]);
}

#[test]
fn totals_inside_a_view_of_the_repository_are_asked_about() {
    let view =
        ("ddl/views.sql", "CREATE OR REPLACE VIEW shop.sums AS SELECT a, count() FROM t GROUP BY a WITH TOTALS;");
    for (table, expected) in [("shop.sums", &["totals:ddl/views.sql"][..]), ("shop.sums_of_old", &[])] {
        let code = format!("HOOK\nprint(ClickHouseHook().execute('SELECT * FROM {table}'))\n");
        let scanned = Scanned::files(&[("dags/a.py", &code), view]);
        let asked: Vec<_> = scanned.uses.iter().flat_map(|it| it.verdict.assumptions()).map(|it| &*it.id).collect();
        assert_eq!(asked, expected);
    }
}

#[test]
fn a_dag_that_defines_ds_for_itself_goes_to_the_bridge() {
    let code = "with DAG('d', user_defined_filters={'ds': describe}):\n    \
                ClickHouseOperator(task_id='a', sql=\"DELETE FROM t WHERE a = '{{ params.a | ds }}'\")";
    assert_bridged(OPERATOR, &[(code, "may define `ds`")]);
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

#[test]
fn a_dag_that_is_open_out_of_sight_and_a_result_that_may_be_bytes_are_not_plain() {
    let dag = "DAG('d', default_args={'database': 'a'})";
    for code in [
        format!("{dag}.__enter__()\n{TASK}"),
        format!("with DAG('d', None, None, None, {{'database': 'a'}}):\n    {TASK}"),
        "ClickHouseHook().execute('WITH 1 AS a INSERT INTO t SELECT a')".to_owned(),
        "print(ClickHouseHook().execute('SELECT lower(code) FROM shop.t'))".to_owned(),
        "print(ClickHouseHook().execute('SELECT toString(MD5(name)) FROM shop.t'))".to_owned(),
    ] {
        let import = if code.contains("Hook") { HOOK } else { OPERATOR };
        assert!(Scanned::source(&format!("{AIRFLOW}{import}{DDL}{code}\n")).is_all(Form::Bridge), "{code}");
    }
    let main = format!("{AIRFLOW}with {dag}:\n    import tasks\n");
    assert!(
        Scanned::files(&[("dags/a.py", &main), ("dags/tasks.py", &format!("{OPERATOR}{TASK}\n"))]).is_all(Form::Bridge)
    );
}
