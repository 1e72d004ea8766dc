//! Who reads a task's result: `.output`, a direct `execute`, or `xcom_pull` in Python or in Jinja.

use super::given::Given;
use super::{Conduct, Construction};
use crate::python::{Field, Kind, Module, Node};
use crate::rules::draft::{Draft, place};
use crate::sql::{GAP, PLAIN_GAP};

pub struct Reader {
    /// `path:line`.
    pub place: String,
    pub calls_execute: bool,
}

pub fn find<'a>(draft: &Draft<'a, '_>, construction: &Construction<'a>, given: &Given<'a>) -> Option<Reader> {
    let at = |node: Node, calls_execute| Reader { place: place(node), calls_execute };
    if construction.conduct != Conduct::Inherits || given.has("post_execute") {
        return Some(at(construction.call, true));
    }
    let flow = &draft.context.flow;
    let (mut waiting, mut modules, mut is_lost) = (construction.tasks.clone(), vec![construction.call.module], false);
    while let Some(task) = waiting.pop() {
        modules.push(task.module);
        for sink in flow.sinks(task).iter() {
            modules.extend(Some(sink.node.module).filter(|module| !flow.program.is_widely_used(&module.path)));
            match sink.node.member() {
                Some((name @ ("output" | "execute"), _)) => return Some(at(sink.node, name == "execute")),
                Some(("expand", method)) => waiting.extend(method.call()),
                None if sink.node.call().is_some() => waiting.extend(sink.node.call()),
                None if sink.node.parent().parent().text_of(Field::Function).ends_with("XComArg") => {
                    return Some(at(sink.node, false));
                }
                None => {
                    is_lost |= !sink.node.parent().is(Kind::Binary)
                        && !sink.node.parent().parent().text_of(Field::Function).contains("chain")
                }
                Some(_) => {}
            }
        }
    }
    modules.extend(given.values("task_id").into_iter().flat_map(|id| flow.makers(id)).map(|made| made.module));
    modules.sort_by_key(|module| &module.path);
    modules.dedup_by_key(|module| &module.path);
    let mut outputs = modules.iter().flat_map(|module| module.identifiers("output"));
    match outputs.find(|name| is_lost && name.role() == Field::Attribute) {
        Some(stray) => Some(at(stray, false)),
        None => Some(Reader { place: pull_of(draft, given, &modules)?, calls_execute: false }),
    }
}

fn pull_of<'a>(draft: &Draft<'a, '_>, given: &Given<'a>, modules: &[&Module]) -> Option<String> {
    let (flow, pulls) = (&draft.context.flow, draft.context.repository.pulls());
    let ids: Vec<_> = given.values("task_id").into_iter().flat_map(|id| flow.texts(id)).map(|it| it.content).collect();
    let may_be = |id: &str, pulled: &str| match id.split_once([GAP, PLAIN_GAP]) {
        Some((prefix, _)) => pulled.starts_with(prefix),
        None => id == pulled,
    };
    // The callables of a DAG's other tasks are in its own file or in one that it imports.
    let paths = || modules.iter().map(|module| module.path.as_str());
    let imported =
        paths().flat_map(|path| flow.program.imported_by(path)).filter(|it| !flow.program.is_widely_used(it));
    let near =
        pulls.first_in(paths().chain(imported), |pulled| ids.is_empty() || ids.iter().any(|id| may_be(id, pulled)));
    near.or_else(|| ids.iter().find_map(|id| pulls.anywhere(id)))
}
