//! Causes, each printed once with its places beneath, and cut to fit a number of lines.

use std::io::{Result, Write};

use clap::builder::styling::Style;
use rustc_hash::FxHashMap;

use crate::cli::output::{Output, printable};
use crate::wording::count;

/// Ever tighter, until the sections fit.
const CUTS: [Cut; 5] = [
    Cut { causes: 12, files: 8, numbers: 12 },
    Cut { causes: 8, files: 4, numbers: 8 },
    Cut { causes: 5, files: 3, numbers: 6 },
    Cut { causes: 3, files: 2, numbers: 6 },
    Cut { causes: 2, files: 1, numbers: 6 },
];
const WHOLE: Cut = Cut { causes: usize::MAX, files: usize::MAX, numbers: usize::MAX };
/// The width at which a long sentence is counted as two lines.
const COLUMNS: usize = 120;

/// The most causes in a section, files under a cause, and line numbers after a file.
#[derive(Clone, Copy)]
struct Cut {
    causes: usize,
    files: usize,
    numbers: usize,
}

#[derive(Default)]
pub struct CauseList<'a> {
    heading: String,
    style: Style,
    /// What stops the migration is cut last.
    is_urgent: bool,
    footnote: Option<&'static str>,
    causes: Vec<Cause<'a>>,
    /// Most have no advice, and on some processors two empty strings are slow to compare.
    by_text: FxHashMap<(&'a str, Option<&'a str>), usize>,
}

struct Cause<'a> {
    text: &'a str,
    /// What `explain` or `--assume` takes.
    id: &'a str,
    advice: &'a str,
    files: Vec<(&'a str, Vec<usize>)>,
}

impl<'a> CauseList<'a> {
    pub fn new(heading: impl Into<String>, style: Style) -> Self {
        Self { heading: heading.into(), style, ..Self::default() }
    }

    pub fn urgent(self) -> Self {
        Self { is_urgent: true, ..self }
    }

    pub fn with_footnote(self, footnote: &'static str) -> Self {
        Self { footnote: Some(footnote), ..self }
    }

    /// Places come in the order of their paths and lines.
    pub fn add(&mut self, text: &'a str, id: &'a str, advice: &'a str, (path, line): (&'a str, usize)) {
        let at = *self.by_text.entry((text, Some(advice).filter(|it| !it.is_empty()))).or_insert_with(|| {
            self.causes.push(Cause { text, id, advice, files: Vec::new() });
            self.causes.len() - 1
        });
        match self.causes[at].files.last_mut() {
            Some((last, lines)) if *last == path => lines.extend((lines.last() != Some(&line)).then_some(line)),
            _ => self.causes[at].files.push((path, vec![line])),
        }
    }

    fn most_causes(&self, cut: Cut) -> usize {
        cut.causes.saturating_mul(if self.is_urgent { 3 } else { 1 })
    }

    fn lines(&self, cut: Cut) -> Vec<String> {
        let (shown, rest) = first(&self.causes, self.most_causes(cut));
        let mut lines: Vec<_> = shown.iter().flat_map(|cause| cause.lines(cut)).collect();
        let places = rest.iter().map(Cause::places).sum();
        lines.extend((!rest.is_empty()).then(|| format!("  and {} more, at {}", rest.len(), count(places, "place"))));
        lines.extend(self.footnote.map(|footnote| format!("  {footnote}")));
        lines
    }
}

impl Cause<'_> {
    fn places(&self) -> usize {
        self.files.iter().map(|(_, lines)| lines.len()).sum()
    }

    fn lines(&self, cut: Cut) -> Vec<String> {
        let id = if self.id.is_empty() { String::new() } else { format!(" [{}]", self.id) };
        let mut lines = Vec::from_iter((!self.text.is_empty()).then(|| format!("  {}{id}", self.text)));
        let indent = if self.text.is_empty() { "  " } else { "    " };
        let (shown, rest) = first(&self.files, cut.files);
        for (path, numbers) in shown {
            let (shown, rest) = first(numbers, cut.numbers);
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            let numbers: Vec<_> = shown.iter().map(usize::to_string).collect();
            lines.push(format!("{indent}{path}:{}{more}", numbers.join(", ")));
        }
        lines.extend((!rest.is_empty()).then(|| format!("{indent}and {} more files", rest.len())));
        lines.extend(self.advice.lines().map(|line| format!("    > {line}").trim_end().to_owned()));
        lines
    }
}

/// One more than `most` is shown whole, since saying that it is left out would take as much room.
pub fn first<T>(items: &[T], most: usize) -> (&[T], &[T]) {
    items.split_at(if items.len().saturating_sub(1) <= most { items.len() } else { most })
}

/// Writes the sections in at most `room` lines, if any cut allows that. Returns whether something is left out.
pub fn write(mut sections: Vec<CauseList>, room: Option<usize>, out: &mut Output) -> Result<bool> {
    sections.retain(|section| !section.causes.is_empty());
    for section in &mut sections {
        section.causes.sort_by_cached_key(|cause| std::cmp::Reverse(cause.places()));
    }
    let rows = |line: &String| line.len().div_ceil(COLUMNS);
    let height = |cut: Cut| sections.iter().map(|it| 2 + it.lines(cut).iter().map(rows).sum::<usize>()).sum::<usize>();
    let fitting = |room| CUTS.into_iter().find(|cut| height(*cut) <= room).unwrap_or(CUTS[CUTS.len() - 1]);
    let cut = room.map_or(WHOLE, fitting);
    for section in &sections {
        let heading = out.paint(section.style.bold(), &section.heading);
        writeln!(out, "{heading}")?;
        section.lines(cut).iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        writeln!(out)?;
    }
    let is_cut = |section: &CauseList| {
        let is_long = |cause: &Cause| {
            !first(&cause.files, cut.files).1.is_empty()
                || cause.files.iter().any(|(_, numbers)| !first(numbers, cut.numbers).1.is_empty())
        };
        !first(&section.causes, section.most_causes(cut)).1.is_empty() || section.causes.iter().any(is_long)
    };
    Ok(sections.iter().any(is_cut))
}
