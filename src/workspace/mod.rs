//! The user's files: listed once, read on demand, and written all or not at all.

mod walk;
mod write;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fmt, fs, io};

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

pub use write::FileChange;

/// The largest file that is read. The largest DAG file we know of is under 1 MB.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// How much of what is searched stays in memory for the next search.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

pub struct Workspace {
    root: PathBuf,
    files: Vec<String>,
    git_ignored: FxHashSet<String>,
    skipped: Vec<String>,
    texts: Mutex<FxHashMap<String, Arc<str>>>,
    /// By position in `files`.
    searched: Vec<OnceLock<Vec<u8>>>,
    searched_bytes: AtomicUsize,
}

#[derive(Debug)]
pub enum Unreadable {
    Io(io::Error),
    TooLarge,
    NotUtf8,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => write!(out, "the file cannot be read: {error}"),
            Self::TooLarge => write!(out, "the file is over the limit of {} MB", MAX_FILE_BYTES >> 20),
            Self::NotUtf8 => write!(out, "the file is not UTF-8"),
        }
    }
}

impl std::error::Error for Unreadable {}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        let shown = root.display();
        let root = root.canonicalize().with_context(|| format!("cannot open {shown}"))?;
        ensure!(root.is_dir(), "{shown} is a file: give the folder of the repository");
        let walk::Listing { files, git_ignored, skipped } = walk::list(&root);
        let searched = vec![OnceLock::new(); files.len()];
        Ok(Self {
            root,
            files,
            git_ignored,
            skipped,
            texts: Mutex::default(),
            searched,
            searched_bytes: AtomicUsize::new(0),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every regular file, sorted, relative to the root and with `/` between folders.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub fn contains(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }

    /// Git-ignored files are listed only where they may define connections. They are never committed.
    pub fn is_git_ignored(&self, path: &str) -> bool {
        self.git_ignored.contains(path)
    }

    /// One message for each folder or file that could not be listed.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// The file for a search through many. Several searches of one scan read it once, while there is room.
    pub fn searchable(&self, path: &str) -> Result<Cow<'_, [u8]>, Unreadable> {
        let slot = self.files.binary_search_by(|file| file.as_str().cmp(path)).ok().map(|index| &self.searched[index]);
        if let Some(kept) = slot.and_then(OnceLock::get) {
            return Ok(kept.into());
        }
        let bytes = self.bytes(path)?;
        let has_room =
            self.searched_bytes.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len() <= MAX_SEARCHED_BYTES;
        Ok(match slot.filter(|_| has_room) {
            Some(slot) => slot.get_or_init(|| bytes).into(),
            None => bytes.into(),
        })
    }

    /// The file as it is now.
    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, Unreadable> {
        let file = fs::File::open(self.root.join(path)).map_err(Unreadable::Io)?;
        let size = file.metadata().map_err(Unreadable::Io)?.len();
        if size > MAX_FILE_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).map_err(Unreadable::Io)?;
        Ok(bytes)
    }

    /// The file as it was when first asked for: the text that edits and previews refer to.
    pub fn text(&self, path: &str) -> Result<Arc<str>, Unreadable> {
        let texts = || self.texts.lock().expect("no panic while the lock is held");
        if let Some(text) = texts().get(path) {
            return Ok(text.clone());
        }
        let text = String::from_utf8(self.bytes(path)?).map_err(|_| Unreadable::NotUtf8)?;
        Ok(texts().entry(path.to_owned()).or_insert(text.into()).clone())
    }
}

/// The last part of a workspace path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folder of a workspace path; empty for the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold `path`, from its own up to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

pub fn join(folder: &str, name: &str) -> String {
    [folder, if folder.is_empty() || name.is_empty() { "" } else { "/" }, name].concat()
}
