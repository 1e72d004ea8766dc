//! Who reads a task's result: `.output`, a direct `execute`, or `xcom_pull` in Python or in Jinja.

use rustc_hash::FxHashMap;

use super::given::Given;
use super::{Conduct, Construction};
use crate::python::{Field, Kind, Module, Node};
use crate::rules::context::{Repository, Word};
use crate::rules::draft::Draft;
use crate::splice;
use crate::sql::{GAP, PLAIN_GAP};

/// The arguments of one `xcom_pull` are cut off after this many bytes.
const MAX_ARGUMENT_BYTES: usize = 400;

pub struct Reader {
    /// `path:line`.
    pub place: String,
    pub calls_execute: bool,
}

/// Every `xcom_pull`, read as text, since half of them stand in templates.
#[derive(Default)]
pub struct Pulls<'a> {
    /// By task id: those that name it and its DAG, or stand in a `.sql` file, and so may read from any file.
    from_afar: FxHashMap<String, String>,
    by_path: FxHashMap<&'a str, Vec<Pull>>,
}

struct Pull {
    line: usize,
    /// Empty if the ids are computed or left out.
    task_ids: Vec<String>,
}

impl<'a> Pulls<'a> {
    pub fn find(repository: &Repository<'a>) -> Self {
        let mut pulls = Self::default();
        for &path in repository.files_with(&[Word::XcomPull]).iter().chain(repository.sql_files()) {
            let source = repository.program.workspace.searchable(path).unwrap_or_default();
            let text = String::from_utf8_lossy(&source);
            let (mut line, mut counted) = (1, 0);
            for at in memchr::memmem::find_iter(text.as_bytes(), "xcom_pull") {
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..at]).count();
                counted = at;
                let is_comment = text[splice::line_start(&text, at)..at].trim_start().starts_with('#');
                let arguments = &text[at..text.floor_char_boundary(at + MAX_ARGUMENT_BYTES)];
                let arguments =
                    arguments.split_once('(').map_or("", |(_, rest)| rest.split(')').next().unwrap_or(rest));
                let Some(task_ids) = pulled_ids(arguments).filter(|_| !is_comment) else { continue };
                if arguments.contains("dag_id") || path.ends_with(".sql") {
                    pulls.from_afar.extend(task_ids.iter().map(|id| (id.clone(), format!("{path}:{line}"))));
                }
                pulls.by_path.entry(path).or_default().push(Pull { line, task_ids });
            }
        }
        pulls
    }
}

/// The task ids that a pull names, without their groups. `None` if it asks for another key than the result.
fn pulled_ids(arguments: &str) -> Option<Vec<String>> {
    let value_of = |name: &str| Some(arguments.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start());
    let literal = |text: &str| {
        let text = text.trim().trim_start_matches('\\').strip_prefix(['\'', '"'])?;
        let (content, rest) = text.split_once(['\'', '"'])?;
        (!content.contains(['{', '%']) && !rest.trim_start().starts_with(['+', '~', '.', '%']))
            .then(|| content.trim_end_matches('\\').to_owned())
    };
    if value_of("key").and_then(literal).is_some_and(|key| key != "return_value") {
        return None;
    }
    let ids = value_of("task_ids").unwrap_or(arguments);
    let listed = match ids.trim_start().strip_prefix('[') {
        Some(list) => list
            .split(']')
            .next()
            .unwrap_or(list)
            .split(',')
            .filter(|item| !item.trim().is_empty())
            .map(literal)
            .collect(),
        None => literal(ids).map(|id| vec![id]),
    };
    Some(listed.unwrap_or_default().iter().map(|id| id.rsplit('.').next().unwrap_or(id).to_owned()).collect())
}

pub fn find<'a>(draft: &Draft<'a, '_>, construction: &Construction<'a>, given: &Given<'a>) -> Option<Reader> {
    let at =
        |node: Node, calls_execute| Reader { place: format!("{}:{}", node.module.path, node.line()), calls_execute };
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
    let named_in = given.values("task_id").into_iter().flat_map(|id| flow.origins(id).to_vec());
    modules.extend(named_in.filter_map(|origin| Some(origin.made()?.module)));
    modules.sort_by_key(|module| &module.path);
    modules.dedup_by_key(|module| &module.path);
    let stray_output = modules
        .iter()
        .flat_map(|module| module.identifiers("output"))
        .find(|name| is_lost && name.role() == Field::Attribute);
    stray_output
        .map(|name| at(name, false))
        .or_else(|| Some(Reader { place: pull_of(draft, given, &modules)?, calls_execute: false }))
}

fn pull_of<'a>(draft: &Draft<'a, '_>, given: &Given<'a>, modules: &[&Module]) -> Option<String> {
    let (pulls, program) = (draft.context.repository.pulls(), draft.context.repository.program);
    let ids: Vec<_> = given
        .values("task_id")
        .into_iter()
        .flat_map(|id| draft.context.flow.texts(id))
        .map(|text| text.content)
        .collect();
    let may_name = |pulled: &String| {
        ids.is_empty()
            || ids.iter().any(|id| {
                id.split_once([GAP, PLAIN_GAP]).map_or(id == pulled, |(prefix, _)| pulled.starts_with(prefix))
            })
    };
    // The callables of a DAG's other tasks are in its own file or in one that it imports.
    let imported = modules
        .iter()
        .flat_map(|module| program.imported_by(&module.path))
        .filter(|path| !program.is_widely_used(path));
    let mut nearby = modules
        .iter()
        .map(|module| module.path.as_str())
        .chain(imported)
        .flat_map(|path| pulls.by_path.get(path).into_iter().flatten().map(move |pull| (path, pull)));
    let near = if pulls.by_path.is_empty() {
        None
    } else {
        nearby.find(|(_, pull)| pull.task_ids.is_empty() || pull.task_ids.iter().any(may_name))
    };
    near.map(|(path, pull)| format!("{path}:{}", pull.line))
        .or_else(|| ids.iter().find_map(|id| pulls.from_afar.get(id).cloned()))
}
