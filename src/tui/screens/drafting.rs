//! Keeps a plan for the accepted changes up to date, and carries it out.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Tab, commit_dialogs};
use crate::migration::{self, Applied, CommitPer, Destination, Plan, Selection, Split};
use crate::tui::decisions::Choice;
use crate::tui::dialog::Dialog;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::jobs::Job;
use crate::tui::state::State;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// A plan, with the scan that its indices refer to.
pub struct DraftPlan {
    pub scan: Arc<IndexedScan>,
    pub plan: Plan,
    /// Files of the plan, or edited from here, in which the user has uncommitted work.
    pub own_edits: Vec<String>,
}

pub struct Revision {
    pub original: String,
    pub shown: String,
}

#[derive(Default)]
pub struct Drafting {
    /// `None` until the user has answered.
    pub split: Option<Split>,
    pub commit_per: CommitPer,
    /// The user's wording, by the message that it replaces, so that it outlasts a new plan.
    messages: FxHashMap<String, String>,
    pub draft: Option<Result<Arc<DraftPlan>, String>>,
    /// Goes up with each decision and each scan.
    pub ticket: u64,
    is_requested: bool,
    is_current: bool,
    pub has_asked: bool,
    pub commits_own_edits: bool,
}

impl Drafting {
    pub fn outdate(&mut self) {
        self.ticket += 1;
        (self.is_requested, self.is_current) = (false, false);
    }

    /// Forgets a plan for earlier decisions, and that questions were asked.
    pub fn arrive(&mut self) {
        self.draft.take_if(|_| !self.is_current);
        self.has_asked = false;
    }

    pub fn draft(&self) -> Option<&Arc<DraftPlan>> {
        self.draft.as_ref()?.as_ref().ok()
    }

    pub fn current(&self) -> Option<&Arc<DraftPlan>> {
        self.draft().filter(|_| self.is_current)
    }

    pub fn message<'a>(&'a self, commit: &'a migration::PlannedCommit) -> &'a str {
        self.messages.get(&commit.message).unwrap_or(&commit.message)
    }
}

pub fn plan_if_outdated(state: &mut State) {
    let Some(scan) = state.scan.clone().filter(|_| !state.drafting.is_requested && !state.is_scanning()) else {
        return;
    };
    let drafting = &mut state.drafting;
    drafting.is_requested = true;
    let (split, commit_per) = (drafting.split.unwrap_or_default(), drafting.commit_per);
    let selection = Selection { split, commit_per, ..state.decisions.selection(&scan.migration.changes) };
    state.run(Job::Plan { ticket: state.drafting.ticket, scan, selection, edited: state.edited.clone() });
}

pub fn planned(state: &mut State, ticket: u64, draft: Result<Arc<DraftPlan>>) {
    if ticket != state.drafting.ticket {
        return;
    }
    state.drafting.draft = Some(draft.map_err(|error| format!("{error:#}")));
    state.drafting.is_current = true;
}

/// Asks once for each visit to the screen, so that Esc leaves the commits to be read.
pub fn ask_on_arrival(state: &mut State) {
    let is_ready = state.drafting.is_current && state.dialog.is_none() && state.decisions.count(Choice::Accepted) > 0;
    if is_ready && !std::mem::replace(&mut state.drafting.has_asked, true) {
        commit_dialogs::ask_what_is_open(state);
    }
}

pub fn apply(state: &mut State, draft: Arc<DraftPlan>, to: Destination) {
    let mut plan = draft.plan.clone();
    for commit in &mut plan.commits {
        commit.message = state.drafting.message(commit).to_owned();
    }
    state.writing = Some("Writing…".to_owned());
    let own_edits = if state.drafting.commits_own_edits { draft.own_edits.clone() } else { Vec::new() };
    state.run(Job::Apply { draft, plan, own_edits, to });
}

pub fn applied(state: &mut State, applied: Result<Applied>) {
    state.finish_writing();
    let applied = match applied {
        Ok(applied) => applied,
        Err(error) => return state.fail("Nothing was committed", &error),
    };
    let commits = &applied.plan.commits;
    if !commits.is_empty() {
        state.drafting.draft = None;
        let made = applied.ids.iter().filter(|id| !id.is_empty()).count();
        state.open(if made == 0 { Tab::Summary } else { Tab::History });
        state.pane_mut().selected = 0;
        state.tell(match made {
            0 => "The files are written, and nothing is committed.".to_owned(),
            _ => format!("Made {}. Press `Esc` for what is next: a rehearsal, then the deploy.", count(made, "commit")),
        });
        state.uncommitted_deploy = (made == 0).then(|| applied.run_book.clone());
    }
    let mut prose = Prose::default();
    super::bullets(&mut prose, [&applied.failures[..], &applied.notices].concat().into_iter());
    if !applied.failures.is_empty() {
        prose.gap().say("What was left out is still accepted. Put the cause right, then commit again.");
        state.dialog = Some(Dialog::new(
            if commits.is_empty() { "Nothing was committed" } else { "Not everything was committed" },
            &prose,
        ));
    } else if !applied.notices.is_empty() {
        state.dialog = Some(Dialog::new("Good to know", &prose));
    }
}

pub fn revised(state: &mut State, original: String, revised: Result<String>) {
    match revised.as_deref().map(str::trim) {
        Ok("") => state.warn("The message was empty, so it stays as it was."),
        Ok(message) => _ = state.drafting.messages.insert(original, message.to_owned()),
        Err(error) => state.fail("The message stays as it was", error),
    }
}
