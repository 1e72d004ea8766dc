//! What the review says about a change or a DAG, above its diff.

use std::collections::BTreeSet;

use super::review_list::ReviewRow;
use super::{Detail, bullets, verdict_style};
use crate::migration::{Change, Finding, Kind, LineToFix, Migration};
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::review_index::MIXED;
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;
use crate::wording::{count, some_of};

/// Details of up to this many rows leave out what the diff shows anyway.
const CRAMPED: u16 = 20;

pub fn of_group(scan: &IndexedScan, row: ReviewRow) -> Detail {
    let path = &row.anchor(scan).usage.path;
    let mut prose = Prose::default();
    let in_file = scan.migration.findings.iter().filter(|finding| finding.usage.path == *path);
    prose.say(match in_file.map(|it| &scan.migration.changes[it.change]).any(Change::is_applicable) {
        true => "The file with all its rewrites.",
        false => "This file has no rewrite. The rows beneath it say why.",
    });
    Detail { title: path.clone(), prose, subject: Some(Subject::File(path.clone())), start_at: None }
}

pub fn of_change(state: &State, scan: &IndexedScan, row: ReviewRow) -> Detail {
    let (change, anchor) = (row.change(scan), row.anchor(scan));
    let (path, line) = row.line(scan);
    let mut detail =
        Detail { title: format!("{path}:{line}"), start_at: Some((path.clone(), line)), ..Detail::default() };
    if state.review.compares_forms && row.item(scan).form.is_some() && change.risk != Risk::Manual {
        detail.subject = Some(Subject::BothForms(change.key.clone()));
        return detail;
    }
    let prose = &mut detail.prose;
    let verdict = if change.is_settled { "done" } else { change.risk.name() };
    let fixes: Vec<_> = scan.migration.findings_of(change).flat_map(|it| scan.migration.fixes_for(it)).collect();
    let waits =
        if change.kind == Kind::Uninstall && anchor.usage.awaits_pins { "another line comes first: " } else { "" };
    let message = fixes.first().map_or_else(|| headline(scan, row), |fix| format!("{waits}{}", fix.message));
    prose.hanging(span(format!("{verdict}: "), verdict_style(change.risk).bold()), &message, theme::PLAIN);
    if let Some(why) =
        scan.migration.findings_of(change).find_map(|it| it.dismissal.as_ref()).filter(|_| change.dismissed)
    {
        prose.styled(&format!("Set aside, as {}: {}", why.name(), why.reason()), theme::ACCENT);
    }
    if change.risk == Risk::Manual {
        recipes(&fixes, anchor, prose);
    } else {
        other_messages(scan, row, state.pane().reader_area().height, prose);
        review_questions(state, scan, row, prose);
        if change.assumptions.is_empty() {
            plain_questions(&scan.migration, change, prose);
        }
        if let Some(reason) = state.live.prospects.waiting.get(&row.item(scan).change) {
            prose.hanging(span("Waits: ", theme::CAUTION), reason, theme::PLAIN);
        }
    }
    detail.subject = Some(match change.is_settled || change.risk == Risk::Manual {
        true => Subject::Excerpt { path, line },
        false => Subject::Change(change.key.clone()),
    });
    detail
}

fn headline(scan: &IndexedScan, row: ReviewRow) -> String {
    if row.item(scan).form != Some(MIXED) {
        return row.anchor(scan).usage.message.clone();
    }
    let moving = scan.migration.findings_of(row.change(scan)).filter(|it| it.has_form());
    let [plain, bridge] = [false, true].map(|bridge| {
        moving
            .clone()
            .filter(|it| it.usage.is_for_bridge() == bridge)
            .map(Finding::place)
            .collect::<BTreeSet<_>>()
            .len()
    });
    format!("these share an import, and so move as one: {plain} to the provider's own API, {bridge} to the bridge")
}

fn recipes(fixes: &[LineToFix], anchor: &Finding, prose: &mut Prose) {
    let Some((first, others)) = fixes.split_first() else { return };
    prose.gap().markdown(first.recipe);
    let others: BTreeSet<_> = others.iter().map(LineToFix::place).filter(|place| *place != first.place()).collect();
    if !others.is_empty() {
        prose.say(&format!("Also to change: {}.", some_of(others.into_iter())));
    }
    if anchor.kind == Kind::Connection {
        prose.styled("Screen `3` can test it from here.", theme::QUIET);
    }
}

