//! One palette for every terminal. Its colours are mid-tones that read on white and on black, so nothing has to
//! guess the background, and each state also has a mark or a word, so colour is never needed.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

const RED: Color = Color::Indexed(167);
const GREEN: Color = Color::Indexed(34);
const ORANGE: Color = Color::Indexed(166);
const BLUE: Color = Color::Indexed(32);
const PURPLE: Color = Color::Indexed(134);
const TEAL: Color = Color::Indexed(30);
const OCHRE: Color = Color::Indexed(136);
const GREY: Color = Color::Indexed(244);
const WHITE: Color = Color::Indexed(231);

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().fg(GREY);
pub const GOOD: Style = Style::new().fg(GREEN);
pub const CAUTION: Style = Style::new().fg(ORANGE);
pub const BAD: Style = Style::new().fg(RED);
pub const ACCENT: Style = Style::new().fg(BLUE);
pub const KEY: Style = ACCENT.bold();
pub const CODE: Style = Style::new().fg(TEAL);
pub const SELECTED: Style = Style::new().fg(WHITE).bg(Color::Indexed(25));
pub const ADDED_WORD: Style = Style::new().fg(WHITE).bg(Color::Indexed(22));
pub const REMOVED_WORD: Style = Style::new().fg(WHITE).bg(Color::Indexed(88));
pub const KEYWORD: Style = Style::new().fg(PURPLE);
pub const STRING: Style = Style::new().fg(OCHRE);
pub const SQL_KEYWORD: Style = CODE.bold();

/// For `NO_COLOR`: takes the colours out of a finished frame. What had a background is reversed, and code is bold.
pub fn remove_colours(frame: &mut Buffer) {
    for cell in &mut frame.content {
        if cell.bg != Color::Reset {
            cell.modifier |= Modifier::REVERSED;
        }
        if cell.fg == TEAL {
            cell.modifier |= Modifier::BOLD;
        }
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Relative luminance, as WCAG defines it, of a colour of the xterm palette.
    fn luminance(colour: Color) -> f64 {
        let Color::Indexed(index @ 16..) = colour else { panic!("{colour} depends on the terminal's scheme") };
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        let [red, green, blue] = match index {
            232.. => [8 + 10 * (index - 232); 3],
            _ => [36, 6, 1].map(|unit| level((index - 16) / unit % 6)),
        }
        .map(|value| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4));
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    fn contrast(one: f64, other: f64) -> f64 {
        (one.max(other) + 0.05) / (one.min(other) + 0.05)
    }

    #[test]
    fn every_colour_reads_on_black_and_on_white() {
        for colour in [RED, GREEN, ORANGE, BLUE, PURPLE, TEAL, OCHRE, GREY] {
            for background in [0.0, 1.0] {
                assert!(contrast(luminance(colour), background) >= 2.9, "{colour} on {background}");
            }
        }
        for style in [SELECTED, ADDED_WORD, REMOVED_WORD] {
            assert!(contrast(luminance(style.fg.unwrap()), luminance(style.bg.unwrap())) >= 4.5, "{style:?}");
        }
    }
}
