//! What the Python half reports. None of it is masked.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Packages that the interpreter lacks.
    Missing(Vec<String>),
    Error(String),
    Started {
        airflow: String,
        files: usize,
    },
    File {
        before: Option<ObservedFile>,
        after: Option<ObservedFile>,
    },
    Notices(Vec<String>),
}

#[derive(Default)]
pub struct Observed {
    pub notices: Vec<String>,
    pub airflow: String,
    pub before: Vec<ObservedFile>,
    pub after: Vec<ObservedFile>,
}

#[derive(Deserialize)]
pub struct ObservedFile {
    pub path: String,
    pub error: Option<String>,
    pub dags: BTreeMap<String, Dag>,
}

pub type Dag = BTreeMap<String, ObservedTask>;

#[derive(Deserialize)]
pub struct ObservedTask {
    pub upstream: Vec<String>,
    pub trigger_rule: String,
    pub on_plugin: bool,
    names_clickhouse: bool,
    sites: Vec<(String, usize)>,
    /// The old side is run again where the two differ, to learn what differs from itself.
    pub runs: Vec<TaskRun>,
}

#[derive(Deserialize)]
pub struct TaskRun {
    /// By what they are of: the state, an XCom, a statement, a table.
    pub facets: BTreeMap<String, Facet>,
    pub error: Option<String>,
    /// What kept it from running to its end, through no fault of its own.
    pub obstacle: Option<String>,
    /// The server's first error.
    pub refusal: Option<String>,
    pub has_called: bool,
    /// The parameters and settings that the old driver was given.
    pub named_values: Vec<(String, String)>,
    sites: Vec<(String, usize)>,
}

/// A single value has no columns, and one row.
#[derive(Default, Deserialize, PartialEq)]
pub struct Facet {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl ObservedTask {
    pub fn uses_clickhouse(&self) -> bool {
        self.names_clickhouse || self.runs.iter().any(|run| run.has_called)
    }

    /// Where it is made, and from where it calls ClickHouse.
    pub fn lines(&self) -> Vec<(String, usize)> {
        self.sites.iter().chain(self.runs.iter().take(1).flat_map(|run| &run.sites)).cloned().collect()
    }
}

pub fn tasks(files: &[ObservedFile]) -> impl Iterator<Item = &ObservedTask> {
    files.iter().flat_map(|file| file.dags.values()).flat_map(Dag::values)
}
