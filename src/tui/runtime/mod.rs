//! The loop. It sleeps on one channel, which keys, signals, file changes and finished jobs all feed.

mod editor;
#[cfg_attr(not(unix), path = "no_signals.rs")]
mod signals;
mod terminal;
mod watch;

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::jobs::{Job, Message};
use super::state::{Effect, State};
use super::{theme, update, view};
use crate::migration::Options;

/// How long a frame waits for its diff. Most are ready sooner, and then no empty pane flashes by.
const PAGE_GRACE: Duration = Duration::from_millis(3);
/// While a filter is typed, a diff is prepared only after this pause. The next key mostly selects another use.
const TYPING_PAUSE: Duration = Duration::from_millis(120);

pub fn run(path: &Path, options: &Options) -> Result<()> {
    let root = path.canonicalize().with_context(|| format!("cannot open {}", path.display()))?;
    anyhow::ensure!(root.is_dir(), "{} is a file: give the folder of the repository", path.display());
    let (sender, messages) = mpsc::channel();
    let signals = signals::forward(sender.clone())?;
    let mut screen = terminal::AlternateScreen::open()?;
    let mut state = State::new(root.clone(), options.clone());
    let colourless = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let draw = |screen: &mut terminal::AlternateScreen, state: &mut State| {
        screen.draw(|frame| {
            update::resize(state, frame.area());
            view::draw(state, frame);
            if colourless {
                theme::remove_colours(frame.buffer_mut());
            }
        })
    };
    draw(&mut screen, &mut state)?;
    watch::start(root, sender.clone());
    let (next_input, pages) = (read_input(sender.clone()), load_pages(sender.clone()));
    let mut input_waits = false;
    loop {
        let mut page_is_coming = false;
        for effect in std::mem::take(&mut state.effects) {
            match effect {
                Effect::Run(job @ Job::Load { .. }) => {
                    let pause = if state.review.typing { TYPING_PAUSE } else { Duration::ZERO };
                    page_is_coming = pages.send((job, pause)).is_ok() && pause.is_zero();
                }
                Effect::Run(job) => {
                    page_is_coming |= matches!(job, Job::Weigh { .. });
                    let sender = sender.clone();
                    thread::spawn(move || job.run(&|message| drop(sender.send(message))));
                }
                Effect::Edit { file, line } => {
                    sender.send(Message::Edited(screen.lend(|| editor::open(&file, line))?))?
                }
                Effect::Revise(message) => {
                    let revised = screen.lend(|| editor::revise(&message.shown))?;
                    sender.send(Message::Revised { original: message.original, revised })?;
                }
                Effect::Suspend => screen.lend(signals::suspend)?,
                Effect::Repaint => screen.forget()?,
                Effect::Quit => {
                    signals.finish();
                    return Ok(());
                }
            }
        }
        let message = match messages.recv_timeout(if page_is_coming { PAGE_GRACE } else { Duration::ZERO }) {
            Ok(message) => message,
            Err(_) => {
                // A failure here must not hide the signal that caused it, as after a hang-up.
                draw(&mut screen, &mut state).inspect_err(|_| signals.finish())?;
                if std::mem::take(&mut input_waits) {
                    next_input.send(())?;
                }
                messages.recv()?
            }
        };
        input_waits |= matches!(message, Message::Input(_));
        update::update(&mut state, message);
    }
}

/// Reads an event, then waits to be asked for the next. So it never competes with an editor for the keyboard.
fn read_input(messages: Sender<Message>) -> Sender<()> {
    let (next, asked) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(event) = crossterm::event::read() {
            if messages.send(Message::Input(event)).is_err() || asked.recv().is_err() {
                return;
            }
        }
        let _ = messages.send(Message::Stop);
    });
    next
}

/// Prepares pages one at a time, each after its pause, and passes over those that the user has moved on from.
fn load_pages(messages: Sender<Message>) -> Sender<(Job, Duration)> {
    let (sender, jobs) = mpsc::channel::<(Job, Duration)>();
    thread::spawn(move || {
        while let Ok((mut job, mut pause)) = jobs.recv() {
            while let Ok(later) = jobs.recv_timeout(pause) {
                (job, pause) = later;
            }
            job.run(&|message| drop(messages.send(message)));
        }
    });
    sender
}
