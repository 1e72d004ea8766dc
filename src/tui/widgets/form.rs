//! Lines of text that the user types.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};
use unicode_width::UnicodeWidthStr;

use crate::tui::text::{self, span};
use crate::tui::theme;

#[derive(Clone, Default)]
pub struct Field {
    label: &'static str,
    input: Input,
    /// Shown while the field is empty.
    placeholder: &'static str,
    secret: bool,
}

impl Field {
    pub fn new(label: &'static str, value: &str) -> Self {
        Self { label, input: Input::new(value.to_owned()), ..Self::default() }
    }

    pub fn placeholder(self, placeholder: &'static str) -> Self {
        Self { placeholder, ..self }
    }

    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub fn value(&self) -> &str {
        if self.secret { self.input.value() } else { self.input.value().trim() }
    }

    /// Takes a key or a paste.
    pub fn edit(&mut self, event: &Event) {
        if let Event::Paste(pasted) = event {
            for character in pasted.chars().filter(|character| !character.is_control()) {
                self.input.handle(InputRequest::InsertChar(character));
            }
        } else {
            self.input.handle_event(event);
        }
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, label_width: usize, focused: bool) {
        let label = span(format!("{:<label_width$} ", self.label), if focused { theme::KEY } else { theme::STRONG });
        let room = usize::from(area.width).saturating_sub(label.width() + 1);
        let shown = |character| if self.secret { '•' } else { character };
        let characters = || self.input.value().chars().map(shown);
        let (before, after): (String, String) =
            (characters().take(self.input.cursor()).collect(), characters().skip(self.input.cursor()).collect());
        let before = text::path_within(&before, room);
        if focused {
            frame.set_cursor_position((area.x + (label.width() + before.width()) as u16, area.y));
        }
        let value = match self.input.value() {
            "" => span(self.placeholder, theme::QUIET),
            _ => span(before + &after, theme::PLAIN),
        };
        frame.render_widget(Line::from_iter([label, value]), area);
    }
}

#[derive(Clone, Default)]
pub struct FieldSet {
    pub fields: Vec<Field>,
    pub focused: usize,
}

impl FieldSet {
    pub fn edit(&mut self, event: &Event) {
        let count = self.fields.len();
        match event {
            Event::Key(KeyEvent { code: KeyCode::Tab | KeyCode::Down, .. }) => {
                self.focused = (self.focused + 1) % count
            }
            Event::Key(KeyEvent { code: KeyCode::BackTab | KeyCode::Up, .. }) => {
                self.focused = (self.focused + count - 1) % count;
            }
            _ => self.fields[self.focused].edit(event),
        }
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        let label_width = self.fields.iter().map(|field| field.label.width() + 1).max().unwrap_or(0);
        for (index, (field, row)) in self.fields.iter().zip(area.rows()).enumerate() {
            field.draw(frame, row, label_width, index == self.focused);
        }
    }
}
