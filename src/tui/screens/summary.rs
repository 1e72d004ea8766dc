//! The last screen: what is left, what to deploy in which order, what `verify` found, and the report.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use ratatui::text::Line;

use super::{Detail, Screen, bullets, checklist, read_command, rehearsal, verdict_counts};
use crate::migration::{self, DeployInstruction, Migration, RunBook};
use crate::secrets;
use crate::tui::commands::Act;
use crate::tui::dialog::Dialog;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::span;
use crate::tui::theme;
use crate::tui::widgets::form::Field;
use crate::tui::widgets::prose::Prose;
use crate::verify::{self, Comparison};

pub struct Summary;

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Left,
    Deploy,
    Verification,
    Report,
}

const SECTIONS: [(Section, &str); 4] = [
    (Section::Left, "What is left"),
    (Section::Deploy, "Deploy order"),
    (Section::Verification, "Last verify"),
    (Section::Report, "Report"),
];

impl Screen for Summary {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let save = Command::letter('w', Act::Do(ask_where), "write the report to a file").hint("write the report");
        let verify = match state.rehearsal.progress {
            None => Command::letter('v', Act::Do(rehearsal::ask), "run the tasks before and after").hint("verify"),
            Some(_) => Command::letter('v', Act::Do(rehearsal::stop), "stop verifying").hint("stop"),
        };
        let send_back =
            Command::letter('b', Act::Do(rehearsal::send_back), "put the plain calls that differ on the bridge");
        let send_back = state.rehearsal.differing().next().map(|_| send_back.hint("back to the bridge"));
        [verify].into_iter().chain(send_back).chain([save, read_command()]).collect()
    }

    fn banner(&self, state: &State, prose: &mut Prose) {
        match &state.rehearsal.progress {
            Some(progress) => _ = prose.styled(&format!("{progress}…"), theme::CAUTION),
            None => checklist::Checklist.banner(state, prose),
        }
    }

    fn title(&self, _: &State) -> String {
        "Summary".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        SECTIONS.len() + state.rehearsal.differing().count()
    }

    fn row(&self, state: &State, index: usize, _: usize) -> Line<'static> {
        match difference_at(state, index) {
            Some(it) => {
                span(format!("✗ {}", it.task.as_ref().or(it.dag.as_ref()).unwrap_or(&it.path)), theme::BAD).into()
            }
            None => span(SECTIONS[index].1, theme::PLAIN).into(),
        }
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        if let Some(finding) = selected.and_then(|index| difference_at(state, index)) {
            return rehearsal::detail(state, finding);
        }
        let (section, title) = SECTIONS[selected.unwrap_or(0)];
        let mut detail =
            Detail { title: title.to_owned(), subject: Some(Subject::Summary(section)), ..Detail::default() };
        if let (Section::Deploy, Some(book)) = (section, &state.uncommitted_deploy) {
            run_book(book, detail.prose.say("For the files that were just written:").gap());
            detail.subject = None;
        }
        detail
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(17)
    }
}

pub fn open_run_book(state: &mut State) {
    open_at(state, Section::Deploy);
}

pub fn open_at(state: &mut State, section: Section) {
    state.open(super::Tab::Summary);
    state.pane_mut().selected = SECTIONS.iter().position(|(it, _)| *it == section).unwrap_or(0);
}

fn difference_at(state: &State, index: usize) -> Option<&verify::TaskComparison> {
    state.rehearsal.differing().nth(index.checked_sub(SECTIONS.len())?)
}

impl Section {
    /// It may read the history and every file, so it runs as a job.
    pub fn write(self, migration: &Migration, prose: &mut Prose) -> Result<()> {
        match self {
            Self::Left => what_is_left(migration, prose),
            Self::Deploy => run_book(&migration.run_book()?, prose),
            Self::Verification => verification(migration, prose),
            Self::Report => _ = prose.verbatim(&migration.report()?, theme::PLAIN),
        }
        Ok(())
    }
}

