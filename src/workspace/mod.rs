//! The user's files: listed once, read on demand, and written all or not at all.
//!
//! Read a file with `text` to parse or edit it, with `searchable` to look for something in it, and with `on_disk` to
//! learn whether it has changed.

mod encoding;
mod gitignore;
mod kind;
mod parsed_yaml;
mod paths;
mod sweep;
mod unlisted;
mod walk;
mod words;
mod write;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::{fmt, fs, io};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use encoding::{Encoding, decode};
pub use kind::FileKind;
pub use paths::{file_name, folder_of, folders_above, is_inside, join};
pub use sweep::{Scope, Swept, Whereabouts, imports_in};
pub use words::{Word, Words};
pub use write::FileChange;

/// The largest file that is read. The largest DAG file we know of is under 1 MB.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// How much of what is searched stays in memory for the next search.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

/// A larger file, such as a notebook, is read again faster than new memory is found for it.
const MAX_KEPT_FILE_BYTES: usize = 64 << 10;

pub struct Workspace {
    root: PathBuf,
    files: Vec<String>,
    git_ignored: FxHashSet<String>,
    gaps: unlisted::Gaps,
    left_out: walk::LeftOut,
    texts: Mutex<FxHashMap<String, Arc<str>>>,
    /// By position in `files`.
    known: Vec<FileMemory>,
    searched_bytes: AtomicUsize,
    unparsed_imports: OnceLock<Vec<Swept>>,
    has_filters: bool,
}

#[derive(Clone, Default)]
struct FileMemory {
    words: OnceLock<Words>,
    /// Whether it names the plugin or the bridge. A file that is too large to keep is not read again to say no.
    names_either: OnceLock<bool>,
    bytes: OnceLock<Box<[u8]>>,
    yaml: OnceLock<Box<parsed_yaml::YamlDocuments>>,
}

/// One of the listed files.
#[derive(Clone, Copy)]
pub struct File<'w> {
    pub path: &'w str,
    workspace: &'w Workspace,
    known: &'w FileMemory,
}

#[derive(Debug)]
pub enum Unreadable {
    Io(io::Error),
    NotRegular,
    TooLarge,
    NotUtf8,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => write!(out, "the file cannot be read: {error}"),
            Self::NotRegular => write!(out, "it is not a regular file"),
            Self::TooLarge => write!(out, "the file is over the limit of {} MB", MAX_FILE_BYTES >> 20),
            Self::NotUtf8 => write!(out, "the file is not UTF-8, nor valid in an encoding that it states"),
        }
    }
}

impl std::error::Error for Unreadable {}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        let shown = root.display();
        let root = root.canonicalize().with_context(|| format!("cannot open {shown}"))?;
        ensure!(root.is_dir(), "{shown} is a file: give the folder of the repository");
        let walk::FileList { files, git_ignored, gaps, left_out } = walk::list(&root);
        let (known, texts, searched_bytes) = (vec![FileMemory::default(); files.len()], Mutex::default(), 0.into());
        let unparsed_imports = OnceLock::new();
        Ok(Self {
            root,
            files,
            git_ignored,
            gaps,
            left_out,
            texts,
            known,
            searched_bytes,
            unparsed_imports,
            has_filters: true,
        })
    }

    /// One in which every reader parses every file of its kind. A scan of it is slower, and must find the same.
    pub fn without_filters(self) -> Self {
        Self { has_filters: false, ..self }
    }

    /// Every search for words that spares a file its parse goes through this.
    pub fn lets_through(&self, filter: impl FnOnce() -> bool) -> bool {
        !self.has_filters || filter()
    }

    /// Of the files that have been searched for their words, those that hold this one.
    pub fn known_to_hold(&self, word: Word) -> impl Iterator<Item = &str> {
        let holds = move |known: &FileMemory| known.words.get().is_some_and(|words| words.has(word));
        self.files.iter().zip(&self.known).filter(move |(_, known)| holds(known)).map(|(path, _)| path.as_str())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every regular file, sorted, relative to the root and with `/` between folders.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// The same files, for a search on all cores.
    pub fn each_file(&self) -> impl IndexedParallelIterator<Item = File<'_>> {
        self.files.par_iter().zip(&self.known).map(|(path, known)| File { path, workspace: self, known })
    }

    pub fn file(&self, path: &str) -> Option<File<'_>> {
        let index = self.files.binary_search_by(|file| file.as_str().cmp(path)).ok()?;
        Some(File { path: &self.files[index], workspace: self, known: &self.known[index] })
    }

    pub fn contains(&self, path: &str) -> bool {
        self.file(path).is_some()
    }

    /// Git-ignored files are listed only where they may define connections. They are never committed.
    pub fn is_git_ignored(&self, path: &str) -> bool {
        self.git_ignored.contains(path)
    }

    /// One message for each folder or file that could not be listed.
    pub fn skipped(&self) -> &[String] {
        &self.gaps.notices
    }

    /// Files and folders that may well hold code on the plugin and are not listed, each with the reason.
    pub fn out_of_reach(&self) -> &[(String, String)] {
        &self.gaps.code
    }

    /// The bytes of a file, to look for something in. They need not be UTF-8, and are read once while there is room.
    pub fn searchable(&self, path: &str) -> Result<Cow<'_, [u8]>, Unreadable> {
        self.file(path).map_or_else(|| self.on_disk(path).map(Cow::Owned), File::searchable)
    }

    /// The file as it is now, whatever was read before, turned into UTF-8 if it states another encoding.
    pub fn on_disk(&self, path: &str) -> Result<Vec<u8>, Unreadable> {
        let bytes = read(&self.root.join(path))?;
        let other = Some(Encoding::of(path, &bytes)).filter(|encoding| *encoding != Encoding::UTF_8);
        let decoded = other.and_then(|encoding| Some(encoding.decode(&bytes)?.into_owned()));
        Ok(decoded.map_or(bytes, String::into_bytes))
    }

    /// The encoding in which `change` is written: that of the file, or for a new one, that which its text states.
    pub fn encoding(&self, change: &FileChange) -> Encoding {
        let on_disk = read(&self.root.join(&change.path));
        Encoding::of(&change.path, on_disk.as_deref().unwrap_or(change.text().as_bytes()))
    }

    /// The file as it was when first asked for: the text that edits and previews refer to.
    pub fn text(&self, path: &str) -> Result<Arc<str>, Unreadable> {
        let kept = self.texts().get(path).cloned();
        kept.map_or_else(|| self.keep_text(path, &self.searchable(path)?), Ok)
    }

    fn keep_text(&self, path: &str, bytes: &[u8]) -> Result<Arc<str>, Unreadable> {
        let text = str::from_utf8(bytes).map_err(|_| Unreadable::NotUtf8)?.into();
        Ok(self.texts().entry(path.to_owned()).or_insert(text).clone())
    }

    fn texts(&self) -> MutexGuard<'_, FxHashMap<String, Arc<str>>> {
        self.texts.lock().expect("no panic while the lock is held")
    }
}

