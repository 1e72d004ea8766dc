//! Uses that span modules, and the place of the bridge.

use clickshift::uses::{ConnectionId, Form, Risk};

use super::{AIRFLOW, HOOK, OPERATOR, Scanned};

const FACTORY: &str = "HOOK\ndef connect():\n    return ClickHouseHook()\nconnect().execute('SELECT 1')\n";
const NEEDS_BRIDGE: &str = "HOOK\nlibrary.load(ClickHouseHook())\n";

#[test]
fn a_hook_that_another_module_can_reach_goes_to_the_bridge_and_that_module_stays_as_it_is() {
    let call = "connect().execute('DROP TABLE t')\n";
    let layouts = [
        ("dags/shared.py", format!("from shared import connect\n{call}"), ("dags/team/shared.py", "")),
        ("dags/lib/ch.py", format!("import lib\nlib.ch.{call}"), ("dags/lib/__init__.py", "from . import ch\n")),
        ("dags/ch.py", format!("from ch import *\n{call}"), ("dags/other.py", "")),
        ("plugins/ch.py", format!("import ch as db\ndb.{call}"), ("dags/other.py", "")),
        ("dags/ch.py", "import ch\nload(getattr(ch, name))\n".to_owned(), ("dags/other.py", "")),
        ("dags/ch.py", format!("import importlib\nimportlib.import_module('ch').{call}"), ("dags/other.py", "")),
        ("dags/ch.py", format!("module = __import__(name)\nmodule.{call}"), ("dags/other.py", "")),
        ("dags/ch.py", "load(import_string('ch.connect')())\n".to_owned(), ("dags/other.py", "")),
        ("dags/ch.py", "load(getattr(import_module('ch'), name))\n".to_owned(), ("dags/other.py", "")),
        ("dags/ch.py", "from ch import ClickHouseHook\n".to_owned(), ("dags/other.py", "")),
    ];
    for (factory, user, other) in layouts {
        let scanned = Scanned::files(&[(factory, FACTORY), ("dags/team/user.py", &user), other]);
        assert!(scanned.is_all(Form::Bridge), "{user}{:#?}", scanned.uses);
        assert_eq!(scanned.after["dags/team/user.py"], user);
    }
    for user in
        ["import ch\n", "import_module('ch')\n", "import_module('other').connect()\n", "import_module(name).run()\n"]
    {
        assert!(Scanned::files(&[("dags/ch.py", FACTORY), ("dags/user.py", user)]).is_all(Form::Plain), "{user}");
    }
}

#[test]
fn a_change_to_shared_default_args_counts_where_it_is_loaded_with_the_task() {
    let dag = format!(
        "{AIRFLOW}{OPERATOR}from base import ARGS\nwith DAG('d', default_args=ARGS):\n    ClickHouseOperator(task_id='a', sql='DROP TABLE t')\n"
    );
    let (base, other) = (
        ("dags/base.py", "ARGS = {'owner': 'a'}\n"),
        ("dags/other.py", "from base import ARGS\nARGS['database'] = 'b'\n"),
    );
    assert!(Scanned::files(&[("dags/a.py", &dag), base, other]).is_all(Form::Plain));
    assert!(Scanned::files(&[("dags/a.py", &format!("import other\n{dag}")), base, other]).is_all(Form::Bridge));
}

#[test]
fn past_its_budget_a_file_goes_to_the_bridge() {
    let form_with = |filler: usize| {
        let library = format!("SQL = 'DROP TABLE t'\n{}", "# a line of a large library\n".repeat(filler));
        let scanned = Scanned::files(&[
            ("dags/a.py", "HOOK\nfrom big import SQL\nClickHouseHook().execute(SQL)\n"),
            ("dags/big.py", &library),
        ]);
        scanned.uses.last().unwrap().form
    };
    assert_eq!([form_with(100), form_with(50_000)], [Some(Form::Plain), Some(Form::Bridge)]);
}

#[test]
fn each_dags_folder_gets_a_bridge_that_it_can_import() {
    let compose = "services:\n  airflow:\n    volumes:\n      - ./pipelines:/opt/airflow/dags\n";
    for (user, other, bridge) in [
        ("dags/plugins/a.py", ("dags/b.py", ""), "dags"),
        ("dags/sales/dags/a.py", ("dags/b.py", ""), "dags"),
        ("airflow/dags/a.py", (".airflowignore", ""), "airflow/dags"),
        ("pipelines/a.py", ("docker-compose.yml", compose), "pipelines"),
        ("us/dags/a.py", ("eu/dags/clickhouse_calls.py", ""), "us/dags"),
    ] {
        let scanned = Scanned::files(&[(user, NEEDS_BRIDGE), other]);
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{user}");
        assert!(scanned.after[&format!("{bridge}/clickhouse_calls.py")].contains("class ClickHouseHook("), "{user}");
    }
    let theirs =
        Scanned::files(&[("dags/a.py", NEEDS_BRIDGE), ("dags/clickhouse_calls.py", "def run_sql(sql): ...\n")]);
    assert_eq!(theirs.riskiest().0, Risk::Manual);
}

