//! What keys do. A screen lists its commands once; that list dispatches keys and feeds the footer and the help.

use crossterm::event::KeyCode::{self, BackTab, Char, Enter, Esc, Tab};
use crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

impl Motion {
    /// Where the motion leads from `at`, among places up to `last`.
    pub fn destination(self, at: usize, page: usize, last: usize) -> usize {
        match self {
            Self::Up => at.saturating_sub(1),
            Self::Down => at + 1,
            Self::PageUp => at.saturating_sub(page),
            Self::PageDown => at + page,
            Self::Top => 0,
            Self::Bottom => last,
        }
        .min(last)
    }
}

/// A key that a screen answers, what it is called, and what it does there.
#[derive(Clone)]
pub struct Command<Action> {
    keys: Vec<KeyCode>,
    pub action: Action,
    pub help: &'static str,
    /// A word or two for the footer. Without it the command is only in the help.
    pub hint: Option<&'static str>,
}

impl<Action> Command<Action> {
    pub fn new(keys: impl Into<Vec<KeyCode>>, action: Action, help: &'static str) -> Self {
        Self { keys: keys.into(), action, help, hint: None }
    }

    pub fn letter(letter: char, action: Action, help: &'static str) -> Self {
        Self::new([Char(letter)], action, help)
    }

    pub fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn hint_if(self, useful: bool, hint: &'static str) -> Self {
        Self { hint: useful.then_some(hint), ..self }
    }

    pub fn map<Other>(self, convert: impl FnOnce(Action) -> Other) -> Command<Other> {
        Command { keys: self.keys, action: convert(self.action), help: self.help, hint: self.hint }
    }

    pub fn answers(&self, key: KeyEvent) -> bool {
        self.keys.contains(&key.code) && !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)
    }

    /// The usual key first.
    pub fn keys(&self) -> &[KeyCode] {
        &self.keys
    }
}

pub fn name(key: KeyCode) -> String {
    match key {
        KeyCode::Up => "↑".to_owned(),
        KeyCode::Down => "↓".to_owned(),
        KeyCode::Left => "←".to_owned(),
        KeyCode::Right => "→".to_owned(),
        KeyCode::PageUp => "PgUp".to_owned(),
        KeyCode::PageDown => "PgDn".to_owned(),
        Enter => "Enter".to_owned(),
        Esc => "Esc".to_owned(),
        Tab => "Tab".to_owned(),
        BackTab => "Shift-Tab".to_owned(),
        other => other.to_string(),
    }
}

pub fn motions() -> [Command<Motion>; 6] {
    [
        Command::new([KeyCode::Down, Char('j')], Motion::Down, "move down"),
        Command::new([KeyCode::Up, Char('k')], Motion::Up, "move up"),
        Command::new([KeyCode::PageDown], Motion::PageDown, "a page down"),
        Command::new([KeyCode::PageUp], Motion::PageUp, "a page up"),
        Command::new([Char('g'), KeyCode::Home], Motion::Top, "to the top"),
        Command::new([Char('G'), KeyCode::End], Motion::Bottom, "to the bottom"),
    ]
}

pub fn motion(key: KeyEvent) -> Option<Motion> {
    motions().into_iter().find(|command| command.answers(key)).map(|command| command.action)
}

pub fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == Char(letter) && key.modifiers.contains(KeyModifiers::CONTROL)
}
