//! Handlers around a call that rely on the old driver's errors without importing them.

use crate::python::{Field, Kind, Node};
use crate::rules::draft::{Draft, Outcome, manual, place};
use crate::rules::exception::{NEW_ERRORS, caught_name};

/// What the old driver let through when a connection broke or fell silent.
const SOCKET_ERRORS: [&str; 7] = [
    "EOFError",
    "ConnectionError",
    "ConnectionResetError",
    "BrokenPipeError",
    "TimeoutError",
    "socket.timeout",
    "socket.error",
];

pub fn check(draft: &mut Draft) -> Outcome<()> {
    let chain = draft.context.flow.call_chain(draft.site);
    let blocks = chain.iter().flat_map(|call| call.and_ancestors().take_while(|outer| !outer.is(Kind::Function)));
    let guards = blocks.filter(|block| block.role() == Field::Body && block.parent().is(Kind::Try));
    let handlers: Vec<_> =
        guards.flat_map(|block| block.parent().children()).filter(|it| it.is(Kind::Except)).collect();

    let caught = handlers.iter().filter_map(|handler| handler.first()).filter(|caught| !caught.is(Kind::Block));
    let decorators = chain.iter().filter_map(|call| call.enclosing(Kind::Function)).flat_map(Node::decorators);
    caught.chain(decorators).flat_map(Node::and_descendants).for_each(|name| ask_if_socket_error(draft, name));

    // The rule for exceptions looks into the others.
    let is_catch_all =
        |handler: &Node| !handler.first().is_some_and(|caught| caught.text().contains("ServerException"));
    let mut reads = handlers.into_iter().filter(is_catch_all).filter_map(caught_name).flat_map(Node::reads);
    match reads.find(|&read| relies_on_old_form(read)) {
        Some(read) => manual(
            format!("the handler at {} reads the old driver's form of the error", place(read)),
            "Use the error's `code`, or look for words anywhere in `str(...)`; then scan again.",
        ),
        None => Ok(()),
    }
}

fn relies_on_old_form(error: Node) -> bool {
    let text = Some(error.parent().parent()).filter(|call| call.text_of(Field::Function) == "str");
    let names_class =
        |test: Node| ["ServerException", "NetworkError", "SocketTimeout"].iter().any(|it| test.text().contains(it));
    matches!(error.member(), Some(("message" | "nested", _)))
        || matches!(text.and_then(Node::member), Some(("startswith", _)))
        || error.enclosing(Kind::Comparison).is_some_and(names_class)
}

fn ask_if_socket_error<'a>(draft: &mut Draft<'a, '_>, node: Node<'a>) {
    let (path, name) = (&node.module.path, node.text());
    let is_spelled_so = SOCKET_ERRORS.contains(&name) && node.role() != Field::Attribute;
    if is_spelled_so && draft.context.flow.external(node).is_some_and(|meant| meant == name) {
        draft.assume(
            format!("socket-errors:{path}"),
            format!(
                "Over HTTP, a lost connection raises `OperationalError` from `{NEW_ERRORS}`, and no error of Python's \
                 own such as `EOFError`. Does {path} catch that too, or have no need to?"
            ),
        );
    }
}
