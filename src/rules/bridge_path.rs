//! The name of the bridge's module, and of its file.

use crate::workspace::{Word, file_name, join};

pub const MODULE: &str = Word::Bridge.spelling();

pub fn path_in(folder: &str) -> String {
    join(folder, &format!("{MODULE}.py"))
}

pub fn is_module(path: &str) -> bool {
    file_name(path).strip_suffix(".py") == Some(MODULE)
}
