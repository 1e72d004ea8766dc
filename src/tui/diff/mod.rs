//! A file's two versions, compared and highlighted once, off the drawing thread.

mod highlight;
pub mod rows;

use std::ops::Range;
use std::time::{Duration, Instant};

use highlight::Token;
use similar::{Algorithm, DiffOp, DiffTag};

/// After this long a comparison settles for a diff that is right but not the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct FileDiff {
    pub path: String,
    old: Version,
    new: Version,
    /// Runs of lines, in order, each either the same in both versions or replaced.
    runs: Vec<Run>,
    /// For a file shown without a change: the line to show, counted from 0.
    spotlight: Option<usize>,
}

struct Run {
    old: Range<usize>,
    new: Range<usize>,
    same: bool,
}

#[derive(Default)]
struct Version {
    text: String,
    /// The bytes of each line, without its ending.
    lines: Vec<Range<usize>>,
    tokens: Vec<Token>,
    /// For each byte, whether it is in a word that the other version lacks.
    changed: Vec<bool>,
}

impl Version {
    fn new(path: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let mut start = 0;
        let line = |line: &str| {
            let range = start..start + line.trim_end_matches(['\r', '\n']).len();
            start += line.len();
            range
        };
        let lines = text.split_inclusive('\n').map(line).collect();
        Self { lines, tokens: highlight::tokens(path, &text), changed: vec![false; text.len()], text }
    }

    fn slices(&self, ranges: &[Range<usize>]) -> Vec<&str> {
        ranges.iter().map(|range| &self.text[range.clone()]).collect()
    }

    /// The words and signs of some lines. Spaces are left out, so that wrapped or indented code is not marked.
    fn words(&self, lines: Range<usize>) -> Vec<Range<usize>> {
        let of_line = |line: &Range<usize>| {
            let start = line.start;
            highlight::pieces(&self.text[line.clone()]).map(move |piece| start + piece.start..start + piece.end)
        };
        self.lines[lines].iter().flat_map(of_line).filter(|word| !self.text[word.clone()].trim().is_empty()).collect()
    }

    fn mark(&mut self, words: &[Range<usize>]) {
        for word in words {
            self.changed[word.clone()].fill(true);
        }
        for pair in words.windows(2).filter(|pair| !self.text[pair[0].end..pair[1].start].contains('\n')) {
            self.changed[pair[0].end..pair[1].start].fill(true);
        }
    }
}

impl FileDiff {
    /// Secrets are masked before anything is compared, so no row can hold one.
    pub fn new(path: &str, before: &str, after: &str) -> Self {
        let version = |text| Version::new(path, &crate::secrets::mask_file(path, text));
        let (mut old, mut new) = rayon::join(|| version(before), || version(after));
        let deadline = Instant::now() + PATIENCE;
        let run = |op: &DiffOp| Run { old: op.old_range(), new: op.new_range(), same: op.tag() == DiffTag::Equal };
        let runs: Vec<_> =
            compare(&old.slices(&old.lines), &new.slices(&new.lines), deadline).iter().map(run).collect();
        for run in runs.iter().filter(|run| !run.same && !run.old.is_empty() && !run.new.is_empty()) {
            let (old_words, new_words) = (old.words(run.old.clone()), new.words(run.new.clone()));
            let ops = compare(&old.slices(&old_words), &new.slices(&new_words), deadline);
            for op in ops.iter().filter(|op| op.tag() != DiffTag::Equal) {
                old.mark(&old_words[op.old_range()]);
                new.mark(&new_words[op.new_range()]);
            }
        }
        Self { path: path.to_owned(), old, new, runs, spotlight: None }
    }

    /// A file that does not change, folded around `line`, which is counted from 1.
    pub fn excerpt(path: &str, text: &str, line: usize) -> Self {
        let old = Version::new(path, &crate::secrets::mask_file(path, text));
        let all = 0..old.lines.len();
        let spotlight = Some(line.min(all.end).saturating_sub(1));
        let runs = vec![Run { old: all.clone(), new: all, same: true }];
        Self { path: path.to_owned(), old, new: Version::default(), runs, spotlight }
    }

    pub fn is_new(&self) -> bool {
        self.old.lines.is_empty()
    }

    /// How many lines are added and how many removed.
    pub fn totals(&self) -> (usize, usize) {
        let changed = self.runs.iter().filter(|run| !run.same);
        changed.fold((0, 0), |(added, removed), run| (added + run.new.len(), removed + run.old.len()))
    }
}

fn compare(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline))
}
