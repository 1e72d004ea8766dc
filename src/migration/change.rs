//! Groups uses into changes: the smallest sets of edits that must land together.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Config, Dismissal, Key};
use crate::uses::{Assumption, ConnectionId, Risk, Use};
use crate::workspace::Workspace;

/// A use, and its place in the migration.
#[derive(Clone, Debug)]
pub struct Finding {
    pub usage: Use,
    pub key: Key,
    pub step: u8,
    /// Its index in `Migration::changes`. Show that change's risk as the verdict, not the use's own.
    pub change: usize,
    pub dismissal: Option<Dismissal>,
    /// Airflow does not look for DAGs in this file, though a DAG may still import it.
    pub airflow_ignored: bool,
}

/// What a change edits, in the order in which changes must land.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Install,
    Code,
    Connection,
    Uninstall,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub key: Key,
    pub kind: Kind,
    /// Indices in `Migration::findings`.
    pub findings: Vec<usize>,
    /// The finding that best describes the change: the riskiest, and so the one that holds the others back.
    pub lead: usize,
    /// That of its riskiest use. Assumptions that `clickshift.toml` accepts no longer count.
    pub risk: Risk,
    /// The latest step that it touches.
    pub step: u8,
    /// What must still be accepted before it is applied.
    pub assumptions: Vec<Assumption>,
    pub connections: BTreeSet<ConnectionId>,
    /// The files that hold its uses or take its edits.
    pub paths: BTreeSet<String>,
    /// One of its uses is dismissed, so it is neither applied nor counted.
    pub dismissed: bool,
}

impl Finding {
    /// `path:line`
    pub fn place(&self) -> String {
        format!("{}:{}", self.usage.path, self.usage.line)
    }
}

pub(super) fn group(mut uses: Vec<(Kind, Use)>, workspace: &Workspace, config: &Config) -> (Vec<Finding>, Vec<Change>) {
    uses.sort_by(|(_, a), (_, b)| (&a.path, a.line).cmp(&(&b.path, b.line)));
    let groups = tied(uses.iter().map(|(_, usage)| usage));
    let kinds: Vec<_> = uses.iter().map(|(kind, _)| *kind).collect();
    let mut repeats = FxHashMap::<Key, usize>::default();
    let finding = |(_, usage): (Kind, Use)| {
        let text = workspace.text(&usage.path).unwrap_or_default();
        let start: usize = text.split_inclusive('\n').take(usage.line.saturating_sub(1)).map(str::len).sum();
        let key = Key::new(&usage.path, usage.rule.id, &text[start..]);
        let nth = repeats.entry(key.clone()).and_modify(|nth| *nth += 1).or_insert(1);
        let key = if *nth > 1 { key.repeated(*nth) } else { key };
        Finding { step: usage.rule.step(), usage, key, change: 0, dismissal: None, airflow_ignored: false }
    };
    let mut findings: Vec<_> = uses.into_iter().map(finding).collect();
    for (change, members) in groups.iter().enumerate() {
        members.iter().for_each(|&member| findings[member].change = change);
    }
    let changes =
        groups.into_iter().map(|members| Change::new(kinds[members[0]], members, &findings, config)).collect();
    (findings, changes)
}

impl Change {
    fn new(kind: Kind, members: Vec<usize>, findings: &[Finding], config: &Config) -> Self {
        let all = || members.iter().map(|&member| &findings[member]);
        let is_open = |assumption: &&Assumption| !config.assumed.contains_key(&assumption.id);
        let risk_of = |finding: &Finding| match finding.usage.verdict.risk() {
            Risk::Review if !finding.usage.verdict.assumptions().iter().any(|it| is_open(&it)) => Risk::Safe,
            risk => risk,
        };
        let last_of = |rank: &dyn Fn(&Finding) -> (Risk, u8)| {
            *members.iter().rev().max_by_key(|&&member| rank(&findings[member])).expect("a change has a use")
        };
        let lead = last_of(&|finding| (risk_of(finding), finding.step));
        // The key must not move when an assumption is accepted, so risk plays no part in it.
        let named = last_of(&|finding| (Risk::Safe, u8::from(!finding.usage.connections.is_empty())));
        let mut assumptions: Vec<_> =
            all().flat_map(|finding| finding.usage.verdict.assumptions()).filter(is_open).cloned().collect();
        assumptions.sort();
        assumptions.dedup_by(|a, b| a.id == b.id);
        let edited = all().filter_map(|finding| finding.usage.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
        let paths: BTreeSet<_> = all().map(|it| &it.usage.path).chain(edited.map(|edit| &edit.path)).collect();
        Self {
            key: findings[named].key.clone(),
            kind,
            lead,
            risk: risk_of(&findings[lead]),
            step: all().map(|finding| finding.step).max().unwrap_or_default(),
            assumptions,
            connections: all().flat_map(|finding| &finding.usage.connections).cloned().collect(),
            paths: paths.into_iter().cloned().collect(),
            dismissed: all().any(|finding| finding.dismissal.is_some()),
            findings: members,
        }
    }
}

/// The indices of the uses, grouped so that those that share a tie are together. Groups follow their first member.
fn tied<'a>(uses: impl ExactSizeIterator<Item = &'a Use>) -> Vec<Vec<usize>> {
    fn root(parents: &mut [usize], mut index: usize) -> usize {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }
    let mut parents: Vec<_> = (0..uses.len()).collect();
    let mut first_holder = FxHashMap::default();
    for (index, usage) in uses.enumerate() {
        for tie in &usage.ties {
            let (a, b) = (root(&mut parents, *first_holder.entry(tie).or_insert(index)), root(&mut parents, index));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut groups = vec![Vec::new(); parents.len()];
    for index in 0..parents.len() {
        groups[root(&mut parents, index)].push(index);
    }
    groups.retain(|members| !members.is_empty());
    groups
}
