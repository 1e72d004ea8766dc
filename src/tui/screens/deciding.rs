//! What the keys that accept and reject do.

use std::sync::Arc;

use super::{Tab, listing, questions};
use crate::migration::{Change, Finding};
use crate::rule;
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::survey::Survey;
use crate::uses::Risk;
use crate::wording::count;

/// Commit and undo, wherever decisions are made.
pub fn commands(state: &State) -> Vec<Command<Act>> {
    let commit = Command::letter('c', Act::Open(Tab::Commit), Tab::Commit.purpose()).hint("commit");
    let undo = Command::letter('u', Act::Do(undo), "undo the last decision").hint("undo");
    let available = [(state.decisions.count(Choice::Accepted) > 0, commit), (state.decisions.can_undo(), undo)];
    available.into_iter().filter_map(|(is_available, command)| is_available.then_some(command)).collect()
}

/// The first row from `start` on, wrapping round, whose change waits for a decision.
pub fn next_undecided(state: &State, survey: &Survey, start: usize) -> Option<usize> {
    let waits = |(_, finding): &(usize, &Finding)| {
        survey.change_of(finding).is_applicable() && state.decisions.of(finding.change).is_none()
    };
    let waiting = state.listing.uses(survey).filter(waits);
    waiting.clone().next()?;
    // The use that leads a change says most about it; an import that goes with it says little.
    let leads = |&(row, finding): &(usize, &Finding)| {
        let (lead, is_import) = (survey.change_of(finding).lead, |it: &Finding| it.usage.rule == rule!("import"));
        match is_import(&survey.migration.findings[lead]) {
            true => !is_import(finding) || survey.change_of(finding).findings.len() == 1,
            false => lead == state.listing.rows[row].finding,
        }
    };
    let later = waiting.clone().filter(|(row, _)| *row >= start);
    later.filter(leads).chain(waiting.clone().filter(leads)).chain(waiting).map(|(row, _)| row).next()
}

fn selection(state: &State) -> Option<(Arc<Survey>, listing::Row)> {
    state.survey.clone().zip(listing::selected(state))
}

/// A no to a guessed DAGs folder most likely means another folder, and not that the change is unwanted.
pub fn reject_or_correct(state: &mut State) {
    let Some((survey, row)) = selection(state) else { return };
    let guess = survey.change_of(&survey.migration.findings[row.finding]).guessed_dags_folder();
    match guess.filter(|_| !row.is_heading) {
        Some(guess) => questions::dags_folder(state, guess),
        None => selected_row(state, Choice::Rejected),
    }
}

pub fn selected_row(state: &mut State, choice: Choice) {
    let Some((survey, row)) = selection(state) else { return };
    if row.is_heading {
        return file(state, choice);
    }
    let (changes, index) = (&survey.migration.changes, survey.migration.findings[row.finding].change);
    let asked = &changes[index].assumptions;
    let mut assumed = state.decisions.assumed(changes);
    assumed.extend(asked.iter().map(|assumption| assumption.id.as_str()));
    // With two questions, a no does not say which of them is wrong.
    let shares_answer = |other: usize, change: &Change| match choice {
        _ if !change.assumptions.iter().any(|its| asked.iter().any(|this| this.id == its.id)) => false,
        Choice::Accepted => {
            state.decisions.of(other).is_none()
                && change.assumptions.iter().all(|its| assumed.contains(its.id.as_str()))
        }
        Choice::Rejected => asked.len() == 1,
    };
    let is_settled =
        |&other: &usize| changes[other].is_applicable() && (other == index || shares_answer(other, &changes[other]));
    let settled: Vec<_> = (0..changes.len()).filter(is_settled).collect();
    let altered = record(state, settled, Some(choice));
    if altered > 1 {
        state.tell(format!("That answer settles {altered} changes. Press `u` to undo."));
    }
    advance(state, &survey);
}

/// Accepts or forgets this change alone.
pub fn toggle(state: &mut State) {
    let Some((survey, row)) = selection(state) else { return };
    let change = survey.migration.findings[row.finding].change;
    record(state, [change], (state.decisions.of(change) != Some(Choice::Accepted)).then_some(Choice::Accepted));
}

pub fn file(state: &mut State, choice: Choice) {
    like_selected(state, choice, |one, other| one.usage.path == other.usage.path);
}

pub fn rule(state: &mut State, choice: Choice) {
    like_selected(state, choice, |one, other| one.usage.rule.id == other.usage.rule.id);
}

fn like_selected(state: &mut State, choice: Choice, alike: fn(&Finding, &Finding) -> bool) {
    let Some((survey, row)) = selection(state) else { return };
    let selected = &survey.migration.findings[row.finding];
    let uses = state.listing.uses(&survey).filter(|(_, finding)| alike(selected, finding));
    let changes = uses.map(|(_, finding)| finding.change).collect();
    many(state, &survey, changes, choice);
}

/// Every listed safe change that was not rejected.
pub fn all_safe(state: &mut State) {
    let Some(survey) = state.survey.clone() else { return };
    let changes = state.listing.uses(&survey).map(|(_, finding)| finding.change);
    let changes = changes.filter(|&change| state.decisions.of(change).is_none()).collect();
    many(state, &survey, changes, Choice::Accepted);
}

/// No question is ever answered in bulk, so a change that asks one is not accepted here.
fn many(state: &mut State, survey: &Survey, mut indices: Vec<usize>, choice: Choice) {
    let changes = &survey.migration.changes;
    indices.sort_unstable();
    indices.dedup();
    indices.retain(|&index| changes[index].is_applicable());
    let (asking, plain): (Vec<_>, Vec<_>) =
        indices.into_iter().partition(|&index| choice == Choice::Accepted && changes[index].risk == Risk::Review);
    let asking = asking.into_iter().filter(|&index| state.decisions.of(index).is_none()).count();
    let altered = record(state, plain, Some(choice));
    let done = match choice {
        Choice::Accepted => format!("Accepted {}.", count(altered, "safe change")),
        Choice::Rejected => format!("Rejected {}.", count(altered, "change")),
    };
    let left = if asking > 0 { format!(" {asking} more will ask you.") } else { String::new() };
    let back = if state.listing.was_typed || state.listing.filter.value().is_empty() {
        ""
    } else {
        ", `Esc` for what is next"
    };
    state.tell(format!("{done}{left} Press `c` to commit{back}."));
    advance(state, survey);
}

pub fn undo(state: &mut State) {
    let Some(survey) = state.survey.clone() else { return };
    let changes = state.decisions.undo();
    state.drafting.outdate();
    let lead = changes.first().map(|&change| survey.migration.changes[change].lead);
    if let Some(row) = state.listing.rows.iter().position(|row| !row.is_heading && Some(row.finding) == lead) {
        listing::select(state, row);
    }
    state.tell(format!("Took back the decision on {}.", count(changes.len(), "change")));
}

fn record(state: &mut State, changes: impl IntoIterator<Item = usize>, choice: Option<Choice>) -> usize {
    state.drafting.outdate();
    state.decisions.decide(changes, choice)
}

fn advance(state: &mut State, survey: &Survey) {
    match next_undecided(state, survey, state.panes[Tab::Review as usize].selected) {
        Some(row) => listing::select(state, row),
        None if state.notice.is_some() => {}
        None if state.listing.filter.value().is_empty() => state.tell("Every change is decided. Press `c` to commit."),
        None => state.tell("These are all decided. Press `c` to commit, `Esc` for what is next."),
    }
}
