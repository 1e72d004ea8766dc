//! The command line. Each command parses its arguments, calls the engine and prints.

mod apply;
mod arguments;
mod check;
mod explain;
mod output;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::migration::Options;
use arguments::{Cli, Command};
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
            output::warn(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn dispatch(cli: Cli, out: &mut Output) -> Result<Outcome> {
    let options = Options { airflow: cli.airflow, ..Options::default() };
    match cli.command {
        None if out.is_terminal && std::io::stdin().is_terminal() => {
            crate::tui::run(&cli.folder.path, &options).map(|()| Outcome::Done)
        }
        None => check::run(&check::Arguments { folder: cli.folder, format: Default::default() }, &options, out),
        Some(Command::Check(arguments)) => check::run(&arguments, &options, out),
        Some(Command::Apply(arguments)) => apply::run(&arguments, &options, out),
        Some(Command::Explain(arguments)) => explain::run(&arguments, out),
        Some(Command::Completions { shell }) => {
            clap_complete::generate(shell, &mut Cli::command(), "clickshift", out);
            Ok(Outcome::Done)
        }
        Some(Command::Man) => {
            clap_mangen::Man::new(Cli::command()).render(out)?;
            Ok(Outcome::Done)
        }
    }
}