impl<'w> File<'w> {
    /// The telling words that it holds; none if it cannot be read.
    pub fn words(self) -> Words {
        let read = || Some(self.learn_words(&self.workspace.on_disk(self.path).ok()?));
        self.known.words.get().copied().or_else(read).unwrap_or_default()
    }

    /// Whether it holds one word. In a file that is not Python, no other is wanted, and one is quicker to find.
    pub fn holds(self, word: Word) -> bool {
        let is_ruled_out = matches!(word, Word::Plugin | Word::Bridge) && self.known.names_either.get() == Some(&false);
        let search = || !is_ruled_out && self.searchable().is_ok_and(|bytes| word.is_in(&bytes));
        self.known.words.get().map_or_else(search, |words| words.has(word))
    }

    /// As `words`, for a caller that has read the file already.
    pub fn learn_words(self, bytes: &[u8]) -> Words {
        let words = *self.known.words.get_or_init(|| Words::of(bytes));
        if words.has(Word::Plugin) {
            // It is sure to be parsed. If it is not UTF-8, `text` will say so.
            self.workspace.keep_text(self.path, bytes).ok();
        }
        if words.has_any(&[Word::XcomPull, Word::Engine]) {
            // It is sure to be searched again.
            self.keep_bytes(bytes);
        }
        words
    }

    fn searchable(self) -> Result<Cow<'w, [u8]>, Unreadable> {
        if let Some(kept) = self.known.bytes.get() {
            return Ok(Cow::Borrowed(kept));
        }
        let bytes = self.workspace.on_disk(self.path)?;
        if let Some(kept) = self.keep_bytes(&bytes) {
            return Ok(Cow::Borrowed(kept));
        }
        self.known.names_either.get_or_init(|| Word::Plugin.is_in(&bytes) || Word::Bridge.is_in(&bytes));
        Ok(Cow::Owned(bytes))
    }

    /// `None` if there is no room for them.
    fn keep_bytes(self, bytes: &[u8]) -> Option<&'w [u8]> {
        let held = || self.workspace.searched_bytes.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len();
        let has_room = bytes.len() <= MAX_KEPT_FILE_BYTES && held() <= MAX_SEARCHED_BYTES;
        has_room.then(|| &**self.known.bytes.get_or_init(|| bytes.into()))
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let mut options = fs::OpenOptions::new();
    // Opening a FIFO would wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path).map_err(Unreadable::Io)?;
    let metadata = file.metadata().map_err(Unreadable::Io)?;
    if !metadata.is_file() {
        return Err(Unreadable::NotRegular);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(Unreadable::Io)?;
    Ok(bytes)
}
