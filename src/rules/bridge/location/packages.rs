//! Folders, and the packages that Airflow takes them for.

use std::collections::BTreeMap;

use crate::workspace::{folder_of, join};

/// By folder: the package that it is to Airflow.
pub type Packages = BTreeMap<String, String>;

/// The workspace path of `relative`, which may have `.` and `..`, as seen from `folder`.
pub fn below(folder: &str, relative: &str) -> String {
    relative.split('/').fold(folder.to_owned(), |path, part| match part {
        "" | "." => path,
        ".." if !path.is_empty() => folder_of(&path).to_owned(),
        name => join(&path, name),
    })
}
