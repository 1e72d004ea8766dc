//! The text that an expression may hold, with a gap wherever part of it is known only at run time.

use std::rc::Rc;

use super::{CallArguments, Flow, Known, Value, Why};
use crate::python::literal::Part;
use crate::python::{Field, Kind, Node};
use crate::question::UNNAMED_SQL;
use crate::sql::{self, PLAIN_GAP};

/// With more alternatives than this, a part becomes a gap.
const MAX_ALTERNATIVES: usize = 64;
/// With more than this, the whole text does.
const MAX_TEXTS: usize = 256;
const MAX_PART_BYTES: usize = 1 << 20;
/// Builtins, and packages, whose calls give numbers and dates.
const GIVES_NUMBER: [&str; 6] = ["int", "float", "len", "range", "round", "enumerate"];
const GIVES_DATE: [&str; 4] = ["datetime.", "pendulum.", "time.", "uuid."];
/// Calls that give text, whether or not it can be worked out.
const GIVES_TEXT: [&str; 11] = [
    "str",
    "textwrap.dedent",
    "inspect.cleandoc",
    "str.format",
    "str.join",
    "str.replace",
    "str.strip",
    "str.lstrip",
    "str.rstrip",
    "str.lower",
    "str.upper",
];

pub(super) type Texts = Rc<[String]>;

impl<'a> Flow<'a> {
    /// Each text that `expression` may hold. What is unknown in it is a gap, so this answer needs no `Known`.
    pub fn texts(&self, expression: Node<'a>) -> Vec<String> {
        let of_origin = |origin: Known<'a, Value<'a>>| match origin {
            Ok(Value::Made(made)) => self.made_texts(made).to_vec(),
            Ok(Value::External(name)) if is_connection_port(&name) => vec![PLAIN_GAP.into()],
            Err(unknown) if self.is_date(unknown.at) => vec![PLAIN_GAP.into()],
            Err(unknown) if expression.label().is_none() => self.gap_at(unknown.at),
            _ => self.gap_at(expression),
        };
        let mut texts: Vec<_> = self.origins(expression).each().flat_map(of_origin).collect();
        texts.sort();
        texts.dedup();
        texts
    }

    /// A parameter such as `ds` is Airflow's date, unless a caller in sight passes something else for it.
    fn is_date(&self, node: Node<'a>) -> bool {
        let has_date_name = |node: Node| names_airflow_date(node) || is_formatted_date(node);
        let reads_as_date = |text: &String| {
            let rendered = sql::with_gaps_for_jinja(text, |name| self.gap_named(name));
            rendered
                .is_some_and(|it| it.chars().all(|it| it.is_ascii_digit() || it == PLAIN_GAP || "-:.+ TZ".contains(it)))
        };
        let is_one = |origin: Known<'a, Value<'a>>| match origin {
            Ok(value) => value.made().is_some_and(|made| self.made_texts(made).iter().all(reads_as_date)),
            Err(unknown) => has_date_name(unknown.at) || matches!(unknown.why, Why::UnseenCaller | Why::NoCaller),
        };
        let passed = || self.passed_as(node).each().flatten().flat_map(|it| self.origins_through_callers(it).each());
        has_date_name(node) && (node.parameter().is_none() || passed().all(is_one))
    }

