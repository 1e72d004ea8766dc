//! Groups uses into changes: the smallest sets of edits that must land together.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Config, Dismissal, Finding, Key, Step};
use crate::uses::{Assumption, ConnectionId, Form, Risk, Use};

/// What a change edits, in the order in which changes must land.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Install,
    /// Mends the bridge, or code that was moved by hand.
    Repair,
    Code,
    /// Code that is on the bridge already, and so is no work to do.
    Bridged,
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
    /// The questions that make it plain, to which the user has said yes since `clickshift.toml` was written.
    pub answers: Vec<Assumption>,
    pub connections: BTreeSet<ConnectionId>,
    /// The files that hold its uses or take its edits.
    pub paths: BTreeSet<String>,
    /// One of its uses is skipped or all are confirmed, so it is neither applied nor counted.
    pub dismissed: bool,
    /// Until it lands, removing the plugin would break something.
    pub needs_plugin: bool,
    /// It is on the bridge, and stays there.
    pub is_settled: bool,
}

/// Also sets each finding's `change`.
pub(super) fn group(findings: &mut [Finding], config: &Config) -> Vec<Change> {
    let groups = tied(findings.iter().map(|finding| &finding.usage));
    for (change, members) in groups.iter().enumerate() {
        members.iter().for_each(|&member| findings[member].change = change);
    }
    groups.into_par_iter().map(|members| Change::new(members, findings, config)).collect()
}

impl Change {
    /// Whether it has a rewrite that the team has not set aside.
    pub fn is_applicable(&self) -> bool {
        self.risk != Risk::Manual && self.is_pending()
    }

    /// Whether it is still to be made, by a rewrite or by hand.
    pub fn is_pending(&self) -> bool {
        !self.dismissed && !self.is_settled
    }

    /// Whether it counts as work left: a call on the bridge is off the plugin already.
    pub fn is_open(&self) -> bool {
        !self.dismissed && self.kind != Kind::Bridged
    }

    /// What `clickshift.toml` comes to record with it.
    pub fn rests_on(&self) -> impl Iterator<Item = &Assumption> {
        self.assumptions.iter().chain(&self.answers)
    }

    fn new(members: Vec<usize>, findings: &[Finding], config: &Config) -> Self {
        let all = || members.iter().map(|&member| &findings[member]);
        let is_open = |assumption: &&Assumption| !config.assumed.contains_key(&assumption.id);
        let risk_of = |finding: &Finding| match finding.usage.verdict.risk() {
            Risk::Review if !finding.usage.verdict.assumptions().iter().any(|it| is_open(&it)) => Risk::Safe,
            risk => risk,
        };
        let first_with_most = |rank: &dyn Fn(&Finding) -> (Risk, u8)| {
            *members.iter().rev().max_by_key(|&&member| rank(&findings[member])).expect("a change has a use")
        };
        let lead = first_with_most(&|finding| (risk_of(finding), finding.step));
        // The key must not move when an assumption is accepted, so risk plays no part in it.
        let named = first_with_most(&|finding| (Risk::Safe, u8::from(!finding.usage.connections.is_empty())));
        let mut assumptions: Vec<_> =
            all().flat_map(|finding| finding.usage.verdict.assumptions()).filter(is_open).cloned().collect();
        assumptions.sort();
        assumptions.dedup_by(|a, b| a.id == b.id);
        let plain = all().filter(|finding| finding.usage.form == Some(Form::Plain));
        let answered = plain.flat_map(|finding| &finding.usage.answered);
        let answers: BTreeSet<_> = answered.collect::<BTreeSet<_>>().into_iter().map(Assumption::from).collect();
        let edited = all().filter_map(|finding| finding.usage.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits);
        let paths: BTreeSet<_> = all().map(|it| &it.usage.path).chain(edited.clone().map(|edit| &edit.path)).collect();
        let unconfirmed = || all().filter(|finding| !matches!(finding.dismissal, Some(Dismissal::Confirmed(_))));
        Self {
            key: findings[named].key.clone(),
            kind: findings[lead].kind,
            lead,
            risk: risk_of(&findings[lead]),
            step: all().map(|finding| finding.step).max().unwrap_or_default(),
            assumptions,
            answers: answers.into_iter().filter(|answer| is_open(&answer)).collect(),
            is_settled: findings[lead].kind == Kind::Bridged && edited.count() == 0,
            connections: unconfirmed().flat_map(|finding| &finding.usage.connections).cloned().collect(),
            paths: paths.into_iter().cloned().collect(),
            dismissed: unconfirmed().next().is_none() || unconfirmed().any(|finding| finding.dismissal.is_some()),
            needs_plugin: unconfirmed().any(needs_plugin),
            findings: members,
        }
    }
}

/// Neither a vendored copy, in the last step, nor a neighbour that shares a connection needs the installed plugin.
fn needs_plugin(finding: &Finding) -> bool {
    finding.kind == Kind::Code && Step::moves_code(finding.step)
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
