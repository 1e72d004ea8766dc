//! The `default_args` that reach a task from its DAG and its task groups.

use crate::python::{Entries, Field, Flow, Invocation, Kind, Known, Module, Node, Why};

/// How many callers and groups may lie between a task and its DAG.
const MAX_DEPTH: usize = 8;
/// How many places a function that builds tasks may be called from.
const MAX_CONTEXTS: usize = 64;
/// In no release of Airflow is `default_args` among this many first parameters of a DAG or a group.
const MAX_POSITIONAL: usize = 3;

/// What a task inherits in one of the places where it is built.
#[derive(Clone, Default)]
pub struct Inherited<'a> {
    pub entries: Entries<'a>,
    /// The expressions that were given as `default_args`, the outermost first.
    pub sources: Vec<Node<'a>>,
    /// The call that makes its DAG.
    pub dag: Option<Node<'a>>,
    /// The modules in which the way from the DAG to the task lies.
    pub modules: Vec<&'a Module>,
}

#[derive(Clone, Default)]
struct Context<'a> {
    dag: Option<Node<'a>>,
    /// The calls that make the groups, the outermost first.
    groups: Vec<Node<'a>>,
    modules: Vec<&'a Module>,
}

enum Opened<'a> {
    Dag(Node<'a>),
    Group(Node<'a>),
    Other,
}

/// One for each place from which the task that `call` makes may be built. It is never empty.
pub fn inherited_arguments<'a>(flow: &Flow<'a>, call: Node<'a>) -> Known<'a, Vec<Inherited<'a>>> {
    let inherit = |Context { dag, groups, mut modules }: Context<'a>| {
        let mut inherited = Inherited { dag, ..Inherited::default() };
        for outer in dag.into_iter().chain(groups).chain([call]).filter(|outer| outer.is(Kind::Call)) {
            let source = if outer == call {
                written(call, "default_args")
            } else {
                let arguments = flow.arguments(outer)?;
                if let Some(&unnamed) = arguments.positional.get(MAX_POSITIONAL) {
                    return Err(Why::RunTime.at(unnamed));
                }
                arguments.named.value("default_args")
            };
            if let Some(source) = source {
                inherited.entries.update(&flow.entries(source)?);
                inherited.sources.push(source);
            }
            modules.push(outer.module);
        }
        // A DAG or a group keeps its defaults under this name, where any code that has it can change them.
        let stored = modules.iter().chain([&flow.home]).flat_map(|module| module.attributes("default_args"));
        let is_of_dag =
            |attribute: &Node<'a>| flow.origins(*attribute).complete().is_err() || flow.external(*attribute).is_ok();
        let changed = stored.into_iter().find(is_of_dag);
        changed.map_or(Ok(Inherited { modules, ..inherited }), |at| Err(Why::Changed.at(at)))
    };
    contexts(flow, call, 0)?.into_iter().map(inherit).collect()
}

fn written<'a>(call: Node<'a>, name: &str) -> Option<Node<'a>> {
    call.keyword(name)?.get(Field::Value).filter(|value| !value.is(Kind::None))
}

/// Those of the task or group that `call` makes.
fn contexts<'a>(flow: &Flow<'a>, call: Node<'a>, depth: usize) -> Known<'a, Vec<Context<'a>>> {
    let named = flow.arguments(call).map(|arguments| arguments.named).unwrap_or_default();
    let given = |name| written(call, name).or(named.value(name)).filter(|value| !value.is(Kind::None));
    let mut found = match given("task_group").or(given("parent_group")) {
        Some(group) => {
            let Opened::Group(group) = opened_by(flow, group)? else { return Err(Why::RunTime.at(group)) };
            inside_group(flow, group, depth)?
        }
        None => around(flow, call, depth)?,
    };
    if given("dag").is_none() && found.iter().any(|context| context.dag.is_none()) {
        found.iter().flat_map(|context| &context.modules).try_for_each(|module| check_none_open(flow, module, call))?;
    }
    if let Some(given) = given("dag") {
        let Opened::Dag(dag) = opened_by(flow, given)? else { return Err(Why::RunTime.at(given)) };
        found.iter_mut().for_each(|context| context.dag = Some(dag));
    }
    Ok(found)
}

