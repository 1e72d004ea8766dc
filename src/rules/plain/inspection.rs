//! Code that looks into tasks, by their class or their private attributes. It would see a plain task differently.

use super::detour::{Plain, detour};
use crate::python::{Field, Module, Node};
use crate::rules::repository::Repository;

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

/// Fails if some file of the repository may look into any task, and so into the one at `task`.
pub fn check_repository<'a>(repository: &Repository, task: Node<'a>) -> Plain<'a, ()> {
    repository.task_inspector().map_or(Ok(()), |inspector| detour(task, inspector.reason()))
}

/// Fails if the module may get at a task without naming it, and look into it.
pub fn check_module(module: &Module) -> Plain<'_, ()> {
    let mut attributes = INSPECTING.iter().flat_map(|name| module.attributes(name));
    match attributes.find(|attribute| attribute.text_of(Field::Object) != "self") {
        Some(found) => detour(
            found,
            format!("code uses `.{}`, and so may depend on the class of a task", found.text_of(Field::Attribute)),
        ),
        None => Ok(()),
    }
}
