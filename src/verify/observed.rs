//! What the Python half reports. None of it is masked.

use std::collections::BTreeMap;

use serde::Deserialize;

pub struct Observed {
    pub airflow: String,
    pub before: Vec<File>,
    pub after: Vec<File>,
}

#[derive(Deserialize)]
pub struct File {
    pub path: String,
    pub error: Option<String>,
    pub dags: BTreeMap<String, Dag>,
}

pub type Dag = BTreeMap<String, Task>;

#[derive(Deserialize)]
pub struct Task {
    pub upstream: Vec<String>,
    pub trigger_rule: String,
    pub on_plugin: bool,
    /// The user's own code decides what it sends, and may depend on the server's answers.
    pub is_custom: bool,
    #[serde(default)]
    pub calls_hook: bool,
    pub run: Option<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    pub sent: Vec<Statement>,
    pub error: Option<String>,
    /// What kept it from running to its end, through no fault of its own.
    pub lacks: Option<String>,
}

#[derive(Deserialize)]
pub struct Statement {
    pub connection: String,
    pub database: String,
    pub settings: BTreeMap<String, String>,
    /// With its parameters filled in, unless the server does that.
    pub sql: String,
    pub parameters: BTreeMap<String, String>,
    #[serde(default)]
    pub rows: Vec<String>,
}

pub fn tasks(files: &[File]) -> impl Iterator<Item = &Task> {
    files.iter().flat_map(|file| file.dags.values()).flat_map(Dag::values)
}
