//! Which uses the review lists, and in what order.

use crossterm::event::{Event, KeyCode};

use super::Tab;
use crate::migration::Finding;
use crate::tui::keys;
use crate::tui::state::State;
use crate::tui::survey::Survey;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::panes::Navigation;
use crate::uses::Risk;

#[derive(Default)]
pub struct Listing {
    pub filter: Field,
    /// Keys go to the filter.
    pub typing: bool,
    /// The filter is the user's own, and not one that another screen set.
    pub was_typed: bool,
    pub rows: Vec<Row>,
    /// The rows that are no heading.
    pub use_count: usize,
}

/// A use, or the heading of its file.
#[derive(Clone, Copy)]
pub struct Row {
    pub finding: usize,
    pub is_heading: bool,
}

impl Listing {
    /// The listed uses, each with its row.
    pub fn uses<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = (usize, &'a Finding)> + Clone {
        let rows = self.rows.iter().enumerate().filter(|(_, row)| !row.is_heading);
        rows.map(|(index, row)| (index, &survey.migration.findings[row.finding]))
    }
}

pub fn selected(state: &State) -> Option<Row> {
    state.listing.rows.get(state.panes[Tab::Review as usize].selected).copied()
}

pub fn select(state: &mut State, row: usize) {
    state.panes[Tab::Review as usize].selected = row;
}

/// Opens the review on the uses that match `filter`.
pub fn browse(state: &mut State, filter: &str) {
    state.listing.filter =
        Field::new("Filter", filter).placeholder("a path, a DAG, a rule, safe, review, manual or step:6");
    state.listing.was_typed = false;
    rebuild(state, None);
    state.open(Tab::Review);
}

pub fn start_filter(state: &mut State) {
    let filter = state.listing.filter.value().to_owned();
    browse(state, &if filter.is_empty() { filter } else { filter + " " });
    (state.listing.typing, state.listing.was_typed) = (true, true);
}

pub fn type_filter(state: &mut State, event: &Event) {
    match event.as_key_event().map(|key| (key, key.code)) {
        Some((_, KeyCode::Enter | KeyCode::Tab)) => state.listing.typing = false,
        Some((_, KeyCode::Esc)) => {
            state.listing.typing = false;
            browse(state, "");
        }
        Some((key, KeyCode::Up | KeyCode::Down)) => {
            keys::motion(key).into_iter().for_each(|motion| state.pane_mut().navigate(Navigation::Move(motion)));
        }
        _ => {
            let before = state.listing.filter.value().to_owned();
            state.listing.filter.edit(event);
            if state.listing.filter.value() != before {
                rebuild(state, None);
            }
        }
    }
}

/// Lists the uses again. Given the `earlier` scan, the selection stays on the same use, or as near as it can.
pub fn rebuild(state: &mut State, earlier: Option<&Survey>) {
    let Some(survey) = state.survey.clone() else { return };
    let was = selected(state).zip(earlier).map(|(row, earlier)| (row, &earlier.migration.findings[row.finding]));
    let findings = &survey.migration.findings;
    let listed = survey.index.matching(state.listing.filter.value());
    state.listing.use_count = listed.len();
    let rows = &mut state.listing.rows;
    rows.clear();
    for in_file in listed.chunk_by(|one, other| one.file == other.file) {
        rows.push(Row { finding: in_file[0].finding, is_heading: true });
        rows.extend(in_file.iter().map(|entry| Row { finding: entry.finding, is_heading: false }));
    }
    let row = match was {
        Some((row, before)) => {
            let same = |now: &Row| now.is_heading == row.is_heading && findings[now.finding].key == before.key;
            rows.iter().position(same).unwrap_or(state.panes[Tab::Review as usize].selected)
        }
        None => {
            let is_cause = |(_, finding): &(usize, &Finding)| finding.usage.verdict.risk() == Risk::Manual;
            let first_cause = || Some(state.listing.uses(&survey).find(is_cause)?.0);
            super::deciding::next_undecided(state, &survey, 0).or_else(first_cause).unwrap_or(1)
        }
    };
    select(state, row);
}
