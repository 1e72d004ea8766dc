//! What the keys that accept and reject do.

use super::{Tab, commit_dialogs, review_list};
use crate::migration::Change;
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys::Command;
use crate::tui::review_index::ReviewItem;
use crate::tui::state::State;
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
pub fn next_undecided(state: &State, scan: &IndexedScan, start: usize) -> Option<usize> {
    let waits = |(_, item): &(usize, &ReviewItem)| {
        scan.migration.changes[item.change].is_applicable() && state.decisions.of(item.change).is_none()
    };
    let waiting = state.review.items(scan).filter(waits).map(|(row, _)| row);
    waiting.clone().find(|row| *row >= start).or_else(|| waiting.clone().next())
}

pub fn has_undecided_safe(state: &State, scan: &IndexedScan, mut among: impl Iterator<Item = usize>) -> bool {
    among.any(|index| {
        let change = &scan.migration.changes[index];
        change.risk == Risk::Safe && change.is_applicable() && state.decisions.of(index).is_none()
    })
}

/// A no to a guessed DAGs folder most likely means another folder, and not that the change is unwanted.
pub fn reject_or_correct(state: &mut State) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    let guess = row.change(&scan).guessed_dags_folder();
    match guess.filter(|_| !row.is_heading) {
        Some(guess) => commit_dialogs::dags_folder(state, guess),
        None => selected_row(state, Choice::Rejected),
    }
}

pub fn selected_row(state: &mut State, choice: Choice) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    if row.is_heading {
        return group(state, choice);
    }
    let (changes, index) = (&scan.migration.changes, row.item(&scan).change);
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
    advance(state, &scan);
}

/// Accepts or forgets this change alone.
pub fn toggle(state: &mut State) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    let change = row.item(&scan).change;
    record(state, [change], (state.decisions.of(change) != Some(Choice::Accepted)).then_some(Choice::Accepted));
}

/// The changes under the same heading: a DAG, or a file that declares none.
pub fn group(state: &mut State, choice: Choice) {
    like_selected(state, choice, |_, one, other| one.group == other.group);
}

pub fn rule(state: &mut State, choice: Choice) {
    like_selected(state, choice, |scan, one, other| {
        scan.migration.findings[one.anchor].usage.rule == scan.migration.findings[other.anchor].usage.rule
    });
}

fn like_selected(state: &mut State, choice: Choice, alike: fn(&IndexedScan, &ReviewItem, &ReviewItem) -> bool) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    let items = state.review.items(&scan).filter(|(_, item)| alike(&scan, row.item(&scan), item));
    many(state, &scan, items.map(|(_, item)| item.change).collect(), choice);
}

/// Every listed safe change that was not rejected.
pub fn all_safe(state: &mut State) {
    let Some(scan) = state.scan.clone() else { return };
    let changes = state.review.items(&scan).map(|(_, item)| item.change);
    many(state, &scan, changes.filter(|&change| state.decisions.of(change).is_none()).collect(), Choice::Accepted);
}

/// No question is ever answered in bulk, so a change that asks one is not accepted here.
fn many(state: &mut State, scan: &IndexedScan, mut indices: Vec<usize>, choice: Choice) {
    let changes = &scan.migration.changes;
    indices.retain(|&index| changes[index].is_applicable());
    let (asking, plain): (Vec<_>, Vec<_>) =
        indices.into_iter().partition(|&index| choice == Choice::Accepted && changes[index].risk == Risk::Review);
    let asking = asking.into_iter().filter(|&index| state.decisions.of(index).is_none()).count();
    let waiting = plain.iter().filter(|index| state.live.prospects.waiting.contains_key(index)).count();
    let altered = record(state, plain, Some(choice));
    let done = match choice {
        Choice::Accepted if waiting > 0 => {
            format!("Accepted {}; {waiting} must wait for other code.", count(altered, "safe change"))
        }
        Choice::Accepted => format!("Accepted {}.", count(altered, "safe change")),
        Choice::Rejected => format!("Rejected {}.", count(altered, "change")),
    };
    let left = if asking > 0 { format!(" {asking} more will ask you.") } else { String::new() };
    let back =
        if state.review.was_typed || state.review.filter.value().is_empty() { "" } else { ", `Esc` for what is next" };
    state.tell(format!("{done}{left} Press `c` to commit{back}."));
    advance(state, scan);
}

pub fn undo(state: &mut State) {
    let Some(scan) = state.scan.clone() else { return };
    let changes = state.decisions.undo();
    state.drafting.outdate();
    let listed = state.review.items(&scan).find(|(_, item)| changes.first() == Some(&item.change));
    if let Some((row, _)) = listed {
        review_list::select(state, row);
    }
    state.tell(format!("Took back the decision on {}.", count(changes.len(), "change")));
}

fn record(state: &mut State, changes: impl IntoIterator<Item = usize>, choice: Option<Choice>) -> usize {
    state.drafting.outdate();
    state.decisions.decide(changes, choice)
}

fn advance(state: &mut State, scan: &IndexedScan) {
    match next_undecided(state, scan, state.panes[Tab::Review as usize].selected) {
        Some(row) => review_list::select(state, row),
        None if state.notice.is_some() => {}
        None if state.review.filter.value().is_empty() => state.tell("Every change is decided. Press `c` to commit."),
        None => state.tell("These are all decided. Press `c` to commit, `Esc` for what is next."),
    }
}
