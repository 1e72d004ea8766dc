//! A program in a pseudo-terminal: type into it, and read its screen.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

/// clickshift ends every frame with this, so a test never sees half of one.
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<(Instant, Vec<u8>)>,
    parser: vt100::Parser,
    /// Every byte that the program has written.
    pub transcript: Vec<u8>,
}

/// A command that runs in `folder`, untouched by the developer's own settings.
pub fn command(program: &str, folder: &Path) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.cwd(folder);
    ["NO_COLOR", "VISUAL", "EDITOR"].into_iter().for_each(|name| command.env_remove(name));
    for (name, value) in [("TERM", "xterm-256color"), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]
    {
        command.env(name, value);
    }
    command
}

impl Terminal {
    pub fn start(command: CommandBuilder, (cols, rows): (u16, u16)) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, keyboard) = (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send((Instant::now(), buffer[..length].to_vec()));
            }
        });
        let parser = vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0);
        Self { child, pty: pair.master, keyboard, output, parser, transcript: Vec::new() }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        let rows = self.screen().rows(0, self.screen().size().1.get());
        rows.map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    /// Takes in some output, if any comes within `patience`, and says when it came.
    pub fn read(&mut self, patience: Duration) -> Option<Instant> {
        let (arrived, bytes) = self.output.recv_timeout(patience).ok()?;
        self.parser.process(&bytes);
        self.transcript.extend(bytes);
        Some(arrived)
    }

    /// Waits until the screen passes `test`, and says when the bytes that made it so came.
    pub fn wait_until(&mut self, wanted: &str, test: impl Fn(&Self) -> bool) -> Instant {
        let mut arrived = Instant::now();
        while self.screen().alternate_screen() && !self.transcript.ends_with(END_OF_FRAME) || !test(self) {
            arrived = self.read(PATIENCE).unwrap_or_else(|| panic!("waited in vain for {wanted}:\n{}", self.text()));
        }
        arrived
    }

    pub fn see(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.text().contains(text));
        self
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.pty.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        // crossterm holds back a key that comes together with a resize, until the next key.
        while self.read(Duration::from_millis(500)).is_some() {}
        self
    }

    /// Waits for the program to end.
    pub fn finish(&mut self) -> portable_pty::ExitStatus {
        while self.read(PATIENCE).is_some() {}
        let closed = matches!(self.output.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        assert!(closed, "the program did not end:\n{}", self.text());
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}
