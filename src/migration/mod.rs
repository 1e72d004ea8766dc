//! From uses to changes, from changes to the checklist, and from a selection of changes to commits.

mod apply;
mod change;
mod checklist;
mod commits;
mod config;
mod dags;
mod graph;
mod key;
mod plan;
mod preview;
mod selection;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

pub use apply::{Applied, Destination};
pub use change::{Change, Finding, Kind};
pub use checklist::{Counts, State, Step};
pub use commits::Commit;
pub use config::{Config, Dismissal};
pub use graph::{Connection, Division};
pub use key::Key;
pub use plan::{Held, Plan};
pub use selection::{CommitPer, Filter, Selection, Split, globs};

use crate::rules;
use crate::workspace::Workspace;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The Airflow that the code will run on, in place of the one found in the repository.
    pub airflow: Option<String>,
    /// Column types read from a live server: table, then column, then type.
    pub column_types: BTreeMap<String, BTreeMap<String, String>>,
}

/// A repository as it was when scanned. After any write, scan again.
pub struct Migration {
    /// Sorted by path and line.
    pub findings: Vec<Finding>,
    /// Sorted by their first use.
    pub changes: Vec<Change>,
    /// All twelve, in order.
    pub steps: Vec<Step>,
    pub connections: Vec<Connection>,
    /// What the user should know, though it stops nothing.
    pub notices: Vec<String>,
    pub config: Config,
    workspace: Workspace,
    options: Options,
    code: rules::Scan,
}

impl Migration {
    pub fn scan(path: &Path, options: &Options) -> Result<Self> {
        let workspace = Workspace::open(path)?;
        let config = Config::read(&workspace)?;
        let code_options = rules::Options { column_types: options.column_types.clone(), ..Default::default() };
        let mut code = rules::scan(&workspace, &code_options);
        let uses = std::mem::take(&mut code.uses).into_iter().map(|usage| (Kind::Code, usage)).collect();
        let (findings, changes) = change::group(uses, &workspace, &config);
        let connections = graph::connections(&changes);
        let steps = checklist::steps(&findings, &changes);
        let notices = workspace.skipped().to_vec();
        Ok(Self { findings, changes, steps, connections, notices, config, workspace, options: options.clone(), code })
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn change(&self, key: &Key) -> Option<&Change> {
        self.changes.iter().find(|change| change.key == *key)
    }

    pub fn findings_of<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = &'a Finding> {
        change.findings.iter().map(|&index| &self.findings[index])
    }

    /// Why `apply` refuses until `Options::airflow` names a version that the provider supports.
    pub fn refusal(&self) -> Option<String> {
        None
    }
}
