//! `--from URL` and `push`, against real Airflow API servers.

use std::os::unix::fs::PermissionsExt;

use clickshift::connections::airflow as api;
use clickshift::migration::Migration;
use serde_json::json;

use super::servers::{Airflow, execute, web_server};
use super::{assert_says, connections};
use crate::support::repo::{BINARY, Repo, Run};
use crate::support::services::ClickHouse;

fn reads_pushes_and_rolls_back(version: &'static str) {
    let (clickhouse, airflow) = (ClickHouse::start(), Airflow::new(version));
    let native = |conn_type: &str, extra: serde_json::Value| {
        let (host, port) = ("127.0.0.1", clickhouse.native_port);
        json!({"conn_type": conn_type, "host": host, "port": port, "login": "airflow", "password": "secret", "schema": "default", "extra": extra.to_string()})
    };
    let export = json!({
        "a_shop": {"conn_type": "mysql", "host": "db", "port": 3306},
        "b_notes": {"conn_type": "sqlite", "host": "notes.db"},
        "hidden": native("clickhouse", json!({"settings": {"s3_secret_token": "hunter2"}})),
        "misspelt": native("generic", json!({"settings": {"max_treads": 1}})),
        "own": {"conn_type": "generic", "host": "127.0.0.1", "port": clickhouse.native_port, "login": "analyst",
            "password": "secret", "extra": json!({"settings": {"join_use_nulls": 1}}).to_string()},
        "plain": native("generic", json!({})),
        "typed": native("clickhouse", json!({})),
        "usual": {"conn_type": "generic", "host": "db", "port": 9000, "extra": "{}"},
        "wh": native("generic", json!({"settings": {"max_threads": 2}, "compression": true})),
    });
    execute(&clickhouse, "CREATE DATABASE sales");
    let (repo, elsewhere) = (Repo::with(&[]).committed(), Repo::with(&[("export.json", &export.to_string())]));
    airflow.run(&["connections", "import", elsewhere.path().join("export.json").to_str().unwrap()]);
    let (_server, url) = airflow.serve();
    let run_with = |words: &str, variables: &[(&str, &str)]| {
        let mut command = repo.command(BINARY);
        command.arg("connections").args(words.split(' ')).args(["--from", &url]);
        let run = Run::of(
            command.env("AIRFLOW_USERNAME", "admin").env("AIRFLOW_PASSWORD", "letmein").envs(variables.to_vec()),
        );
        let output = format!("{}{}", run.stdout, run.stderr);
        assert!(["letmein", "hunter2", ":secret"].iter().all(|secret| !output.contains(secret)), "{output}");
        (run.code, output)
    };
    let expect = |words: &str, code: i32, phrase: &str| {
        let (found, output) = run_with(words, &[("CLICKHOUSE_PASSWORD", "secret")]);
        assert_says(&output, phrase);
        assert_eq!(found, code, "{output}");
    };
    let (before, hidden) = (airflow.stored("wh"), airflow.stored("hidden"));

    let (code, refusal) = run_with("list", &[("AIRFLOW_PASSWORD", "wrong")]);
    assert!(code == 2 && refusal.contains("refused the login"), "{refusal}");
    let listed = run_with("list", &[]).1;
    assert!(listed.contains("hidden") && !listed.contains("a_shop"), "{listed}");

    assert_says(&run_with("test --id wh", &[]).1, "Set CLICKHOUSE_PASSWORD_WH");
    assert_says(&run_with("push --id wh --yes", &[]).1, "its test did not pass");
    expect("test --id wh", 0, "1 of 1 passed");
    expect("push --id wh --serve-both --yes", 1, "it cannot serve both packages");
    expect("push --id wh", 1, "not confirmed");
    assert_eq!(airflow.stored("wh"), before);

    expect("push --id wh --yes", 0, "`wh` was switched");
    let (after, extra) = (airflow.stored("wh"), json!({"session_settings": {"max_threads": 2}, "compress": true}));
    assert_eq!(after, json!(["clickhouse", "127.0.0.1", clickhouse.http_port, "airflow", "secret", before[5], extra]));
    let rollback = repo.path().join(".git/clickshift/connection-rollback.json");
    assert_eq!(rollback.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(connections(&repo, "list --format json", &["wh"]).json()["connections"][0]["switched"], "done");
    expect("push --id wh --yes", 0, "Nothing was written");

    expect("push --rollback --yes", 0, "`wh` was rolled back");
    assert_eq!(airflow.stored("wh"), before);
    assert_eq!(connections(&repo, "list --format json", &["wh"]).json()["connections"][0]["switched"], "todo");

    let port = format!("--port {}", clickhouse.http_port);
    expect(&format!("push --id hidden --yes {port}"), 1, "Airflow hides a secret in its extra");
    assert_eq!(airflow.stored("hidden"), hidden);
    expect(&format!("push --id misspelt --yes {port}"), 1, "unknown setting `max_treads`");
    assert_eq!(airflow.stored("misspelt")[0], "generic");
    assert_says(&run_with(&format!("push --id plain --yes {port}"), &[]).1, "`plain` was switched");
    assert_eq!(airflow.stored("plain")[4], "secret");

    // Nothing about it says that its port is the native one, so the server is asked.
    expect("push --id typed --serve-both --yes", 1, "it cannot serve both packages");
    expect("push --id typed --yes", 0, "`typed` was switched");
    assert_eq!(airflow.stored("typed")[2], clickhouse.http_port);

    let (own, twin) = (airflow.stored("own"), format!("push --id own --split twin --yes {port}"));
    let extra = json!({"session_settings": {"join_use_nulls": 1}});
    let new_form = json!(["clickhouse", "127.0.0.1", clickhouse.http_port, "analyst", "secret", "sales", extra]);
    assert_says(&run_with(&twin, &[]).1, "--assume connection-database:own");
    expect(&twin, 0, "`own_provider` was created");
    assert_eq!([airflow.stored("own"), airflow.stored("own_provider")], [own.clone(), new_form.clone()]);
    assert!(!std::fs::read_to_string(&rollback).unwrap().contains("secret"));
    expect(&twin, 1, "Airflow has `own_provider` already");
    expect("push --id own --rollback --yes", 0, "`own_provider` was rolled back");

    // The same through an export, by the command that the deploy order prints.
    let printed =
        clickshift::connections::Connection { id: "own".into(), definitions: Vec::new(), results: Vec::new() };
    let run = Run::of(airflow.shell(&printed.twin_command("own_provider")).current_dir(repo.path()));
    assert_eq!((run.code, airflow.stored("own"), airflow.stored("own_provider")), (0, own, new_form), "{run:?}");

    // Through the library, which makes no test: the default ports are not this test's to use.
    repo.write("dags/load.py", super::dag(&["usual", "wh"]));
    let api = api::AirflowApi::connect(&url.replace("//", "//admin:letmein@")).unwrap();
    let migration = Migration::scan(repo.path(), &Default::default()).unwrap();
    let scan = api.scan(migration.workspace(), &migration.connection_options).unwrap();
    let update = api.prepare("usual", &scan.connection("usual").unwrap().definitions[0]).unwrap();
    let (usual, mut way_back) = (airflow.stored("usual"), api::Rollback::open(rollback.parent().unwrap()).unwrap());
    api.push(&update, &mut way_back).unwrap();
    assert_eq!(airflow.stored("usual"), json!(["clickhouse", "db", null, null, null, null, {}]));
    api.roll_back(&update, &mut way_back).unwrap();
    assert_eq!(airflow.stored("usual"), usual);

    expect("push --id wh --yes", 1, "may still open it natively");
    assert_eq!(airflow.stored("wh"), before);
}

#[test]
fn airflow_2_is_read_pushed_to_and_rolled_back() {
    reads_pushes_and_rolls_back("2");
}

#[test]
fn airflow_3_is_read_pushed_to_and_rolled_back() {
    reads_pushes_and_rolls_back("3");
}

#[test]
fn a_server_that_is_no_working_api_gets_a_message() {
    let repeats_a_page = |head: &str| match head.contains("/version") {
        true => (200, json!({"version": "3.0.0"}).to_string()),
        false => (200, json!({"connections": [{"connection_id": "a"}], "total_entries": 9}).to_string()),
    };
    for (port, message) in [
        (web_server(|_| (200, "<html>".to_owned())), "is not Airflow's API"),
        (web_server(repeats_a_page), "ended before its 9 connections had come"),
        (crate::support::services::free_port(), "cannot reach Airflow"),
    ] {
        let run = connections(&Repo::with(&[]), &format!("list --from http://:hunter2@127.0.0.1:{port}"), &[]);
        assert_says(&run.stderr, message);
        assert!(run.code == 2 && !run.stderr.contains("hunter2"), "{run:?}");
    }
}
