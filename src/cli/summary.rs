//! Sentences that several commands print.

use std::collections::BTreeMap;

use crate::migration::{Counts, Division, Migration, Plan, Split};
use crate::wording::{count, some_of};

/// `3 safe, 1 manual`
pub fn counts(Counts { safe, review, manual }: Counts) -> String {
    let present =
        [(safe, "safe"), (review, "review"), (manual, "manual")].into_iter().filter(|(number, _)| *number > 0);
    present.map(|(number, name)| format!("{number} {name}")).collect::<Vec<_>>().join(", ")
}

/// Each divided connection, and under `hold` the other two choices.
pub fn divisions(divisions: &[Division], split: Split) -> impl Iterator<Item = String> {
    const CHOICES: &str = "So none of them moves. Settle what is in the way, or choose:
  --split twin   what moves takes a second connection id
  --split keep   what moves keeps the id; for a branch that is not deployed yet";
    let choices = (split == Split::Hold && !divisions.is_empty()).then(|| CHOICES.to_owned());
    divisions.iter().map(|division| division.message.clone()).chain(choices)
}

/// The changes that were selected and did not land, by reason.
pub fn held(migration: &Migration, plan: &Plan) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    plan.held.iter().for_each(|held| by_reason.entry(&held.reason).or_default().push(held.change));
    let line = |(reason, changes): (_, Vec<usize>)| {
        format!("{}: {reason}.", some_of(changes.into_iter().map(|change| migration.place(change))))
    };
    by_reason.into_iter().map(line).collect()
}

/// What is still open once `plan` has landed.
pub fn left(migration: &Migration, plan: &Plan) -> Option<String> {
    let left = migration.counts_after(plan);
    (left.total() > 0)
        .then(|| format!("{} left ({}): `clickshift check` lists them.", count(left.total(), "use"), counts(left)))
}

pub fn numbered(lines: &[String]) -> impl Iterator<Item = String> {
    (1..).zip(lines).map(|(number, line)| format!("{number}. {line}"))
}
