//! The user's own answer to where Airflow imports from, for when the guess is wrong.

use anyhow::{Context, Result};

use super::config::DAGS_FOLDER_ASSUMPTION;
use super::{Change, Migration};
use crate::uses::Assumption;

impl Change {
    /// The folder that it takes Airflow to import from, if that is a guess.
    pub fn guessed_dags_folder(&self) -> Option<&str> {
        self.assumptions.iter().find_map(|assumption| assumption.id.strip_prefix(DAGS_FOLDER_ASSUMPTION))
    }
}

impl Migration {
    /// Records `dags_folder` in `clickshift.toml`. Nothing is committed.
    pub fn set_dags_folder(&self, folder: &str) -> Result<()> {
        let root = self.workspace.root();
        let real = root.join(folder).canonicalize().ok().filter(|real| real.is_dir());
        let inside = real.as_deref().and_then(|real| real.strip_prefix(root).ok()?.to_str());
        let inside = inside.with_context(|| format!("`{folder}` is not a folder of the repository"))?;
        let id = format!("{DAGS_FOLDER_ASSUMPTION}{inside}");
        self.workspace.write(&[self.config.assuming([(&Assumption { id, question: String::new() }, "")], &[])])
    }
}
