//! Every format that defines a connection. `tests/connections/before` has one of each, and `after` their new form.

use serde_json::Value;

use super::servers::{Airflow, execute};
use super::{assert_says, connections, definition, switched};
use crate::support::repo::{Repo, Run, project_path};
use crate::support::services::ClickHouse;

const IDS: [&str; 22] = [
    "env_json",
    "env_uri",
    "env_query",
    "compose_uri",
    "compose_block",
    "compose_list",
    "compose_command",
    "image",
    "helm_env",
    "helm_extra",
    "helm_chart",
    "script_flags",
    "script_uri",
    "script_json",
    "export_json",
    "export_json_uri",
    "export_yaml",
    "export_env",
    "astro_fields",
    "astro_uri",
    "python_fields",
    "python_uri",
];

fn files(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(project_path("tests/connections").join(folder)).unwrap().flatten();
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap()))
        .collect()
}

/// The fixture, each file saved through `save`, after all its connections have been switched.
fn converted(save: impl Fn(&str) -> String) -> Repo {
    let repo = Repo::with(&[]);
    files("before").iter().for_each(|(name, text)| repo.write(name, save(text)));
    let run = connections(&repo, "convert --write --review", &IDS);
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    repo
}

#[test]
fn every_format_switches_in_place_however_it_was_saved() {
    let ways: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| format!("\n\n{}", text.trim_end()),
    ];
    for save in ways {
        let repo = converted(save);
        files("after").iter().for_each(|(name, text)| assert_eq!(repo.read(name), save(text), "{name}"));
        let listed = connections(&repo, "list --format json", &IDS).json();
        let states: Vec<_> = listed["connections"].as_array().unwrap().iter().map(|it| &it["switched"]).collect();
        assert_eq!(states, vec!["done"; IDS.len()]);
    }
}

fn real_airflow_queries_through_every_format(version: &'static str) {
    let clickhouse = ClickHouse::start();
    execute(&clickhouse, "CREATE DATABASE sales");
    let ports = |line: &str| {
        line.split("19000").map(|part| part.replace("18123", &clickhouse.http_port.to_string())).collect::<Vec<_>>()
    };
    let repo = converted(|text| ports(text).join(&clickhouse.native_port.to_string()));
    let airflow = Airflow::new(version);
    let script = project_path("tests/connections/query_each.py");
    // Outside a task, Airflow 3 looks in its database only for a server process.
    let run = Run::of(
        airflow
            .python()
            .env("_AIRFLOW_PROCESS_CONTEXT", "server")
            .current_dir(repo.path())
            .arg(script)
            .arg("seen.json")
            .args(IDS),
    );
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    let seen: Value = serde_json::from_str(&repo.read("seen.json")).unwrap();
    for id in IDS {
        assert_eq!(seen[id], "airflow.providers.clickhousedb.hooks.clickhouse airflow sales 4321", "{id}");
    }
    let tested = connections(&repo, "test --timeout 60", &IDS);
    assert_says(&tested.stdout, "22 of 22 passed");
}

#[test]
fn airflow_2_queries_through_every_format() {
    real_airflow_queries_through_every_format("2");
}

#[test]
fn airflow_3_queries_through_every_format() {
    real_airflow_queries_through_every_format("3");
}

#[test]
fn default_ports_have_their_counterparts() {
    let secure = "?__extra__=%7B%22secure%22%3Atrue%7D";
    for (before, after) in [
        ("generic://h:9000/db", "clickhouse://h:8123/db".to_owned()),
        ("generic://h/db", "clickhouse://h/db".to_owned()),
        ("generic://[::1]:9000", "clickhouse://[::1]:8123".to_owned()),
        ("generic://h:9440?secure=True", format!("clickhouse://h:8443{secure}")),
        ("generic://h/?secure=true", format!("clickhouse://h:8443/{secure}")),
        ("${URL:-generic://h:9000}", "${URL:-clickhouse://h:8123}".to_owned()),
        ("clickhouse://h:8443?secure=true", "clickhouse://h:8443?secure=true".to_owned()),
    ] {
        assert_eq!(switched(".env", &format!("AIRFLOW_CONN_WH={before}\n")), format!("AIRFLOW_CONN_WH={after}\n"));
    }
}

#[test]
fn a_port_and_the_tls_files_are_added_in_the_style_of_the_file() {
    for (path, before, after) in [
        (
            "connections.yaml",
            "wh:\n  conn_type: generic\n  host: h  # main\n  extra:\n    secure: true\n    ca_certs: /ca.pem  # ours\n    keyfile: /k\n",
            "wh:\n  conn_type: clickhouse\n  host: h  # main\n  port: 8443\n  extra:\n    secure: true\n    client_kwargs: {\"ca_cert\": \"/ca.pem\", \"client_cert_key\": \"/k\"}  # ours\n",
        ),
        (
            "add.sh",
            "airflow connections add wh --conn-type ftp --conn-host h --conn-extra '{\"secure\":true}' || true\n",
            "airflow connections add wh --conn-type clickhouse --conn-host h --conn-port 8443 --conn-extra '{\"secure\":true}' || true\n",
        ),
        (
            "seed.py",
            "Connection(conn_id='wh', conn_type='ftp', host=HOST, extra={'secure': True, 'ca_certs': ca()})\n",
            "Connection(conn_id='wh', conn_type='clickhouse', host=HOST, port=8443, extra={'secure': True, 'client_kwargs': {'ca_cert': ca()}})\n",
        ),
    ] {
        assert_eq!(switched(path, before), after);
    }
}

