//! What happens when a plain statement fails or its task is killed. Its errors have other classes and words than the
//! plugin's, and the server does not stop a write when the worker goes.

use super::detour::{Plain, detour};
use super::inspection;
use crate::python::{Entries, Field, Flow, Invocation, Kind, Known, Node, Usage, Why, reachable};
use crate::question::Topic;
use crate::rules::default_args::{Inherited, inherited_arguments};
use crate::rules::draft::Draft;
use crate::workspace::Word;

/// Arguments that are called with the exception in their context.
const CALLBACKS: [&str; 2] = ["on_failure_callback", "on_retry_callback"];
/// Builtin errors that neither driver raises, or that stand for all.
const NEUTRAL_ERRORS: [&str; 6] =
    ["Exception", "BaseException", "KeyboardInterrupt", "IndexError", "ImportError", "FileNotFoundError"];
/// Context managers that let every error through as it is.
const NEUTRAL_MANAGERS: [&str; 6] = ["open", "contextlib.closing", "tempfile.", "zipfile.", "gzip.", "io."];
const LOG_METHODS: [&str; 7] = ["debug", "info", "warning", "warn", "error", "exception", "critical"];

/// For a task with these arguments, its own and inherited. `stores_a_query` says that a write of it may run long.
pub fn check_task<'a>(
    draft: &mut Draft<'a, '_>,
    arguments: &Entries<'a>,
    dag: Option<Node<'a>>,
    stores_a_query: bool,
) -> Plain<'a, ()> {
    let is_set = |value: Node| !matches!(value.text(), "0" | "None");
    let can_be_cut_short = ["retries", "execution_timeout"].iter().any(|key| arguments.value(key).is_some_and(is_set))
        || dag.is_some_and(|dag| dag.keyword("dagrun_timeout").is_some());
    if stores_a_query && can_be_cut_short {
        draft.ask(Topic::KilledWrite, "");
    }
    for given in CALLBACKS.iter().filter_map(|key| arguments.value(key)) {
        let listed = if given.is_sequence() { given.children().collect() } else { vec![given] };
        listed.into_iter().try_for_each(|callback| check_callback(draft, callback))?;
    }
    Ok(())
}

fn check_callback<'a>(draft: &mut Draft<'a, '_>, callback: Node<'a>) -> Plain<'a, ()> {
    let (flow, name) = (draft.flow, callback.label().unwrap_or("its callback"));
    let function = flow.sole_origin(callback).ok();
    if function.is_some_and(|function| function.is(Kind::None)) {
        return Ok(());
    }
    let Some((context, _)) = function.and_then(|function| function.parameters().into_iter().next()) else {
        draft.ask(Topic::ErrorText, name);
        return Ok(());
    };
    inspection::check_module(context.module)?;
    for usage in flow.usages(context).each() {
        let lookup = match usage {
            Ok(Usage::Read(read)) if read.parent().is(Kind::Subscript) => {
                read.parent().get(Field::Subscript).zip(Some(read.parent()))
            }
            Ok(Usage::Member("get", method)) => {
                method.call().and_then(|call| Some((*call.written_arguments().first()?, call)))
            }
            _ => None,
        };
        match lookup.and_then(|(key, value)| Some((flow.constant(key).ok()?, value))) {
            Some((key, _)) if key != "exception" => continue,
            Some((_, error)) if is_looked_into(flow, error) => {
                return detour(error, format!("`{name}` inspects the exception, whose class and text change"));
            }
            _ => draft.ask(Topic::ErrorText, name),
        }
    }
    Ok(())
}

/// Whether code is seen to decide something by the error that `error` gives, or by its text.
fn is_looked_into<'a>(flow: &Flow<'a>, error: Node<'a>) -> bool {
    let usages = |node: &Node<'a>| flow.usages(*node).each().flatten();
    let as_text = |usage| match usage {
        Usage::Argument { call, callee, .. } if callee == "str" || callee == "repr" => Some(call),
        Usage::Read(read) if read.parent().is(Kind::Interpolation) => read.enclosing(Kind::String),
        _ => None,
    };
    let decides = |usage| match usage {
        Usage::Member(..) => true,
        Usage::Read(read) => read.parent().is(Kind::Comparison) && !read.parent().text().ends_with("None"),
        Usage::Argument { callee, .. } => {
            ["isinstance", "getattr", "hasattr"].contains(&callee.as_str()) || callee.starts_with("re.")
        }
        _ => false,
    };
    reachable(error, |node| usages(node).filter_map(as_text)).iter().flat_map(usages).any(decides)
}

/// For a call on a hook: follows its errors up through the callers of its function, to the tasks that run it.
pub fn check_call<'a>(draft: &mut Draft<'a, '_>, call: Node<'a>, stores_a_query: bool) -> Plain<'a, ()> {
    let flow = draft.flow;
    let invocations = |node: &Node<'a>| node.function().into_iter().flat_map(|function| flow.callers(function).each());
    let direct = |invocation| if let Ok(Invocation::Call(call)) = invocation { Some(call) } else { None };
    for node in reachable(call, |node| invocations(node).filter_map(direct).collect::<Vec<_>>()) {
        check_guards(draft, node)?;
        let Some(function) = node.function() else { continue };
        for invocation in invocations(&node) {
            match invocation.and_then(|invocation| task_arguments(flow, invocation, function)) {
                Ok(tasks) => {
                    tasks.iter().try_for_each(|(given, dag)| check_task(draft, given, *dag, stores_a_query))?
                }
                // A decorator may be there to retry on some errors.
                Err(unknown) if unknown.why == Why::Escapes && function.decorators().next().is_some() => {
                    return Err(unknown.into());
                }
                Err(_) => ask_about_unseen(draft, function, stores_a_query)?,
            }
        }
    }
    Ok(())
}

