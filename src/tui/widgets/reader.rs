//! A scrolling pane of prose followed by diffs. Drawing costs only the rows that are on the screen.

use ratatui::layout::Size;
use ratatui::text::Line;

use super::prose::Prose;
use crate::tui::diff::FileDiff;
use crate::tui::diff::rows::{Row, Window};
use crate::tui::keys::Motion;

/// From this width, each half of a side-by-side diff holds most lines of code.
const SIDE_BY_SIDE_FROM: u16 = 140;
/// Lines shown around a change, at each press of the unfold key.
const CONTEXTS: [usize; 3] = [3, 15, usize::MAX];

/// What takes a while to prepare.
#[derive(Default)]
pub struct Page {
    pub prose: Prose,
    pub files: Vec<FileDiff>,
}

#[derive(Default)]
pub struct Reader {
    head: Prose,
    page: Page,
    size: Size,
    unfolded: usize,
    /// The user's choice, which overrides the one made by width.
    side_by_side: Option<bool>,
    text: Vec<Line<'static>>,
    /// The rows below the text, each with the index of its file.
    code: Vec<(usize, Row)>,
    /// How many lines of text stay put while the code scrolls: all of a short text, none of a long one.
    pinned: usize,
    top: usize,
    left: usize,
}

impl Reader {
    pub fn show(&mut self, head: Prose, size: Size) {
        if head != self.head || size != self.size {
            (self.head, self.size) = (head, size);
            self.lay_out();
        }
    }

    pub fn load(&mut self, page: Page) {
        self.page = page;
        self.lay_out();
    }

    pub fn clear(&mut self) {
        self.unfolded = 0;
        self.load(Page::default());
    }

    fn is_side_by_side(&self) -> bool {
        self.side_by_side.unwrap_or(self.size.width >= SIDE_BY_SIDE_FROM)
    }

    fn window(&self) -> Window {
        Window { width: self.size.width.into(), left: self.left, side_by_side: self.is_side_by_side() }
    }

    fn lay_out(&mut self) {
        let width = usize::from(self.size.width);
        self.text = self.head.lines(width);
        self.text.extend(self.page.prose.lines(width));
        let (context, window) = (CONTEXTS[self.unfolded], self.window());
        let rows =
            |(index, file): (usize, &FileDiff)| file.rows(context, window).into_iter().map(move |row| (index, row));
        self.code = self.page.files.iter().enumerate().flat_map(rows).collect();
        self.pinned = if self.has_code() && self.text.len() <= self.height() / 2 { self.text.len() } else { 0 };
        self.top = self.top.min(self.last_top());
    }

    fn height(&self) -> usize {
        usize::from(self.size.height)
    }

    fn last_top(&self) -> usize {
        (self.text.len() + self.code.len()).saturating_sub(self.height())
    }

    fn code_in_view(&self) -> impl Iterator<Item = (usize, Row)> {
        let [from, to] =
            [self.top + self.pinned, self.top + self.height()].map(|row| row.saturating_sub(self.text.len()));
        self.code[from.min(self.code.len())..to.min(self.code.len())].iter().copied()
    }

    pub fn has_code(&self) -> bool {
        !self.code.is_empty()
    }

    /// How many rows are out of sight, above and below.
    pub fn hidden(&self) -> (usize, usize) {
        (self.top, self.last_top() - self.top)
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.top = motion.destination(self.top, self.height().saturating_sub(self.pinned + 2).max(1), self.last_top());
    }

    /// Moves the code sideways, but not past the end of the longest line in view.
    pub fn pan(&mut self, columns: isize) {
        let longest = self.code_in_view().map(|(file, row)| self.page.files[file].columns(row)).max().unwrap_or(0);
        let last = longest.saturating_sub(usize::from(self.size.width) / 4);
        self.left = self.left.saturating_add_signed(columns).min(last);
    }

    pub fn unfold(&mut self) {
        self.keeping_place(|reader| reader.unfolded = (reader.unfolded + 1) % CONTEXTS.len());
    }

    pub fn switch_sides(&mut self) {
        self.keeping_place(|reader| reader.side_by_side = Some(!reader.is_side_by_side()));
    }

    pub fn is_fold_at(&self, row_in_view: usize) -> bool {
        let row = (self.top + row_in_view).checked_sub(self.text.len()).and_then(|index| self.code.get(index));
        matches!(row, Some((_, Row::Folded { .. })))
    }

    /// Lays out again after `change`, with the first line of code in view still in view.
    fn keeping_place(&mut self, change: impl FnOnce(&mut Self)) {
        let change_in_view = self.code_in_view().filter(|(_, row)| matches!(row, Row::Changed { .. })).find_map(place);
        let anchor = change_in_view.or_else(|| self.code_in_view().find_map(place));
        change(self);
        self.lay_out();
        if let Some(anchor) = anchor {
            self.bring_into_view(anchor);
        }
    }

    /// Goes back to the start, then on to `line` of `path` if that leaves the text in view.
    pub fn start_at(&mut self, at: Option<&(String, usize)>) {
        (self.top, self.left) = (0, 0);
        let Some((path, line)) = at.filter(|_| self.pinned > 0) else { return };
        if let Some(file) = self.page.files.iter().position(|file| file.path == *path) {
            self.bring_into_view((file, line.saturating_sub(1)));
        }
    }

    fn bring_into_view(&mut self, wanted: (usize, usize)) {
        let Some(index) = self.code.iter().position(|&row| place(row) >= Some(wanted)) else { return };
        let (row, room) = (self.text.len() - self.pinned + index, self.height() - self.pinned);
        if !(self.top + 1..=self.top + room / 3).contains(&row) {
            self.top = row.saturating_sub(1 + room / 5).min(self.last_top());
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'static>> {
        let window = self.window();
        let text = self.text.iter().skip(if self.pinned > 0 { 0 } else { self.top }).take(self.height()).cloned();
        // The top row of code always names its file.
        let draw = move |(index, (file, row)): (usize, (usize, Row))| {
            self.page.files[file].draw(if index == 0 { Row::Title } else { row }, window)
        };
        text.chain(self.code_in_view().enumerate().map(draw))
    }
}

/// The file and the line of its old version that a row shows.
fn place((file, row): (usize, Row)) -> Option<(usize, usize)> {
    Some((file, row.old_line()?))
}
