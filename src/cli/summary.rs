//! Sentences that several commands print.

use std::collections::BTreeMap;

use crate::dependencies::MINIMUM_AIRFLOW;
use crate::migration::{Division, Forms, Migration, Plan, Split};
use crate::wording::{count, some_of};

/// How much of the code is plain, and how much is on the bridge.
pub fn forms(forms: Forms) -> String {
    let plain = match (forms.percent_plain(), forms.staying_on_bridge()) {
        (None, _) => return String::new(),
        // What is plain already is no longer seen, so a share would mislead.
        _ if forms.on_bridge > 0 => format!("Tasks and calls on the bridge: {}.", forms.on_bridge + forms.to_bridge),
        (Some(_), 0) => "Every task and call will be plain, on the provider's own API.".to_owned(),
        (Some(_), rest) => {
            format!(
                "Of {} tasks and calls, {} will be plain, on the provider's own API, and {rest} on the bridge.",
                forms.to_plain + rest,
                forms.to_plain
            )
        }
    };
    let ready = (forms.ready > 0).then(|| format!(" `clickshift apply` makes {} of those plain.", forms.ready));
    plain + &ready.unwrap_or_default()
}

/// What `apply` would do now, and what would let it do more.
pub fn outlook(migration: &Migration) -> Vec<String> {
    let outlook = migration.outlook(|_| None, Split::Hold);
    let movable = outlook.movable_open;
    let total = migration.counts().total();
    let now = if movable == total { "them all".to_owned() } else { format!("{movable} of them") };
    let answers = format!("say yes to the {} under review", count(migration.open_assumptions().len(), "question"));
    let fixes = format!("fix the {}", count(migration.lines_to_fix().len(), "manual line"));
    let both = if outlook.needs_both() { outlook.after_both } else { 0 };
    let ways = [
        (outlook.after_answers, answers.clone()),
        (outlook.after_fixes, fixes.clone()),
        (both, format!("{fixes} and {answers}")),
    ];
    let ways = ways.into_iter().filter(|(gain, _)| *gain > 0);
    let ways = ways.map(|(gain, way)| {
        format!(
            "To move {}{}, {way}.",
            outlook.freed(gain),
            if gain == outlook.stuck || movable == 0 { "" } else { " more" }
        )
    });
    let commit = match migration.refusal() {
        None => format!("`clickshift apply` can commit {now} now."),
        Some(_) => format!(
            "Settle step 1 first, and `clickshift apply` can commit {now}. To commit before that, add `--airflow {MINIMUM_AIRFLOW}`."
        ),
    };
    (movable > 0).then_some(commit).into_iter().chain(ways).collect()
}

pub const SHARED_CONNECTIONS: &str = "Connections that are shared with code that stays on the plugin";

/// Each such connection, and under `hold` the other two choices.
pub fn divisions(migration: &Migration, divisions: &[Division], split: Split) -> impl Iterator<Item = String> + use<> {
    const CHOICES: &str = "So those changes wait. Settle that code first, or give `apply` one of these:
  --split twin   they move now, under a second connection id
  --split keep   they move now and keep the id; for a branch that is not deployed yet";
    let choices = (split == Split::Hold && !divisions.is_empty()).then(|| CHOICES.to_owned());
    migration.explain_divisions(divisions).into_iter().chain(choices)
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
        .then(|| format!("{} left ({left}): `clickshift check` lists them.", count(left.total(), "change")))
}

/// What `plan` leaves on the bridge, and how it can go on from there.
pub fn bridge_after(migration: &Migration, plan: &Plan) -> Option<String> {
    let uses = migration.on_bridge_after(plan);
    let advice = match migration.open_questions().len() {
        0 => "`clickshift check` says what keeps each there".to_owned(),
        open => format!("`clickshift check` lists {} that would make some plain", count(open, "question")),
    };
    (uses > 0).then(|| {
        format!("Tasks and calls that use clickhouse_calls.py, which needs only the provider: {uses}.\n{advice}.")
    })
}
