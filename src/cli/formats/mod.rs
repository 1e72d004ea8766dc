//! The outputs of `check`, one file each.

mod causes;
pub mod github;
pub mod json;
pub mod sarif;
pub mod text;

use crate::migration::{Finding, Migration, StepState};
use crate::uses::Verdict;

fn open_findings(migration: &Migration) -> impl Iterator<Item = &Finding> {
    migration.findings.iter().filter(|finding| migration.is_open(finding))
}

fn recipe(finding: &Finding) -> Option<&str> {
    match &finding.usage.verdict {
        Verdict::Manual { recipe } => Some(recipe),
        _ => None,
    }
}

/// The message, and the line that must be settled first, if that is another.
fn headline(migration: &Migration, finding: &Finding) -> String {
    let message = &finding.usage.message;
    match migration.awaited_place(finding) {
        Some(place) => format!("{message} (waits for {place})"),
        None => message.clone(),
    }
}

/// Everything about a use, for a reader who sees it alone.
fn annotation(migration: &Migration, finding: &Finding) -> String {
    let change = &migration.changes[finding.change];
    let mut lines = vec![format!("{}: {}", change.risk.name(), headline(migration, finding))];
    let own = finding.usage.verdict.assumptions().iter().filter(|it| !migration.config.assumed.contains_key(&it.id));
    lines.extend(own.map(|it| format!("{} (--assume {})", it.question, it.id)));
    lines.extend(recipe(finding).map(str::to_owned));
    lines.join("\n")
}

/// Why steps are blocked, which no use need show.
fn blockages(migration: &Migration) -> impl Iterator<Item = String> {
    let blocked = migration.steps.iter().filter(|step| step.state == StepState::Blocked);
    blocked.flat_map(|step| step.notes.iter().map(|note| format!("Step {} is blocked: {note}", step.number)))
}
