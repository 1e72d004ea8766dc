//! A file's two versions, compared and highlighted once, off the drawing thread.

mod highlight;
pub mod rows;
mod version;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};
use version::Version;

/// After this long a comparison settles for a diff that is right but not the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct FileDiff {
    pub path: String,
    old: Arc<Version>,
    new: Version,
    /// Runs of lines, in order, each either the same in both versions or replaced.
    runs: Vec<LineRun>,
    /// For each byte of a version, whether it is in a word that the other lacks.
    removed: Vec<bool>,
    added: Vec<bool>,
    /// For a file shown without a change: the line to show, counted from 0.
    spotlight: Option<usize>,
}

struct LineRun {
    old: Range<usize>,
    new: Range<usize>,
    same: bool,
}

impl FileDiff {
    pub fn new(path: &str, before: &str, after: &str) -> Self {
        let ((old, tree), mut new) = (Version::highlighted(path, before), Version::plain(path, after));
        let deadline = Instant::now() + PATIENCE;
        let mut reached = (0, 0);
        let run = |op: &DiffOp| {
            let start = reached;
            reached = (start.0 + op.old_range().len(), start.1 + op.new_range().len());
            LineRun { old: start.0..reached.0, new: start.1..reached.1, same: op.tag() == DiffTag::Equal }
        };
        let runs: Vec<_> = compare(&old.whole_lines(), &new.whole_lines(), deadline).iter().map(run).collect();
        new.highlight_changes(path, &old, tree, &runs);
        let (mut removed, mut added) = (vec![false; old.text.len()], vec![false; new.text.len()]);
        for run in runs.iter().filter(|run| !run.same && !run.old.is_empty() && !run.new.is_empty()) {
            let ((old_places, old_words), (new_places, new_words)) =
                (old.words(run.old.clone()), new.words(run.new.clone()));
            for op in compare(&old_words, &new_words, deadline).iter().filter(|op| op.tag() != DiffTag::Equal) {
                mark(&old.text, &old_places[op.old_range()], &mut removed);
                mark(&new.text, &new_places[op.new_range()], &mut added);
            }
        }
        Self { path: path.to_owned(), old, new, runs, removed, added, spotlight: None }
    }

    /// A file that does not change, folded around `line`, which is counted from 1.
    pub fn excerpt(path: &str, text: &str, line: usize) -> Self {
        let unchanged = Self::new(path, text, text);
        Self { spotlight: Some(line.min(unchanged.old.lines.len()).saturating_sub(1)), ..unchanged }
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

/// Marks neighbouring words, and the spaces between those that share a line.
fn mark(text: &str, words: &[Range<usize>], marks: &mut [bool]) {
    let gaps = words.windows(2).map(|pair| pair[0].end..pair[1].start).filter(|gap| !text[gap.clone()].contains('\n'));
    words.iter().cloned().chain(gaps).for_each(|range| marks[range].fill(true));
}
