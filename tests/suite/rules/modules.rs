//! Uses that span modules, and the place of the helper module.

use clickshift::uses::{ConnectionId, Risk};

use super::{HOOK, OPERATOR, Scanned};

const FACTORY: &str = "HOOK\ndef connect():\n    return ClickHouseHook()\nconnect().execute('SELECT 1')\n";
const HOLDER: &str = "HOOK\nclass Holder:\n    def __init__(self):\n        self.hook = ClickHouseHook()\n";
const NEEDS_HELPER: &str = "HOOK\nprint(ClickHouseHook().execute('SELECT * FROM t'))\n";

fn scan(files: &[(&str, &str)]) -> Scanned {
    Scanned::of(&files.iter().map(|(path, text)| (path.to_string(), text.replace("HOOK\n", HOOK))).collect())
}

#[test]
fn no_call_is_left_behind_in_another_module() {
    let user = |code| ("dags/team/user.py", code);
    let layouts: [&[(&str, &str)]; 6] = [
        &[
            ("dags/shared.py", FACTORY),
            ("dags/team/shared.py", ""),
            user("from shared import connect\nconnect().execute('DROP TABLE t')\n"),
        ],
        &[
            ("dags/lib/ch.py", FACTORY),
            ("dags/lib/__init__.py", "from . import ch\n"),
            user("import lib\nlib.ch.connect().execute('DROP TABLE t')\n"),
        ],
        &[("lib/ch.py", FACTORY), user("from checkout.lib.ch import connect\nconnect().execute('DROP TABLE t')\n")],
        &[
            ("dags/a.py", HOLDER),
            ("dags/b.py", "from a import Holder\nfrom team.user import drop\ndrop(Holder())\n"),
            user("def drop(it):\n    it.hook.execute('DROP TABLE t')\n"),
        ],
        &[
            ("dags/a.py", HOLDER),
            ("dags/b.py", "from a import Holder\nfrom team.user import Drops\nclass Job(Holder, Drops): ...\n"),
            user("class Drops:\n    def drop(self):\n        self.hook.execute('DROP TABLE t')\n"),
        ],
        &[("plugins/ch.py", FACTORY), user("import ch as db\ndb.connect().execute('DROP TABLE t')\n")],
    ];
    for files in layouts {
        let scanned = scan(files);
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{files:?}");
        assert!(scanned.after["dags/team/user.py"].contains(".run('DROP TABLE t')"), "{files:?}");
    }
}

#[test]
fn what_depends_on_the_old_driver_from_another_module_holds_the_change() {
    let tolerant = "from clickhouse_driver.errors import ServerException\ndef tolerant(run):\n    try:\n        run()\n    except ServerException:\n        pass\n";
    for (rule, other) in [
        ("exception", tolerant),
        (
            "driver-connection",
            "URL = f\"clickhouse+native://db:{BaseHook.get_connection('clickhouse_default').port}\"\n",
        ),
        (
            "driver-connection",
            "from clickhouse_driver import Client\nClient.from_url(os.environ['AIRFLOW_CONN_CLICKHOUSE_DEFAULT'])\n",
        ),
        ("hook-escapes", "import ch\nload(getattr(ch, name))\n"),
    ] {
        let hooks = format!("{FACTORY}shared = connect()\n");
        let scanned = scan(&[("dags/ch.py", &hooks), ("dags/other.py", other), ("dags/dag.py", "import ch, other\n")]);
        assert!(
            scanned.uses.iter().any(|found| found.rule.id == rule && found.verdict.risk() == Risk::Manual),
            "{other}"
        );
    }
}

#[test]
fn each_dags_folder_gets_a_helper_module_that_it_can_import() {
    let compose = "services:\n  airflow:\n    volumes:\n      - ./pipelines:/opt/airflow/dags\n";
    for (user, other, helper) in [
        ("dags/plugins/a.py", ("dags/b.py", ""), "dags"),
        ("dags/sales/dags/a.py", ("dags/b.py", ""), "dags"),
        ("airflow/dags/a.py", (".airflowignore", ""), "airflow/dags"),
        ("pipelines/a.py", ("docker-compose.yml", compose), "pipelines"),
        ("us/dags/a.py", ("eu/dags/clickhouse_calls.py", ""), "us/dags"),
    ] {
        let scanned = scan(&[(user, NEEDS_HELPER), other]);
        assert_eq!(scanned.riskiest().0, Risk::Safe, "{user}");
        assert!(scanned.after[&format!("{helper}/clickhouse_calls.py")].contains("def run_sql("), "{user}");
    }
    let theirs = scan(&[("dags/a.py", NEEDS_HELPER), ("dags/clickhouse_calls.py", "def run_sql(sql): ...\n")]);
    assert_eq!(theirs.riskiest().0, Risk::Manual);
}

