//! The text that an expression may hold, with a gap wherever part of it is known only at run time.

use std::rc::Rc;

use super::{Flow, Value};
use crate::python::literal::Part;
use crate::python::{Field, Kind, Node};
use crate::sql::{GAP, PLAIN_GAP};

/// With more alternatives than this, a part becomes a gap.
const MAX_ALTERNATIVES: usize = 32;
/// With more than this, the whole text does.
const MAX_TEXTS: usize = 256;
const MAX_PART_BYTES: usize = 1 << 20;
/// Calls that give numbers and dates.
const PLAIN_CALLS: [&str; 14] = [
    "int",
    "float",
    "len",
    "range",
    "round",
    "strftime",
    "isoformat",
    "date",
    "datetime",
    "now",
    "today",
    "utcnow",
    "uuid4",
    "timestamp",
];

#[derive(Clone, Default)]
pub struct Text<'a> {
    pub content: String,
    /// The literals whose text is in `content` as they spell it.
    pub literals: Vec<Node<'a>>,
}

impl Text<'_> {
    fn of(content: impl Into<String>) -> Self {
        Self { content: content.into(), literals: Vec::new() }
    }

    pub fn is_constant(&self) -> bool {
        !self.content.contains([GAP, PLAIN_GAP])
    }
}

type Texts<'a> = Vec<Text<'a>>;

fn gap<'a>() -> Texts<'a> {
    vec![Text::of(GAP)]
}

/// Each of `heads` followed by each of `tails`.
fn append<'a>(heads: &mut Texts<'a>, tails: &[Text<'a>]) {
    let is_too_much = tails.len() > 1 && heads.len() * tails.len() > MAX_ALTERNATIVES
        || tails.iter().any(|tail| tail.content.len() + tail.literals.len() > MAX_PART_BYTES);
    if is_too_much {
        let is_plain = tails.iter().all(|tail| !tail.content.contains([GAP, '%', ' ', '{']));
        return append(heads, &[Text::of(if is_plain { PLAIN_GAP } else { GAP })]);
    }
    let count = heads.len();
    (1..tails.len()).for_each(|_| heads.extend_from_within(..count));
    for (group, tail) in heads.chunks_mut(count.max(1)).zip(tails) {
        for head in group {
            head.content.push_str(&tail.content);
            head.literals.extend(&tail.literals);
        }
    }
}

