//! Every use of the plugin, file by file, with its rewrite or its recipe.

use crossterm::event::KeyCode;
use ratatui::text::{Line, Span};

use super::listing::{self, Row};
use super::{Detail, Screen, Tab, deciding, dismissing, read_command, reasons, verdict_style};
use crate::migration::{Finding, Kind};
use crate::question::Question;
use crate::tui::commands::Act;
use crate::tui::decisions::Choice;
use crate::tui::dialog::Dialog;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::survey::Survey;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::uses::Risk;
use crate::wording::count;

pub struct Review;

impl Screen for Review {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        use Choice::{Accepted, Rejected};
        let letter = |letter, act, help| Command::letter(letter, Act::Do(act), help);
        let mut commands = Vec::new();
        let selected = state.survey.as_deref().zip(listing::selected(state));
        let change = selected.map(|(survey, row)| (row, survey.change_of(&survey.migration.findings[row.finding])));
        let is_manual = change.is_some_and(|(row, change)| !row.is_heading && !change.is_applicable());
        let usage =
            selected.filter(|(_, row)| !row.is_heading).map(|(it, row)| &it.migration.findings[row.finding].usage);
        if usage.is_some_and(|usage| !usage.questions.is_empty()) {
            commands.push(letter('p', answer, "say yes to the questions that make it plain").hint("make plain"));
        } else if usage.is_some_and(|it| it.answered.iter().any(|it| state.options.answers.ids.contains(&it.id()))) {
            commands.push(letter('p', answer, "take back the answers that make it plain").hint("use bridge"));
        }
        if let Some((row, change)) = change.filter(|_| !is_manual) {
            let [yes, no] = match change.risk {
                _ if row.is_heading => ["accept file", "reject"],
                Risk::Review => ["yes", "no"],
                _ => ["accept", "reject"],
            };
            commands.extend([
                letter('y', |state| deciding::selected_row(state, Accepted), "accept, or answer yes").hint(yes),
                letter('n', deciding::reject_or_correct, "reject, or answer no").hint(no),
            ]);
            commands.extend((!row.is_heading).then(|| letter(' ', deciding::toggle, "toggle this change alone")));
        }
        if selected.is_some() {
            let has_safe = selected.is_some_and(|(survey, _)| has_undecided_safe(state, survey));
            commands.insert(
                if is_manual { 0 } else { commands.len() },
                letter('e', edit, "open the line in $VISUAL or $EDITOR").hint_if(is_manual, "edit"),
            );
            commands.extend([
                letter('a', deciding::all_safe, "accept every safe change in the list").hint_if(has_safe, "all safe"),
                letter('f', |state| deciding::file(state, Accepted), "accept this file's safe changes"),
                letter('F', |state| deciding::file(state, Rejected), "reject this file's changes"),
                letter('r', |state| deciding::rule(state, Accepted), "accept this rule's safe changes"),
                letter('R', |state| deciding::rule(state, Rejected), "reject this rule's changes"),
                read_command(),
            ]);
        }
        commands.extend(deciding::commands(state));
        if let Some((survey, row)) =
            selected.filter(|_| change.is_some_and(|(row, it)| !row.is_heading && it.kind != Kind::Bridged))
        {
            let hint = if survey.migration.is_open(&survey.migration.findings[row.finding]) {
                "set aside"
            } else {
                "bring back"
            };
            commands.push(
                letter('x', dismissing::toggle, "set it aside with a reason, or bring it back")
                    .hint_if(is_manual, hint),
            );
        }
        commands.extend(selected.map(|_| letter('i', explain, "explain this rule").hint("why")));
        commands.push(letter('/', listing::start_filter, "filter by path, DAG, rule, verdict or step").hint("filter"));
        if !state.listing.filter.value().is_empty() && !state.pane().reading {
            commands.push(Command::new([KeyCode::Esc], Act::Do(leave_filter), "clear the filter").hint("back"));
        }
        commands
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        let Some(survey) = &state.survey else { return };
        let [accepted, rejected] = [Choice::Accepted, Choice::Rejected].map(|choice| state.decisions.count(choice));
        let open = survey.migration.changes.iter().filter(|change| change.is_applicable()).count();
        let manual =
            survey.migration.changes.iter().filter(|change| !change.dismissed && !change.is_settled).count() - open;
        let mut spans = vec![
            span(format!("{}: ", count(open + manual, "change")), theme::STRONG),
            span(format!("[✓] {accepted} accepted  "), theme::GOOD),
            span(format!("[✗] {rejected} rejected  "), theme::BAD),
            span(format!("[ ] {} to decide", open - accepted - rejected), theme::PLAIN),
        ];
        spans.extend((manual > 0).then(|| span(format!("  {manual} by hand"), theme::PLAIN)));
        prose.spans(Span::default(), spans);
    }

    fn title(&self, state: &State) -> String {
        let uses = count(state.listing.use_count, "use");
        match state.listing.filter.value() {
            "" => uses,
            filter => format!("{uses} matching “{filter}”"),
        }
    }

    fn rows(&self, state: &State) -> usize {
        state.listing.rows.len()
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let (Some(survey), row) = (&state.survey, state.listing.rows[index]) else { return Line::default() };
        let finding = &survey.migration.findings[row.finding];
        if row.is_heading {
            let note = if finding.airflow_ignored { " in .airflowignore" } else { "" };
            let path = text::path_within(&finding.usage.path, width.saturating_sub(note.len()));
            return text::spread(vec![span(path, theme::STRONG)], vec![span(note, theme::QUIET)], width);
        }
        let change = survey.change_of(finding);
        let mark = match state.decisions.of(finding.change) {
            Some(Choice::Accepted) => span(" [✓]", theme::GOOD),
            Some(Choice::Rejected) => span(" [✗]", theme::BAD),
            None if change.is_applicable() => span(" [ ]", theme::PLAIN),
            None if finding.usage.verdict.risk() == Risk::Manual && survey.migration.is_open(finding) => {
                span("  ! ", theme::BAD.bold())
            }
            None => span("    ", theme::PLAIN),
        };
        let verdict = match change {
            _ if survey.migration.is_dismissed(finding) => span(" aside ", theme::QUIET),
            _ if change.is_settled => span(" done  ", theme::QUIET),
            _ => span(format!(" {:<6}", change.risk.name()), verdict_style(change.risk)),
        };
        let line = span(format!("{:>4} ", finding.usage.line), theme::QUIET);
        text::spread(
            vec![mark, verdict, line, span(finding.usage.rule.title().replace('`', ""), theme::PLAIN)],
            Vec::from_iter(finding.usage.is_for_bridge().then(|| span(" bridge", theme::QUIET))),
            width,
        )
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        let mut detail = Detail { title: "Details".to_owned(), ..Detail::default() };
        match (&state.survey, selected.map(|index| (index, state.listing.rows[index]))) {
            (Some(survey), Some((index, Row { is_heading: true, .. }))) => {
                return reasons::of_file(state, survey, index);
            }
            (Some(survey), Some((_, row))) => {
                return reasons::of_use(state, survey, &survey.migration.findings[row.finding]);
            }
            (Some(survey), None) if survey.migration.findings.is_empty() => {
                detail.prose.say("Nothing here uses the plugin.")
            }
            (Some(_), None) => detail.prose.say("No use matches the filter. `Esc` clears it."),
            (None, _) => detail.prose.say("Scanning…"),
        };
        detail
    }
}