/// A DAG can be open around the top level of `module` with no `with` in sight.
fn check_none_open<'a>(flow: &Flow<'a>, module: &'a Module, at: Node<'a>) -> Known<'a, ()> {
    let opens_by_hand = ["__enter__", "enter_context", "DagContext"].iter().any(|name| module.text.contains(name));
    match opens_by_hand || !flow.program.importers(&module.path).is_empty() {
        true => Err(Why::RunTime.at(at)),
        false => Ok(()),
    }
}

fn inside_group<'a>(flow: &Flow<'a>, group: Node<'a>, depth: usize) -> Known<'a, Vec<Context<'a>>> {
    let mut found = contexts(flow, group, depth + 1)?;
    found.iter_mut().for_each(|context| context.groups.push(group));
    Ok(found)
}

/// From the `with` blocks and decorators around `node`, and around the calls of its function.
fn around<'a>(flow: &Flow<'a>, node: Node<'a>, depth: usize) -> Known<'a, Vec<Context<'a>>> {
    let inside_dag = |dag| Ok(vec![Context { dag: Some(dag), groups: Vec::new(), modules: vec![node.module] }]);
    for body in node.and_ancestors().filter(|outer| outer.role() == Field::Body) {
        let outer = body.parent();
        match outer.kind() {
            _ if depth > MAX_DEPTH => return Err(Why::OutOfWork.at(outer)),
            Kind::With => {
                for entered in outer.entered().into_iter().rev() {
                    match opened_by(flow, entered)? {
                        Opened::Dag(dag) => return inside_dag(dag),
                        Opened::Group(group) => return inside_group(flow, group, depth),
                        Opened::Other => {}
                    }
                }
            }
            Kind::Function | Kind::Lambda => {
                let decorator = outer.decorators().next();
                return match (flow.airflow_decorator(outer)?.as_deref(), decorator) {
                    (Some("dag"), Some(dag)) => inside_dag(dag),
                    (Some("task_group") | None, group) => around_calls(flow, outer, group, depth),
                    _ => Err(Why::RunTime.at(outer)),
                };
            }
            _ => {}
        }
    }
    Ok(vec![Context { modules: vec![node.module], ..Context::default() }])
}

fn around_calls<'a>(
    flow: &Flow<'a>,
    function: Node<'a>,
    group: Option<Node<'a>>,
    depth: usize,
) -> Known<'a, Vec<Context<'a>>> {
    let mut found = Vec::new();
    for invocation in flow.callers(function).complete()? {
        let Invocation::Call(call) = invocation else { return Err(Why::RunTime.at(function)) };
        found.extend(around(flow, call, depth + 1)?);
        if found.len() > MAX_CONTEXTS {
            return Err(Why::OutOfWork.at(function));
        }
    }
    for context in &mut found {
        context.groups.extend(group);
        context.modules.push(function.module);
    }
    Ok(found)
}

/// A subclass, a wrapper or a library may make a DAG with defaults of its own, so only Airflow's classes are known.
fn opened_by<'a>(flow: &Flow<'a>, expression: Node<'a>) -> Known<'a, Opened<'a>> {
    let made = match flow.origins_through_callers(expression).complete()?[..] {
        [ref only] => only.made().ok_or(Why::RunTime.at(expression))?,
        _ => return Err(Why::RunTime.at(expression)),
    };
    let callee = flow.callee(made)?;
    match (callee.strip_prefix("airflow.").and_then(|name| name.rsplit('.').next()), callee.as_str()) {
        (Some("DAG"), _) => Ok(Opened::Dag(made)),
        (Some("TaskGroup"), _) => Ok(Opened::Group(made)),
        (_, "open") => Ok(Opened::Other),
        _ => Err(Why::RunTime.at(expression)),
    }
}
