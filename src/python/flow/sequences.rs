//! What lists, tuples and sets hold, and what a subscript gives.

use super::origins::{Step, UNKNOWN};
use super::{Flow, Sink, Value};
use crate::python::{Field, Kind, Node};

impl<'a> Flow<'a> {
    /// What iterating over `iterable` may give.
    pub fn elements(&self, iterable: Node<'a>) -> Vec<Value<'a>> {
        match self.element_steps(iterable) {
            steps if steps.is_empty() => Vec::new(),
            steps => self.settle(steps),
        }
    }

    pub(super) fn element_steps(&self, iterable: Node<'a>) -> Vec<Step<'a>> {
        let parts = |iterable: &Node<'a>| self.makers(*iterable).into_iter().flat_map(|made| self.contents(made).1);
        let direct = |origin: &Value<'a>| origin.made().map_or(vec![UNKNOWN], |made| self.contents(made).0);
        let iterables = super::reachable(iterable, parts);
        iterables
            .into_iter()
            .flat_map(|iterable| self.origins(iterable).iter().flat_map(direct).collect::<Vec<_>>())
            .collect()
    }

    /// The elements that `made` holds itself, and the iterables that it takes more from.
    fn contents(&self, made: Node<'a>) -> (Vec<Step<'a>>, Vec<Node<'a>>) {
        let (mut own, mut parts) = (Vec::new(), Vec::new());
        match made.kind() {
            Kind::List | Kind::Tuple | Kind::ExpressionList | Kind::Set => {
                let (splats, items): (Vec<_>, Vec<_>) = made.children().partition(|item| item.is(Kind::ListSplat));
                own.extend(items.into_iter().map(Step::Expression));
                parts.extend(splats.into_iter().filter_map(Node::first));
            }
            Kind::ListComprehension | Kind::Generator => own.extend(made.get(Field::Body).map(Step::Expression)),
            Kind::Subscript => parts.extend(made.first()),
            Kind::Binary | Kind::AugmentedAssignment if made.text_of(Field::Operator).starts_with('+') => {
                parts.extend(made.get(Field::Left).into_iter().chain(made.get(Field::Right)));
            }
            Kind::Call => match self.external_callee(made).as_deref() {
                Some("list" | "tuple" | "sorted" | "reversed") => parts.extend(made.written_arguments().first()),
                // The call stands for the numbers that it gives.
                Some("range") => own.push(Step::End(Value::Made(made))),
                _ => own.push(UNKNOWN),
            },
            _ => own.push(UNKNOWN),
        }
        if matches!(made.kind(), Kind::List | Kind::ListComprehension | Kind::Set) {
            for sink in self.sinks(made).iter() {
                let added = || sink.node.parent().call().and_then(|call| call.written_arguments().pop());
                match sink.node.member() {
                    Some(("append" | "insert" | "add", _)) => own.push(added().map_or(UNKNOWN, Step::Expression)),
                    Some(("extend", _)) => parts.extend(added()),
                    _ if may_change_unseen(sink) => own.push(UNKNOWN),
                    _ => {}
                }
            }
        }
        (own, parts)
    }

    /// Whether the list or tuple that `made` builds keeps the items that it is written with.
    pub fn is_fixed(&self, made: Node<'a>) -> bool {
        let (own, parts) = self.contents(made);
        made.is_sequence() && parts.is_empty() && own.len() == made.children().count()
    }

    pub(super) fn item(&self, container: Node<'a>, key: Node<'a>) -> Vec<Step<'a>> {
        let of_origin = |origin: &Value<'a>| match origin.made() {
            Some(sequence) if sequence.is_sequence() && self.is_fixed(sequence) => {
                sequence.children().filter(|&item| self.may_select(key, item)).map(Step::Expression).collect()
            }
            Some(made) => {
                let (entries, key) = (self.made_entries(made), self.constant(key));
                let chosen = entries.items.iter().filter(|entry| key.as_ref().is_none_or(|key| *key == entry.key));
                chosen.map(|entry| Step::Expression(entry.value)).chain(entries.is_open.then_some(UNKNOWN)).collect()
            }
            None => vec![UNKNOWN],
        };
        self.origins(container).iter().flat_map(of_origin).collect()
    }

    /// Whether subscripting with `key` may give this item of a literal.
    pub(super) fn may_select(&self, key: Node<'a>, item: Node<'a>) -> bool {
        match item.parent().get(Field::Key) {
            Some(own) => self.constant(key).zip(self.constant(own)).is_none_or(|(asked, own)| asked == own),
            None => key.text().parse().map_or(true, |position| item.parent().children().nth(position) == Some(item)),
        }
    }
}

/// Once inside another container, a list can be changed under another name. So can it by a store to an item.
fn may_change_unseen(sink: &Sink) -> bool {
    let parent = sink.node.parent();
    sink.is_wrapped || parent.is_target() || parent.parent().text_of(Field::Function).ends_with(".setdefault")
}
