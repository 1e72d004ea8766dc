//! The classes of the repository: who inherits from whom, and what their attributes hold.

use super::origins::{Step, UNKNOWN, returns};
use super::{Flow, Value, reachable};
use crate::python::{Field, Kind, Module, Node};

impl<'a> Flow<'a> {
    /// The classes of the repository that `value` is, or is an instance of. `self` may be of a subclass.
    pub fn classes_of(&self, value: &Value<'a>) -> Vec<Node<'a>> {
        match value {
            Value::SelfOf(class) if self.program.is_widely_used(&class.module.path) => vec![*class],
            Value::SelfOf(class) => self.family(*class),
            Value::Made(class) if class.is(Kind::Class) => vec![*class],
            Value::Made(call) => match (call.text_of(Field::Function), call.enclosing(Kind::Class)) {
                ("super", Some(class)) => self.bases(class),
                ("cls" | "type(self)" | "self.__class__", Some(class)) => self.classes_of(&Value::SelfOf(class)),
                _ => call.get(Field::Function).map(|callee| self.classes_named(callee)).unwrap_or_default(),
            },
            _ => Vec::new(),
        }
    }

    pub(super) fn classes_named(&self, expression: Node<'a>) -> Vec<Node<'a>> {
        self.makers(expression).into_iter().filter(|node| node.is(Kind::Class)).collect()
    }

    fn bases(&self, class: Node<'a>) -> Vec<Node<'a>> {
        let written = class.get(Field::Superclasses).into_iter().flat_map(Node::children);
        written.flat_map(|base| self.classes_named(base)).collect()
    }

    /// The class and those of its ancestors that the repository defines, in the order that Python searches them.
    pub fn lineage(&self, class: Node<'a>) -> Vec<Node<'a>> {
        let mut left = reachable(class, |&class| self.bases(class).into_iter().rev());
        if left.iter().all(|&class| self.bases(class).len() <= 1) {
            return left;
        }
        // A base that two classes share comes after both.
        let mut ordered = Vec::new();
        while !left.is_empty() {
            let bases: Vec<_> = left.iter().flat_map(|&class| self.bases(class)).collect();
            ordered.push(left.remove(left.iter().position(|class| !bases.contains(class)).unwrap_or(0)));
        }
        ordered
    }

    /// The class and all that inherit from it.
    pub fn family(&self, class: Node<'a>) -> Vec<Node<'a>> {
        reachable(class, |&class| {
            let lists = self.class_references(class).into_iter().map(Node::parent);
            lists.filter(|list| list.role() == Field::Superclasses).map(Node::parent)
        })
    }

    /// The expressions, in any module, that name `class`.
    pub fn class_references(&self, class: Node<'a>) -> Vec<Node<'a>> {
        class.get(Field::Name).map(|name| self.references(name)).unwrap_or_default()
    }

    /// The `__init__` of the repository that runs when `class` is called.
    pub fn initializer(&self, class: Node<'a>) -> Option<Node<'a>> {
        self.lineage(class).into_iter().find_map(|class| class.declared("__init__").last().map(|name| name.parent()))
    }

    /// Whether the class, or an instance, goes where it cannot be followed, and so may come back from any call.
    pub(super) fn is_handed_out(&self, class: Node<'a>) -> bool {
        let is_lost = |instance| self.sinks(instance).iter().any(|sink| sink.node.member().is_none());
        let mut references = self.family(class).into_iter().flat_map(|class| self.class_references(class));
        references.any(|reference| match reference.call() {
            Some(instance) => is_lost(instance),
            None => reference.member().is_none() && !reference.is_base_or_annotation(),
        })
    }

    /// What `attribute` may hold when its object is `owner`.
    pub(super) fn class_member(&self, owner: &Value<'a>, attribute: Node<'a>) -> Vec<Step<'a>> {
        let (classes, name) = (self.classes_of(owner), attribute.text_of(Field::Attribute));
        let mut steps: Vec<_> = classes.iter().flat_map(|&class| self.set_by_class(class, name)).collect();
        let mut modules: Vec<_> = classes.iter().map(|class| class.module).chain([attribute.module]).collect();
        match owner {
            Value::SelfOf(class) if self.program.is_widely_used(&class.module.path) => steps.push(UNKNOWN),
            Value::SelfOf(_) => {
                modules.extend(classes.iter().flat_map(|&class| self.class_references(class)).map(|name| name.module))
            }
            _ => {}
        }
        if steps.is_empty() {
            return vec![UNKNOWN];
        }
        modules.sort_by_key(|module| &module.path);
        modules.dedup_by_key(|module| &module.path);
        steps.extend(modules.into_iter().flat_map(|module| self.set_from_outside(module, &classes, name)));
        steps
    }

    fn set_by_class(&self, class: Node<'a>, name: &str) -> Vec<Step<'a>> {
        let lineage = self.lineage(class);
        let nearest = lineage.iter().map(|class| class.declared(name)).find(|found| !found.is_empty());
        let declared = nearest.into_iter().flatten().flat_map(|binding| match binding.parent() {
            getter if getter.is_property() => returns(getter),
            _ => vec![Step::Target(binding)],
        });
        let stored = lineage.iter().flat_map(|&class| stores(class.module, name).filter(move |&it| class.contains(it)));
        let passed = lineage.iter().flat_map(|&class| self.passed_for_field(class, name));
        declared.chain(stored.map(Step::Target)).chain(passed).collect()
    }

    /// As in `job.sql = ...`, where `job` is of one of the classes.
    fn set_from_outside(&self, module: &'a Module, classes: &[Node<'a>], name: &str) -> Vec<Step<'a>> {
        let is_on_instance = |store: &Node<'a>| {
            let object = store.get(Field::Object).filter(|object| !matches!(object.text(), "self" | "cls"));
            let owners = object.map(|object| self.origins(object)).unwrap_or_default();
            owners.iter().flat_map(|owner| self.classes_of(owner)).any(|class| classes.contains(&class))
        };
        stores(module, name).filter(is_on_instance).map(Step::Target).collect()
    }
}

impl Node<'_> {
    /// Whether this names a class as a type, and builds nothing.
    pub fn is_base_or_annotation(self) -> bool {
        self.parent().role() == Field::Superclasses || self.enclosing(Kind::Type).is_some()
    }

    /// Whether this class declares `member`, or assigns to an attribute of that name.
    pub fn defines(self, member: &str) -> bool {
        !self.declared(member).is_empty() || stores(self.module, member).any(|store| self.contains(store))
    }
}

/// Each `x.name` that is assigned to.
fn stores<'a>(module: &'a Module, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let attributes = module.identifiers(name).filter(|name| name.role() == Field::Attribute).map(Node::parent);
    attributes.filter(|attribute| attribute.is_target())
}
