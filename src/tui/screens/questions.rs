//! The questions that would make code plain, each with the code that it is about. It opens from other screens.

use std::cmp::Reverse;

use crossterm::event::KeyCode;
use ratatui::text::Line;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_width::UnicodeWidthStr;

use super::{Detail, Screen, Tab, read_command};
use crate::migration::{Migration, OpenQuestion};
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

pub struct Questions;

/// More than a user would answer one by one.
const MANY: usize = 20;

pub struct ListedQuestion {
    pub question: Question,
    /// What the user has said, and `clickshift.toml` does not have yet.
    pub answer: Option<bool>,
    /// How many uses a yes makes plain by itself, and what they are.
    pub frees: usize,
    pub noun: &'static str,
    gain: String,
}

/// Those asked at most places come first. Those `listed` before keep their order, so the list holds still while it is
/// answered.
pub fn list(migration: &Migration, listed: &[Question]) -> Vec<ListedQuestion> {
    let answered = |question: Question, is_yes| {
        let gain = format!("You said {}. That is not saved yet.", if is_yes { "yes" } else { "no" });
        ListedQuestion { question, answer: Some(is_yes), frees: 0, noun: "call", gain }
    };
    let mut open = migration.open_questions();
    open.sort_by_key(|it| (Reverse(it.uses), it.question));
    let unanswered = |it: &OpenQuestion| ListedQuestion {
        question: it.question.clone(),
        answer: None,
        frees: it.alone,
        noun: it.noun,
        gain: it.gain(),
    };
    let mut all: Vec<_> = open.iter().map(unanswered).collect();
    let given = migration.unrecorded(&migration.options().answers);
    all.extend(listed.iter().filter_map(|it| Some(answered(it.clone(), said(&given, it)?))));
    let positions: FxHashMap<_, _> = listed.iter().zip(0..).collect();
    all.sort_by_cached_key(|it| positions.get(&it.question).copied().unwrap_or(listed.len()));
    all
}

fn said(answers: &Answers, question: &Question) -> Option<bool> {
    let id = question.id();
    [(&answers.denied, false), (&answers.ids, true)].into_iter().find(|(ids, _)| ids.contains(&id)).map(|(_, it)| it)
}

/// A no can make other questions needless. If the selected one has gone, the next that is open takes its place.
pub fn keep_selection(state: &mut State, earlier: &[ListedQuestion]) {
    let (now, selected) = (listed(state), state.panes[Tab::Questions as usize].selected);
    let Some(question) = earlier.get(selected).map(|it| &it.question) else { return };
    let kept = now.iter().position(|it| it.question == *question);
    let row = kept.unwrap_or_else(|| {
        let above: FxHashSet<_> = earlier[..selected].iter().map(|it| &it.question).collect();
        let gap = now.iter().take_while(|it| above.contains(&it.question)).count();
        next_open(state, gap).unwrap_or(gap.saturating_sub(1))
    });
    state.panes[Tab::Questions as usize].selected = row;
}

/// The first row from `start` on, and then from the top, that has no answer yet.
fn next_open(state: &State, start: usize) -> Option<usize> {
    let rows = listed(state);
    (start..rows.len()).chain(0..start).find(|&row| said(&state.options.answers, &rows[row].question).is_none())
}

/// The open question to begin with: one whose yes frees at least half by itself, or else the one at most places.
pub fn best(scan: &IndexedScan) -> Option<&ListedQuestion> {
    let mut open = scan.questions.iter().filter(|it| it.answer.is_none());
    open.clone().min_by_key(|it| Reverse(it.frees)).filter(|it| frees_half(it, scan)).or_else(|| open.next())
}

pub fn frees_half(question: &ListedQuestion, scan: &IndexedScan) -> bool {
    2 * question.frees >= scan.waiting_for_answers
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

    fn banner(&self, state: &State, prose: &mut Prose) {
        prose.say("These are optional. Without a yes the code uses the bridge, and is as safe.");
        if let Some(ListedQuestion { question, .. }) = listed(state).get(state.pane().selected)
            && listed(state).len() > MANY
        {
            let command = format!("clickshift apply --assume {}", question.topic.id());
            prose.styled(&format!("`{command}` says yes to all of this kind."), theme::QUIET);
        }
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
        // The same name may be asked about in several files, so the start of the file's name always shows.
        let (room, file) = (width.saturating_sub(mark.width() + 1), text::visible(file_name(&question.path)));
        let file = file.strip_suffix(".py").filter(|_| name.width() + file.width() > room).unwrap_or(&file);
        let file_room = room.saturating_sub(name.width()).max(room / 3);
        let file = format!(" {}", &file[..text::fitting(file.chars(), file_room)]);
        // Columns of one table differ at their ends.
        let name = if question.path.is_empty() { text::path_within(name, room) } else { name.to_owned() };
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
    prose.styled(&listed.question.text(), theme::STRONG).say(format!("{} {advice}", listed.gain).trim_end());
    if listed.answer.is_none() && listed.question.topic.is_known_to_server() {
        prose.styled("Your server may know: on screen `3`, press `t` and then `d`.", theme::QUIET);
    }
    prose.gap();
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
    let next = answer.and_then(|_| next_open(state, state.pane().selected));
    state.pane_mut().selected = next.unwrap_or(state.pane().selected);
    state.rescan();
}

fn explain(state: &mut State) {
    let topic = listed(state)[state.pane().selected].question.topic;
    state.dialog = Some(Dialog::new(topic.title().replace('`', ""), Prose::default().markdown(topic.explanation())));
}
