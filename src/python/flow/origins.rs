//! Backward: what an expression may hold.

use std::rc::Rc;

use super::{Flow, Worklist, reachable};
use crate::python::{Field, Import, Kind, Module, Node};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Something installed, by its dotted name; a builtin has no dot.
    External(String),
    /// A module of the repository, by its root.
    Module(Node<'a>),
    /// What this literal, definition, operation or call makes.
    Made(Node<'a>),
    /// The `self` of a method of this class.
    SelfOf(Node<'a>),
    Unknown,
}

impl<'a> Value<'a> {
    pub fn made(&self) -> Option<Node<'a>> {
        match self {
            Self::Made(node) => Some(*node),
            _ => None,
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.made().is_some_and(|node| node.is(kind))
    }
}

/// One step back: to another expression, to a binding, or to the end.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    Expression(Node<'a>),
    Target(Node<'a>),
    End(Value<'a>),
}

pub(super) const UNKNOWN: Step = Step::End(Value::Unknown);

impl<'a> Flow<'a> {
    /// Everything that `expression` may hold.
    pub fn origins(&self, expression: Node<'a>) -> Rc<Vec<Value<'a>>> {
        self.remember(
            &self.origins,
            expression,
            || vec![Value::Unknown],
            || self.settle(vec![Step::Expression(expression)]),
        )
    }

    /// The one literal, definition or call that `expression` always holds.
    pub fn sole_origin(&self, expression: Node<'a>) -> Option<Node<'a>> {
        match self.origins(expression).as_slice() {
            [only] => only.made(),
            _ => None,
        }
    }

    /// The literals, definitions and calls among what `expression` may hold.
    pub fn makers(&self, expression: Node<'a>) -> Vec<Node<'a>> {
        self.origins(expression).iter().filter_map(Value::made).collect()
    }

    /// The dotted name of the installed thing that `expression` may be.
    pub fn external(&self, expression: Node<'a>) -> Option<String> {
        self.origins(expression).iter().find_map(|value| match value {
            Value::External(name) => Some(name.clone()),
            _ => None,
        })
    }

    /// The dotted name of the installed thing that `call` calls.
    pub fn external_callee(&self, call: Node<'a>) -> Option<String> {
        self.external(call.get(Field::Function)?)
    }

    /// What a dotted name such as `package.module.Class` means in the file at `from`.
    pub fn lookup(&self, from: &str, dotted: &str) -> Vec<Value<'a>> {
        self.settle(self.imported(from, dotted))
    }

    pub(super) fn settle(&self, steps: Vec<Step<'a>>) -> Vec<Value<'a>> {
        let (mut work, mut values) = (Worklist::of(steps), Vec::new());
        while let Some(step) = work.pop() {
            match step {
                Step::Expression(node) => work.extend(self.sources(node)),
                Step::Target(node) => work.extend(self.assigned_to(node)),
                Step::End(value) => values.push(value),
            }
        }
        if values.is_empty() { vec![Value::Unknown] } else { values }
    }

    fn sources(&self, node: Node<'a>) -> Vec<Step<'a>> {
        match node.kind() {
            Kind::Identifier => match node.bindings() {
                bindings if bindings.is_empty() => self.unbound(node.module, node.text()),
                bindings => bindings.into_iter().map(Step::Target).collect(),
            },
            Kind::Parenthesized | Kind::Boolean | Kind::Type => node.children().map(Step::Expression).collect(),
            Kind::Conditional => node.children().step_by(2).map(Step::Expression).collect(),
            Kind::Walrus | Kind::Assignment => node.children().last().map(Step::Expression).into_iter().collect(),
            Kind::Attribute => {
                let owners = node.first().map(|owner| self.origins(owner)).unwrap_or_default();
                owners.iter().flat_map(|owner| self.member(owner, node.text_of(Field::Attribute), node)).collect()
            }
            Kind::Subscript => match (node.first(), node.get(Field::Subscript)) {
                (Some(container), Some(key)) if key.is(Kind::Slice) => {
                    let is_list = self.origins(container).iter().all(|value| value.is(Kind::List));
                    vec![if is_list { Step::End(Value::Made(node)) } else { UNKNOWN }]
                }
                (Some(container), Some(key)) => self.item(container, key),
                _ => vec![UNKNOWN],
            },
            Kind::Call => self.returned_by(node),
            _ => vec![Step::End(Value::Made(node))],
        }
    }

    /// A name that its module does not bind comes from a star import, or is a builtin.
    fn unbound(&self, module: &'a Module, name: &str) -> Vec<Step<'a>> {
        let stars = |root: Node<'a>| root.module.wildcards().filter_map(Import::binding);
        let starred_root = |star: Import| {
            let path = self.program.resolve(&star.binding.module.path, &star.module)?;
            Some(self.program.module(path)?.root())
        };
        let modules = reachable(module.root(), |&root| stars(root).filter_map(starred_root));
        let bindings = modules.iter().skip(1).flat_map(|root| root.declared(name)).map(Step::Target);
        // An installed module that is starred may hold the name; that matters only for the plugin's classes.
        let installed = modules
            .iter()
            .flat_map(|&root| stars(root))
            .filter(|star| star.module.starts_with("airflow") && name.starts_with(char::is_uppercase))
            .map(|star| Step::End(Value::External(format!("{}.{name}", star.module))));
        let found: Vec<_> = bindings.chain(installed).collect();
        if found.is_empty() { vec![Step::End(Value::External(name.to_owned()))] } else { found }
    }

    fn imported(&self, from: &str, dotted: &str) -> Vec<Step<'a>> {
        let module = |dotted: &str| self.program.resolve(from, dotted).map(|path| self.program.module(path));
        let (package, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
        let package =
            if package.bytes().all(|byte| byte == b'.') { &dotted[..dotted.len() - name.len()] } else { package };
        match (module(dotted), module(package)) {
            (Some(Some(module)), _) => vec![Step::End(Value::Module(module.root()))],
            (None, Some(Some(package))) => self.global(package, name),
            (None, None) => vec![Step::End(Value::External(dotted.to_owned()))],
            _ => vec![UNKNOWN],
        }
    }

    fn global(&self, module: &'a Module, name: &str) -> Vec<Step<'a>> {
        match module.root().declared(name) {
            bindings if bindings.is_empty() => self.unbound(module, name),
            bindings => bindings.into_iter().map(Step::Target).collect(),
        }
    }

    fn member(&self, owner: &Value<'a>, name: &str, attribute: Node<'a>) -> Vec<Step<'a>> {
        match owner {
            // A folder with no `__init__.py` looks installed until a module in it is named.
            Value::External(dotted) => self.imported(&attribute.module.path, &format!("{dotted}.{name}")),
            Value::Module(root) => {
                let is_package = root.module.path.ends_with("__init__.py") && root.declared(name).is_empty();
                if is_package {
                    self.imported(&root.module.path, &format!(".{name}"))
                } else {
                    self.global(root.module, name)
                }
            }
            Value::Made(node) if node.is(Kind::None) => Vec::new(),
            Value::Made(_) | Value::SelfOf(_) | Value::Unknown => self.class_member(owner, attribute),
        }
    }

    fn assigned_to(&self, target: Node<'a>) -> Vec<Step<'a>> {
        if let Some(import) = Import::binding(target) {
            return self.imported(&target.module.path, &import.target());
        }
        if target.parameter().is_some() {
            return self.passed_as(target);
        }
        let parent = target.parent();
        let right = parent.get(Field::Right);
        match parent.kind() {
            Kind::Function | Kind::Class | Kind::AugmentedAssignment => vec![Step::End(Value::Made(parent))],
            Kind::Assignment | Kind::Walrus => vec![Step::Expression(parent)],
            Kind::For | Kind::ForIn => right.map(|iterable| self.element_steps(iterable)).unwrap_or_default(),
            // The clients, DAGs and files that matter here all return themselves from `__enter__`.
            Kind::AsTarget if parent.parent().parent().is(Kind::WithItem) => {
                parent.parent().first().map(Step::Expression).into_iter().collect()
            }
            Kind::PatternList | Kind::TuplePattern | Kind::ListPattern => {
                let is_fixed = |sequence: Node| {
                    !sequence.children().any(|item| matches!(item.kind(), Kind::ListSplat | Kind::ListSplatPattern))
                };
                let position = parent.children().position(|item| item == target).unwrap_or(0);
                let unpack = |value: &Value<'a>| {
                    let sequence =
                        value.made().filter(|&node| node.is_sequence() && is_fixed(node) && is_fixed(parent));
                    sequence.and_then(|sequence| sequence.children().nth(position)).map_or(UNKNOWN, Step::Expression)
                };
                // `item, rest = rest` leads back here.
                let whole = || self.settle(vec![Step::Target(parent)]);
                self.remember(&self.origins, parent, || vec![Value::Unknown], whole).iter().map(unpack).collect()
            }
            _ => vec![UNKNOWN],
        }
    }

    fn returned_by(&self, call: Node<'a>) -> Vec<Step<'a>> {
        let Some(callee) = call.get(Field::Function) else { return vec![UNKNOWN] };
        let arguments = call.written_arguments();
        if let (Some((mapping, "get")), Some(&key)) = (call.method(), arguments.first())
            && self.origins(mapping).iter().all(|value| value.is(Kind::Dict))
        {
            let mut found = self.item(mapping, key);
            found.extend(arguments.get(1).copied().map(Step::Expression));
            return found;
        }
        let result = |callee: &Value<'a>| match callee.made() {
            Some(function) if matches!(function.kind(), Kind::Function | Kind::Lambda) && !function.is_generator() => {
                returns(function)
            }
            Some(function)
                if function.is_context_manager()
                    && function.and_descendants().any(|node| node.is(Kind::Yield) && node.first().is_some()) =>
            {
                let yields = function.and_descendants().filter(|node| node.is(Kind::Yield));
                yields.filter_map(Node::first).map(Step::Expression).collect()
            }
            _ => vec![Step::End(Value::Made(call))],
        };
        self.origins(callee).iter().flat_map(result).collect()
    }
}

pub(super) fn returns(function: Node<'_>) -> Vec<Step<'_>> {
    if function.is(Kind::Lambda) {
        return function.get(Field::Body).map(Step::Expression).into_iter().collect();
    }
    let statements = function.and_descendants().filter(|node| node.is(Kind::Return) && node.scope() == function);
    statements.filter_map(Node::first).map(Step::Expression).collect()
}

impl Node<'_> {
    pub fn is_sequence(self) -> bool {
        matches!(self.kind(), Kind::List | Kind::Tuple | Kind::ExpressionList)
    }

    pub(super) fn is_property(self) -> bool {
        self.is(Kind::Function) && self.decorators().any(|decorator| decorator.text().ends_with("property"))
    }

    pub(super) fn is_context_manager(self) -> bool {
        self.decorators().any(|decorator| decorator.text().ends_with("contextmanager"))
    }

    pub fn is_generator(self) -> bool {
        self.is(Kind::Generator)
            || self.is(Kind::Function)
                && self.and_descendants().any(|node| node.is(Kind::Yield) && node.scope() == self)
    }
}
