//! The list of commands, and the arguments that several of them share.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::{apply, check, demo, diff, dismiss, explain};
use crate::migration::{Change, CommitPer, Filter, Migration, Options, Selection, Split, globs};
use crate::question::Answers;
use crate::uses::Assumption;

/// Moves an Airflow repository from airflow-clickhouse-plugin to the ClickHouse provider.
///
/// With no command, opens the checklist in the terminal; without a terminal, runs `check`.
#[derive(Parser)]
#[command(name = "clickshift", version, after_help = "Exit codes: 0 done, 1 work is left or a test failed, 2 error.")]
pub struct Cli {
    #[command(flatten)]
    pub folder: Folder,
    /// The Airflow that the code will run on, in place of the one found in the repository
    #[arg(long, global = true, value_name = "VERSION")]
    pub airflow: Option<String>,
    #[command(subcommand)]
    pub command: Option<CliCommand>,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Try clickshift on a throwaway copy of an example repository
    Demo(demo::DemoArguments),
    /// List every use of the plugin and the state of the checklist
    Check(check::CheckArguments),
    /// Print the rewrites as a patch that `git apply` takes
    Diff(diff::DiffArguments),
    /// Rewrite the files and commit them, step by step
    Apply(apply::ApplyArguments),
    /// Print the state of the migration as Markdown, for the pull request
    Report(Folder),
    /// Leave a use on the plugin, and stop counting it
    Skip(dismiss::DismissArguments),
    /// Record that a manual use, a step or a connection needs nothing more
    Confirm(dismiss::DismissArguments),
    /// Take back a skip or a confirmation
    Reopen(dismiss::Dismissed),
    /// Show the migration's commits, with their messages and diffs
    Log(super::history::LogArguments),
    /// Take back the migration's latest commit
    Undo(super::history::UndoArguments),
    /// Run your DAGs' ClickHouse tasks before and after the migration, without a server, and compare what they send
    Verify(super::verify::VerifyArguments),
    /// List, test, convert or push the ClickHouse connections
    #[command(subcommand)]
    Connections(super::connections::ConnectionsCommand),
    /// Explain a rule, a step or a question, or list them all
    Explain(explain::ExplainArguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct Folder {
    /// The repository, or a folder in it
    #[arg(default_value = ".", value_hint = clap::ValueHint::DirPath)]
    pub path: PathBuf,
}

/// For a command whose result scripts may read.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The answers that a write needs, given ahead.
#[derive(Args)]
pub struct Consent {
    /// Also take what needs review, saying yes to its questions
    #[arg(long)]
    pub review: bool,
    /// Say yes to one question, or to all of a topic such as `percent`; `check` and `connections list` show their ids
    #[arg(long, value_name = "ID")]
    pub assume: Vec<String>,
    /// What to do when only some uses of a connection can move
    #[arg(long, value_enum, default_value_t)]
    pub split: Split,
}

impl Consent {
    pub fn accepts(&self, assumption: &Assumption) -> bool {
        self.review || self.assume.contains(&assumption.id)
    }
}

/// Which changes to take.
#[derive(Args)]
pub struct ChangeFlags {
    #[command(flatten)]
    consent: Consent,
    /// Say yes to every question that keeps a use on the bridge, and write the provider's own API there
    #[arg(long)]
    plain: bool,
    /// Only changes with a use in this step
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=12))]
    step: Option<u8>,
    /// Only changes with a use in a file or folder that matches
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
}

/// Questions that the manual of 0.1.0 named. The bridge needs no answer to them.
fn is_settled_by_bridge(id: &str) -> bool {
    ["no-double-percent", "empty-database"].contains(&id) || id.starts_with("socket-errors:")
}

impl ChangeFlags {
    /// The answers decide the form of a rewrite, so the scan needs them.
    pub fn answering(&self, options: &Options) -> Options {
        let answers =
            Answers { all: self.plain, ids: self.consent.assume.iter().cloned().collect(), ..Answers::default() };
        Options { answers, ..options.clone() }
    }

    pub fn selection(&self, migration: &Migration, commit_per: CommitPer) -> Result<Selection> {
        let Consent { review, assume, split } = &self.consent;
        for id in assume.iter().filter(|id| !is_settled_by_bridge(id)) {
            let is_asked = migration.changes.iter().flat_map(Change::rests_on).any(|it| it.id == *id);
            // Yes to one of a use's questions leaves it on the bridge until the others are answered.
            let mut answered = migration.findings.iter().flat_map(|it| &it.usage.answered);
            let mut is_partial = || answered.any(|it| it.id() == *id || it.topic.id() == id);
            ensure!(
                is_asked || migration.config.assumed.contains_key(id) || is_partial(),
                "no change assumes `{id}`: `clickshift check` lists the questions"
            );
        }
        let only = (!self.only.is_empty()).then(|| globs(&self.only)).transpose()?;
        ensure!(
            only.as_ref().is_none_or(|only| migration.workspace().files().iter().any(|path| only.is_match(path))),
            "no file matches --only {}: patterns start at {}",
            self.only.join(", "),
            migration.workspace().root().display()
        );
        let assumptions = assume.iter().cloned().collect();
        let filter = Filter { review: *review, assumptions, step: self.step, only };
        Ok(Selection { split: *split, commit_per, ..migration.select(&filter) })
    }
}
