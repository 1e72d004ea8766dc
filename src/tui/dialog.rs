//! A box over the screen that tells something, offers choices or holds a form.

use std::rc::Rc;

use anyhow::Result;
use crossterm::event::{Event, KeyCode, MouseButton, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::keys::{self, Motion};
use super::state::State;
use super::text::span;
use super::theme;
use super::widgets::draw_lines;
use super::widgets::form::{Field, FieldSet};
use super::widgets::panes::{selectable, titled_box, with_position};
use super::widgets::prose::Prose;
use super::widgets::reader::Reader;

const WIDEST: u16 = 92;

type OnChoice = Rc<dyn Fn(&mut State)>;
type Submit = Rc<dyn Fn(&mut State, &[Field]) -> Result<()>>;

#[derive(Default)]
pub struct Dialog {
    pub title: String,
    prose: Prose,
    choices: Vec<(char, String, OnChoice)>,
    chosen: usize,
    form: FieldSet,
    /// What Enter is called, and what it does. An error keeps the form open.
    submit: Option<(&'static str, Submit)>,
    complaint: Option<String>,
    reader: Reader,
    outline: Rect,
    text_area: Rect,
    input_area: Rect,
}

impl Dialog {
    pub fn new(title: impl Into<String>, prose: &Prose) -> Self {
        Self { title: title.into(), prose: prose.clone(), ..Self::default() }
    }

    /// The first choice is the one that Enter takes.
    pub fn choice(mut self, key: char, label: impl Into<String>, answer: impl Fn(&mut State) + 'static) -> Self {
        self.choices.push((key, label.into(), Rc::new(answer)));
        self
    }

    pub fn form(
        mut self,
        fields: impl Into<Vec<Field>>,
        verb: &'static str,
        submit: impl Fn(&mut State, &[Field]) -> Result<()> + 'static,
    ) -> Self {
        self.form.fields = fields.into();
        self.submit = Some((verb, Rc::new(submit)));
        self
    }

    /// Takes an event, and puts itself back in `state` unless the event closes it.
    pub fn take(mut self, event: &Event, state: &mut State) {
        let pressed = event.as_key_event();
        let code = pressed.map(|key| key.code);
        if code == Some(KeyCode::Esc) {
            return;
        }
        let turns_page = matches!(code, Some(KeyCode::PageUp | KeyCode::PageDown));
        if let Some((_, submit)) = self.submit.as_ref().filter(|_| !turns_page) {
            if code != Some(KeyCode::Enter) {
                self.form.edit(event);
            } else if let Err(error) = submit(state, &self.form.fields) {
                self.complaint = Some(format!("{error:#}"));
            } else {
                return;
            }
        } else if let Some((_, _, answer)) = self.picked(event).and_then(|index| self.choices.get(index)) {
            return answer(state);
        } else if self.choices.is_empty() && matches!(code, Some(KeyCode::Enter | KeyCode::Char('q' | '?'))) {
            return;
        } else if let Some(motion) = pressed.and_then(keys::motion) {
            match motion {
                Motion::Up | Motion::Down if !self.choices.is_empty() => {
                    self.chosen = motion.destination(self.chosen, 1, self.choices.len() - 1);
                }
                _ => self.reader.scroll(motion),
            }
        }
        match event.as_mouse_event().map(|mouse| mouse.kind) {
            Some(MouseEventKind::ScrollUp) => self.reader.scroll(Motion::Up),
            Some(MouseEventKind::ScrollDown) => self.reader.scroll(Motion::Down),
            _ => {}
        }
        state.dialog = Some(self);
    }

    fn picked(&self, event: &Event) -> Option<usize> {
        match event {
            Event::Key(key) if key.code == KeyCode::Enter => Some(self.chosen),
            Event::Key(key) if key.modifiers.is_empty() => {
                self.choices.iter().position(|(letter, ..)| key.code == KeyCode::Char(*letter))
            }
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Down(MouseButton::Left) => {
                let at = Position::new(mouse.column, mouse.row);
                self.input_area.contains(at).then(|| usize::from(at.y - self.input_area.y))
            }
            _ => None,
        }
    }

    pub fn arrange(&mut self, screen: Rect) {
        // A sliver of the screen on each side would only be noise.
        let width = if screen.width < WIDEST + 12 { screen.width } else { WIDEST };
        let mut prose = self.prose.clone();
        if let Some(complaint) = &self.complaint {
            prose = Prose::default();
            prose.hanging(span("✗ ", theme::BAD), complaint, theme::BAD);
        }
        let text = prose.lines(width.saturating_sub(4).into()).len().min(screen.height.into()) as u16;
        let inputs = (self.choices.len() + self.form.fields.len()) as u16;
        let gap = u16::from(text > 0 && inputs > 0);
        self.outline = screen.centered(Constraint::Length(width), Constraint::Length(text + gap + inputs + 2));
        let parts = Layout::vertical([Constraint::Fill(1), Constraint::Length(inputs)]).spacing(gap);
        [self.text_area, self.input_area] = self.outline.inner(Margin::new(2, 1)).layout(&parts);
        self.reader.show(prose, self.text_area.as_size());
    }

    /// The keys that it answers, for the footer.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let mut hints = match &self.submit {
            Some((verb, _)) if self.form.fields.len() > 1 => {
                vec![("Enter", *verb), ("Tab", "next field"), ("Esc", "cancel")]
            }
            Some((verb, _)) => vec![("Enter", *verb), ("Esc", "cancel")],
            None if self.choices.is_empty() => vec![("Esc", "close")],
            None => vec![("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel")],
        };
        hints.extend((self.reader.hidden() != (0, 0)).then_some(("PgDn", "read on")));
        hints
    }

    pub fn draw(&self, frame: &mut Frame) {
        // A column more on each side, so that no wide character is cut in half by the border.
        frame.render_widget(Clear, self.outline.outer(Margin::new(1, 0)).intersection(frame.area()));
        frame.render_widget(with_position(titled_box(&self.title, true), &self.reader, ""), self.outline);
        draw_lines(frame, self.text_area, self.reader.lines());
        self.form.draw(frame, self.input_area);
        let choice = |(index, (key, label, _)): (usize, &(char, String, OnChoice))| {
            selectable(
                Line::from_iter([span(format!(" {key}  "), theme::KEY), span(label, theme::PLAIN)]),
                index == self.chosen,
            )
        };
        draw_lines(frame, self.input_area, self.choices.iter().enumerate().map(choice));
    }
}
