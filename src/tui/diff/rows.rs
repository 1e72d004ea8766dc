//! Lays a diff out in rows, and draws one row at a time.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::FileDiff;
use super::highlight::Highlight;
use super::version::{MOST_PARTS, Version};
use crate::tui::text::{self, span};
use crate::tui::theme;

/// Line numbers are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Title,
    Folded {
        lines: usize,
    },
    Same {
        old: usize,
        new: usize,
    },
    /// A long changed line wraps, so that what changed is in sight. `part` counts its rows.
    Changed {
        old: Option<usize>,
        new: Option<usize>,
        part: usize,
    },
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
    pub fn rows(&self, context: usize, window: Window) -> Vec<Row> {
        let mut rows = vec![Row::Title];
        let changed = |old, new| {
            let parts = |version: &Version, line: Option<usize>| {
                line.map_or(0, |line| version.parts(line, self.code_width(window)).len())
            };
            let parts = parts(&self.old, old).max(parts(&self.new, new));
            (0..parts).map(move |part| Row::Changed { old, new, part })
        };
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
            } else if window.side_by_side {
                let pair = |offset| changed(old.clone().nth(offset), new.clone().nth(offset));
                rows.extend((0..old.len().max(new.len())).flat_map(pair));
            } else {
                rows.extend(old.flat_map(|line| changed(Some(line), None)));
                rows.extend(new.flat_map(|line| changed(None, Some(line))));
            }
        }
        rows
    }

    /// At least as many columns as the code of a row takes.
    pub fn columns(&self, row: Row) -> usize {
        let (old, new) = match row {
            Row::Changed { old, new, .. } => (old, new),
            _ => (row.old_line(), None),
        };
        let columns = |version: &Version, line: Option<usize>| {
            line.map_or(0, |line| span(&version.text[version.lines[line].clone()], theme::PLAIN).width())
        };
        columns(&self.old, old).max(columns(&self.new, new))
    }

    fn digits(&self) -> usize {
        self.old.lines.len().max(self.new.lines.len()).max(100).ilog10() as usize + 1
    }

    fn has_two_sides(&self, window: Window) -> bool {
        window.side_by_side && self.spotlight.is_none() && !self.is_new()
    }

    /// What is left for code after the line number, the sign, a wide character that juts out and the mark after it.
    fn code_width(&self, window: Window) -> usize {
        let side = if self.has_two_sides(window) { window.width.saturating_sub(1) / 2 } else { window.width };
        side.saturating_sub(self.digits() + 5).max(1)
    }

    pub fn draw(&self, row: Row, window: Window) -> Line<'static> {
        let (digits, width) = (self.digits(), self.code_width(window));
        let part = if let Row::Changed { part, .. } = row { part } else { 0 };
        let cell = |version: &Version, line: usize, number: usize, sign: char| {
            let (gutter, base, word) = match sign {
                '-' => (theme::BAD, theme::BAD, theme::REMOVED_WORD),
                '+' => (theme::GOOD, theme::GOOD, theme::ADDED_WORD),
                '>' => (theme::CAUTION.bold(), theme::STRONG, theme::PLAIN),
                _ => (theme::QUIET, theme::PLAIN, theme::PLAIN),
            };
            let style = |at: usize| match version.tokens[at] {
                _ if sign == '-' && self.removed[at] || sign == '+' && self.added[at] => word,
                _ if sign == '-' => base,
                token => base.patch(token_style(token)),
            };
            let is_changed = matches!(row, Row::Changed { .. });
            let columns = if is_changed { version.parts(line, width).get(part).cloned() } else { Some(0..width) };
            let Some(columns) = columns else { return Vec::new() };
            let (code, goes_on) = version.code(line, style, columns.start + window.left..columns.end + window.left);
            let number = if part == 0 { (number + 1).to_string() } else { "↪".to_owned() };
            let mut spans = vec![Span::styled(format!("{number:>digits$} {sign} "), gutter)];
            spans.extend(code);
            spans.extend((goes_on && (!is_changed || part + 1 == MOST_PARTS)).then(|| span("›", theme::KEY)));
            spans
        };
        let (left, right) = match row {
            Row::Title => return self.title(window.width),
            Row::Folded { lines } => return Line::styled(format!("{:>digits$}   {lines} lines", "⋯"), theme::QUIET),
            Row::Same { old, new } => {
                let sign = if self.spotlight == Some(old) { '>' } else { ' ' };
                (
                    Some(cell(&self.old, old, old, sign)),
                    self.has_two_sides(window).then(|| cell(&self.old, old, new, sign)),
                )
            }
            Row::Changed { old, new, .. } => {
                (old.map(|line| cell(&self.old, line, line, '-')), new.map(|line| cell(&self.new, line, line, '+')))
            }
        };
        if !self.has_two_sides(window) {
            return left.or(right).unwrap_or_default().into();
        }
        let mut line = text::spread(left.unwrap_or_default(), vec![span("│", theme::QUIET)], digits + width + 6);
        line.extend(right.unwrap_or_default());
        line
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

