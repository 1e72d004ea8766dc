//! The helper module: the part of `assets/helper` that a repository needs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;

use crate::python::{Field, Import, Kind, Module, NewImport, Node, import_splices, reachable};
use crate::splice::{self, Splice};
use crate::workspace::{file_name, join};

pub const MODULE: &str = "clickhouse_calls";

static SOURCE: LazyLock<Module> =
    LazyLock::new(|| Module::parse(MODULE, include_str!("../../assets/helper/clickhouse_calls.py").into()));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    RunSql,
    FirstRow,
    IterRows,
    QueryFrame,
    ReadFrame,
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
            Self::ReadFrame => "read_frame",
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

/// Whether `module` has a function of this name that is not ours.
pub fn is_shadowed(module: &Module, function: Function) -> bool {
    let first_parameter = |module: &Module| {
        let definition = module.root().declared(function.name()).pop()?.parent();
        Some(definition.parameters().first().map(|first| first.name.text().to_owned()))
    };
    first_parameter(module).is_some_and(|theirs| Some(theirs) != first_parameter(&SOURCE))
}

/// The text of the module with these functions: a new file, or `existing` with what it lacks.
pub fn render(existing: Option<&Module>, functions: &BTreeSet<&str>) -> Result<String> {
    let root = SOURCE.root();
    let is_missing = |binding: &Node| existing.is_none_or(|module| module.root().declared(binding.text()).is_empty());
    let globals = |binding: &Node<'static>| {
        let function = Some(binding.parent()).filter(|definition| definition.is(Kind::Function));
        let names = function.into_iter().flat_map(Node::and_descendants).filter(|node| node.is(Kind::Identifier));
        names.flat_map(Node::bindings).filter(|used| used.scope() == root && is_missing(used)).collect::<Vec<_>>()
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
