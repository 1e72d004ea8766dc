//! `clickshift check`

use anyhow::Result;

use super::arguments::Folder;
use super::formats::{github, json, sarif, text};
use super::{Outcome, Output, progress};
use crate::migration::Options;

#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub folder: Folder,
    /// Who will read the output
    #[arg(long, value_enum, default_value_t)]
    pub format: CheckFormat,
    /// In text, give every use a line of its own, and cut no list short
    #[arg(long)]
    pub all: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum CheckFormat {
    /// People
    #[default]
    Text,
    /// Scripts
    Json,
    /// Code scanning tools (SARIF 2.1.0)
    Sarif,
    /// GitHub Actions, as annotations
    Github,
}

pub fn run(arguments: &CheckArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    // This thread has nothing else to do, and as a worker it need not be woken after each parallel step.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().ok();
    let migration = progress::scan(&arguments.folder.path, &Options { only_lists: true, ..options.clone() })?;
    match arguments.format {
        CheckFormat::Text => text::write(&migration, arguments.all, out)?,
        CheckFormat::Json => json::write(&migration, out)?,
        CheckFormat::Sarif => sarif::write(&migration, out)?,
        CheckFormat::Github => github::write(&migration, out)?,
    }
    let outcome = Outcome::done_if(!migration.has_work_left());
    // The process ends here, and need not free each syntax tree first.
    std::mem::forget(migration);
    Ok(outcome)
}
