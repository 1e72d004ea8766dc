//! What a comparison found, and how that is put in words.

use serde::{Deserialize, Serialize};

use crate::wording::count;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verification {
    pub base: String,
    pub airflow: String,
    pub date: String,
    pub dags: usize,
    /// Operators and sensors that have not moved yet, and so are compared with themselves.
    pub still_on_plugin: usize,
    /// Every ClickHouse task, and every other file, DAG or task that differs or could not be loaded.
    pub results: Vec<TaskComparison>,
    /// DDL that did not load, and what else the user should know.
    #[serde(default)]
    pub notices: Vec<String>,
    /// Whether code or SQL has changed since.
    #[serde(skip)]
    pub is_stale: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskComparison {
    pub path: String,
    pub dag: Option<String>,
    pub task: Option<String>,
    #[serde(flatten)]
    pub outcome: Comparison,
    #[serde(default = "assumed")]
    pub uses_clickhouse: bool,
    /// A task upstream that differs too, and so may be the cause.
    #[serde(default)]
    pub follows: Option<String>,
    /// Where the base commit makes the task and calls ClickHouse for it: path and line.
    #[serde(default)]
    pub sites: Vec<(String, usize)>,
}

fn assumed() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Comparison {
    Same,
    Different { differences: Vec<Difference> },
    NotCompared { reason: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub what: String,
    pub before: String,
    pub after: String,
    /// If there are any, `before` and `after` are rows, a line each, with tabs between their values.
    #[serde(default)]
    pub columns: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ComparisonCounts {
    pub same: usize,
    pub different: usize,
    pub not_compared: usize,
}

impl Verification {
    pub fn counts(&self) -> ComparisonCounts {
        let mut counts = ComparisonCounts::default();
        for finding in &self.results {
            *match finding.outcome {
                Comparison::Same => &mut counts.same,
                Comparison::Different { .. } => &mut counts.different,
                Comparison::NotCompared { .. } => &mut counts.not_compared,
            } += 1;
        }
        counts
    }

    /// The tasks that use ClickHouse, and the files that may, which were not compared.
    pub fn unproved(&self) -> usize {
        self.results
            .iter()
            .filter(|it| it.uses_clickhouse && matches!(it.outcome, Comparison::NotCompared { .. }))
            .count()
    }

    pub fn passed(&self) -> bool {
        self.passed_in_part() && self.unproved() == 0
    }

    /// Something was compared, and nothing differs.
    pub fn passed_in_part(&self) -> bool {
        let counts = self.counts();
        counts.same > 0 && counts.different == 0
    }

    pub fn summary(&self) -> String {
        let ComparisonCounts { same, different, not_compared } = self.counts();
        let Self { base, airflow, .. } = self;
        let mut summary = format!(
            "{same} same, {different} different, {not_compared} not compared, against {base:.7} on Airflow {airflow}."
        );
        if self.still_on_plugin > 0 {
            summary += &format!(" Still on the plugin: {}.", count(self.still_on_plugin, "task"));
        }
        summary + if self.is_stale { " The code has changed since." } else { "" }
    }
}

impl TaskComparison {
    pub(super) fn of(path: &str, dag: Option<&str>, outcome: Comparison) -> Self {
        let (path, dag) = (path.to_owned(), dag.map(str::to_owned));
        Self { path, dag, task: None, outcome, uses_clickhouse: true, follows: None, sites: Vec::new() }
    }

    pub fn differs(&self) -> bool {
        matches!(self.outcome, Comparison::Different { .. })
    }

    /// `path: dag.task`, or as much of it as applies.
    pub fn place(&self) -> String {
        match (&self.dag, &self.task) {
            (Some(dag), Some(task)) => format!("{}: {dag}.{task}", self.path),
            (Some(dag), None) => format!("{}: {dag}", self.path),
            _ => self.path.clone(),
        }
    }
}

impl Comparison {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Different { .. } => "different",
            Self::NotCompared { .. } => "not compared",
        }
    }

    /// The reason or the differences, as lines of plain text.
    pub fn details(&self) -> String {
        let describe = |Difference { what, before, after, columns }: &Difference| {
            let what = if columns.is_empty() { what.clone() } else { format!("{what} ({})", columns.join(", ")) };
            let [before, after] = [before, after].map(|text| text.replace('\n', "\n          ").replace('\t', " | "));
            format!("{what}\n  before: {before}\n  after:  {after}\n")
        };
        match self {
            Self::Same => String::new(),
            Self::Different { differences } => differences.iter().map(describe).collect(),
            Self::NotCompared { reason } => reason.clone(),
        }
    }
}
