//! `clickshift apply`

use anyhow::Result;

use super::arguments::{Choice, Folder};
use super::{Outcome, Output};
use crate::migration::{CommitPer, Destination, Migration, Options};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    choice: Choice,
    /// Write the files and leave git alone
    #[arg(long)]
    no_commit: bool,
    /// How finely to cut the commits
    #[arg(long, value_enum, default_value_t, conflicts_with = "no_commit")]
    commit_per: CommitPer,
}

pub fn run(arguments: &Arguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let migration = Migration::scan(&arguments.folder.path, options)?;
    let plan = migration.plan(&arguments.choice.selection(&migration, arguments.commit_per)?)?;
    let destination = if arguments.no_commit { Destination::Files } else { Destination::CurrentBranch };
    let applied = migration.apply(&plan, &destination, |_, _| {})?;
    applied.plan.commits.iter().try_for_each(|commit| out.lines("", &commit.message))?;
    Ok(Outcome::Done)
}
