//! `clickshift log` and `clickshift undo`

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::arguments::Folder;
use super::{Outcome, Output, output, progress};
use crate::git::{FileVersions, Git, Undone};
use crate::secrets;

const NO_COMMITS: &str = "No commit of a migration is in this branch.";

#[derive(clap::Args)]
pub struct LogArguments {
    #[command(flatten)]
    folder: Folder,
    /// One line for each commit, without its message and diff
    #[arg(long)]
    oneline: bool,
}

#[derive(clap::Args)]
pub struct UndoArguments {
    #[command(flatten)]
    folder: Folder,
    /// Take back the whole migration, newest commit first
    #[arg(long)]
    all: bool,
}

pub fn log(arguments: &LogArguments, out: &mut Output) -> Result<Outcome> {
    let git = Git::require(&arguments.folder.path)?;
    let commits = progress::during("Reading the history", |_| git.log())?;
    if commits.is_empty() {
        out.lines("", NO_COMMITS)?;
    }
    for commit in &commits {
        out.heading(&format!("{} {}", commit.short_id(), secrets::mask(&commit.subject)))?;
        if !arguments.oneline {
            out.lines("    ", &format!("by {}\n\n{}\n\n", commit.author, secrets::mask(&commit.body)))?;
            let files = git.versions(commit)?;
            for (file, diff) in files.iter().zip(files.par_iter().map(masked_diff).collect::<Vec<_>>()) {
                out.heading(&format!("--- {}{}", file.path, if file.before.is_none() { " (new)" } else { "" }))?;
                diff.lines().try_for_each(|line| out.diff_line(line))?;
            }
            writeln!(out)?;
        }
    }
    Ok(Outcome::Done)
}

fn masked_diff(file: &FileVersions) -> String {
    let [before, after] =
        [&file.before, &file.after].map(|text| secrets::mask_file(&file.path, text.as_deref().unwrap_or("")));
    similar::TextDiff::from_lines(&*before, &*after).unified_diff().to_string()
}

pub fn undo(arguments: &UndoArguments, out: &mut Output) -> Result<Outcome> {
    let git = Git::require(&arguments.folder.path)?;
    let writer = git.lock()?;
    writer.recovered.iter().for_each(|note| output::warn(note));
    let mut undone = Vec::new();
    let result = progress::during("Undoing", |show| {
        let mut record = |commit: Undone| {
            undone.push(commit);
            show(format!("Undoing, {} done", undone.len()));
        };
        if arguments.all {
            writer.undo_all(record)
        } else {
            writer.undo().map(|it| it.into_iter().for_each(&mut record))
        }
    });
    // What was taken back before a failure is told as well.
    undone.iter().try_for_each(|commit| out.lines("", &secrets::mask(&commit.to_string())))?;
    result?;
    if undone.is_empty() {
        out.lines("", NO_COMMITS)?;
    }
    Ok(Outcome::Done)
}
