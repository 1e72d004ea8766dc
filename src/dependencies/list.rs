//! A list of requirements in any format, and the edits that add to it and take from it.
//!
//! Additions only insert and removals only delete, at places chosen so that either works with or without the other.

use std::ops::Range;

use super::packages::{CITYHASH, DRIVER, PLUGIN};
use super::requirement::Requirement;
use crate::formats::Text;
use crate::splice::{self, Splice};

pub struct List {
    pub items: Vec<Item>,
    pub layout: ListLayout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListLayout {
    Lines,
    /// Lines of packages that come from conda channels.
    Conda,
    Commas,
    /// The value of a variable, which may be one word without quotes.
    Words {
        needs_quotes: bool,
    },
    /// A command line. Its file may set up other services too.
    Command,
}

pub struct Item {
    pub requirement: Requirement,
    /// The whole entry in the file, with its quotes.
    pub span: Range<usize>,
    pub spelling: EntrySyntax,
}

/// What to put around a name and its bound to write another entry like this one.
#[derive(Default)]
pub struct EntrySyntax {
    pub before: String,
    pub between: String,
    pub after: String,
    pub omits_bound: bool,
}

impl Item {
    /// `value` is `source` without its quotes. A new entry takes over the quotes and the marker.
    pub fn new(source: &Text, value: &Text) -> Self {
        let (file, span, inner) = (source.file_text(), source.span(), value.span());
        let around = file.get(span.start..inner.start).zip(file.get(inner.end..span.end));
        let quote = around.filter(|(open, close)| open.ends_with(close)).map_or("", |(_, close)| close);
        let marker = value.find(';').map_or("", |at| &file[value.after(value[..at].trim_end().len()).span()]);
        let spelling =
            EntrySyntax { before: quote.to_owned(), after: format!("{marker}{quote}"), ..EntrySyntax::default() };
        Self { requirement: Requirement::parse(value), span, spelling }
    }

    pub fn spell(&self, name: &str, bound: &str) -> String {
        let EntrySyntax { before, between, after, omits_bound } = &self.spelling;
        format!("{before}{name}{between}{}{after}", if *omits_bound { "" } else { bound })
    }
}

impl List {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item.requirement.name == name)
    }

    /// An entry like item `index`. Between commas, as in YAML's `[a, b]`, a bound with a comma needs quotes.
    pub fn spell(&self, index: usize, name: &str, bound: &str) -> String {
        let entry = self.items[index].spell(name, bound);
        let is_bare = self.layout == ListLayout::Commas && !entry.contains(['"', '\'']);
        if is_bare && entry.contains(',') { format!("\"{entry}\"") } else { entry }
    }

    /// Puts `entries` just before item `index`.
    pub fn insert(&self, text: &str, index: usize, entries: &[String]) -> Vec<Splice> {
        let span = &self.items[index].span;
        let newline = splice::newline(text);
        if self.has_a_line_each(text) {
            let start = splice::line_start(text, span.start);
            let comma = if self.layout == ListLayout::Commas { "," } else { "" };
            let line = |entry| format!("{}{entry}{comma}{newline}", &text[start..span.start]);
            return vec![Splice::insert(start, entries.iter().map(line).collect::<String>())];
        }
        let separator = match self.layout {
            ListLayout::Lines | ListLayout::Conda => format!("{newline}    "),
            ListLayout::Commas => ", ".to_owned(),
            ListLayout::Words { .. } | ListLayout::Command => " ".to_owned(),
        };
        // A removal may take the gaps between the entries that leave.
        let may_leave = |item: &Item| [PLUGIN, DRIVER, CITYHASH].contains(&&*item.requirement.name);
        let index = index - self.items[..index].iter().rev().take_while(|item| may_leave(item)).count();
        let span = &self.items[index].span;
        match self.end_of_previous(text, index) {
            Some(end) => {
                let gap = &text[end..span.start];
                let separator = if gap.contains('\n') && !gap.contains('#') { gap } else { &separator };
                vec![Splice::insert(end, format!("{separator}{}", entries.join(separator)))]
            }
            None if self.layout == (ListLayout::Words { needs_quotes: true }) => {
                vec![Splice::insert(span.start, format!("\"{} ", entries.join(" "))), Splice::insert(span.end, "\"")]
            }
            None => vec![Splice::insert(span.start, entries.join(&separator) + &separator)],
        }
    }

    /// Takes out item `index`, as one of the items `removed`.
    pub fn remove(&self, text: &str, index: usize, removed: &[usize]) -> Splice {
        let span = &self.items[index].span;
        if self.has_a_line_each(text) {
            return Splice::delete(splice::line_start(text, span.start)..splice::next_line_start(text, span.end));
        }
        let has_comment =
            |pair: &[Item]| text.get(pair[0].span.end..pair[1].span.start).is_some_and(|gap| gap.contains('#'));
        if self.layout == ListLayout::Commas && self.items.windows(2).any(has_comment) {
            return Splice::delete(span.start..self.past_comma(text, span.end));
        }
        let opens_list = self.end_of_previous(text, 0).is_none() && (0..index).all(|item| removed.contains(&item));
        let next = self.items.get(index + 1).map(|next| next.span.start);
        let next_stays = next.is_some() && !removed.contains(&(index + 1));
        // An entry goes with the gap before it, unless there is none or it holds a comment.
        Splice::delete(match self.end_of_previous(text, index) {
            Some(end) if !(opens_list || next_stays && text[end..span.start].contains('#')) => end..span.end,
            _ => span.start..next.unwrap_or_else(|| self.past_comma(text, span.end)),
        })
    }

    fn end_of_previous(&self, text: &str, index: usize) -> Option<usize> {
        let start = self.items[index].span.start;
        match index.checked_sub(1) {
            Some(previous) => Some(self.items[previous].span.end),
            None => {
                (matches!(self.layout, ListLayout::Words { .. }) && text[..start].ends_with(": ")).then(|| start - 1)
            }
        }
    }

    fn past_comma(&self, text: &str, end: usize) -> usize {
        let rest = text[end..].trim_start().strip_prefix(',').filter(|_| self.layout == ListLayout::Commas);
        rest.map_or(end, |rest| text.len() - rest.len())
    }

    fn has_a_line_each(&self, text: &str) -> bool {
        let stands_alone = |item: &Item| {
            let before = text[splice::line_start(text, item.span.start)..item.span.start].trim();
            let after = text[item.span.end..splice::next_line_start(text, item.span.end)].trim_start();
            let comma_is_below = !after.starts_with(',') && self.past_comma(text, item.span.end) > item.span.end;
            let after = after.strip_prefix(',').unwrap_or(after).trim_start();
            !comma_is_below && ["", "-"].contains(&before) && (after.is_empty() || after.starts_with('#'))
        };
        matches!(self.layout, ListLayout::Lines | ListLayout::Conda | ListLayout::Commas)
            && self.items.iter().all(stands_alone)
    }
}
