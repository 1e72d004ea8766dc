//! Takes the terminal over, and gives it back however the program stops.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

/// Clicks and the wheel only. crossterm's own command also reports every move, which would wake an idle program.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";

const PANIC_EXIT_CODE: i32 = 101;

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct AlternateScreen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl AlternateScreen {
    pub fn open() -> io::Result<Self> {
        let (report, drawing_thread) = (std::panic::take_hook(), thread::current().id());
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // The loop would wait for ever for a job that has died.
            if thread::current().id() != drawing_thread {
                std::process::exit(PANIC_EXIT_CODE);
            }
        }));
        let screen = Self(Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?);
        take()?;
        Ok(screen)
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        // Another thread's panic gives the terminal back, and its message must not be drawn over.
        if !is_taken() {
            return Err(io::Error::other("stopped by the error above"));
        }
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(view)?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)
    }

    /// Lends the terminal to another program, or to the shell, while `borrower` runs.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = borrower();
        take()?;
        self.forget()?;
        Ok(result)
    }

    /// Makes the next frame draw every cell. ratatui's `clear` would ask for the cursor, and so read from the keyboard.
    pub fn forget(&mut self) -> io::Result<()> {
        self.0.swap_buffers();
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate, Clear(ClearType::All))
    }
}

impl Drop for AlternateScreen {
    fn drop(&mut self) {
        give_back();
    }
}

pub fn is_taken() -> bool {
    TAKEN.load(Ordering::SeqCst)
}

fn take() -> io::Result<()> {
    TAKEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableBracketedPaste, Print(REPORT_CLICKS))
}

/// Errors are passed over: after a hang-up there is no terminal left to restore.
pub fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

#[cfg(test)]
mod tests {
    use portable_pty::{CommandBuilder, PtySize};

    use super::*;

    /// Nothing that a user can do is known to panic, so this test runs itself in a terminal and panics there.
    #[test]
    fn a_panic_in_a_job_restores_the_terminal_before_it_is_reported() {
        const INSIDE: &str = "CLICKSHIFT_TEST_INSIDE_TERMINAL";
        if std::env::var_os(INSIDE).is_some() {
            let _screen = AlternateScreen::open().unwrap();
            return thread::spawn(|| panic!("the job died")).join().unwrap();
        }
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_in_a_job_restores"]);
        command.env(INSIDE, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let output = io::read_to_string(pair.master.try_clone_reader().unwrap()).unwrap();
        assert_eq!(child.wait().unwrap().exit_code(), PANIC_EXIT_CODE as u32);

        let mut terminal = vt100::Parser::default();
        terminal.process(output.as_bytes());
        assert!(!terminal.screen().alternate_screen() && terminal.screen().contents().contains("the job died"));
        assert!(format!("{:?}", pair.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}
