//! Lays a diff out in rows, and draws one row at a time.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::highlight::Token;
use super::{FileDiff, Version};
use crate::tui::text::{self, span};
use crate::tui::theme;

/// Line numbers are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Title,
    Folded { lines: usize },
    Same { old: usize, new: usize },
    Changed { old: Option<usize>, new: Option<usize> },
}

impl Row {
    /// The line of the old version that the row shows.
    pub fn old_line(self) -> Option<usize> {
        match self {
            Self::Same { old, .. } => Some(old),
            Self::Changed { old, .. } => old,
            _ => None,
        }
    }
}

/// The columns that a row is drawn in.
#[derive(Clone, Copy)]
pub struct Window {
    pub width: usize,
    /// How many columns of code are scrolled off to the left.
    pub left: usize,
    pub side_by_side: bool,
}

impl FileDiff {
    /// Every row, with `context` unchanged lines around each change and the rest folded.
    pub fn rows(&self, context: usize, side_by_side: bool) -> Vec<Row> {
        let mut rows = vec![Row::Title];
        for (index, run) in self.runs.iter().enumerate() {
            let (old, new) = (run.old.clone(), run.new.clone());
            if run.same {
                let length = old.len();
                let head = if index == 0 { 0 } else { context.min(length) };
                let tail = if index + 1 == self.runs.len() { length } else { length.saturating_sub(context) };
                let shown = match self.spotlight {
                    Some(line) => {
                        [line.saturating_sub(context)..(line + 1).saturating_add(context).min(length), length..length]
                    }
                    None => [0..head, tail.max(head)..length],
                };
                let same = |offset| Row::Same { old: old.start + offset, new: new.start + offset };
                let mut reached = 0;
                for part in shown {
                    match part.start - reached {
                        0 => {}
                        1 => rows.push(same(reached)),
                        lines => rows.push(Row::Folded { lines }),
                    }
                    reached = part.end;
                    rows.extend(part.map(same));
                }
            } else if side_by_side {
                let pair = |offset| Row::Changed { old: old.clone().nth(offset), new: new.clone().nth(offset) };
                rows.extend((0..old.len().max(new.len())).map(pair));
            } else {
                rows.extend(old.map(|line| Row::Changed { old: Some(line), new: None }));
                rows.extend(new.map(|line| Row::Changed { old: None, new: Some(line) }));
            }
        }
        rows
    }

    /// At least as many columns as the code of a row takes.
    pub fn columns(&self, row: Row) -> usize {
        let (old, new) = match row {
            Row::Changed { old, new } => (old, new),
            _ => (row.old_line(), None),
        };
        let columns = |version: &Version, line: Option<usize>| {
            line.map_or(0, |line| span(&version.text[version.lines[line].clone()], theme::PLAIN).width())
        };
        columns(&self.old, old).max(columns(&self.new, new))
    }

    pub fn draw(&self, row: Row, window: Window) -> Line<'static> {
        let digits = self.old.lines.len().max(self.new.lines.len()).max(100).ilog10() as usize + 1;
        let cell = |version: &Version, line: usize, number: usize, sign: char, width: usize| {
            let (gutter, base, word) = match sign {
                '-' => (theme::BAD, theme::BAD, theme::REMOVED_WORD),
                '+' => (theme::GOOD, theme::GOOD, theme::ADDED_WORD),
                '>' => (theme::CAUTION.bold(), theme::STRONG, theme::PLAIN),
                _ => (theme::QUIET, theme::PLAIN, theme::PLAIN),
            };
            let style = |at: usize| match version.tokens[at] {
                _ if sign != ' ' && version.changed[at] => word,
                _ if sign == '-' => base,
                token => base.patch(token_style(token)),
            };
            let mut spans = vec![Span::styled(format!("{:>digits$} {sign} ", number + 1), gutter)];
            spans.extend(code(version, line, style, window.left, width.saturating_sub(digits + 3)));
            spans
        };
        let half = window.width.saturating_sub(1) / 2;
        let beside = |left: Option<Vec<Span<'static>>>, right: Option<Vec<Span<'static>>>| {
            let mut line = text::spread(left.unwrap_or_default(), vec![span("│", theme::QUIET)], half + 1);
            line.extend(right.unwrap_or_default());
            line
        };
        let removed = |line, width| cell(&self.old, line, line, '-', width);
        let added = |line, width| cell(&self.new, line, line, '+', width);
        match row {
            Row::Title => self.title(window.width),
            Row::Folded { lines } => Line::styled(format!("{:>digits$}   {lines} lines", "⋯"), theme::QUIET),
            Row::Same { old, .. } if self.spotlight == Some(old) => cell(&self.old, old, old, '>', window.width).into(),
            Row::Same { old, new } if window.side_by_side && self.spotlight.is_none() => {
                beside(Some(cell(&self.old, old, old, ' ', half)), Some(cell(&self.old, old, new, ' ', half)))
            }
            Row::Same { old, .. } => cell(&self.old, old, old, ' ', window.width).into(),
            Row::Changed { old, new } if window.side_by_side => {
                beside(old.map(|line| removed(line, half)), new.map(|line| added(line, half)))
            }
            Row::Changed { old: Some(line), .. } => removed(line, window.width).into(),
            Row::Changed { new, .. } => new.map(|line| added(line, window.width)).unwrap_or_default().into(),
        }
    }

    fn title(&self, width: usize) -> Line<'static> {
        let mut totals = Vec::new();
        if self.spotlight.is_none() {
            let (added, removed) = self.totals();
            totals.extend([span(format!("+{added} "), theme::GOOD), span(format!("-{removed} "), theme::BAD)]);
        }
        let room = width.saturating_sub(totals.iter().map(Span::width).sum::<usize>() + 4);
        let mut line = Line::from_iter([
            span("── ", theme::QUIET),
            span(text::path_within(&self.path, room) + " ", theme::STRONG),
        ]);
        line.extend(totals);
        line.push_span(span("─".repeat(width.saturating_sub(line.width())), theme::QUIET));
        line
    }
}

