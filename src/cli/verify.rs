//! `clickshift verify`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::styling::AnsiColor;

use super::arguments::{Folder, Format};
use super::{Outcome, Output, output, progress};
use crate::migration;
use crate::verify::{self, Options, Verification};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    /// A Python that has Airflow, the plugin and the provider
    #[arg(long, value_name = "EXE")]
    python: PathBuf,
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
    #[arg(long, value_name = "YYYY-MM-DD", default_value = "2025-01-15", value_parser = date)]
    date: String,
    /// The limit for loading one file or running one task
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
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

pub fn run(arguments: &Arguments, options: &migration::Options, out: &mut Output) -> Result<Outcome> {
    let migration = progress::scan(&arguments.folder.path, options)?;
    let values = |path: &Option<PathBuf>| path.as_deref().map(verify::read_values).transpose();
    let options = Options {
        python: arguments.python.clone(),
        base: arguments.base.clone(),
        dags_folder: migration.config.dags_folder.clone(),
        date: arguments.date.clone(),
        timeout_seconds: arguments.timeout,
        variables: values(&arguments.variables)?.unwrap_or_default(),
        xcoms: values(&arguments.xcoms)?.unwrap_or_default(),
        environment: arguments.env.clone(),
    };
    output::warn(verify::WARNING);
    let verification = progress::during("Running the DAGs", |_| verify::run(migration.workspace(), &options))?;
    match arguments.format {
        Format::Text => show(&verification, out)?,
        Format::Json => {
            let mut json = serde_json::to_value(&verification)?;
            json["counts"] = serde_json::to_value(verification.counts())?;
            writeln!(out, "{json:#}")?;
        }
    }
    Ok(Outcome::done_if(verification.passed()))
}

fn show(verification: &Verification, out: &mut Output) -> std::io::Result<()> {
    for finding in &verification.results {
        let colour = match finding.outcome {
            verify::Outcome::Same => AnsiColor::Green,
            verify::Outcome::Different { .. } => AnsiColor::Red,
            verify::Outcome::NotCompared { .. } => AnsiColor::Yellow,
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
    }
    out.heading(&verification.summary())?;
    if verification.counts().same == 0 && verification.counts().different == 0 {
        out.lines("", "Nothing was compared, so nothing is proved.")?;
    }
    Ok(())
}
