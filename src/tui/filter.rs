//! Finds the uses that match a filter, at every key, without touching the findings themselves.

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use crate::migration::{Finding, Migration};
use crate::uses::{ConnectionId, Form, Risk};

pub struct Index {
    /// In the order of the review: by path and line, with the files under `.airflowignore` last.
    entries: Vec<Entry>,
    /// What is searched, in lower case. Uses of one rule in one file mostly share theirs.
    texts: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub finding: usize,
    /// The same for the uses of one file.
    pub file: usize,
    text: usize,
    step: u8,
    /// `None` for a use that is set aside.
    risk: Option<Risk>,
}

impl Index {
    /// `dags` has the DAG ids of every file with a use.
    pub fn new(migration: &Migration, dags: &FxHashMap<String, Vec<String>>) -> Self {
        let (mut entries, mut texts) = (Vec::new(), Vec::new());
        for (file, in_file) in migration.findings.chunk_by(|one, other| one.usage.path == other.usage.path).enumerate()
        {
            let mut known = FxHashMap::default();
            for finding in in_file {
                let change = &migration.changes[finding.change];
                let text = *known.entry((finding.usage.rule.id, &change.connections)).or_insert_with(|| {
                    texts.push(searched_text(migration, finding, &dags[&finding.usage.path]));
                    texts.len() - 1
                });
                let risk = (migration.is_open(finding) || change.is_applicable()).then_some(change.risk);
                entries.push(Entry { finding: entries.len(), file, text, step: finding.step, risk });
            }
        }
        entries.sort_by_key(|entry| migration.findings[entry.finding].airflow_ignored);
        Self { entries, texts }
    }

    /// The uses that match every word of `filter`: a verdict, `step:N`, `connection:ID`, or part of a path, a DAG id
    /// or a rule.
    pub fn matching(&self, filter: &str) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        for word in filter.to_lowercase().split_whitespace() {
            if let Some(risk) = [Risk::Safe, Risk::Review, Risk::Manual].into_iter().find(|risk| risk.name() == word) {
                entries.retain(|entry| entry.risk == Some(risk));
            } else if let Some(number) = word.strip_prefix("step:") {
                // Until the number is typed, every step matches.
                let step = number.parse::<u8>().ok();
                entries.retain(|entry| step.is_none_or(|step| entry.step == step));
            } else {
                let wanted = if word.starts_with("connection:") { format!("{word} ") } else { word.to_owned() };
                let finder = Finder::new(&wanted);
                let matches: Vec<_> = self.texts.iter().map(|text| finder.find(text.as_bytes()).is_some()).collect();
                entries.retain(|entry| matches[entry.text]);
            }
        }
        entries
    }
}

fn searched_text(migration: &Migration, finding: &Finding, dags: &[String]) -> String {
    let usage = &finding.usage;
    let mut text =
        [usage.path.as_str(), &dags.join(" "), usage.rule.id, usage.rule.title(), usage.form.map_or("", Form::name)]
            .join(" ");
    for connection in &migration.changes[finding.change].connections {
        if let ConnectionId::Named(id) = connection {
            text += &format!(" connection:{id} ");
        }
    }
    text.to_lowercase()
}