/// The titles come first, so that the whole order is seen before any step of it.
fn run_book(book: &RunBook, prose: &mut Prose) {
    if book.steps.is_empty() {
        prose.say("Nothing is committed yet, so there is nothing to deploy.");
        return;
    }
    let numbered = || (1..).map(|number| span(format!("{number}. "), theme::KEY)).zip(&book.steps);
    numbered().for_each(|(number, step)| _ = prose.hanging(number, &step.title, theme::PLAIN));
    prose.gap().say(&book.setup.join(" ")).say(RunBook::PACE);
    prose.styled("`w` writes the report, from which long commands can be copied whole.", theme::QUIET);
    for (number, step) in numbered() {
        prose.gap().hanging(number, &step.title, theme::STRONG);
        instructions("Do", &step.actions, prose);
        step.dags.iter().for_each(|dags| instructions("DAGs", &[DeployInstruction::Say(dags.to_string())], prose));
        step.afterwards().for_each(|(label, part)| instructions(label, part, prose));
    }
}

fn instructions(label: &str, instructions: &[DeployInstruction], prose: &mut Prose) {
    if !instructions.is_empty() {
        prose.hanging(span("   ", theme::PLAIN), label, theme::QUIET);
    }
    for instruction in instructions {
        match instruction {
            DeployInstruction::Run(command) => {
                prose.spans(span("     $ ", theme::QUIET), vec![span(secrets::mask(command), theme::CODE)])
            }
            sentence => prose.hanging(span("     ", theme::PLAIN), &sentence.to_string(), theme::PLAIN),
        };
    }
}

fn what_is_left(migration: &Migration, prose: &mut Prose) {
    if migration.steps.iter().all(|step| step.state == migration::StepState::Done) {
        prose.styled("✓ Nothing: all twelve steps are done.", theme::GOOD);
        prose.gap().say("Follow the deploy order, below, and put the report in your pull request.");
    }
    for step in migration.steps.iter().filter(|step| step.state != migration::StepState::Done) {
        let (mark, style) = checklist::state_mark(step.state);
        let title = span(format!("Step {}, {}: {}", step.number, step.title, step.state.name()), theme::STRONG);
        prose.gap().spans(span(format!("{mark} "), style), [vec![title], verdict_counts(step.counts)].concat());
        let open = migration.findings.iter().filter(|it| it.step == step.number && migration.is_open(it));
        let uses = open.map(|it| format!("`{}` {}", it.place(), it.usage.message));
        bullets(prose, step.notes.iter().cloned().chain(uses).collect::<Vec<_>>().into_iter());
    }
}

fn verification(migration: &Migration, prose: &mut Prose) {
    let how = "Press `v`, or run `clickshift verify --python EXE`. It runs your tasks as they were and as they are, \
               each side on a throwaway ClickHouse, and compares what they did.";
    let Some(last) = verify::last(migration.workspace()) else {
        prose.say("It has not been run here.").gap().say(how);
        return;
    };
    let (mark, style) = match last.passed() {
        _ if last.is_stale => ("? ", theme::CAUTION),
        true => ("✓ ", theme::GOOD),
        false => ("✗ ", theme::BAD),
    };
    prose.hanging(span(mark, style), &last.summary(), theme::STRONG);
    if last.counts().different > 0 {
        prose.gap().say("Each task that differs has a row of its own, below the report.");
    }
    bullets(prose.gap(), last.notices.iter().cloned());
    prose.gap();
    for finding in &last.results {
        if let Comparison::NotCompared { reason } = &finding.outcome {
            prose.hanging(
                span("not compared ", theme::CAUTION),
                &format!("{}: {reason}", finding.place()),
                theme::PLAIN,
            );
        }
    }
}

fn ask_where(state: &mut State) {
    let mut prose = Prose::default();
    prose.say(
        "Markdown for the pull request; `clickshift report` prints the same. A relative path starts at the repository.",
    );
    let dialog = Dialog::new("Write the report", &prose);
    state.dialog = Some(dialog.form([Field::new("File", "clickshift-report.md")], "write", |state, fields| {
        ensure!(!fields[0].value().is_empty(), "Name a file.");
        let (scan, path) = (state.scan.clone().context("there is no scan")?, state.root.join(fields[0].value()));
        state.write("Writing the report…", move || {
            let report = scan.migration.report()?;
            let written = File::create_new(&path).and_then(|mut file| file.write_all(report.as_bytes()));
            written.with_context(|| format!("cannot create {}", path.display()))?;
            Ok(format!("Wrote {}.", path.display()))
        });
        Ok(())
    }));
}
