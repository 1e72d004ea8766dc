//! Turns signals into messages, so that the terminal is restored before they take effect.

use std::io;
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::terminal;
use crate::tui::jobs::Message;

/// The signal that asked the program to stop, once there is one.
#[derive(Clone, Default)]
pub struct Fatal(Arc<OnceLock<i32>>);

impl Fatal {
    /// Dies of that signal, as the parent expects.
    pub fn finish(&self) {
        if let Some(&signal) = self.0.get() {
            terminal::give_back();
            let _ = emulate_default_handler(signal);
        }
    }
}

pub fn forward(messages: Sender<Message>) -> io::Result<Fatal> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH])?;
    let fatal = Fatal::default();
    let received = fatal.clone();
    std::thread::spawn(move || {
        for signal in signals.forever() {
            match (signal, terminal::is_taken()) {
                // crossterm loses a resize that comes together with a key.
                (SIGWINCH, _) => drop(messages.send(Message::Resized)),
                (SIGTSTP, true) => drop(messages.send(Message::Suspend)),
                // An editor has the terminal: stop along with it, and leave Ctrl-C to it.
                (SIGTSTP, false) => drop(emulate_default_handler(signal)),
                (SIGINT | SIGQUIT, false) => {}
                _ => {
                    received.0.get_or_init(|| signal);
                    let _ = messages.send(Message::Stop);
                }
            }
        }
    });
    Ok(fatal)
}

/// Stops the whole job, a launcher such as `uvx` included, and returns when the shell resumes it.
pub fn suspend() {
    // SAFETY: a zeroed `sigaction` is the default disposition, and the one in force is put back unchanged.
    unsafe {
        let (default, mut ours): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        libc::sigaction(SIGTSTP, &default, &mut ours);
        libc::kill(0, SIGTSTP);
        libc::sigaction(SIGTSTP, &ours, std::ptr::null_mut());
    }
}
