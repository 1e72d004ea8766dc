//! Matches the arguments of calls with the parameters of functions, in both directions.

use std::rc::Rc;

use super::origins::{Step, UNKNOWN};
use super::{Entries, Entry, Flow, Value};
use crate::python::{Field, Kind, Node};

#[derive(Clone, Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Node<'a>>,
    /// The `*args` after which no position is known.
    pub starred: Option<Node<'a>>,
    /// Keywords, with those that `**` spreads.
    pub named: Entries<'a>,
}

impl<'a> Arguments<'a> {
    /// The argument for the parameter with this position and name.
    pub fn get(&self, position: usize, name: &str) -> Option<Node<'a>> {
        self.positional.get(position).copied().or_else(|| self.named.get(name).map(|entry| entry.value))
    }
}

/// A call of a function, made here or handed to a pool, `partial` or an operator to make.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub call: Node<'a>,
    pub callee: Node<'a>,
    pub arguments: Arguments<'a>,
}

impl Invocation<'_> {
    pub fn is_direct(&self) -> bool {
        self.callee.call().is_some()
    }
}

pub struct Callers<'a> {
    pub invocations: Vec<Invocation<'a>>,
    /// The places where the function is handed to something that we cannot follow.
    pub escapes: Vec<Node<'a>>,
}

impl<'a> Callers<'a> {
    fn unknown(function: Node<'a>) -> Self {
        Self { invocations: Vec::new(), escapes: vec![function] }
    }
}

pub struct Parameter<'a> {
    pub name: Node<'a>,
    pub entry: Node<'a>,
    pub position: Option<usize>,
}

impl<'a> Node<'a> {
    /// The parameters of a function or lambda, with `*args` and `**kwargs`.
    pub fn parameters(self) -> Vec<Parameter<'a>> {
        let mut next_position = Some(0);
        let parameter = |entry: Self| {
            if entry.text().starts_with('*') {
                next_position = None;
            }
            let name = entry.and_descendants().find(|node| node.is(Kind::Identifier))?;
            let position = next_position;
            next_position = position.map(|position| position + 1);
            Some(Parameter { name, entry, position })
        };
        self.get(Field::Parameters).into_iter().flat_map(Self::children).filter_map(parameter).collect()
    }

    /// Whether the first parameter of this function is `self` or `cls`.
    pub fn is_bound(self) -> bool {
        self.is(Kind::Function)
            && self.scope().is(Kind::Class)
            && !self.decorators().any(|name| name.text() == "staticmethod")
    }
}