/// The arguments and the DAG of each task that `invocation` makes of `function`.
fn task_arguments<'a>(
    flow: &Flow<'a>,
    invocation: Invocation<'a>,
    function: Node<'a>,
) -> Known<'a, Vec<(Entries<'a>, Option<Node<'a>>)>> {
    let Invocation::Task(call) = invocation else { return Ok(Vec::new()) };
    let mut own = Entries::default();
    for given in function.decorators().filter(|decorator| decorator.is(Kind::Call)).chain([call]) {
        own.update(&flow.arguments(given)?.named);
    }
    let with_own = |mut inherited: Inherited<'a>| {
        inherited.entries.update(&own);
        (inherited.entries, inherited.dag)
    };
    Ok(inherited_arguments(flow, call)?.into_iter().map(with_own).collect())
}

/// Where the way up is lost, any handler near it may be the one that gets the error.
fn ask_about_unseen<'a>(draft: &mut Draft<'a, '_>, function: Node<'a>, stores_a_query: bool) -> Plain<'a, ()> {
    let program = draft.repository.program;
    let near = program.importers(&function.module.path).into_iter().chain([function.module.path.as_str()]);
    if near.into_iter().any(|path| program.words(path).has(Word::Driver))
        || function.module.text.contains("ServerException")
    {
        return Err(Why::UnseenCaller.at(function).into());
    }
    function
        .module
        .root()
        .and_descendants()
        .filter(|node| node.is(Kind::Except))
        .try_for_each(|it| check_handler(draft, it))?;
    draft.ask(Topic::ErrorText, function.label().unwrap_or("lambda"));
    if stores_a_query {
        draft.ask(Topic::KilledWrite, "");
    }
    Ok(())
}

/// The `try` and `with` statements of its function that stand around `node`.
fn check_guards<'a>(draft: &mut Draft<'a, '_>, node: Node<'a>) -> Plain<'a, ()> {
    let flow = draft.flow;
    let outers = node.and_ancestors().filter(|outer| outer.role() == Field::Body).map(Node::parent);
    for outer in outers.take_while(|outer| !matches!(outer.kind(), Kind::Function | Kind::Lambda)) {
        outer
            .children()
            .filter(|clause| clause.is(Kind::Except))
            .try_for_each(|handler| check_handler(draft, handler))?;
        for entered in if outer.is(Kind::With) { outer.entered() } else { Vec::new() } {
            let is_neutral = |name: String| {
                NEUTRAL_MANAGERS.iter().any(|it| name.starts_with(it))
                    || name.ends_with(".get_conn")
                    || name.ends_with(".DAG")
                    || name.ends_with(".cursor")
            };
            if !flow.sole_origin(entered).and_then(|made| flow.callee(made)).is_ok_and(is_neutral) {
                return detour(entered, "a `with` block around it may handle its exceptions");
            }
        }
    }
    Ok(())
}

/// A handler is neutral if it catches the errors of both drivers or of neither, and decides nothing by them.
fn check_handler<'a>(draft: &mut Draft<'a, '_>, handler: Node<'a>) -> Plain<'a, ()> {
    let flow = draft.flow;
    let head = handler.first().filter(|first| !first.is(Kind::Block));
    let caught = head.map(|head| if head.is(Kind::AsPattern) { head.first().unwrap_or(head) } else { head });
    let classes = caught.map(|caught| if caught.is_sequence() { caught.children().collect() } else { vec![caught] });
    let is_neutral = |class: Node<'a>| match flow.external(class) {
        Ok(name) if name.contains('.') => {
            !["clickhouse", "socket.", "urllib3.", "TaskTimeout"].iter().any(|it| name.contains(it))
        }
        Ok(name) => NEUTRAL_ERRORS.contains(&name.as_str()),
        Err(_) => flow.sole_origin(class).is_ok_and(|made| made.is(Kind::Class)),
    };
    if let Some(class) = classes.into_iter().flatten().find(|&class| !is_neutral(class)) {
        return detour(class, "an `except` block names an exception that the provider may not raise");
    }
    let name = head.and_then(|head| head.get(Field::Alias)?.first()).or(handler.get(Field::Alias));
    let by_traceback =
        handler.and_descendants().filter(|it| it.is(Kind::Call) && flow.callee(*it).is_ok_and(gives_error));
    for read in name.map(Node::reads).unwrap_or_default().into_iter().chain(by_traceback) {
        if is_looked_into(flow, read) {
            return detour(read, "an `except` block inspects the exception, whose class and text change");
        }
        if !is_only_shown(read) {
            draft.ask(Topic::ErrorText, handler.function().and_then(Node::label).unwrap_or("except"));
        }
    }
    Ok(())
}

fn gives_error(callee: String) -> bool {
    callee.starts_with("traceback.format") || callee.starts_with("sys.exc")
}

/// Whether the error that `read` names goes straight into a log line or a new error.
fn is_only_shown(read: Node) -> bool {
    let statement = read.statement();
    let logs = statement.first().is_some_and(|call| {
        call.text_of(Field::Function) == "print" || call.method().is_some_and(|(_, name)| LOG_METHODS.contains(&name))
    });
    logs || statement.text().starts_with("raise")
}
