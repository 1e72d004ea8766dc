//! Gathers the import statements of files of any kind, wherever they lie: ignored by git, inside a zip, too large to
//! parse, or committed and not in the working tree. A sweep of everything has its own walk, and shares no
//! filter with the rules.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::ops::Range;
use std::path::Path;

use git2::{ObjectType, Repository, Tree, TreeEntry};
use memchr::{memchr_iter, memmem, memrchr_iter};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::kind::holds_airflow_logs;
use super::{FileKind, MAX_FILE_BYTES, Workspace, file_name, folder_of, folders_above, join};

/// Environments, logs, and what tools keep for themselves.
const NEVER_RUN: [&str; 13] = [
    ".git",
    "__pycache__",
    "node_modules",
    "site-packages",
    "dist-packages",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".ruff_cache",
    ".pytest_cache",
    ".terraform",
    ".idea",
    ".history",
    ".tox",
];
const IMPORTED_FROM: [&str; 3] = ["dags", "plugins", "include"];
const NOT_FETCHED: &str = "is committed, but was not fetched into this partial clone";
const CHUNK_BYTES: u64 = 32 << 10;
/// How far a statement is followed on each side of its `import`.
const REACH: usize = 400;
/// A member of a zip may unpack to any size.
const MAX_MEMBER_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// What no rule parses, less data and the ignored folders that Airflow does not import from.
    Unparsed,
    Everything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    OnDisk,
    InZip(String),
    /// In the latest commit, and not in the working tree.
    Absent,
}

#[derive(Clone, Debug)]
pub struct Swept {
    pub path: String,
    pub whereabouts: Whereabouts,
    /// Each statement with its line; or why the file, which may hold code, was not read.
    pub imports: Result<Vec<(usize, String)>, &'static str>,
}

struct Sweep<'w> {
    workspace: &'w Workspace,
    scope: Scope,
    word: &'w str,
    listed_folders: FxHashSet<&'w str>,
}

impl Workspace {
    /// The statements that have `word` in them, sorted by path.
    pub fn sweep(&self, scope: Scope, word: &str) -> Vec<Swept> {
        let one_of_each_folder = self.files.chunk_by(|a, b| folder_of(a) == folder_of(b));
        let listed_folders = one_of_each_folder.flat_map(|files| folders_above(&files[0])).collect();
        let sweep = Sweep { workspace: self, scope, word, listed_folders };
        let on_disk = || if scope == Scope::Everything { sweep.folder("") } else { sweep.unparsed() };
        let (mut found, absent) = rayon::join(on_disk, || sweep.absent().unwrap_or_default());
        found.extend(absent);
        found.retain(|swept| !swept.imports.as_ref().is_ok_and(Vec::is_empty));
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found
    }

    /// The sweep of what no rule parses. Ask once before any parallel work that asks again.
    pub fn unparsed_imports(&self) -> &[Swept] {
        self.unparsed_imports.get_or_init(|| self.sweep(Scope::Unparsed, ""))
    }
}

