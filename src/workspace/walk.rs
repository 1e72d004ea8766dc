//! Lists the files of a repository.

use std::path::Path;
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use super::{file_name, folder_of, join};

pub struct Listing {
    pub files: Vec<String>,
    pub git_ignored: FxHashSet<String>,
    pub skipped: Vec<String>,
}

const NOT_THE_USERS: [&str; 5] = [".git", "__pycache__", "node_modules", "site-packages", "dist-packages"];

pub fn list(root: &Path) -> Listing {
    let ((mut files, mut skipped), tracked) = rayon::join(|| walk(root), || tracked_files(root).unwrap_or_default());
    files.sort_unstable();
    // A tracked file counts even where a `.gitignore` pattern matches it.
    let forced = unlisted(root, &files, tracked);
    files.extend(forced);
    files.sort();
    let git_ignored: FxHashSet<_> = unlisted(root, &files, local_settings(root, &files)).into_iter().collect();
    files.extend(git_ignored.iter().cloned());
    files.sort();
    skipped.sort();
    Listing { files, git_ignored, skipped }
}

fn walk(root: &Path) -> (Vec<String>, Vec<String>) {
    let (sender, receiver) = mpsc::channel();
    WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .filter_entry(|entry| !NOT_THE_USERS.iter().any(|name| entry.file_name() == *name))
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                if let Some(found) = describe(root, entry) {
                    sender.send(found).expect("the receiver outlives the walk");
                }
                WalkState::Continue
            })
        });
    drop(sender);
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for found in receiver {
        match found {
            Ok(path) => files.push(path),
            Err(message) => skipped.push(message),
        }
    }
    (files, skipped)
}

/// The path of a regular file, or why an entry is passed over.
fn describe(root: &Path, entry: Result<DirEntry, ignore::Error>) -> Option<Result<String, String>> {
    let entry = match entry {
        Ok(entry) => entry,
        Err(error) => return Some(Err(error.to_string())),
    };
    let relative = entry.path().strip_prefix(root).ok()?;
    let kind = entry.file_type()?;
    if kind.is_symlink() {
        let target = entry.path().canonicalize().ok()?;
        let may_hold_code = target.is_dir() || target.extension().is_some_and(|extension| extension == "py");
        let message = format!("{} is a link that leaves the repository, and was not read", relative.display());
        return (may_hold_code && !target.starts_with(root)).then_some(Err(message));
    }
    kind.is_file().then(|| {
        let path = relative.to_str().ok_or_else(|| format!("{} has a name that is not UTF-8", relative.display()))?;
        Ok(path.replace(std::path::MAIN_SEPARATOR, "/"))
    })
}

fn tracked_files(root: &Path) -> Option<Vec<String>> {
    let repository = git2::Repository::discover(root).ok()?;
    let prefix = root.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?;
    let below_root = |entry: git2::IndexEntry| {
        let path = String::from_utf8(entry.path).ok()?;
        Some(Path::new(&path).strip_prefix(prefix).ok()?.to_str()?.to_owned())
    };
    Some(repository.index().ok()?.iter().filter_map(below_root).collect())
}

/// Files that teams keep out of git because they hold connections, in the folders where a deployment is set up.
fn local_settings(root: &Path, files: &[String]) -> Vec<String> {
    let deploys = |name: &str| name.contains("compose") || name.contains("ockerfile") || name.starts_with(".env");
    let holds_connections = |name: &str| {
        name.starts_with(".env")
            || name.ends_with(".env")
            || ["compose", "airflow_settings", "connections"].iter().any(|word| name.contains(word))
    };
    let folders: FxHashSet<_> =
        files.iter().filter(|path| deploys(file_name(path))).map(|path| folder_of(path)).chain([""]).collect();
    let mut found = Vec::new();
    for folder in folders {
        let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        found.extend(names.filter(|name| holds_connections(name)).map(|name| join(folder, &name)));
    }
    found
}

/// The candidates that are regular files inside the root and are missing from the sorted `files`.
fn unlisted(root: &Path, files: &[String], mut candidates: Vec<String>) -> Vec<String> {
    candidates.retain(|path| {
        let is_plain_file = |full: &Path| full.is_file() && full.canonicalize().is_ok_and(|real| real == full);
        files.binary_search(path).is_err()
            && !path.split('/').any(|part| NOT_THE_USERS.contains(&part))
            && is_plain_file(&root.join(path))
    });
    candidates.dedup();
    candidates
}
