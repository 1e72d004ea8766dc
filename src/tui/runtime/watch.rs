//! Notices edits and commits made in another window. The kernel wakes it; it never polls.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::tui::jobs::{Message, Touched};

/// A save or a checkout is many events. They count as one once this long has passed since the first.
const SETTLING: Duration = Duration::from_millis(150);

pub fn start(root: PathBuf, messages: Sender<Message>) {
    std::thread::spawn(move || {
        if let Err(error) = watch(&root, &messages) {
            let _ = messages.send(Message::Unwatched(error.to_string()));
        }
    });
}

fn watch(root: &Path, messages: &Sender<Message>) -> notify::Result<()> {
    let (sender, events) = mpsc::channel();
    let mut watcher = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::CORE))?;
    let repository = git2::Repository::discover(root).ok();
    if let Some(repository) = &repository {
        // HEAD's log grows with every commit, checkout and reset. A repository may not keep one.
        let _ = watcher.watch(&repository.path().join("logs"), RecursiveMode::NonRecursive);
    }
    let is_ignored = |path: &Path| {
        let repository = repository.as_ref()?;
        repository.is_path_ignored(path.strip_prefix(repository.workdir()?).ok()?).ok()
    };
    add_folders(&mut watcher, root)?;
    while let Ok(first) = events.recv() {
        let deadline = Instant::now() + SETTLING;
        let later = std::iter::from_fn(|| events.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok());
        let mut touched = Vec::new();
        for path in std::iter::once(first).chain(later).flatten().flat_map(|event| event.paths) {
            let in_git = repository.as_ref().is_some_and(|repository| path.starts_with(repository.path()));
            let git_ignored = !in_git && is_ignored(&path) == Some(true);
            if path.is_dir() && !git_ignored && !in_git {
                add_folders(&mut watcher, &path)?;
            }
            let path = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned();
            touched.push(Touched { path, git_ignored });
        }
        if messages.send(Message::FilesChanged(touched)).is_err() {
            break;
        }
    }
    Ok(())
}

/// Folder by folder, so that ignored ones such as Airflow's logs and virtual environments use up no watches.
fn add_folders(watcher: &mut RecommendedWatcher, top: &Path) -> notify::Result<()> {
    let is_folder =
        |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != ".git";
    for folder in ignore::WalkBuilder::new(top).hidden(false).ignore(false).filter_entry(is_folder).build().flatten() {
        match watcher.watch(folder.path(), RecursiveMode::NonRecursive) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => return Err(error),
            // A folder that is gone again, or cannot be read, has nothing to show.
            _ => {}
        }
    }
    Ok(())
}
