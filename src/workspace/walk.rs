//! Lists the files of a repository.

use std::fs::{self, FileType};
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::gitignore::IgnoreRules;
use super::kind::holds_airflow_logs;
use super::unlisted::{Gap, Gaps};
use super::{FileKind, file_name, folder_of, is_inside, join};

pub struct FileList {
    pub files: Vec<String>,
    pub git_ignored: FxHashSet<String>,
    pub gaps: Gaps,
    pub left_out: LeftOut,
}

/// What git ignores. The folders are not entered, though a tracked file in one is listed.
#[derive(Default)]
pub struct LeftOut {
    pub files: Vec<String>,
    pub folders: FxHashSet<String>,
}

enum WalkEntry {
    File(String),
    Gap(PathBuf, Gap),
    IgnoredFile(String),
    IgnoredFolder(String),
}

const NOT_THE_USERS: [&str; 5] = [".git", "__pycache__", "node_modules", "site-packages", "dist-packages"];

pub fn list(root: &Path) -> FileList {
    let (found, tracked) =
        rayon::join(|| walk(root, root, &IgnoreRules::above(root)), || tracked_files(root).unwrap_or_default());
    let (mut files, mut passed_over, mut gaps) = (Vec::with_capacity(found.len()), Vec::new(), Gaps::default());
    let mut left_out = LeftOut::default();
    for entry in found {
        match entry {
            WalkEntry::File(path) => files.push(path),
            WalkEntry::Gap(path, gap) => passed_over.push((path, gap)),
            WalkEntry::IgnoredFile(path) => left_out.files.push(path),
            WalkEntry::IgnoredFolder(path) => _ = left_out.folders.insert(path),
        }
    }
    files.sort_unstable();
    // A tracked file counts even where a `.gitignore` pattern matches it.
    add_unlisted(root, &mut files, &tracked);
    let settings = local_settings(root, &files);
    let git_ignored = add_unlisted(root, &mut files, &settings).into_iter().collect();
    for folder in virtualenvs(&files) {
        files.retain(|path| !is_inside(path, &folder));
        passed_over.retain(|(path, _)| !path.starts_with(&folder));
        gaps.notices.push(format!("{folder} is a virtual environment, and was not read"));
    }
    passed_over.into_iter().for_each(|(path, gap)| gaps.add(root, &path, gap, &files, &tracked));
    gaps.notices.sort();
    gaps.code.sort();
    left_out.files.retain(|path| files.binary_search(path).is_err());
    FileList { files, git_ignored, gaps, left_out }
}

/// `inherited` are the rules of the folder above.
fn walk(root: &Path, folder: &Path, inherited: &IgnoreRules) -> Vec<WalkEntry> {
    let entries: Vec<_> = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries.iter().filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect(),
        Err(error) => return vec![WalkEntry::Gap(below(root, folder).into(), Gap::Folder(error.kind()))],
    };
    let rules = inherited.within(folder, |wanted| entries.iter().any(|(name, _)| name == wanted));
    let (mut found, mut folders) = (Vec::new(), Vec::new());
    for (name, kind) in entries.iter().filter(|(name, _)| !NOT_THE_USERS.iter().any(|other| name == other)) {
        let path = folder.join(name);
        match rules.ignore(&path, kind.is_dir()) {
            _ if kind.is_dir() && path.to_str().is_some_and(holds_airflow_logs) => {}
            false if kind.is_dir() => folders.push(path),
            is_ignored => found.extend(describe(root, &path, *kind, is_ignored)),
        }
    }
    found.par_extend(folders.par_iter().flat_map_iter(|folder| walk(root, folder, &rules)));
    found
}

fn describe(root: &Path, path: &Path, kind: FileType, is_ignored: bool) -> Option<WalkEntry> {
    let relative = below(root, path);
    let spelled = relative.to_str().map(|path| path.replace(MAIN_SEPARATOR, "/"));
    match is_ignored {
        true if kind.is_dir() => spelled.map(WalkEntry::IgnoredFolder),
        true => spelled.filter(|_| kind.is_file()).map(WalkEntry::IgnoredFile),
        false if kind.is_symlink() => Some(WalkEntry::Gap(relative.into(), Gap::Link(path.canonicalize().ok()?))),
        false => {
            kind.is_file().then(|| spelled.map_or_else(|| WalkEntry::Gap(relative.into(), Gap::Name), WalkEntry::File))
        }
    }
}

fn below<'p>(root: &Path, path: &'p Path) -> &'p Path {
    path.strip_prefix(root).expect("the walk stays below its root")
}

/// Sorted, as git keeps them.
fn tracked_files(root: &Path) -> Option<Vec<String>> {
    let repository = git2::Repository::discover(root).ok()?;
    let folder = root.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?;
    let prefix: String = folder.iter().map(|part| Some(format!("{}/", part.to_str()?))).collect::<Option<_>>()?;
    let below_root =
        |entry: git2::IndexEntry| Some(str::from_utf8(&entry.path).ok()?.strip_prefix(&prefix)?.to_owned());
    let mut paths: Vec<_> = repository.index().ok()?.iter().filter_map(below_root).collect();
    // Where git ignores case, it sorts so too.
    paths.sort();
    Some(paths)
}

/// Files that teams keep out of git because they hold connections, in the folders where a deployment is set up. Sorted.
fn local_settings(root: &Path, files: &[String]) -> Vec<String> {
    let deploys = |name: &str| name.contains("compose") || name.contains("ockerfile") || name.starts_with(".env");
    let holds_connections = |name: &str| {
        name.starts_with(".env")
            || name.ends_with(".env")
            || ["compose", "airflow_settings", "connections"].iter().any(|word| name.contains(word))
    };
    let others = files.iter().filter(|path| !FileKind::is_python(path));
    let folders: FxHashSet<_> =
        others.filter(|path| deploys(file_name(path))).map(|path| folder_of(path)).chain([""]).collect();
    let mut found = Vec::new();
    for folder in folders {
        let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        found.extend(names.filter(|name| holds_connections(name)).map(|name| join(folder, &name)));
    }
    found.sort();
    found
}

/// Adds the candidates that are regular files inside the root, and returns those that were new. Both lists are sorted.
fn add_unlisted(root: &Path, files: &mut Vec<String>, candidates: &[String]) -> Vec<String> {
    let mut listed = files.iter().peekable();
    let is_plain_file = |full: &Path| full.is_file() && full.canonicalize().is_ok_and(|real| real == full);
    let is_new = |path: &&String| {
        while listed.next_if(|file| file < path).is_some() {}
        listed.peek() != Some(path)
            && !path.ends_with(".log")
            && !path.split('/').any(|part| NOT_THE_USERS.contains(&part))
            && is_plain_file(&root.join(path))
    };
    let mut new: Vec<_> = candidates.iter().filter(is_new).cloned().collect();
    new.dedup();
    if !new.is_empty() {
        files.extend_from_slice(&new);
        files.sort();
    }
    new
}

/// The folders that are virtual environments and nothing else. Some teams make one of the project's own folder.
fn virtualenvs(files: &[String]) -> Vec<String> {
    let is_named_so = |folder: &&str| file_name(folder).to_ascii_lowercase().contains("env");
    let has_dags = |folder: &str| {
        let dags = join(folder, "dags/");
        files.get(files.partition_point(|path| *path < dags)).is_some_and(|path| path.starts_with(&dags))
    };
    let folders = files.iter().filter_map(|path| path.strip_suffix("/pyvenv.cfg"));
    folders.filter(is_named_so).filter(|folder| !has_dags(folder)).map(str::to_owned).collect()
}