#[test]
fn code_is_not_committed_without_its_bridge() {
    let files = [(".gitignore", "dags/*\n!dags/team/\n"), ("dags/team/a.py", &NEEDS_BRIDGE.replace("HOOK\n", HOOK))];
    let repo = crate::support::repo::Repo::airflow(&files);
    let run = repo.clickshift(&["apply"]);
    assert!(
        run.code == 2 && run.stderr.contains("clickhouse_calls.py") && repo.uses_plugin("dags/team/a.py"),
        "{run:?}"
    );
}

#[test]
fn default_args_from_another_module_name_the_connection() {
    let files = [
        ("dags/base.py", "from airflow import DAG\nARGS = {'retries': 1} | {'clickhouse_conn_id': 'sales'}\ndef make_dag():\n    return DAG('d', default_args=ARGS)\n".to_owned()),
        ("dags/team/load.py", format!("{OPERATOR}from base import make_dag\nClickHouseOperator(task_id='a', sql='DROP TABLE t', dag=make_dag())\n")),
    ];
    let scanned = Scanned::of(&files.map(|(path, text)| (path.to_owned(), text)).into());
    assert!(scanned.after["dags/team/load.py"].contains("conn_id='sales'"), "{:#?}", scanned.uses);
    assert_eq!(scanned.uses[1].connections, [ConnectionId::Named("sales".into())].into());
}

#[test]
fn the_bridge_goes_where_airflow_imports_from_and_a_guess_is_asked() {
    let source = NEEDS_BRIDGE.replace("HOOK\n", HOOK);
    for (path, bridge, risk) in [
        ("airflow/dags/team/a.py", "airflow/dags/clickhouse_calls.py", Risk::Safe),
        ("plugins/hooks/a.py", "plugins/clickhouse_calls.py", Risk::Safe),
        ("team/a.py", "clickhouse_calls.py", Risk::Review),
    ] {
        let scanned = Scanned::of(&[(path.to_owned(), source.clone())].into());
        assert_eq!(scanned.riskiest().0, risk, "{path}");
        assert!(
            scanned.after[bridge].contains("class ClickHouseHook(")
                && !scanned.after[bridge].contains("class ClickHouseOperator(")
        );
    }
}

#[test]
fn the_bridge_is_imported_as_the_deployment_or_the_other_imports_show() {
    let dag = |import: &str| format!("{import}\nDAG('d')\n{NEEDS_BRIDGE}");
    let (names, plain) = ("TABLE = 't'\n", dag(""));
    let mount = "services:\n  airflow:\n    volumes:\n      - ${AIRFLOW_PROJ_DIR:-.}/dags:/opt/airflow/dags/sales:ro\n";
    let sync = "jobs:\n  deploy:\n    steps:\n      - run: aws s3 sync --delete flows/ s3://bucket/dags/\n";
    for (user, text, other, folder, package) in [
        ("dags/a.py", &dag("from dags.lib.names import TABLE"), ("dags/lib/names.py", names), "dags/", "dags."),
        ("dags/a.py", &dag("from lib.names import TABLE"), ("dags/lib/names.py", names), "dags/", ""),
        ("dags/a.py", &plain, ("docker-compose.yaml", mount), "dags/", "sales."),
        (
            "flows/a.py",
            &plain,
            ("Dockerfile", "FROM airflow\nCOPY --chown=airflow flows /opt/airflow/dags\n"),
            "flows/",
            "",
        ),
        ("flows/a.py", &plain, (".github/workflows/deploy.yml", sync), "flows/", ""),
        (
            "flows/a.py",
            &plain,
            ("docker/Dockerfile", "FROM airflow\nCOPY [\"./flows\", \\\n  \"${AIRFLOW_HOME}/dags\"]\n"),
            "flows/",
            "",
        ),
        (
            "flows/a.py",
            &plain,
            ("compose.yml", "x-airflow:\n  volumes:\n    - {type: bind, source: ./flows, target: /opt/airflow/dags}\n"),
            "flows/",
            "",
        ),
        ("scripts/load.py", &plain, ("dags/a.py", "from scripts.load import run\n"), "dags/", ""),
        ("flows/team/a.py", &dag("from names import TABLE"), ("flows/names.py", names), "flows/", ""),
        ("team/a.py", &dag("from lib.names import TABLE"), ("lib/names.py", names), "", ""),
        ("team/a.py", &dag("from checkout.lib.names import TABLE"), ("lib/names.py", names), "", "checkout."),
    ] {
        let scanned = Scanned::files(&[(user, text), other]);
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{text}");
        assert!(scanned.after.contains_key(&format!("{folder}clickhouse_calls.py")), "{text}");
        assert!(
            scanned.after[user].contains(&format!("from {package}clickhouse_calls import")),
            "{}",
            scanned.after[user]
        );
    }
    for (text, other) in [
        (&plain, (".airflowignore", "")),
        (&plain, (".github/workflows/deploy.yml", &*format!("{sync}        working-directory: other\n"))),
        (&dag("from kafka import KafkaProducer"), ("flows/kafka.py", "")),
        (&dag("sys.path.append(HERE)\nfrom names import TABLE"), ("flows/names.py", names)),
    ] {
        assert_eq!(Scanned::files(&[("flows/a.py", text), other]).riskiest().0, Risk::Review, "{text}{other:?}");
    }
}
