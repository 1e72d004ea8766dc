//! Finds the Airflow connections that the plugin uses, translates them for the provider, and tests them.

pub mod airflow;
pub mod live;
pub mod neighbours;

mod assembly;
mod assessment;
mod case;
mod command;
mod compose;
mod definition;
mod fields;
mod layout;
mod ownership;
mod ports;
mod rewriting;
mod scanner;
mod sources;
mod translate;
mod twin;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use definition::{Definition, DefinitionPlace, Progress};
pub use fields::Fields;
pub use rewriting::{rewritten, with_twins, write_export};
pub use scanner::{scan, scan_export};
pub use twin::{Twin, twin_id};

use crate::uses::{ConnectionId, Use};

#[derive(Clone, Debug, Default)]
pub struct ConnectionOptions {
    /// The ids that code opens through the plugin.
    pub plugin_ids: BTreeSet<ConnectionId>,
    /// The ids that code opens through the provider.
    pub provider_ids: BTreeSet<ConnectionId>,
    /// Of those, the ones that the migration's commits took off the plugin.
    pub moved_ids: BTreeSet<ConnectionId>,
    /// The ids whose port some code reads for a client of its own.
    pub port_readers: BTreeSet<ConnectionId>,
    /// Some code sets a `send_receive_timeout` of its own, which a connection must not override.
    pub has_long_statements: bool,
    /// The ids that the user has named as ClickHouse connections, whatever they look like.
    pub chosen_ids: BTreeSet<String>,
    /// Where live-test results are kept; `None` outside a git repository.
    pub state_dir: Option<PathBuf>,
    /// The user's own answers: the HTTP port of a connection, by its id.
    pub http_ports: BTreeMap<String, u16>,
    /// Whether to read this process's variables too. A scan that CI and teammates must agree on does not.
    pub process_environment: bool,
    /// Files that the user has excluded from the migration.
    pub exclude: globset::GlobSet,
}

impl ConnectionOptions {
    fn named_ids(&self) -> BTreeSet<String> {
        let in_code = ownership::named(&self.plugin_ids).chain(ownership::named(&self.provider_ids));
        in_code.chain(&self.chosen_ids).cloned().collect()
    }

    fn has_unknown_id(&self) -> bool {
        self.plugin_ids.contains(&ConnectionId::Unknown) || self.provider_ids.contains(&ConnectionId::Unknown)
    }
}

#[derive(Clone, Default)]
pub struct ConnectionScan {
    /// Sorted by id.
    pub connections: Vec<Connection>,
    /// All but those of `neighbours::sql_operators`.
    pub neighbours: Vec<neighbours::Neighbour>,
    /// Files that may define a connection and could not be read.
    pub notices: Vec<String>,
}

#[derive(Clone)]
pub struct Connection {
    pub id: String,
    /// Empty if it is defined only outside the repository, most likely in Airflow's database.
    pub definitions: Vec<Definition>,
    /// The stored results that still apply, the latest last.
    pub results: Vec<live::StoredTest>,
}

/// How far a step of the checklist is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Done,
    Unknown,
    Todo,
}

impl ConnectionScan {
    pub fn connection(&self, id: &str) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.id == id)
    }

    /// One for each definition in the repository that still has to switch. Its `connections` holds its id.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.connections.iter().flat_map(|connection| &connection.definitions).filter_map(|found| found.usage.as_ref())
    }

    /// A manual use for each neighbour that opens one of these connections natively, and so keeps it from switching.
    pub fn native_neighbours(&self) -> impl Iterator<Item = Use> {
        let shares = |neighbour: &&neighbours::Neighbour| {
            neighbour.connection.as_ref().is_some_and(|id| self.connections.iter().any(|it| it.answers_to(id)))
        };
        self.neighbours.iter().filter(shares).filter_map(neighbours::Neighbour::native_use)
    }

    /// The files of the neighbours for which `clickhouse-driver` has to stay installed.
    pub fn driver_users(&self) -> impl Iterator<Item = String> {
        self.neighbours.iter().filter(|neighbour| neighbour.tool.needs_driver()).map(|neighbour| neighbour.path.clone())
    }
}

impl Connection {
    /// Step 2. Definitions are often for different places, of which this machine may reach only one: one answer is enough.
    pub fn http_reachable(&self) -> Standing {
        match self.results.iter().any(|result| result.passed(live::Stage::Http)) {
            true => Standing::Done,
            false if self.results.is_empty() => Standing::Unknown,
            false => Standing::Todo,
        }
    }

    /// Step 3.
    pub fn switched(&self) -> Standing {
        let in_airflow = self.results.iter().rev().find_map(|result| result.switched_in_airflow);
        let in_airflow = in_airflow.map(|switched| if switched { Standing::Done } else { Standing::Todo });
        let standing = |definition: &Definition| match definition.progress {
            Progress::Switched => Some(Standing::Done),
            Progress::Pending | Progress::Manual => Some(Standing::Todo),
            Progress::Unconfirmed => in_airflow.is_none().then_some(Standing::Unknown),
        };
        let failure = self.results.iter().filter_map(|result| result.report.failure());
        let refused = failure.filter(|failure| failure.stage == live::Stage::Settings).map(|_| Standing::Todo);
        self.definitions.iter().filter_map(standing).chain(in_airflow).chain(refused).max().unwrap_or(Standing::Unknown)
    }

    /// Whether the plugin and the provider can both use it as it is, or once it is switched.
    pub fn serves_both(&self) -> bool {
        !self.definitions.is_empty() && self.definitions.iter().all(Definition::serves_both)
    }

    /// Whether a deploy of its files may leave it as it was: a script or an export is loaded once, and an example never.
    pub fn may_be_in_database(&self) -> bool {
        let mut real = self.definitions.iter().filter(|definition| !definition.is_example()).peekable();
        real.peek().is_none() || real.any(|it| !it.site.is_variable && it.site.anchor.is_none())
    }

    /// A shell command that defines the provider's form of this connection under `id`. It holds no password.
    pub fn command(&self, id: &str) -> String {
        command::add(id, self.definitions.iter().find_map(|definition| definition.after.as_ref()))
    }

    /// A shell command that gives this connection the provider's form.
    pub fn switch_command(&self) -> String {
        if self.has_new_form() { self.command(&self.id) } else { command::through_export(&self.id, false) }
    }

    /// Whether some file says enough for `command` to be exact.
    pub fn has_new_form(&self) -> bool {
        self.definitions.iter().any(|definition| definition.after.is_some())
    }

    /// A shell command that defines the twin of this connection. Only Airflow knows the fields that no file has.
    pub fn twin_command(&self, twin_id: &str) -> String {
        if self.has_new_form() { self.command(twin_id) } else { command::through_export(&self.id, true) }
    }

    /// What to do about a connection that no file defines.
    pub fn advice(&self) -> String {
        let id = crate::formats::shell::quote(&self.id);
        let push = format!("clickshift connections push --from \"$AIRFLOW_URL\" --id {id}");
        format!(
            "No file here defines it, so it is in Airflow's database or a secrets backend. `clickshift report` says \
             when to switch it.\nThis keeps it working for the plugin too, and refuses where it cannot:\n    \
             {push} --serve-both\n\
             Only once no running code opens it through the plugin, use this:\n    {push}\n\
             or, where Airflow's own command runs:\n    {}",
            self.switch_command()
        )
    }
}
