//! What the user has told the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use crate::question::Answers;

/// A comment that keeps the use on the next line from going plain.
pub const BRIDGE_MARK: &str = "# clickshift: bridge";

#[derive(Clone, Debug, Default)]
pub struct CodeOptions {
    /// The folder that Airflow imports from, as `clickshift.toml` gives it.
    pub dags_folder: Option<String>,
    pub twins: TwinIds,
    /// Files that the user has excluded from the migration.
    pub exclude: globset::GlobSet,
    pub answers: Answers,
    /// Try no plain form.
    pub bridges_all: bool,
    /// Take a copy of the bridge that the user has edited for one that may be rewritten.
    pub replaces_edited_bridge: bool,
}

/// For `--split twin`: code that moves takes a second id in place of the first. It serves one scan.
#[derive(Clone, Debug, Default)]
pub struct TwinIds {
    /// The old id, then the new one.
    pub by_old_id: BTreeMap<String, String>,
    /// The files in which every use of the plugin moves, so that none stays behind on a shared constant.
    pub moving_files: BTreeSet<String>,
    /// Files that cannot be edited now.
    pub locked_files: BTreeSet<String>,
    /// Whether the literal at a path and offset may change. Each of its readers asks.
    pub judged: Arc<Mutex<BTreeMap<(String, usize), bool>>>,
}
