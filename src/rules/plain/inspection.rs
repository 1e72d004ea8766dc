//! Code that looks into tasks, by their class or their private attributes. It would see a plain task differently.

use std::sync::LazyLock;

use regex::Regex;

use super::{Plain, detour};
use crate::python::{Field, Module};
use crate::rules::repository::Repository;
use crate::workspace::Word;

/// Attributes that lead from a DAG or a task to tasks that the code did not build itself, or into one.
const INSPECTING: [&str; 18] = [
    "tasks",
    "task_dict",
    "get_task",
    "upstream_list",
    "downstream_list",
    "get_flat_relatives",
    "get_direct_relatives",
    "leaves",
    "roots",
    "task_type",
    "operator_name",
    "_sql",
    "_parameters",
    "_database",
    "_settings",
    "_query_id",
    "_clickhouse_conn_id",
    "_conn_id",
];

static TESTS_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    let by_name = r#"(==|!=| in|with\()\s*[(\[{]*\s*["']ClickHouse(\w*(Operator|Sensor))?["']"#;
    let by_class = r"is(instance|subclass)\([^)]*ClickHouse\w*(Operator|Sensor)";
    Regex::new(&format!("(?-u){by_name}|{by_class}").replace("[^)]", "(?u:[^)])")).expect("the pattern is valid")
});

/// A file that may look into any task of the repository, as a cluster policy or a test over a `DagBag` does.
pub struct TaskInspector(String);

impl TaskInspector {
    pub fn find(repository: &Repository) -> Option<Self> {
        let first = |word, test: &dyn Fn(&str) -> bool| {
            repository.files_with(&[word]).into_iter().find(|path| repository.program.workspace.text_passes(path, test))
        };
        let reads_sql = |text: &str| {
            let is_on_other = |(at, name): (usize, &str)| {
                !text[..at].ends_with("self")
                    && !text[at + name.len()..].starts_with(|it: char| it.is_alphanumeric() || it == '_')
            };
            text.contains("task") && text.match_indices(Word::PrivateSql.spelling()).any(is_on_other)
        };
        let is_policy = |text: &str| {
            text.contains("def task_policy(")
                && ["ClickHouse", "clickhouse", "SQL", "conn_id"].iter().any(|it| text.contains(it))
        };
        let found = first(Word::DottedClass, &|text| TESTS_CLASS.is_match(text));
        found
            .or_else(|| first(Word::PrivateSql, &reads_sql))
            .or_else(|| first(Word::Policy, &is_policy))
            .map(|it| Self(it.to_owned()))
    }

    pub fn reason(&self) -> String {
        format!("{} looks at the class or the private attributes of tasks", self.0)
    }
}

/// Fails if the module may get at a task without naming it, and look into it.
pub fn check(module: &Module) -> Plain<'_, ()> {
    let mut attributes = INSPECTING.iter().flat_map(|name| module.attributes(name));
    match attributes.find(|attribute| attribute.text_of(Field::Object) != "self") {
        Some(found) => detour(found, format!("code reaches tasks through `{}`", found.text_of(Field::Attribute))),
        None => Ok(()),
    }
}
