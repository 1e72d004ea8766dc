//! What most of a commit does, for its subject and the sentence that says why.

use std::collections::BTreeMap;

use super::{Finding, Kind, Migration};
use crate::rule;
use crate::uses::Form;

/// The steps from here on only follow from moving a hook or a task.
const FIRST_SIDE_STEP: u8 = 9;
const SWAP: (&str, &str) = (
    "Replace airflow-clickhouse-plugin with the ClickHouse provider",
    "This version of the plugin cannot be installed beside the provider, so the packages and the code change at once.",
);
const ONTO_BRIDGE: &str = "Their imports now name the bridge, which does over the provider what the plugin did.";
const OFF_BRIDGE: &str = "What kept them on the bridge is settled, so they use the provider's own API.";
const BOTH_FORMS: &str = "Some use the provider's own API. For the others only the import changes, to the bridge.";
const ONLY_IMPORTS: (&str, &str) = (
    "Take imports off airflow-clickhouse-plugin",
    "These files import the plugin's classes, and build no hook or task.",
);
const BY_HAND: (&str, &str) = (
    "Mend ClickHouse code that was moved by hand",
    "It kept methods or arguments of the plugin, which the provider lacks or ignores.",
);
const OF_BRIDGE: (&str, &str) =
    ("Update the ClickHouse bridge", "It holds today's version of what is imported from it, and no more.");

impl Migration {
    pub(super) fn gist(&self, batch: &[usize]) -> (String, &'static str) {
        let first = &self.changes[batch[0]];
        let all: Vec<_> = batch.iter().flat_map(|&index| self.findings_of(&self.changes[index])).collect();
        // An import goes with its uses, and tells nothing by itself.
        let telling: Vec<_> = all.iter().copied().filter(|it| it.usage.rule != rule!("import")).collect();
        let of_bridge = telling.iter().filter(|it| it.usage.rule == rule!("bridge-module")).count();
        let has = |form| telling.iter().any(|it| it.usage.form == Some(form));
        let owned = |(subject, why): (&str, &'static str)| (subject.to_owned(), why);
        let things = commonest(telling.iter().filter_map(|finding| thing(finding))).unwrap_or("code");
        match first.kind {
            _ if self.is_swap(batch) => owned(SWAP),
            _ if of_bridge * 2 > telling.len() => owned(OF_BRIDGE),
            Kind::Repair => owned(BY_HAND),
            Kind::Bridged => (format!("Move ClickHouse {things} from the bridge to the provider"), OFF_BRIDGE),
            Kind::Code if telling.is_empty() => owned(ONLY_IMPORTS),
            Kind::Code if has(Form::Bridge) && has(Form::Plain) => {
                (format!("Move ClickHouse {things} to the provider and the bridge"), BOTH_FORMS)
            }
            Kind::Code if has(Form::Bridge) => (format!("Move ClickHouse {things} to the bridge"), ONTO_BRIDGE),
            kind => {
                let steps = telling.iter().map(|finding| finding.step).filter(|step| *step < FIRST_SIDE_STEP);
                let step = commonest(steps).filter(|_| kind == Kind::Code);
                let step = self.step(step.unwrap_or(first.step));
                (step.commit_subject.to_owned(), step.explanation.lines().next().unwrap_or_default())
            }
        }
    }
}

fn thing(finding: &Finding) -> Option<&'static str> {
    match finding.usage.rule.id {
        "hook" | "hook-call" | "hook-insert" | "raw-client" => Some("hooks"),
        "operator" | "operator-insert" => Some("tasks"),
        "sensor" => Some("sensors"),
        "exception" => Some("error handlers"),
        _ => None,
    }
}

/// Of several that are as common, the greatest.
fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
