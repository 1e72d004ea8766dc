//! The figures of the first screen, and the work that is left, ranked by what it lets land.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::migration::{Counts, Forms, Migration, Outlook};

#[derive(Clone, Copy, PartialEq)]
pub enum NextStep {
    Fix {
        lines: usize,
        frees: Freed,
    },
    Answer {
        questions: usize,
        frees: Freed,
    },
    Review(usize),
    Commit(usize),
    /// There are open questions.
    MakePlain,
    Rehearse,
    TestConnections,
    SwitchConnections,
    ReadRunBook,
}

/// What an answer or a fix lets land by itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Freed {
    Everything,
    Changes(usize),
}

/// What can land, and what to do about the rest, given the decisions so far.
#[derive(Clone, Default)]
pub struct Prospects {
    pub counts: Counts,
    /// How many of those can land now.
    pub movable: usize,
    pub set_aside: usize,
    pub forms: Forms,
    /// Why each safe or accepted change that cannot land must wait, by its index.
    pub waiting: Arc<FxHashMap<usize, String>>,
    /// Each with the number of changes that it lets land, the most first.
    pub work: Vec<(NextStep, usize)>,
}

impl Prospects {
    pub fn new(migration: &Migration, outlook: Outlook, is_decided: impl Fn(usize) -> bool) -> Self {
        let Outlook { committable, movable, after_answers, after_fixes, .. } = &outlook;
        let unread = movable.iter().filter(|&&change| !is_decided(change)).count();
        let freed = |gain: usize| if gain == outlook.stuck { Freed::Everything } else { Freed::Changes(gain) };
        let lines = migration.lines_to_fix().len();
        let fix = NextStep::Fix { lines, frees: freed(*after_fixes) };
        let answer = NextStep::Answer { questions: migration.open_assumptions().len(), frees: freed(*after_answers) };
        let review = (NextStep::Review(unread), if unread > 0 { movable.len() } else { 0 });
        let worth = |alone: usize| if outlook.needs_both() { outlook.after_both + alone } else { alone };
        // No commit is made on an Airflow that is too old.
        let fix_worth = if lines > 0 && migration.refusal().is_some() { usize::MAX } else { worth(*after_fixes) };
        let mut work = vec![(fix, fix_worth), review, (answer, worth(*after_answers))];
        work.sort_by_key(|(_, gain)| Reverse(*gain));
        // What is one key away comes before the commit. An edit by hand does only if it buys more.
        let is_before_commit = |(step, gain): &(NextStep, usize)| *gain > 0 && (*step != fix || gain > committable);
        let at = work.iter().rposition(is_before_commit).map_or(0, |at| at + 1);
        work.insert(at, (NextStep::Commit(*committable), *committable));
        work.retain(|(step, gain)| *gain > 0 || *step == fix && lines > 0);
        Self {
            counts: migration.counts(),
            movable: outlook.movable_open,
            set_aside: migration.changes.iter().filter(|change| change.dismissed).count(),
            forms: migration.forms(),
            waiting: outlook.waiting.into(),
            work,
        }
    }
}
