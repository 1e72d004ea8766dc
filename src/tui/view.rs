//! Draws the state: tabs, a banner, the two panes, a notice and the keys.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;
use unicode_width::UnicodeWidthStr;

use super::screens::Tab;
use super::state::{ScanStatus, State};
use super::text::{self, span};
use super::widgets::draw_lines;
use super::widgets::prose::Prose;
use super::{commands, keys, theme};

const SMALLEST: (u16, u16) = (50, 14);
const HINT_GAP: usize = 2;
/// Help and quit stay in the footer however narrow it is.
const ALWAYS_HINTED: usize = 2;

pub struct Areas {
    tabs: Rect,
    banner: Rect,
    pub body: Rect,
    footer: Rect,
}

pub struct Hint {
    name: String,
    label: &'static str,
    /// What a click on it presses.
    pub key: Option<KeyCode>,
    pub area: Rect,
}

pub fn banner(state: &State) -> Prose {
    let mut prose = Prose::default();
    if let ScanStatus::Failed(cause) = &state.scan_status {
        prose.hanging(
            span("✗ ", theme::BAD),
            &format!("The scan failed: {cause}\nIt runs again when a file changes."),
            theme::BAD,
        );
    } else {
        state.screen().banner(state, &mut prose);
    }
    prose
}

pub fn areas(state: &State) -> Areas {
    let lines = state.banner.lines(state.area.width.saturating_sub(2).into()).len();
    let banner = lines.clamp(1, usize::from(state.area.height / 4).max(1)) as u16;
    let heights = [Constraint::Length(1), Constraint::Length(banner), Constraint::Fill(1), Constraint::Length(1)];
    let [tabs, banner, body, footer] = state.area.layout(&Layout::vertical(heights));
    Areas { tabs, banner: banner.inner(Margin::new(1, 0)), body, footer }
}

pub fn tabs(state: &State) -> Vec<(Tab, String, Rect)> {
    let mut x = 0;
    let place = |tab: Tab| {
        let name = if state.area.width >= 72 || tab == state.numbered_tab() {
            format!("{} ", tab.name())
        } else {
            String::new()
        };
        let (open, close) = if tab == state.numbered_tab() { ('[', ']') } else { (' ', ' ') };
        let label = format!("{open}{}{close}", format!("{} {name}", tab.key()).trim_end());
        let area = Rect::new(x, 0, label.width() as u16, 1);
        x = area.right();
        (tab, label, area)
    };
    Tab::NUMBERED.map(place).into()
}

pub fn hints(state: &State) -> Vec<Hint> {
    let plain =
        |(name, label): (&str, &'static str)| Hint { name: name.to_owned(), label, key: None, area: Rect::ZERO };
    let mut hints: Vec<_> = match &state.dialog {
        _ if state.writing.is_some() => Vec::new(),
        Some(dialog) => dialog.hints().into_iter().map(plain).collect(),
        None if state.review.typing => [("Enter", "keep the filter"), ("Esc", "clear it")].map(plain).into(),
        None => {
            let mut taken = Vec::new();
            let hint = |command: keys::Command<_>| {
                let key = command.keys()[0];
                let is_shadowed = taken.contains(&key);
                taken.push(key);
                let label = command.hint.filter(|_| !is_shadowed)?;
                Some(Hint { name: keys::name(key), label, key: Some(key), area: Rect::ZERO })
            };
            commands::available(state).into_iter().flatten().filter_map(hint).collect()
        }
    };
    let width = |hint: &Hint| hint.name.width() + 1 + hint.label.width() + HINT_GAP;
    while hints.len() > ALWAYS_HINTED && hints.iter().map(width).sum::<usize>() > usize::from(state.area.width) + 1 {
        hints.remove(hints.len() - ALWAYS_HINTED - 1);
    }
    let mut x = 1;
    for hint in &mut hints {
        hint.area = Rect::new(x, state.area.height.saturating_sub(1), (width(hint) - HINT_GAP) as u16, 1);
        x += width(hint) as u16;
    }
    hints
}

pub fn draw(state: &State, frame: &mut Frame) {
    if state.area.width < SMALLEST.0 || state.area.height < SMALLEST.1 {
        let advice = format!("clickshift needs a window of {}x{} or more.", SMALLEST.0, SMALLEST.1);
        return draw_lines(frame, state.area, Prose::default().say(&advice).lines(state.area.width.into()));
    }
    let (areas, screen) = (areas(state), state.screen());
    draw_tabs(state, frame, areas.tabs);
    draw_lines(frame, areas.banner, state.banner.lines(areas.banner.width.into()));
    if state.review.typing {
        frame.render_widget(Clear, areas.banner);
        state.review.filter.draw(frame, areas.banner, 0, true);
    }
    state
        .pane()
        .draw(frame, [&screen.title(state), &state.shown.title], |index, width| screen.row(state, index, width));
    draw_notice(state, frame, areas.body);
    let hint = |hint: Hint| [span(hint.name, theme::KEY), Span::raw(format!(" {}{:HINT_GAP$}", hint.label, ""))];
    let footer = std::iter::once(Span::raw(" ")).chain(hints(state).into_iter().flat_map(hint));
    frame.render_widget(Line::from_iter(footer), areas.footer);
    if let Some(dialog) = &state.dialog {
        dialog.draw(frame);
    }
}

fn draw_tabs(state: &State, frame: &mut Frame, area: Rect) {
    let label = |(tab, label, _)| {
        Span::styled(label, if tab == state.numbered_tab() { theme::SELECTED.bold() } else { theme::PLAIN })
    };
    let tabs: Vec<_> = tabs(state).into_iter().map(label).collect();
    let room = usize::from(area.width).saturating_sub(tabs.iter().map(Span::width).sum::<usize>() + 1);
    let folder = state.root.file_name().unwrap_or_default().to_string_lossy();
    let place = match state.history.as_ref().and_then(|history| history.branch.as_ref()) {
        _ if state.is_scanning() => "scanning…".to_owned(),
        Some(branch) => format!("{folder} on {branch} "),
        None => format!("{folder} "),
    };
    let place = Some(span(place, theme::QUIET)).filter(|place| place.width() <= room);
    frame.render_widget(text::spread(tabs, place.into_iter().collect(), area.width.into()), area);
}

/// Over the foot of the panes, so that nothing moves when it comes and goes.
fn draw_notice(state: &State, frame: &mut Frame, body: Rect) {
    let writing = state.writing.as_ref().map(|progress| (theme::ACCENT, progress));
    let Some((style, notice)) = writing.or(state.notice.as_ref().map(|(style, notice)| (*style, notice))) else {
        return;
    };
    let lines = Prose::default().hanging(span(" » ", style), notice, style.bold()).lines(body.width.into());
    let height = lines.len().min(body.height.into()) as u16;
    let area = Rect { y: body.bottom() - height, height, ..body };
    frame.render_widget(Clear, area);
    draw_lines(frame, area, lines);
}