#[test]
fn code_is_not_committed_without_its_helper_module() {
    let files = [(".gitignore", "dags/*\n!dags/team/\n"), ("dags/team/a.py", &NEEDS_HELPER.replace("HOOK\n", HOOK))];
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
        ("dags/base.py", "ARGS = {'retries': 1} | {'clickhouse_conn_id': 'sales'}\ndef make_dag():\n    return DAG('d', default_args=ARGS)\n".to_owned()),
        ("dags/team/load.py", format!("{OPERATOR}from base import make_dag\nClickHouseOperator(task_id='a', sql='DROP TABLE t', dag=make_dag())\n")),
    ];
    let scanned = Scanned::of(&files.map(|(path, text)| (path.to_owned(), text)).into());
    assert!(scanned.after["dags/team/load.py"].contains("conn_id='sales'"), "{:#?}", scanned.uses);
    assert_eq!(scanned.uses[1].connections, [ConnectionId::Named("sales".into())].into());
}

#[test]
fn a_test_that_patches_the_hook_where_it_is_imported_is_listed() {
    let files = [
        ("dags/load.py", format!("{HOOK}ClickHouseHook()\n")),
        ("tests/test_load.py", "mock.patch('load.ClickHouseHook')\n".to_owned()),
    ];
    assert_eq!(
        Scanned::of(&files.map(|(path, text)| (path.to_owned(), text)).into()).riskiest(),
        (Risk::Manual, "mock-target")
    );
}

#[test]
fn the_helper_goes_where_airflow_imports_from_and_a_guess_is_asked() {
    let source = format!("{HOOK}print(ClickHouseHook().execute('SELECT * FROM t'))\n");
    for (path, helper, risk) in [
        ("airflow/dags/team/a.py", "airflow/dags/clickhouse_calls.py", Risk::Safe),
        ("plugins/hooks/a.py", "plugins/clickhouse_calls.py", Risk::Safe),
        ("team/a.py", "clickhouse_calls.py", Risk::Review),
    ] {
        let scanned = Scanned::of(&[(path.to_owned(), source.clone())].into());
        assert_eq!(scanned.riskiest().0, risk, "{path}");
        assert!(scanned.after[helper].contains("def run_sql(") && !scanned.after[helper].contains("def insert_rows("));
    }
}

#[test]
fn a_helper_module_that_the_user_edited_only_gains_what_it_lacks() {
    let first = Scanned::source(&format!("{HOOK}print(ClickHouseHook().execute('SELECT * FROM t'))\n"));
    let mut files = first.after;
    let edited = files["dags/clickhouse_calls.py"].replace("    result = None\n", "    result = None  # mine\n");
    files.insert("dags/clickhouse_calls.py".into(), edited);
    files.insert("dags/more.py".into(), format!("{HOOK}ClickHouseHook().execute('INSERT INTO t VALUES', rows)\n"));
    let helper = &Scanned::of(&files).after["dags/clickhouse_calls.py"];
    assert!(helper.contains("# mine") && helper.contains("def insert_rows(") && helper.contains("import islice"));
    assert_eq!(helper.matches("def _client(").count(), 1);
    super::assert_compiles([helper]);
}

#[test]
fn the_helper_is_imported_as_the_deployment_or_the_other_imports_show() {
    let dag = |import: &str| format!("{import}\nDAG('d')\n{NEEDS_HELPER}");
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
        ("flows/team/a.py", &dag("from names import TABLE"), ("flows/names.py", names), "flows/", ""),
        ("team/a.py", &dag("from lib.names import TABLE"), ("lib/names.py", names), "", ""),
        ("team/a.py", &dag("from checkout.lib.names import TABLE"), ("lib/names.py", names), "", "checkout."),
    ] {
        let scanned = scan(&[(user, text), other]);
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
        assert_eq!(scan(&[("flows/a.py", text), other]).riskiest().0, Risk::Review, "{text}{other:?}");
    }
}
