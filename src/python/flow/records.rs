//! Dataclasses, whose fields are parameters with no `__init__` to show it.

use super::Flow;
use super::origins::{Step, UNKNOWN};
use crate::python::{Field, Kind, Node};

impl<'a> Flow<'a> {
    /// The field that the argument `value` of `call` becomes.
    pub(super) fn field_set_by(&self, call: Node<'a>, value: Node<'a>) -> Option<Node<'a>> {
        let (class, arguments) = (self.sole_origin(call.get(Field::Function)?)?, self.arguments(call));
        let mut fields = self.fields(class).into_iter().enumerate();
        fields.find(|(position, field)| arguments.get(*position, field.text()) == Some(value)).map(|(_, field)| field)
    }

    /// What the calls of `class` pass for its field `name`.
    pub(super) fn passed_for_field(&self, class: Node<'a>, name: &str) -> Vec<Step<'a>> {
        let Some(position) = self.fields(class).iter().position(|field| field.text() == name) else {
            return Vec::new();
        };
        if self.program.is_widely_used(&class.module.path) {
            return vec![UNKNOWN];
        }
        let passed = |reference: Node<'a>| match reference.call().map(|call| self.arguments(call)) {
            Some(arguments) if arguments.starred.is_none() && !arguments.named.is_open => {
                arguments.get(position, name).map(Step::Expression)
            }
            _ => reference.enclosing(Kind::Type).is_none().then_some(UNKNOWN),
        };
        self.sinks(class).iter().filter_map(|sink| passed(sink.node)).collect()
    }

    /// The names that a dataclass without a base of its own declares, in order.
    fn fields(&self, class: Node<'a>) -> Vec<Node<'a>> {
        let is_dataclass = class.is(Kind::Class)
            && class.decorators().any(|decorator| decorator.text().contains("dataclass"))
            && class.get(Field::Superclasses).is_none()
            && self.initializer(class).is_none();
        let Some(body) = class.get(Field::Body).filter(|_| is_dataclass) else { return Vec::new() };
        let is_field = |node: &Node| {
            node.is(Kind::Assignment) && node.get(Field::Type).is_some_and(|kind| !kind.text().contains("ClassVar"))
        };
        body.children().filter_map(Node::first).filter(is_field).filter_map(Node::first).collect()
    }
}
