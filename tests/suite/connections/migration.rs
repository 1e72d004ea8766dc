//! Connections in a whole migration: whose they are, when they switch, and where their passwords may go.

use super::{assert_says, connections, dag};
use crate::support::repo::Repo;

const STAYS: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n\n\n\
                     def run():\n    return ClickHouseHook(clickhouse_conn_id=\"wh\").execute(\"SELECT 1 WITH TOTALS\")\n";

fn repository(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::with(&[
        ("dags/load.py", &dag(&["wh"])),
        ("requirements.txt", "apache-airflow==2.11.2\nairflow-clickhouse-plugin\n"),
    ]);
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.committed()
}

#[test]
fn a_connection_is_ours_because_the_code_uses_it() {
    let others = "AIRFLOW_CONN_SHOP=mysql://db:3306\nAIRFLOW_CONN_FILES=aws://minio:9000\nAIRFLOW_CONN_CLICKHOUSE_SQL=mysql://h:9004\n";
    let repo = repository(&[(".env", &format!("AIRFLOW_CONN_WH=mysql://h:9440\n{others}"))]);
    repo.clickshift(&["apply", "--review"]);
    assert_eq!(repo.read(".env"), format!("AIRFLOW_CONN_WH=clickhouse://h:8443\n{others}"));
}

#[test]
fn it_is_still_ours_after_the_code_has_moved() {
    let repo = repository(&[(".gitignore", ".env\n"), (".env", "AIRFLOW_CONN_WH=mysql://h:9440\n")]);
    repo.clickshift(&["apply", "--split", "keep"]);
    assert!(!repo.read("dags/load.py").contains("plugin"));
    assert_eq!(repo.read(".env"), "AIRFLOW_CONN_WH=mysql://h:9440\n");
    assert_eq!(connections(&repo, "convert --write", &[]).code, 0);
    assert_eq!(repo.read(".env"), "AIRFLOW_CONN_WH=clickhouse://h:8443\n");
}

#[test]
fn an_id_that_no_file_defines_gets_a_command() {
    let repo = repository(&[]);
    assert_says(&connections(&repo, "list", &[]).stdout, "convert --from \"$d/all.json\" --id wh --write");
    repo.clickshift(&["apply"]);
    assert_says(&connections(&repo, "list", &[]).stdout, "convert --from \"$d/all.json\" --id wh --write");
}

#[test]
fn with_one_use_that_cannot_move_nothing_on_the_connection_does() {
    let repo = repository(&[("dags/stays.py", STAYS), (".env", "AIRFLOW_CONN_WH=generic://h:9440\n")]);
    for run in [
        repo.clickshift(&["apply"]),
        repo.clickshift(&["apply", "--review"]),
        connections(&repo, "convert --write", &[]),
    ] {
        assert_eq!(run.code, 1, "{run:#?}");
    }
    assert_eq!(
        (repo.read(".env"), repo.read("dags/load.py")),
        ("AIRFLOW_CONN_WH=generic://h:9440\n".to_owned(), dag(&["wh"]))
    );
    assert_says(&repo.read("requirements.txt"), "airflow-clickhouse-plugin");
}

#[test]
fn ids_that_differ_by_case_share_their_variable() {
    let native = "AIRFLOW_CONN_WH=generic://h:9440\n";
    for (moving, staying) in [("WH", "wh"), ("wh", "WH")] {
        let stays = STAYS.replace("\"wh\"", &format!("{staying:?}"));
        let repo = repository(&[("dags/load.py", &dag(&[moving])), ("dags/stays.py", &stays), (".env", native)]);
        assert_eq!(connections(&repo, "list --format json", &[]).json()["connections"].as_array().unwrap().len(), 1);
        assert_eq!([repo.clickshift(&["apply"]).code, connections(&repo, "convert --write", &["Wh"]).code], [1, 1]);
        assert_eq!((repo.read(".env"), repo.read("dags/load.py")), (native.to_owned(), dag(&[moving])));

        repo.clickshift(&["apply", "--split", "twin"]);
        assert_eq!(repo.read(".env"), format!("{native}AIRFLOW_CONN_WH_PROVIDER=clickhouse://h:8443\n"));
        assert_says(&repo.read("dags/load.py"), "conn_id=\"wh_provider\"");
    }
}

#[test]
fn ids_that_differ_by_case_move_together_unless_each_has_its_own_record() {
    let records = "wh:\n  conn_type: ftp\n  port: 9440\nWH:\n  conn_type: ftp\n  port: 9440\n";
    for (definitions, moves) in [("", false), (records, true)] {
        let files = [("dags/load.py", &*dag(&["WH"])), ("dags/stays.py", STAYS), ("connections.yaml", definitions)];
        let repo = repository(&files);
        repo.clickshift(&["apply"]);
        assert_eq!(!repo.uses_plugin("dags/load.py"), moves);
    }
}

#[test]
fn a_twin_refers_to_the_password() {
    for (path, before, added) in [
        (
            ".env",
            "AIRFLOW_CONN_WH=ftp://me:${PASS}@h:9440/a",
            "\nAIRFLOW_CONN_WH_PROVIDER=clickhouse://me:${PASS}@h:8443/a",
        ),
        (
            "compose.yml",
            "environment:\n  - AIRFLOW_CONN_WH=ftp://h:9440\n",
            "  - AIRFLOW_CONN_WH_PROVIDER=clickhouse://h:8443\n",
        ),
        (
            "connections.yml",
            "wh:\n  conn_type: ftp\n  port: 9440\n",
            "wh_provider:\n  conn_type: clickhouse\n  port: 8443\n",
        ),
        (
            "a.sh",
            "airflow connections add wh \\\n --conn-uri ftp://h:9440\n",
            "airflow connections add wh_provider \\\n --conn-uri clickhouse://h:8443\n",
        ),
    ] {
        let repo = repository(&[("dags/stays.py", STAYS), (path, before)]);
        let run = repo.clickshift(&["apply", "--split", "twin"]);
        assert_eq!(repo.read(path), format!("{before}{added}"), "{run:#?}");
        assert_says(&repo.read("dags/load.py"), "conn_id=\"wh_provider\"");
        repo.clickshift(&["apply", "--split", "twin"]);
        assert_eq!(repo.read(path), format!("{before}{added}"));
    }
}

#[test]
fn a_planted_password_is_never_shown_or_copied() {
    let export = dag(&["wh"]).replace("TRUNCATE t", "INSERT INTO t SELECT * FROM s3('https://b/k', 'AKIA', 'hunter2')");
    for (split, stays) in [("hold", ""), ("twin", STAYS)] {
        let repo = repository(&[
            ("dags/export.py", &export),
            ("dags/stays.py", stays),
            (".env", "AIRFLOW_CONN_WH=generic://me:hunter2@h:9440\n"),
            ("connections.yaml", "wh:\n  conn_type: generic\n  port: 9440\n  extra:\n    password: hunter2\n"),
        ]);
        let count = || repo.git(&["grep", "-c", "hunter2"]);
        let before = count();
        let diff = repo.clickshift(&["diff", "--review", "--split", split]);
        assert_says(&diff.stderr, "dags/export.py");
        let commands = [
            "check".to_owned(),
            "check --format json".to_owned(),
            "check --format sarif".to_owned(),
            "check --format github".to_owned(),
            "connections list".to_owned(),
            "connections convert --format json".to_owned(),
            format!("apply --review --split {split}"),
            "log".to_owned(),
            "report".to_owned(),
        ];
        for run in commands.iter().map(|words| repo.clickshift(&words.split(' ').collect::<Vec<_>>())).chain([diff]) {
            assert!(run.code < 2 && !format!("{run:?}").contains("hunter2"), "{run:#?}");
        }
        assert!(!repo.read("dags/export.py").contains("plugin"));
        assert!(!repo.git(&["log", "--format=%B"]).contains("hunter2"));
        assert_eq!(count(), before);
    }
}

#[test]
fn a_proxy_beside_a_connection_is_asked_about_unless_the_host_is_exempt() {
    for (exempt, is_switched) in [("other", false), ("localhost,.internal", true)] {
        let variables =
            format!("HTTP_PROXY=http://proxy:3128\nNO_PROXY={exempt}\nAIRFLOW_CONN_WH=ftp://h.internal:9440\n");
        let repo = repository(&[("airflow.env", &variables)]);
        repo.clickshift(&["apply"]);
        assert_eq!(repo.read("airflow.env") != variables, is_switched);
        assert_eq!(repo.check()["assumptions"][0]["id"] == "connection-proxy:wh", !is_switched);
    }
}

#[test]
fn the_timeout_of_a_connection_gives_way_to_that_of_a_long_load() {
    let before = r#"AIRFLOW_CONN_WH='{"conn_type": "ftp", "extra": {"send_receive_timeout": 60}}'"#;
    let repo = repository(&[
        (".env", before),
        ("dags/s3.py", &dag(&["wh"]).replace("TRUNCATE t", "INSERT INTO t SELECT * FROM s3('a')")),
    ]);
    repo.clickshift(&["apply", "--no-commit", "--only", "dags", "--split", "keep"]);
    assert_eq!(connections(&repo, "convert --write", &["wh"]).code, 0);
    assert_says(&repo.read(".env"), r#"{"client_kwargs": {"send_receive_timeout": 60}}"#);
    assert_eq!(super::switched(".env", before), before.replace("ftp", "clickhouse"));
}

#[test]
fn null_as_default_stays_in_the_settings_if_it_was_on() {
    let with = |name: &str, value: &str| {
        format!(r#"AIRFLOW_CONN_WH='{{"conn_type": "clickhouse", "extra": {{"{name}": {{"a": 1{value}}}}}}}'"#)
    };
    let setting = |value: &str| format!(r#", "input_format_null_as_default": {value}"#);
    assert_eq!(
        super::switched(".env", &with("settings", &setting("true"))),
        with("session_settings", &setting("true"))
    );
    assert_eq!(super::switched(".env", &with("settings", &setting("0"))), with("session_settings", ""));
}
