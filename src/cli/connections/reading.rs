//! Reads the connections that a command is about: from the repository, an export or a running Airflow.

use std::path::Path;

use anyhow::{Result, ensure};

use super::ConnectionSource;
use crate::cli::arguments::Format;
use crate::cli::{output, progress};
use crate::connections::airflow::{self, AirflowApi};
use crate::connections::{self, Connection, ConnectionOptions, ConnectionScan, Definition};
use crate::migration::{Migration, Options, SwitchMode};

pub(super) struct ConnectionReading<'a> {
    pub source: &'a ConnectionSource,
    pub migration: Migration,
    pub scan: ConnectionScan,
    pub airflow: Option<AirflowApi>,
    options: ConnectionOptions,
}

impl<'a> ConnectionReading<'a> {
    pub fn of(source: &'a ConnectionSource, options: &Options) -> Result<Self> {
        Self::for_switch(source, options, SwitchMode::WhenUnused)
    }

    pub fn for_switch(source: &'a ConnectionSource, options: &Options, mode: SwitchMode) -> Result<Self> {
        let migration = progress::scan(&source.folder.path, options)?;
        let airflow =
            source.from.as_deref().filter(|from| airflow::is_url(from)).map(AirflowApi::connect).transpose()?;
        let options = migration.options_for_switch(&source.id, mode);
        let mut reading = Self { source, migration, scan: ConnectionScan::default(), airflow, options };
        reading.read()?;
        if let Some(port) = source.port {
            ensure!(reading.scan.connections.len() == 1, "--port is for one connection: name it with --id");
            reading.options.http_ports.insert(reading.scan.connections[0].id.clone(), port);
            reading.read()?;
        }
        reading.scan.notices.iter().for_each(|notice| output::warn(notice));
        Ok(reading)
    }

    /// Reads the connections, with what the tests so far have shown. The code is not scanned again.
    pub fn read(&mut self) -> Result<()> {
        let (workspace, ids) = (self.migration.workspace(), &self.source.id);
        self.scan = match (&self.airflow, &self.source.from) {
            (Some(airflow), _) => airflow.scan(workspace, &self.options)?,
            (None, Some(file)) => connections::scan_export(workspace, &self.options, Path::new(file))?,
            (None, None) => connections::scan(workspace, &self.options),
        };
        self.scan.connections.retain(|connection| ids.is_empty() || ids.iter().any(|id| connection.answers_to(id)));
        Ok(())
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
}
