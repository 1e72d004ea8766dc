//! The `default_args` that reach a task from its DAG and its task groups.

use crate::python::{Entries, Field, Flow, Kind, Node, Value};

/// How far up through the callers of a factory function the DAG is looked for.
const MAX_CALLERS: usize = 8;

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
        defaults.update(Self::set_by(flow, task));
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
                let calls = callers.invocations.iter().filter(|invocation| invocation.is_direct());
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

    /// What a call of `DAG`, `TaskGroup` or an operator passes as `default_args`.
    fn set_by(flow: &Flow<'a>, call: Node<'a>) -> Self {
        let named = flow.arguments(call).named;
        let sources: Vec<_> = named.all("default_args").map(|entry| entry.value).collect();
        let mut entries = Entries::any_of(sources.iter().map(|&source| flow.entries(source)).collect());
        let is_dag = opens_dag(&Value::Made(call));
        entries.is_open |= is_dag && (sources.is_empty() && named.is_open || !flow.called_by(call).is_empty());
        Self { entries, sources }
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
