//! Paragraphs that wrap to the width that they are given.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::secrets;
use crate::tui::text::{self, span};
use crate::tui::theme;

/// Longer lines are hard to read, however wide the terminal.
const WIDEST: usize = 110;

#[derive(Clone, Default, PartialEq)]
pub struct Prose(Vec<Paragraph>);

#[derive(Clone, Default, PartialEq)]
struct Paragraph {
    /// Opens the first line. Later lines are indented by its width.
    lead: Span<'static>,
    spans: Vec<Span<'static>>,
}

impl Prose {
    /// One empty line, unless there is one already or nothing comes before it.
    pub fn gap(&mut self) -> &mut Self {
        if self.0.last().is_some_and(|last| *last != Paragraph::default()) {
            self.0.push(Paragraph::default());
        }
        self
    }

    pub fn heading(&mut self, title: &str) -> &mut Self {
        self.gap().styled(title, theme::STRONG)
    }

    pub fn spans(&mut self, lead: Span<'static>, spans: Vec<Span<'static>>) -> &mut Self {
        self.0.push(Paragraph { lead, spans });
        self
    }

    /// Sentences, in which backticks set off code.
    pub fn say(&mut self, sentences: &str) -> &mut Self {
        self.styled(sentences, theme::PLAIN)
    }

    pub fn styled(&mut self, sentences: &str, style: Style) -> &mut Self {
        self.hanging(Span::default(), sentences, style)
    }

    /// Sentences that hang from a bullet, a number or a label.
    pub fn hanging(&mut self, mut lead: Span<'static>, sentences: &str, style: Style) -> &mut Self {
        for line in secrets::mask(sentences).lines() {
            let indent = Span::raw(" ".repeat(lead.width()));
            self.spans(std::mem::replace(&mut lead, indent), inline(line, style));
        }
        self
    }

    pub fn bullet(&mut self, sentences: &str) -> &mut Self {
        self.hanging(span("• ", theme::QUIET), sentences, theme::PLAIN)
    }

    /// Text to be shown to the letter, such as a command.
    pub fn verbatim(&mut self, lines: &str, style: Style) -> &mut Self {
        for line in secrets::mask(lines).lines() {
            self.spans(Span::default(), vec![span(line, style)]);
        }
        self
    }

    /// The little Markdown that our own texts use: headings, bullets, code and emphasis.
    pub fn markdown(&mut self, markdown: &str) -> &mut Self {
        let mut fenced = false;
        for line in secrets::mask(markdown).lines() {
            if line.trim_start().starts_with("```") {
                fenced = !fenced;
            } else if fenced || line.starts_with("    ") {
                self.spans(Span::raw(if fenced { "  " } else { "" }), vec![span(line, theme::CODE)]);
            } else if line.trim().is_empty() {
                self.gap();
            } else if let Some((_, title)) = line.split_once("# ").filter(|_| line.starts_with('#')) {
                self.heading(title);
            } else if let Some(item) = line.strip_prefix("- ") {
                self.bullet(item);
            } else {
                self.say(line);
            }
        }
        self
    }

    pub fn lines(&self, width: usize) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        self.0.iter().for_each(|paragraph| paragraph.wrap(width.min(WIDEST), &mut lines));
        lines
    }
}

fn inline(line: &str, style: Style) -> Vec<Span<'static>> {
    if line.matches('`').count() % 2 == 1 {
        return vec![span(line, style)];
    }
    line.split('`')
        .zip([style, style.patch(theme::CODE)].into_iter().cycle())
        .map(|(part, style)| span(part, style))
        .collect()
}

impl Paragraph {
    fn wrap(&self, width: usize, lines: &mut Vec<Line<'static>>) {
        let room = width.saturating_sub(self.lead.width()).max(2);
        let whole: String = self.spans.iter().map(|span| span.content.as_ref()).collect();
        let (mut lead, mut start) = (self.lead.clone(), 0);
        loop {
            let rest = &whole[start..];
            let length = text::break_within(rest, room);
            let indent = Span::raw(" ".repeat(lead.width()));
            let mut line = Line::from(std::mem::replace(&mut lead, indent));
            let mut at = 0;
            for span in &self.spans {
                let (from, to) = (start.max(at), (start + length).min(at + span.content.len()));
                if from < to {
                    line.push_span(Span::styled(whole[from..to].to_owned(), span.style));
                }
                at += span.content.len();
            }
            lines.push(line);
            start = whole.len() - rest[length..].trim_start_matches(' ').len();
            if start == whole.len() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn wrapped(prose: &Prose, width: usize) -> Vec<String> {
        prose.lines(width).iter().map(|line| line.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn a_bullet_hangs_and_code_stays_with_its_punctuation() {
        let mut prose = Prose::default();
        prose.markdown("# Title\n- pass the id as `conn_id`, always\n```\nx = 1\n```");
        assert_eq!(wrapped(&prose, 24), ["Title", "• pass the id as", "  conn_id, always", "  x = 1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn wrapping_loses_nothing_and_fits(sentence in "[ab я表]{0,80}", width in 4..30usize) {
            let lines = wrapped(Prose::default().say(&sentence), width);
            prop_assert!(lines.iter().all(|line| line.width() <= width));
            prop_assert_eq!(lines.concat().replace(' ', ""), sentence.replace(' ', ""));
        }
    }
}
