//! What the review says about a use or a file, above its diff.

use super::{Detail, verdict_counts, verdict_style};
use crate::migration::{Change, Counts, Finding, Kind};
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::survey::Survey;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::{Risk, Use, Verdict};
use crate::wording::count;

/// Details of up to this many rows leave out what the diff shows anyway.
const CRAMPED: u16 = 16;

pub fn of_file(state: &State, survey: &Survey, heading: usize) -> Detail {
    let rows = &state.listing.rows[heading..];
    let path = &survey.migration.findings[rows[0].finding].usage.path;
    let mut counts = Counts::default();
    let changes = rows[1..]
        .iter()
        .take_while(|row| !row.is_heading)
        .map(|row| survey.change_of(&survey.migration.findings[row.finding]));
    changes.filter(|change| !change.dismissed && !change.is_settled).for_each(|change| counts.add(change.risk));
    let mut prose = Prose::default();
    prose.spans(span("The file with all its rewrites.", theme::PLAIN), verdict_counts(counts));
    if !survey.dags_in(path).is_empty() {
        prose.hanging(span("DAG ", theme::QUIET), &survey.dags_in(path).join(", "), theme::PLAIN);
    }
    Detail { title: path.clone(), prose, subject: Some(Subject::File(path.clone())), start_at: None }
}

pub fn of_use(state: &State, survey: &Survey, finding: &Finding) -> Detail {
    let (migration, usage, change) = (&survey.migration, &finding.usage, survey.change_of(finding));
    let mut prose = Prose::default();
    let verdict = span(format!("{}: ", change.risk.name()), verdict_style(change.risk).bold());
    prose.hanging(verdict, &usage.message, theme::PLAIN);
    let of_change = || migration.findings_of(change).find_map(|it| it.dismissal.as_ref()).filter(|_| change.dismissed);
    if let Some(dismissal) = finding.dismissal.as_ref().or_else(of_change) {
        prose.styled(&format!("Set aside, as {}: {}", dismissal.name(), dismissal.reason()), theme::ACCENT);
    }
    let lead = &migration.findings[change.lead];
    match &usage.verdict {
        Verdict::Manual { recipe } if finding.kind == Kind::Connection => {
            prose.gap().markdown(recipe).styled("Screen `3` can test it from here.", theme::QUIET);
        }
        Verdict::Manual { recipe } => _ = prose.gap().markdown(recipe),
        _ if change.risk == Risk::Manual => {
            prose.gap().say(&format!("It must move together with `{}`, where {}.", lead.place(), lead.usage.message));
        }
        _ => {
            questions(state, survey, change, &mut prose);
            plain_questions(usage, &mut prose);
            companions(survey, finding, state.pane().reader_area().height, &mut prose);
        }
    }
    let subject = match change.is_settled || change.risk == Risk::Manual {
        true => Subject::Excerpt { path: usage.path.clone(), line: usage.line },
        false => Subject::Change(change.key.clone()),
    };
    let title = format!("{} · step {} · {}", finding.place(), finding.step, usage.rule.id);
    Detail { title, prose, subject: Some(subject), start_at: Some((usage.path.clone(), usage.line)) }
}

fn questions(state: &State, survey: &Survey, change: &Change, prose: &mut Prose) {
    let changes = &survey.migration.changes;
    for assumption in &change.assumptions {
        if state.decisions.assumed(changes).contains(assumption.id.as_str()) {
            prose.hanging(span("Yes: ", theme::GOOD), &assumption.question, theme::QUIET);
            continue;
        }
        let reach =
            match changes.iter().filter(|other| other.assumptions.iter().any(|it| it.id == assumption.id)).count() {
                1 => String::new(),
                sharing => format!(" (asked for {sharing} changes)"),
            };
        prose.hanging(span("Q: ", theme::CAUTION.bold()), &format!("{}{reach}", assumption.question), theme::STRONG);
    }
}

fn plain_questions(usage: &Use, prose: &mut Prose) {
    for question in &usage.questions {
        prose.hanging(span("Plain if yes: ", theme::ACCENT), &question.text(), theme::PLAIN);
    }
    for question in &usage.answered {
        prose.hanging(span("Yes: ", theme::GOOD), &question.text(), theme::QUIET);
    }
}

/// The other uses of the change. The diff matters more, so they get only the rows that the window can spare.
fn companions(survey: &Survey, finding: &Finding, height: u16, prose: &mut Prose) {
    let change = survey.change_of(finding);
    if change.paths.len() > 1 || change.findings.len() > 1 && height > CRAMPED {
        let (uses, files) = (count(change.findings.len(), "use"), count(change.paths.len(), "file"));
        prose.styled(&format!("One change, with {uses} in {files}."), theme::QUIET);
    }
    let mut told = vec![&finding.usage.message];
    for message in survey.migration.findings_of(change).map(|other| &other.usage.message) {
        if told.len() <= usize::from(height.saturating_sub(CRAMPED) / 5) && !told.contains(&message) {
            told.push(message);
            prose.hanging(span("• ", theme::QUIET), message, theme::QUIET);
        }
    }
}
