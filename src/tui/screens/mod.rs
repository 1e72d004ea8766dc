//! The screens, in the order of the work. Each is a banner, a list and the details of the selected row.

pub mod change_details;
pub mod checklist;
mod commit;
mod commit_dialogs;
pub mod connection_tests;
pub mod connections;
mod decision_keys;
mod dismissing;
pub mod drafting;
pub mod history;
pub mod next_steps;
pub mod question_places;
pub mod questions;
pub mod rehearsal;
pub mod review;
pub mod review_list;
pub mod summary;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::commands::Act;
use super::keys::Command;
use super::state::State;
use super::subject::Subject;
use super::text::span;
use super::theme;
use super::widgets::prose::Prose;
use crate::migration::Counts;
use crate::uses::Risk;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Checklist,
    Review,
    Connections,
    Commit,
    History,
    Summary,
    /// It has no number, and opens from the checklist or the review.
    Questions,
}

impl Tab {
    pub const COUNT: usize = Self::NUMBERED.len() + 1;
    pub const NUMBERED: [Self; 6] =
        [Self::Checklist, Self::Review, Self::Connections, Self::Commit, Self::History, Self::Summary];

    fn about(self) -> (&'static str, &'static str, &'static dyn Screen) {
        match self {
            Self::Checklist => ("Checklist", "the twelve steps, and what to do next", &checklist::Checklist),
            Self::Review => ("Review", "every change, by DAG, with its diff", &review::Review),
            Self::Connections => ("Connections", "the connections, and their live test", &connections::Connections),
            Self::Commit => ("Commit", "see what you accepted, and commit it", &commit::Commit),
            Self::History => ("History", "the commits so far", &history::History),
            Self::Summary => ("Summary", "what is left, the deploy order and the report", &summary::Summary),
            Self::Questions => ("Questions", "what would make more code plain", &questions::Questions),
        }
    }

    pub fn name(self) -> &'static str {
        self.about().0
    }

    pub fn purpose(self) -> &'static str {
        self.about().1
    }

    pub fn screen(self) -> &'static dyn Screen {
        self.about().2
    }

    pub fn key(self) -> char {
        char::from(b'1' + self as u8)
    }
}

/// What the reader shows.
#[derive(Default)]
pub struct Detail {
    pub title: String,
    pub prose: Prose,
    /// Follows the prose when it is ready.
    pub subject: Option<Subject>,
    /// The file and line to scroll to.
    pub start_at: Option<(String, usize)>,
}

pub trait Screen {
    /// Asked only once there is a scan.
    fn commands(&self, state: &State) -> Vec<Command<Act>>;
    fn banner(&self, state: &State, prose: &mut Prose);
    fn title(&self, state: &State) -> String;
    fn rows(&self, state: &State) -> usize;
    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static>;
    /// `selected` is `None` when the list is empty.
    fn detail(&self, state: &State, selected: Option<usize>) -> Detail;

    /// The width of a list that is narrow enough to stay beside its details on a small terminal.
    fn narrow_list(&self) -> Option<u16> {
        None
    }

    /// The columns that would show every row whole. A wide terminal gives the list that many, up to a share.
    fn widest_row(&self, _: &State) -> u16 {
        40
    }
}

/// A commit's subject, with its id and its number of files.
const WIDEST_SUBJECT: u16 = 76;

/// So many entries of a long list are spelled out in the details. The review has them all.
const MOST_LISTED: usize = 40;

fn bullets(prose: &mut Prose, entries: impl ExactSizeIterator<Item = String>) {
    let more = entries.len().saturating_sub(MOST_LISTED);
    entries.take(MOST_LISTED).for_each(|entry| _ = prose.bullet(&entry));
    if more > 0 {
        prose.styled(&format!("and {more} more"), theme::QUIET);
    }
}

fn verdict_style(risk: Risk) -> Style {
    match risk {
        Risk::Safe => theme::GOOD,
        Risk::Review => theme::CAUTION,
        Risk::Manual => theme::BAD,
    }
}

/// `3 safe  1 manual`
fn verdict_counts(counts: Counts) -> Vec<Span<'static>> {
    let all = [(counts.safe, Risk::Safe), (counts.review, Risk::Review), (counts.manual, Risk::Manual)];
    let spelled = |(count, risk): (usize, Risk)| span(format!("  {count} {}", risk.name()), verdict_style(risk));
    all.into_iter().filter(|(count, _)| *count > 0).map(spelled).collect()
}

/// Enter, where a row has nothing to open but its details.
fn read_command() -> Command<Act> {
    let read = Act::Do(|state| state.pane_mut().reading = true);
    Command::new([crossterm::event::KeyCode::Enter], read, "move into the details")
}
