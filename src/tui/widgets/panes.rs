//! The shape of every screen: a list, and a reader that shows the selected row.

use crossterm::event::{KeyCode, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::style::Color;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};

use super::draw_lines;
use super::reader::Reader;
use crate::tui::keys::{self, Command, Motion};
use crate::tui::text::{self, span};
use crate::tui::theme;

/// Below this width, a list beside a diff would leave too little room for code.
const BESIDE_FROM: u16 = 130;
const PAN_COLUMNS: isize = 16;
const WHEEL_ROWS: usize = 3;
/// From a box's edge to its text.
const INSIDE: Margin = Margin::new(2, 1);

#[derive(Clone, Copy)]
pub enum Navigation {
    Move(Motion),
    Read(Motion),
    Pan(isize),
    SwitchPane,
    Unfold,
    SwitchSides,
}

#[derive(Default)]
pub struct Panes {
    pub selected: usize,
    pub reader: Reader,
    /// Whether keys move in the reader and not in the list.
    pub reading: bool,
    rows: usize,
    top: usize,
    list_box: Rect,
    reader_box: Rect,
}

impl Panes {
    /// `narrow_list` is the width of a list that stays beside its reader on a narrow terminal too.
    /// There it gives way while the reader has the keys.
    pub fn arrange(&mut self, area: Rect, rows: usize, narrow_list: Option<u16>, widest_row: u16) {
        let beside = |width| Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]);
        let layout = match narrow_list {
            _ if area.width >= BESIDE_FROM => beside((widest_row + 2 * INSIDE.horizontal).min(area.width * 2 / 5)),
            Some(_) if self.reading => beside(0),
            Some(width) if area.width >= width + 34 => beside(width + area.width.saturating_sub(80) / 4),
            _ => {
                let most = if self.reading { 1 } else { usize::from(area.height / 3).max(1) };
                Layout::vertical([Constraint::Length(rows.clamp(1, most) as u16 + 2), Constraint::Fill(1)])
            }
        };
        [self.list_box, self.reader_box] = area.layout(&layout);
        self.rows = rows;
        self.selected = self.selected.min(rows.saturating_sub(1));
        let height = self.list_height().max(1);
        // A row of margin keeps the next row, and the heading of this one, in sight.
        let margin = usize::from(height > 2);
        self.top =
            self.top.clamp((self.selected + margin + 1).saturating_sub(height), self.selected.saturating_sub(margin));
        self.top = self.top.min(rows.saturating_sub(height));
    }

    fn list_height(&self) -> usize {
        self.list_box.inner(INSIDE).height.into()
    }

    pub fn reader_area(&self) -> Rect {
        self.reader_box.inner(INSIDE)
    }

    pub fn commands(&self) -> Vec<Command<Navigation>> {
        let mut commands: Vec<_> = keys::motions().into_iter().map(|command| command.map(Navigation::Move)).collect();
        let has_more = self.reader.hidden() != (0, 0);
        commands.extend([
            Command::new([KeyCode::Tab, KeyCode::BackTab], Navigation::SwitchPane, "switch between list and details")
                .hint_if(self.reading || has_more, if self.reading { "list" } else { "read on" }),
            Command::letter('J', Navigation::Read(Motion::PageDown), "page the details down"),
            Command::letter('K', Navigation::Read(Motion::PageUp), "page the details up"),
        ]);
        if self.reader.has_code() {
            commands.extend([
                Command::new([KeyCode::Right, KeyCode::Char('l')], Navigation::Pan(PAN_COLUMNS), "scroll code right"),
                Command::new([KeyCode::Left, KeyCode::Char('h')], Navigation::Pan(-PAN_COLUMNS), "scroll code left"),
                Command::letter('z', Navigation::Unfold, "more lines, the whole file, or fold").hint("unfold"),
                Command::letter('v', Navigation::SwitchSides, "unified or side by side"),
            ]);
        }
        commands
    }

    pub fn navigate(&mut self, navigation: Navigation) {
        match navigation {
            Navigation::Move(motion) if !self.reading => self.select(motion),
            Navigation::Move(motion) | Navigation::Read(motion) => self.reader.scroll(motion),
            Navigation::Pan(columns) => self.reader.pan(columns),
            Navigation::SwitchPane => self.reading = !self.reading,
            Navigation::Unfold => self.reader.unfold(),
            Navigation::SwitchSides => self.reader.switch_sides(),
        }
    }

    fn select(&mut self, motion: Motion) {
        self.selected = motion.destination(self.selected, self.list_height(), self.rows.saturating_sub(1));
    }

    /// True for a click on the row that is selected already, which opens it.
    pub fn point(&mut self, mouse: MouseEvent) -> bool {
        let at = Position::new(mouse.column, mouse.row);
        let row_in = |area: Rect| usize::from(at.y - area.y);
        let (list, reader) = (self.list_box.inner(Margin::new(1, 1)), self.reader_area());
        let wheel = if mouse.kind == MouseEventKind::ScrollUp { Motion::Up } else { Motion::Down };
        match mouse.kind {
            MouseEventKind::ScrollUp | MouseEventKind::ScrollDown if self.list_box.contains(at) => self.select(wheel),
            MouseEventKind::ScrollUp | MouseEventKind::ScrollDown => {
                (0..WHEEL_ROWS).for_each(|_| self.reader.scroll(wheel))
            }
            MouseEventKind::ScrollLeft => self.reader.pan(-PAN_COLUMNS / 4),
            MouseEventKind::ScrollRight => self.reader.pan(PAN_COLUMNS / 4),
            MouseEventKind::Down(MouseButton::Left) if list.contains(at) && self.top + row_in(list) < self.rows => {
                let was_selected = std::mem::replace(&mut self.selected, self.top + row_in(list));
                return !std::mem::take(&mut self.reading) && was_selected == self.selected;
            }
            MouseEventKind::Down(MouseButton::Left) if reader.contains(at) => {
                self.reading = true;
                if self.reader.is_fold_at(row_in(reader)) {
                    self.reader.unfold();
                }
            }
            _ => {}
        }
        false
    }

    /// `row` is asked only for the rows in view, with the width that each has.
    pub fn draw(&self, frame: &mut Frame, titles: [&str; 2], row: impl Fn(usize, usize) -> Line<'static>) {
        let within = |title, outline: Rect| text::path_within(title, usize::from(outline.width).saturating_sub(4));
        let titles = [within(titles[0], self.list_box), within(titles[1], self.reader_box)];
        let mut list_box = titled_box(&titles[0], !self.reading);
        let arrows = [(self.top > 0, "↑ "), (self.top + self.list_height() < self.rows, "↓ ")];
        let arrows: String = arrows.into_iter().filter_map(|(has_more, arrow)| has_more.then_some(arrow)).collect();
        if !arrows.is_empty() {
            list_box = list_box.title_bottom(corner(format!("{arrows}more")));
        }
        frame.render_widget(list_box, self.list_box);
        let area = self.list_box.inner(Margin::new(1, 1));
        let line = |index| selectable(row(index, usize::from(area.width).saturating_sub(2)), index == self.selected);
        draw_lines(frame, area, (self.top..self.rows).map(line));
        frame.render_widget(
            with_position(titled_box(&titles[1], self.reading), &self.reader, if self.reading { "" } else { ": Tab" }),
            self.reader_box,
        );
        draw_lines(frame, self.reader_area(), self.reader.lines());
    }
}