/// `airflow connections import` fails on an empty mapping.
#[test]
fn an_extra_that_ends_up_empty_goes() {
    let before = "wh:\n  conn_type: ftp\n  extra:\n    tcp_keepalive: true\n  port: 9000\n";
    assert_eq!(switched("connections.yaml", before), "wh:\n  conn_type: clickhouse\n  port: 8123\n");
}

#[test]
fn what_the_definition_cannot_settle_is_asked() {
    for (uri, assumption) in [
        ("ftp://h?secure=false", "connection-plain:wh"),
        ("ftp://h:9440?secure=true&verify=false", "connection-verify:wh"),
        ("ftp://h:9000?secure=true", "connection-port:wh"),
        ("ftp://h:${PORT:-9000}", "connection-port:wh"),
        ("ftp://h:9000?alt_hosts=b", "connection-alt-hosts:wh"),
    ] {
        let repo = Repo::with(&[(".env", &format!("AIRFLOW_CONN_WH={uri}"))]);
        assert_eq!(definition(&repo)["assumptions"][0]["id"], assumption, "{uri}");
    }
}

#[test]
fn a_certificate_check_is_on_after_the_switch_exactly_if_it_was_before() {
    let yaml =
        |value| format!("wh:\n  conn_type: ftp\n  port: 9440\n  extra:\n    secure: true\n    verify: {value}\n");
    for (path, text, is_checked) in [
        (".env", "AIRFLOW_CONN_WH=ftp://h:9440?secure=true&verify=false".to_owned(), true),
        ("connections.yaml", yaml("'False'"), true),
        ("connections.yaml", yaml("false"), false),
        ("connections.yaml", yaml("no"), false),
        ("connections.yaml", yaml("0"), false),
    ] {
        let found = definition(&Repo::with(&[(path, &switched(path, &text))]));
        assert_eq!(found["after"]["extra"]["verify"], is_checked, "{text}");
    }
}

#[test]
fn tls_that_a_text_turned_on_is_not_turned_off_unasked() {
    let repo = Repo::with(&[(".env", "AIRFLOW_CONN_WH=ftp://h:19440?secure=false")]);
    let run = connections(&repo, "convert --write --port 18443", &["wh"]);
    assert!(run.code == 1 && run.stdout.contains("--assume connection-plain:wh"), "{run:?}");
}

#[test]
fn definitions_are_found_inside_other_text() {
    for (path, text) in [
        ("a.sh", "docker compose exec web bash -c \"airflow connections add wh --conn-type ftp --conn-port 9000\"\n"),
        ("a.sh", "ID=wh\nairflow connections add \"$ID\" --conn-type ftp --conn-port 9000\n"),
        ("a.sh", "cat > .env <<EOF\nAIRFLOW_CONN_WH=ftp://h:9000\nEOF\n"),
        ("a.sh", "docker run -e AIRFLOW_CONN_WH=ftp://h:9000 image\n"),
        ("a.sh", "curl -d '{\"connection_id\": \"wh\", \"conn_type\": \"ftp\", \"port\": 9000}' $URL\n"),
        ("config/production", "# ours\nAIRFLOW_CONN_WH=ftp://h:9000?a=1&b=2\n"),
        ("COMPOSE.YML", "AIRFLOW_CONN_WH: ftp://h:9000\n"),
        ("Makefile", "setup:\n\t$(RUN) airflow connections add wh --conn-uri 'ftp://h:9000'\n"),
        ("Dockerfile", "FROM a\nENV AIRFLOW_CONN_WH ftp://h:9000\n"),
        ("Dockerfile", "FROM a\nRUN airflow connections add wh \\\n  # native\n  --conn-type ftp --conn-port 9000\n"),
        (
            "compose.yml",
            "services:\n  a:\n    command: [airflow, connections, add, wh, --conn-type, ftp, --conn-port, '9000']\n",
        ),
        ("compose.yml", "x-uri: &uri ftp://h:9000\nservices:\n  a:\n    environment: {AIRFLOW_CONN_WH: *uri}\n"),
        (
            "secret.yaml",
            "{{- if .Values.on }}\nstringData:\n  AIRFLOW_CONN_WH: ftp://{{ .Values.host }}:9000\n{{- end }}\n",
        ),
        ("values.yaml", "extraSecrets:\n  mine:\n    stringData: |\n      AIRFLOW_CONN_WH: 'ftp://h:9000'\n"),
        (".env", "URL=ftp://h:9000\nAIRFLOW_CONN_WH=${URL}\n"),
        ("a.py", "import os\nos.environ[\"AIRFLOW_CONN_WH\"] = f\"ftp://{user}:{password}@h:9000/sales\"\n"),
        ("a.py", "ID = \"wh\"\npost(url, json={\"connection_id\": ID, \"conn_type\": \"ftp\", \"port\": 9000})\n"),
        (
            "a.py",
            "BashOperator(bash_command=\"airflow connections add wh \"\n  \"--conn-type ftp --conn-port 9000\")\n",
        ),
    ] {
        assert_eq!(switched(path, text), text.replace("ftp", "clickhouse").replace("9000", "8123"));
    }
}

