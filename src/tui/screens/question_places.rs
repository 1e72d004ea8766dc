//! The code that a question is about, written out with the value in question marked.

use ratatui::text::Span;

use crate::migration::{Change, Excerpt, Excerpts, Finding, Migration};
use crate::question::{Question, Topic};
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// Laying out more than this would take longer than a frame.
const MOST_PLACES: usize = 300;

/// Each place that the answer settles, with the values in question.
pub fn write_places(scan: &IndexedScan, question: &Question, prose: &mut Prose) {
    let IndexedScan { migration, index, .. } = scan;
    let asks =
        |it: &Finding| it.has_form() && (it.usage.questions.contains(question) || it.usage.answered.contains(question));
    let mut places: Vec<_> =
        migration.findings.iter().zip(&index.labels).filter(|(finding, _)| asks(finding)).collect();
    places.dedup_by_key(|(finding, _)| finding.place());
    let (mut excerpts, unlisted) = (Excerpts::about(migration, question), places.len().saturating_sub(MOST_PLACES));
    places.truncate(MOST_PLACES);
    let mut found: Vec<_> = places.into_iter().map(|(finding, label)| (finding, label, excerpts.at(finding))).collect();
    // Where no call names the value, as for the server's time zone, the calls themselves are what is asked about.
    if found.iter().all(|(.., about)| about.is_none()) {
        found.iter_mut().for_each(|(finding, _, about)| *about = Some(vec![excerpts.call(finding)]));
    }
    let mut followers = Vec::new();
    for (finding, label, about) in found {
        let Some(about) = about else {
            followers.push(format!("`{}` {}", finding.place(), label.name));
            continue;
        };
        let heading = vec![span(&label.name, theme::STRONG), span(format!(" {}", finding.place()), theme::QUIET)];
        prose.gap().spans(Span::default(), heading);
        about.iter().for_each(|excerpt| write_excerpt(excerpt, &finding.usage.path, &question.subject, prose));
    }
    if !followers.is_empty() {
        super::bullets(prose.heading("These go plain along with them"), followers.into_iter());
    }
    if unlisted > 0 {
        prose.gap().styled(&format!("and {}", count(unlisted, "more place")), theme::QUIET);
    }
}

/// The SQL that a `review` question is about, which the diff does not show.
pub fn write_totals(migration: &Migration, change: &Change, prose: &mut Prose) {
    let is_file = |path: &str| migration.workspace().contains(path);
    let asked = change.assumptions.iter().filter_map(|it| Question::of_id(&it.id, is_file));
    for question in asked.filter(|it| it.topic == Topic::Totals) {
        let excerpt = Excerpts::about(migration, &question).in_file(&question.path);
        excerpt.iter().for_each(|excerpt| write_excerpt(excerpt, "", "WITH TOTALS", prose));
    }
}

fn write_excerpt(Excerpt { path, lines }: &Excerpt, named_path: &str, value: &str, prose: &mut Prose) {
    if path != named_path {
        prose.verbatim(path, theme::QUIET);
    }
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.iter().filter(|(_, line)| !line.trim().is_empty()).map(|(_, line)| indent(line)).min();
    for (at, (number, line)) in lines.iter().enumerate() {
        if at > 0 && lines[at - 1].0 + 1 < *number {
            prose.verbatim("   ⋯", theme::QUIET);
        }
        let code = line.get(margin.unwrap_or(0)..).unwrap_or_default();
        prose.spans(span(format!("{number:>4} "), theme::QUIET), marked(code, value));
    }
}

fn marked(code: &str, value: &str) -> Vec<Span<'static>> {
    if value.is_empty() {
        return vec![span(code, theme::PLAIN)];
    }
    let parts = code.split(value).flat_map(|part| [span(value, theme::CAUTION.bold()), span(part, theme::PLAIN)]);
    parts.skip(1).collect()
}
