//! `clickshift connections convert`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::{ConnectionSource, Consent, Outcome, Output, Reading, list, print_json};
use crate::connections::{self, DefinitionPlace, Progress, twin_id};
use crate::migration::Split;

#[derive(Args)]
#[command(mut_arg("split", super::split_of_connections))]
pub struct Arguments {
    #[command(flatten)]
    pub source: ConnectionSource,
    /// Edit the files in place, git-ignored ones too. Nothing is committed
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(arguments: &Arguments, reading: &Reading, out: &mut Output) -> Result<Outcome> {
    ensure!(!arguments.write || reading.airflow.is_none(), "--write edits files: `connections push` writes to Airflow");
    let as_twins = arguments.consent.split == Split::Twin;
    ensure!(
        !as_twins || reading.source.from.is_some(),
        "--split twin copies passwords, so it needs an export: add --from FILE, or use `clickshift apply --split twin`"
    );
    let (mut by_path, mut held) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let is_left = |progress| progress == Progress::Manual || (arguments.write && progress == Progress::Pending);
    for (connection, definition) in reading.definitions().filter(|(_, definition)| is_left(definition.progress)) {
        match (reading.obstacle(connection, definition, &arguments.consent), &definition.place) {
            (None, DefinitionPlace::File { path, .. }) => {
                by_path.entry(path).or_default().push((twin_id(&connection.id), definition))
            }
            (reason, place) => {
                held.push((&connection.id, place, reason.unwrap_or_else(|| "it is not in a file".to_owned())))
            }
        }
    }
    let changes = by_path.iter().map(|(path, twins)| match as_twins {
        true => connections::with_twins(path, twins),
        false => connections::rewritten(path, &Vec::from_iter(twins.iter().map(|(_, definition)| *definition))),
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
