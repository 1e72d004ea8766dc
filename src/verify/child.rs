//! Starts the user's Python on our half of the rehearsal, cut off from their real Airflow, and listens to it.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};

use super::observed::{Event, Observed};
use super::{VerifyOptions, Watcher, sandbox};
use crate::formats::shell;
use crate::secrets;

static OBSERVER: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/verify");

/// What an interpreter needs in order to start. Nothing else is inherited.
const INHERITED: [&str; 10] = [
    "PATH",
    "SYSTEMROOT",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "PYTHONUSERBASE",
];

const BACKEND: &str = "clickshift_verify.backend.Backend";
const SETTINGS: [(&str, &str); 7] = [
    ("AIRFLOW__CORE__LOAD_EXAMPLES", "false"),
    ("AIRFLOW__CORE__FERNET_KEY", ""),
    // The observer keeps the time itself.
    ("AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT", "0"),
    ("AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACKS", "false"),
    ("AIRFLOW__SECRETS__BACKEND", BACKEND),
    ("AIRFLOW__WORKERS__SECRETS_BACKEND", BACKEND),
    ("PYTHONWARNINGS", "ignore"),
];

const WRITABLE: [&str; 3] = ["home", "tasks", "servers"];
const NO_SANDBOX: &str = "This system cannot confine the code: that takes Linux with user namespaces and Landlock.";

/// Ends the whole rehearsal when dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        // SAFETY: it takes no pointer, and the group is the one that the child leads.
        unsafe {
            libc::killpg(self.0.id() as _, libc::SIGKILL)
        };
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// `folder` holds the two trees.
pub fn observe(
    mut job: serde_json::Value,
    interpreter: &Path,
    options: &VerifyOptions,
    folder: &Path,
    watcher: &Watcher,
) -> Result<Observed> {
    OBSERVER.extract(folder)?;
    let writable = WRITABLE.map(|name| folder.join(name));
    writable.iter().try_for_each(fs::create_dir)?;
    let mut start = |is_sandboxed: bool| {
        (job["is_sandboxed"], job["runs_python"]) = (is_sandboxed.into(), (is_sandboxed || options.no_sandbox).into());
        fs::write(folder.join("job.json"), job.to_string())?;
        let mut command = command(interpreter, options, folder)?;
        if is_sandboxed {
            sandbox::confine(&mut command, &writable)?;
        }
        command.spawn().map(Running)
    };
    let (python, mut observed) = (interpreter.display().to_string(), Observed::default());
    let started = start(true).or_else(|_| {
        observed.notices.push(NO_SANDBOX.to_owned());
        start(false)
    });
    let mut running = started.with_context(|| format!("cannot start {python}"))?;
    listen(&mut running.0, &python, watcher, &mut observed)?;
    let status = running.0.wait()?;
    let errors = String::from_utf8_lossy(&fs::read(folder.join("errors"))?).into_owned();
    let last_lines = errors.trim_end().rmatch_indices('\n').nth(5).map_or(&*errors, |(at, _)| &errors[at + 1..]);
    let failure = if observed.airflow.is_empty() { "could not load Airflow" } else { "could not finish the rehearsal" };
    let is_complete = status.success() && !observed.airflow.is_empty();
    ensure!(is_complete, "{python} {failure} ({status}):\n{}", secrets::mask(last_lines).trim_end());
    Ok(observed)
}

fn listen(child: &mut Child, python: &str, watcher: &Watcher, observed: &mut Observed) -> Result<()> {
    let (output, (sender, lines)) = (child.stdout.take().context("no output")?, mpsc::channel());
    std::thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line).ok()));
    let (mut done, mut total) = (0, 0);
    loop {
        ensure!(!watcher.stop.load(Ordering::Relaxed), "verify was stopped");
        let line = match lines.recv_timeout(Duration::from_millis(100)) {
            Ok(line) => line?,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        match serde_json::from_str(&line).with_context(|| format!("{python} does not answer as Python would"))? {
            Event::Missing(packages) => bail!(
                "{python} lacks packages that verify needs. Install them with: {} -m pip install {}",
                shell::quote(python),
                packages.join(" ")
            ),
            Event::Error(message) => bail!(message),
            Event::Started { airflow, files } => (observed.airflow, total) = (airflow, files),
            Event::Notices(notices) => observed.notices.extend(notices),
            Event::File { before, after } => {
                observed.before.extend(before);
                observed.after.extend(after);
                done += 1;
            }
        }
        (watcher.progress)(format!("Rehearsing: {done} of {total} DAG files done"));
    }
}

fn command(interpreter: &Path, options: &VerifyOptions, folder: &Path) -> std::io::Result<Command> {
    // A bare name is looked up on the PATH; any other must survive the change of folder, with its links intact.
    let is_bare = interpreter.components().count() == 1;
    let mut command = Command::new(if is_bare { interpreter.to_owned() } else { std::path::absolute(interpreter)? });
    let home = folder.join("home");
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // `pip install --user`, as in Airflow's own image, is found through the real home.
    let user_packages = std::env::home_dir().map(|home| ("PYTHONUSERBASE", OsString::from(home.join(".local"))));
    command
        .args(["-m", "clickshift_verify"])
        .current_dir(folder)
        .env_clear()
        .envs(user_packages)
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(options.environment.iter().map(|(name, value)| (name, value)))
        .envs(SETTINGS)
        .envs(["HOME", "AIRFLOW_HOME", "TMPDIR"].map(|name| (name, &home)))
        // Both sides then walk a set in the same order.
        .env("PYTHONHASHSEED", "0")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(fs::File::create(folder.join("errors"))?);
    Ok(command)
}
