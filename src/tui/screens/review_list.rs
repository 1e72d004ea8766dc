//! Which changes the review lists, and which row is selected.

use std::sync::Arc;

use crossterm::event::{Event, KeyCode};

use super::{Tab, decision_keys};
use crate::migration::{Change, Finding};
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys;
use crate::tui::review_index::ReviewItem;
use crate::tui::state::State;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::panes::Navigation;

#[derive(Default)]
pub struct ReviewList {
    pub filter: Field,
    /// Keys go to the filter.
    pub typing: bool,
    /// The filter is the user's own, and not one that another screen set.
    pub was_typed: bool,
    /// The details show the bridge beside the plain form, in place of the diff.
    pub compares_forms: bool,
    pub rows: Vec<ReviewRow>,
    /// The rows that are no heading.
    pub change_count: usize,
}

/// A change, or the heading of its DAG or file.
#[derive(Clone, Copy)]
pub struct ReviewRow {
    /// Its index in `ReviewIndex::items`.
    item: usize,
    pub is_heading: bool,
}

impl ReviewRow {
    pub fn item(self, scan: &IndexedScan) -> &ReviewItem {
        &scan.index.items[self.item]
    }

    pub fn change(self, scan: &IndexedScan) -> &Change {
        &scan.migration.changes[self.item(scan).change]
    }

    /// The line to show and to edit: one that needs a fix, or else that of the anchor.
    pub fn line(self, scan: &IndexedScan) -> (String, usize) {
        let anchor = self.anchor(scan);
        let fix = scan.migration.fixes_for(anchor).into_iter().next();
        fix.map_or_else(|| (anchor.usage.path.clone(), anchor.usage.line), |fix| (fix.path.to_owned(), fix.line))
    }

    pub fn anchor(self, scan: &IndexedScan) -> &Finding {
        &scan.migration.findings[self.item(scan).anchor]
    }
}

impl ReviewList {
    /// The listed changes, each with its row.
    pub fn items<'a>(&'a self, scan: &'a IndexedScan) -> impl Iterator<Item = (usize, &'a ReviewItem)> + Clone {
        let rows = self.rows.iter().enumerate().filter(|(_, row)| !row.is_heading);
        rows.map(|(index, row)| (index, row.item(scan)))
    }
}

fn selected_row(state: &State) -> Option<ReviewRow> {
    state.review.rows.get(state.panes[Tab::Review as usize].selected).copied()
}

pub fn selected(state: &State) -> Option<(Arc<IndexedScan>, ReviewRow)> {
    state.scan.clone().zip(selected_row(state))
}

pub fn select(state: &mut State, row: usize) {
    state.panes[Tab::Review as usize].selected = row;
}

/// Opens the review on the changes that match `filter`.
pub fn browse(state: &mut State, filter: &str) {
    state.review.filter =
        Field::new("Filter", filter).placeholder("a DAG, a task, a path, safe, review, manual or step:6");
    state.review.was_typed = false;
    rebuild(state, None);
    state.open(Tab::Review);
}

pub fn start_filter(state: &mut State) {
    let filter = state.review.filter.value().to_owned();
    let can_narrow = !filter.is_empty() && (state.review.was_typed || state.review.change_count > 0);
    browse(state, &if can_narrow { filter + " " } else { String::new() });
    (state.review.typing, state.review.was_typed) = (true, true);
}

pub fn type_filter(state: &mut State, event: &Event) {
    match event.as_key_event().map(|key| (key, key.code)) {
        Some((_, KeyCode::Enter | KeyCode::Tab)) => state.review.typing = false,
        Some((_, KeyCode::Esc)) => {
            state.review.typing = false;
            browse(state, "");
        }
        Some((key, KeyCode::Up | KeyCode::Down)) => {
            keys::motion(key).into_iter().for_each(|motion| state.pane_mut().navigate(Navigation::Move(motion)));
        }
        _ => {
            let before = state.review.filter.value().to_owned();
            state.review.filter.edit(event);
            if state.review.filter.value() != before {
                rebuild(state, None);
            }
        }
    }
}

/// Lists the changes again. Given the `earlier` scan, the selection stays on the same one, or as near as it can.
pub fn rebuild(state: &mut State, earlier: Option<&IndexedScan>) {
    let Some(scan) = state.scan.clone() else { return };
    let was = selected_row(state).zip(earlier).map(|(row, earlier)| (row.is_heading, &row.anchor(earlier).key));
    let listed = scan.index.matching(&scan.migration, state.review.filter.value());
    state.review.change_count = listed.len();
    let rows = &mut state.review.rows;
    rows.clear();
    for group in listed.chunk_by(|one, other| scan.index.items[*one].group == scan.index.items[*other].group) {
        rows.push(ReviewRow { item: group[0], is_heading: true });
        rows.extend(group.iter().map(|&item| ReviewRow { item, is_heading: false }));
    }
    let row = match was {
        Some(before) => {
            let same = |now: &ReviewRow| (now.is_heading, &now.anchor(&scan).key) == before;
            rows.iter().position(same).unwrap_or(state.panes[Tab::Review as usize].selected)
        }
        None => decision_keys::next_undecided(state, &scan, 0).unwrap_or(1),
    };
    select(state, row);
}
