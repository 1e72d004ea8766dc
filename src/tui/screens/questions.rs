//! The questions that would make code plain, each with the code that it is about. It opens from other screens.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crossterm::event::KeyCode;
use ratatui::text::{Line, Span};

use super::{Detail, Screen, Tab, read_command};
use crate::migration::{Change, Excerpt, Excerpts, Finding, Migration};
use crate::question::{Question, Topic};
use crate::tui::commands::Act;
use crate::tui::indexed_scan::IndexedScan;
use crate::tui::keys::Command;
use crate::tui::state::State;
use crate::tui::subject::Subject;
use crate::tui::text::{self, span};
use crate::tui::theme;
use crate::tui::widgets::prose::Prose;
use crate::wording::count;

/// Laying out more than this would take longer than a frame.
const MOST_PLACES: usize = 300;

pub struct Questions;

pub struct ListedQuestion {
    pub question: Question,
    /// Otherwise it has a yes that is not committed yet.
    pub is_open: bool,
    /// How many uses a yes makes plain by itself, and what they are.
    pub frees: usize,
    pub noun: &'static str,
    gain: String,
}

/// Those that free most come first, and those that have their yes last.
pub fn list(migration: &Migration) -> Vec<ListedQuestion> {
    let open = migration.open_questions().into_iter().map(|it| {
        let gain = it.gain();
        ListedQuestion { question: it.question.clone(), is_open: true, frees: it.alone, noun: it.noun, gain }
    });
    let mut answered = BTreeMap::<_, usize>::new();
    let is_new = |question: &&Question| !migration.config.assumed.contains_key(&question.id());
    for question in migration.with_form().flat_map(|finding| &finding.usage.answered).filter(is_new) {
        *answered.entry(question).or_default() += 1;
    }
    let mut answered: Vec<_> = answered.into_iter().collect();
    answered.sort_by_key(|(_, uses)| Reverse(*uses));
    let answered = answered.into_iter().map(|(question, _)| {
        let gain = "You said yes. That is recorded with the commit.".to_owned();
        ListedQuestion { question: question.clone(), is_open: false, frees: 0, noun: "call", gain }
    });
    open.chain(answered).collect()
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
        commands.extend(listed(state).get(state.pane().selected).map(|selected| match selected.is_open {
            true => Command::letter('y', Act::Do(answer), "say yes, for every place that is shown").hint("yes"),
            false => Command::letter('n', Act::Do(answer), "take the yes back").hint("take back"),
        }));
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
        let ListedQuestion { question, is_open, .. } = &listed(state)[index];
        let mark = if *is_open { span("[ ] ", theme::PLAIN) } else { span("[✓] ", theme::GOOD) };
        let file = question.path.rsplit('/').next().unwrap_or_default();
        let name = [&question.subject, file, question.topic.id()].into_iter().find(|it| !it.is_empty());
        let left = vec![mark, span(name.unwrap_or_default(), theme::PLAIN)];
        text::spread_if_room(left, span(format!(" {}", question.topic.id()), theme::QUIET), width)
    }

    fn detail(&self, state: &State, selected: Option<usize>) -> Detail {
        match selected {
            Some(index) => detail(&listed(state)[index], ""),
            None => Detail { prose: Prose::default().say("No question is open.").clone(), ..Detail::default() },
        }
    }

    fn narrow_list(&self) -> Option<u16> {
        Some(24)
    }
}

pub fn detail(listed: &ListedQuestion, advice: &str) -> Detail {
    let mut prose = Prose::default();
    prose.styled(&listed.question.text(), theme::STRONG).say(format!("{} {advice}", listed.gain).trim_end()).gap();
    let title = listed.question.topic.title().replace('`', "");
    Detail { title, prose, subject: Some(Subject::Question(listed.question.clone())), start_at: None }
}

/// The answers decide the form of a rewrite, so the repository is scanned again with them.
fn answer(state: &mut State) {
    let selected = &listed(state)[state.pane().selected];
    let (id, is_open) = (selected.question.id(), selected.is_open);
    if is_open {
        state.options.answers.ids.insert(id);
        state.tell("Noted. Accept the changes to commit them in their new form.");
    } else {
        state.options.answers.ids.remove(&id);
        state.tell("The yes is taken back, so that code goes to the bridge.");
    }
    state.rescan();
}

/// Each place that the answer settles, with the values in question, and then why it is asked.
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
    prose.heading("Why it is asked").markdown(question.topic.explanation());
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
    for (number, line) in lines {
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
