//! What the user has accepted and rejected. Decisions outlast a new scan, and each can be undone.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::migration::{Change, Key, Selection};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Accepted,
    Rejected,
}

#[derive(Default)]
pub struct Decisions {
    /// One for each change of the current scan.
    choices: Vec<Option<Choice>>,
    /// For each decision, the changes that it touched and what they were before.
    earlier: Vec<Vec<(usize, Option<Choice>)>>,
}

impl Decisions {
    pub fn of(&self, change: usize) -> Option<Choice> {
        self.choices[change]
    }

    pub fn is_empty(&self) -> bool {
        self.choices.iter().all(Option::is_none)
    }

    pub fn choices(&self) -> Vec<Option<Choice>> {
        self.choices.clone()
    }

    pub fn count(&self, choice: Choice) -> usize {
        self.choices.iter().filter(|made| **made == Some(choice)).count()
    }

    /// One decision, however many changes it covers. Returns how many it altered.
    pub fn decide(&mut self, changes: impl IntoIterator<Item = usize>, choice: Option<Choice>) -> usize {
        let replace = |change: usize| (change, std::mem::replace(&mut self.choices[change], choice));
        let altered: Vec<_> = changes.into_iter().map(replace).filter(|(_, before)| *before != choice).collect();
        let count = altered.len();
        self.earlier.extend((count > 0).then_some(altered));
        count
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Takes back the latest decision, and returns the changes that it covered.
    pub fn undo(&mut self) -> Vec<usize> {
        let altered = self.earlier.pop().unwrap_or_default();
        altered.iter().for_each(|&(change, before)| self.choices[change] = before);
        altered.into_iter().map(|(change, _)| change).collect()
    }

    /// Moves the decisions to a new scan. One is dropped if its change now asks something that was not answered.
    pub fn carry_over(&mut self, old: &[Change], new: &[Change]) {
        let by_key: FxHashMap<&Key, usize> =
            new.iter().enumerate().map(|(index, change)| (&change.key, index)).collect();
        let successor = |index: usize| {
            by_key.get(&old[index].key).copied().filter(|&next| {
                new[next].is_applicable()
                    && new[next].assumptions.iter().all(|asked| old[index].assumptions.contains(asked))
            })
        };
        let made = std::mem::replace(&mut self.choices, vec![None; new.len()]);
        for (index, choice) in made.into_iter().enumerate() {
            if let Some(next) = successor(index) {
                self.choices[next] = choice;
            }
        }
        for altered in &mut self.earlier {
            *altered = altered.iter().filter_map(|&(index, before)| Some((successor(index)?, before))).collect();
        }
        self.earlier.retain(|altered| !altered.is_empty());
    }

    fn accepted<'a>(&self, changes: &'a [Change]) -> impl Iterator<Item = &'a Change> {
        changes
            .iter()
            .zip(&self.choices)
            .filter(|(_, choice)| **choice == Some(Choice::Accepted))
            .map(|(change, _)| change)
    }

    /// The ids of the assumptions that the user has said yes to.
    pub fn assumed<'a>(&self, changes: &'a [Change]) -> BTreeSet<&'a str> {
        self.accepted(changes).flat_map(|change| &change.assumptions).map(|assumption| assumption.id.as_str()).collect()
    }

    pub fn selection(&self, changes: &[Change]) -> Selection {
        let mut selection = Selection::default();
        self.accepted(changes).for_each(|change| selection.accept(change));
        selection
    }
}
