//! Reads the connections that a command is about, and says which of them may be written.

use std::path::Path;

use anyhow::{Result, ensure};

use super::ConnectionSource;
use crate::cli::arguments::{Consent, Format};
use crate::cli::{output, progress};
use crate::connections::airflow::{self, AirflowApi};
use crate::connections::{self, Connection, ConnectionScan, Definition, Progress};
use crate::migration::{Migration, Options, Split};
use crate::uses::ConnectionId;

pub(super) struct Reading<'a> {
    pub source: &'a ConnectionSource,
    pub migration: Migration,
    pub scan: ConnectionScan,
    pub airflow: Option<AirflowApi>,
}

impl<'a> Reading<'a> {
    pub fn of(source: &'a ConnectionSource, options: &Options) -> Result<Self> {
        let migration = progress::scan(&source.folder.path, options)?;
        let mut options = migration.connection_options.clone();
        (options.chosen_ids, options.process_environment) = (source.id.iter().cloned().collect(), true);
        let airflow =
            source.from.as_deref().filter(|from| airflow::is_url(from)).map(AirflowApi::connect).transpose()?;
        let read = |options: &connections::ConnectionOptions| -> Result<ConnectionScan> {
            let mut scan = match (&airflow, &source.from) {
                (Some(airflow), _) => airflow.scan(migration.workspace(), options)?,
                (None, Some(file)) => connections::scan_export(migration.workspace(), options, Path::new(file))?,
                (None, None) => connections::scan(migration.workspace(), options),
            };
            scan.connections
                .retain(|connection| source.id.is_empty() || source.id.iter().any(|id| connection.answers_to(id)));
            Ok(scan)
        };
        let mut scan = read(&options)?;
        if let Some(port) = source.port {
            ensure!(scan.connections.len() == 1, "--port is for one connection: name it with --id");
            options.http_ports.insert(scan.connections[0].id.clone(), port);
            scan = read(&options)?;
        }
        scan.notices.iter().for_each(|notice| output::warn(notice));
        Ok(Self { source, migration, scan, airflow })
    }

    pub fn state_dir(&self) -> Option<&Path> {
        self.migration.connection_options.state_dir.as_deref()
    }

    pub fn is_json(&self) -> bool {
        self.source.format == Format::Json
    }

    pub fn definitions(&self) -> impl Iterator<Item = (&Connection, &Definition)> {
        let connections = self.scan.connections.iter();
        connections.flat_map(|connection| connection.definitions.iter().map(move |found| (connection, found)))
    }

    /// What to do about a connection that the source does not define.
    pub fn advice(&self, connection: &Connection) -> String {
        match &self.source.from {
            Some(_) => format!("It is not defined there. To add it:\n    {}", connection.command(&connection.id)),
            None => connection.advice(),
        }
    }

    /// Why this definition must not be written now.
    pub fn obstacle(&self, connection: &Connection, definition: &Definition, consent: &Consent) -> Option<String> {
        if definition.progress == Progress::Manual {
            return Some(definition.notes.join("\n"));
        }
        let plugin_ids = &self.migration.connection_options.plugin_ids;
        let has_native_user = connection.is_among(plugin_ids) || plugin_ids.contains(&ConnectionId::Unknown);
        let has_native_neighbour = self.scan.native_neighbours().any(|usage| connection.is_among(&usage.connections));
        if consent.split == Split::Hold && ((has_native_user && !connection.serves_both()) || has_native_neighbour) {
            return Some(
                "code in the repository may still open it natively, and would break. Move that code first \
                 (`clickshift check` lists it), or add `--split keep`"
                    .to_owned(),
            );
        }
        let recorded = &self.migration.config.assumed;
        let open = definition.assumptions.iter().find(|it| !consent.accepts(it) && !recorded.contains_key(&it.id));
        open.map(|assumption| format!("{} If so, add `--assume {}`", assumption.question, assumption.id))
    }
}
