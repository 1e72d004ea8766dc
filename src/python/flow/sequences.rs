//! What lists and tuples hold, and what indexing, iterating and unpacking give.

use super::escape::check_harmless;
use super::origins::{BackStep, Steps};
use super::{Flow, Known, Traced, Usage, Value, Why};
use crate::python::{Field, Kind, Node};

impl<'a> Flow<'a> {
    /// The items of the list or tuple that `made` builds, if nothing can have changed it.
    pub fn items(&self, made: Node<'a>) -> Known<'a, Vec<Node<'a>>> {
        if !made.is_sequence() || made.children().any(|item| item.is(Kind::ListSplat)) {
            return Err(Why::RunTime.at(made));
        }
        if made.is(Kind::List) {
            self.check_unchanged(made)?;
        }
        Ok(made.children().collect())
    }

    /// What iterating over `iterable` may give.
    pub fn elements(&self, iterable: Node<'a>) -> Traced<'a, Value<'a>> {
        self.element_steps(iterable).map_or_else(Traced::from, |steps| self.settle(steps, iterable))
    }

    pub(super) fn element_steps(&self, iterable: Node<'a>) -> Steps<'a> {
        Ok(self.makers(iterable)?.into_iter().map(|made| self.contents(made)).collect::<Known<Vec<_>>>()?.concat())
    }

    fn contents(&self, made: Node<'a>) -> Steps<'a> {
        let unknown = Why::RunTime.at(made);
        match made.kind() {
            Kind::Tuple | Kind::ExpressionList => Ok(made.children().map(BackStep::Expression).collect()),
            Kind::List => Ok(made.children().chain(self.appended(made)?).map(BackStep::Expression).collect()),
            Kind::ListComprehension => {
                Ok(made.get(Field::Body).into_iter().chain(self.appended(made)?).map(BackStep::Expression).collect())
            }
            Kind::Dict => self.dict_parts(made, Field::Key),
            // The call stands for the numbers that it gives.
            Kind::Call if self.is_call_of(made, &["range"]) => Ok(vec![BackStep::End(Ok(Value::Made(made)))]),
            Kind::Call if self.is_call_of(made, &["dict.keys"]) => {
                self.dict_parts(made.method().ok_or(unknown)?.0, Field::Key)
            }
            Kind::Call if self.is_call_of(made, &["dict.values"]) => {
                self.dict_parts(made.method().ok_or(unknown)?.0, Field::Value)
            }
            _ => Err(unknown),
        }
    }

    /// What is appended to a list that is changed in no other way.
    fn appended(&self, list: Node<'a>) -> Known<'a, Vec<Node<'a>>> {
        let added = |usage: Known<'a, Usage<'a>>| match usage? {
            Usage::Member("append", method) => {
                method.call().map(Node::written_arguments).ok_or(Why::Escapes.at(method))
            }
            other => check_harmless(&other).map(|()| Vec::new()),
        };
        Ok(self.usages(list).each().map(added).collect::<Known<Vec<_>>>()?.concat())
    }

    /// The keys or the values of each dict that `mapping` may be.
    fn dict_parts(&self, mapping: Node<'a>, part: Field) -> Steps<'a> {
        let mut steps = Vec::new();
        for dict in self.makers(mapping)? {
            for entry in self.made_entries(dict)?.iter() {
                steps.push(BackStep::Expression(entry.holder.get(part).ok_or(Why::RunTime.at(mapping))?));
            }
        }
        Ok(steps)
    }

    pub(super) fn item(&self, container: Node<'a>, key: Node<'a>) -> Steps<'a> {
        let selected = |made: Node<'a>| match (made.is_sequence(), key.text().parse::<usize>()) {
            _ if key.is(Kind::Slice) => Err(Why::RunTime.at(container)),
            (true, Ok(position)) => {
                Ok(self.items(made)?.get(position).copied().map(BackStep::Expression).into_iter().collect())
            }
            (true, Err(_)) => self.contents(made),
            (false, _) => self.values_under(made, key),
        };
        let named_here = |unknown: super::Unknown<'a>| match unknown.why {
            Why::Parameter | Why::RunTime => Why::RunTime.at(key.parent()),
            _ => unknown,
        };
        let found: Known<Vec<_>> = self.makers(container).and_then(|all| all.into_iter().map(selected).collect());
        Ok(found.map_err(named_here)?.concat())
    }

    /// What the name `target` gets in `a, target = ...` or `for a, target in ...`.
    pub(super) fn unpacked(&self, target: Node<'a>) -> Steps<'a> {
        let (pattern, unknown) = (target.parent(), Why::RunTime.at(target));
        let position = pattern.children().position(|name| name == target).ok_or(unknown)?;
        if pattern.children().any(|name| name.is(Kind::ListSplatPattern)) {
            return Err(unknown);
        }
        let is_loop = matches!(pattern.parent().kind(), Kind::For | Kind::ForIn);
        if let Some(call) = pattern.parent().get(Field::Right).filter(|_| is_loop) {
            if self.is_call_of(call, &["dict.items"]) {
                return self.dict_parts(call.method().ok_or(unknown)?.0, [Field::Key, Field::Value][position.min(1)]);
            }
            if self.is_call_of(call, &["enumerate"]) {
                let counted = *call.written_arguments().first().ok_or(unknown)?;
                return if position == 0 {
                    Ok(vec![BackStep::End(Ok(Value::Made(call)))])
                } else {
                    self.element_steps(counted)
                };
            }
        }
        // `item, rest = rest` leads back here.
        let whole = self
            .remember(&self.origins, pattern, Traced::from, || self.settle(vec![BackStep::Target(pattern)], target));
        let unpack = |value: Known<'a, Value<'a>>| {
            let items = self.items(value.ok().and_then(|value| value.made()).ok_or(unknown)?).map_err(|_| unknown)?;
            items.get(position).copied().map(BackStep::Expression).ok_or(unknown)
        };
        whole.each().map(unpack).collect()
    }
}
