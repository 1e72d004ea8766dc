//! The last screen: what is left, and what to deploy in which order.

use ratatui::text::Line;

use super::{Detail, Screen, checklist, read_command, verdict_counts};
use crate::migration;
use crate::tui::commands::Act;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;

pub struct Summary;

const SECTIONS: [&str; 2] = ["What is left", "Deploy order"];

impl Screen for Summary {
    fn commands(&self, _: &State) -> Vec<Command<Act>> {
        vec![read_command()]
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        checklist::Checklist.banner(state, prose);
    }

    fn title(&self, _: &State) -> String {
        "Summary".to_owned()
    }

    fn rows(&self, _: &State) -> usize {
        SECTIONS.len()
    }

    fn row(&self, _: &State, index: usize, _: usize) -> Line<'static> {
        span(SECTIONS[index], theme::PLAIN).into()
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let (mut prose, section) = (Prose::default(), selected.unwrap_or(0));
        if section == 0 {
            let steps = state.survey.iter().flat_map(|survey| &survey.migration.steps);
            for step in steps.filter(|step| step.state != migration::State::Done) {
                prose.spans(span(step.title, theme::STRONG), verdict_counts(step.counts));
            }
        } else {
            super::bullets(&mut prose, state.deploy.iter().cloned());
        }
        Detail { title: SECTIONS[section].to_owned(), prose, ..Detail::default() }
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(20)
    }
}
