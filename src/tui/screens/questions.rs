//! The questions that would make code plain, each with the code that it is about. It opens from other screens.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crossterm::event::KeyCode;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::{Detail, Screen, Tab, read_command};
use crate::migration::{Finding, Migration};
use crate::question::{Answers, Question};
use crate::tui::commands::Act;
use crate::tui::dialog::Dialog;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::workspace::file_name;

/// Less of a file's name tells nothing.
const SHORTEST_FILE: usize = 4;

pub struct Questions;

pub struct ListedQuestion {
    pub question: Question,
    /// What the user has said, and `clickshift.toml` does not have yet.
    pub answer: Option<bool>,
    /// How many uses a yes makes plain by itself, and what they are.
    pub frees: usize,
    pub noun: &'static str,
    gain: String,
}

/// Those asked at most places come first. A yes does not move a question, so the list holds still while it is answered.
pub fn list(migration: &Migration) -> Vec<ListedQuestion> {
    let answered = |question: Question, is_yes| {
        let gain = format!("You said {}. That is not saved yet.", if is_yes { "yes" } else { "no" });
        ListedQuestion { question, answer: Some(is_yes), frees: 0, noun: "call", gain }
    };
    let mut places = BTreeMap::<&Question, usize>::new();
    for Finding { usage, .. } in migration.with_form() {
        usage.questions.iter().chain(&usage.answered).for_each(|question| *places.entry(question).or_default() += 1);
    }
    let mut all: Vec<_> = (migration.open_questions().into_iter())
        .map(|it| ListedQuestion {
            question: it.question.clone(),
            answer: None,
            frees: it.alone,
            noun: it.noun,
            gain: it.gain(),
        })
        .collect();
    let given = migration.unrecorded(&migration.options().answers);
    all.extend(places.keys().filter(|it| given.ids.contains(&it.id())).map(|it| answered((*it).clone(), true)));
    let denied = given.denied.iter().filter_map(|id| Question::of_id(id, |path| migration.workspace().contains(path)));
    all.extend(denied.map(|question| answered(question, false)));
    all.sort_by_cached_key(|it| (Reverse(places.get(&it.question).copied()), it.question.clone()));
    all
}

/// The open question whose yes frees most by itself.
pub fn best(scan: &IndexedScan) -> Option<&ListedQuestion> {
    scan.questions.iter().filter(|it| it.answer.is_none()).min_by_key(|it| Reverse(it.frees))
}

/// Opens the screen on the first question that is `wanted`.
pub fn open(state: &mut State, wanted: impl Fn(&Question) -> bool) {
    let listed = state.scan.as_ref().and_then(|it| it.questions.iter().position(|it| wanted(&it.question)));
    state.asked_from = state.tab;
    state.open(Tab::Questions);
    state.pane_mut().selected = listed.unwrap_or(0);
}

fn listed(state: &State) -> &[ListedQuestion] {
    state.scan.as_ref().map_or(&[], |scan| &scan.questions)
}

impl Screen for Questions {
    fn commands(&self, state: &State) -> Vec<Command<Act>> {
        let mut commands = vec![read_command()];
        let letter = |key, act, help| Command::letter(key, Act::Do(act), help);
        if let Some(selected) = listed(state).get(state.pane().selected) {
            commands.extend([
                letter('y', |state| answer(state, Some(true)), "say yes, for every place that is shown").hint("yes"),
                letter('n', |state| answer(state, Some(false)), "say no, which keeps them on the bridge").hint("no"),
                letter('i', explain, "why this is asked").hint("why"),
            ]);
            let undo = letter('u', |state| answer(state, None), "take the answer back").hint("undo");
            commands.extend(selected.answer.map(|_| undo));
        }
        if !state.pane().reading {
            commands.push(Command::new([KeyCode::Esc], Act::Open(state.asked_from), "back").hint("back"));
        }
        commands
    }

    fn banner(&self, _: &State, prose: &mut Prose) {
        prose.say("These are optional. Without a yes the code uses the bridge, and is as safe.");
    }

    fn title(&self, _: &State) -> String {
        "Questions".to_owned()
    }

    fn rows(&self, state: &State) -> usize {
        listed(state).len()
    }

    fn row(&self, state: &State, index: usize, width: usize) -> Line<'static> {
        let ListedQuestion { question, answer, .. } = &listed(state)[index];
        let mark = match answer {
            None => span("[ ] ", theme::PLAIN),
            Some(true) => span("[✓] ", theme::GOOD),
            Some(false) => span("[✗] ", theme::BAD),
        };
        let name = if question.subject.is_empty() { question.topic.id() } else { &question.subject };
        let name = text::path_within(name, width.saturating_sub(mark.width()));
        let file = text::path_within(file_name(&question.path), width.saturating_sub(mark.width() + name.width() + 1));
        let file = if file.width() < SHORTEST_FILE { String::new() } else { format!(" {file}") };
        text::spread(vec![mark, span(name, theme::PLAIN)], vec![span(file, theme::QUIET)], width)
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        match selected {
            Some(index) => detail(&listed(state)[index], ""),
            None => Detail { prose: Prose::default().say("No question is open.").clone(), ..Detail::default() },
        }
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(32)
    }

    fn widest_row(&self, _: &State) -> u16 {
        60
    }
}

pub fn detail(listed: &ListedQuestion, advice: &str) -> Detail {
    let mut prose = Prose::default();
    prose.styled(&listed.question.text(), theme::STRONG).say(format!("{} {advice}", listed.gain).trim_end()).gap();
    let title = listed.question.topic.title().replace('`', "");
    Detail { title, prose, subject: Some(Subject::Question(listed.question.clone())), start_at: None }
}

/// The answers decide the form of a rewrite, so the repository is scanned again with them.
fn answer(state: &mut State, answer: Option<bool>) {
    let id = listed(state)[state.pane().selected].question.id();
    let Answers { ids, denied, .. } = &mut state.options.answers;
    ids.remove(&id);
    denied.remove(&id);
    match answer {
        Some(true) => _ = ids.insert(id),
        Some(false) => _ = denied.insert(id),
        None => {}
    }
    // A no moves its question to the end, and so the next one comes up by itself.
    state.pane_mut().selected += usize::from(answer == Some(true));
    state.rescan();
}

fn explain(state: &mut State) {
    let topic = listed(state)[state.pane().selected].question.topic;
    state.dialog = Some(Dialog::new(topic.title().replace('`', ""), Prose::default().markdown(topic.explanation())));
}
