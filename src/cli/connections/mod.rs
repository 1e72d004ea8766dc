//! `clickshift connections`: what its four commands share.

mod convert;
mod list;
mod push;
mod test;

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum};

use super::Outcome;
use super::arguments::Folder;
use super::output::{self, Output};
use crate::connections::airflow::{self, Airflow};
use crate::connections::{self, Connection, Definition, Progress, Scan};
use crate::migration::{Migration, Options};
use crate::uses::ConnectionId;

#[derive(Subcommand)]
pub enum Command {
    /// Show each connection, where it is defined and what has to change, and the tools beside it
    List(Source),
    /// Open each connection in the provider's form from this machine, and report stage by stage
    Test(test::Arguments),
    /// Show the provider's form of each connection, or write it in place
    Convert(convert::Arguments),
    /// Switch the connections in a running Airflow, after a test and a question
    Push(push::Arguments),
}

/// Which connections, and from where.
#[derive(Args)]
pub struct Source {
    #[command(flatten)]
    folder: Folder,
    /// An export of connections, or the address of a running Airflow, in place of the repository's files
    #[arg(long, value_name = "FILE|URL")]
    from: Option<String>,
    /// Only this connection, which counts as ClickHouse's whatever its type
    #[arg(long, value_name = "ID")]
    id: Vec<String>,
    /// The HTTP port, for one connection whose port is not a default
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// What a write may go ahead despite.
#[derive(Args)]
struct Consent {
    /// Accept every assumption, such as the loss of alt_hosts
    #[arg(long)]
    review: bool,
    /// Accept one assumption; `connections list` shows their ids
    #[arg(long, value_name = "ID")]
    assume: Vec<String>,
    /// What to do about a connection that code in the repository still opens natively
    #[arg(long, value_enum, default_value_t)]
    split: Split,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Split {
    /// Leave it as it is
    #[default]
    Hold,
    /// Switch it all the same
    Keep,
}

pub fn run(command: &Command, options: &Options, out: &mut Output) -> Result<Outcome> {
    match command {
        Command::List(source) => list::run(&Survey::of(source, options)?, out),
        Command::Test(arguments) => test::run(arguments, &Survey::of(&arguments.source, options)?, out),
        Command::Convert(arguments) => convert::run(arguments, &Survey::of(&arguments.source, options)?, out),
        Command::Push(arguments) => {
            let has_url = arguments.source.from.as_deref().is_some_and(airflow::is_url);
            ensure!(has_url, "push needs the address of Airflow: --from https://airflow.example.com");
            push::run(arguments, &Survey::of(&arguments.source, options)?, out)
        }
    }
}

/// The connections that a command is about.
struct Survey<'a> {
    source: &'a Source,
    migration: Migration,
    scan: Scan,
    airflow: Option<Airflow>,
}

impl<'a> Survey<'a> {
    fn of(source: &'a Source, options: &Options) -> Result<Self> {
        let migration = Migration::scan(&source.folder.path, options)?;
        let mut options = migration.connection_options.clone();
        (options.chosen_ids, options.process_environment) = (source.id.iter().cloned().collect(), true);
        let airflow = source.from.as_deref().filter(|from| airflow::is_url(from)).map(Airflow::connect).transpose()?;
        let read = |options: &connections::Options| -> Result<Scan> {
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

    fn state_dir(&self) -> Option<&Path> {
        self.migration.connection_options.state_dir.as_deref()
    }

    fn is_json(&self) -> bool {
        self.source.format == Format::Json
    }

    fn definitions(&self) -> impl Iterator<Item = (&Connection, &Definition)> {
        let connections = self.scan.connections.iter();
        connections.flat_map(|connection| connection.definitions.iter().map(move |found| (connection, found)))
    }

    /// What to do about a connection that the source does not define.
    fn advice(&self, connection: &Connection) -> String {
        match &self.source.from {
            Some(_) => format!("It is not defined there. To add it:\n    {}", connection.command(&connection.id)),
            None => connection.advice(),
        }
    }

    /// Why this definition must not be written now.
    fn obstacle(&self, connection: &Connection, definition: &Definition, consent: &Consent) -> Option<String> {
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
        let is_accepted =
            |id| consent.review || consent.assume.contains(id) || self.migration.config.assumed.contains_key(id);
        let open = definition.assumptions.iter().find(|assumption| !is_accepted(&assumption.id));
        open.map(|assumption| format!("{} If so, add `--assume {}`", assumption.question, assumption.id))
    }
}

fn print_json(out: &mut Output, json: &serde_json::Value) -> Result<()> {
    Ok(writeln!(out, "{json:#}")?)
}
