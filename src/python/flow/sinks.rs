//! Forward: where a value ends up.

use std::rc::Rc;

use super::{Flow, Value, Worklist};
use crate::python::{Field, Kind, Node};

/// An expression that holds the value and is put to a use other than passing it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sink<'a> {
    pub node: Node<'a>,
    /// The expression is a tuple, list or dict with the value inside, or the trail was lost here.
    pub is_wrapped: bool,
}

/// An expression, and the item of it that is the value if it is not the value itself.
type Carrier<'a> = (Node<'a>, Option<Node<'a>>);

impl<'a> Flow<'a> {
    /// Where the value of an expression, a definition or a parameter is used.
    pub fn sinks(&self, source: Node<'a>) -> Rc<Vec<Sink<'a>>> {
        let lost = || vec![Sink { node: source, is_wrapped: true }];
        self.remember(&self.sinks, source, lost, || {
            let binding = match source.kind() {
                Kind::Function | Kind::Class => source.get(Field::Name),
                _ => source.parameter().map(|_| source),
            };
            let starts = binding.map_or(vec![source], |binding| self.references(binding));
            let (mut work, mut sinks) = (Worklist::of(starts.into_iter().map(|node| (node, None))), Vec::new());
            while let Some((node, item)) = work.pop() {
                match self.passed_on(node, item) {
                    Some(carriers) => work.extend(carriers),
                    None => sinks.push(Sink { node, is_wrapped: item.is_some() }),
                }
            }
            sinks
        })
    }

    /// Whether anything looks at the value of `expression`.
    pub fn is_read(&self, expression: Node<'a>) -> bool {
        !self.sinks(expression).is_empty()
    }

    /// Where the value goes next; `None` if it is used here.
    fn passed_on(&self, node: Node<'a>, item: Option<Node<'a>>) -> Option<Vec<Carrier<'a>>> {
        let parent = node.parent();
        let carry = |nodes: Vec<Node<'a>>, item| Some(nodes.into_iter().map(|node| (node, item)).collect::<Vec<_>>());
        match parent.kind() {
            Kind::ExpressionStatement | Kind::Delete => Some(Vec::new()),
            Kind::Parenthesized | Kind::Boolean => carry(vec![parent], item),
            Kind::Conditional if parent.children().nth(1) != Some(node) => carry(vec![parent], item),
            Kind::Assignment | Kind::Walrus => {
                let mut carriers = self.stored_in(parent.first()?, item)?;
                carriers.push((parent, item));
                Some(carriers)
            }
            Kind::AsPattern if parent.parent().is(Kind::WithItem) => {
                self.stored_in(parent.get(Field::Alias)?.first()?, item)
            }
            Kind::DefaultParameter | Kind::TypedDefaultParameter => carry(parent.first()?.reads(), item),
            Kind::Return => carry(self.results_of(parent.scope())?, item),
            Kind::Yield if parent.scope().is_context_manager() => carry(self.results_of(parent.scope())?, item),
            Kind::Lambda => carry(self.results_of(parent)?, item),
            Kind::Tuple | Kind::List | Kind::ExpressionList if item.is_none() => Some(vec![(parent, Some(node))]),
            Kind::Pair if item.is_none() && node.role() == Field::Value => Some(vec![(parent.parent(), Some(node))]),
            Kind::For | Kind::ForIn if item?.parent().is_sequence() => self.stored_in(parent.get(Field::Left)?, None),
            Kind::Subscript if node.role() == Field::Value && !parent.is_target() => {
                let key = parent.get(Field::Subscript).filter(|key| !key.is(Kind::Slice))?;
                carry(if self.may_select(key, item?) { vec![parent] } else { Vec::new() }, None)
            }
            Kind::ArgumentList | Kind::Keyword | Kind::DictSplat => {
                let call = node.enclosing(Kind::ArgumentList).map(Node::parent).filter(|call| call.is(Kind::Call))?;
                if let Some(field) = self.field_set_by(call, node) {
                    return carry(self.references(field), item);
                }
                let spread = item.and_then(|item| Some((self.receivers(call, item)?, None)));
                let (parameters, item) = spread.or_else(|| Some((self.receivers(call, node)?, item)))?;
                carry(parameters.into_iter().flat_map(Node::reads).collect(), item)
            }
            _ => None,
        }
    }

    fn stored_in(&self, target: Node<'a>, item: Option<Node<'a>>) -> Option<Vec<Carrier<'a>>> {
        let reads = match target.kind() {
            Kind::Identifier => self.references(target),
            Kind::Attribute => {
                let owners = self.origins(target.get(Field::Object)?);
                let [Value::SelfOf(class)] = owners.as_slice() else { return None };
                if self.program.is_widely_used(&class.module.path) {
                    return None;
                }
                self.attribute_reads(*class, target.text_of(Field::Attribute))
            }
            Kind::PatternList | Kind::TuplePattern | Kind::ListPattern => {
                let (item, sequence) = (item?, item?.parent());
                let is_parallel = sequence.is_sequence() && sequence.children().count() == target.children().count();
                let (_, name) =
                    sequence.children().zip(target.children()).find(|(each, _)| is_parallel && *each == item)?;
                return self.stored_in(name, None);
            }
            _ => return None,
        };
        Some(reads.into_iter().map(|read| (read, item)).collect())
    }

    /// The expressions that hold what `function` returns.
    fn results_of(&self, function: Node<'a>) -> Option<Vec<Node<'a>>> {
        if function.is_property() {
            return Some(self.references(function.get(Field::Name)?));
        }
        let is_transparent = |decorator: Node| {
            ["cache", "contextmanager", "staticmethod", "classmethod"]
                .iter()
                .any(|word| decorator.text().contains(word))
        };
        let callers = self.near_callers(function);
        let is_followed = callers.are_all_seen() && function.decorators().all(is_transparent);
        let calls = callers.invocations.iter().map(|invocation| invocation.is_direct().then_some(invocation.call));
        is_followed.then(|| calls.collect())?
    }
}