impl Sweep<'_> {
    fn folder(&self, folder: &str) -> Vec<Swept> {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(self.workspace.root.join(folder)).into_iter().flatten().flatten() {
            let (Ok(kind), Ok(name)) = (entry.file_type(), entry.file_name().into_string()) else { continue };
            if kind.is_file() {
                files.push(join(folder, &name));
            } else if kind.is_dir() {
                folders.push(join(folder, &name));
            }
        }
        if files.iter().any(|path| self.marks_environment(path)) {
            return Vec::new();
        }
        let files = files.iter().map(String::as_str).filter(|path| self.wants(path));
        self.read_all(files.collect(), folders.iter().map(String::as_str))
    }

    /// The workspace's own walk has met these files and folders, so only the folders that it left out are listed here.
    fn unparsed(&self) -> Vec<Swept> {
        let Workspace { files, left_out, .. } = self.workspace;
        let files = files.iter().filter(|path| !FileKind::is_python(path)).chain(&left_out.files).map(String::as_str);
        let environments: Vec<_> = files.clone().filter(|path| self.marks_environment(path)).map(folder_of).collect();
        let is_open = |folder: &str| {
            folder.is_empty()
                || self.enters(folder) && !environments.contains(&folder) && !left_out.folders.contains(folder)
        };
        let is_reached = |path: &&str| folders_above(path).all(is_open);
        let files = files.filter(|path| self.wants(path)).filter(is_reached);
        self.read_all(files.collect(), left_out.folders.iter().map(String::as_str).filter(is_reached))
    }

    /// Some teams make an environment of the project's own folder.
    fn marks_environment(&self, path: &str) -> bool {
        path.strip_suffix("/pyvenv.cfg").is_some_and(|folder| !self.workspace.root.join(folder).join("dags").is_dir())
    }

    fn read_all<'p>(&self, files: Vec<&str>, folders: impl Iterator<Item = &'p str>) -> Vec<Swept> {
        let folders: Vec<_> = folders.filter(|path| self.enters(path)).collect();
        let on_disk = |path: &str| {
            let kind = FileKind::of(path);
            // Other readers search these too, and one reading serves all.
            let is_shared = FileKind::may_run(path) || kind == FileKind::Env;
            if is_shared && let Some(Ok(bytes)) = self.workspace.file(path).map(|file| file.searchable()) {
                return Some(read(path, Cursor::new(bytes), Whereabouts::OnDisk, self.word));
            }
            let file = File::open(self.workspace.root.join(path)).ok()?;
            let is_bulk = kind == FileKind::Data && file.metadata().ok()?.len() > MAX_FILE_BYTES;
            (!is_bulk).then(|| read(path, file, Whereabouts::OnDisk, self.word))
        };
        let below = folders.par_iter().flat_map_iter(|path| self.folder(path));
        files.into_par_iter().filter_map(on_disk).flatten_iter().chain(below).collect()
    }

    fn enters(&self, folder: &str) -> bool {
        let (name, is_listed) = (file_name(folder), self.listed_folders.contains(folder));
        let is_imported_from = || folder.split('/').any(|part| IMPORTED_FROM.contains(&part));
        let is_logs = name == "logs" && !is_listed;
        !is_never_run(folder) && !is_logs && (is_listed || self.scope == Scope::Everything || is_imported_from())
    }

    fn wants(&self, path: &str) -> bool {
        match (FileKind::of(path), self.scope) {
            (FileKind::Document | FileKind::Log, _) => false,
            (_, Scope::Everything) => true,
            (FileKind::Data | FileKind::Sql, Scope::Unparsed) => false,
            (_, Scope::Unparsed) => !FileKind::is_python(path) || !self.workspace.contains(path),
        }
    }

    /// The latest commit is asked and not the index, which may be sparse or have a deletion staged.
    fn absent(&self) -> Option<Vec<Swept>> {
        let root = &self.workspace.root;
        let repository = Repository::discover(root).ok()?;
        let below_top = root.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?;
        let mut tree = repository.head().ok()?.peel_to_tree().ok()?;
        if below_top != Path::new("") {
            tree = repository.find_tree(tree.get_path(below_top).ok()?.id()).ok()?;
        }
        Some(self.absent_in(&repository, &tree, ""))
    }

    fn absent_in(&self, repository: &Repository, tree: &Tree, folder: &str) -> Vec<Swept> {
        let in_entry = |entry: TreeEntry| {
            let path = join(folder, &String::from_utf8_lossy(entry.name_bytes()));
            let unread = |why| vec![Swept { path: path.clone(), whereabouts: Whereabouts::Absent, imports: Err(why) }];
            match entry.kind() {
                Some(ObjectType::Tree) if !is_never_run(&path) => repository
                    .find_tree(entry.id())
                    .map_or_else(|_| unread(NOT_FETCHED), |tree| self.absent_in(repository, &tree, &path)),
                Some(ObjectType::Commit) if !self.listed_folders.contains(&*path) => {
                    unread("is a submodule that is not checked out")
                }
                Some(ObjectType::Blob) if !self.workspace.contains(&path) && self.is_absent_code(&path) => {
                    match repository.find_blob(entry.id()) {
                        Ok(blob) => read(&path, Cursor::new(blob.content()), Whereabouts::Absent, self.word),
                        Err(_) if FileKind::is_python(&path) || FileKind::may_run(&path) => unread(NOT_FETCHED),
                        Err(_) => Vec::new(),
                    }
                }
                _ => Vec::new(),
            }
        };
        tree.iter().flat_map(in_entry).collect()
    }

    fn is_absent_code(&self, path: &str) -> bool {
        let is_missing = |error: std::io::Error| error.kind() != std::io::ErrorKind::PermissionDenied;
        self.wants(path) && self.workspace.root.join(path).symlink_metadata().is_err_and(is_missing)
    }
}

fn is_never_run(folder: &str) -> bool {
    NEVER_RUN.contains(&file_name(folder)) || holds_airflow_logs(folder)
}

