//! Starts the user's Python on our observer, cut off from their real Airflow.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};

use super::observed::{File, Observed};
use super::{Options, trees};
use crate::secrets;
use crate::workspace::Workspace;

static OBSERVER: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/verify");

/// What an interpreter needs in order to start. Nothing else is inherited.
const INHERITED: [&str; 11] = [
    "PATH",
    "SYSTEMROOT",
    "LANG",
    "LC_ALL",
    "TZ",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "PYTHONUSERBASE",
];

const BACKEND: &str = "clickshift_verify.stand_ins.Backend";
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

/// `folder` holds the two trees.
pub fn observe(workspace: &Workspace, options: &Options, folder: &Path) -> Result<Observed> {
    OBSERVER.extract(folder)?;
    let job = serde_json::json!({
        "repository": workspace.root(),
        "dags_folders": trees::dags_folders(workspace, options.dags_folder.as_deref()),
        "helper_module": crate::rules::BRIDGE_MODULE,
        "plugin_is_vendored": workspace.files().iter().any(|path| path.contains("airflow_clickhouse_plugin/")),
        "date": options.date,
        "timeout": options.timeout_seconds,
        "variables": options.variables,
        "xcoms": options.xcoms,
    });
    fs::write(folder.join("job.json"), job.to_string())?;
    let python = options.python.display();
    let status = command(options, folder)?.status().with_context(|| format!("cannot start {python}"))?;
    let read = |name: &str| fs::read(folder.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if let Ok(packages) = read("missing") {
        bail!("{python} lacks packages that verify needs. Install them with: {python} -m pip install {packages}");
    }
    let errors = read("errors")?;
    let last_lines = errors.trim_end().rmatch_indices('\n').nth(5).map_or(&*errors, |(at, _)| &errors[at + 1..]);
    let airflow = read("airflow").ok().filter(|_| status.success());
    ensure!(airflow.is_some(), "{python} could not load Airflow ({status}):\n{}", secrets::mask(last_lines).trim_end());
    let files = |name| -> Result<Vec<File>> {
        let lines = read(name)?.lines().map(serde_json::from_str).collect::<Result<Vec<Option<File>>, _>>()?;
        Ok(lines.into_iter().flatten().collect())
    };
    Ok(Observed { airflow: airflow.unwrap_or_default(), before: files("before.jsonl")?, after: files("after.jsonl")? })
}

fn command(options: &Options, folder: &Path) -> Result<Command> {
    // A bare name is looked up on the PATH; any other must survive the change of folder, with its links intact.
    let is_bare = options.python.components().count() == 1;
    let mut command =
        Command::new(if is_bare { options.python.clone() } else { std::path::absolute(&options.python)? });
    let home = folder.join("home");
    fs::create_dir(&home)?;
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
        .stdout(Stdio::null())
        .stderr(fs::File::create(folder.join("errors"))?);
    Ok(command)
}
