//! A scan, with what the screens would otherwise work out again at every key.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::filter::Index;
use crate::migration::{Change, Finding, Migration, Options};

pub struct Survey {
    pub migration: Migration,
    pub index: Index,
    dags: FxHashMap<String, Vec<String>>,
}

impl Survey {
    pub fn take(root: &Path, options: &Options) -> Result<Self> {
        let migration = Migration::scan(root, options)?;
        let files = migration.findings.chunk_by(|one, other| one.usage.path == other.usage.path);
        let paths = files.map(|in_file| &in_file[0].usage.path);
        let dags = paths.map(|path| (path.clone(), migration.dags_in(path))).collect();
        Ok(Self { index: Index::new(&migration, &dags), migration, dags })
    }

    pub fn change_of(&self, finding: &Finding) -> &Change {
        &self.migration.changes[finding.change]
    }

    /// The DAGs declared in a file that has a use.
    pub fn dags_in(&self, path: &str) -> &[String] {
        self.dags.get(path).map_or(&[], Vec::as_slice)
    }
}
