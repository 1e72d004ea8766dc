//! What the repository's own imports show of Airflow's import path. Airflow never adds a DAG's own folder to it.

use super::packages::Packages;
use crate::python::{Import, Program};
use crate::workspace::Word;

/// A repository spells its imports one way, so a few files are enough to read.
const MAX_FILES: usize = 32;

/// For each of `folders` that the files at `paths` import from: the package that they take it for.
pub fn packages<'a>(
    program: &Program<'a>,
    paths: impl Iterator<Item = &'a str>,
    folders: impl Iterator<Item = &'a String>,
) -> Packages {
    let mut imports = Vec::new();
    for path in paths.filter(|path| may_be_witness(program, path)).take(MAX_FILES) {
        let text = program.workspace.text(path).unwrap_or_default();
        let modules = text
            .lines()
            .filter_map(|line| line.strip_prefix("from ").or(line.strip_prefix("import "))?.split(' ').next());
        let absolute = modules.filter(|dotted| !dotted.starts_with('.'));
        imports.extend(
            absolute.filter_map(|dotted| Some((dotted.to_owned(), dotted_path(program.resolve(path, dotted)?)))),
        );
    }
    let package_of = |folder: &String| {
        let prefix = if folder.is_empty() { String::new() } else { folder.replace('/', ".") + "." };
        let spellings = imports.iter().filter_map(|(dotted, file)| package_before(dotted, file.strip_prefix(&prefix)?));
        Some((folder.clone(), spellings.min()?.to_owned()))
    };
    folders.filter_map(package_of).collect()
}

/// The folders that the DAGs among `users`, and those that import them, take modules from.
pub fn roots<'a>(program: &'a Program<'a>, users: &[&'a str]) -> Packages {
    let is_dag = |path: &&str| {
        let defines_one = |text: &str| text.contains("DAG(") || text.contains("@dag");
        may_be_witness(program, path) && program.workspace.text(path).is_ok_and(|text| defines_one(&text))
    };
    let paths = users.iter().flat_map(|&path| program.importers(path).into_iter().chain([path]));
    let dags = paths.filter(is_dag).take(MAX_FILES).filter_map(|path| program.module(path));
    let imports =
        dags.flat_map(|module| module.imports().filter(|import| import.statement().parent() == module.root()));
    imports.filter_map(|import| root_shown_by(program, &import)).collect()
}

fn root_shown_by(program: &Program, import: &Import) -> Option<(String, String)> {
    let (from, dotted) = (&import.binding.module.path, Some(&import.module).filter(|it| !it.starts_with('.'))?);
    let path = program.resolve(from, dotted)?;
    // A module of ours may only share its name with the installed one that is meant.
    let has_name = |name| {
        program
            .module(path)
            .is_some_and(|module| module.root().declared(name).iter().any(|&it| Import::binding(it).is_none()))
    };
    let is_submodule = || import.name.is_some() && program.resolve(from, &import.target()).is_some_and(|it| it != path);
    if !(dotted.contains('.') || import.name.is_some_and(has_name) || is_submodule()) {
        return None;
    }
    let file = dotted_path(path);
    match package_before(&file, dotted) {
        Some(folder) => Some((path[..folder.len().saturating_sub(1)].to_owned(), String::new())),
        None => Some((String::new(), package_before(dotted, &file)?.to_owned())),
    }
}

/// Tests run with a path of their own, and so does a file that changes `sys.path`.
fn may_be_witness(program: &Program, path: &str) -> bool {
    let edits_path = || program.words(path).has(Word::SysPath);
    !path.contains("test") && program.imported_by(path).next().is_some() && !edits_path()
}

fn dotted_path(path: &str) -> String {
    path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

/// The `a.b.` of `a.b.module`.
fn package_before<'d>(dotted: &'d str, module: &str) -> Option<&'d str> {
    dotted.strip_suffix(module).filter(|package| package.is_empty() || package.ends_with('.'))
}