impl<'a> Flow<'a> {
    pub fn texts(&self, expression: Node<'a>) -> Texts<'a> {
        let mut texts: Texts =
            self.origins(expression).iter().flat_map(|origin| self.texts_of(origin).to_vec()).collect();
        texts.dedup_by(|next, kept| next.content == kept.content && next.literals == kept.literals);
        texts
    }

    /// The one text that `expression` always holds.
    pub fn constant(&self, expression: Node<'a>) -> Option<String> {
        expression.string().or_else(|| {
            let mut texts = self.texts(expression);
            let last = texts.pop().filter(Text::is_constant)?;
            texts.iter().all(|text| text.content == last.content).then_some(last.content)
        })
    }

    pub fn texts_of(&self, origin: &Value<'a>) -> Rc<Texts<'a>> {
        match origin.made() {
            Some(made) => self.remember(&self.texts, made, gap, || {
                self.built_text(made).filter(|texts| (1..=MAX_TEXTS).contains(&texts.len())).unwrap_or_else(gap)
            }),
            None => Rc::new(gap()),
        }
    }

    fn built_text(&self, made: Node<'a>) -> Option<Texts<'a>> {
        match made.kind() {
            Kind::String | Kind::ConcatenatedString => {
                let mut texts = vec![Text { content: String::new(), literals: vec![made] }];
                for part in made.string_parts() {
                    match part {
                        Part::Text(text) => append(&mut texts, &[Text::of(text)]),
                        Part::Interpolation(field) if field.text_of(Field::FormatSpecifier).ends_with(['d', 'f']) => {
                            append(&mut texts, &[Text::of(PLAIN_GAP)]);
                        }
                        Part::Interpolation(field) if field.children().count() > 1 => append(&mut texts, &gap()),
                        Part::Interpolation(field) => append(&mut texts, &self.texts(field.first()?)),
                    }
                }
                Some(texts)
            }
            Kind::Integer | Kind::Float | Kind::True | Kind::False | Kind::None => Some(vec![Text::of(made.text())]),
            Kind::Binary | Kind::AugmentedAssignment => self.operation_text(made),
            Kind::Call => self.call_text(made),
            _ => None,
        }
    }

    fn operation_text(&self, operation: Node<'a>) -> Option<Texts<'a>> {
        let (left, right) = (operation.get(Field::Left)?, operation.get(Field::Right)?);
        let is_number = |node| self.origins(node).iter().any(|origin| origin.made().is_some_and(Node::is_number));
        match operation.text_of(Field::Operator).trim_end_matches('=') {
            "+" if !is_number(left) && !is_number(right) => {
                // What a loop has added in earlier rounds is a gap, so that the start of the text stays known.
                let is_looped = |origin: &&Value| {
                    origin.made().is_some_and(|made| {
                        made.is(Kind::AugmentedAssignment)
                            && made.scope() == operation.scope()
                            && made.start() >= operation.start()
                    })
                };
                let origins = self.origins(left);
                let (looped, earlier): (Vec<_>, Vec<_>) = origins.iter().partition(is_looped);
                let mut texts: Texts = earlier.into_iter().flat_map(|origin| self.texts_of(origin).to_vec()).collect();
                if !looped.is_empty() {
                    append(&mut texts, &gap());
                }
                append(&mut texts, &self.texts(right));
                Some(texts)
            }
            "%" => Some(self.texts(left).iter().flat_map(|template| self.fill_percent(template, right)).collect()),
            "+" | "-" | "/" | "//" => Some(vec![Text::of(PLAIN_GAP)]),
            _ => None,
        }
    }

    fn call_text(&self, call: Node<'a>) -> Option<Texts<'a>> {
        let arguments = self.arguments(call);
        let first = arguments.positional.first().copied();
        let name = call.text_of(Field::Function).rsplit('.').next()?;
        match (call.method().map(|(receiver, _)| receiver), name) {
            (_, "str" | "dedent" | "cleandoc") => Some(self.texts(first?)),
            (_, name) if PLAIN_CALLS.contains(&name) => Some(vec![Text::of(PLAIN_GAP)]),
            (Some(text), "strip" | "lstrip" | "rstrip") if first.is_none() => {
                let strip = |text: Text<'a>| {
                    let content = if name == "rstrip" { &text.content } else { text.content.trim_start() };
                    Text { content: if name == "lstrip" { content } else { content.trim_end() }.to_owned(), ..text }
                };
                Some(self.texts(text).into_iter().map(strip).collect())
            }
            (Some(template), "format") => {
                Some(self.texts(template).iter().flat_map(|template| self.fill_braces(template, &arguments)).collect())
            }
            (Some(template), "replace") => {
                let (old, new) =
                    (self.constant(first?).filter(|old| !old.is_empty())?, self.texts(*arguments.positional.get(1)?));
                let replace = |template: Text<'a>| {
                    let mut texts = vec![Text { content: String::new(), literals: template.literals.clone() }];
                    for (index, piece) in template.content.split(&old).enumerate() {
                        if index > 0 {
                            append(&mut texts, &new);
                        }
                        append(&mut texts, &[Text::of(piece)]);
                    }
                    texts
                };
                Some(self.texts(template).into_iter().flat_map(replace).collect())
            }
            (Some(separator), "join") => {
                let list = self.sole_origin(first?).filter(|&list| list.is_sequence() && self.is_fixed(list))?;
                let mut texts = vec![Text::default()];
                for (index, item) in list.children().enumerate() {
                    if index > 0 {
                        append(&mut texts, &self.texts(separator));
                    }
                    append(&mut texts, &self.texts(item));
                }
                Some(texts)
            }
            _ => None,
        }
    }

    fn fill_braces(&self, template: &Text<'a>, arguments: &super::Arguments<'a>) -> Texts<'a> {
        let mut texts = vec![Text { content: String::new(), literals: template.literals.clone() }];
        let (mut rest, mut unnumbered) = (template.content.as_str(), 0..);
        while let Some(at) = rest.find(['{', '}']) {
            let is_doubled = rest.as_bytes().get(at + 1) == Some(&rest.as_bytes()[at]);
            append(&mut texts, &[Text::of(&rest[..at + usize::from(is_doubled)])]);
            if is_doubled {
                rest = &rest[at + 2..];
                continue;
            }
            let Some((field, after)) = rest[at + 1..].split_once('}') else { return gap() };
            let is_unnumbered = field.is_empty() || field.starts_with([':', '!']);
            let position = if is_unnumbered { unnumbered.next() } else { field.parse().ok() };
            let argument = arguments.get(position.unwrap_or(usize::MAX), field).filter(|_| !field.contains([':', '!']));
            append(&mut texts, &argument.map_or_else(gap, |argument| self.texts(argument)));
            rest = after;
        }
        append(&mut texts, &[Text::of(rest)]);
        texts
    }

    /// The template's own literals are left out: `%` formatting changes their percent signs.
    fn fill_percent(&self, template: &Text<'a>, values: Node<'a>) -> Texts<'a> {
        let mut values: Vec<_> = if values.is(Kind::Tuple) { values.children().collect() } else { vec![values] };
        values.reverse();
        let (mut texts, mut rest) = (vec![Text::default()], template.content.as_str());
        while let Some((before, field)) = rest.split_once('%') {
            append(&mut texts, &[Text::of(before)]);
            let named = if field.starts_with('(') { field.find(')').unwrap_or(0) } else { 0 };
            let Some(end) = field[named..].find(|c: char| c.is_ascii_alphabetic() || c == '%').map(|at| named + at + 1)
            else {
                return gap();
            };
            let value = if field.starts_with('%') { None } else { values.pop() };
            let filled = match (&field[..end], value) {
                ("%", _) => vec![Text::of("%")],
                ("s", Some(value)) => self.texts(value),
                (numeric, _) if numeric.ends_with(['d', 'f', 'i']) => vec![Text::of(PLAIN_GAP)],
                _ => gap(),
            };
            append(&mut texts, &filled);
            rest = &field[end..];
        }
        append(&mut texts, &[Text::of(rest)]);
        texts
    }
}
