//! One connection, of which one use can move and one cannot.

use crate::support::repo::Repo;
use crate::support::samples::{OPERATOR_IMPORT, manual, safe, task};

const NATIVE: &str = "AIRFLOW_CONN_A=clickhouse://etl:${CH_PASSWORD}@db.example:9440/sales\n";

fn divided(definition: &str) -> Repo {
    Repo::airflow(&[
        ("dags/can.py", &safe("a")),
        ("dags/cannot.py", &manual("a")),
        ("dags/other.py", &safe("b")),
        (".env", definition),
    ])
}

#[test]
fn by_default_none_of_them_moves() {
    let repo = divided(NATIVE);
    let run = repo.clickshift(&["apply", "--review"]);
    assert!(
        repo.uses_plugin("dags/can.py") && repo.uses_plugin("requirements.txt") && !repo.uses_plugin("dags/other.py")
    );
    assert_eq!((run.code, repo.read(".env")), (1, NATIVE.to_owned()));
    for expected in ["dags/cannot.py:4 still opens", "--split twin", "--split keep"] {
        assert!(run.stdout.contains(expected), "{run:?}");
    }
}

#[test]
fn keep_moves_the_code_and_warns_against_deploying_it() {
    let repo = divided(NATIVE);
    let run = repo.clickshift(&["apply", "--split", "keep"]);
    assert!(repo.read("dags/can.py").contains(" conn_id=\"a\""));
    assert_eq!(repo.read(".env"), NATIVE);
    for text in [run.stdout, repo.clickshift(&["report"]).stdout] {
        assert!(text.contains("Do not deploy the code yet: connection `a`"), "{text}");
    }
}

#[test]
fn a_twin_is_defined_once_and_before_the_code_that_takes_it() {
    let repo = divided(NATIVE);
    repo.clickshift(&["apply", "--split", "twin"]);
    let both = format!("{NATIVE}{}", NATIVE.replace("_A=", "_A_PROVIDER=").replace("9440", "8443"));
    assert_eq!(repo.read(".env"), both);
    assert!(repo.read("dags/can.py").contains(" conn_id=\"a_provider\""));
    assert!(repo.read("dags/other.py").contains(" conn_id=\"b_provider\""));
    assert!(repo.subjects()[1].starts_with("Define second ClickHouse connections"));

    repo.write("dags/later.py", safe("a"));
    let run = repo.clickshift(&["apply", "--split", "twin", "--no-commit"]);
    assert!(repo.read("dags/later.py").contains(" conn_id=\"a_provider\""), "{run:?}");
    assert_eq!(repo.read(".env"), both);
}

#[test]
fn a_twin_never_copies_a_password() {
    let definition = NATIVE.replace("${CH_PASSWORD}", "planted");
    let repo = divided(&definition);
    let run = repo.clickshift(&["apply", "--split", "twin"]);
    assert!(run.stdout.contains("airflow connections add a_provider") && !run.stdout.contains("planted"), "{run:?}");
    assert_eq!(repo.read(".env"), definition);
}

#[test]
fn a_connection_that_serves_both_needs_no_choice() {
    let repo = divided("AIRFLOW_CONN_A=sqlite://etl@db.example/sales\n");
    let run = repo.clickshift(&["apply", "--only", "can.py"]);
    assert!(repo.subjects()[1].starts_with("Switch"), "{run:?}");
    assert!(!repo.uses_plugin("dags/can.py") && !run.stdout.contains("--split"), "{run:?}");
    assert_eq!(repo.read(".env"), "AIRFLOW_CONN_A=clickhouse://etl@db.example/sales\n");
    assert!(!run.stdout.contains("Pause the DAGs that use connection `a`"), "{run:?}");
}

#[test]
fn a_port_is_left_out_only_where_airflow_itself_reads_the_definition() {
    for (path, before) in [
        ("setup.py", "create(conn_id='a', conn_type='ftp', port=9000)\n"),
        ("setup.py", "ALL = [{'conn_id': 'a', 'conn_type': 'ftp', 'port': 9000}]\n"),
        ("all.yml", "- conn_id: a\n  conn_type: ftp\n  port: 9000\n"),
    ] {
        let repo = Repo::airflow(&[("dags/can.py", &safe("a")), (path, before)]);
        assert_eq!(repo.clickshift(&["apply"]).code, 0);
        assert_eq!(repo.read(path), before.replace("ftp", "clickhouse").replace("9000", "8123"));
    }
    let repo = Repo::airflow(&[("dags/can.py", &safe("a")), ("init.py", "create(conn_id='a', conn_type='ftp')\n")]);
    assert_eq!(repo.check()["assumptions"][0]["id"], "connection-port:a");
}

#[test]
fn code_that_reads_the_port_is_in_the_way_only_if_there_is_one() {
    let reader = "import clickhouse_driver\nclickhouse_driver.Client(port=BaseHook.get_connection('a').port or 9000)\n";
    for (address, code) in [("h", 0), ("h:9000", 1)] {
        let definition = format!("AIRFLOW_CONN_A=ftp://{address}\n");
        let repo = Repo::airflow(&[("dags/can.py", &safe("a")), ("dags/own.py", reader), (".env", &definition)]);
        assert_eq!(repo.clickshift(&["apply"]).code, code, "{address}");
    }
}

