//! What a call runs and with which arguments, and who calls a function.

use std::rc::Rc;

use super::{Entries, Entry, Flow, Sink, Value};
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

    /// With no caller in sight, it may be called by Airflow, by name from a YAML file, or from another repository.
    pub fn are_all_seen(&self) -> bool {
        !self.invocations.is_empty() && self.escapes.is_empty()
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
        } else if !arguments.positional.is_empty() && self.is_unbound_method(function) {
            arguments.positional.remove(0);
            function
        } else {
            match function.method() {
                Some((task, "override")) => task,
                _ => function,
            }
        };
        Some(Invocation { call, callee, arguments })
    }

    /// As in `Base.__init__(self, ...)`, where the first argument is the instance.
    fn is_unbound_method(&self, callee: Node<'a>) -> bool {
        let takes_instance = |method: Node| method.is_bound() && !method.has_decorator("classmethod");
        callee.get(Field::Object).is_some_and(|owner| !self.classes_named(owner).is_empty())
            && self.makers(callee).into_iter().any(takes_instance)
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
                let heirs = self.family(function.scope()).into_iter();
                let classes = heirs.filter(|&class| self.initializer(class) == Some(function));
                // `Base.__init__` is among the function's own sinks.
                let may_build = |sink: &Sink| {
                    !sink.node.is_base_or_annotation() && !matches!(sink.node.member(), Some(("__init__", _)))
                };
                sinks.extend(classes.flat_map(|class| self.sinks(class).to_vec()).filter(may_build));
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

    /// `node`, the calls of its function, the calls of theirs, and so on. A task starts a chain of its own.
    pub fn call_chain(&self, node: Node<'a>) -> Vec<Node<'a>> {
        super::reachable(node, |&node| match function_of(node).filter(|function| !function.is_task()) {
            Some(getter) if getter.is_property() => self.sinks(getter).iter().map(|sink| sink.node).collect(),
            Some(function) => {
                let callers = self.near_callers(function);
                callers.invocations.iter().filter(|found| found.is_direct()).map(|found| found.call).collect()
            }
            None => Vec::new(),
        })
    }

    /// Whether `node` may run while a module is imported, as when Airflow parses a DAG file.
    pub fn runs_on_import(&self, node: Node<'a>) -> bool {
        let is_for_scripts = |outer: Node| outer.is(Kind::If) && outer.text().starts_with("if __name__");
        let mut sites = self.call_chain(node).into_iter();
        sites.any(|site| function_of(site).is_none() && !site.and_ancestors().any(is_for_scripts))
    }
}

fn function_of(node: Node<'_>) -> Option<Node<'_>> {
    node.and_ancestors().skip(1).find(|outer| matches!(outer.kind(), Kind::Function | Kind::Lambda))
}
