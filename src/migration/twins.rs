//! `--split twin`: the code that moves takes a second connection, defined beside the first.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Change, Decision, Key, Migration};
use crate::uses::{ConnectionId, Edit};

pub(super) struct Twins {
    /// The old id, then the new one.
    pub ids: BTreeMap<String, String>,
    /// The edits that define the new ids.
    pub definitions: Vec<Edit>,
    /// The same files, scanned again so that rewrites name the new ids.
    pub rescan: Migration,
}

impl Migration {
    /// `None` if no change that lands is on a divided connection.
    pub(super) fn twins(&self, decision: &Decision) -> Result<Option<Twins>> {
        let (mut ids, definitions) = (BTreeMap::new(), Vec::new());
        for division in &decision.divisions {
            let lands = division.moving.iter().any(|index| decision.landing.binary_search(index).is_ok());
            if let (true, ConnectionId::Named(id)) = (lands, &division.connection) {
                ids.insert(id.clone(), format!("{id}_http"));
            }
        }
        if ids.is_empty() {
            return Ok(None);
        }
        let rescan = Self::analyse(self.workspace.clone(), &self.options, ids.clone())?;
        Ok(Some(Twins { ids, definitions, rescan }))
    }
}

impl Twins {
    /// The change as rewritten for the new ids, if that is possible on the same terms.
    pub fn counterpart(&self, change: &Change) -> Option<&Change> {
        self.rescan.change(&change.key).filter(|twin| {
            twin.is_applicable()
                && twin.findings.len() == change.findings.len()
                && twin.assumptions == change.assumptions
        })
    }

    pub fn misfits(&self, migration: &Migration, decision: &Decision) -> Vec<(Key, String)> {
        let landing = decision.landing.iter().map(|&index| &migration.changes[index]);
        let misfit =
            |change: &Change| (change.key.clone(), "its connection id cannot be replaced by a twin's".to_owned());
        landing.filter(|change| self.counterpart(change).is_none()).map(misfit).collect()
    }
}