#[test]
fn a_definition_without_a_type_gets_one() {
    assert_eq!(switched("connections.yml", "wh:\n  host: h\n"), "wh:\n  host: h\n  conn_type: \"clickhouse\"\n");
}

#[test]
fn an_id_may_be_a_constant_of_another_module() {
    let seed = "import names\nConnection(conn_id=names.WAREHOUSE, conn_type='ftp', port=9000)\n";
    let repo = Repo::with(&[("names.py", "WAREHOUSE = 'wh'\n"), ("seed.py", seed)]);
    assert_eq!(definition(&repo)["after"]["port"], 8123);
}

#[test]
fn bad_input_gets_its_cause_and_no_write() {
    for (path, text, cause) in [
        (".env", "AIRFLOW_CONN_WH=generic://me:hun/ter2@h:9000", "must be percent-encoded"),
        (".env", "AIRFLOW_CONN_WH=generic://me:12?hunter2@h:9000", "must be percent-encoded"),
        (".env", "AIRFLOW_CONN_WH=generic://me:a@b/hunter2@h:9000", "must be percent-encoded"),
        (".env", "# ours\rAIRFLOW_CONN_WH=generic://h:9000\r", "carriage return"),
        (".env", "AIRFLOW_CONN_WH=hunter2", "neither a URI nor a JSON object"),
        (".env", "\nAIRFLOW_CONN_WH='{\"password\": \"hunter2\",}'", "the JSON is not valid near line 2"),
        (".env", "AIRFLOW_CONN_WH=generic://h:9001", "9001 is not a default port"),
        (".env", "AIRFLOW_CONN_WH=generic://h:${UNSET_PORT}", "UNSET_PORT"),
        (".env", "AIRFLOW_CONN_WH=generic://h:9000?settings=none", "`settings` is not a JSON object"),
        ("compose.yml", "a: [\nAIRFLOW_CONN_WH: generic://h:9000\n", "the YAML is not valid near line"),
        ("connections.json", "{\"wh\": {\"conn_type\": \"generic\"", "the JSON is not valid near line 1"),
        ("main.tf", "AIRFLOW_CONN_WH = \"ftp://h:9000\"", "cannot follow"),
        ("connections.yml", "a: &a {conn_type: ftp}\nwh:\n  <<: *a\n", "shared mapping"),
        ("a.py", "c = Connection(conn_id='wh', conn_type='ftp')\nc.set_extra(x)\n", "changed after it is built"),
    ] {
        let repo = Repo::with(&[(path, text)]);
        let run = connections(&repo, "convert --write --review", &["wh"]);
        assert_says(&run.stdout, cause);
        assert_eq!((run.code, repo.read(path)), (1, text.to_owned()));
        assert!(!run.stdout.contains("ter2"), "{run:?}");
    }
}

#[test]
fn an_export_outside_the_repository_switches_only_with_consent_to_its_losses() {
    let export = r#"{"wh": {"conn_type": "clickhouse", "port": 9000, "extra": "{\"alt_hosts\": \"b\"}"}}"#;
    let (repo, elsewhere) = (Repo::with(&[]), Repo::with(&[("dump", export)]));
    let command = format!("convert --write --from {}", elsewhere.path().join("dump").display());
    let refused = connections(&repo, &command, &["wh"]);
    assert_says(&refused.stdout, "failover to the other hosts is lost");
    assert_eq!((refused.code, elsewhere.read("dump")), (1, export.to_owned()));
    assert_eq!(connections(&repo, &format!("{command} --assume connection-alt-hosts:wh"), &["wh"]).code, 0);
    assert_eq!(elsewhere.read("dump"), r#"{"wh": {"conn_type": "clickhouse", "port": 8123, "extra": "{}"}}"#);
}

#[test]
fn the_process_environment_is_listed() {
    let repo = Repo::with(&[]);
    let mut command = repo.command(crate::support::repo::BINARY);
    let run = Run::of(command.args(["connections", "list"]).env("AIRFLOW_CONN_WH", "clickhouse://me:hunter2@h:9000"));
    assert_says(&run.stdout, "the environment has to switch");
    assert_says(&run.stdout, "clickhouse://me:***@h:8123");
}
