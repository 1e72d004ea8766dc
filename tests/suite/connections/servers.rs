//! What stands around ClickHouse in these tests: TLS in front of it, an Airflow beside it, and other servers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::repo::{BINARY, Run, project_path};
use crate::support::services::{ClickHouse, airflow_python, free_port};

/// Runs one statement as the user `default`.
pub fn execute(clickhouse: &ClickHouse, sql: &str) {
    let mut stream = TcpStream::connect(("127.0.0.1", clickhouse.http_port)).unwrap();
    write!(stream, "POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{sql}", sql.len()).unwrap();
    let reply = std::io::read_to_string(stream).unwrap();
    assert!(reply.lines().next().unwrap().contains("200"), "{reply}");
}

/// A server that answers each request with what `reply` makes of its head: a status and a body.
pub fn web_server(reply: impl Fn(&str) -> (u16, String) + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = [0; 4096];
            let length = stream.read(&mut head).unwrap_or(0);
            let (status, body) = reply(&String::from_utf8_lossy(&head[..length]));
            let _ = write!(
                stream,
                "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    port
}

/// A process group that the test started, and that ends with it.
pub struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = Command::new("kill").args(["-KILL", "--", &format!("-{}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

/// The port of each front of `tls_front.py`, whose certificates go to `folder`.
pub fn tls_fronts(clickhouse: &ClickHouse, folder: &Path) -> (Group, BTreeMap<String, u16>) {
    let mut command = Command::new(airflow_python("3"));
    command.arg(project_path("tests/connections/tls_front.py")).arg(folder).arg(clickhouse.http_port.to_string());
    let mut group = Group(command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn().unwrap());
    let line = BufReader::new(group.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (group, serde_json::from_str(&line).unwrap())
}

/// A real Airflow with a database of its own. Its API takes the user `admin` with the password `letmein`.
pub struct Airflow {
    version: &'static str,
    python: PathBuf,
    home: tempfile::TempDir,
}

impl Airflow {
    pub fn new(version: &'static str) -> Self {
        let airflow = Self { version, python: airflow_python(version), home: tempfile::tempdir().unwrap() };
        airflow.run(&["db", "migrate"]);
        airflow
    }

    pub fn python(&self) -> Command {
        let mut command = self.command(&self.python);
        command.arg("-B");
        command
    }

    /// A shell line, with `airflow` and `clickshift` on its path.
    pub fn shell(&self, line: &str) -> Command {
        let folders = [&self.python, Path::new(BINARY)].map(|program| program.parent().unwrap().display());
        let mut command = self.command(Path::new("sh"));
        command
            .args(["-c", line])
            .env("PATH", format!("{}:{}:{}", folders[0], folders[1], std::env::var("PATH").unwrap()));
        command
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env("AIRFLOW_HOME", self.home.path()).envs([
            ("AIRFLOW__CORE__LOAD_EXAMPLES", "false"),
            ("AIRFLOW__CORE__FERNET_KEY", ""),
            ("AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS", "admin:admin"),
            // Small pages, so that a handful of connections takes several.
            ("AIRFLOW__API__MAXIMUM_PAGE_LIMIT", "2"),
        ]);
        if self.version == "2" {
            command.env("AIRFLOW__API__AUTH_BACKENDS", "airflow.api.auth.backend.basic_auth");
        }
        command
    }

    pub fn run(&self, words: &[&str]) {
        let run = Run::of(self.python().args(["-m", "airflow"]).args(words));
        assert_eq!(run.code, 0, "{run:#?}");
    }

    /// One connection as the database has it, with nothing masked.
    pub fn stored(&self, id: &str) -> serde_json::Value {
        let program = "import json, sqlite3, sys\n\
             query = 'SELECT conn_type, host, port, login, password, schema, extra FROM connection WHERE conn_id = ?'\n\
             *fields, extra = sqlite3.connect(sys.argv[1]).execute(query, sys.argv[2:]).fetchone()\n\
             print(json.dumps([*fields, json.loads(extra)]))";
        Run::of(self.python().args(["-c", program]).arg(self.home.path().join("airflow.db")).arg(id)).json()
    }

    /// Starts the API, and gives its address.
    pub fn serve(&self) -> (Group, String) {
        let (port, mut command) = (free_port(), self.python());
        if self.version == "2" {
            self.run(
                &"users create -u admin -p letmein -r Admin -f a -l a -e a@example.com".split(' ').collect::<Vec<_>>(),
            );
            let application = "airflow.www.app:cached_app()";
            command.args(["-m", "gunicorn", "--timeout", "300", "--bind", &format!("127.0.0.1:{port}"), application]);
        } else {
            let passwords = self.home.path().join("simple_auth_manager_passwords.json.generated");
            std::fs::write(passwords, r#"{"admin": "letmein"}"#).unwrap();
            command.args([
                "-m",
                "airflow",
                "api-server",
                "--apps",
                "core",
                "--host",
                "127.0.0.1",
                "--port",
                &port.to_string(),
            ]);
        }
        let log = self.home.path().join("api.log");
        let file = std::fs::File::create(&log).unwrap();
        let mut group = Group(command.stdout(file.try_clone().unwrap()).stderr(file).process_group(0).spawn().unwrap());
        let answers = || {
            let mut stream = TcpStream::connect(("127.0.0.1", port))?;
            stream.write_all(b"GET /health HTTP/1.0\r\n\r\n")?;
            stream.read_exact(&mut [0; 4])
        };
        while answers().is_err() {
            assert!(group.0.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(200));
        }
        (group, format!("http://127.0.0.1:{port}"))
    }
}
