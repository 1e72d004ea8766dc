//! A scan, with what the screens would otherwise work out again at every key.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::migration::{Change, Finding, Migration, Options};
use crate::uses::{ConnectionId, Risk};

pub struct Survey {
    pub migration: Migration,

    dags: FxHashMap<String, Vec<String>>,
    /// For each finding, what a filter searches, in lower case.
    searchable: Vec<String>,
}

impl Survey {
    pub fn take(root: &Path, options: &Options) -> Result<Self> {
        let migration = Migration::scan(root, options)?;
        let (mut dags, mut searchable) = (FxHashMap::default(), Vec::new());
        for finding in &migration.findings {
            let usage = &finding.usage;
            let dags: &Vec<_> = dags.entry(usage.path.clone()).or_insert_with(|| migration.dags_in(&usage.path));
            let words = [usage.path.as_str(), &dags.join(" "), usage.rule.id, usage.rule.title()];
            let connections = migration.changes[finding.change].connections.iter().filter_map(|id| match id {
                ConnectionId::Named(id) => Some(format!(" connection:{id} ")),
                ConnectionId::Unknown => None,
            });
            searchable.push((words.join(" ") + &connections.collect::<String>()).to_lowercase());
        }
        Ok(Self { migration, dags, searchable })
    }

    pub fn change_of(&self, finding: &Finding) -> &Change {
        &self.migration.changes[finding.change]
    }

    /// The DAGs declared in a file that has a use.
    pub fn dags_in(&self, path: &str) -> &[String] {
        self.dags.get(path).map_or(&[], Vec::as_slice)
    }

    /// The findings that match every word of `filter`: a verdict, `step:N`, `connection:ID`, or part of a path, a DAG
    /// id or a rule.
    pub fn matching(&self, filter: &str) -> Vec<usize> {
        let mut indices: Vec<_> = (0..self.migration.findings.len()).collect();
        for word in filter.to_lowercase().split_whitespace() {
            let risk = [Risk::Safe, Risk::Review, Risk::Manual].into_iter().find(|risk| risk.name() == word);
            let step = word.strip_prefix("step:").map(|number| number.parse().ok());
            let text = if word.starts_with("connection:") { format!("{word} ") } else { word.to_owned() };
            indices.retain(|&index| {
                let finding = &self.migration.findings[index];
                match (risk, step) {
                    (Some(risk), _) => self.change_of(finding).risk == risk && self.migration.is_open(finding),
                    (_, Some(step)) => step.is_none_or(|step: u8| finding.step == step),
                    _ => self.searchable[index].contains(&text),
                }
            });
        }
        indices
    }
}
