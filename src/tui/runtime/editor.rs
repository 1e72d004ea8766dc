//! Opens the user's editor at a line.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs `$VISUAL`, `$EDITOR` or `vi` and waits for it. As in git, the variable is a shell line; the path is not.
pub fn open(file: &Path, line: usize) -> Result<()> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let editor = setting("VISUAL").or_else(|| setting("EDITOR")).unwrap_or_else(|| "vi".to_owned());
    let status = Command::new("sh")
        .args(["-c", &format!("{editor} \"$@\""), "sh"])
        .args(arguments(&editor, &file.to_string_lossy(), line))
        .status()
        .with_context(|| format!("cannot start {editor}"))?;
    ensure!(status.success(), "`{editor}` failed ({status}). Set VISUAL or EDITOR to the editor that you use.");
    Ok(())
}

/// What the user makes of a commit message in the editor.
pub fn revise(message: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    // Editors know this name, and wrap and colour the text as git's.
    let file = folder.path().join("COMMIT_EDITMSG");
    fs::write(&file, format!("{}\n", message.trim_end()))?;
    open(&file, 1)?;
    fs::read_to_string(&file).context("cannot read the edited message")
}

fn arguments(editor: &str, file: &str, line: usize) -> Vec<String> {
    let program = editor.split_whitespace().next().and_then(|program| Path::new(program).file_stem()?.to_str());
    match program.unwrap_or_default() {
        "code" | "codium" | "cursor" => vec!["--goto".to_owned(), format!("{file}:{line}")],
        "subl" | "zed" | "hx" => vec![format!("{file}:{line}")],
        "pycharm" | "charm" | "idea" => vec!["--line".to_owned(), line.to_string(), file.to_owned()],
        _ => vec![format!("+{line}"), file.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_is_told_the_line_in_its_own_way() {
        assert_eq!(arguments("nvim -u NONE", "/r/a b.py", 7), ["+7", "/r/a b.py"]);
        assert_eq!(arguments("/usr/bin/code --wait", "/r/a.py", 7), ["--goto", "/r/a.py:7"]);
    }
}
