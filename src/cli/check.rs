//! `clickshift check`

use anyhow::Result;

use super::arguments::Folder;
use super::{Outcome, Output};
use crate::migration::{Migration, Options};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub folder: Folder,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(arguments: &Arguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let migration = Migration::scan(&arguments.folder.path, options)?;
    let verdict = |finding: &crate::migration::Finding| migration.changes[finding.change].risk;
    match arguments.format {
        Format::Text => {
            for it in &migration.findings {
                out.lines(
                    "",
                    &format!("{}: {:?} [{}] {}", it.place(), verdict(it), it.usage.rule.id, it.usage.message),
                )?;
            }
        }
        Format::Json => {
            let steps: Vec<_> =
                migration.steps.iter().map(|it| serde_json::json!({"number": it.number, "state": it.state})).collect();
            let uses: Vec<_> = migration.findings.iter().map(|it| serde_json::json!({"path": it.usage.path, "line": it.usage.line, "rule": it.usage.rule.id, "step": it.step, "verdict": verdict(it), "message": it.usage.message})).collect();
            serde_json::to_writer_pretty(out, &serde_json::json!({"steps": steps, "uses": uses}))?;
        }
    }
    Ok(Outcome::done_if(migration.findings.is_empty()))
}