fn token_style(token: Token) -> Style {
    match token {
        Token::Plain => theme::PLAIN,
        Token::Keyword | Token::Constant => theme::KEYWORD,
        Token::Function => theme::ACCENT,
        Token::String => theme::STRING,
        Token::Comment => theme::QUIET,
        Token::SqlKeyword => theme::SQL_KEYWORD,
    }
}

/// The part of a line from column `left` that fits in `width`, ending in `›` if there is more.
fn code(
    version: &Version,
    line: usize,
    style: impl Fn(usize) -> Style,
    left: usize,
    width: usize,
) -> Vec<Span<'static>> {
    let range = version.lines[line].clone();
    let mut spans: Vec<Span> = Vec::new();
    let (mut column, right) = (0, left + width.saturating_sub(1));
    for (offset, character) in version.text[range.clone()].char_indices() {
        let stand_in = text::stand_in(character, column);
        let start = column;
        column += stand_in.as_ref().map_or(character.width().unwrap_or(0), String::len);
        if column > right {
            spans.push(span("›", theme::KEY));
            break;
        }
        if column <= left {
            continue;
        }
        let style = style(range.start + offset);
        if spans.last().is_none_or(|last| last.style != style) {
            spans.push(Span::styled(String::new(), style));
        }
        let content = spans.last_mut().expect("one was just added").content.to_mut();
        match stand_in {
            _ if start < left => content.push_str(&" ".repeat(column - left)),
            Some(shown) => content.push_str(&shown),
            None => content.push(character),
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn drawn(diff: &FileDiff, context: usize, window: Window) -> Vec<String> {
        let rows = diff.rows(context, window.side_by_side).into_iter().skip(1);
        rows.map(|row| diff.draw(row, window).to_string()).collect()
    }

    const UNIFIED: Window = Window { width: 20, left: 0, side_by_side: false };

    #[test]
    fn unchanged_lines_fold_and_a_file_saved_on_windows_reads_the_same() {
        let (before, after) = ("a\nb\nc\nx = 1\nd\ne\n", "a\nb\nc\nx = 2\nd\ne\n");
        let expected = ["  ⋯   2 lines", "  3   c", "  4 - x = 1", "  4 + x = 2", "  5   d", "  6   e"];
        assert_eq!(drawn(&FileDiff::new("a.py", before, after), 1, UNIFIED), expected);
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(drawn(&FileDiff::new("a.py", &windows(before), &windows(after)), 1, UNIFIED), expected);
    }

    #[test]
    fn only_the_words_that_changed_are_marked() {
        let diff = FileDiff::new("a.py", "hook.execute(sql)\n", "hook.run(\n    sql)\n");
        let lines = diff.rows(0, false).into_iter().map(|row| diff.draw(row, Window { width: 40, ..UNIFIED }));
        let marked: Vec<_> = lines.flatten().filter(|span| span.style.bg.is_some()).map(|span| span.content).collect();
        assert_eq!(marked, ["execute", "run"]);
    }

    #[test]
    fn the_end_of_a_long_line_is_reached_by_scrolling() {
        let diff = FileDiff::excerpt("a.txt", "订单订单订单订单订单 end", 1);
        assert_eq!(drawn(&diff, 3, UNIFIED), ["  1 > 订单订单订单›"]);
        assert_eq!(drawn(&diff, 3, Window { left: 15, ..UNIFIED }), ["  1 >  订单 end"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn rows_stay_in_their_window_and_account_for_every_line(
            before in "[ab'я表\t\x1b\n\n]{0,60}", after in "[ab'я表\t\x1b\n\n]{0,60}",
            width in 20..40usize, left in 0..6usize, side_by_side: bool, context in 0..3usize,
        ) {
            let diff = FileDiff::new("a.py", &before, &after);
            let mut lines = 0;
            for row in diff.rows(context, side_by_side) {
                let line = diff.draw(row, Window { width, left, side_by_side });
                prop_assert!(line.width() <= width && !line.to_string().contains(char::is_control), "{line:?}");
                lines += if let Row::Folded { lines } = row { lines } else { usize::from(row.old_line().is_some()) };
            }
            prop_assert_eq!(lines, before.lines().count());
        }
    }
}
