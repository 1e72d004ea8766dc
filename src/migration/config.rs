//! `clickshift.toml`: the decisions of a team, which no scan can compute.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::workspace::Workspace;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Accepted assumptions: the id, then where the answer came from.
    pub assumed: BTreeMap<String, String>,
}

/// Why a use no longer counts as work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dismissal {
    /// It stays on the plugin, so its connection and the plugin stay too.
    Skipped(String),
    /// Someone checked that it needs nothing.
    Confirmed(String),
}

impl Config {
    pub(super) fn read(_workspace: &Workspace) -> Result<Self> {
        Ok(Self::default())
    }
}