/// A row of a list, behind a column that marks the selected one.
pub fn selectable(mut line: Line<'static>, selected: bool) -> Line<'static> {
    line.spans.insert(0, span(if selected { "›" } else { " " }, theme::PLAIN));
    if selected {
        line.spans.iter_mut().for_each(|span| span.style = span.style.patch(theme::SELECTED));
        line.style = theme::SELECTED;
    }
    line
}

pub fn titled_box(title: &str, focused: bool) -> Block<'static> {
    let (border, style) =
        if focused { (BorderType::Thick, theme::ACCENT) } else { (BorderType::Rounded, theme::QUIET) };
    let title = span(format!(" {title} "), if focused { theme::KEY } else { theme::STRONG.fg(Color::Reset) });
    Block::bordered().border_type(border).border_style(style).title(title)
}

/// Says on the box how much of the reader is out of sight.
pub fn with_position(block: Block<'static>, reader: &Reader, way_there: &str) -> Block<'static> {
    let hidden = match reader.hidden() {
        (0, 0) => return block,
        (above, 0) => format!("↑ {above}"),
        (0, below) => format!("↓ {below}"),
        (above, below) => format!("↑ {above} ↓ {below}"),
    };
    block.title_bottom(corner(format!("{hidden} more{way_there}")))
}

fn corner(label: String) -> Line<'static> {
    Line::from(span(format!(" {label} "), theme::QUIET)).right_aligned()
}
