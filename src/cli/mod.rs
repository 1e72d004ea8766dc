//! The command line. Each command parses its arguments, calls the engine and prints.

mod apply;
mod arguments;
mod check;
mod connections;
mod demo;
mod diff;
mod dismiss;
mod explain;
mod formats;
mod history;
mod output;
mod progress;
mod report;
mod summary;
mod verify;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::migration::{Dismissal, Options};
use arguments::{Cli, CliCommand, Folder};
use output::Output;

/// How a command ended, if not in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Done,
    /// Work is left, or a test failed.
    WorkLeft,
}

impl Outcome {
    fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::WorkLeft }
    }
}

pub fn run() -> ExitCode {
    let mut out = Output::stdout();
    let outcome = dispatch(Cli::parse(), &mut out);
    let flushed = out.flush();
    match outcome.and_then(|outcome| Ok(flushed.map(|()| outcome)?)) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::WorkLeft) => ExitCode::from(1),
        Err(error) => {
            output::warn(&crate::secrets::mask(&format!("error: {error:#}")));
            ExitCode::from(2)
        }
    }
}

fn dispatch(cli: Cli, out: &mut Output) -> Result<Outcome> {
    let options = Options { airflow: cli.airflow, ..Options::default() };
    match cli.command {
        None => open(cli.folder.path, &options, out),
        Some(CliCommand::Demo(arguments)) => demo::run(&arguments, &options, out),
        Some(CliCommand::Check(arguments)) => check::run(&arguments, &options, out),
        Some(CliCommand::Apply(arguments)) => apply::run(&arguments, &options, out),
        Some(CliCommand::Diff(arguments)) => diff::run(&arguments, &options, out),
        Some(CliCommand::Report(folder)) => report::run(&folder, &options, out),
        Some(CliCommand::Skip(it)) => dismiss::run(&it.subject, Some(Dismissal::Skipped(it.reason)), &options, out),
        Some(CliCommand::Confirm(it)) => {
            dismiss::run(&it.subject, Some(Dismissal::Confirmed(it.reason)), &options, out)
        }
        Some(CliCommand::Reopen(subject)) => dismiss::run(&subject, None, &options, out),
        Some(CliCommand::Log(arguments)) => history::log(&arguments, out),
        Some(CliCommand::Undo(arguments)) => history::undo(&arguments, out),
        Some(CliCommand::Verify(arguments)) => verify::run(&arguments, &options, out),
        Some(CliCommand::Connections(command)) => connections::run(&command, &options, out),
        Some(CliCommand::Explain(arguments)) => explain::run(&arguments, out),
        Some(CliCommand::Completions { shell }) => {
            clap_complete::generate(shell, &mut Cli::command(), "clickshift", out);
            Ok(Outcome::Done)
        }
        Some(CliCommand::Man) => {
            clap_mangen::Man::new(Cli::command()).render(out)?;
            Ok(Outcome::Done)
        }
    }
}

/// The TUI, or without a terminal `check`.
fn open(path: PathBuf, options: &Options, out: &mut Output) -> Result<Outcome> {
    if out.is_terminal && std::io::stdin().is_terminal() {
        return crate::tui::run(&path, options).map(|()| Outcome::Done);
    }
    check::run(&check::CheckArguments { folder: Folder { path }, format: Default::default(), all: false }, options, out)
}
