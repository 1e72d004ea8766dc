//! Standard output and standard error, for people and for pipes.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use clap::builder::styling::{AnsiColor, Style};

pub use crate::wording::printable;

/// Buffered standard output. Once the reader has gone, the rest is dropped, so the exit code stays true.
pub struct Output {
    stream: BufWriter<Stdout>,
    closed: bool,
    pub is_terminal: bool,
    coloured: bool,
}

impl Output {
    pub fn stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let coloured = is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { stream: BufWriter::with_capacity(1 << 16, io::stdout()), closed: false, is_terminal, coloured }
    }

    /// `text` as one harmless line, in `style` where colours are wanted.
    pub fn paint<'a>(&self, style: Style, text: &'a str) -> Cow<'a, str> {
        if self.coloured { format!("{style}{}{style:#}", printable(text)).into() } else { printable(text) }
    }

    /// Writes each line of `text` after `indent`.
    pub fn lines(&mut self, indent: &str, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| writeln!(self, "{}", format!("{indent}{}", printable(line)).trim_end()))
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        let heading = self.paint(Style::new().bold(), text);
        writeln!(self, "{heading}")
    }

    pub fn diff_line(&mut self, line: &str) -> io::Result<()> {
        let style = match line.chars().next() {
            Some('@') => AnsiColor::Cyan.on_default(),
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let painted = self.paint(style, line);
        writeln!(self, "{painted}")
    }

    /// A heading, its items and a blank line; nothing if there are no items.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) -> io::Result<()> {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(heading)?;
            items.try_for_each(|item| self.lines("  ", &item))?;
            writeln!(self)?;
        }
        Ok(())
    }

    fn unless_closed(&mut self, action: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> io::Result<()> {
        if self.closed {
            return Ok(());
        }
        let result = action(&mut self.stream);
        self.closed = result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if self.closed { Ok(()) } else { result }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|stream| stream.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(Write::flush)
    }
}

/// Writes to standard error. There is nowhere to report a failure to do so.
pub fn warn(text: &str) {
    let _ = text.lines().try_for_each(|line| writeln!(io::stderr(), "{}", printable(line)));
}
