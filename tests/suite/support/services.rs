//! Real ClickHouse and real Airflow, installed on first use by the scripts in `tests/services`.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use super::repo::{Run, project_path};

/// A server on loopback that stops when dropped. Users: `default`, and `airflow` with the password `secret`.
pub struct ClickHouse {
    pub native_port: u16,
    pub http_port: u16,
    process: Child,
    _data: tempfile::TempDir,
}

impl ClickHouse {
    pub fn start() -> Self {
        Self::start_in_zone("UTC")
    }

    pub fn start_in_zone(time_zone: &str) -> Self {
        let (native_port, http_port, data) = (free_port(), free_port(), tempfile::tempdir().unwrap());
        let process = Command::new(project_path("tests/services/clickhouse-server"))
            .args([native_port.to_string(), http_port.to_string()])
            .env("TMPDIR", data.path())
            .env("TZ", time_zone)
            .spawn()
            .unwrap();
        let mut server = Self { native_port, http_port, process, _data: data };
        while TcpStream::connect(("127.0.0.1", http_port)).is_err() {
            assert!(server.process.try_wait().unwrap().is_none(), "ClickHouse did not start");
            std::thread::sleep(Duration::from_millis(100));
        }
        server
    }
}

impl Drop for ClickHouse {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The Python of an environment with Airflow `"2"` or `"3"`, the plugin and the provider.
pub fn airflow_python(version: &str) -> PathBuf {
    let run = Run::of(Command::new(project_path("tests/services/airflow-env")).arg(version));
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout.trim().into()
}

/// A program that `tests/services/python-tools` installs.
pub fn python_tool(name: &str) -> PathBuf {
    let run = Run::of(&mut Command::new(project_path("tests/services/python-tools")));
    assert_eq!(run.code, 0, "{run:?}");
    PathBuf::from(run.stdout.trim()).join(name)
}
