//! Each diagnosis of the live test, against a real failure.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clickshift::connections::live::{self, Stage, TestTarget};
use serde_json::{Value, json};

use super::servers::{tls_fronts, web_server};
use super::{assert_says, connections, definition};
use crate::support::repo::{Repo, Run};
use crate::support::services::{ClickHouse, airflow_python, free_port};

fn variable(id: &str, port: u16, changes: &Value) -> String {
    let mut fields =
        json!({"conn_type": "clickhouse", "host": "localhost", "port": port, "login": "airflow", "password": "secret"});
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("AIRFLOW_CONN_{}='{fields}'\n", id.to_uppercase())
}

/// Each case is an id, a port, the fields that differ, and how the stage of that name is to end.
fn assert_diagnoses(repo: &Repo, cases: &[(&str, u16, Value, &str, bool, &str)]) {
    repo.write(".env", cases.iter().map(|(id, port, changes, ..)| variable(id, *port, changes)).collect::<String>());
    let run = connections(repo, "test --timeout 60 --format json", &[]);
    let tests = run.json()["tests"].as_array().unwrap().clone();
    for (id, _, _, stage, passes, phrase) in cases {
        let test = tests.iter().find(|test| test["id"] == *id).unwrap();
        let outcome = test["stages"].as_array().unwrap().iter().find(|outcome| outcome["stage"] == *stage);
        let outcome = outcome.unwrap_or_else(|| panic!("{test:#}"));
        assert_eq!((&test["passed"], outcome["fix"].is_null()), (&json!(passes), *passes), "{test:#}");
        assert_says(&outcome.to_string(), phrase);
    }
    assert_eq!(run.code, 1);
    assert!(!run.stdout.contains("hunter2"));
}

#[test]
fn each_failure_names_its_stage_and_cause() {
    let clickhouse = ClickHouse::start();
    let (http, requests) = (clickhouse.http_port, Arc::new(Mutex::new(String::new())));
    let seen = requests.clone();
    let web = web_server(move |head| {
        seen.lock().unwrap().push_str(head);
        (200, "<html>It works</html>".to_owned())
    });
    let settings = |settings: Value| json!({"extra": {"session_settings": settings}});
    let replays_native = web_server(|_| (400, "Port 9000 is for clickhouse-client program".to_owned()));
    let names_http = format!("Use port {http}");
    assert_diagnoses(
        &Repo::with(&[]),
        &[
            (
                "good",
                http,
                settings(json!({"max_threads": 2, "async_insert": true})),
                "version",
                true,
                "ClickHouse 26.",
            ),
            // An empty label is refused without asking a name server.
            ("dns", http, json!({"host": "no..such.invalid"}), "dns", false, "does not resolve"),
            ("closed", free_port(), json!({}), "tcp", false, "connection refused"),
            ("native", clickhouse.native_port, json!({}), "http", false, &names_http),
            // A TLS greeting on its native port aborts the embedded build of ClickHouse, so its reply is replayed.
            ("native_tls", replays_native, json!({"extra": {"secure": true}}), "tls", false, "native port"),
            ("plain", http, json!({"extra": {"secure": true}}), "tls", false, "speaks plain HTTP"),
            ("web", web, json!({}), "http", false, "a web server that is not ClickHouse"),
            ("proxy", web_server(|_| (502, String::new())), json!({}), "http", false, "a proxy answers with HTTP 502"),
            ("password", http, json!({"password": "hunter2"}), "login", false, "wrong password"),
            ("database", http, json!({"schema": "nowhere"}), "database", false, "unknown database"),
            ("setting", http, settings(json!({"max_treads": 2})), "settings", false, "unknown setting `max_treads`"),
            ("value", http, settings(json!({"max_threads": "many"})), "settings", false, "refuses the setting"),
            ("query", http, settings(json!({"query": "CREATE DATABASE x --"})), "settings", false, "HTTP request"),
        ],
    );
    assert!(!requests.lock().unwrap().to_lowercase().contains("authorization"));
}

#[test]
fn each_tls_failure_names_its_cause() {
    let (clickhouse, repo) = (ClickHouse::start(), Repo::with(&[]));
    let (_fronts, ports) = tls_fronts(&clickhouse, repo.path());
    // These are a worker's paths. The files of the same name in the repository stand in for them.
    let tls = |mut extra: Value| {
        extra["secure"] = true.into();
        extra.as_object_mut().unwrap().entry("ca_certs").or_insert("/opt/airflow/ca.pem".into());
        json!({"extra": extra})
    };
    let client =
        |name: &str| tls(json!({"certfile": format!("/opt/{name}.pem"), "keyfile": format!("/opt/{name}.key")}));
    let named = tls(json!({"server_hostname": "warehouse.test"}));
    assert_diagnoses(
        &repo,
        &[
            ("good", ports["server"], tls(json!({})), "tls", true, "valid for localhost"),
            (
                "untrusted",
                ports["server"],
                json!({"extra": {"secure": true}}),
                "tls",
                false,
                "not signed by a trusted CA",
            ),
            ("unchecked", ports["expired"], tls(json!({"verify": false})), "tls", true, "was not checked"),
            (
                "missing",
                ports["server"],
                tls(json!({"ca_certs": "/opt/none.pem"})),
                "tls",
                false,
                "cannot be read here",
            ),
            ("expired", ports["expired"], tls(json!({})), "tls", false, "expired 10 days ago"),
            ("expiring", ports["expiring"], tls(json!({})), "tls", true, "expires within 30 days"),
            ("misnamed", ports["named"], tls(json!({})), "tls", false, "for another name"),
            ("sni_missing", ports["sni"], tls(json!({})), "tls", false, "no certificate for the name localhost"),
            ("sni", ports["sni"], named, "tls", true, "valid for warehouse.test"),
            ("own", ports["own"], tls(json!({"ca_certs": "own.pem"})), "tls", true, "valid for localhost"),
            ("own_expired", ports["own_expired"], tls(json!({"ca_certs": "own_expired.pem"})), "tls", false, "expired"),
            ("anonymous", ports["mutual"], tls(json!({})), "tls", false, "asks for a client certificate"),
            ("stranger", ports["mutual"], client("own"), "tls", false, "refused the client certificate"),
            ("mutual", ports["mutual"], client("client"), "login", true, "logged in as airflow"),
            ("clear", ports["server"], json!({}), "http", false, "speaks TLS, but the connection is plain"),
        ],
    );
}

