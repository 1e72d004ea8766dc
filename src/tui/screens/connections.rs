//! The connections that plugin code uses.

use ratatui::text::Line;

use super::{Detail, Screen, read_command};
use crate::migration::Connection;
use crate::tui::commands::Act;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::text::{count, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;

pub struct Connections;

fn connections(state: &State) -> &[Connection] {
    state.survey.as_ref().map_or(&[], |survey| &survey.migration.connections)
}

impl Screen for Connections {
    fn commands(&self, _: &State) -> Vec<Command<Act>> {
        vec![read_command()]
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        prose.styled(&count(connections(state).len(), "connection"), theme::STRONG);
    }

    fn title(&self, _: &State) -> String {
        "Connections".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        connections(state).len()
    }

    fn row(&self, state: &State, index: usize, _: usize) -> Line<'static> {
        span(&connections(state)[index].id, theme::PLAIN).into()
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut prose = Prose::default();
        if let Some((survey, index)) = state.survey.as_ref().zip(selected) {
            let migration = &survey.migration;
            let place = |&change: &usize| migration.findings[migration.changes[change].lead].place();
            super::bullets(prose.heading("Used by"), connections(state)[index].users.iter().map(place));
        }
        Detail { title: "Details".to_owned(), prose, ..Detail::default() }
    }
}
