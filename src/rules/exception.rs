//! Handlers that wait for errors of `clickhouse_driver` around calls that will raise those of `clickhouse_connect`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, Word};
use super::draft::{Draft, Outcome, manual};
use crate::python::{Field, Kind, Module, Node, reachable};
use crate::rule;
use crate::splice::{self, Splice};

pub const NEW_ERRORS: &str = "clickhouse_connect.driver.exceptions";

pub fn in_repository<'a>(context: &Context<'a>) {
    let moving: FxHashSet<_> =
        context.findings().iter().map(|finding| finding.site).filter(|site| site.is(Kind::Call)).collect();
    let mut by_module: FxHashMap<&str, Vec<Node>> = FxHashMap::default();
    moving.iter().for_each(|&site| by_module.entry(&site.module.path).or_default().push(site));
    for module in context.repository.modules_where(&[Word::Driver], |text| text.contains("errors")) {
        for (handler, errors) in handlers(context, module) {
            let body = handler.parent().get(Field::Body).filter(|_| handler.is(Kind::Except));
            let guarded = body.map(|body| calls_under(context, body)).unwrap_or_default();
            let is_native = |call: Node<'a>| is_own_driver_call(context, call);
            let stays_native = guarded.iter().copied().any(is_native);
            let ties: Vec<_> = guarded.into_iter().filter(|call| moving.contains(call)).collect();
            if !ties.is_empty() {
                context.report(handler, rule!("exception"), &ties, |draft| rewrite(draft, &errors, stays_native));
                continue;
            }
            if stays_native || body.is_none() && module.root().and_descendants().any(is_native) {
                continue;
            }
            // A retry decorator or a callback can wrap any call of the modules that use it.
            let reached = context.repository.program.within_reach(&module.path).into_iter();
            let nearby: Vec<_> = reached.filter_map(|path| by_module.get(path)).flatten().copied().collect();
            let name = &errors[0].1;
            if !nearby.is_empty() {
                context.report(handler, rule!("exception"), &nearby, |_| {
                    manual(format!("`{name}` may be meant for calls that will no longer raise it"), both_recipe(name))
                });
            }
        }
    }
}

/// Each `except` with the driver's errors that it names. An error that is named elsewhere stands for itself.
fn handlers<'a>(context: &Context<'a>, module: &'a Module) -> Vec<(Node<'a>, Vec<(Node<'a>, String)>)> {
    let mut handlers: Vec<(Node, Vec<_>)> = Vec::new();
    for (reference, name) in error_references(context, module) {
        let names_it = |handler: &Node| handler.first().is_some_and(|caught| caught.contains(reference));
        let handler = reference.enclosing(Kind::Except).filter(names_it).unwrap_or(reference);
        match handlers.iter_mut().find(|(known, _)| *known == handler) {
            Some((_, errors)) => errors.push((reference, name)),
            None => handlers.push((handler, vec![(reference, name)])),
        }
    }
    handlers
}

/// The `error` of `except ... as error`.
pub fn caught_name(handler: Node<'_>) -> Option<Node<'_>> {
    handler.first().and_then(|caught| caught.get(Field::Alias)).and_then(Node::first).or(handler.get(Field::Alias))
}

fn both_recipe(name: &str) -> String {
    format!(
        "Move the calls that it guards by hand, and look for `DatabaseError` from `{NEW_ERRORS}` beside `{name}`. \
         If it guards none of them, add `# clickshift: ignore`."
    )
}

fn error_references<'a>(context: &Context<'a>, module: &'a Module) -> Vec<(Node<'a>, String)> {
    let error_named = |node: Node<'a>| {
        let dotted = context.flow.external(node)?;
        let name = dotted.strip_prefix("clickhouse_driver.")?.trim_start_matches("dbapi.").strip_prefix("errors.")?;
        (name.ends_with("Error") || name.ends_with("Exception")).then(|| (node, name.to_owned()))
    };
    let imports = module.imports().filter(|import| import.module.starts_with("clickhouse_driver"));
    let reads = imports.flat_map(|import| import.binding.reads());
    reads
        .filter_map(|read| std::iter::successors(Some(read), |node| Some(node.member()?.1)).find_map(error_named))
        .collect()
}

