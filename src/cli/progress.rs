//! One line on the terminal while long work goes on. Short work and pipes get none.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType};

use crate::migration::{Migration, Options};

const TICK: Duration = Duration::from_millis(300);

pub fn scan(path: &Path, options: &Options) -> Result<Migration> {
    during("Scanning", |_| Migration::scan(path, options))
}

/// Runs `work`, which may change the label through the function that it is given.
pub fn during<T>(label: &str, work: impl FnOnce(&dyn Fn(String)) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&drop);
    }
    let (sender, labels) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (started, mut label, mut shown) = (Instant::now(), label.to_owned(), String::new());
            let draw = |line: &str| {
                crossterm::execute!(io::stderr(), Print('\r'), Print(line), Clear(ClearType::UntilNewLine))
            };
            loop {
                match labels.recv_timeout(TICK) {
                    Ok(next) => label = next,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                // Drawn only when it changes, to leave room for a prompt of git's, such as for a signing key.
                if started.elapsed() >= TICK && label != shown && draw(&format!("{label}...")).is_ok() {
                    shown.clone_from(&label);
                }
            }
            if !shown.is_empty() {
                draw("").ok();
            }
        });
        work(&move |label| drop(sender.send(label)))
    })
}
