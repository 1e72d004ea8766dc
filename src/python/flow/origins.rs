//! Backward: what an expression may hold.

use super::{Flow, Known, Traced, Unknown, Why, Worklist};
use crate::python::{Field, Import, Kind, Module, Node};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Something installed, by its dotted name. A builtin has no dot, a method of a literal is named as `str.join`,
    /// and a member of what a call gives as `logging.getLogger().info`.
    External(String),
    /// A module of the repository, by its root.
    Module(Node<'a>),
    /// What this literal, definition, operation or call makes.
    Made(Node<'a>),
}

impl<'a> Value<'a> {
    pub fn made(&self) -> Option<Node<'a>> {
        if let Self::Made(node) = self { Some(*node) } else { None }
    }
}

/// One step back: to another expression, to a binding, or to the end.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum BackStep<'a> {
    Expression(Node<'a>),
    Target(Node<'a>),
    End(Known<'a, Value<'a>>),
}

impl<'a> From<Unknown<'a>> for BackStep<'a> {
    fn from(unknown: Unknown<'a>) -> Self {
        Self::End(Err(unknown))
    }
}

pub(super) type Steps<'a> = Known<'a, Vec<BackStep<'a>>>;

fn end(value: Value<'_>) -> Steps<'_> {
    Ok(vec![BackStep::End(Ok(value))])
}

impl<'a> Flow<'a> {
    /// Everything that `expression` may hold. It is never empty.
    pub fn origins(&self, expression: Node<'a>) -> Traced<'a, Value<'a>> {
        let settle = || self.settle(vec![BackStep::Expression(expression)], expression);
        self.remember(&self.origins, expression, Traced::from, settle)
    }

    /// The literals, definitions and calls of the repository that `expression` may hold, if it holds nothing else.
    pub fn makers(&self, expression: Node<'a>) -> Known<'a, Vec<Node<'a>>> {
        self.origins(expression).each().map(|origin| origin?.made().ok_or(Why::RunTime.at(expression))).collect()
    }

    /// The one literal, definition or call that `expression` always holds.
    pub fn sole_origin(&self, expression: Node<'a>) -> Known<'a, Node<'a>> {
        match self.makers(expression)?[..] {
            [only] => Ok(only),
            _ => Err(Why::RunTime.at(expression)),
        }
    }

    /// The dotted name of the installed thing that `expression` always is.
    pub fn external(&self, expression: Node<'a>) -> Known<'a, String> {
        match self.origins(expression).complete()?.as_mut_slice() {
            [Value::External(name)] => Ok(std::mem::take(name)),
            _ => Err(Why::RunTime.at(expression)),
        }
    }

    /// The dotted name of the installed thing that `call` always calls.
    pub fn callee(&self, call: Node<'a>) -> Known<'a, String> {
        self.external(call.get(Field::Function).ok_or(Why::RunTime.at(call))?)
    }

    /// Whether `node` is sure to be a call of one of these installed things.
    pub fn is_call_of(&self, node: Node<'a>, names: &[&str]) -> bool {
        node.is(Kind::Call) && self.callee(node).is_ok_and(|name| names.contains(&name.as_str()))
    }

    pub(super) fn settle(&self, steps: Vec<BackStep<'a>>, asked: Node<'a>) -> Traced<'a, Value<'a>> {
        let (mut work, mut values) = (Worklist::of(steps), Vec::new());
        while let Some(step) = work.pop() {
            let steps = match step {
                BackStep::Expression(node) => self.take_step(node).and_then(|()| self.sources(node)),
                BackStep::Target(node) => self.assigned_to(node),
                BackStep::End(value) => {
                    values.push(value);
                    continue;
                }
            };
            work.extend(steps.unwrap_or_else(|unknown| vec![unknown.into()]));
        }
        if values.is_empty() { Why::RunTime.at(asked).into() } else { values.into_iter().collect() }
    }

    fn sources(&self, node: Node<'a>) -> Steps<'a> {
        let part = |field| node.get(field).ok_or(Why::RunTime.at(node));
        match node.kind() {
            Kind::Identifier => match node.bindings() {
                bindings if bindings.is_empty() => self.unbound(node.module, node.text(), node),
                bindings => Ok(bindings.into_iter().map(BackStep::Target).collect()),
            },
            Kind::Parenthesized | Kind::Boolean | Kind::Type => Ok(node.children().map(BackStep::Expression).collect()),
            Kind::Conditional => Ok(node.children().step_by(2).map(BackStep::Expression).collect()),
            Kind::Walrus | Kind::Assignment => {
                Ok(node.children().last().map(BackStep::Expression).into_iter().collect())
            }
            Kind::Attribute => self.member(part(Field::Object)?, node),
            Kind::Subscript => self.item(part(Field::Value)?, part(Field::Subscript)?),
            Kind::Call => self.returned_by(node, part(Field::Function)?),
            Kind::Yield | Kind::ListSplat | Kind::Other => Err(Why::RunTime.at(node)),
            _ => end(Value::Made(node)),
        }
    }

    /// A name that its module does not bind comes from a star import, or is a builtin.
    fn unbound(&self, module: &'a Module, name: &str, at: Node<'a>) -> Steps<'a> {
        let (mut modules, mut found) = (Worklist::of([module.root()]), Vec::new());
        while let Some(root) = modules.pop() {
            found.extend(root.declared(name).into_iter().filter(|_| root != module.root()).map(BackStep::Target));
            for star in root.module.wildcards().filter_map(Import::binding) {
                match self.program.resolve(&root.module.path, &star.module) {
                    Some(path) => modules.extend([self.open(path, at)?.root()]),
                    // An installed module that is starred may hold the name; that matters for Airflow's classes.
                    None if star.module.starts_with("airflow") && name.starts_with(char::is_uppercase) => {
                        found.push(BackStep::End(Ok(Value::External(format!("{}.{name}", star.module)))));
                    }
                    None => {}
                }
            }
        }
        if found.is_empty() { end(Value::External(name.to_owned())) } else { Ok(found) }
    }

    fn imported(&self, dotted: &str, at: Node<'a>) -> Steps<'a> {
        let resolve = |dotted: &str| self.program.resolve(&at.module.path, dotted);
        let (package, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
        let package =
            if package.bytes().all(|byte| byte == b'.') { &dotted[..dotted.len() - name.len()] } else { package };
        match (resolve(dotted), resolve(package)) {
            (Some(path), _) => end(Value::Module(self.open(path, at)?.root())),
            (None, Some(package)) => self.global(self.open(package, at)?, name, at),
            (None, None) => end(Value::External(dotted.to_owned())),
        }
    }

    fn global(&self, module: &'a Module, name: &str, at: Node<'a>) -> Steps<'a> {
        self.check_not_stored(name, [module, at.module])?;
        match module.root().declared(name) {
            bindings if bindings.is_empty() => self.unbound(module, name, at),
            bindings => Ok(bindings.into_iter().map(BackStep::Target).collect()),
        }
    }

    /// Fails if one of the modules, or the home file, may set an attribute of this name on a module or a class.
    fn check_not_stored(&self, name: &str, modules: [&'a Module; 2]) -> Known<'a, ()> {
        let stores_in = |module: &'a Module| {
            let by_name = module.free_reads("setattr").map(|setter| Why::Reflection.at(setter));
            module.stores(name).map(|store| Why::Changed.at(store)).chain(by_name)
        };
        modules.into_iter().chain([self.home]).flat_map(stores_in).next().map_or(Ok(()), Err)
    }

    fn member(&self, owner: Node<'a>, attribute: Node<'a>) -> Steps<'a> {
        let name = attribute.text_of(Field::Attribute);
        let of_owner = |owner: Known<'a, Value<'a>>| match owner {
            // A folder with no `__init__.py` looks installed until a module in it is named.
            Ok(Value::External(dotted)) => self.imported(&format!("{dotted}.{name}"), attribute),
            Ok(Value::Module(root)) if root.module.path.ends_with("__init__.py") && root.declared(name).is_empty() => {
                self.imported(&format!(".{name}"), root)
            }
            Ok(Value::Module(root)) => self.global(root.module, name, attribute),
            Ok(Value::Made(class)) if class.is(Kind::Class) && !class.declared(name).is_empty() => {
                self.check_not_stored(name, [class.module, attribute.module])?;
                // A base or a decorator can turn what a class declares into something else, as `Enum` does.
                let is_bare = class.get(Field::Superclasses).and_then(Node::first).is_none()
                    && class.decorators().next().is_none();
                let is_kept = |binding: Node<'a>| is_bare || binding.parent().is(Kind::Function);
                let step = |it| if is_kept(it) { BackStep::Target(it) } else { Why::RunTime.at(attribute).into() };
                Ok(class.declared(name).into_iter().map(step).collect())
            }
            Ok(Value::Made(made)) => match self.type_name(made) {
                Some(kind) => end(Value::External(format!("{kind}.{name}"))),
                None => Err(Why::RunTime.at(attribute)),
            },
            Err(unknown) if unknown.why == Why::OutOfWork => Err(unknown),
            Err(_) => Ok(seen_on_self(attribute).chain([Why::RunTime.at(attribute).into()]).collect()),
        };
        Ok(self.origins(owner).each().map(of_owner).collect::<Known<Vec<_>>>()?.concat())
    }

    /// How the members of what `made` makes are named.
    fn type_name(&self, made: Node<'a>) -> Option<String> {
        let kind = match made.kind() {
            Kind::Dict | Kind::DictComprehension => "dict",
            Kind::List | Kind::ListComprehension => "list",
            _ if self.is_text(made) => "str",
            Kind::Call => return Some(format!("{}()", self.callee(made).ok()?)),
            _ => return None,
        };
        Some(kind.to_owned())
    }

    fn assigned_to(&self, target: Node<'a>) -> Steps<'a> {
        if let Some(import) = Import::binding(target) {
            return self.imported(&import.target(), target);
        }
        self.check_no_reflection(target.module)?;
        let (parent, unknown) = (target.parent(), Why::RunTime.at(target));
        match parent.kind() {
            _ if target.parameter().is_some() => Err(Why::Parameter.at(target)),
            Kind::Function | Kind::Class | Kind::AugmentedAssignment => end(Value::Made(parent)),
            Kind::Assignment | Kind::Walrus => Ok(vec![BackStep::Expression(parent)]),
            Kind::For | Kind::ForIn => self.element_steps(parent.get(Field::Right).ok_or(unknown)?),
            Kind::AsTarget if parent.parent().parent().is(Kind::WithItem) => {
                // The DAGs, groups and clients that matter here return themselves from `__enter__`.
                let entered = parent.parent().first().ok_or(unknown)?;
                self.makers(entered)?.into_iter().try_for_each(|made| self.callee(made).map(drop))?;
                Ok(vec![BackStep::Expression(entered)])
            }
            Kind::PatternList | Kind::TuplePattern | Kind::ListPattern => self.unpacked(target),
            _ => Err(unknown),
        }
    }

    fn returned_by(&self, call: Node<'a>, callee: Node<'a>) -> Steps<'a> {
        let result = |callee: Known<'a, Value<'a>>| match callee.map_err(|unknown| Unknown { at: call, ..unknown }) {
            Ok(Value::External(name)) if name == "dict.get" => self.looked_up(call),
            Ok(Value::Made(function)) if function.runs_when_called() => Ok(returns(function, call)),
            Ok(Value::Made(class)) if class.is(Kind::Class) => end(Value::Made(call)),
            Ok(Value::External(_)) => end(Value::Made(call)),
            Err(unknown) if unknown.why == Why::OutOfWork => Err(unknown),
            _ => Err(Why::RunTime.at(call)),
        };
        Ok(self.origins(callee).each().map(result).collect::<Known<Vec<_>>>()?.concat())
    }
}

/// For `self.name`: what its class stores there. Other code may store more, so this is evidence and no proof.
fn seen_on_self(attribute: Node<'_>) -> impl Iterator<Item = BackStep<'_>> {
    let class = attribute.enclosing(Kind::Class).filter(|_| attribute.text_of(Field::Object) == "self");
    let stores = attribute.module.stores(attribute.text_of(Field::Attribute));
    stores.filter(move |store| class.is_some_and(|class| class.contains(*store))).map(BackStep::Target)
}

fn returns<'a>(function: Node<'a>, call: Node<'a>) -> Vec<BackStep<'a>> {
    let Some(body) = function.get(Field::Body) else { return Vec::new() };
    if function.is(Kind::Lambda) {
        return vec![BackStep::Expression(body)];
    }
    let nothing = BackStep::from(Why::RunTime.at(call));
    let statements = body.and_descendants().filter(|node| node.is(Kind::Return) && node.scope() == function);
    let values = statements.map(|statement| statement.first().map_or(nothing.clone(), BackStep::Expression));
    let may_reach_end = !body.children().last().is_some_and(|last| last.is(Kind::Return));
    values.chain(may_reach_end.then(|| nothing.clone())).collect()
}

impl Module {
    /// Each `x.name` that is assigned to.
    pub fn stores<'a>(&'a self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.attributes(name).filter(|attribute| attribute.is_target())
    }

    /// Each `x.name`.
    pub fn attributes<'a>(&'a self, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.identifiers(name).filter(|name| name.role() == Field::Attribute).map(Node::parent)
    }
}