fn review_questions(state: &State, scan: &IndexedScan, row: ReviewRow, prose: &mut Prose) {
    let changes = &scan.migration.changes;
    for assumption in &row.change(scan).assumptions {
        if state.decisions.assumed(changes).contains(assumption.id.as_str()) {
            prose.hanging(span("Yes: ", theme::GOOD), &assumption.question, theme::QUIET);
            continue;
        }
        prose.hanging(span("Q: ", theme::CAUTION.bold()), &assumption.question, theme::STRONG);
        let asks_too = |change: &usize| changes[*change].assumptions.iter().any(|it| it.id == assumption.id);
        let items = scan.index.items.iter().filter(|it| it.change != row.item(scan).change && asks_too(&it.change));
        let others: Vec<_> = items.collect();
        if !others.is_empty() {
            let places = some_of(others.iter().map(|item| scan.migration.findings[item.anchor].place()));
            prose.styled(&format!("The answer also settles {places}."), theme::QUIET);
        }
    }
}

fn plain_questions(migration: &Migration, change: &Change, prose: &mut Prose) {
    let questions: BTreeSet<_> = migration.findings_of(change).flat_map(|it| &it.usage.questions).collect();
    let text = match Vec::from_iter(questions)[..] {
        [] => return,
        [only] => format!("{} Yes makes it plain: press `p`.", only.text()),
        ref several => format!("{} would make it plain: press `p`.", count(several.len(), "answer")),
    };
    prose.hanging(span("Optional: ", theme::ACCENT), &text, theme::PLAIN);
}

/// What else the change does. The diff matters more, so this gets only the rows that the window can spare.
fn other_messages(scan: &IndexedScan, row: ReviewRow, height: u16, prose: &mut Prose) {
    let (item, labels) = (row.item(scan), &scan.index.labels);
    let mut others: Vec<_> = row.change(scan).findings.iter().map(|&at| (&scan.migration.findings[at], at)).collect();
    others.retain(|(finding, _)| finding.has_form());
    // Why something takes the bridge is what the diff cannot show.
    others.sort_by_key(|(finding, _)| !finding.usage.is_for_bridge());
    let mut told = BTreeSet::from_iter((item.form != Some(MIXED)).then(|| row.anchor(scan).usage.gist()));
    others.retain(|(finding, _)| told.insert(finding.usage.gist()));
    let spare = usize::from(height.saturating_sub(CRAMPED) / 4);
    let room = if spare > 0 && others.len() == spare + 1 { others.len() } else { spare };
    for (finding, at) in others.iter().take(room) {
        let name = Some(&labels[*at].name).filter(|name| **name != labels[item.anchor].name);
        let text = format!("{}{}", name.map(|name| format!("{name}: ")).unwrap_or_default(), finding.usage.message);
        prose.hanging(span("• ", theme::QUIET), &text, theme::QUIET);
    }
    if others.len() > room {
        prose.styled("`i` lists all that changes here.", theme::QUIET);
    }
}

/// Every use of the change with its message, and the page of its rule.
pub fn in_full(scan: &IndexedScan, row: ReviewRow) -> Prose {
    let (mut prose, rule) = (Prose::default(), row.anchor(scan).usage.rule);
    let told = |&at: &usize| {
        let finding = &scan.migration.findings[at];
        format!("`{}`, step {}: {}", finding.place(), finding.step, finding.usage.message)
    };
    bullets(&mut prose, row.change(scan).findings.iter().map(told));
    prose.heading(&format!("{} [{}]", rule.title(), rule.id)).markdown(rule.explanation());
    prose
}

pub fn write_forms_legend(migration: &Migration, change: &Change, has_both: bool, prose: &mut Prose) {
    let mut on_bridge = migration.findings_of(change).filter(|it| it.has_form() && it.usage.is_for_bridge());
    if has_both {
        let [bridge, plain] = if on_bridge.next().is_some() { [" (chosen)", ""] } else { ["", " (chosen)"] };
        let plain = span(format!("   + plain{plain}"), theme::GOOD);
        prose.spans(span(format!("- on the bridge{bridge}"), theme::BAD), vec![plain]);
        return plain_questions(migration, change, prose);
    }
    prose.styled("This has no plain form that is sure to behave as before.", theme::STRONG);
    let reasons: BTreeSet<_> = on_bridge.map(|finding| finding.usage.gist().to_owned()).collect();
    bullets(prose, reasons.into_iter());
}
