//! A Python to rehearse with, for whoever has no Airflow at hand.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{ENGINE_VERSION, Watcher};

const AIRFLOW: &str = "3.3.2";
const PACKAGES: [&str; 4] = [
    "apache-airflow-providers-clickhousedb==1.0.1",
    "airflow-clickhouse-plugin[common.sql]==1.8.0",
    "clickhouse-connect<1.15",
    "pandas",
];
const LAST_LINES: usize = 8;

fn folder() -> Result<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache"))).context("there is no home folder")?;
    Ok(cache.join("clickshift").join(format!("airflow-{AIRFLOW}-chdb-{ENGINE_VERSION}")))
}

fn python_in(folder: &Path) -> PathBuf {
    folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

/// The Python of an earlier `install`.
pub fn installed() -> Option<PathBuf> {
    folder().ok().filter(|folder| folder.join("ready").exists()).map(|folder| python_in(&folder))
}

/// What `install` will do, for the user to agree to.
pub fn about_install() -> Result<String> {
    Ok(format!(
        "pip installs Airflow {AIRFLOW}, the plugin, the provider and a ClickHouse into {}. That takes a few minutes \
         and about 1 GB, once. Packages that your own DAGs import are not among them.",
        folder()?.display()
    ))
}

/// Uses the network, unless it has been done before.
pub fn install(watcher: &Watcher) -> Result<PathBuf> {
    let folder = folder()?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    if installed().is_none() {
        (watcher.progress)(format!("Installing Airflow {AIRFLOW} and ClickHouse"));
        let pip = || {
            let mut pip = Command::new(python_in(&folder));
            pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
            pip
        };
        finish(Command::new("python3").args(["-m", "venv"]).arg(&folder), watcher)?;
        finish(pip().arg(format!("apache-airflow=={AIRFLOW}")).args(PACKAGES), watcher)?;
        // The server needs none of what the wheel's Python API depends on.
        finish(pip().arg("--no-deps").arg(format!("chdb-core=={ENGINE_VERSION}")), watcher)?;
        File::create(folder.join("ready"))?;
    }
    Ok(python_in(&folder))
}

fn finish(command: &mut Command, watcher: &Watcher) -> Result<()> {
    let (program, log) = (command.get_program().to_string_lossy().into_owned(), tempfile::NamedTempFile::new()?);
    command.stdin(Stdio::null()).stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    let status = loop {
        if watcher.stop.load(Ordering::Relaxed) {
            child.kill()?;
        }
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(100)),
        }
    };
    let output = String::from_utf8_lossy(&fs::read(log.path())?).into_owned();
    let lines: Vec<_> = output.lines().collect();
    let ending = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    ensure!(status.success(), "the install failed:\n{}", crate::secrets::mask(&ending));
    Ok(())
}
