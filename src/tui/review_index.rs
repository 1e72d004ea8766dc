//! The changes as the review lists them: by DAG, named as the user names them, and quick to filter at every key.

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_width::UnicodeWidthStr;

use crate::migration::{Change, Finding, Kind, Label, Migration};
use crate::uses::{ConnectionId, Form, Risk};

/// A row spells out so many of the tasks and functions of its change.
const MOST_NAMES: usize = 3;

/// The form of a change that has both plain tasks and tasks on the bridge.
pub const MIXED: &str = "mixed";

pub struct ReviewIndex {
    /// In the order of the review: code by path, DAG and line, then the other files, then what Airflow ignores.
    pub items: Vec<ReviewItem>,
    /// One for each finding.
    pub labels: Vec<Label>,
    /// The columns that the longest name of an item or a heading takes.
    pub widest_name: u16,
}

/// One change, and so one decision.
pub struct ReviewItem {
    pub change: usize,
    /// The finding that stands for it: the line to fix, or else its first task or call.
    pub anchor: usize,
    /// The same for the items under one heading.
    pub group: usize,
    /// The first few of its tasks and functions, and how many it has.
    pub names: (Vec<String>, usize),
    /// `plain`, `bridge` or `mixed`, if it moves code.
    pub form: Option<&'static str>,
    /// What the filter searches, in lower case.
    searched: String,
}

impl ReviewIndex {
    /// `dags` has the DAG ids of every file with a use.
    pub fn new(migration: &Migration, dags: &FxHashMap<String, Vec<String>>) -> Self {
        let files = migration.findings.par_chunk_by(|one, other| one.usage.path == other.usage.path);
        let labels: Vec<_> = files.flat_map_iter(|it| migration.labels(it, &dags[&it[0].usage.path])).collect();
        let mut items: Vec<_> = migration
            .changes
            .par_iter()
            .enumerate()
            .map(|(at, it)| ReviewItem::new(migration, &labels, at, it))
            .collect();
        let heading = |item: &ReviewItem| {
            let finding = &migration.findings[item.anchor];
            let is_code = matches!(finding.kind, Kind::Code | Kind::Bridged | Kind::Repair);
            (finding.airflow_ignored, !is_code, &finding.usage.path, &labels[item.anchor].dag)
        };
        items.sort_by(|one, other| (heading(one), one.anchor).cmp(&(heading(other), other.anchor)));
        for (group, under_one) in items.chunk_by_mut(|one, other| heading(one) == heading(other)).enumerate() {
            under_one.iter_mut().for_each(|item| item.group = group);
        }
        let width = |item: &ReviewItem| {
            let heading = labels[item.anchor].dag.as_ref().unwrap_or(&migration.findings[item.anchor].usage.path);
            item.names.0.iter().map(|name| name.width() + 2).sum::<usize>().max(heading.width().saturating_sub(8))
        };
        let widest_name = items.iter().map(width).max().unwrap_or(0).min(200) as u16;
        Self { items, labels, widest_name }
    }

    /// The indices of the items that match every word of `filter`: a verdict, `step:N`, `connection:ID`, or part of a
    /// path, a DAG id, a task id or a rule.
    pub fn matching(&self, migration: &Migration, filter: &str) -> Vec<usize> {
        let mut found: Vec<_> = (0..self.items.len()).collect();
        for word in filter.to_lowercase().split_whitespace() {
            if let Some(risk) = [Risk::Safe, Risk::Review, Risk::Manual].into_iter().find(|risk| risk.name() == word) {
                let has_risk = |change: &Change| change.is_pending() && change.risk == risk;
                found.retain(|&at| has_risk(&migration.changes[self.items[at].change]));
            } else {
                let is_whole =
                    word.starts_with("connection:") || word.strip_prefix("step:").is_some_and(|it| !it.is_empty());
                let wanted = if is_whole { format!("{word} ") } else { word.to_owned() };
                let finder = Finder::new(&wanted);
                found.retain(|&at| finder.find(self.items[at].searched.as_bytes()).is_some());
            }
        }
        found
    }
}

impl ReviewItem {
    fn new(migration: &Migration, labels: &[Label], index: usize, change: &Change) -> Self {
        let finding = |at: &usize| &migration.findings[*at];
        let needs_fix = |it: &Finding| it.usage.verdict.risk() == Risk::Manual && migration.is_open(it);
        let among = |test: &dyn Fn(&Finding) -> bool| {
            Some(change.findings.iter().copied().filter(|at| test(finding(at))).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        let mut telling = among(&needs_fix).or_else(|| among(&Finding::has_form)).unwrap_or(vec![change.lead]);
        // A hook of a shared module is best known by the DAG that calls it.
        telling.sort_by_key(|&at| labels[at].dag.is_none());
        let mut seen = FxHashSet::default();
        let names: Vec<_> = telling.iter().map(|&at| &labels[at].name).filter(|name| seen.insert(*name)).collect();
        let has = |form| telling.iter().any(|at| finding(at).usage.form == Some(form));
        let form = match (has(Form::Plain), has(Form::Bridge)) {
            (true, true) => Some(MIXED),
            (true, false) => Some(Form::Plain.name()),
            (false, true) => Some(Form::Bridge.name()),
            (false, false) => None,
        };
        Self {
            change: index,
            anchor: telling[0],
            group: 0,
            names: (names.iter().take(MOST_NAMES).copied().cloned().collect(), names.len()),
            form,
            searched: searched_text(migration, labels, change),
        }
    }
}

fn searched_text(migration: &Migration, labels: &[Label], change: &Change) -> String {
    let mut words = Vec::new();
    for &at in &change.findings {
        let (usage, Label { dag, name }) = (&migration.findings[at].usage, &labels[at]);
        words.extend([
            usage.path.as_str(),
            dag.as_deref().unwrap_or_default(),
            name,
            usage.rule.id,
            usage.rule.title(),
        ]);
        words.extend(usage.form.map(Form::name));
    }
    words.sort_unstable();
    words.dedup();
    let mut steps: Vec<_> = migration.findings_of(change).map(|finding| finding.step).collect();
    steps.sort_unstable();
    steps.dedup();
    let steps = steps.iter().map(|step| format!(" step:{step} "));
    let connections = change.connections.iter().filter_map(ConnectionId::name).map(|id| format!(" connection:{id} "));
    std::iter::once(words.join(" ")).chain(steps).chain(connections).collect::<String>().to_lowercase()
}
