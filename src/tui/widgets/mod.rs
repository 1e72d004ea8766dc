//! Parts of a screen that know nothing of migrations.

pub mod form;
pub mod panes;
pub mod prose;
pub mod reader;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// Draws as many of `lines` as `area` has rows for.
pub fn draw_lines<'a>(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        frame.render_widget(line, row);
    }
}
