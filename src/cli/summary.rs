//! Sentences that several commands print.

use std::collections::BTreeMap;

use crate::migration::{Counts, Division, Forms, Migration, Plan, Split};
use crate::wording::{count, some_of};

/// `3 safe, 1 manual`
pub fn counts(Counts { safe, review, manual }: Counts) -> String {
    let present =
        [(safe, "safe"), (review, "review"), (manual, "manual")].into_iter().filter(|(number, _)| *number > 0);
    present.map(|(number, name)| format!("{number} {name}")).collect::<Vec<_>>().join(", ")
}

/// `In code, 5 uses go plain and 2 go to the bridge. 3 uses are on the bridge.`
pub fn forms(Forms { to_plain, to_bridge, on_bridge, ready }: Forms) -> String {
    let sentences = [
        (
            to_plain + to_bridge,
            format!("Of the uses in code: {to_plain} to the provider's own API, {to_bridge} to the bridge."),
        ),
        (on_bridge, format!("On the bridge already: {on_bridge}.")),
        (ready, format!("`clickshift apply` makes {ready} of those plain.")),
    ];
    sentences.into_iter().filter(|(number, _)| *number > 0).map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ")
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

/// What `plan` leaves on the bridge, and how it can go on from there.
pub fn bridge_after(migration: &Migration, plan: &Plan) -> Option<String> {
    let uses = migration.on_bridge_after(plan);
    let advice = match migration.open_questions().len() {
        0 => "`clickshift check` says what keeps each there".to_owned(),
        open => format!("`clickshift check` lists {} that would make some plain", count(open, "question")),
    };
    (uses > 0)
        .then(|| format!("{} of clickhouse_calls.py, which needs only the provider.\n{advice}.", count(uses, "use")))
}
