//! What the user's code cannot reach, and bad input.

use std::net::TcpListener;

use super::*;
use crate::support::repo::BINARY;

const TASK: &str = "Old(task_id='a', sql='SELECT 1')";

#[test]
fn nothing_reaches_a_listener_and_no_other_task_runs() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("import socket; socket.create_connection(('127.0.0.1', {port}))");
    let in_a_child = format!("import subprocess, sys; subprocess.run([sys.executable, '-c', \"{connect}\"])");
    let repo = Repo::with(&[
        ("dags/on_import.py", &dag("on_import", &[&connect, TASK])),
        (
            "dags/variable.py",
            &dag("variable", &["from airflow.models import Variable", "Variable.get('a', 'b')", TASK]),
        ),
    ]);
    if cfg!(target_os = "linux") {
        repo.write("dags/child.py", dag("child", &[&in_a_child]));
    }
    let witness = repo.path().join("ran");
    let others = [
        "from airflow.operators.python import PythonOperator",
        &format!("PythonOperator(task_id='p', python_callable=lambda: open({witness:?}, 'w'))"),
        &format!("New(task_id='postgres', conn_id='pg', sql='SELECT 1', handler=lambda _: open({witness:?}, 'w'))"),
        "import os; assert 'WAREHOUSE_PASSWORD' not in os.environ",
    ];
    repo.write("dags/others.py", dag("others", &others));
    let repo = repo.committed();
    for airflow in VERSIONS {
        let mut command = repo.command(BINARY);
        command.args(["verify", "--python"]).arg(airflow_python(airflow)).env("WAREHOUSE_PASSWORD", "x");
        command.env("AIRFLOW_CONN_CLICKHOUSE_DEFAULT", format!("clickhouse://127.0.0.1:{port}"));
        command.env("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", format!("postgresql://a:b@127.0.0.1:{port}/airflow"));
        let run = Run::of(&mut command);
        assert!(run.stdout.contains("1 same, 0 different, 1 not compared"), "{run:?}");
        assert!(run.stdout.contains("blocks the network") && run.stderr.contains("no sandbox"), "{run:?}");
    }
    assert!(listener.accept().is_err() && !witness.exists());
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_file_or_task_that_hangs_or_exits_does_not_stop_the_others() {
    let stuck =
        ["class Stuck(Old): execute = lambda *_: __import__('os')._exit(0)", "Stuck(task_id='stuck', sql='')", TASK];
    let repo = Repo::with(&[
        ("dags/a_hangs.py", &dag("hangs", &["while True: pass"])),
        ("dags/b_exits.py", &dag("exits", &["raise SystemExit(0)"])),
        ("dags/c_task.py", &dag("task", &stuck)),
        ("dags/d_fine.py", &dag("fine", &[TASK])),
    ]);
    let run = verify(&repo.committed(), "2", &["--timeout", "8"]);
    assert_eq!(run.json()["counts"], serde_json::json!({"same": 2, "different": 0, "not_compared": 3}), "{run:?}");
    assert!(results_of(&run.json(), "dags/a_hangs.py").contains("within 8 seconds"));
    assert!(results_of(&run.json(), "dags/b_exits.py").contains("ended the Python process"));
}

#[test]
fn bad_input_is_named() {
    let repo = Repo::with(&[("dags/a.py", &dag("a", &[TASK])), ("broken.json", "{\"password\": hunter2}")]).committed();
    assert_eq!(Run::of(repo.command("python3").args(["-m", "venv", "--without-pip", ".git/empty"])).code, 0);
    let samples: [(&[&str], &str); 5] = [
        (&[".git/empty/bin/python"], "pip install apache-airflow airflow-clickhouse-plugin"),
        (&["./absent"], "cannot start ./absent"),
        (&["python3", "--base", "v0"], "v0 is not a commit"),
        (&["python3", "--variables", "broken.json"], "broken.json:1: expected one JSON object"),
        (&["python3", "--date", "2025-02-30"], "expected a date"),
    ];
    for (arguments, expected) in samples {
        let run = repo.clickshift(&[&["verify", "--python"], arguments].concat());
        assert!(run.code == 2 && run.stderr.contains(expected), "{run:?}");
    }
}
