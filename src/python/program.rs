//! The Python files of a repository: each is searched once, and parsed only when something leads to it.

use std::borrow::Cow;
use std::sync::OnceLock;

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Node;
use super::dynamic_imports::{self, DynamicRead};
use super::import_index::each_import;
use super::syntax::Module;
use crate::workspace::{self, FileKind, Unreadable, Word, Words, Workspace, file_name, folder_of, folders_above, join};

/// Beside the folders above a file, Airflow and Astro put these on the import path.
const IMPORT_ROOTS: [&str; 4] = ["", "dags", "plugins", "include"];
/// Never looked for in the repository, even where a copy or a folder of that name exists.
const INSTALLED: [&str; 3] = ["airflow", "airflow_clickhouse_plugin", "clickhouse_driver"];

const FEW_NAMESAKES: usize = 32;

pub struct Program<'w> {
    pub workspace: &'w Workspace,
    files: Vec<PythonFile<'w>>,
    by_path: FxHashMap<&'w str, usize>,
    /// By path without `.py`. A package hides a module of its name.
    by_module: FxHashMap<&'w str, usize>,
    by_stem: FxHashMap<&'w [u8], Stem>,
    unreadable: Vec<(&'w str, Unreadable)>,
    dynamic_reads: OnceLock<Vec<DynamicRead>>,
}

struct PythonFile<'w> {
    path: &'w str,
    words: Words,
    size: usize,
    /// The dotted names that it imports and that may be modules of the repository.
    imports: Vec<String>,
    module: OnceLock<Option<Box<Module>>>,
}

/// The modules whose dotted name ends in one word, and the imports that may mean one of them.
#[derive(Default)]
struct Stem {
    files: Vec<usize>,
    /// By file, and by position among its imports.
    imports: Vec<(usize, usize)>,
    importers: OnceLock<FxHashMap<usize, Vec<usize>>>,
}

