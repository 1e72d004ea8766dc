//! Matches the arguments of calls with the parameters of functions, in both directions.

use super::calls::Invocation;
use super::origins::{Step, UNKNOWN};
use super::{Arguments, Entries, Flow, Value};
use crate::python::{Field, Kind, Node};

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
        self.is(Kind::Function) && self.scope().is(Kind::Class) && !self.has_decorator("staticmethod")
    }

    pub(super) fn has_decorator(self, name: &str) -> bool {
        self.decorators().any(|decorator| decorator.text() == name)
    }

    /// Whether calling this function makes an Airflow task, and leaves its body for later.
    pub fn is_task(self) -> bool {
        self.decorators().any(|name| name.text().starts_with("task") && !name.text().starts_with("task_group"))
    }
}

impl<'a> Flow<'a> {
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
            for named in self.overriding_keywords(invocation).iter().chain([named]) {
                steps.extend(named.all(name.text()).map(|entry| Step::Expression(entry.value)));
            }
            if !named.all(name.text()).any(|entry| entry.is_certain) {
                steps.push(default.clone());
                // Airflow fills the remaining parameters of a task from its context.
                let is_filled_later = !invocation.is_direct() || function.is_task();
                steps.extend(default_arguments(invocation.call, function, name.text()).map(Step::Expression));
                if named.is_open || starred.is_some() || is_filled_later {
                    steps.push(UNKNOWN);
                }
            }
        }
        // Whoever triggers a run can set the parameters of a `@dag` function.
        let is_dag = |decorator: Node| decorator.get(Field::Function).unwrap_or(decorator).text() == "dag";
        if !callers.are_all_seen() || function.decorators().any(is_dag) || self.has_reshaping_decorator(function) {
            steps.extend([default, UNKNOWN]);
        }
        steps
    }

    /// For a `partial`: the keywords of each call of its result.
    fn overriding_keywords(&self, invocation: &Invocation<'a>) -> Vec<Entries<'a>> {
        let is_partial = invocation.call.text_of(Field::Function).ends_with("partial");
        let sinks = if is_partial { self.sinks(invocation.call) } else { Default::default() };
        sinks.iter().filter_map(|sink| sink.node.call()).map(|call| self.arguments(call).named).collect()
    }

    /// Whether a decorator of the repository calls `function` with other arguments than it was given itself.
    fn has_reshaping_decorator(&self, function: Node<'a>) -> bool {
        let reshapes = |call: Node<'a>| {
            let is_wrapped = |binding: &Node| binding.parameter().is_some() && binding.scope() != call.scope();
            let names = call.scope().parameters().into_iter().map(|parameter| parameter.name.text());
            let passed = call.written_arguments().into_iter().map(|argument| argument.text().trim_start_matches('*'));
            let decorated = call.get(Field::Function).and_then(|callee| callee.bindings().pop()).filter(is_wrapped);
            decorated.is_some_and(|name| name.scope().parameters().len() == 1) && !names.eq(passed)
        };
        let names = function.decorators().map(|decorator| decorator.get(Field::Function).unwrap_or(decorator));
        let definitions = names.flat_map(|name| self.makers(name)).filter(|made| made.is(Kind::Function));
        definitions.flat_map(Node::and_descendants).filter(|node| node.is(Kind::Call)).any(reshapes)
    }

    /// The arguments and the default that the parameter `name` takes, if every call is in sight.
    pub fn arguments_for(&self, name: Node<'a>) -> Option<Vec<Node<'a>>> {
        let argument = |step| if let Step::Expression(argument) = step { Some(argument) } else { None };
        self.passed_as(name).into_iter().map(argument).collect()
    }

    /// What the `*args` of `function` collects from each call, if every call is in sight.
    pub fn collected_positionals(&self, function: Node<'a>) -> Option<Vec<Vec<Node<'a>>>> {
        let callers = self.near_callers(function);
        let named = function.parameters().iter().filter(|parameter| parameter.position.is_some()).count();
        let collected = |Invocation { arguments, .. }: &Invocation<'a>| {
            let rest = arguments.positional.iter().skip(named.saturating_sub(usize::from(function.is_bound())));
            arguments.starred.is_none().then(|| rest.copied().collect())
        };
        callers.are_all_seen().then(|| callers.invocations.iter().map(collected).collect())?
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
        entries.is_open |= !callers.are_all_seen();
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
            found
                .map(|parameter| parameter.name)
                .filter(|_| position.is_none() || !self.has_reshaping_decorator(function))
        };
        self.functions(callee)?.into_iter().map(receiver).collect()
    }
}

/// What the `default_args` that are written in the module of `call` may give the parameter of an operator.
fn default_arguments<'a>(call: Node<'a>, function: Node<'a>, name: &'a str) -> impl Iterator<Item = Node<'a>> {
    let is_operator = function.text_of(Field::Name) == "__init__"
        && ["Operator", "Sensor"].iter().any(|word| function.scope().text_of(Field::Superclasses).contains(word));
    let given = call.module.identifiers("default_args").filter(move |_| is_operator).map(Node::parent);
    let values = given.filter(|given| matches!(given.kind(), Kind::Assignment | Kind::Keyword));
    let items = values.flat_map(Node::and_descendants).filter(move |item| match item.kind() {
        Kind::Pair => item.first().and_then(Node::string).is_some_and(|key| key == name),
        Kind::Keyword => item.text_of(Field::Name) == name,
        _ => false,
    });
    items.filter_map(|item| item.get(Field::Value))
}
