//! A throwaway repository, and the binary run inside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const BINARY: &str = env!("CARGO_BIN_EXE_clickshift");

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub struct Repo(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl Repo {
    /// A plain folder with these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo
    }

    /// A plain folder with a copy of a folder of the project.
    pub fn copy_of(folder: &str) -> Self {
        let repo = Self::with(&[]);
        let copy = Run::of(Command::new("cp").arg("-R").arg(project_path(folder).join(".")).arg(repo.path()));
        assert_eq!(copy.code, 0, "{copy:?}");
        repo
    }

    /// Makes the folder a git repository with everything in one commit.
    pub fn committed(self) -> Self {
        self.git(&["init", "-q", "-b", "main"]);
        self.git(&["config", "user.name", "test"]);
        self.git(&["config", "user.email", "test@example.com"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let full = self.path().join(path);
        fs::create_dir_all(full.parent().unwrap()).unwrap();
        fs::write(full, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// A command that runs in the folder, untouched by the developer's own git settings and proxy.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("no_proxy", "localhost,127.0.0.1,invalid");
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let run = Run::of(self.command("git").args(args));
        assert_eq!(run.code, 0, "git {args:?}: {run:?}");
        run.stdout
    }

    pub fn clickshift(&self, args: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(args))
    }
}
