//! How much can land now, and how much more after an answer or a fix by hand.

use rustc_hash::FxHashMap;

use super::decision::{Decision, Obstacles};
use super::{Finding, Kind, Migration, Selection, Split};
use crate::dependencies::Blocker;
use crate::rule;
use crate::uses::{Risk, Use, Verdict};
use crate::wording::count;

const CHANGE_PIN: &str = "Change that line, and commit it. clickshift then moves the requirements by itself.";
const CHANGE_AIRFLOW: &str = "Change that line, and commit it. A newer Airflow brings newer providers, which may drop other \
     operators that you use. clickshift does not check those.";

/// Every figure counts changes that would land, never those that are only selected.
#[derive(Debug, Default)]
pub struct Outlook {
    /// What the accepted changes amount to.
    pub committable: usize,
    /// What lands once every safe change is accepted too, as indices in `Migration::changes`.
    pub movable: Vec<usize>,
    /// How many of those are open changes, which a move off the bridge is not.
    pub movable_open: usize,
    /// Why each of the other safe or accepted changes does not.
    pub waiting: FxHashMap<usize, String>,
    /// How many more land if every `review` question gets a yes.
    pub after_answers: usize,
    /// The same once the `manual` lines are mended, their own changes included.
    pub after_fixes: usize,
    pub after_both: usize,
    /// How many are left with neither.
    pub stuck: usize,
}

pub struct LineToFix<'a> {
    pub path: &'a str,
    pub line: usize,
    pub message: &'a str,
    pub recipe: &'a str,
    pub rule: &'static str,
}

impl LineToFix<'_> {
    pub fn place(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

impl Outlook {
    /// `everything`, or `3 changes`.
    pub fn freed(&self, gain: usize) -> String {
        if gain == self.stuck { "everything".to_owned() } else { count(gain, "change") }
    }

    /// Whether some changes wait for an answer and a fix alike.
    pub fn needs_both(&self) -> bool {
        self.after_both > self.after_answers + self.after_fixes
    }
}

impl Migration {
    /// `accepts` gives the user's yes or no to the change at an index, if there is one.
    pub fn outlook(&self, accepts: impl Fn(usize) -> Option<bool>, split: Split) -> Outlook {
        let open = || self.changes.iter().enumerate().filter(|(_, change)| change.is_pending());
        let obstacles = Obstacles { supposes_fixes: true, ..Obstacles::default() };
        let has_undecided = |risk| open().any(|(index, change)| accepts(index).is_none() && change.risk == risk);
        let decide = |also: &[Risk]| {
            let mut selection = Selection { split, ..Selection::default() };
            let taken = open().filter(|(index, change)| accepts(*index).unwrap_or(also.contains(&change.risk)));
            taken.for_each(|(_, change)| selection.accept(change));
            self.decide_around(&selection, &obstacles)
        };
        let Decision { landing: movable, held, .. } = decide(&[Risk::Safe]);
        let gain = |also: &[Risk]| match also[1..].iter().all(|risk| has_undecided(*risk)) {
            true => decide(also).landing.len().saturating_sub(movable.len()),
            false => 0,
        };
        let has_accepted = open().any(|(index, _)| accepts(index) == Some(true));
        Outlook {
            committable: if has_accepted { decide(&[]).landing.len() } else { 0 },
            after_answers: gain(&[Risk::Safe, Risk::Review]),
            after_fixes: gain(&[Risk::Safe, Risk::Manual]),
            after_both: gain(&[Risk::Safe, Risk::Review, Risk::Manual]),
            stuck: open().count().saturating_sub(movable.len()),
            waiting: held.into_iter().map(|held| (held.change, held.reason)).collect(),
            movable_open: movable.iter().filter(|&&index| self.changes[index].kind != Kind::Bridged).count(),
            movable,
        }
    }

    /// The lines that only the user can mend, each once, in the order of their paths.
    pub fn lines_to_fix(&self) -> Vec<LineToFix<'_>> {
        // All that wait for pins wait for the same ones.
        let (pinned, own): (Vec<_>, Vec<_>) =
            self.findings.iter().filter(|it| self.is_open(it)).partition(|it| it.usage.awaits_pins);
        let mut lines: Vec<_> =
            pinned.into_iter().take(1).chain(own).flat_map(|finding| self.fixes_for(finding)).collect();
        lines.sort_by_key(|it| (it.path, it.line));
        lines.dedup_by_key(|it| (it.path, it.line));
        lines
    }

    /// What must be mended for `finding` to move: its own line, or the pins that are in its way.
    pub fn fixes_for<'a>(&'a self, finding: &'a Finding) -> Vec<LineToFix<'a>> {
        let Use { path, line, message, rule, verdict, awaits_pins, .. } = &finding.usage;
        let pin = |Blocker { path, line, message, is_airflow }: &'a Blocker| LineToFix {
            path,
            line: *line,
            message,
            recipe: if *is_airflow { CHANGE_AIRFLOW } else { CHANGE_PIN },
            rule: rule!("install-provider").id,
        };
        match verdict {
            Verdict::Manual { .. } if *awaits_pins && self.is_open(finding) => {
                self.dependencies.blockers.iter().map(pin).collect()
            }
            Verdict::Manual { recipe } if self.is_open(finding) => {
                vec![LineToFix { path, line: *line, message, recipe, rule: rule.id }]
            }
            _ => Vec::new(),
        }
    }
}
