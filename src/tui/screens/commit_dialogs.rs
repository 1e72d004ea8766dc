//! What is asked on the way to a commit: the DAGs folder, the Airflow version, a split connection, and the branch.

use std::sync::Arc;

use super::drafting::{DraftPlan, apply};
use super::{decision_keys, review_list};
use crate::dependencies::{MINIMUM_AIRFLOW, ReleaseNumber};
use crate::git;
use crate::migration::{self, CONFIG_FILE, Destination, OWN_EDITS_SUBJECT, Split, Step};
use crate::tui::decisions::Choice;
use crate::tui::dialog::Dialog;
use crate::tui::state::State;
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// Branches that are usually deployed as they are, so a new one is offered first.
const TRUNKS: [&str; 7] = ["main", "master", "develop", "dev", "trunk", "prod", "production"];

/// Asks the first question that the commits depend on. False if there is none.
pub fn ask_what_is_open(state: &mut State) -> bool {
    let Some(draft) = state.drafting.current() else { return false };
    if draft.scan.migration.refusal().is_some() {
        airflow_version(state);
    } else if state.drafting.split.is_none() && !draft.plan.divisions.is_empty() {
        split(state);
    }
    state.dialog.is_some()
}

pub fn airflow_version(state: &mut State) {
    let mut prose = Prose::default();
    let notes = state.scan.as_ref().map_or(&[][..], |scan| &scan.migration.step(Step::INSTALL).notes);
    super::bullets(&mut prose, notes.iter().cloned());
    prose.gap().say("Name the version that the migrated code will run on. clickshift leaves your Airflow pin alone, and the deploy order will say if an upgrade comes first.");
    let field = Field::new("Airflow", &state.options.airflow.clone().unwrap_or(MINIMUM_AIRFLOW.to_string()));
    state.dialog = Some(Dialog::new("Which Airflow will run this?", &prose).form([field], "go on", |state, fields| {
        let version: ReleaseNumber = fields[0].value().parse()?;
        anyhow::ensure!(
            version >= MINIMUM_AIRFLOW,
            "{version} is too old: the provider needs {MINIMUM_AIRFLOW} or later."
        );
        state.options.airflow = Some(fields[0].value().to_owned());
        state.drafting.has_asked = false;
        state.drafting.outdate();
        state.rescan();
        Ok(())
    }));
}

pub fn dags_folder(state: &mut State, guess: &str) {
    let guess = guess.to_owned();
    let dialog = Dialog::new("No to what?", &Prose::default())
        .choice('f', "The folder is wrong: name the right one", move |state| name_dags_folder(state, &guess))
        .choice('r', "Reject the change", |state| decision_keys::selected_row(state, Choice::Rejected));
    state.dialog = Some(dialog);
}

fn name_dags_folder(state: &mut State, guess: &str) {
    let mut prose = Prose::default();
    prose.say(&format!("Give it from the top of the repository. It is kept as `dags_folder` in `{CONFIG_FILE}`."));
    let dialog = Dialog::new("Where does Airflow import from?", &prose);
    state.dialog = Some(dialog.form([Field::new("Folder", guess)], "save", |state, fields| {
        let folder = fields[0].value().to_owned();
        state.save(move |migration| migration.set_dags_folder(&folder));
        Ok(())
    }));
}

pub fn split(state: &mut State) {
    let Some(draft) = state.drafting.current() else { return };
    let mut prose = Prose::default();
    super::bullets(&mut prose, draft.scan.migration.explain_divisions(&draft.plan.divisions).into_iter());
    let answer = |split| {
        move |state: &mut State| {
            state.drafting.split = Some(split);
            state.drafting.outdate();
        }
    };
    let dialog = Dialog::new("Some code stays on the plugin", &prose)
        .choice('h', "Wait until that code can move too", answer(Split::Hold))
        .choice('t', "Move now, under a second connection id; safe to deploy", answer(Split::Twin))
        .choice('s', "Move now, under the same id; do not deploy until all has moved", answer(Split::Keep))
        .choice('r', "Review the others first", |state| review_list::browse(state, ""));
    state.dialog = Some(dialog);
}

