//! The constant that holds a connection id, where changing it moves the plugin's hooks and tasks and nothing else.

use super::draft::Draft;
use super::manual::check_syntax;
use super::plugin::{self, Symbol};
use super::repository::Repository;
use crate::python::{Field, Flow, Kind, Node, Usage};

/// The literal of `NAME = "id"` that `id` always holds, if it may take the new id.
pub fn literal_behind<'a>(draft: &Draft<'a, '_>, id: Node<'a>) -> Option<Node<'a>> {
    let twins = &draft.repository.options.twins;
    let literal = draft.flow.sole_origin(id).ok()?;
    if literal.string().is_none() || !literal.parent().is(Kind::Assignment) {
        return None;
    }
    let (key, judged) =
        ((literal.module.path.clone(), literal.start()), || twins.judged.lock().expect("no holder panics"));
    let known = judged().get(&key).copied();
    let verdict = known.unwrap_or_else(|| may_change(draft.repository, literal));
    judged().insert(key, verdict);
    verdict.then_some(literal)
}

fn may_change<'a>(repository: &'a Repository<'a>, literal: Node<'a>) -> bool {
    let (options, path) = (&repository.options, &literal.module.path);
    // From a reader's file, only the modules that load with that one would be searched. From here, all are.
    let flow = Flow::new(repository.program, literal.module);
    let moves = |usage: Usage<'a>| {
        call_given_id(&flow, usage, literal).is_some_and(|call| options.twins.moving_files.contains(&call.module.path))
    };
    !options.twins.locked_files.contains(path)
        && !options.exclude.is_match(path)
        && !repository.program.workspace.is_git_ignored(path)
        && check_syntax(literal.module).is_ok()
        && flow.usages(literal).each().all(|usage| usage.is_ok_and(moves))
}

/// The call, if the value goes to a class of the plugin as its connection id, and is the only value that does.
fn call_given_id<'a>(flow: &Flow<'a>, usage: Usage<'a>, literal: Node<'a>) -> Option<Node<'a>> {
    let Usage::Argument { call, callee, keyword } = usage else { return None };
    let role = Symbol::named(&callee).filter(|_| plugin::is_in_plugin(&callee))?.role;
    let unnamed: Vec<_> = call.written_arguments().into_iter().filter(|it| !it.is(Kind::Keyword)).collect();
    let argument = match (keyword, &unnamed[..]) {
        (Some(key), _) if key == role.connection_key() => call.keyword(key).and_then(|it| it.get(Field::Value)),
        (None, [only]) if role.connection_position() == Some(0) => Some(*only),
        _ => None,
    };
    (flow.sole_origin(argument?) == Ok(literal)).then_some(call)
}
