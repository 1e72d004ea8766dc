//! `clickshift connections fold`.

use anyhow::Result;
use clap::Args;

use super::{Folder, Options, Outcome, Output};
use crate::cli::progress;
use crate::wording::some_of;

#[derive(Args)]
pub struct FoldArguments {
    #[command(flatten)]
    folder: Folder,
    /// Only this connection, by its old id or its second one
    #[arg(long, value_name = "ID")]
    id: Vec<String>,
}

pub(super) fn run(arguments: &FoldArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let migration = progress::scan(&arguments.folder.path, options)?;
    let fold = migration.fold(&arguments.id)?;
    migration.workspace().write(&fold.files)?;
    out.section("Written, and not committed", fold.files.iter().map(|file| file.path.clone()))?;
    let [twins, old] = [Vec::from_iter(fold.ids.keys()), Vec::from_iter(fold.ids.values())]
        .map(|ids| some_of(ids.into_iter().map(|id| format!("`{id}`"))));
    out.lines("", &format!("Deploy {old} in the provider's form, then this code. After that, delete {twins}."))?;
    Ok(Outcome::Done)
}
