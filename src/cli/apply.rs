//! `clickshift apply`

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::arguments::{ChangeFlags, Folder};
use super::{Outcome, Output, progress, summary};
use crate::migration::{Applied, CommitPer, Destination, Migration, Options, Step, StepState};
use crate::wording::count;

#[derive(clap::Args)]
pub struct ApplyArguments {
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    choice: ChangeFlags,
    /// Write the files and leave git alone
    #[arg(long)]
    no_commit: bool,
    /// How finely to cut the commits
    #[arg(long, value_enum, default_value_t)]
    commit_per: CommitPer,
    /// Commit on a new branch
    #[arg(long, value_name = "NAME", conflicts_with = "no_commit")]
    branch: Option<String>,
    /// Run this before each commit, with the commit's Python files as further arguments
    #[arg(long, value_name = "COMMAND")]
    format_with: Option<String>,
}

pub fn run(arguments: &ApplyArguments, options: &Options, out: &mut Output) -> Result<Outcome> {
    let options = Options { format_with: arguments.format_with.clone(), ..arguments.choice.answering(options) };
    let migration = progress::scan(&arguments.folder.path, &options)?;
    let selection = arguments.choice.selection(&migration, arguments.commit_per)?;
    let destination = match &arguments.branch {
        Some(name) => Destination::NewBranch(name.clone()),
        None if arguments.no_commit => Destination::Files,
        None => Destination::CurrentBranch,
    };
    let applied = progress::during("Rewriting", |show| {
        let plan = migration.plan(&selection)?;
        migration.apply(&plan, &destination, |done, all| show(format!("Committing {} of {all}", done + 1)))
    })?;
    let Applied { plan, failures, notices, .. } = &applied;
    if plan.commits.is_empty() {
        out.lines("", "Nothing was changed.\n\n")?;
    }
    let heading = match &destination {
        Destination::Files => "Written, and not committed".to_owned(),
        Destination::CurrentBranch => "Committed".to_owned(),
        Destination::NewBranch(name) => format!("Committed on the new branch {name}"),
    };
    out.section(&heading, commits(&applied))?;
    out.section("Assumed", assumed(&migration, &applied))?;
    out.section("On the bridge", summary::bridge_after(&migration, plan))?;
    out.section("Waiting", summary::held(&migration, plan))?;
    out.section(summary::SHARED_CONNECTIONS, summary::divisions(&migration, &plan.divisions, selection.split))?;
    out.section("Notices", migration.notices.iter().chain(notices).cloned())?;
    out.section("Deploy in this order", applied.run_book.brief())?;

    let (left, first) = (summary::left(&migration, plan), migration.step(Step::INSTALL));
    let blocked =
        (first.state == StepState::Blocked).then(|| format!("Step 1 stays blocked:\n  {}", first.notes.join("\n  ")));
    let unfinished: Vec<_> = blocked.into_iter().chain(left).collect();
    out.lines(
        "",
        &if unfinished.is_empty() { "No use of the plugin is left.".to_owned() } else { unfinished.join("\n") },
    )?;
    if !failures.is_empty() {
        bail!(failures.join("\nerror: "));
    }
    Ok(Outcome::done_if(unfinished.is_empty()))
}

fn commits(applied: &Applied) -> impl Iterator<Item = String> {
    applied.plan.commits.iter().zip(&applied.ids).map(|(commit, id)| {
        format!("{id} {} ({})", commit.subject(), count(commit.files.len(), "file")).trim_start().to_owned()
    })
}

fn assumed(migration: &Migration, applied: &Applied) -> Vec<String> {
    let assumptions = applied.plan.landing().flat_map(|change| migration.changes[change].rests_on());
    let questions: BTreeMap<_, _> = assumptions.map(|it| (&it.id, &it.question)).collect();
    questions.iter().map(|(id, question)| format!("{id}\n  {question}")).collect()
}
