//! `--split twin`: the code that moves takes a second connection, defined beside the first.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::decision::Obstacles;
use super::{Change, Decision, Key, Kind, Migration, Selection};
use crate::connections::twin_id;
use crate::rules::TwinIds;
use crate::uses::{Action, Assumption, ConnectionId, Edit, Use};

pub(super) struct Twins {
    /// The old id, then the new one.
    pub ids: BTreeMap<String, String>,
    pub definitions: Vec<Use>,
    /// The new ids that `definitions` leave no command to run for.
    pub complete: Vec<String>,
    /// The same files, scanned again so that rewrites name the new ids.
    pub rescan: Migration,
}

impl Migration {
    /// `None` if no change that lands takes a twin.
    pub(super) fn twins(
        &self,
        decision: &Decision,
        selection: &Selection,
        obstacles: &Obstacles,
    ) -> Result<Option<Twins>> {
        let is_accepted =
            |it: &Assumption| selection.assumptions.contains(&it.id) || self.config.assumed.contains_key(&it.id);
        let can_land = |usage: &Use| {
            usage.verdict.assumptions().iter().all(is_accepted)
                && !self.workspace.is_git_ignored(&usage.path)
                && !obstacles.files.contains_key(&usage.path)
        };
        let (mut ids, mut definitions, mut complete) = (BTreeMap::new(), Vec::new(), Vec::new());
        let landing = decision.landing.iter().flat_map(|&index| &self.changes[index].connections);
        let opened: BTreeSet<_> = landing.collect();
        for id in decision.twinned.iter().filter(|id| opened.contains(&ConnectionId::Named((*id).clone()))) {
            // An id that the plugin uses is taken. One that only the provider uses is the twin of an earlier run.
            let mut candidates = (1..).map(|nth| twin_id(id) + &if nth > 1 { nth.to_string() } else { String::new() });
            let is_free =
                |id: &String| self.connection(id).is_none_or(|it| it.users.is_empty() && it.switches.is_empty());
            let twin_id = candidates.find(is_free).expect("the candidates never end");
            if let Some(connection) = self.definitions.connection(id).filter(|_| !self.is_defined(&twin_id)) {
                let twin = connection.twin(&twin_id);
                complete.extend((twin.command.is_none() && twin.uses.iter().all(can_land)).then(|| twin_id.clone()));
                definitions.extend(twin.uses.into_iter().filter(can_land));
            }
            ids.insert(id.clone(), twin_id);
        }
        if ids.is_empty() {
            return Ok(None);
        }
        let for_rules = TwinIds {
            by_old_id: self.in_every_spelling(&ids),
            moving_files: self.files_that_move_whole(decision),
            locked_files: obstacles.files.keys().cloned().collect(),
            ..TwinIds::default()
        };
        let rescan = Self::analyse(self.workspace.clone(), &self.options, for_rules)?;
        Ok(Some(Twins { ids, definitions, complete, rescan }))
    }

    /// A use that the team has set aside stays, like any other that does not land.
    fn files_that_move_whole(&self, decision: &Decision) -> BTreeSet<String> {
        let code: Vec<_> = self.findings.iter().filter(|finding| finding.kind == Kind::Code).collect();
        let files = code.chunk_by(|one, other| one.usage.path == other.usage.path);
        let whole = files.filter(|uses| uses.iter().all(|it| decision.landing.binary_search(&it.change).is_ok()));
        whole.map(|uses| uses[0].usage.path.clone()).collect()
    }

    /// The rules know an id as the code spells it, which for a variable may differ in case from place to place.
    fn in_every_spelling(&self, twins: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut all = twins.clone();
        for written in &self.connection_options.plugin_ids {
            let ConnectionId::Named(written) = written else { continue };
            let is_meant = |id: &str| self.definitions.connection(id).is_some_and(|it| it.answers_to(written));
            if let Some((_, twin)) = twins.iter().find(|(id, _)| is_meant(id)) {
                all.entry(written.clone()).or_insert_with(|| twin.clone());
            }
        }
        all
    }

    pub(super) fn is_defined(&self, id: &str) -> bool {
        self.definitions.connection(id).is_some_and(|connection| !connection.definitions.is_empty())
    }
}

impl Twins {
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.definitions.iter().filter_map(|usage| usage.verdict.rewrite()).flat_map(|rewrite| &rewrite.edits)
    }

    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        let all = self.definitions.iter().flat_map(|usage| usage.verdict.assumptions());
        all.filter(|assumption| !self.rescan.config.assumed.contains_key(&assumption.id))
    }

    /// The change as rewritten for the new ids, if that is possible on the same terms.
    pub fn counterpart(&self, change: &Change) -> Option<&Change> {
        self.rescan.change(&change.key).filter(|twin| {
            twin.is_applicable()
                && twin.findings.len() == change.findings.len()
                && twin.assumptions == change.assumptions
        })
    }

    /// Whether two changes take their new id from one constant. Apart, the first would move the second's connection.
    pub fn share_a_constant(&self) -> bool {
        let mut first_editor = BTreeMap::new();
        self.rescan.changes.iter().enumerate().any(|(index, change)| {
            self.rescan.edits(change).any(|edit| match &edit.action {
                Action::Splice(it) if self.ids.values().any(|twin| it.text.trim_matches(['"', '\'']) == twin) => {
                    *first_editor.entry((&edit.path, it.range.start)).or_insert(index) != index
                }
                _ => false,
            })
        })
    }

    pub fn misfits(&self, migration: &Migration, decision: &Decision) -> Vec<(Key, String)> {
        let landing = decision.landing.iter().map(|&index| &migration.changes[index]);
        let misfit = |change: &Change| {
            (change.key.clone(), "its connection id cannot be changed to that of a second connection".to_owned())
        };
        landing.filter(|change| self.counterpart(change).is_none()).map(misfit).collect()
    }
}
