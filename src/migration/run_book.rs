//! What to do in production, step by step: the commands, the DAGs, the check and the way back.

use std::fmt;

use crate::wording::some_of;

#[derive(Clone, Debug, Default)]
pub struct RunBook {
    /// Where the commands run, and the variables that they need.
    pub setup: Vec<String>,
    pub steps: Vec<DeployStep>,
    /// It covers only the latest commits of the migration.
    pub has_earlier_commits: bool,
}

#[derive(Clone, Debug, Default)]
pub struct DeployStep {
    pub title: String,
    pub actions: Vec<DeployInstruction>,
    /// `None` for a step that touches no DAG.
    pub dags: Option<TouchedDags>,
    pub check: Vec<DeployInstruction>,
    /// For a step that only Airflow's own data can show to be impossible.
    pub fallback: Vec<DeployInstruction>,
    pub way_back: Vec<DeployInstruction>,
}

#[derive(Clone, Debug)]
pub enum DeployInstruction {
    Say(String),
    /// A line for a POSIX shell.
    Run(String),
    /// By the user's own means. With no `only`, the whole commit.
    Deploy {
        commit: String,
        only: Vec<String>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct TouchedDags {
    pub ids: Vec<String>,
    /// The files that declare DAGs whose ids are made at run time.
    pub unnamed_in: Vec<String>,
}

impl RunBook {
    pub const PACE: &str = "After each step, let the tasks that began before it end. \
                            To go back, take the steps back in the opposite order, in the same way.";

    pub(super) fn of_one_step(title: &str) -> Self {
        Self { steps: vec![DeployStep { title: title.to_owned(), ..DeployStep::default() }], ..Self::default() }
    }

    /// Each step's title, commit and commands, and where the rest is.
    pub fn brief(&self) -> Vec<String> {
        let (mut lines, mut is_committed) = (Vec::new(), false);
        for (number, step) in (1..).zip(&self.steps) {
            let commit = step.actions.iter().find_map(|action| match action {
                DeployInstruction::Deploy { commit, only } if only.is_empty() => Some(format!(" (commit {commit})")),
                DeployInstruction::Deploy { commit, only } => {
                    Some(format!(" ({} from commit {commit})", in_code(only)))
                }
                _ => None,
            });
            is_committed |= commit.is_some();
            lines.push(format!("{number}. {}{}.", step.title, commit.unwrap_or_default()));
            let commands = step.actions.iter().filter(|action| matches!(action, DeployInstruction::Run(_)));
            lines.extend(commands.map(|command| format!("     {command}")));
            lines.extend((!step.fallback.is_empty()).then(|| FALLBACK_IN_BRIEF.to_owned()));
        }
        lines.extend(is_committed.then(|| "`clickshift report` adds each step's DAGs, check and way back.".to_owned()));
        lines.extend((is_committed && self.has_earlier_commits).then(|| EARLIER_COMMITS.to_owned()));
        lines
    }
}

const EARLIER_COMMITS: &str =
    "If the migration's earlier commits are not deployed yet, follow the report's order instead.";

const FALLBACK_IN_BRIEF: &str =
    "   If it refuses, stop, and migrate with `--split twin`, which gives the code a second connection.";

impl DeployStep {
    /// What follows the actions, under its label.
    pub fn afterwards(&self) -> impl Iterator<Item = (&'static str, &[DeployInstruction])> {
        let parts = [("Check", &self.check), ("If it refuses", &self.fallback), ("To go back", &self.way_back)];
        parts.into_iter().filter(|(_, part)| !part.is_empty()).map(|(label, part)| (label, &part[..]))
    }
}

impl fmt::Display for DeployInstruction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Say(text) | Self::Run(text) => out.write_str(text),
            Self::Deploy { commit, only } if only.is_empty() => write!(out, "Deploy commit `{commit}`."),
            Self::Deploy { commit, only } => write!(out, "Deploy only {} from commit `{commit}`.", in_code(only)),
        }
    }
}

impl fmt::Display for TouchedDags {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        /// Keeps a report within what GitHub takes.
        const LISTED: usize = 40;
        let mut parts: Vec<_> = self.ids.iter().take(LISTED).map(|id| format!("`{id}`")).collect();
        parts.extend((self.ids.len() > LISTED).then(|| format!("{} more", self.ids.len() - LISTED)));
        if !self.unnamed_in.is_empty() {
            parts.push(format!("those in {}, whose ids are made at run time", in_code(&self.unnamed_in)));
        }
        if parts.is_empty() { out.write_str("none was found in these files") } else { out.write_str(&parts.join(", ")) }
    }
}

pub(super) fn in_code(names: &[impl fmt::Display]) -> String {
    some_of(names.iter().map(|name| format!("`{name}`")))
}
