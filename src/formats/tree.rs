//! The shape that YAML, JSON and Python literals share.

use std::fmt;

use super::Text;

/// Deeper nesting is refused, so that a walk cannot overflow the stack.
pub(super) const MAX_DEPTH: usize = 100;

#[derive(Clone)]
pub struct DataNode {
    /// As written, with quotes and brackets.
    pub source: Text,
    pub kind: DataKind,
}

#[derive(Clone)]
pub enum DataKind {
    /// A quoted or block scalar.
    String(Text),
    /// A scalar without quotes, which may be a number, a boolean or nothing.
    Bare(Text),
    Mapping(Mapping),
    Sequence(Vec<DataNode>),
    /// A Python expression, with the constant or the `${NAME:-default}` that it stands for.
    Computed(String),
    /// A YAML alias of a collection, or any other Python expression.
    Opaque,
}

#[derive(Clone)]
pub struct Mapping {
    pub entries: Vec<MappingEntry>,
    pub style: MappingStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MappingStyle {
    /// JSON, or YAML in braces.
    Braces,
    /// YAML with one entry on each line.
    Block,
    PythonDict,
    PythonKeywords,
    /// `--name value` in a shell command.
    Flags,
    /// The same in a list of arguments.
    Arguments,
}

#[derive(Clone)]
pub struct MappingEntry {
    pub key: Text,
    pub value: DataNode,
    /// From the key's opening quote to the end of the value.
    pub source: Text,
}

/// It never quotes the file, which may hold a secret.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub format: &'static str,
    pub line: usize,
    pub is_too_deep: bool,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { format, line, is_too_deep } = self;
        match is_too_deep {
            true => write!(out, "the {format} is nested more than {MAX_DEPTH} deep near line {line}"),
            false => write!(out, "the {format} is not valid near line {line}"),
        }
    }
}

impl std::error::Error for SyntaxError {}

impl DataNode {
    pub fn scalar(&self) -> Option<&Text> {
        match &self.kind {
            DataKind::String(text) | DataKind::Bare(text) => Some(text),
            _ => None,
        }
    }

    /// Empty unless this is a mapping.
    pub fn entries(&self) -> &[MappingEntry] {
        match &self.kind {
            DataKind::Mapping(mapping) => &mapping.entries,
            _ => &[],
        }
    }

    /// Empty unless this is a sequence.
    pub fn items(&self) -> &[DataNode] {
        match &self.kind {
            DataKind::Sequence(items) => items,
            _ => &[],
        }
    }

    /// The entry with this key; the last, if it is repeated.
    pub fn entry(&self, key: &str) -> Option<&MappingEntry> {
        self.entries().iter().rfind(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&DataNode> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn text_of(&self, key: &str) -> Option<&Text> {
        self.get(key)?.scalar()
    }

    /// This node and every one below it, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &DataNode> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.entries().iter().map(|entry| &entry.value).chain(node.items()).rev());
            Some(node)
        })
    }
}