fn has_undecided_safe(state: &State, survey: &Survey) -> bool {
    state.listing.uses(survey).any(|(_, finding)| {
        let change = survey.change_of(finding);
        change.risk == Risk::Safe && change.is_applicable() && state.decisions.of(finding.change).is_none()
    })
}

fn selected_finding(state: &State) -> Option<Finding> {
    Some(state.survey.as_ref()?.migration.findings[listing::selected(state)?.finding].clone())
}

/// The answers decide the form of a rewrite, so the repository is scanned again with them.
fn answer(state: &mut State) {
    let Some(Finding { usage, .. }) = selected_finding(state) else { return };
    let ids = &mut state.options.answers.ids;
    if usage.questions.is_empty() {
        usage.answered.iter().for_each(|question| _ = ids.remove(&question.id()));
        state.tell("The answers are taken back, so this goes to the bridge.");
    } else {
        ids.extend(usage.questions.iter().map(Question::id));
        state.tell("Yes makes this plain, with every use that waits for the same answers. `p` takes it back.");
    }
    state.rescan();
}

fn edit(state: &mut State) {
    if let Some(finding) = selected_finding(state) {
        state.edit(&finding.usage.path, finding.usage.line);
    }
}

fn explain(state: &mut State) {
    if let Some(rule) = selected_finding(state).map(|finding| finding.usage.rule) {
        state.dialog = Some(Dialog::new(rule.title().replace('`', ""), Prose::default().markdown(rule.explanation())));
    }
}

/// A filter that the checklist set leads back there. One that was typed leads to the whole list.
fn leave_filter(state: &mut State) {
    let was_typed = state.listing.was_typed;
    listing::browse(state, "");
    if !was_typed {
        state.open(Tab::Checklist);
    }
}
