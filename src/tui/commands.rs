//! The commands that work on every screen, and the help that lists them all.

use crossterm::event::KeyCode;

use super::decisions::Choice;
use super::dialog::Dialog;
use super::keys::{self, Command};
use super::screens::Tab;
use super::state::{Effect, State};
use super::text::span;
use super::theme;
use super::widgets::panes::Navigation;
use super::widgets::prose::Prose;
use crate::migration::CONFIG_FILE;
use crate::wording::count;

const QUIT: &str = "Quit?";

#[derive(Clone, Copy)]
pub enum Act {
    Do(fn(&mut State)),
    Navigate(Navigation),
    Open(Tab),
}

/// The screen's own commands, those that move about in it, and those of every screen. The first to answer a key wins.
pub fn available(state: &State) -> [Vec<Command<Act>>; 3] {
    let own = if state.scan.is_some() { state.screen().commands(state) } else { Vec::new() };
    let moving = state.pane().commands().into_iter().map(|command| command.map(Act::Navigate)).collect();
    let open = |tab: Tab| Command::letter(tab.key(), Act::Open(tab), tab.purpose());
    let mut general: Vec<_> = Tab::NUMBERED.map(open).into();
    general.extend([
        Command::letter('c', Act::Open(Tab::Commit), Tab::Commit.purpose()),
        Command::new([KeyCode::Esc], Act::Do(back), "back").hint_if(state.tab != Tab::Checklist, "back"),
        Command::new([KeyCode::F(5)], Act::Do(State::rescan), "scan again"),
        Command::letter('?', Act::Do(help), "this help").hint("help"),
        Command::letter('q', Act::Do(quit), "quit").hint("quit"),
    ]);
    [own, moving, general]
}

fn back(state: &mut State) {
    if !std::mem::take(&mut state.pane_mut().reading) {
        state.open(Tab::Checklist);
    }
}

fn help(state: &mut State) {
    let mut prose = Prose::default();
    for (heading, commands) in [state.tab.name(), "Moving", "Everywhere"].into_iter().zip(available(state)) {
        if !commands.is_empty() {
            prose.heading(heading);
        }
        for command in commands {
            let names: Vec<_> = command.keys().iter().map(|key| keys::name(*key)).collect();
            prose.hanging(span(format!("{:<15}", names.join(" ")), theme::KEY), command.help, theme::PLAIN);
        }
    }
    prose.gap().say("The mouse scrolls and selects. Hold Shift, or Option on a Mac, to select text.");
    state.dialog = Some(Dialog::new("Keys", &prose));
}

/// Ctrl-C asks as `q` does, and a second one is the answer.
pub fn interrupt(state: &mut State) {
    if state.writing.is_some() || state.dialog.as_ref().is_some_and(|dialog| dialog.title == QUIT) {
        state.effects.push(Effect::Quit);
    } else {
        quit(state);
    }
}

fn quit(state: &mut State) {
    let accepted = state.decisions.count(Choice::Accepted);
    let answers = state.scan.as_ref().map(|scan| scan.migration.unrecorded(&state.options.answers)).unwrap_or_default();
    let answered = answers.ids.len() + answers.denied.len();
    if accepted + answered == 0 {
        return state.effects.push(Effect::Quit);
    }
    let mut prose = Prose::default();
    if accepted > 0 {
        prose.say(&format!("You accepted {} and did not commit. No file has them yet.", count(accepted, "change")));
    }
    if answered > 0 {
        prose.say(&format!("You gave {} that no commit has recorded.", count(answered, "answer")));
    }
    let mut dialog = Dialog::new(QUIT, &prose);
    if accepted > 0 {
        dialog = dialog.choice('c', "Go to the commit", |state| state.open(Tab::Commit));
    }
    if answered > 0 {
        dialog = dialog.choice('s', format!("Save them in {CONFIG_FILE}, for you to commit, and quit"), move |state| {
            match state.scan.as_ref().map_or(Ok(()), |scan| scan.migration.record_answers(&answers)) {
                Ok(()) => state.effects.push(Effect::Quit),
                Err(error) => state.fail("The answers were not saved", &error),
            }
        });
    }
    state.dialog =
        Some(dialog.choice('q', "Quit and forget these decisions", |state| state.effects.push(Effect::Quit)));
}
