//! `clickshift diff`: the patch on standard output, and all else on standard error.

use std::io::Write;

use anyhow::Result;

use super::arguments::{ChangeFlags, Folder};
use super::output::warn;
use super::{Outcome, Output, progress, summary};
use crate::migration::{CommitPer, Options, Patch};

#[derive(clap::Args)]
pub struct DiffArguments {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    choice: ChangeFlags,
    /// Also mend a copy of clickhouse_calls.py that you have edited
    #[arg(long)]
    replace_bridge: bool,
}

pub fn run(arguments: &DiffArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let options = Options { replaces_edited_bridge: arguments.replace_bridge, ..arguments.choice.answering(options) };
    let migration = progress::scan(&arguments.folder.path, &options)?;
    let selection = arguments.choice.selection(&migration, CommitPer::Step)?;
    let is_terminal = out.is_terminal;
    let (plan, patches) = progress::during("Rewriting", |_| migration.patches(&selection, is_terminal))?;
    patches.iter().try_for_each(|patch| write_patch(patch, out))?;
    out.flush()?;

    let mut notes = Vec::new();
    notes.extend(summary::held(&migration, &plan).into_iter().map(|line| format!("waiting: {line}")));
    notes.extend(summary::divisions(&migration, &plan.divisions, selection.split));
    notes.extend(migration.notices.iter().cloned().chain(migration.refusal().filter(|_| !patches.is_empty())));
    notes.extend(summary::left(&migration, &plan).map(|left| format!("After this patch, {left}")));
    let steps = migration.brief_run_book(&plan);
    notes.extend((!steps.is_empty()).then(|| format!("Deploy in this order\n  {}", steps.join("\n  "))));
    warn(&notes.join("\n"));
    Ok(Outcome::done_if(!migration.has_work_left()))
}

fn write_patch(Patch(patch): &Patch, out: &mut Output) -> std::io::Result<()> {
    if !out.is_terminal {
        return out.write_all(patch);
    }
    let mut in_hunk = false;
    for line in String::from_utf8_lossy(patch).lines() {
        in_hunk |= line.starts_with("@@");
        if in_hunk { out.diff_line(line)? } else { out.heading(line)? }
    }
    Ok(())
}
