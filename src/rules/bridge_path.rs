//! The name of the bridge's module, and of its file.

use crate::workspace::{Word, join};

pub const MODULE: &str = Word::Bridge.spelling();

pub fn path_in(folder: &str) -> String {
    join(folder, &format!("{MODULE}.py"))
}

pub fn is_module(path: &str) -> bool {
    let folder = path.strip_suffix(".py").and_then(|path| path.strip_suffix(MODULE));
    folder.is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}
