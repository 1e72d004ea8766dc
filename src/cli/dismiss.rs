//! `clickshift skip`, `confirm` and `reopen`, which record a decision in `clickshift.toml`.

use anyhow::Result;

use super::arguments::Folder;
use super::{Outcome, Output, progress};
use crate::migration::{CONFIG_FILE, Dismissal, Options};

#[derive(clap::Args)]
pub struct Dismissed {
    /// FILE:LINE as `check` prints it; to confirm, also step:N or connection:ID
    what: String,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
pub struct DismissArguments {
    #[command(flatten)]
    pub subject: Dismissed,
    /// Why, for your teammates
    #[arg(long)]
    pub reason: String,
}

pub fn run(subject: &Dismissed, dismissal: Option<Dismissal>, options: &Options, out: &mut Output) -> Result<Outcome> {
    let migration = progress::scan(&subject.folder.path, options)?;
    let keys = migration.keys_named(&subject.what)?;
    migration.dismiss(&keys, dismissal.as_ref())?;
    let state = dismissal.as_ref().map_or("open again", Dismissal::name);
    out.lines("", &format!("{} is {state}. Commit {CONFIG_FILE} to share that.", subject.what))?;
    if let Some(Dismissal::Confirmed(_)) = dismissal {
        for other in migration.still_holding(&keys) {
            out.lines(
                "",
                &format!("{} is one change with it, and holds it until that is confirmed too.", other.place()),
            )?;
        }
    }
    Ok(Outcome::Done)
}