fn read(path: &str, file: impl Read + Seek, whereabouts: Whereabouts, word: &str) -> Vec<Swept> {
    let mut file = BufReader::new(file);
    if !file.fill_buf().is_ok_and(|opening| opening.starts_with(b"PK\x03\x04")) {
        let imports = Some(imports_in(file, word)).filter(|imports| !imports.is_empty());
        return Vec::from_iter(imports.map(|imports| Swept {
            path: path.to_owned(),
            whereabouts,
            imports: Ok(imports),
        }));
    }
    // Airflow passes over a zip that is broken.
    let Ok(mut zip) = zip::ZipArchive::new(file) else { return Vec::new() };
    let (members, member) = (0..zip.len(), |index: usize| {
        let name = zip.name_for_index(index)?.ok()?.into_owned();
        let imports = match (FileKind::of(&name), zip.by_index(index)) {
            (FileKind::Document | FileKind::Log | FileKind::Data, _) => return None,
            (_, Ok(contents)) => Ok(imports_in(contents.take(MAX_MEMBER_BYTES), word)),
            (FileKind::Python, Err(_)) => Err("is a zip with Python that cannot be unpacked"),
            (_, Err(_)) => return None,
        };
        Some(Swept { path: path.to_owned(), whereabouts: Whereabouts::InZip(name), imports })
    });
    members.filter_map(member).collect()
}

/// The statements around each `import` that have `word` in them, with their lines. Comments are left out, and so is a
/// file that is not text.
pub fn imports_in(mut source: impl Read, word: &str) -> Vec<(usize, String)> {
    let (mut found, mut bytes) = (Vec::new(), Vec::with_capacity(CHUNK_BYTES as usize + 2 * REACH));
    // The bytes before `done` are kept only as the start of a statement. `line` is the line at `done`.
    let (mut done, mut line, mut is_utf_16) = (0, 1, None);
    loop {
        let is_last =
            !source.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes).is_ok_and(|new| new as u64 == CHUNK_BYTES);
        if *is_utf_16.get_or_insert_with(|| bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff")) {
            bytes.retain(|&byte| byte != 0);
        } else if done == 0 && bytes[..bytes.len().min(REACH)].contains(&0) {
            return found;
        }
        let (from, end) = (done, if is_last { bytes.len() } else { bytes.len().saturating_sub(REACH).max(done) });
        let searched = memmem::find(&bytes, word.as_bytes()).map_or(&[][..], |_| &bytes[from..]);
        for at in memmem::find_iter(searched, "import").map(|at| from + at).take_while(|&at| at < end) {
            line += memchr_iter(b'\n', &bytes[done..at]).count();
            done = at;
            found.extend(statement_at(&bytes, at).filter(|it| it.contains(word)).map(|statement| (line, statement)));
        }
        if is_last {
            return found;
        }
        line += memchr_iter(b'\n', &bytes[done..end]).count();
        done = end.min(REACH);
        bytes.drain(..end - done);
    }
}

/// On one line. In a notebook or another file's string, a line ends in the two characters `\n`.
fn statement_at(bytes: &[u8], at: usize) -> Option<String> {
    if !matches!(bytes.get(at + "import".len()), Some(b' ' | b'\t' | b'(' | b'*' | b'\\')) {
        return None;
    }
    let text = |part: &[u8]| {
        String::from_utf8_lossy(part).replace("\\n", "\n").replace("\\t", " ").replace('\r', "").replace("\\\n", " ")
    };
    let extent = extent_around(bytes, at);
    let (before, after) = (text(&bytes[extent.start..at]), text(&bytes[at..extent.end]));
    let before = before.rsplit('\n').next()?;
    let line = after.lines().next()?;
    let after = if line.contains('(') { after.split(')').next()? } else { line };
    let is_comment = before.trim_start_matches([' ', '\t', '"', '\u{feff}']).starts_with('#') || before.contains(" # ");
    (!is_comment).then(|| format!("{}{}", before.trim_start(), after.replace('\n', " ")))
}

/// The lines that the statement at `at` may lie on: those that a backslash or an open bracket joins to its own.
fn extent_around(bytes: &[u8], at: usize) -> Range<usize> {
    let (first, last) = (at.saturating_sub(REACH), bytes.len().min(at + REACH));
    let ends_statement = |&newline: &usize| bytes[..newline].iter().rfind(|&&byte| byte != b'\r') != Some(&b'\\');
    let start = memrchr_iter(b'\n', &bytes[first..at]).map(|it| first + it).find(ends_statement).unwrap_or(first);
    let end = memchr_iter(b'\n', &bytes[at..last]).map(|it| at + it).find(ends_statement).unwrap_or(last);
    start..if bytes[at..end].contains(&b'(') { last } else { end }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..Default::default() })]

        #[test]
        fn a_statement_is_found_once_wherever_a_chunk_ends(shift in 0..30_usize, is_at_reach: bool) {
            let lines = CHUNK_BYTES as usize - shift - if is_at_reach { REACH } else { 0 };
            let text = format!("{}from a import b\n# import c\n{}", "\n".repeat(lines), "\n".repeat(2 * REACH));
            prop_assert_eq!(imports_in(text.as_bytes(), "a import b"), [(lines + 1, "from a import b".to_owned())]);
        }
    }
}