/// The calls that running `body` may make, through the functions of the repository.
fn calls_under<'a>(context: &Context<'a>, body: Node<'a>) -> Vec<Node<'a>> {
    let calls = |block: Node<'a>| block.and_descendants().filter(|node| node.is(Kind::Call));
    let callees = |block: &Node<'a>| calls(*block).flat_map(|call| context.flow.called_by(call)).collect::<Vec<_>>();
    reachable(body, callees).into_iter().flat_map(calls).collect()
}

fn is_own_driver_call<'a>(context: &Context<'a>, call: Node<'a>) -> bool {
    let is_drivers = |name: String| name.starts_with("clickhouse_driver.") && !name.contains(".errors.");
    let builds_client = |call: Node<'a>| context.flow.external_callee(call).is_some_and(is_drivers);
    let receivers = || call.method().map(|(receiver, _)| context.flow.makers(receiver)).unwrap_or_default();
    builds_client(call) || receivers().into_iter().any(builds_client)
}

fn rewrite<'a>(draft: &mut Draft<'a, '_>, errors: &[(Node<'a>, String)], stays_native: bool) -> Outcome {
    let handler = draft.site;
    let caught = caught_name(handler);
    let members: Vec<_> =
        caught.map(Node::reads).unwrap_or_default().into_iter().filter_map(|read| Some(read.member()?.0)).collect();
    if stays_native {
        return manual(
            "this `try` guards both the plugin and a `clickhouse_driver` client of your own",
            both_recipe(&errors[0].1),
        );
    }
    if let Some(member) = members.iter().find(|member| !matches!(**member, "code" | "args" | "__class__")) {
        return manual(
            format!("the new errors have no `{member}`"),
            format!("Use `str(...)` or `.code` in place of `.{member}`, then scan again."),
        );
    }
    for (reference, name) in errors {
        let new = match name.as_str() {
            "ServerException" | "Error" => "DatabaseError",
            "NetworkError" | "SocketTimeoutError" => "OperationalError",
            _ => {
                return manual(
                    format!("`{name}` has no counterpart over HTTP"),
                    format!(
                        "Catch `DataError` or `ProgrammingError` from `{NEW_ERRORS}`, \
                         and move the calls in this `try` by hand."
                    ),
                );
            }
        };
        let spelled = draft.import(*reference, NEW_ERRORS, new);
        draft.release(*reference);
        draft.replace(*reference, spelled);
    }
    let is_last = handler.parent().children().filter(|clause| clause.is(Kind::Except)).last() == Some(handler);
    let is_alone = errors.len() == 1 && !errors[0].0.parent().is(Kind::Tuple);
    if errors[0].1 == "ServerException" && is_last && is_alone && add_guard(draft, errors[0].0, caught) {
        return Ok(
            "`ServerException` becomes `DatabaseError`; errors that are not the server's are raised again".to_owned()
        );
    }
    let path = &handler.module.path;
    draft.assume(
        format!("error-kinds:{path}"),
        format!(
            "Over HTTP, network faults are a kind of `DatabaseError`, and rows that cannot be encoded raise other \
             errors. May the handlers in {path} treat them so?"
        ),
    );
    Ok(format!("`{}` becomes an error of `clickhouse_connect`", errors[0].1))
}

/// Opens the handler with a test that passes on errors with no server code.
fn add_guard<'a>(draft: &mut Draft<'a, '_>, error: Node<'a>, caught: Option<Node<'a>>) -> bool {
    let (handler, text) = (draft.site, &*draft.site.module.text);
    let Some(first) = handler.children().last().and_then(Node::first).filter(|first| first.line() > error.line())
    else {
        return false;
    };
    let is_free =
        |name: &&str| handler.scope().and_descendants().all(|node| !node.is(Kind::Identifier) || node.text() != *name);
    let Some(name) = caught.map(Node::text).or_else(|| ["error", "server_error"].into_iter().find(is_free)) else {
        return false;
    };
    let (indentation, newline) = (splice::indentation(text, first.start()), splice::newline(text));
    let step = indentation.strip_prefix(splice::indentation(text, handler.start())).unwrap_or("    ");
    let guard = format!(
        "{indentation}if {name}.code is None:  # not from the server{newline}{indentation}{step}raise{newline}"
    );
    let header_end = handler.first().map_or(error.end(), Node::end);
    draft.splice(handler, caught.is_none().then(|| Splice::insert(header_end, format!(" as {name}"))));
    draft.splice(handler, [Splice::insert(splice::next_line_start(text, header_end), guard)]);
    true
}