    /// The one text that `expression` always holds.
    pub fn constant(&self, expression: Node<'a>) -> Known<'a, String> {
        let only =
            || self.texts(expression).try_into().ok().map(|[text]: [String; 1]| text).filter(|it| !sql::has_gap(it));
        expression.string().or_else(only).ok_or(Why::RunTime.at(expression))
    }

    /// The gap that stands for the value of this name.
    pub fn gap_named(&self, name: &str) -> char {
        let mut names = self.gap_names.borrow_mut();
        sql::gap(names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.to_owned());
            names.len() - 1
        }))
    }

    /// The name of the value that `gap` stands for.
    pub fn name_of_gap(&self, gap: char) -> String {
        sql::gap_number(gap)
            .and_then(|number| self.gap_names.borrow().get(number).cloned())
            .unwrap_or(UNNAMED_SQL.into())
    }

    fn gap_at(&self, node: Node) -> Vec<String> {
        vec![self.gap_named(node.name_in_code().unwrap_or(UNNAMED_SQL)).into()]
    }

    /// Whether what `made` makes is sure to be a `str`.
    pub fn is_text(&self, made: Node<'a>) -> bool {
        let has_text_operand = |field| made.get(field).is_some_and(|operand| operand.unbracketed().is_string());
        match made.kind() {
            Kind::String | Kind::ConcatenatedString => !made.text().starts_with(['b', 'B']),
            Kind::Binary | Kind::AugmentedAssignment => match made.text_of(Field::Operator) {
                "%" | "+" if !has_text_operand(Field::Right) => {
                    let first = std::iter::successors(Some(made), |node| node.get(Field::Left)).last();
                    first
                        .and_then(|first| self.makers(first).ok())
                        .is_some_and(|all| all.iter().all(|it| it.is_string()))
                }
                operator => matches!(operator, "+" | "+=" | "%") && has_text_operand(Field::Right),
            },
            _ => self.is_call_of(made, &GIVES_TEXT),
        }
    }

    pub fn made_texts(&self, made: Node<'a>) -> Texts {
        let gap = || Texts::from(self.gap_at(made));
        self.remember(
            &self.texts,
            made,
            |_| gap(),
            || {
                self.built_text(made)
                    .filter(|texts| (1..=MAX_TEXTS).contains(&texts.len()))
                    .map_or_else(gap, Texts::from)
            },
        )
    }

    /// Each of `heads` followed by each of `tails`.
    fn append(&self, heads: &mut Vec<String>, tails: &[String]) {
        let is_too_much = tails.len() > 1 && heads.len() * tails.len() > MAX_ALTERNATIVES
            || tails.iter().any(|tail| tail.len() > MAX_PART_BYTES);
        if is_too_much {
            let is_word =
                |tail: &String| tail.chars().all(|it| it.is_alphanumeric() || ['_', '.', PLAIN_GAP].contains(&it));
            let gap = if tails.iter().all(is_word) { PLAIN_GAP } else { self.gap_named(UNNAMED_SQL) };
            return self.append(heads, &[gap.into()]);
        }
        let count = heads.len();
        (1..tails.len()).for_each(|_| heads.extend_from_within(..count));
        for (group, tail) in heads.chunks_mut(count.max(1)).zip(tails) {
            group.iter_mut().for_each(|head| head.push_str(tail));
        }
    }

    fn built_text(&self, made: Node<'a>) -> Option<Vec<String>> {
        match made.kind() {
            Kind::String | Kind::ConcatenatedString => {
                let mut texts = vec![String::new()];
                for part in made.string_parts() {
                    let tails = match part {
                        Part::Text(text) => vec![text],
                        Part::Interpolation(field) if field.children().count() == 1 => self.texts(field.first()?),
                        Part::Interpolation(field) if field.text_of(Field::FormatSpecifier).ends_with(['d', 'f']) => {
                            vec![PLAIN_GAP.into()]
                        }
                        Part::Interpolation(field) => self.gap_at(field.first()?),
                    };
                    self.append(&mut texts, &tails);
                }
                Some(texts)
            }
            Kind::Integer | Kind::Float | Kind::True | Kind::False | Kind::None => Some(vec![made.text().to_owned()]),
            Kind::Unary => Some(vec![PLAIN_GAP.into()]),
            Kind::Binary | Kind::AugmentedAssignment => self.operation_text(made),
            Kind::Call => self.call_text(made),
            _ => None,
        }
    }

    fn operation_text(&self, operation: Node<'a>) -> Option<Vec<String>> {
        let (left, right) = (operation.get(Field::Left)?, operation.get(Field::Right)?);
        let is_number = |node| self.makers(node).is_ok_and(|all| all.into_iter().all(Node::is_number));
        match operation.text_of(Field::Operator).trim_end_matches('=') {
            "+" if !is_number(left) && !is_number(right) => {
                let mut texts = self.texts(left);
                self.append(&mut texts, &self.texts(right));
                Some(texts)
            }
            "%" => Some(
                self.texts(left).iter().map(|it| self.fill_percent(it, right)).collect::<Option<Vec<_>>>()?.concat(),
            ),
            "+" | "-" | "//" => Some(vec![PLAIN_GAP.into()]),
            _ => None,
        }
    }

    fn call_text(&self, call: Node<'a>) -> Option<Vec<String>> {
        let callee = self.callee(call).ok()?;
        if GIVES_NUMBER.contains(&callee.as_str()) || GIVES_DATE.iter().any(|package| callee.starts_with(package)) {
            return Some(vec![PLAIN_GAP.into()]);
        }
        let arguments = self.arguments(call).ok()?;
        let own = || call.method().map(|(receiver, _)| self.texts(receiver)).unwrap_or_default().into_iter();
        match (callee.as_str(), &arguments.positional[..]) {
            ("str" | "textwrap.dedent" | "inspect.cleandoc", &[text]) => Some(self.texts(text)),
            ("str.strip", []) => Some(own().map(|text| text.trim().to_owned()).collect()),
            ("str.lower", []) => Some(own().map(|text| text.to_lowercase()).collect()),
            ("str.upper", []) => Some(own().map(|text| text.to_uppercase()).collect()),
            ("str.format", _) => {
                Some(own().map(|it| self.fill_braces(&it, &arguments)).collect::<Option<Vec<_>>>()?.concat())
            }
            ("str.replace", &[old, new]) => {
                let old = self.constant(old).ok().filter(|old| !old.is_empty())?;
                let pieces = |text: &str| text.split(&old).map(|piece| vec![piece.to_owned()]).collect();
                Some(own().flat_map(|text| self.join(pieces(&text), &self.texts(new))).collect())
            }
            ("str.join", &[list]) => {
                let separators: Vec<_> = own().collect();
                let joined = |list: Node<'a>| {
                    let items = self.items(list).ok()?.into_iter().map(|item| self.texts(item));
                    Some(self.join(items.collect(), &separators))
                };
                let known =
                    self.makers(list).ok().and_then(|all| all.into_iter().map(joined).collect::<Option<Vec<_>>>());
                Some(known.map_or_else(|| self.gap_at(list), |texts| texts.concat()))
            }
            _ => None,
        }
    }

    fn join(&self, pieces: Vec<Vec<String>>, separators: &[String]) -> Vec<String> {
        let mut texts = vec![String::new()];
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                self.append(&mut texts, separators);
            }
            self.append(&mut texts, piece);
        }
        texts
    }

    fn fill_braces(&self, template: &str, arguments: &CallArguments<'a>) -> Option<Vec<String>> {
        let (mut texts, mut rest, mut unnumbered) = (vec![String::new()], template, 0..);
        while let Some(at) = rest.find(['{', '}']) {
            let is_doubled = rest.as_bytes().get(at + 1) == Some(&rest.as_bytes()[at]);
            self.append(&mut texts, &[rest[..at + usize::from(is_doubled)].to_owned()]);
            if is_doubled {
                rest = &rest[at + 2..];
                continue;
            }
            let (field, after) = rest[at + 1..].split_once('}')?;
            let name = field.split([':', '!', '.', '[']).next()?;
            let argument = arguments.get(if name.is_empty() { unnumbered.next() } else { name.parse().ok() }, name)?;
            self.append(&mut texts, &if name == field { self.texts(argument) } else { self.gap_at(argument) });
            rest = after;
        }
        self.append(&mut texts, &[rest.to_owned()]);
        Some(texts)
    }

    fn fill_percent(&self, template: &str, given: Node<'a>) -> Option<Vec<String>> {
        let mut values: Vec<_> = if given.is(Kind::Tuple) { given.children().collect() } else { vec![given] };
        values.reverse();
        let (mut texts, mut rest) = (vec![String::new()], template);
        while let Some((before, field)) = rest.split_once('%') {
            self.append(&mut texts, &[before.to_owned()]);
            let named = if field.starts_with('(') { field.find(')')? } else { 0 };
            let end = named + field[named..].find(|it: char| it.is_ascii_alphabetic() || it == '%')? + 1;
            let value = if field.starts_with('%') { None } else { values.pop() };
            let filled = match (&field[..end], value) {
                ("%", _) => vec!["%".to_owned()],
                ("s", Some(value)) => self.texts(value),
                (numeric, _) if numeric.ends_with(['d', 'f', 'i']) => vec![PLAIN_GAP.into()],
                _ => self.gap_at(given),
            };
            self.append(&mut texts, &filled);
            rest = &field[end..];
        }
        self.append(&mut texts, &[rest.to_owned()]);
        Some(texts)
    }
}

/// As in `def load(ds)` and `context["ds"]`, which Airflow fills in.
fn names_airflow_date(node: Node) -> bool {
    match node.get(Field::Subscript) {
        Some(key) => key.string().is_some_and(|key| sql::is_airflow_date(&key)),
        None => node.parameter().is_some() && sql::is_airflow_date(node.text()),
    }
}

/// Airflow keeps it as a number, or `None`.
fn is_connection_port(dotted: &str) -> bool {
    let lookups = [".get_connection().port", ".get_connection_from_secrets().port", ".Connection.get().port"];
    dotted.starts_with("airflow.") && lookups.iter().any(|lookup| dotted.ends_with(lookup))
}

/// Only dates and times have these methods.
fn is_formatted_date(node: Node) -> bool {
    matches!(node.method(), Some((_, "strftime" | "isoformat"))) && !node.text().contains("%%")
}
