//! The `default_args` that reach a task from its DAG and its task groups.

use crate::python::{Entries, Field, Flow, Kind, Node, Value, reachable};
use crate::rules::plugin::Operator;

/// How far up through the callers of a factory function the DAG is looked for.
const MAX_CALLERS: usize = 8;

const PLUGIN_KEYS: [&str; 8] = [
    "clickhouse_conn_id",
    "database",
    "settings",
    "query_id",
    "with_column_types",
    "columnar",
    "external_tables",
    "types_check",
];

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
        let given = |name| {
            named
                .all(name)
                .flat_map(|entry| flow.origins(entry.value).to_vec())
                .filter(|origin| !origin.is(Kind::None))
                .collect::<Vec<_>>()
        };
        let of_each = |origins: Vec<Value<'a>>| {
            Self::any_of(
                origins
                    .iter()
                    .map(|origin| origin.made().map_or_else(Self::unknown, |made| Self::set_by(flow, made)))
                    .collect(),
            )
        };
        let dags = given("dag");
        let mut defaults = if dags.is_empty() { Self::around(flow, task, MAX_CALLERS) } else { of_each(dags) };
        defaults.update(of_each(given("task_group")));
        defaults.update(Self::set_afterwards(flow, task));
        defaults.update(Self::passed_to(flow, task));
        defaults
    }

    /// From the `with` blocks and decorators around `node`, and around the calls of its function.
    fn around(flow: &Flow<'a>, node: Node<'a>, callers_left: usize) -> Self {
        let (mut layers, mut outermost) = (Vec::new(), Self::default());
        for outer in node.and_ancestors().skip(1) {
            let openers: Vec<_> = match outer.kind() {
                Kind::With => {
                    outer.first().into_iter().flat_map(Node::children).filter_map(|item| item.first()).collect()
                }
                Kind::Function => outer.decorators().collect(),
                _ => continue,
            };
            let openers = openers
                .into_iter()
                .map(|opener| opener.first().filter(|_| opener.is(Kind::AsPattern)).unwrap_or(opener));
            let openers: Vec<_> = openers
                .filter(|opener| !opener.contains(node))
                .flat_map(|opener| flow.origins(opener).to_vec())
                .collect();
            layers.extend(
                openers
                    .iter()
                    .filter_map(Value::made)
                    .filter(|made| made.is(Kind::Call))
                    .map(|call| Self::set_by(flow, call)),
            );
            if openers.iter().any(opens_dag) {
                break;
            }
            if outer.is(Kind::Function) {
                let callers = flow.near_callers(outer);
                // A task that is built inside another task belongs to no DAG.
                let calls = callers
                    .invocations
                    .iter()
                    .filter(|invocation| invocation.callee.parent().text_of(Field::Name) != "python_callable");
                let mut choices: Vec<_> = calls
                    .take(if callers_left == 0 { 0 } else { usize::MAX })
                    .map(|invocation| Self::around(flow, invocation.call, callers_left / 2))
                    .collect();
                choices.extend((callers_left == 0 || !callers.escapes.is_empty()).then(Self::unknown));
                outermost = Self::any_of(choices);
                break;
            }
        }
        layers.into_iter().rev().for_each(|layer| outermost.update(layer));
        outermost
    }

    /// What holds inside the DAG or group that `call` makes, through a subclass, a `partial` or a context manager.
    fn set_by(flow: &Flow<'a>, call: Node<'a>) -> Self {
        let made = |expression: Node<'a>| {
            flow.origins(expression)
                .iter()
                .filter_map(Value::made)
                .filter(|made| made.is(Kind::Call))
                .collect::<Vec<_>>()
        };
        let parents = |call: &Node<'a>| {
            let groups: Vec<_> = flow.arguments(*call).named.all("parent_group").map(|entry| entry.value).collect();
            groups.into_iter().chain(call.get(Field::Function)).flat_map(made).collect::<Vec<_>>()
        };
        let mut defaults = Self::default();
        reachable(call, parents).into_iter().rev().for_each(|outer| defaults.update(Self::passed_to(flow, outer)));
        let functions = flow.called_by(call);
        let inner = functions.iter().flat_map(|function| function.and_descendants()).filter(|node| node.is(Kind::Call));
        let choices: Vec<_> =
            inner.map(|inner| Self::passed_to(flow, inner)).filter(|inner| !inner.sources.is_empty()).collect();
        defaults.entries.is_open |= opens_dag(&Value::Made(call)) && !functions.is_empty() && choices.is_empty();
        defaults.update(Self::any_of(choices));
        defaults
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
                let mut changed = holder
                    .parent()
                    .get(Field::Right)
                    .filter(|_| holder.is_target())
                    .map(|value| flow.entries(value))
                    .unwrap_or_default();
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

fn opens_dag(opener: &Value) -> bool {
    let name = match opener {
        Value::External(dotted) => dotted.as_str(),
        other => other.made().map_or("", |call| call.text_of(Field::Function)),
    };
    name.to_ascii_lowercase().ends_with("dag")
}
