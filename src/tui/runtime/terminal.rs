//! Takes the terminal over, and gives it back however the program stops.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};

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

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn open() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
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

impl Drop for Screen {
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
