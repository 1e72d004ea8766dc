//! `clickshift verify`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use clap::builder::styling::AnsiColor;

use super::arguments::{Folder, Format};
use super::{Outcome, Output, output, progress};
use crate::migration::{self, Migration};
use crate::verify::{self, Verification, VerifyOptions, Watcher};
use crate::wording::count;

#[derive(clap::Args)]
pub struct VerifyArguments {
    #[command(flatten)]
    folder: Folder,
    /// A Python that has Airflow, the plugin, the provider and chdb-core
    #[arg(long, value_name = "EXE", required_unless_present_any = ["send_back", "install"])]
    python: Option<PathBuf>,
    /// In place of --python: install all four with pip, once, in your cache folder
    #[arg(long, conflicts_with_all = ["python", "send_back"])]
    install: bool,
    /// The commit to compare with [default: the one before the migration, else HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Variables, as `airflow variables export` writes them
    #[arg(long, value_name = "FILE")]
    variables: Option<PathBuf>,
    /// What tasks returned, as a JSON object by task id
    #[arg(long, value_name = "FILE")]
    xcoms: Option<PathBuf>,
    /// An environment variable that the DAGs read
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// The logical date
    #[arg(long, value_name = "YYYY-MM-DD", default_value = verify::DEFAULT_DATE, value_parser = date)]
    date: String,
    /// The limit for loading one file or running one task
    #[arg(long, value_name = "SECONDS", default_value_t = verify::DEFAULT_TIMEOUT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The time zone of the throwaway server. The worker gets another
    #[arg(long, value_name = "ZONE", default_value = verify::DEFAULT_ZONE)]
    server_zone: String,
    /// A Python file that stands in for other systems
    #[arg(long, value_name = "FILE")]
    stand_ins: Option<PathBuf>,
    /// Read the tables from this connection's server, in place of the repository's DDL
    #[arg(long, value_name = "ID")]
    tables_from: Option<String>,
    /// Also copy so many rows of each of its tables
    #[arg(long, value_name = "ROWS", requires = "tables_from")]
    sample: Option<u32>,
    /// Pass even if some ClickHouse tasks could not be compared
    #[arg(long)]
    allow_partial: bool,
    /// Where this system has no sandbox, run Python tasks anyway, free to do all that you can
    #[arg(long)]
    no_sandbox: bool,
    /// Run nothing: put the plain calls that differed in the last run on the bridge
    #[arg(long, conflicts_with = "python")]
    send_back: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn date(text: &str) -> Result<String, &'static str> {
    let date = text.parse::<toml_edit::Datetime>().ok().filter(|date| date.time.is_none());
    date.map(|date| date.to_string()).ok_or("expected a date such as 2025-01-15")
}

pub fn run(arguments: &VerifyArguments, options: &migration::Options, out: &mut Output) -> Result<Outcome> {
    let migration = progress::scan(&arguments.folder.path, options)?;
    let values = |path: &Option<PathBuf>| path.as_deref().map(verify::read_values).transpose();
    if arguments.send_back {
        return send_back(&migration, out);
    }
    let options = VerifyOptions {
        python: arguments.python.clone(),
        base: arguments.base.clone(),
        date: arguments.date.clone(),
        timeout_seconds: arguments.timeout,
        server_zone: arguments.server_zone.clone(),
        variables: values(&arguments.variables)?.unwrap_or_default(),
        xcoms: values(&arguments.xcoms)?.unwrap_or_default(),
        environment: arguments.env.clone(),
        stand_ins: arguments.stand_ins.clone(),
        tables_from: arguments.tables_from.clone(),
        sample: arguments.sample.unwrap_or(0),
        no_sandbox: arguments.no_sandbox,
    };
    output::warn(verify::WARNING);
    let stop = Arc::new(AtomicBool::new(false));
    for &signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let verification = progress::during("Starting Airflow", |progress| {
        migration.verify(&options, &Watcher { progress, stop: &stop })
    })?;
    match arguments.format {
        Format::Text => show(&verification, out)?,
        Format::Json => {
            let mut json = serde_json::to_value(&verification)?;
            json["counts"] = serde_json::to_value(verification.counts())?;
            writeln!(out, "{json:#}")?;
        }
    }
    Ok(Outcome::done_if(if arguments.allow_partial { verification.passed_in_part() } else { verification.passed() }))
}

fn send_back(migration: &Migration, out: &mut Output) -> Result<Outcome> {
    out.section("Back on the bridge, and yours to commit", migration.send_back()?)?;
    Ok(Outcome::Done)
}

fn show(verification: &Verification, out: &mut Output) -> std::io::Result<()> {
    for finding in &verification.results {
        let colour = match finding.outcome {
            verify::Comparison::Same => AnsiColor::Green,
            verify::Comparison::Different { .. } => AnsiColor::Red,
            verify::Comparison::NotCompared { .. } => AnsiColor::Yellow,
        };
        let label = out.paint(colour.on_default(), finding.outcome.label());
        writeln!(
            out,
            "{label}{:width$}{}",
            "",
            output::printable(&finding.place()),
            width = 14 - finding.outcome.label().len()
        )?;
        out.lines("    ", &finding.outcome.details())?;
        if let Some(cause) = &finding.follows {
            out.lines("    ", &format!("It runs after {cause}, which differs too."))?;
        }
    }
    verification.notices.iter().try_for_each(|notice| out.lines("", notice))?;
    out.heading(&verification.summary())?;
    if verification.counts().same == 0 && verification.counts().different == 0 {
        out.lines("", "Nothing was compared, so nothing is proved.")?;
    } else if verification.counts().different > 0 {
        out.lines("", "`clickshift verify --send-back` puts the plain calls that differ on the bridge.")?;
    } else if verification.unproved() > 0 {
        let left = count(verification.unproved(), "ClickHouse task");
        out.lines("", &format!("Not proved: {left}. Supply what is lacking, or accept that with --allow-partial."))?;
    }
    Ok(())
}
