//! The last result, kept under the git directory.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Verification;
use crate::git::Git;
use crate::private_file;
use crate::workspace::Workspace;

const FORMAT: u32 = 1;
const FILE: &str = "verify.json";

#[derive(Serialize, Deserialize)]
struct StoredVerification {
    format: u32,
    root: std::path::PathBuf,
    /// Of the code that was verified. A release that hashes differently only makes the result stale.
    digest: u64,
    verification: Verification,
}

pub fn save(workspace: &Workspace, git: &Git, verification: &Verification) -> Result<()> {
    let (root, verification) = (workspace.root().to_owned(), verification.clone());
    let stored = StoredVerification { format: FORMAT, root, digest: digest(workspace), verification };
    Ok(private_file::write(&git.state_dir().join(FILE), &serde_json::to_string(&stored)?)?)
}

/// The result of the last `run` in this workspace, if one can be read.
pub fn last(workspace: &Workspace) -> Option<Verification> {
    let bytes = fs::read(Git::open(workspace.root()).ok()??.state_dir().join(FILE)).ok()?;
    let stored: StoredVerification = serde_json::from_slice(&bytes).ok()?;
    let applies = stored.format == FORMAT && stored.root == workspace.root();
    applies.then(|| Verification { is_stale: stored.digest != digest(workspace), ..stored.verification })
}

fn digest(workspace: &Workspace) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in workspace.files().iter().filter(|path| path.ends_with(".py") || path.ends_with(".sql")) {
        (path, workspace.on_disk(path).ok()).hash(&mut hasher);
    }
    hasher.finish()
}
