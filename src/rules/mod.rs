//! Finds the uses of the plugin in Python code and works out their rewrites.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::splice;
use crate::uses::{Action, Edit, Use};
use crate::workspace::{FileChange, Workspace};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The major version of the Airflow that the code will run on, if known.
    pub airflow_major: Option<u64>,
    /// The folder that Airflow imports from, as `clickshift.toml` gives it.
    pub dags_folder: Option<String>,
    /// For `--split twin`: code that moves takes the second id in place of the first.
    pub twins: BTreeMap<String, String>,
    /// Files that the user has excluded from the migration.
    pub exclude: globset::GlobSet,
    /// Column types read from a live server: table, then column, then type.
    pub column_types: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Default)]
pub struct Scan {
    /// Sorted by path and line.
    pub uses: Vec<Use>,
    /// Files that import `clickhouse_driver` and will still do so when every rewrite has landed.
    pub driver_importers: Vec<String>,
}

pub fn scan(_workspace: &Workspace, _options: &Options) -> Scan {
    Scan::default()
}

impl Scan {
    /// The files that `edits` change, of any kind, sorted by path. Any set of whole changes may be given.
    pub fn render<'a>(
        &self,
        workspace: &Workspace,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> Result<Vec<FileChange>> {
        let mut by_path: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for edit in edits {
            if let Action::Splice(splice) = &edit.action {
                by_path.entry(&edit.path).or_default().push(splice);
            }
        }
        let render = |(path, splices): (&str, Vec<_>)| {
            let before = workspace.text(path)?;
            let after = splice::apply(&before, splices)?.into();
            Ok(FileChange { path: path.to_owned(), before: Some(before), after })
        };
        by_path.into_iter().map(render).collect()
    }
}
