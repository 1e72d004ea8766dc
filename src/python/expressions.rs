//! What the text of a function, a call or an expression says by itself.

use crate::python::{Field, Kind, Node};

impl<'a> Node<'a> {
    /// The names of the parameters of a function or lambda, each with its position if a caller can give it by one.
    /// `*args` and `**kwargs` are among them.
    pub fn parameters(self) -> Vec<(Self, Option<usize>)> {
        let mut next_position = Some(0);
        let parameter = |entry: Self| {
            if entry.text().starts_with('*') {
                next_position = None;
            }
            let name = entry.and_descendants().find(|node| node.is(Kind::Identifier))?;
            let position = next_position;
            next_position = position.map(|position| position + 1);
            Some((name, position))
        };
        self.get(Field::Parameters).into_iter().flat_map(Self::children).filter_map(parameter).collect()
    }

    /// Whether this is a function whose call runs its body and gives what that returns.
    pub(super) fn runs_when_called(self) -> bool {
        let is_transparent = |decorator: Self| matches!(decorator.text(), "staticmethod" | "classmethod");
        matches!(self.kind(), Kind::Function | Kind::Lambda)
            && !self.text().starts_with("async")
            && self.decorators().all(is_transparent)
            && !self.and_descendants().any(|node| node.is(Kind::Yield))
    }

    /// The function or lambda in whose body this node stands.
    pub fn function(self) -> Option<Self> {
        let mut bodies = self.and_ancestors().filter(|node| node.role() == Field::Body).map(Self::parent);
        bodies.find(|outer| matches!(outer.kind(), Kind::Function | Kind::Lambda))
    }

    /// The `name=value` that is written in this call.
    pub fn keyword(self, name: &str) -> Option<Self> {
        let mut items = self.get(Field::Arguments)?.children();
        items.find(|item| item.is(Kind::Keyword) && item.text_of(Field::Name) == name)
    }

    /// The expressions that this `with` statement enters.
    pub fn entered(self) -> Vec<Self> {
        let items = self.first().into_iter().flat_map(Self::children).filter_map(Self::first);
        items.filter_map(|item| if item.is(Kind::AsPattern) { item.first() } else { Some(item) }).collect()
    }

    pub fn is_sequence(self) -> bool {
        matches!(self.kind(), Kind::List | Kind::Tuple | Kind::ExpressionList)
    }

    /// The expression inside any brackets.
    pub fn unbracketed(self) -> Self {
        let inner = |node: &Self| node.first().filter(|_| node.is(Kind::Parenthesized));
        std::iter::successors(Some(self), inner).last().unwrap_or(self)
    }

    /// A short name for this expression in a message: a dotted name, or that of what it calls or indexes.
    /// Anything longer may hold SQL or a secret.
    pub fn label(self) -> Option<&'a str> {
        let is_name = |node: &Self| {
            node.and_descendants().all(|part| matches!(part.kind(), Kind::Identifier | Kind::Attribute))
                && !node.text().contains(char::is_whitespace)
        };
        let head = |node: &Self| match node.kind() {
            Kind::Function | Kind::Class => node.get(Field::Name),
            Kind::Call if matches!(node.text_of(Field::Function), "list" | "tuple" | "str") => {
                node.written_arguments().pop()
            }
            Kind::Call | Kind::Subscript | Kind::Attribute | Kind::Parenthesized => node.first(),
            _ => None,
        };
        std::iter::successors(Some(self), head).find(is_name).map(Self::text)
    }

    /// The name that this value is assigned to where it is written, or else its own label.
    pub fn name_in_code(self) -> Option<&'a str> {
        let assignment = Some(self.parent()).filter(|parent| parent.is(Kind::Assignment));
        assignment.and_then(Self::first).unwrap_or(self).label()
    }
}