fn token_style(token: Highlight) -> Style {
    match token {
        Highlight::Plain => theme::PLAIN,
        Highlight::Keyword | Highlight::Constant => theme::KEYWORD,
        Highlight::Function => theme::ACCENT,
        Highlight::String => theme::STRING,
        Highlight::Comment => theme::QUIET,
        Highlight::SqlKeyword => theme::SQL_KEYWORD,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn drawn(diff: &FileDiff, context: usize, window: Window) -> Vec<String> {
        let rows = diff.rows(context, window).into_iter().skip(1);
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
        let lines = diff
            .rows(0, Window { width: 40, ..UNIFIED })
            .into_iter()
            .map(|row| diff.draw(row, Window { width: 40, ..UNIFIED }));
        let marked: Vec<_> = lines.flatten().filter(|span| span.style.bg.is_some()).map(|span| span.content).collect();
        assert_eq!(marked, ["execute", "run"]);
    }

    #[test]
    fn the_end_of_a_long_line_is_reached_by_scrolling() {
        let diff = FileDiff::excerpt("a.txt", "订单订单订单订单订单 end", 1);
        assert_eq!(drawn(&diff, 3, UNIFIED), ["  1 > 订单订单订单›"]);
        assert_eq!(drawn(&diff, 3, Window { left: 15, ..UNIFIED }), ["  1 >  订单 end"]);
    }

    #[test]
    fn a_long_changed_line_wraps_and_loses_no_character() {
        let diff = FileDiff::new("a.txt", "", "a订单订单订单订单 end");
        assert_eq!(drawn(&diff, 3, UNIFIED), ["  1 + a订单订单订", "  ↪ + 单订单 end"]);
    }

    #[test]
    fn an_added_line_is_highlighted_as_it_would_be_in_the_whole_file() {
        let before = "import a\nrun(\'\'\'\n  SELECT 1\n\'\'\')\n";
        let after = "import a\nfrom b import c\nrun(\'\'\'\n  SELECT 1\n  FROM t\n\'\'\', None)\n";
        let (diff, whole) = (FileDiff::new("a.py", before, after), Version::highlighted("a.py", after).0);
        for at in ["from", "FROM", " t", "None"].map(|word| after.find(word).unwrap()) {
            assert_eq!(diff.new.tokens[at], whole.tokens[at]);
            assert_ne!(diff.new.tokens[at], Highlight::Plain);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

        #[test]
        fn rows_stay_in_their_window_and_account_for_every_line(
            before in "[ab'я表\t\x1b\n\n]{0,60}", after in "[ab'я表\t\x1b\n\n]{0,60}",
            width in 20..40usize, left in 0..6usize, side_by_side: bool, context in 0..3usize,
        ) {
            let diff = FileDiff::new("a.py", &before, &after);
            let mut lines = 0;
            let window = Window { width, left, side_by_side };
            for row in diff.rows(context, window) {
                let line = diff.draw(row, window);
                prop_assert!(line.width() <= width && !line.to_string().contains(char::is_control), "{line:?}");
                lines += match row {
                    Row::Folded { lines } => lines,
                    Row::Changed { part: 1.., .. } => 0,
                    _ => usize::from(row.old_line().is_some()),
                };
            }
            prop_assert_eq!(lines, before.lines().count());
        }
    }
}
