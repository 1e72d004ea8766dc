//! The user's own files: those that are neither the bridge nor a copy of the plugin.

use super::{bridge_path, plugin};
use crate::python::Program;
use crate::workspace::Word;

/// The Python files that hold all of the words.
pub fn files_with<'a>(program: &Program<'a>, words: &[Word]) -> Vec<&'a str> {
    let mut paths = program.files_where(|held| held.has_all(words));
    paths.retain(|path| includes(path));
    paths
}

pub fn includes(path: &str) -> bool {
    !plugin::is_vendored(path) && !bridge_path::is_module(path)
}
