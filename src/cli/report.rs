//! `clickshift report`

use std::io::Write;

use anyhow::Result;

use super::arguments::Folder;
use super::{Outcome, Output, progress};
use crate::migration::Options;

pub fn run(folder: &Folder, options: &Options, out: &mut Output) -> Result<Outcome> {
    let migration = progress::scan(&folder.path, options)?;
    out.write_all(progress::during("Reading the history", |_| migration.report())?.as_bytes())?;
    Ok(Outcome::Done)
}