pub fn commit(state: &mut State) {
    if ask_what_is_open(state) {
        return;
    }
    state.drafting.commits_own_edits = false;
    match state.drafting.current().map(|draft| draft.own_edits.clone()) {
        Some(paths) if !paths.is_empty() => own_edits(state, &paths),
        _ => destination(state),
    }
}

fn own_edits(state: &mut State, paths: &[String]) {
    let mut prose = Prose::default();
    super::bullets(&mut prose, paths.iter().cloned());
    prose.gap().say(&format!("Their commit would be called “{OWN_EDITS_SUBJECT}”, and `undo` would leave it."));
    let mut choices = [
        ('l', "Leave these files out, and what depends on them", false),
        ('c', "Commit my edits first, in a commit of their own", true),
    ];
    // Enter commits only what was edited from here, never other work in progress.
    if paths.iter().all(|path| state.edited.contains(path)) {
        choices.reverse();
    }
    let dialog = Dialog::new("You have uncommitted edits", &prose);
    state.dialog = Some(choices.into_iter().fold(dialog, |dialog, (key, label, commits)| {
        dialog.choice(key, label, move |state| {
            state.drafting.commits_own_edits = commits;
            destination(state);
        })
    }));
}

fn destination(state: &mut State) {
    let (Some(draft), Some(history)) = (state.drafting.current(), &state.history) else { return };
    let to = |destination: Destination| {
        let draft = draft.clone();
        move |state: &mut State| apply(state, draft.clone(), destination.clone())
    };
    let files_only = "Write the files, and commit nothing";
    if let Some(obstacle) = &history.obstacle {
        let dialog = Dialog::new("No commit can be made", Prose::default().say(obstacle));
        state.dialog = Some(dialog.choice('x', "Go back", |_| {}).choice('w', files_only, to(Destination::Files)));
        return;
    }
    let mut prose = Prose::default();
    prose.say("Nothing is pushed, and `u` in the history takes a commit back.");
    if draft.scan.migration.step(Step::REACH).state != migration::StepState::Done {
        prose.styled(
            "Not every connection has passed its live test. Run it on screen `3` before you deploy.",
            theme::CAUTION,
        );
    }
    let mut dialog = Dialog::new(
        format!(
            "Make {}{}",
            count(draft.plan.commits.len(), "commit"),
            if state.drafting.commits_own_edits { ", after that of your edits" } else { "" }
        ),
        &prose,
    );
    let is_trunk = history.branch.as_deref().is_none_or(|branch| TRUNKS.contains(&branch));
    let offers_branch = is_trunk && history.commits.is_empty();
    if offers_branch {
        dialog = dialog.choice(
            'b',
            format!("On a new branch, {}", git::BRANCH),
            to(Destination::NewBranch(git::BRANCH.to_owned())),
        );
    }
    let here = format!("Here, on {}", history.branch.as_deref().unwrap_or("the detached HEAD"));
    let named = draft.clone();
    dialog = dialog.choice('h', here, to(Destination::CurrentBranch));
    dialog = dialog.choice('n', "On a new branch that you name", move |state| name_branch(state, named.clone()));
    state.dialog = Some(dialog.choice('w', files_only, to(Destination::Files)));
}

fn name_branch(state: &mut State, draft: Arc<DraftPlan>) {
    let dialog = Dialog::new("New branch", &Prose::default());
    state.dialog = Some(dialog.form([Field::new("Name", "")], "commit", move |state, fields| {
        anyhow::ensure!(!fields[0].value().is_empty(), "The branch needs a name.");
        apply(state, draft.clone(), Destination::NewBranch(fields[0].value().to_owned()));
        Ok(())
    }));
}
