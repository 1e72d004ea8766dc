//! The files that Airflow loads in place of a template's name.

use crate::rules::draft::Draft;
use crate::sql::is_any_gap;
use crate::workspace::{folder_of, join};

/// The contents of each file that the template name may mean. `None` if there is none, or one cannot be read.
pub fn files(draft: &Draft, name: &str) -> Option<Vec<String>> {
    let workspace = draft.repository.program.workspace;
    let name = name.trim_start_matches(['.', '/']);
    let parts: Vec<_> = name.split(is_any_gap).collect();
    let is_match = |path: &&&str| match parts.as_slice() {
        [whole] => path.strip_suffix(whole).is_some_and(|folder| folder.is_empty() || folder.ends_with('/')),
        [head, .., tail] => path.contains(head) && path.ends_with(tail),
        [] => false,
    };
    let beside = join(folder_of(&draft.flow.home.path), name);
    let paths = if workspace.contains(&beside) {
        vec![beside.as_str()]
    } else {
        draft.repository.sql_files().iter().filter(is_match).copied().collect()
    };
    let contents: Option<Vec<_>> = paths.into_iter().map(|path| Some(workspace.text(path).ok()?.to_string())).collect();
    // A name that is all gap may be that of a file elsewhere.
    contents.filter(|contents| !contents.is_empty() && parts[0].len() + parts[parts.len() - 1].len() > ".sql".len())
}
