//! The helper module: where it goes, and the part of `assets/helper` that a repository needs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;

use super::context::{Repository, Word};
use crate::python::{Field, Import, Kind, Module, NewImport, Node, import_splices, reachable};
use crate::splice::{self, Splice};
use crate::workspace::{file_name, folder_of, folders_above, join};

pub const MODULE: &str = "clickhouse_calls";

static SOURCE: LazyLock<Module> =
    LazyLock::new(|| Module::parse(MODULE, include_str!("../../assets/helper/clickhouse_calls.py").into()));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    RunSql,
    FirstRow,
    IterRows,
    QueryFrame,
    InsertRows,
    InsertFrame,
    RunOrInsert,
    ExternalTables,
    SqlTask,
    RowsCheck,
    PlainRows,
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Self::RunSql => "run_sql",
            Self::FirstRow => "first_row",
            Self::IterRows => "iter_rows",
            Self::QueryFrame => "query_frame",
            Self::InsertRows => "insert_rows",
            Self::InsertFrame => "insert_frame",
            Self::RunOrInsert => "run_or_insert",
            Self::ExternalTables => "external_tables",
            Self::SqlTask => "sql_task",
            Self::RowsCheck => "rows_check",
            Self::PlainRows => "plain_rows",
        }
    }
}

pub fn path_in(folder: &str) -> String {
    join(folder, &format!("{MODULE}.py"))
}

pub fn is_module(path: &str) -> bool {
    file_name(path).strip_suffix(".py") == Some(MODULE)
}

/// The folders that are known to be on Airflow's import path.
pub struct Home {
    /// From `clickshift.toml`, or where the module already is.
    settled: Option<String>,
    /// `plugins` folders with code that uses the plugin. Airflow's web server imports from these alone.
    plugins: BTreeSet<String>,
    /// Folders named `dags`, or with an `.airflowignore`.
    dags: BTreeSet<String>,
    root_is_on_path: bool,
}

impl Home {
    pub fn find(repository: &Repository) -> Self {
        let (workspace, program) = (repository.program.workspace, repository.program);
        let named =
            |path: &str, name: &str| folders_above(path).find(|folder| file_name(folder) == name).map(str::to_owned);
        let users: Vec<_> = repository
            .files_with(&[Word::Plugin])
            .into_iter()
            .filter(|path| !super::plugin::is_vendored(path))
            .collect();
        let python = || workspace.files().iter().filter(|path| path.ends_with(".py"));
        let dags: BTreeSet<_> = python().filter_map(|path| named(path, "dags")).collect();
        let existing =
            python().filter(|path| is_module(path)).map(|path| folder_of(path).to_owned()).collect::<Vec<_>>();
        let configured = repository
            .options
            .dags_folder
            .as_deref()
            .map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
        let settled = configured
            .map(|folder| if folder == "." { "" } else { folder }.to_owned())
            .or_else(|| existing.first().filter(|_| existing.len() == 1).cloned());
        // Imports that start at the top show that it is the DAGs folder. DAG files at the top do not, in a
        // repository: that may be cloned into a folder below it.
        let is_clone = workspace.root().join(".git").exists();
        let imports_from_root = |path: &&str| {
            let mut imports = program.module(path).into_iter().flat_map(Module::imports);
            imports.any(|import| {
                program
                    .resolve(path, &import.module)
                    .is_some_and(|found| found.starts_with(&import.module.replace('.', "/")))
            })
        };
        let root_is_on_path = workspace.root().ends_with("dags")
            || workspace.contains(".airflowignore")
            || dags.is_empty() && users.iter().any(|path| !is_clone && !path.contains('/') || imports_from_root(path));
        Self {
            settled,
            plugins: users.iter().filter_map(|path| named(path, "plugins")).collect(),
            dags,
            root_is_on_path,
        }
    }

    /// The folder for the module that the file at `path` will import, and whether that is a guess.
    pub fn folder_for(&self, path: &str) -> (&str, bool) {
        if let Some(folder) = &self.settled {
            return (folder, false);
        }
        let beside =
            |folder: &str| self.plugins.get(&join(folder, "plugins")).or_else(|| self.dags.get(&join(folder, "dags")));
        match folders_above(path).find_map(beside) {
            Some(folder) if !self.root_is_on_path || !folder.contains('/') => {
                let is_near = ["dags", "plugins", "include"]
                    .iter()
                    .any(|name| path.starts_with(&join(folder_of(folder), &format!("{name}/"))));
                (folder, !is_near)
            }
            _ => ("", !self.root_is_on_path),
        }
    }
}

/// The text of the module with these functions: a new file, or `existing` with what it lacks.
pub fn render(existing: Option<&Module>, functions: &BTreeSet<&str>) -> Result<String> {
    let root = SOURCE.root();
    let is_missing = |binding: &Node| existing.is_none_or(|module| module.root().declared(binding.text()).is_empty());
    let globals = |binding: &Node<'static>| {
        let body = binding
            .parent()
            .and_descendants()
            .filter(|node| node.is(Kind::Identifier) && binding.parent().is(Kind::Function));
        body.flat_map(Node::bindings).filter(|used| used.scope() == root && is_missing(used)).collect::<Vec<_>>()
    };
    let asked = functions.iter().flat_map(|name| root.declared(name)).filter(is_missing);
    let needed: Vec<_> = asked.flat_map(|binding| reachable(binding, globals)).collect();
    let is_needed = |definition: &Node| {
        definition.get(Field::Name).is_some_and(|name| definition.is(Kind::Function) && needed.contains(&name))
    };
    let definitions: String =
        root.children().filter(is_needed).map(|definition| format!("\n\n{}\n", definition.text())).collect();
    let (used, unused): (Vec<_>, Vec<_>) = SOURCE
        .imports()
        .filter(|import| import.binding.scope() == root)
        .partition(|import| needed.contains(&import.binding));

    let Some(module) = existing else {
        let header_end =
            root.children().filter(|statement| statement.is(Kind::ImportFrom)).last().map_or(0, |last| last.end() + 1);
        return Ok(splice::apply(&SOURCE.text[..header_end], &import_splices(&SOURCE, &[], &unused))? + &definitions);
    };
    let added: Vec<_> = used
        .iter()
        .map(|Import { module, name, .. }| NewImport { module, name: name.unwrap_or_default(), beside: None })
        .collect();
    let mut splices = import_splices(module, &added, &[]);
    splices.push(Splice::insert(module.text.len(), definitions.replace('\n', splice::newline(&module.text))));
    splice::apply(&module.text, &splices)
}
