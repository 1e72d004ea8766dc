//! What the code does with a task once it is built, and who reads its result.

use super::detour::{Plain, detour};
use super::task_call::TaskCall;
use crate::python::{Field, Kind, Usage};
use crate::rules::draft::Draft;
use crate::rules::manual::place;
use crate::sql::is_any_gap;

/// What any operator has, and the plugin's classes did not change.
const COMMON_MEMBERS: [&str; 12] = [
    "task_id",
    "set_upstream",
    "set_downstream",
    "as_setup",
    "as_teardown",
    "doc",
    "doc_md",
    "trigger_rule",
    "ui_color",
    "pool",
    "priority_weight",
    "outlets",
];
const ORDERING_CALLS: [&str; 5] = [".chain", ".chain_linear", ".cross_downstream", ".set_upstream", ".set_downstream"];

/// The `path:line` of a reader, if there may be one. Fails unless the task is otherwise only put in order with others.
pub fn reader<'a>(draft: &Draft<'a, '_>, task: &TaskCall<'a>) -> Plain<'a, Option<String>> {
    let mut reader = None;
    for usage in draft.flow.usages(task.expand.unwrap_or(task.call)).complete()? {
        match usage {
            Usage::Member("output", attribute) => reader = Some(attribute),
            Usage::Argument { call, callee, .. } if callee.ends_with(".XComArg") => reader = Some(call),
            Usage::Member(name, attribute)
                if COMMON_MEMBERS.contains(&name)
                    && !(name.starts_with("as_") && attribute.parent().member().is_some()) => {}
            Usage::Argument { callee, .. }
                if callee == "len" || ORDERING_CALLS.iter().any(|name| callee.ends_with(name)) => {}
            Usage::Read(read) if !read.parent().is(Kind::Subscript) => {}
            Usage::Member(name, attribute) => return detour(attribute, format!("code uses the task's `{name}`")),
            Usage::Argument { call: at, .. } | Usage::Called(at) | Usage::Read(at) | Usage::Base(at) => {
                return detour(at, "the task is passed to other code, which may depend on its class");
            }
        }
    }
    Ok(reader.map(place).or_else(|| puller(draft, task)))
}

fn puller<'a>(draft: &Draft<'a, '_>, task: &TaskCall<'a>) -> Option<String> {
    let (program, pulls) = (draft.repository.program, draft.repository.pulls());
    let id = task.call.keyword("task_id").and_then(|keyword| keyword.get(Field::Value));
    let ids = id.map(|id| draft.flow.texts(id)).unwrap_or_default();
    let may_be = |id: &str, pulled: &str| {
        id.split_once(is_any_gap).map_or(id == pulled, |(prefix, _)| pulled.starts_with(prefix))
    };
    // The callables of a DAG's other tasks are in its own file or in one that it imports.
    let paths = || task.inherited.iter().flat_map(|inherited| &inherited.modules).map(|module| module.path.as_str());
    let imported = paths().flat_map(|path| program.imported_by(path));
    let near =
        pulls.first_in(paths().chain(imported), |pulled| ids.is_empty() || ids.iter().any(|id| may_be(id, pulled)));
    near.or_else(|| ids.iter().find_map(|id| pulls.anywhere(id)))
}
