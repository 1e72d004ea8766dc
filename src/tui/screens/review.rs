//! Every change, by DAG and then by task or function, with its diff or its recipe. A row is one decision.

use crossterm::event::KeyCode;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::review_list::{self, ReviewRow};
use super::{Detail, Screen, Tab, change_details, decision_keys, dismissing, questions, read_command, verdict_style};
use crate::migration::{Change, Finding, Kind};
use crate::question::Question;
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::dialog::Dialog;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys::Command;
use crate::tui::review_index::ReviewItem;
use crate::tui::state::State;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;
use crate::wording::count;

pub struct Review;

const SHORTEST_NAME: usize = 14;

fn letter(key: char, act: fn(&mut State), help: &'static str) -> Command<Act> {
    Command::letter(key, Act::Do(act), help)
}

impl Screen for Review {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let selected = review_list::selected(state);
        let mut commands = selected.as_ref().map(|(scan, row)| row_commands(state, scan, *row)).unwrap_or_default();
        commands.extend(decision_keys::commands(state));
        commands.extend(selected.map(|_| letter('i', explain, "list all that changes here, and why").hint("why")));
        commands
            .push(letter('/', review_list::start_filter, "filter by DAG, task, path, verdict or step").hint("filter"));
        if !state.review.filter.value().is_empty() && !state.pane().reading {
            commands.push(Command::new([KeyCode::Esc], Act::Do(leave_filter), "clear the filter").hint("back"));
        }
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let Some(scan) = &state.scan else { return };
        let [accepted, rejected] = [Choice::Accepted, Choice::Rejected].map(|choice| state.decisions.count(choice));
        let open = scan.migration.changes.iter().filter(|change| change.is_applicable()).count();
        let manual = scan.prospects.counts.manual;
        let mut spans = vec![
            span(format!("{}: ", count(open + manual, "change")), theme::STRONG),
            span(format!("[✓] {accepted} accepted  "), theme::GOOD),
            span(format!("[✗] {rejected} rejected  "), theme::BAD),
            span(format!("[ ] {} to decide", open - accepted - rejected), theme::PLAIN),
        ];
        spans.extend((manual > 0).then(|| span(format!("  ! {manual} by hand"), theme::PLAIN)));
        prose.spans(Span::default(), spans);
    }

    fn title(&self, state: &State) -> String {
        match state.review.filter.value() {
            "" => "By DAG".to_owned(),
            filter => format!("Only “{filter}”: {}", state.review.change_count),
        }
    }

    fn rows(&self, state: &State) -> usize {
        state.review.rows.len()
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let (Some(scan), row) = (&state.scan, state.review.rows[index]) else { return Line::default() };
        if row.is_heading { heading(scan, row, width) } else { decision(state, scan, row, width) }
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut detail = Detail { title: "Details".to_owned(), ..Detail::default() };
        match (&state.scan, selected.map(|index| state.review.rows[index])) {
            (Some(scan), Some(row)) if row.is_heading => return change_details::of_group(scan, row),
            (Some(scan), Some(row)) => return change_details::of_change(state, scan, row),
            (Some(scan), None) if scan.migration.findings.is_empty() => {
                detail.prose.say("Nothing here uses the plugin.")
            }
            (Some(_), None) if !state.review.was_typed => {
                detail.prose.say("None of these is left. `Esc` shows what is next.")
            }
            (Some(_), None) => detail.prose.say("No change matches the filter. `Esc` clears it."),
            (None, _) => detail.prose.say("Scanning…"),
        };
        detail
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(32)
    }

    fn widest_row(&self, state: &State) -> u16 {
        // A mark before the name, and a word after it.
        state.scan.as_ref().map_or(0, |scan| scan.index.widest_name + 12).max(36)
    }
}

fn row_commands(state: &State, scan: &IndexedScan, row: ReviewRow) -> Vec<Command<Act>> {
    use Choice::{Accepted, Rejected};
    let (change, mut commands) = (row.change(scan), Vec::new());
    let needs_hand = !row.is_heading && !change.is_applicable();
    if !needs_hand {
        let [yes, no] = match change.risk {
            _ if row.is_heading => ["accept these", "reject"],
            Risk::Review => ["yes", "no"],
            _ => ["accept", "reject"],
        };
        commands.extend([
            letter('y', |state| decision_keys::selected_row(state, Accepted), "accept, or answer yes").hint(yes),
            letter('n', decision_keys::reject_or_correct, "reject, or answer no").hint(no),
        ]);
    }
    if !row.is_heading {
        commands.extend((!needs_hand).then(|| letter(' ', decision_keys::toggle, "toggle this change alone")));
        if scan.questions.iter().any(|it| asks(scan, change, &it.question)) {
            commands.push(letter('p', ask, "see the questions that make it plain").hint("make plain"));
        }
        if scan.migration.findings_of(change).any(Finding::has_form) && change.risk != Risk::Manual {
            let hint = if state.review.compares_forms { "diff" } else { "both forms" };
            commands.push(letter('b', compare, "compare the bridge with the plain form").hint(hint));
        }
    }
    let has_safe = decision_keys::has_undecided_safe(state, scan, state.review.items(scan).map(|(_, it)| it.change));
    commands.extend([
        letter('e', edit, "open the line in $VISUAL or $EDITOR").hint_if(needs_hand, "edit"),
        letter('a', decision_keys::all_safe, "accept every safe change in the list").hint_if(has_safe, "all safe"),
        letter('f', |state| decision_keys::group(state, Accepted), "accept the safe changes of this DAG or file"),
        letter('F', |state| decision_keys::group(state, Rejected), "reject the changes of this DAG or file"),
        letter('r', |state| decision_keys::rule(state, Accepted), "accept the safe changes of this kind"),
        letter('R', |state| decision_keys::rule(state, Rejected), "reject the changes of this kind"),
        read_command(),
    ]);
    if !row.is_heading && change.kind != Kind::Bridged {
        let hint = if scan.migration.is_open(row.anchor(scan)) { "skip or confirm" } else { "bring back" };
        let dismiss = letter('x', dismissing::toggle, "skip it, or confirm that it needs no edit; or take that back");
        commands.push(dismiss.hint_if(needs_hand, hint));
    }
    commands
}

