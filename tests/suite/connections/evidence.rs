//! What only a server knows: a login's database, the types of results, and how queries arrive.

use std::process::Command;

use super::servers::execute;
use super::{assert_says, connections, dag};
use crate::support::repo::{Repo, Run};
use crate::support::services::{ClickHouse, airflow_python};

const HOOK: &str = "from airflow_clickhouse_plugin.hooks.clickhouse import ClickHouseHook\n";

fn definition(server: &ClickHouse, login: &str, database: &str) -> String {
    format!("AIRFLOW_CONN_WH=generic://{login}:secret@127.0.0.1:{}{database}\n", server.native_port)
}

#[test]
fn the_default_database_of_a_login_is_asked_of_the_server_or_else_of_the_user() {
    let server = ClickHouse::start();
    execute(&server, "CREATE DATABASE sales");
    let before = "AIRFLOW_CONN_WH=generic://analyst:${CH_PASSWORD}@db:9000\n";
    let repo = Repo::airflow(&[("dags/a.py", &dag(&["wh"])), ("airflow.env", before)]);
    assert_eq!(repo.clickshift(&["apply"]).code, 1);
    assert!(!repo.uses_plugin("dags/a.py") && repo.read("airflow.env") == before);
    assert_eq!(repo.check()["assumptions"][0]["id"], "connection-database:wh");

    repo.write("airflow.env", definition(&server, "analyst", ""));
    assert_says(&connections(&repo, "test", &[]).stdout, "sales is the default database of analyst");
    assert_eq!(connections(&repo, "convert --write", &[]).code, 0);
    assert!(repo.read("airflow.env").ends_with(&format!(":{}/sales\n", server.http_port)));
    for _ in 0..2 {
        assert_eq!([2, 3].map(|step| repo.state_of_step(step)), ["done", "done"]);
        connections(&repo, "test", &[]);
    }
}

#[test]
fn answers_are_recorded_with_their_source_and_a_no_outlasts_plain() {
    let server = ClickHouse::start();
    execute(
        &server,
        "CREATE TABLE t (id UInt8, code FixedString(2), pair Tuple(a UInt8, b UInt8), at DateTime('Asia/Tokyo'), seen DateTime) ENGINE = Memory",
    );
    let queries = [
        ("joined", "'SELECT a.id, quantile(0.5)(b.id) FROM t a JOIN t b ON a.id = b.id WHERE a.id != 77 GROUP BY 1;'"),
        ("filled", "f'SELECT max(id) FROM t WHERE id > {int(top)}'"),
        ("seen", "'SELECT seen FROM t'"),
        ("code", "'SELECT id, code FROM t'"),
        ("pair", "'SELECT * EXCEPT (code, at) FROM t'"),
        ("zoned", "f'SELECT at FROM t WHERE id > {int(top)}'"),
        ("outside", "\"SELECT id FROM url('http://127.0.0.1:1/a', CSV)\""),
        ("missing", "'SELECT id FROM nowhere'"),
    ];
    for login in ["airflow", "reader"] {
        let repo = Repo::airflow(&[(".env", &definition(&server, login, "/default"))]);
        for (name, sql) in queries {
            repo.write(
                &format!("dags/{name}.py"),
                format!("{HOOK}print(ClickHouseHook(clickhouse_conn_id='wh').execute({sql}))\n"),
            );
        }
        let run = connections(&repo, "ask", &[]);
        assert_says(&run.stdout, "2 left open");
        let stored = repo.read("clickshift.toml");
        assert_says(&stored, "[denied]\n\"result-types:dags/code.py:t.code\" = \"asked of the server of wh\"");
        assert!(!stored.contains("77") && !run.stdout.contains("77"), "{stored}");
        let plain = |flags: &[&str]| {
            repo.clickshift(&[&["apply", "--no-commit"], flags].concat());
            let is_plain = |name: &&str| repo.read(&format!("dags/{name}.py")).contains("get_records");
            queries.map(|(name, _)| name).into_iter().filter(is_plain).collect::<Vec<_>>()
        };
        assert_eq!(plain(&[]), ["joined", "filled", "seen"], "{stored}");
        assert_eq!(plain(&["--plain"]), ["joined", "filled", "seen", "outside", "missing"]);
    }
    execute(&server, "SYSTEM FLUSH LOGS");
    execute(&server, "SELECT throwIf(countIf(query LIKE 'DESCRIBE%url(%') > 0) FROM system.query_log");
}

#[test]
fn the_log_shows_what_still_arrives_natively_and_what_fails_over_http() {
    let server = ClickHouse::start();
    let repo = Repo::airflow(&[("dags/a.py", &dag(&["wh"])), (".env", &definition(&server, "airflow", "/default"))]);
    let after = |program: &str, port: u16| {
        Run::of(Command::new(airflow_python("3")).args(["-c", &program.replace("PORT", &port.to_string())]));
        execute(&server, "SYSTEM FLUSH LOGS");
        connections(&repo, "ask", &[])
    };
    let over_http =
        "import clickhouse_connect as c; c.get_client(host='127.0.0.1', port=PORT, user='airflow', password='secret')";
    let native = "import clickhouse_driver as c; c.Client('127.0.0.1', PORT, user='airflow', password='secret').execute('SELECT 1')";

    let run = after("", 0);
    assert!(run.code == 1 && run.stdout.contains("no answer, since the log has no query of airflow"), "{run:?}");
    let run = after(over_http, server.http_port);
    assert!(run.code == 0 && run.stdout.contains("none came natively"), "{run:?}");
    let run = after(&format!("{over_http}.query('SELECT planted')"), server.http_port);
    assert!(run.code == 1 && run.stdout.contains("1 of those failed (UNKNOWN_IDENTIFIER)"), "{run:?}");
    let run = after(native, server.native_port);
    assert!(run.stdout.contains("1 came natively, the last at 20") && !run.stdout.contains("planted"), "{run:?}");
}
