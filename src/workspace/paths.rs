//! Paths within a workspace: relative to its root, with `/` between folders.

/// The last part of a workspace path.
pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |at| &path[at + 1..])
}

/// The folder of a workspace path; empty for the root.
pub fn folder_of(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

/// On names this short, `rfind` spends longer on getting ready than on the search.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The folders that hold `path`, from its own up to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Whether `folder` is one of the `folders_above` this path.
pub fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn join(folder: &str, name: &str) -> String {
    [folder, if folder.is_empty() || name.is_empty() { "" } else { "/" }, name].concat()
}
