//! Cuts the changes that land into commits, each of which leaves every DAG importable.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::rollout::is_personal;
use super::twins::Twins;
use super::{CommitPer, Kind, Migration, Selection};
use crate::uses::{Assumption, Edit};
use crate::workspace::FileChange;

#[derive(Clone, Debug)]
pub struct PlannedCommit {
    /// Subject and body, which the user may edit.
    pub message: String,
    pub trailers: Vec<(String, String)>,
    pub step: u8,
    /// Indices in `Migration::changes`. The commit that defines twins has none.
    pub changes: Vec<usize>,
    /// Against the commit before. They hold passwords in clear: show them through `secrets`.
    pub files: Vec<FileChange>,
}

/// The files as the commits so far have left them.
struct CommittedFiles<'a> {
    source: &'a Migration,
    edits: FxHashMap<&'a str, Vec<&'a Edit>>,
    assumptions: BTreeMap<&'a Assumption, &'static str>,
    /// The questions that got a no. They are recorded with the first code that moves, which they keep on the bridge.
    denied: Vec<String>,
    recorded_answers: usize,
    contents: FxHashMap<String, Option<Arc<str>>>,
}

impl Migration {
    pub(super) fn commits(
        &self,
        landing: &[usize],
        twins: Option<&Twins>,
        selection: &Selection,
    ) -> Result<Vec<PlannedCommit>> {
        let place = |index: usize| {
            let change = &self.changes[index];
            (if self.precedes_code(change) { Kind::Install } else { change.kind }, change.step)
        };
        let mut ordered = landing.to_vec();
        ordered.sort_by_key(|&index| place(index));
        let source = twins.map_or(self, |twins| &twins.rescan);
        let mut tree = CommittedFiles {
            source,
            edits: Default::default(),
            assumptions: BTreeMap::new(),
            denied: Vec::new(),
            recorded_answers: 0,
            contents: Default::default(),
        };
        let accepted = if selection.is_blanket { "accepted with --review" } else { "accepted when asked" };
        let answered = if self.options.answers.all { "accepted with --plain" } else { "accepted when asked" };
        let mut undefined = twins.filter(|twins| !twins.definitions.is_empty());
        let mut commits = Vec::new();
        let is_swap = self.is_swap(landing);
        let is_same_step = |a, b| selection.commit_per == CommitPer::Step && place(a) == place(b);
        let is_code_whole = twins.is_some_and(Twins::share_a_constant);
        let are_tied = |a, b| is_code_whole && place(a).0 == Kind::Code && place(b).0 == Kind::Code;
        for batch in ordered.chunk_by(|&a, &b| is_swap || is_same_step(a, b) || are_tied(a, b)) {
            if let Some(twins) = undefined.take_if(|_| is_swap || place(batch[0]).0 > Kind::Install) {
                commits.push(
                    self.describe_twins(
                        twins,
                        tree.advance(twins.edits(), twins.assumptions().map(|it| (it, accepted)))?,
                    ),
                );
            }
            if batch.iter().any(|&index| matches!(self.changes[index].kind, Kind::Code | Kind::Bridged)) {
                tree.denied = Vec::from_iter(self.unrecorded(&self.options.answers).denied);
            }
            let changes = || batch.iter().map(|&index| &self.changes[index]);
            let rewritten = changes().map(|change| twins.and_then(|twins| twins.counterpart(change)).unwrap_or(change));
            let edits = rewritten.flat_map(|change| source.edits(change));
            let assumptions = changes().flat_map(|change| &change.assumptions).map(|it| (it, accepted));
            let answers = changes().flat_map(|change| &change.answers).map(|it| (it, answered));
            let files = tree.advance(edits, assumptions.chain(answers))?;
            match commits.last_mut() {
                // Earlier commits have made these edits already, as when an import went with its last use.
                Some(PlannedCommit { changes, .. }) if files.is_empty() => changes.extend(batch),
                _ => commits.push(self.describe(batch, twins, selection.commit_per, files)),
            }
        }
        commits.retain(|commit| !commit.files.is_empty());
        self.tell_apart(&mut commits, selection.commit_per);
        Ok(commits)
    }

    /// Whether these changes bring the provider where it cannot be installed until the plugin is gone.
    pub(super) fn is_swap(&self, changes: &[usize]) -> bool {
        let has = |kind| changes.iter().any(|&index| self.changes[index].kind == kind);
        has(Kind::Install) && has(Kind::Uninstall) && self.dependencies.plugin_to_swap().is_some()
    }
}

impl<'a> CommittedFiles<'a> {
    /// Rewrites always start from the original text, so a file is rendered again with all its edits so far.
    fn advance(
        &mut self,
        edits: impl IntoIterator<Item = &'a Edit>,
        assumptions: impl IntoIterator<Item = (&'a Assumption, &'static str)>,
    ) -> Result<Vec<FileChange>> {
        let mut touched = BTreeSet::new();
        for edit in edits {
            self.edits.entry(&edit.path).or_default().push(edit);
            touched.insert(edit.path.as_str());
        }
        let Migration { code, workspace, config, .. } = self.source;
        let mut files = code.render(workspace, touched.iter().flat_map(|path| &self.edits[path]).copied())?;
        self.assumptions.extend(assumptions.into_iter().filter(|(assumption, _)| !is_personal(assumption)));
        let answers = self.assumptions.len() + self.denied.len();
        if std::mem::replace(&mut self.recorded_answers, answers) < answers {
            files.push(config.assuming(self.assumptions.iter().map(|(it, source)| (*it, *source)), &self.denied));
        }
        for file in &mut files {
            file.before = self.contents.insert(file.path.clone(), file.after.clone()).unwrap_or(file.before.take());
        }
        files.retain(|file| !file.is_idle());
        Ok(files)
    }
}

impl PlannedCommit {
    pub fn subject(&self) -> &str {
        self.message.trim_start().lines().next().unwrap_or_default()
    }
}