impl<'w> Program<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        let sources: Vec<_> = workspace.each_file().filter(|file| FileKind::is_python(file.path)).collect();
        let mut by_stem = FxHashMap::<_, Stem>::with_capacity_and_hasher(sources.len(), Default::default());
        for (index, source) in sources.iter().enumerate() {
            by_stem.entry(file_name(module_path(source.path)).as_bytes()).or_default().files.push(index);
        }
        let search = |source: &workspace::File| {
            let bytes = workspace.on_disk(source.path)?;
            Ok((source.learn_words(&bytes), bytes.len(), local_imports(source.path, &bytes, &by_stem)))
        };
        let paths = || sources.iter().map(|source| source.path);
        let (searched, (by_path, by_module)): (Vec<_>, _) = rayon::join(
            || sources.par_iter().map(search).collect(),
            || (paths().zip(0..).collect(), paths().map(module_path).zip(0..).collect()),
        );
        let (mut files, mut unreadable) = (Vec::with_capacity(sources.len()), Vec::new());
        for (index, (path, searched)) in paths().zip(searched).enumerate() {
            let (words, size, imports) = searched.map_err(|cause| unreadable.push((path, cause))).unwrap_or_default();
            for (position, (stem, _)) in imports.iter().enumerate() {
                by_stem.entry(stem).or_default().imports.push((index, position));
            }
            let imports = imports.into_iter().map(|(_, dotted)| dotted).collect();
            files.push(PythonFile { path, words, size, imports, module: OnceLock::new() });
        }
        Self { workspace, files, by_path, by_module, by_stem, unreadable, dynamic_reads: OnceLock::new() }
    }

    /// The files whose words pass the test.
    pub fn files_where(&self, test: impl Fn(Words) -> bool) -> Vec<&'w str> {
        self.files.iter().filter(|file| test(file.words)).map(|file| file.path).collect()
    }

    /// The files that could not be searched.
    pub fn unreadable(&self) -> &[(&'w str, Unreadable)] {
        &self.unreadable
    }

    pub fn module(&self, path: &str) -> Option<&Module> {
        self.parsed(*self.by_path.get(path)?)
    }

    fn parsed(&self, index: usize) -> Option<&Module> {
        let PythonFile { path, module, .. } = &self.files[index];
        module.get_or_init(|| Some(Box::new(Module::parse(path, self.workspace.text(path).ok()?)))).as_deref()
    }

    /// Whether the bytes of the file hold the word `name`, or any of `hints`.
    pub fn may_name(&self, path: &str, name: &str, hints: &[&str]) -> bool {
        let is_in_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let spells_it = |source: Cow<[u8]>| {
            let is_whole = |at: usize| !is_in_word(source[..at].last()) && !is_in_word(source.get(at + name.len()));
            memmem::find_iter(&source, name).any(is_whole)
                || hints.iter().any(|word| memmem::find(&source, word.as_bytes()).is_some())
        };
        self.workspace.searchable(path).map_or(true, spells_it)
    }

    /// In bytes.
    pub fn size(&self, path: &str) -> usize {
        self.by_path.get(path).map_or(0, |&index| self.files[index].size)
    }

    pub fn words(&self, path: &str) -> Words {
        self.by_path.get(path).map(|&index| self.files[index].words).unwrap_or_default()
    }

    /// The files of the repository that the one at `path` imports. One may come twice.
    pub fn imported_by<'p>(&'p self, path: &'p str) -> impl Iterator<Item = &'w str> + 'p {
        let names = self.by_path.get(path).into_iter().flat_map(|&index| &self.files[index].imports);
        names.filter_map(move |dotted| self.resolve(path, dotted))
    }

    /// The files of the repository that an import statement in the file at `from`, of any kind, may name.
    pub fn named_by(&self, from: &str, statement: &str) -> Vec<&'w str> {
        let names = local_imports(from, statement.as_bytes(), &self.by_stem);
        names.iter().filter_map(|(_, dotted)| self.resolve(from, dotted)).collect()
    }

    /// The files that can name the module at `path`: by importing it, or a package through which it is an attribute.
    pub fn namers<'p>(&'p self, path: &'p str) -> Vec<&'p str> {
        let through = |file: &&'p str| {
            if *file == path || file_name(file) == "__init__.py" { self.importers(file) } else { Vec::new() }
        };
        super::reachable(path, through).split_off(1)
    }

    /// A call that imports a module, and may take the global `name` from the one at `path`.
    pub fn dynamic_reader(&self, path: &str, name: &str) -> Option<Node<'_>> {
        let reads = self.dynamic_reads.get_or_init(|| {
            let words = [Word::ImportModule, Word::ImportFunction, Word::ImportString];
            let loaders = self.files_where(|its| self.workspace.lets_through(|| its.has_any(&words)));
            loaders.into_iter().filter_map(|path| self.module(path)).flat_map(dynamic_imports::reads).collect()
        });
        let read = reads.iter().find(|read| read.may_take(file_name(module_path(path)), name))?;
        Some(self.module(&read.path)?.node_at(read.offset))
    }

    /// The modules that something has led to so far.
    pub fn reached(&self) -> impl Iterator<Item = &Module> {
        self.files.iter().filter_map(|file| file.module.get()?.as_deref())
    }

    pub fn into_parsed(self) -> impl Iterator<Item = Module> + use<'w> {
        self.files.into_iter().filter_map(|file| Some(*file.module.into_inner()??))
    }

    /// The file that `dotted` names when the file at `from` imports it.
    pub fn resolve(&self, from: &str, dotted: &str) -> Option<&'w str> {
        self.locate(from, dotted).map(|index| self.files[index].path)
    }

    fn locate(&self, from: &str, dotted: &str) -> Option<usize> {
        let name = dotted.trim_start_matches('.');
        // The bridge stands in for the plugin, and like it is known by name and not read.
        if name.rsplit('.').next() == Some(Word::Bridge.spelling()) {
            return None;
        }
        let relative = name.replace('.', "/");
        let mut path = String::with_capacity(from.len() + dotted.len() + 10);
        let mut file_in = |folder: &str, root: &str| {
            path.clear();
            path.extend(
                [folder, root, &relative].into_iter().filter(|part| !part.is_empty()).flat_map(|part| [part, "/"]),
            );
            self.by_module.get(path.trim_end_matches('/')).copied()
        };
        if name.len() < dotted.len() {
            return file_in(folders_above(from).nth(dotted.len() - name.len() - 1)?, "");
        }
        let namesakes = &self.by_stem.get(file_name(&relative).as_bytes())?.files;
        if INSTALLED.contains(&name.split('.').next()?) {
            return None;
        }
        let is_other = |index: &usize| self.files[*index].path != from;
        // An installed module often shares only its last word with one of ours.
        let ends_so = |index: &usize| module_path(self.files[*index].path).ends_with(&relative);
        if namesakes.len() < FEW_NAMESAKES && !namesakes.iter().any(ends_so) {
            return self.only_namesake(&relative, namesakes.iter().copied().filter(is_other));
        }
        // Airflow puts the DAGs folder on the path, and not the folder of the file itself.
        let edits_path = self.by_path.get(from).is_some_and(|&index| self.files[index].words.has(Word::SysPath));
        let dags_folder = folders_above(from).filter(|folder| file_name(folder) == "dags").last().unwrap_or("");
        let near = folders_above(from).flat_map(|folder| IMPORT_ROOTS.into_iter().map(move |root| (folder, root)));
        let mut roots = (!edits_path).then_some((dags_folder, "")).into_iter().chain(near);
        roots
            .find_map(|(folder, root)| file_in(folder, root).filter(is_other))
            .or_else(|| self.only_namesake(&relative, namesakes.iter().copied().filter(is_other)))
    }

    /// Where `sys.path` is set somewhere else, the one module that the name can mean.
    fn only_namesake(&self, name: &str, namesakes: impl Iterator<Item = usize>) -> Option<usize> {
        let is_package = |folder: &str| self.by_path.contains_key(join(folder, "__init__.py").as_str());
        let is_named = |index: &usize| {
            let path = module_path(self.files[*index].path);
            let is_below_a_root =
                path.strip_suffix(name).and_then(|root| root.strip_suffix('/')).is_some_and(|root| !is_package(root));
            // The repository is itself in a folder on the path, as under git-sync.
            let outer = name.strip_suffix(path).and_then(|outer| outer.strip_suffix('/'));
            is_below_a_root
                || outer.is_some_and(|outer| {
                    path.contains('/')
                        || matches!(outer, "dags" | "repo" | "plugins")
                        || self.workspace.root().ends_with(outer)
                })
        };
        let mut named = namesakes.filter(is_named);
        named.next().filter(|_| named.next().is_none())
    }

    /// The paths of the files that import the module at `path`.
    pub fn importers(&self, path: &str) -> Vec<&'w str> {
        let Some(stem) = self.by_stem.get(file_name(module_path(path)).as_bytes()) else { return Vec::new() };
        let importers = stem.importers.get_or_init(|| {
            let mut importers: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (importer, position) in &stem.imports {
                let PythonFile { path, imports, .. } = &self.files[*importer];
                if let Some(imported) = self.locate(path, &imports[*position]) {
                    importers.entry(imported).or_default().push(*importer);
                }
            }
            importers.values_mut().for_each(Vec::dedup);
            importers
        });
        let found = self.by_path.get(path).and_then(|index| importers.get(index));
        found.into_iter().flatten().map(|&index| self.files[index].path).collect()
    }
}

/// `a/b.py` and `a/b/__init__.py` are both `a/b`.
fn module_path(path: &str) -> &str {
    if file_name(path) == "__init__.py" { folder_of(path) } else { path.strip_suffix(".py").unwrap_or(path) }
}

/// The imports of a file that may name a module of the repository, each with the last word of its name.
fn local_imports<'w>(path: &str, source: &[u8], stems: &FxHashMap<&'w [u8], Stem>) -> Vec<(&'w [u8], String)> {
    let mut imports = Vec::new();
    each_import(source, |package, name| {
        if name.is_empty() {
            return;
        }
        let stem = match name.rsplit(|&byte| byte == b'.').next() {
            Some([]) | None => file_name(folders_above(path).nth(name.len() - 1).unwrap_or("")).as_bytes(),
            Some(last) => last,
        };
        if let Some((&stem, _)) = stems.get_key_value(stem) {
            let dot: &[u8] = if package.is_empty() || package.ends_with(b".") { b"" } else { b"." };
            imports.push((stem, String::from_utf8_lossy(&[package, dot, name].concat()).into_owned()));
        }
    });
    imports
}
