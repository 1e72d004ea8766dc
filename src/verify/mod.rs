//! Runs the DAGs as they were before the migration and as they are now, each on a throwaway ClickHouse, and compares.
//!
//! The Python under `assets/verify` runs and observes each side. Everything here that holds a user's text is masked.

mod child;
mod compare;
pub mod environment;
mod facets;
mod last_result;
mod masking;
mod observed;
mod results;
#[cfg_attr(not(target_os = "linux"), path = "no_sandbox.rs")]
mod sandbox;
mod trees;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use serde::Serialize;

pub use last_result::last;
pub use results::{Comparison, ComparisonCounts, Difference, TaskComparison, Verification};
pub use trees::Trees;

use crate::git::{Git, LoggedCommit};
use crate::workspace::Workspace;

/// To be shown before `run`.
pub const WARNING: &str = "This runs your DAG files and their tasks, on temporary copies and a throwaway ClickHouse.";
pub const DEFAULT_DATE: &str = "2025-01-15";
pub const DEFAULT_ZONE: &str = "UTC";
pub const DEFAULT_TIMEOUT_SECONDS: u64 = 30;
const ENGINE_VERSION: &str = "26.12.0";
/// Each lane has two servers.
const MOST_LANES: usize = 4;

/// Names and their values, as `airflow variables export` writes them.
pub type Values = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Default)]
pub struct VerifyOptions {
    /// An interpreter that has Airflow, the plugin, the provider and the engine. With none, one is installed.
    pub python: Option<PathBuf>,
    pub base: Option<String>,
    /// The logical date, as `YYYY-MM-DD`.
    pub date: String,
    /// For loading one file, or running one task.
    pub timeout_seconds: u64,
    pub server_zone: String,
    pub variables: Values,
    pub xcoms: Values,
    /// Passed to the DAGs, beside the few variables that they always get.
    pub environment: Vec<(String, String)>,
    pub stand_ins: Option<PathBuf>,
    /// The connection whose server gives the tables, in place of the repository's DDL.
    pub tables_from: Option<String>,
    /// How many rows of each of those tables to copy.
    pub sample: u32,
    /// Run Python tasks even where they cannot be confined.
    pub no_sandbox: bool,
}

/// What the migration knows, and a rehearsal needs.
pub struct Setting {
    pub dags_folder: Option<String>,
    /// Before and after, by id in lower case.
    pub connections: [BTreeMap<String, SandboxConnection>; 2],
    /// Of a real server.
    pub tables: Option<Vec<TableScript>>,
}

/// It has no host and no login: it leads to the throwaway server.
#[derive(Clone, Default, Serialize)]
pub struct SandboxConnection {
    pub database: String,
    pub native_settings: Values,
    pub http_settings: Values,
}

#[derive(Serialize)]
pub struct TableScript {
    pub name: String,
    pub sql: String,
    /// For an `INSERT`, in hexadecimal RowBinary.
    pub rows: String,
}

pub struct Watcher<'a> {
    pub progress: &'a dyn Fn(String),
    /// Once it is set, `run` cleans up and fails.
    pub stop: &'a AtomicBool,
}

/// Runs the user's code. The result is kept for `last`.
pub fn run(
    workspace: &Workspace,
    trees: &Trees,
    setting: &Setting,
    options: &VerifyOptions,
    watcher: &Watcher,
) -> Result<Verification> {
    let git = Git::require(workspace.root())?;
    if let Some(path) = &options.stand_ins {
        fs::copy(path, trees.folder.join("stand_ins.py")).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let commits = git.log()?;
    let twins = commits.iter().flat_map(LoggedCommit::twins).map(|(old, new)| (new.to_lowercase(), old.to_lowercase()));
    let job = serde_json::json!({
        "repository": workspace.root(),
        "dags_folders": trees::dags_folders(workspace, setting.dags_folder.as_deref()),
        "bridge_module": crate::rules::BRIDGE_MODULE,
        "plugin_is_vendored": workspace.files().iter().any(|path| path.contains("airflow_clickhouse_plugin/")),
        "engine_version": ENGINE_VERSION,
        "date": options.date,
        "timeout": options.timeout_seconds,
        "server_zone": options.server_zone,
        "variables": options.variables,
        "xcoms": options.xcoms,
        "has_stand_ins": options.stand_ins.is_some(),
        "connections": {"before": setting.connections[0], "after": setting.connections[1]},
        "twins": twins.collect::<BTreeMap<_, _>>(),
        "scripts": setting.tables.as_deref().unwrap_or_default(),
        "reads_repository_ddl": setting.tables.is_none(),
        "lanes": std::thread::available_parallelism().map_or(1, usize::from).min(MOST_LANES),
    });
    let python = options.python.clone().map_or_else(|| environment::install(watcher), Ok)?;
    let mut observed = child::observe(job, &python, options, &trees.folder, watcher)?;
    [&mut observed.before, &mut observed.after].into_iter().for_each(|files| files.sort_by(|a, b| a.path.cmp(&b.path)));
    let (mut results, mut notices) = (compare::findings(&observed.before, &observed.after), observed.notices);
    notices.sort();
    notices.dedup();
    masking::mask(&mut results, &mut notices, &observed.before, options, &trees.folder);
    let dags = observed.before.iter().map(|file| file.dags.len()).sum();
    let still_on_plugin = observed::tasks(&observed.after).filter(|task| task.on_plugin).count();
    let (base, airflow, date) = (trees.base.clone(), observed.airflow, options.date.clone());
    let verification = Verification { base, airflow, date, dags, still_on_plugin, results, notices, is_stale: false };
    last_result::save(workspace, &git, &verification).context("cannot keep the result in the git directory")?;
    Ok(verification)
}

/// Reads a JSON file of Variables or XComs.
pub fn read_values(path: &Path) -> Result<Values> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let values = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    // The parser's own message may quote a value.
    values.map_err(|error| {
        anyhow::anyhow!("{}:{}: expected one JSON object of names and values", path.display(), error.line())
    })
}
