//! Loads the DAGs as they were before the migration and as they are now, and compares what they would send.
//!
//! The Python under `assets/verify` observes each side. Everything here that holds a user's text is masked.

mod child;
mod compare;
mod masking;
mod observed;
mod results;
mod stored;
mod trees;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use results::{Counts, Difference, Finding, Outcome, Verification};
pub use stored::last;

use crate::git::{Commit, Git};
use crate::workspace::Workspace;

/// To be shown before `run`.
pub const WARNING: &str = "This runs your DAG files, and their ClickHouse operators and sensors, on temporary copies \
with stand-in connections and the network blocked. It is no sandbox: the code can do all else that you can.";

/// Names and their values, as `airflow variables export` writes them.
pub type Values = serde_json::Map<String, serde_json::Value>;

pub struct Options {
    /// An interpreter that has Airflow, the plugin and the provider.
    pub python: PathBuf,
    /// By default, the commit before the migration's first, or HEAD if there is none.
    pub base: Option<String>,
    pub dags_folder: Option<String>,
    /// The logical date, as `YYYY-MM-DD`.
    pub date: String,
    /// For loading one file, or running one task.
    pub timeout_seconds: u64,
    pub variables: Values,
    pub xcoms: Values,
    /// Passed to the DAGs, beside the few variables that they always get.
    pub environment: Vec<(String, String)>,
}

/// Runs the user's code. The result is kept for `last`.
pub fn run(workspace: &Workspace, options: &Options) -> Result<Verification> {
    let git = Git::require(workspace.root())?;
    let commits = git.log()?;
    let base = match (&options.base, commits.first()) {
        (Some(base), _) => git.resolve(base)?,
        (None, Some(first)) => git.resolve(&format!("{}^", first.id))?,
        (None, None) => git.resolve("HEAD")?,
    };
    let temporary = tempfile::Builder::new().prefix("clickshift-verify-").tempdir()?;
    let folder = temporary.path().canonicalize()?;
    trees::copy(workspace, &git, &base, &folder).context("cannot make temporary copies of the repository")?;
    let observed = child::observe(workspace, options, &folder)?;
    let twins = commits.iter().flat_map(Commit::twins).collect();
    let mut results = compare::findings(&observed.before, &observed.after, &twins);
    masking::mask(&mut results, &observed, options, &folder);
    let dags = observed.before.iter().map(|file| file.dags.len()).sum();
    let still_on_plugin = observed::tasks(&observed.after).filter(|task| task.on_plugin).count();
    let (airflow, date) = (observed.airflow, options.date.clone());
    let verification = Verification { base, airflow, date, dags, still_on_plugin, results, is_stale: false };
    stored::save(workspace, &git, &verification).context("cannot keep the result in the git directory")?;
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
