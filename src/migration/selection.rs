//! What the user has asked to apply.

use std::collections::BTreeSet;

use super::{Change, Key, Migration};

/// What to do when only some uses of a connection can move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Split {
    /// None of them moves
    #[default]
    Hold,
    /// Those that move get a new connection id
    Twin,
    /// Those that move keep the id; for a branch that is not deployed yet
    Keep,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum CommitPer {
    #[default]
    Step,
    Change,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub changes: BTreeSet<Key>,
    /// Ids of accepted assumptions. A selected change is held until all of its own are here.
    pub assumptions: BTreeSet<String>,
    pub split: Split,
    pub commit_per: CommitPer,
    /// The assumptions were accepted all at once, which `clickshift.toml` records.
    pub is_blanket: bool,
}

impl Selection {
    /// Selects `change` and accepts what it assumes.
    pub fn accept(&mut self, change: &Change) {
        self.changes.insert(change.key.clone());
        self.assumptions.extend(change.assumptions.iter().map(|assumption| assumption.id.clone()));
    }
}

/// Picks whole changes. The default picks the safe ones.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Accept every assumption.
    pub review: bool,
    pub assumptions: BTreeSet<String>,
    /// Only changes with a use in this step.
    pub step: Option<u8>,
    /// Only changes with a use in a file that matches.
    pub only: Option<globset::GlobSet>,
}

impl Migration {
    pub fn select(&self, filter: &Filter) -> Selection {
        let is_picked = |change: &&Change| {
            let findings = || self.findings_of(change);
            change.is_applicable()
                && (filter.review || change.assumptions.iter().all(|it| filter.assumptions.contains(&it.id)))
                && filter.step.is_none_or(|step| findings().any(|finding| finding.step == step))
                && filter.only.as_ref().is_none_or(|only| findings().any(|finding| only.is_match(&finding.usage.path)))
        };
        let mut selection = Selection { is_blanket: filter.review, ..Selection::default() };
        self.changes.iter().filter(is_picked).for_each(|change| selection.accept(change));
        selection
    }
}

/// Patterns as in `.gitignore`: one without a slash matches at any depth, and a folder stands for all that it holds.
pub fn globs(patterns: &[String]) -> anyhow::Result<globset::GlobSet> {
    let mut set = globset::GlobSetBuilder::new();
    for pattern in patterns {
        let depth = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        for inside in ["", "/**"] {
            set.add(globset::GlobBuilder::new(&format!("{depth}{pattern}{inside}")).literal_separator(true).build()?);
        }
    }
    Ok(set.build()?)
}