fn heading(scan: &IndexedScan, row: ReviewRow, width: usize) -> Line<'static> {
    let (finding, dag) = (row.anchor(scan), &scan.index.labels[row.item(scan).anchor].dag);
    let title = dag.clone().unwrap_or_else(|| text::path_within(&finding.usage.path, width));
    let note = match dag {
        _ if finding.airflow_ignored => " in .airflowignore",
        Some(_) => " DAG",
        None => "",
    };
    text::spread_if_room(vec![span(title, theme::STRONG)], span(note, theme::QUIET), width)
}

fn decision(state: &State, scan: &IndexedScan, row: ReviewRow, width: usize) -> Line<'static> {
    let (item, change) = (row.item(scan), row.change(scan));
    let mark = match state.decisions.of(item.change) {
        Some(Choice::Accepted) => span("[✓] ", theme::GOOD),
        Some(Choice::Rejected) => span("[✗] ", theme::BAD),
        None if !change.is_pending() => span(" ·  ", theme::QUIET),
        None if change.risk == Risk::Manual => span(" !  ", theme::BAD.bold()),
        None if change.risk == Risk::Review => span("[?] ", theme::CAUTION),
        None => span("[ ] ", theme::PLAIN),
    };
    let (word, style) = match change.risk {
        _ if change.dismissed => ("aside", theme::QUIET),
        Risk::Safe if state.live.prospects.waiting.contains_key(&item.change) => ("waits", theme::CAUTION),
        Risk::Safe => (item.form.unwrap_or_default(), theme::QUIET),
        risk => (risk.name(), verdict_style(risk)),
    };
    // The word gives way to the name only where too little of that would be left.
    let room = width.saturating_sub(mark.width() + word.len() + usize::from(!word.is_empty()));
    let name = name_within(item, if room >= SHORTEST_NAME { room } else { width.saturating_sub(mark.width()) });
    text::spread_if_room(vec![mark, span(name, theme::PLAIN)], span(format!(" {word}").trim_end(), style), width)
}

/// As many of its tasks and functions as fit, and the number of the others.
fn name_within(item: &ReviewItem, width: usize) -> String {
    let (names, total) = &item.names;
    let first = |shown: usize| match total - shown {
        0 => names[..shown].join(", "),
        others => format!("{} +{others}", names[..shown].join(", ")),
    };
    let cut = || {
        let others = if *total > 1 { format!(" +{}", total - 1) } else { String::new() };
        let kept = text::fitting(names[0].chars(), width.saturating_sub(others.len() + 1));
        format!("{}…{others}", &names[0][..kept])
    };
    (1..=names.len()).rev().map(first).find(|name| name.width() <= width).unwrap_or_else(cut)
}

fn asks(scan: &IndexedScan, change: &Change, question: &Question) -> bool {
    let mut usages = scan.migration.findings_of(change).map(|finding| &finding.usage);
    (question.path.is_empty() || change.paths.contains(&question.path))
        && usages.any(|usage| usage.questions.contains(question) || usage.answered.contains(question))
}

fn ask(state: &mut State) {
    let Some((scan, row)) = review_list::selected(state) else { return };
    questions::open(state, |question| asks(&scan, row.change(&scan), question));
}

fn compare(state: &mut State) {
    state.review.compares_forms ^= true;
}

fn edit(state: &mut State) {
    if let Some((scan, row)) = review_list::selected(state) {
        let (path, line) = row.line(&scan);
        state.edit(&path, line);
    }
}

fn explain(state: &mut State) {
    if let Some((scan, row)) = review_list::selected(state) {
        state.dialog = Some(Dialog::new("What changes, and why", &change_details::in_full(&scan, row)));
    }
}

/// A filter that the checklist set leads back there. One that was typed leads to the whole list.
fn leave_filter(state: &mut State) {
    let was_typed = state.review.was_typed;
    state.review.compares_forms &= was_typed;
    review_list::browse(state, "");
    if !was_typed {
        state.open(Tab::Checklist);
    }
}
