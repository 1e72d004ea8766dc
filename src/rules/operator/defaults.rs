//! The `default_args` that reach a task from its DAG and its task groups.

use crate::python::{Entries, Field, Flow, Kind, Node, Value, reachable};
use crate::rules::plugin::Operator;

/// How far up through the callers of a factory function the DAG is looked for.
const MAX_CALLERS: usize = 8;

/// The arguments that the new classes lack or ignore.
pub const PLUGIN_KEYS: [&str; 8] = [
    "clickhouse_conn_id",
    "database",
    "settings",
    "query_id",
    "with_column_types",
    "columnar",
    "external_tables",
    "types_check",
];

/// Which of the blocks around a task give it defaults.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blocks {
    All,
    Groups,
}

#[derive(Clone, Default)]
pub struct Defaults<'a> {
    pub entries: Entries<'a>,
    /// The expressions that were given as `default_args`.
    pub sources: Vec<Node<'a>>,
}

impl<'a> Defaults<'a> {
    pub fn of_tasks(flow: &Flow<'a>, tasks: &[Node<'a>]) -> Self {
        Self::any_of(tasks.iter().map(|&task| Self::of_task(flow, task)).collect())
    }

    /// Without the plugin's keys that this one of its classes had no parameter for.
    pub fn for_class(mut self, kind: Operator) -> Self {
        let known: &[&str] = match kind {
            Operator::Native | Operator::Base | Operator::Sensor => return self,
            Operator::Legacy | Operator::LegacySensor => &["clickhouse_conn_id", "database"],
            Operator::Wrapper(_) | Operator::Mixin => &["database"],
            Operator::WrapperSensor => &[],
        };
        self.entries.items.retain(|entry| known.contains(&&*entry.key) || !PLUGIN_KEYS.contains(&&*entry.key));
        self
    }

    fn of_task(flow: &Flow<'a>, task: Node<'a>) -> Self {
        let named = flow.arguments(task).named;
        let of_argument = |name| {
            let origins = named.all(name).flat_map(|entry| flow.origins(entry.value).to_vec());
            let given = origins.filter(|origin| !origin.is(Kind::None));
            let choices: Vec<_> =
                given.map(|origin| Self::inside(flow, &origin).unwrap_or_else(Self::unknown)).collect();
            (!choices.is_empty()).then(|| Self::any_of(choices))
        };
        // A task that names its DAG still joins the groups that are open around it.
        let dag = of_argument("dag");
        let around = Self::around(flow, task, if dag.is_some() { Blocks::Groups } else { Blocks::All }, MAX_CALLERS);
        let mut defaults = dag.unwrap_or_default();
        defaults.update(around);
        defaults.update(of_argument("task_group").unwrap_or_default());
        defaults.update(Self::set_afterwards(flow, task));
        defaults.update(Self::passed_to(flow, task));
        defaults
    }

    /// From the `with` blocks and decorators around `node`, and around the calls of its function.
    fn around(flow: &Flow<'a>, node: Node<'a>, blocks: Blocks, callers_left: usize) -> Self {
        let (mut layers, mut outermost) = (Vec::new(), Self::default());
        for outer in node.and_ancestors().skip(1) {
            let mut is_in_dag = false;
            for opener in openers(outer).into_iter().filter(|opener| !opener.contains(node)) {
                for origin in flow.origins(opener).iter() {
                    let is_dag = opens_dag(origin) || *origin == Value::Unknown && is_named_dag(opener.text());
                    let layer = match Self::inside(flow, origin) {
                        _ if is_dag && blocks == Blocks::Groups => None,
                        None if is_dag && *origin == Value::Unknown => Some(Self::unknown()),
                        layer => layer,
                    };
                    layers.extend(layer);
                    is_in_dag |= is_dag;
                }
            }
            if is_in_dag {
                break;
            }
            if outer.is(Kind::Function) {
                outermost = Self::around_calls(flow, outer, blocks, callers_left);
                break;
            }
        }
        layers.into_iter().rev().for_each(|layer| outermost.update(layer));
        outermost
    }

    fn around_calls(flow: &Flow<'a>, function: Node<'a>, blocks: Blocks, callers_left: usize) -> Self {
        // A caller that is out of sight is far likelier to have opened a DAG than a group with defaults of its own.
        let unseen = || if blocks == Blocks::All { Self::unknown() } else { Self::default() };
        if callers_left == 0 {
            return unseen();
        }
        let callers = flow.near_callers(function);
        // A task that is built inside another task belongs to no DAG.
        let calls =
            callers.invocations.iter().filter(|it| it.callee.parent().text_of(Field::Name) != "python_callable");
        let choices = calls.map(|invocation| Self::around(flow, invocation.call, blocks, callers_left / 2));
        Self::any_of(choices.chain((!callers.escapes.is_empty()).then(unseen)).collect())
    }

    /// What holds inside a DAG or a group, if it can be told how that was made.
    fn inside(flow: &Flow<'a>, opened: &Value<'a>) -> Option<Self> {
        match opened {
            Value::Made(call) if call.is(Kind::Call) => Some(Self::set_by(flow, *call)),
            Value::SelfOf(class) => {
                let initializers = flow.lineage(*class).into_iter().filter_map(|class| flow.initializer(class));
                Some(Self::any_of(Self::passed_within(flow, &initializers.collect::<Vec<_>>())))
            }
            _ => None,
        }
    }

    /// What holds inside the DAG or group that `call` makes, through a subclass, a `partial` or a context manager.
    fn set_by(flow: &Flow<'a>, call: Node<'a>) -> Self {
        let parents = |call: &Node<'a>| {
            let groups: Vec<_> = flow.arguments(*call).named.all("parent_group").map(|entry| entry.value).collect();
            let makers = groups.into_iter().chain(call.get(Field::Function)).flat_map(|parent| flow.makers(parent));
            makers.filter(|made| made.is(Kind::Call))
        };
        let mut defaults = Self::default();
        reachable(call, parents).into_iter().rev().for_each(|outer| defaults.update(Self::passed_to(flow, outer)));
        let functions = flow.called_by(call);
        let choices = Self::passed_within(flow, &functions);
        let is_opaque = !functions.is_empty() && choices.is_empty() && opens_dag(&Value::Made(call));
        defaults.entries.is_open |= is_opaque || is_dag_of_a_library(flow, call);
        defaults.update(Self::any_of(choices));
        defaults
    }

    /// What each call in the functions passes as `default_args`, for those that pass any.
    fn passed_within(flow: &Flow<'a>, functions: &[Node<'a>]) -> Vec<Self> {
        let calls = functions.iter().flat_map(|function| function.and_descendants()).filter(|node| node.is(Kind::Call));
        calls.map(|call| Self::passed_to(flow, call)).filter(|passed| !passed.sources.is_empty()).collect()
    }

    /// What `call` itself passes as `default_args`.
    fn passed_to(flow: &Flow<'a>, call: Node<'a>) -> Self {
        let named = flow.arguments(call).named;
        let sources: Vec<_> = named.all("default_args").map(|entry| entry.value).collect();
        let mut entries = Entries::any_of(sources.iter().map(|&source| flow.entries(source)).collect());
        entries.is_open |= opens_dag(&Value::Made(call)) && sources.is_empty() && named.is_open;
        Self { entries, sources }
    }

    /// What the task's module puts into some `.default_args`, or passes to an `override`. It may or may not apply.
    fn set_afterwards(flow: &Flow<'a>, task: Node<'a>) -> Self {
        let mut choices = vec![Entries::default()];
        for name in task.module.identifiers("default_args") {
            let holder = name.parent();
            if name.role() == Field::Attribute {
                let assigned = holder.parent().get(Field::Right).filter(|_| holder.is_target());
                let mut changed = assigned.map(|value| flow.entries(value)).unwrap_or_default();
                flow.apply_mutation(holder, &mut changed);
                choices.push(changed);
            } else if holder.is(Kind::Keyword)
                && holder.parent().parent().text_of(Field::Function).ends_with(".override")
            {
                choices.extend(holder.get(Field::Value).map(|value| flow.entries(value)));
            }
        }
        Self { entries: Entries::any_of(choices), sources: Vec::new() }
    }

    fn unknown() -> Self {
        Self { entries: Entries { is_open: true, ..Entries::default() }, sources: Vec::new() }
    }

    fn any_of(choices: Vec<Self>) -> Self {
        let sources = choices.iter().flat_map(|choice| choice.sources.iter().copied()).collect();
        Self { entries: Entries::any_of(choices.into_iter().map(|choice| choice.entries).collect()), sources }
    }

    fn update(&mut self, inner: Self) {
        self.entries.update(&inner.entries);
        self.sources.extend(inner.sources);
    }
}

/// The expressions that a `with` statement enters, or that decorate a function.
fn openers(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        Kind::Function => node.decorators().collect(),
        Kind::With => {
            let items = node.first().into_iter().flat_map(Node::children).filter_map(Node::first);
            items.filter_map(|item| if item.is(Kind::AsPattern) { item.first() } else { Some(item) }).collect()
        }
        _ => Vec::new(),
    }
}

fn is_named_dag(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("dag")
}

fn opens_dag(opener: &Value) -> bool {
    is_named_dag(match opener {
        Value::External(dotted) => dotted,
        other => other.made().map_or("", |call| call.text_of(Field::Function)),
    })
}

/// Whether an installed package other than Airflow makes this DAG, and so may add defaults of its own.
fn is_dag_of_a_library<'a>(flow: &Flow<'a>, call: Node<'a>) -> bool {
    let is_given_as_dag = || flow.sinks(call).iter().any(|sink| sink.node.parent().text_of(Field::Name) == "dag");
    let is_foreign =
        |name: String| name.split_once('.').is_some_and(|(package, _)| !matches!(package, "airflow" | "functools"));
    flow.external_callee(call).is_some_and(is_foreign) && (opens_dag(&Value::Made(call)) || is_given_as_dag())
}