#[test]
fn a_connection_on_the_default_port_is_first_made_to_serve_both_packages() {
    let flags = "airflow connections add a --conn-type ftp --conn-port 9000 --conn-host h\n";
    for (path, before, after) in [
        (".env", "AIRFLOW_CONN_A=ftp://h:9000/sales\n", "AIRFLOW_CONN_A=clickhouse://h/sales\n"),
        ("init.sh", flags, "airflow connections add a --conn-type clickhouse --conn-host h\n"),
        (
            "connections.yml",
            "a:\n  conn_type: ftp\n  port: 9000\n  host: h\n",
            "a:\n  conn_type: clickhouse\n  host: h\n",
        ),
        (
            "a.py",
            "Connection(conn_id='a', conn_type='ftp', port=9000)\n",
            "Connection(conn_id='a', conn_type='clickhouse')\n",
        ),
    ] {
        let repo = Repo::airflow(&[("dags/can.py", &safe("a")), ("dags/cannot.py", &manual("a")), (path, before)]);
        let run = repo.clickshift(&["apply"]);
        let order = ["2. Make connection `a` serve both packages", "3. Deploy the code"];
        assert!(order.iter().all(|step| run.stdout.contains(step)), "{run:?}");
        assert_eq!((repo.read(path), repo.uses_plugin("dags/can.py")), (after.to_owned(), false));
    }
}

#[test]
fn a_port_that_other_code_reads_is_not_left_out() {
    let reader = "import clickhouse_driver\nclickhouse_driver.Client(port=BaseHook.get_connection('a').port)\n";
    let before = "AIRFLOW_CONN_A=ftp://h:9000\n";
    let repo = Repo::airflow(&[("dags/can.py", &safe("a")), ("dags/reads.py", reader), (".env", before)]);
    repo.clickshift(&["apply"]);
    assert!(repo.uses_plugin("dags/can.py") && repo.read(".env") == before);
}

#[test]
fn twins_spare_the_pause_when_everything_moves_and_are_folded_afterwards() {
    let repo = Repo::airflow(&[("dags/can.py", &safe("a")), (".env", NATIVE)]);
    let run = repo.clickshift(&["apply", "--split", "twin"]);
    assert!(!run.stdout.contains("Pause") && run.stdout.contains("clickshift connections fold"), "{run:?}");
    assert!(repo.read(".env").starts_with(NATIVE) && repo.read("dags/can.py").contains("\"a_provider\""));
    assert!(!repo.uses_plugin("requirements.txt"));

    assert!(repo.clickshift(&["connections", "fold"]).stderr.contains("`a` must have the provider's form first"));
    let run = repo.clickshift(&["apply"]);
    assert!(run.code == 0 && !run.stdout.contains("Pause"), "{run:?}");
    assert_eq!(repo.clickshift(&["connections", "fold"]).code, 0);
    assert_eq!(repo.git(&["status", "--porcelain"]), " M dags/can.py\n");
    assert!(repo.read("dags/can.py").contains("conn_id=\"a\""));
}

const CONSTANT: &str = "CONNECTION = 'a'\n";

fn on_constant(file: String) -> String {
    format!("from ids import CONNECTION\n{}", file.replace("\"a\"", "CONNECTION"))
}

#[test]
fn a_second_id_is_written_where_the_first_is_defined_and_in_one_commit() {
    let hook = manual("a").replace(" WITH TOTALS", "");
    let tasks = format!("{OPERATOR_IMPORT}{}{}", task("one", "a"), task("two", "a"));
    let files =
        [("dags/ids.py", CONSTANT), ("dags/hook.py", &on_constant(hook)), ("dags/tasks.py", &on_constant(tasks))];
    let repo = Repo::airflow(&files);
    let run = repo.clickshift(&["apply", "--split", "twin", "--commit-per", "change"]);
    assert_eq!((run.code, &*repo.read("dags/ids.py")), (0, "CONNECTION = 'a_provider'\n"), "{run:?}");
    assert_eq!(repo.git(&["grep", "-l", "a_provider"]), "dags/ids.py\n");
    assert_eq!(repo.read("dags/tasks.py").matches(" conn_id=CONNECTION").count(), 2);
    assert_eq!(repo.subjects().len(), 3, "install, code and uninstall");
}

#[test]
fn a_constant_takes_the_second_id_although_code_that_does_not_read_it_stays() {
    let tasks = on_constant(format!("{OPERATOR_IMPORT}{}{}", task("one", "a"), task("two", "a")));
    let repo = Repo::airflow(&[("dags/ids.py", CONSTANT), ("dags/can.py", &tasks), ("dags/cannot.py", &manual("a"))]);
    repo.clickshift(&["apply", "--split", "twin"]);
    assert_eq!(repo.git(&["grep", "-l", "a_provider"]), "dags/ids.py\n");
}

#[test]
fn a_constant_stays_where_anything_else_depends_on_it() {
    let stays = on_constant(manual("a"));
    let as_database = on_constant(safe("a").replace("sql=", "database=\"a\", sql="));
    for (other, is_edited) in [
        (&*stays, false),
        (&*as_database, false),
        ("import ids\nfrom elsewhere import connect\nconnect(ids.CONNECTION)\n", false),
        ("from ids import CONNECTION\nPATH = f'/data/{CONNECTION}'\n", false),
        ("", true),
    ] {
        let repo = Repo::airflow(&[
            ("dags/ids.py", CONSTANT),
            ("dags/can.py", &on_constant(safe("a"))),
            ("dags/other.py", other),
        ]);
        let definition = format!("{CONSTANT}{}", if is_edited { "# not committed\n" } else { "" });
        repo.write("dags/ids.py", &definition);
        let run = repo.clickshift(&["apply", "--split", "twin"]);
        assert!(
            repo.read("dags/ids.py") == definition && repo.read("dags/can.py").contains("a_provider"),
            "{other}{run:?}"
        );
    }
}
