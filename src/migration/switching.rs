//! Whether a connection may be given the provider's form now, in a file or in a running Airflow.

use anyhow::Result;

use super::{Kind, Migration, Split};
use crate::connections::{Connection, ConnectionOptions, ConnectionScan, Definition, Progress, twin_id};
use crate::uses::{Assumption, ConnectionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwitchMode {
    /// Unless code in the repository may still open it natively.
    WhenUnused,
    Regardless,
    /// Only to a form that the plugin can use too.
    ServeBoth,
    /// Leave it, and define its new form as a second connection.
    Twin,
}

impl From<Split> for SwitchMode {
    fn from(split: Split) -> Self {
        match split {
            Split::Hold => Self::WhenUnused,
            Split::Keep => Self::Regardless,
            Split::Twin => Self::Twin,
        }
    }
}

/// What the user has asked for, and agreed to.
pub struct SwitchRequest<'a> {
    pub mode: SwitchMode,
    pub accepts: &'a dyn Fn(&Assumption) -> bool,
}

impl Migration {
    /// How to read the connections that the user has named.
    pub fn options_for_switch(&self, ids: &[String], mode: SwitchMode) -> ConnectionOptions {
        let mut options = self.connection_options.clone();
        (options.chosen_ids, options.process_environment) = (ids.iter().cloned().collect(), true);
        // In these two the deployed code is on the plugin, however far this branch is, so an unusual port is native.
        if matches!(mode, SwitchMode::ServeBoth | SwitchMode::Twin) {
            options.plugin_ids.extend(ids.iter().cloned().map(ConnectionId::Named));
        }
        options
    }

    /// Why this definition, of a connection in `scan`, must not be written now.
    pub fn obstacle_to_switch(
        &self,
        scan: &ConnectionScan,
        connection: &Connection,
        definition: &Definition,
        request: &SwitchRequest,
    ) -> Option<String> {
        let other_tool = scan.native_neighbours().find(|usage| connection.is_among(&usage.connections));
        let other_tool = other_tool.map(|usage| format!("{}:{}", usage.path, usage.line));
        match (request.mode, other_tool) {
            (SwitchMode::WhenUnused | SwitchMode::ServeBoth, Some(place)) => {
                return Some(format!(
                    "another tool uses this connection over the native protocol, at {place}, and would break. \
                     Give that tool a connection of its own, or use `--split twin`"
                ));
            }
            (SwitchMode::ServeBoth, None) if !connection.serves_both() => return Some(CANNOT_SERVE_BOTH.to_owned()),
            _ if matches!(definition.progress, Progress::Manual | Progress::Unconfirmed) => {
                return Some(definition.notes.join("\n"));
            }
            (SwitchMode::WhenUnused, None) if !connection.serves_both() => {
                if let Some(place) = self.native_user(connection) {
                    return Some(format!(
                        "{place} may still open it natively, and would break. Move that code first, or add `--split keep`"
                    ));
                }
            }
            _ => {}
        }
        let is_open = |it: &&Assumption| !(request.accepts)(it) && !self.config.assumed.contains_key(&it.id);
        let open = definition.assumptions.iter().find(is_open);
        open.map(|assumption| format!("{} If so, add `--assume {}`", assumption.question, assumption.id))
    }

    /// Where code that is still on the plugin may open `connection`.
    fn native_user(&self, connection: &Connection) -> Option<String> {
        let may_open =
            |ids: &std::collections::BTreeSet<_>| connection.is_among(ids) || ids.contains(&ConnectionId::Unknown);
        let user = self.changes.iter().position(|change| change.kind == Kind::Code && may_open(&change.connections));
        user.map(|index| self.place(index))
    }

    /// The id of the second connection beside `id`: the one that the commits gave to code, or else the usual one.
    pub fn twin_of(&self, id: &str) -> Result<String> {
        let commits = self.logged_commits()?;
        let given = commits.iter().flat_map(|commit| commit.twins()).filter(|(old, _)| *old == id).last();
        Ok(given.map_or_else(|| twin_id(id), |(_, twin)| twin.to_owned()))
    }
}

const CANNOT_SERVE_BOTH: &str = "it cannot serve both packages. That takes port 9000 or none, no extras, and no code \
                                 that reads its port. `clickshift apply --split twin` needs no pause either";
