//! `clickshift connections convert`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::{ConnectionReading, ConnectionSource, Consent, Outcome, Output, list, print_json};
use crate::connections::{self, DefinitionPlace, Progress};
use crate::migration::{Options, SwitchMode, SwitchRequest};

#[derive(Args)]
#[command(mut_arg("split", super::split_of_connections))]
pub struct ConvertArguments {
    #[command(flatten)]
    pub source: ConnectionSource,
    /// Edit the files in place, git-ignored ones too. Nothing is committed
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(arguments: &ConvertArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let consent = &arguments.consent;
    let request = SwitchRequest { mode: consent.split.into(), accepts: &|assumption| consent.accepts(assumption) };
    let reading = &ConnectionReading::for_switch(&arguments.source, options, request.mode)?;
    ensure!(!arguments.write || reading.airflow.is_none(), "--write edits files: `connections push` writes to Airflow");
    let as_twins = request.mode == SwitchMode::Twin;
    ensure!(
        !as_twins || reading.source.from.is_some(),
        "--split twin copies passwords, so it needs an export: add --from FILE, or use `clickshift apply --split twin`"
    );
    let (mut by_path, mut held) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let is_left = |progress| progress == Progress::Manual || (arguments.write && progress == Progress::Pending);
    for (connection, definition) in reading.definitions().filter(|(_, definition)| is_left(definition.progress)) {
        match (reading.migration.obstacle_to_switch(&reading.scan, connection, definition, &request), &definition.place)
        {
            (None, DefinitionPlace::File { path, .. }) => {
                by_path.entry(path).or_default().push((&connection.id, definition))
            }
            (reason, place) => {
                held.push((&connection.id, place, reason.unwrap_or_else(|| "it is not in a file".to_owned())))
            }
        }
    }
    let changes = by_path.iter().map(|(path, in_file)| {
        if !as_twins {
            return connections::rewritten(path, &Vec::from_iter(in_file.iter().map(|(_, definition)| *definition)));
        }
        let twins = in_file.iter().map(|(id, definition)| Ok((reading.migration.twin_of(id)?, *definition)));
        connections::with_twins(path, &twins.collect::<Result<Vec<_>>>()?)
    });
    let changes = changes.collect::<Result<Vec<_>>>()?;
    match &reading.source.from {
        Some(file) => changes.iter().try_for_each(|change| connections::write_export(Path::new(file), change))?,
        None => reading.migration.workspace().write(&changes)?,
    }
    if reading.is_json() {
        let held: Vec<_> = held
            .iter()
            .map(|(id, place, reason)| json!({"id": id, "source": place.to_string(), "reason": reason}))
            .collect();
        let written: Vec<_> = by_path.keys().collect();
        print_json(out, &json!({"connections": list::connections_json(reading), "written": written, "held": held}))?;
    } else {
        list::print_connections(reading, out)?;
        by_path.keys().try_for_each(|path| out.lines("", &format!("Wrote {path}.")))?;
        if arguments.write {
            held.iter()
                .try_for_each(|(id, place, reason)| out.lines("", &format!("`{id}` in {place} was left: {reason}")))?;
        } else if reading.definitions().any(|(_, definition)| definition.progress == Progress::Pending) {
            let next = if reading.airflow.is_some() {
                "`connections push` writes to Airflow"
            } else {
                "--write edits the files in place"
            };
            out.lines("", &format!("Nothing was written, and passwords are masked here; {next}."))?;
        }
    }
    Ok(Outcome::done_if(held.is_empty()))
}