impl<'a> Flow<'a> {
    pub fn arguments(&self, call: Node<'a>) -> Arguments<'a> {
        let mut arguments = Arguments::default();
        for written in call.written_arguments() {
            match (written.kind(), written.children().last()) {
                (Kind::Keyword, Some(value)) => {
                    arguments.named.set(Entry::new(written.text_of(Field::Name), value, written))
                }
                (Kind::DictSplat, Some(mapping)) => arguments.named.update(&self.entries(mapping)),
                (Kind::ListSplat, _) => arguments.starred = arguments.starred.or(Some(written)),
                _ if arguments.starred.is_none() => arguments.positional.push(written),
                _ => {}
            }
        }
        arguments
    }

    /// The function that `call` runs or arranges to run, with what it is given.
    pub(super) fn invocation(&self, call: Node<'a>) -> Option<Invocation<'a>> {
        let mut arguments = self.arguments(call);
        let function = call.get(Field::Function)?;
        let last_name = function.text().rsplit('.').next().unwrap_or_default();
        let callee = if let Some(callable) = arguments.named.get("python_callable").map(|entry| entry.value) {
            let given = |name| arguments.named.get(name).map(|entry| entry.value);
            let list = given("op_args").and_then(|list| self.sole_origin(list)).filter(|list| list.is_sequence());
            let positional = list.into_iter().flat_map(Node::children).collect();
            let named = given("op_kwargs").map(|mapping| self.entries(mapping)).unwrap_or_default();
            arguments = Arguments { positional, starred: given("op_args").filter(|_| list.is_none()), named };
            callable
        } else if matches!(last_name, "submit" | "partial") && !arguments.positional.is_empty() {
            arguments.positional.remove(0)
        } else {
            match function.method() {
                Some((task, "override")) => task,
                _ => function,
            }
        };
        Some(Invocation { call, callee, arguments })
    }

    /// The functions of the repository that `callee` runs, or `None` if it may be something else.
    pub(super) fn functions(&self, callee: Node<'a>) -> Option<Vec<Node<'a>>> {
        let function = |value: &Value<'a>| match value.made()? {
            class if class.is(Kind::Class) => self.initializer(class),
            function => matches!(function.kind(), Kind::Function | Kind::Lambda).then_some(function),
        };
        self.origins(callee).iter().map(function).collect()
    }

    /// The functions of the repository that `call` may run.
    pub fn called_by(&self, call: Node<'a>) -> Vec<Node<'a>> {
        self.invocation(call).and_then(|invocation| self.functions(invocation.callee)).unwrap_or_default()
    }

    /// The `__init__` of the repository that runs when `class` is called.
    pub fn initializer(&self, class: Node<'a>) -> Option<Node<'a>> {
        self.lineage(class).into_iter().find_map(|class| class.declared("__init__").last().map(|name| name.parent()))
    }

    /// As `callers`, but for a general library they count as unknown.
    pub fn near_callers(&self, function: Node<'a>) -> Rc<Callers<'a>> {
        if self.program.is_widely_used(&function.module.path) {
            Rc::new(Callers::unknown(function))
        } else {
            self.callers(function)
        }
    }

    pub(super) fn callers(&self, function: Node<'a>) -> Rc<Callers<'a>> {
        let unknown = || Callers::unknown(function);
        self.remember(&self.callers, function, unknown, || {
            let mut sinks = self.sinks(function).to_vec();
            if function.text_of(Field::Name) == "__init__" {
                let heirs = super::reachable(function.scope(), |&class| self.subclasses(class));
                let classes = heirs.into_iter().filter(|&class| self.initializer(class) == Some(function));
                let is_type =
                    |node: Node| node.parent().role() == Field::Superclasses || node.enclosing(Kind::Type).is_some();
                sinks.extend(classes.flat_map(|class| self.sinks(class).to_vec()).filter(|sink| !is_type(sink.node)));
            }
            let mut callers = Callers { invocations: Vec::new(), escapes: Vec::new() };
            for sink in sinks {
                let calls = sink.node.and_ancestors().skip(1).take(3).filter(|node| node.is(Kind::Call));
                match calls.filter_map(|call| self.invocation(call)).filter(|found| found.callee == sink.node).last() {
                    Some(invocation) if !sink.is_wrapped => callers.invocations.push(invocation),
                    _ => callers.escapes.push(sink.node),
                }
            }
            callers
        })
    }

    pub(super) fn passed_as(&self, name: Node<'a>) -> Vec<Step<'a>> {
        let function = name.scope();
        let Some(parameter) = function.parameters().into_iter().find(|parameter| parameter.name == name) else {
            return vec![UNKNOWN];
        };
        if parameter.entry.text().starts_with('*') {
            return vec![Step::End(Value::Made(name.parent()))];
        }
        if function.is_bound() && parameter.position == Some(0) {
            return vec![Step::End(Value::SelfOf(function.scope()))];
        }
        let callers = self.near_callers(function);
        let position = parameter.position.map(|position| position - usize::from(function.is_bound()));
        let default = parameter.entry.get(Field::Value).map_or(UNKNOWN, Step::Expression);
        let mut steps = Vec::new();
        for invocation in &callers.invocations {
            let Arguments { positional, starred, named } = &invocation.arguments;
            if let Some(&argument) = position.and_then(|position| positional.get(position)) {
                steps.push(Step::Expression(argument));
                continue;
            }
            steps.extend(named.all(name.text()).map(|entry| Step::Expression(entry.value)));
            if !named.all(name.text()).any(|entry| entry.is_certain) {
                steps.push(default.clone());
                // Airflow fills the remaining parameters of a task from its context, and of an operator from `default_args`.
                let is_filled_later =
                    !invocation.is_direct() || function.decorators().any(|name| name.text().starts_with("task"));
                if named.is_open || starred.is_some() || is_filled_later {
                    steps.push(UNKNOWN);
                }
            }
        }
        if callers.invocations.is_empty() || !callers.escapes.is_empty() {
            steps.extend([default, UNKNOWN]);
        }
        steps
    }

    /// The keywords that the `**kwargs` of `function` collects.
    pub(super) fn collected_keywords(&self, function: Node<'a>) -> Entries<'a> {
        let (callers, parameters) = (self.near_callers(function), function.parameters());
        let collected = callers.invocations.iter().map(|invocation| {
            let mut named = invocation.arguments.named.clone();
            named.items.retain(|entry| !parameters.iter().any(|parameter| parameter.name.text() == entry.key));
            named
        });
        let mut entries = Entries::any_of(collected.collect());
        entries.is_open |= callers.invocations.is_empty() || !callers.escapes.is_empty();
        entries
    }

    /// The parameters that receive `value` in `call`, or `None` if it goes where we cannot follow.
    pub(super) fn receivers(&self, call: Node<'a>, value: Node<'a>) -> Option<Vec<Node<'a>>> {
        let Invocation { callee, arguments, .. } = self.invocation(call)?;
        let position = arguments.positional.iter().position(|&argument| argument == value);
        let key = arguments.named.items.iter().find(|entry| entry.value == value).map(|entry| entry.key.as_str());
        let receiver = |function: Node<'a>| {
            let position = position.map(|position| position + usize::from(function.is_bound()));
            let mut parameters = function.parameters().into_iter();
            let found = parameters
                .find(|found| position.is_some() && found.position == position || Some(found.name.text()) == key);
            found.map(|parameter| parameter.name)
        };
        self.functions(callee)?.into_iter().map(receiver).collect()
    }
}
