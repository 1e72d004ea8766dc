//! What dicts hold.

use super::origins::{BackStep, Steps};
use super::{Flow, Known, Why};
use crate::python::{Field, Kind, Node};

#[derive(Clone)]
pub struct DictEntry<'a> {
    pub key: String,
    pub value: Node<'a>,
    /// The `key: value` or `key=value`.
    pub holder: Node<'a>,
}

impl<'a> DictEntry<'a> {
    pub fn new(key: impl Into<String>, value: Node<'a>, holder: Node<'a>) -> Self {
        Self { key: key.into(), value, holder }
    }
}

/// All the items of a mapping with text keys.
#[derive(Clone, Default)]
pub struct Entries<'a>(std::collections::BTreeMap<String, DictEntry<'a>>);

impl<'a> Entries<'a> {
    pub fn get(&self, key: &str) -> Option<&DictEntry<'a>> {
        self.0.get(key)
    }

    pub fn value(&self, key: &str) -> Option<Node<'a>> {
        self.get(key).map(|entry| entry.value)
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = &DictEntry<'a>> {
        self.0.values()
    }

    pub fn set(&mut self, entry: DictEntry<'a>) {
        self.0.insert(entry.key.clone(), entry);
    }

    pub fn update(&mut self, other: &Self) {
        other.iter().for_each(|entry| self.set(entry.clone()));
    }
}

impl<'a> Flow<'a> {
    /// The items of the one dict that `mapping` always is, if nothing can have changed it. `None` has no items.
    pub fn entries(&self, mapping: Node<'a>) -> Known<'a, Entries<'a>> {
        self.made_entries(self.sole_origin(mapping)?)
    }

    pub(super) fn made_entries(&self, made: Node<'a>) -> Known<'a, Entries<'a>> {
        self.remember(&self.entries, made, Err, || {
            let entries = self.written_entries(made)?;
            if !made.is(Kind::None) {
                self.check_unchanged(made)?;
            }
            Ok(entries)
        })
    }

    fn written_entries(&self, made: Node<'a>) -> Known<'a, Entries<'a>> {
        let (mut entries, unknown) = (Entries::default(), Why::RunTime.at(made));
        match made.kind() {
            Kind::None => {}
            Kind::Dict => {
                for item in made.children() {
                    let value = item.children().last().ok_or(unknown)?;
                    match item.get(Field::Key) {
                        Some(key) => entries.set(DictEntry::new(self.constant(key)?, value, item)),
                        None => entries.update(&self.entries(value)?),
                    }
                }
            }
            Kind::Binary if made.text_of(Field::Operator) == "|" => {
                entries = self.entries(made.get(Field::Left).ok_or(unknown)?)?;
                entries.update(&self.entries(made.get(Field::Right).ok_or(unknown)?)?);
            }
            Kind::Call if self.is_call_of(made, &["dict.copy"]) => {
                entries = self.entries(made.method().ok_or(unknown)?.0)?
            }
            Kind::Call if self.is_call_of(made, &["dict", "copy.copy", "copy.deepcopy"]) => {
                let arguments = self.arguments(made)?;
                for &base in &arguments.positional {
                    entries.update(&self.entries(base)?);
                }
                entries.update(&arguments.named);
            }
            _ => return Err(unknown),
        }
        Ok(entries)
    }

    /// The values of the dict that `made` builds which `key` may select.
    pub(super) fn values_under(&self, made: Node<'a>, key: Node<'a>) -> Steps<'a> {
        let (entries, key) = (self.made_entries(made)?, self.constant(key).ok());
        let chosen = entries.iter().filter(|entry| key.as_ref().is_none_or(|key| *key == entry.key));
        Ok(chosen.map(|entry| BackStep::Expression(entry.value)).collect())
    }

    /// What `mapping.get(key, default)` may give.
    pub(super) fn looked_up(&self, call: Node<'a>) -> Steps<'a> {
        let (Some((mapping, _)), [key, default @ ..]) = (call.method(), &self.arguments(call)?.positional[..]) else {
            return Err(Why::RunTime.at(call));
        };
        let (mut steps, dicts) = (self.item(mapping, *key)?, self.makers(mapping)?);
        let has_key =
            |key: String| dicts.iter().all(|&dict| self.made_entries(dict).is_ok_and(|it| it.get(&key).is_some()));
        if !self.constant(*key).is_ok_and(has_key) {
            steps.push(default.first().map_or(Why::RunTime.at(call).into(), |&default| BackStep::Expression(default)));
        }
        Ok(steps)
    }
}
