//! What the user's code cannot reach, and bad input.

use std::net::TcpListener;

use super::*;
use crate::support::repo::BINARY;

const TASK: &str = "Old(task_id='fine', sql='SELECT 2')";

#[test]
fn nothing_outside_is_reached_or_left_and_a_task_that_breaks_stops_no_other() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let outside = Repo::with(&[("precious", "kept"), ("temporary/.keep", "")]);
    let (precious, written) = (outside.path().join("precious"), outside.path().join("written"));
    let marker = format!("left-behind-{port}");
    let servers =
        "[int(p) for p in os.listdir('/proc') if p.isdigit() and b'_chdb' in open(f'/proc/{p}/cmdline', 'rb').read()]";
    let tasks = [
        python_task("deletes", &format!("os.remove({precious:?})")),
        python_task("deletes_in_a_child", &format!("subprocess.check_call(['rm', '-f', {precious:?}])")),
        python_task("connects", &format!("socket.create_connection(('127.0.0.1', {port}))")),
        python_task(
            "leaves",
            &format!(
                "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', '{marker}'], start_new_session=True) and None"
            ),
        ),
        python_task("exits", "os._exit(0)"),
        python_task("fills", "open(os.environ['TMPDIR'] + '/large', 'w').truncate(1 << 32)"),
        python_task(
            "fills_with_many",
            "[open(os.environ['TMPDIR'] + f'/{n}', 'wb').write(bytes(1 << 28)) for n in range(9)]",
        ),
        python_task("inherits", "Hook().execute('SELECT 2') and os.environ['WAREHOUSE_PASSWORD']"),
        python_task("ends_the_server", &format!("(Hook().execute('SELECT 2'), [os.kill(p, 9) for p in {servers}])")),
        format!(
            "Old(task_id='url', sql=\"SELECT * FROM url('http://127.0.0.1:{port}/', CSV, 'a String') SETTINGS http_max_tries = 1\")"
        ),
        format!("Old(task_id='file', sql=\"INSERT INTO FUNCTION file('{}', CSV) SELECT 1\")", written.display()),
        "New(task_id='postgres', conn_id='pg', sql='SELECT 1')".to_owned(),
        TASK.to_owned(),
    ];
    let repo = Repo::with(&[("dags/a.py", &dag("a", &tasks.each_ref().map(String::as_str)))]).committed();
    let mut command = repo.command(BINARY);
    command.args(["verify", "--format", "json", "--python"]).arg(airflow_python("2")).env("WAREHOUSE_PASSWORD", "x");
    let run = Run::of(command.env("TMPDIR", outside.path().join("temporary")));
    assert_outcomes(
        &run,
        &[
            ("deletes", "not_compared", "writes outside"),
            ("deletes_in_a_child", "not_compared", "non-zero exit status"),
            ("connects", "not_compared", &format!("it needs 127.0.0.1:{port}")),
            ("exits", "not_compared", "ended the Python process"),
            ("fills", "not_compared", "filled the disk"),
            ("fills_with_many", "not_compared", "filled the disk"),
            ("inherits", "not_compared", "KeyError"),
            ("ends_the_server", "not_compared", "ClickHouse stopped"),
            ("url", "not_compared", "fails on both sides"),
            ("file", "not_compared", "fails on both sides"),
            ("postgres", "not_compared", "the connection pg"),
            ("fine", "same", ""),
        ],
    );
    assert!(run.code == 1 && listener.accept().is_err() && precious.exists() && !written.exists());
    assert_eq!(std::fs::read_dir(outside.path().join("temporary")).unwrap().count(), 1);
    let mut commands =
        std::fs::read_dir("/proc").unwrap().flatten().flat_map(|it| std::fs::read_to_string(it.path().join("cmdline")));
    assert!(!commands.any(|it| it.contains(&marker)));
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn what_hangs_is_named_and_only_allow_partial_passes() {
    let hangs = "Old(task_id='hangs', sql='SELECT 2', pre_execute=lambda _: __import__('time').sleep(600))";
    let repo =
        Repo::with(&[("dags/a.py", &dag("a", &[hangs, TASK])), ("dags/b.py", &dag("b", &["raise SystemExit(0)"]))]);
    let run = verify(&repo.committed(), "2", &["--timeout", "10", "--allow-partial"]);
    assert_outcomes(&run, &[("hangs", "not_compared", "within 10 seconds"), ("fine", "same", "")]);
    assert!(run.code == 0 && results_of(&run.json(), "dags/b.py").contains("did not load"), "{run:?}");
}

#[test]
fn without_a_sandbox_python_tasks_wait_for_the_flag() {
    let file = "Old(task_id='file', sql=\"SELECT * FROM file('users.xml', LineAsString)\")";
    let tasks = [&python_task("python", "Hook().execute('SELECT 2')"), file, TASK];
    let repo = Repo::with(&[("dags/a.py", &dag("a", &tasks))]).committed();
    for (flags, python) in
        [(&[][..], ("python", "not_compared", "--no-sandbox")), (&["--no-sandbox"], ("python", "same", ""))]
    {
        // The limit holds only in the namespace that the test makes.
        let script = "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$@\"";
        let mut command = repo.command("unshare");
        command.args(["-Ur", "sh", "-c", script, "sh", BINARY, "verify", "--format", "json", "--python"]);
        let run = Run::of(command.arg(airflow_python("2")).args(flags));
        assert_outcomes(&run, &[python, ("file", "not_compared", "Not enough privileges"), ("fine", "same", "")]);
    }
}

#[test]
fn bad_input_is_named() {
    let repo = Repo::with(&[("dags/a.py", &dag("a", &[TASK])), ("broken.json", "{\"password\": hunter2}")]).committed();
    assert_eq!(Run::of(repo.command("python3").args(["-m", "venv", "--without-pip", ".git/empty"])).code, 0);
    let samples: [(&[&str], &str); 5] = [
        (&[".git/empty/bin/python"], "apache-airflow-providers-clickhousedb chdb-core==26.12.0"),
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
