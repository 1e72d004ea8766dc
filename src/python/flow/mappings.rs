//! What dicts and `**kwargs` hold.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Flow, Value};
use crate::python::{Field, Kind, Node};

#[derive(Clone)]
pub struct Entry<'a> {
    pub key: String,
    pub value: Node<'a>,
    /// The `key: value` or `key=value`; for `mapping[key] = value`, the assignment.
    pub holder: Node<'a>,
    /// It is there on every path.
    pub is_certain: bool,
}

impl<'a> Entry<'a> {
    pub fn new(key: impl Into<String>, value: Node<'a>, holder: Node<'a>) -> Self {
        Self { key: key.into(), value, holder, is_certain: true }
    }

    /// The dict or the call that it is written in.
    pub fn container(&self) -> Node<'a> {
        self.holder.container()
    }
}

impl Node<'_> {
    /// For a `key: value` or a `key=value`: the dict or the call that it is written in.
    pub fn container(self) -> Self {
        if self.is(Kind::Keyword) { self.parent().parent() } else { self.parent() }
    }
}

/// The items of a mapping with text keys. A key has several where paths differ.
#[derive(Clone, Default)]
pub struct Entries<'a> {
    pub items: Vec<Entry<'a>>,
    /// There may be more.
    pub is_open: bool,
}

impl<'a> Entries<'a> {
    fn unknown() -> Self {
        Self { items: Vec::new(), is_open: true }
    }

    pub fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.items.iter().rfind(|entry| entry.key == key)
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.items.iter().filter(move |entry| entry.key == key)
    }

    pub fn set(&mut self, entry: Entry<'a>) {
        if entry.is_certain {
            self.items.retain(|earlier| earlier.key != entry.key);
        }
        self.items.push(entry);
    }

    pub fn update(&mut self, other: &Self) {
        self.items.retain(|earlier| !other.all(&earlier.key).any(|entry| entry.is_certain));
        self.items.extend(other.items.iter().cloned());
        self.is_open |= other.is_open;
    }

    /// The mapping is one of these.
    pub fn any_of(choices: Vec<Self>) -> Self {
        let certain_keys = |choice: &Self| -> FxHashSet<String> {
            choice.items.iter().filter(|entry| entry.is_certain).map(|entry| entry.key.clone()).collect()
        };
        let always = choices.iter().map(certain_keys).reduce(|so_far, next| &so_far & &next).unwrap_or_default();
        let mut seen = FxHashSet::default();
        let distinct = choices.iter().flat_map(|choice| &choice.items).filter(|entry| seen.insert(entry.holder));
        let items = distinct.map(|entry| Entry { is_certain: always.contains(&entry.key), ..entry.clone() }).collect();
        Self { items, is_open: choices.iter().any(|choice| choice.is_open) }
    }
}

impl<'a> Flow<'a> {
    pub fn entries(&self, mapping: Node<'a>) -> Entries<'a> {
        let of_origin =
            |origin: &Value<'a>| origin.made().map_or_else(Entries::unknown, |made| (*self.made_entries(made)).clone());
        Entries::any_of(self.origins(mapping).iter().map(of_origin).collect())
    }

    pub(super) fn made_entries(&self, made: Node<'a>) -> Rc<Entries<'a>> {
        self.remember(&self.entries, made, Entries::unknown, || {
            let Some(mut entries) = self.initial_entries(made) else { return Entries::unknown() };
            let source = if made.is(Kind::DictSplatPattern) { made.first().unwrap_or(made) } else { made };
            for sink in self.sinks(source).iter().filter(|sink| !sink.is_wrapped) {
                self.apply_mutation(sink.node, &mut entries);
            }
            entries
        })
    }

    fn initial_entries(&self, made: Node<'a>) -> Option<Entries<'a>> {
        let mut entries = Entries::default();
        match made.kind() {
            Kind::None => {}
            Kind::DictSplatPattern => entries = self.collected_keywords(made.first()?.scope()),
            Kind::Dict => {
                for item in made.children() {
                    match (item.kind(), item.get(Field::Key).and_then(|key| self.constant(key))) {
                        (Kind::DictSplat, _) => entries.update(&self.entries(item.first()?)),
                        (_, Some(key)) => entries.set(Entry::new(key, item.get(Field::Value)?, item)),
                        _ => entries.is_open = true,
                    }
                }
            }
            Kind::Binary | Kind::AugmentedAssignment if made.text_of(Field::Operator).starts_with('|') => {
                entries = self.entries(made.get(Field::Left)?);
                entries.update(&self.entries(made.get(Field::Right)?));
            }
            Kind::Call => match (made.method(), self.external_callee(made).as_deref()) {
                (_, Some("dict" | "copy.copy" | "copy.deepcopy")) => {
                    let arguments = self.arguments(made);
                    arguments.positional.iter().for_each(|&base| entries.update(&self.entries(base)));
                    entries.update(&arguments.named);
                }
                (Some((original, "copy")), _) => entries = self.entries(original),
                _ => return None,
            },
            _ => return None,
        }
        Some(entries)
    }

    /// Takes into `entries` what is done to `mapping` where it stands.
    pub fn apply_mutation(&self, mapping: Node<'a>, entries: &mut Entries<'a>) {
        let parent = mapping.parent();
        let mut add =
            |key: Option<Node<'a>>, value: Option<Node<'a>>| match (key.and_then(|key| self.constant(key)), value) {
                (Some(key), Some(value)) => {
                    entries.set(Entry { key, value, holder: parent.parent(), is_certain: false })
                }
                _ => entries.is_open = true,
            };
        let arguments = parent.call().map(Node::written_arguments).unwrap_or_default();
        match mapping.member() {
            None if parent.is(Kind::Subscript) && parent.is_target() => {
                add(parent.get(Field::Subscript), parent.parent().get(Field::Right))
            }
            Some(("setdefault", _)) => add(arguments.first().copied(), arguments.get(1).copied()),
            Some(("update", method)) => {
                let given = method.call().map(|call| self.arguments(call)).unwrap_or_default();
                let choices = given
                    .positional
                    .iter()
                    .map(|&other| self.entries(other))
                    .chain([given.named.clone(), Entries::default()]);
                entries.update(&Entries::any_of(choices.collect()));
            }
            Some(("pop" | "clear", _)) => {
                let key = arguments.first().and_then(|&key| self.constant(key));
                let removed = entries.items.iter_mut().filter(|entry| key.as_ref().is_none_or(|key| *key == entry.key));
                removed.for_each(|entry| entry.is_certain = false);
            }
            _ => {}
        }
    }
}
