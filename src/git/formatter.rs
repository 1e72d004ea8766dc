//! The formatter that the user names on the command line. No file of the repository can name one.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::FileKind;

/// A shell command that takes files as further arguments.
#[derive(Clone)]
pub struct Formatter(pub String);

impl Formatter {
    /// Formats those of `paths`, which start at `root`, that are Python.
    pub fn run<'a>(&self, root: &Path, paths: impl Iterator<Item = &'a str>) -> Result<()> {
        let python = paths.filter(|path| FileKind::is_python(path) && root.join(path).is_file());
        // A name that opens with a dash must not pass for an option.
        let files: Vec<_> = python.map(|path| format!("./{path}")).collect();
        // Given no file, a formatter would take the whole repository.
        if files.is_empty() {
            return Ok(());
        }
        let Self(command) = self;
        let output = self.shell().args(files).current_dir(root).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run `{command}`"))?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "`{command}` failed:\n{}", String::from_utf8_lossy(&said).trim_end());
        Ok(())
    }

    #[cfg(not(windows))]
    fn shell(&self) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{} \"$@\"", self.0.trim_end()), "sh"]);
        shell
    }

    /// `cmd` would act on the signs in a file's name, so the command's words are run as they are.
    #[cfg(windows)]
    fn shell(&self) -> Command {
        let mut words = self.0.split_whitespace();
        let mut program = Command::new(words.next().unwrap_or_default());
        program.args(words);
        program
    }
}