#[test]
fn the_provider_logs_in_through_a_translated_tls_connection() {
    let (clickhouse, repo) = (ClickHouse::start(), Repo::with(&[]));
    let (_fronts, ports) = tls_fronts(&clickhouse, repo.path());
    let query = "secure=True&ca_certs=ca.pem&certfile=client.pem&keyfile=client.key&ssl_version=5";
    repo.write(".env", format!("AIRFLOW_CONN_WH=generic://airflow:secret@localhost:9440/default?{query}"));
    assert_eq!(
        connections(
            &repo,
            &format!("convert --write --assume connection-ssl-version:wh --port {}", ports["mutual"]),
            &["wh"]
        )
        .code,
        0
    );
    let program = "from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook\n\
                   print('user:', ClickHouseHook('wh').get_first('SELECT currentUser()')[0])";
    for version in ["2", "3"] {
        let mut python = repo.command(airflow_python(version));
        python.env("AIRFLOW_HOME", repo.path().join(version)).env("AIRFLOW__CORE__FERNET_KEY", "");
        let run = Run::of(python.envs(repo.read(".env").split_once('=')).args(["-c", program]));
        assert_says(&(run.stdout + &run.stderr), "user: airflow");
    }
}

#[test]
fn five_hanging_servers_do_not_hold_up_fifteen_others() {
    let clickhouse = ClickHouse::start();
    let silent: Vec<_> = (0..5).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let ports = silent.iter().map(|listener| listener.local_addr().unwrap().port()).chain([clickhouse.http_port; 15]);
    let targets: Vec<_> = ports
        .map(|port| {
            let mut target = TestTarget::new("wh", "127.0.0.1");
            target.port = port;
            target
        })
        .collect();
    let events = Mutex::new(Vec::new());
    let reports =
        live::test(&targets, Duration::from_secs(8), &|_, outcome| events.lock().unwrap().push(outcome.fix.is_some()));
    assert!(reports[..5].iter().all(|report| report.failure().unwrap().detail.contains("timed out")));
    assert!(reports[5..].iter().all(|report| report.passed(Stage::Version)));
    // Every other stage had ended before the first timeout did, so all five waited at the same time.
    let events = events.into_inner().unwrap();
    assert_eq!(events.iter().position(|failed| *failed), Some(events.len() - 5));
}

#[test]
fn an_unusual_port_is_learned_from_the_server_and_remembered() {
    let clickhouse = ClickHouse::start();
    let variable = format!("AIRFLOW_CONN_WH=generic://airflow:secret@127.0.0.1:{}\n", clickhouse.native_port);
    let repo = Repo::with(&[(".env", &variable)]).committed();
    assert_eq!(definition(&repo)["progress"], "manual");
    let run = connections(&repo, "test --timeout 60", &["wh"]);
    assert_eq!(run.code, 0, "{run:#?}");
    assert_says(&run.stdout, "from this machine, not from an Airflow worker");
    assert_eq!(definition(&repo)["after"]["port"], clickhouse.http_port);
    let stored = repo.read(".git/clickshift/connection-tests.json");
    assert!(stored.contains("\"version\": 1") && !stored.contains("secret"), "{stored}");

    let state = || {
        let listed = connections(&repo, "list --format json", &["wh"]).json();
        ["http_reachable", "switched"].map(|key| listed["connections"][0][key].clone())
    };
    assert_eq!(state(), ["done", "todo"]);
    assert_eq!(connections(&repo, "convert --write", &["wh"]).code, 0);
    assert_eq!(state(), ["done", "done"]);
    repo.write(".env", repo.read(".env").replace("127.0.0.1", "elsewhere"));
    assert_eq!(state(), ["unknown", "unknown"]);
}

#[test]
fn a_compose_service_is_tested_through_its_published_port() {
    let clickhouse = ClickHouse::start();
    let compose = format!(
        "services:\n  db..invalid:\n    ports: [\"127.0.0.1:{}:8123\"]\n  worker:\n    environment:\n      \
         AIRFLOW_CONN_WH: generic://airflow:${{WH_PASSWORD}}@db..invalid:9000\n",
        clickhouse.http_port
    );
    let repo = Repo::with(&[("compose.yaml", &compose)]);
    let unset = connections(&repo, "test", &["wh"]);
    assert_says(&unset.stdout, "it needs WH_PASSWORD, which is not set here");
    assert_eq!(unset.code, 1);
    repo.write(".env", "WH_PASSWORD=secret\n");
    assert_says(&connections(&repo, "test --timeout 60", &["wh"]).stdout, "1 of 1 passed");
}
