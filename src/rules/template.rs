//! The files that Airflow loads in place of a template's name.

use super::context::Context;
use crate::python::Node;
use crate::sql::{GAP, PLAIN_GAP};
use crate::workspace::{folder_of, join};

/// A subclass may load files with other endings than `.sql`.
pub fn names_file(text: &str) -> bool {
    text.ends_with(".sql") || text.contains('.') && !text.contains(char::is_whitespace)
}

/// The contents of each file that the template name may mean, or one gap if there is none.
pub fn files(context: &Context, site: Node, name: &str) -> Vec<String> {
    let workspace = context.repository.program.workspace;
    let name = name.trim_start_matches(['.', '/']);
    let parts: Vec<_> = name.split([GAP, PLAIN_GAP]).collect();
    let is_match = |path: &&&str| match parts.as_slice() {
        [whole] => path.strip_suffix(whole).is_some_and(|folder| folder.is_empty() || folder.ends_with('/')),
        [head, .., tail] => path.contains(head) && path.ends_with(tail),
        [] => false,
    };
    let beside = join(folder_of(&site.module.path), name);
    let paths = if workspace.contains(&beside) {
        vec![beside.as_str()]
    } else {
        context.repository.sql_files().iter().filter(is_match).copied().collect()
    };
    let contents: Option<Vec<_>> = paths.into_iter().map(|path| Some(workspace.text(path).ok()?.to_string())).collect();
    contents.filter(|contents| !contents.is_empty()).unwrap_or_else(|| vec![GAP.to_string()])
}
