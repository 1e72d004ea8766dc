//! Where tables, rows and the inputs of tasks come from.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;
use crate::support::repo::BINARY;
use crate::support::services::ClickHouse;

const DDL: &str = "CREATE DATABASE shop ON CLUSTER main;
CREATE TABLE shop.local ON CLUSTER '{cluster}' (id UInt32, day Date, tags Array(String), version UInt8)
ENGINE = ReplicatedReplacingMergeTree('/tables/{shard}/local', '{replica}', version) ORDER BY id;
CREATE TABLE shop.spread ON CLUSTER main AS shop.local ENGINE = Distributed(main, shop, local, rand());
CREATE TABLE shop.broken (id Nonsense) ENGINE = Memory;";

#[test]
fn clustered_tables_become_local_and_what_is_read_gets_rows() {
    let tasks = [
        "from airflow_clickhouse_plugin.sensors.clickhouse import ClickHouseSensor",
        "ClickHouseSensor(task_id='seeded', sql=\"SELECT id FROM shop.spread FINAL WHERE day = '{{ ds }}'\")",
        "Old(task_id='zone', sql=\"SELECT throwIf(timezone() != 'Asia/Tokyo')\")",
        "Old(task_id='z_on_cluster', sql='TRUNCATE TABLE shop.local ON CLUSTER main')",
        "Old(task_id='of_another_dag', sql='SELECT count() FROM made')",
        "Old.partial(task_id='mapped').expand(sql=task(task_id='fetch')(lambda: socket.create_connection(('api.invalid', 443)))())",
        "Old(task_id='variable', sql='SELECT {{ var.value.limit }}')",
        "from contextlib import suppress",
        "def swallow():\n        with suppress(Exception): Hook().execute('SELECT * FROM shop.broken')",
        "task(swallow)()",
    ];
    let maker = dag("maker", &["Old(task_id='make', sql='CREATE TABLE made (id UInt8) ENGINE = Memory')"]);
    let stand_ins = "TASKS = {'a.fetch': lambda context: ['SELECT 2', 'SELECT 3']}";
    let repo = Repo::with(&[
        ("ddl.sql", DDL),
        ("dags/a.py", &dag("a", &tasks)),
        ("dags/maker.py", &maker),
        ("stand_ins.py", stand_ins),
    ]);
    let run = verify(&repo.committed(), "2", &["--server-zone", "Asia/Tokyo", "--stand-ins", "stand_ins.py"]);
    assert_outcomes(
        &run,
        &["seeded", "zone", "z_on_cluster", "of_another_dag", "mapped", "make"].map(|task| (task, "same", "")),
    );
    assert_outcomes(
        &run,
        &[("variable", "not_compared", "the Variable limit"), ("swallow", "not_compared", "the server refused")],
    );
    assert!(run.json()["notices"][0].as_str().unwrap().starts_with("ddl.sql:5 did not load"), "{run:?}");
}

#[test]
fn a_real_server_gives_its_tables_and_a_sample_to_a_reader() {
    let server = ClickHouse::start();
    for sql in
        ["CREATE TABLE t (s String) ENGINE = MergeTree ORDER BY s", "INSERT INTO t SELECT 'real' FROM numbers(9)"]
    {
        let mut link = TcpStream::connect(("127.0.0.1", server.http_port)).unwrap();
        write!(link, "POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{sql}", sql.len()).unwrap();
        link.read_to_end(&mut Vec::new()).unwrap();
    }
    let task = "Old(task_id='a', sql=[\"SELECT throwIf(countIf(s = 'real') != 3) FROM t\", 'TRUNCATE TABLE t'])";
    let repo = Repo::with(&[("dags/a.py", &dag("a", &[task]))]).committed();
    let mut command = repo.command(BINARY);
    command.env("AIRFLOW_CONN_REAL", format!("clickhouse://reader:secret@127.0.0.1:{}/default", server.http_port));
    let run = Run::of(
        command.args(["verify", "--tables-from", "real", "--sample", "3", "--python"]).arg(airflow_python("2")),
    );
    assert!(run.code == 0 && run.stdout.contains("1 same"), "{run:?}");
}
