//! Definitions in Python: `Connection(...)` and its like, dicts with the same keys, variables, and shell text.

use super::{DefinitionSite, FileDefinitions, PREFIX, may_define};
use crate::connections::layout::{FieldLayout, Record, RecordReader, STANDARD};
use crate::formats::{DataKind, DataNode, Decoder, Mapping, MappingEntry, MappingStyle, Quoting, Text};
use crate::python::{self, Field, Kind, Module};

/// How deep literals and the names between them are followed.
const MAX_DEPTH: usize = 20;

impl FileDefinitions<'_> {
    pub(super) fn in_python(&mut self, module: &Module, file: &Text) {
        let reader = Reader::new(module, file);
        for node in module.root().and_descendants() {
            match node.kind() {
                Kind::Call | Kind::Dict if has_field(node) => self.in_python_record(node, &reader),
                Kind::List
                    if node.children().any(|item| item.string().is_some_and(|word| word.starts_with("--conn-"))) =>
                {
                    self.in_command(reader.node(node).items(), MappingStyle::Arguments, &None);
                }
                _ if node.is_string() && !node.parent().is_string() && may_define(node.text()) => {
                    self.in_python_string(node, &reader)
                }
                _ => {}
            }
        }
        if let Some(offset) = module.syntax_error.filter(|_| self.sites.is_empty()) {
            self.fault = Some(format!("the Python is not valid near line {}", module.line_at(offset)));
        }
    }

    fn in_python_record(&mut self, syntax: python::Node, reader: &Reader) {
        let (node, known) = (reader.mapping(syntax, 0), self.sites.len());
        let key = syntax.parent().get(Field::Key).filter(|_| syntax.parent().is(Kind::Pair));
        let key = key.or_else(|| syntax.is(Kind::Call).then(|| syntax.written_arguments().first().copied())?);
        let key = key.and_then(|key| reader.string(key)).filter(|key| !key.starts_with(PREFIX));
        self.in_record(&node, key.as_ref(), &None);
        if let Some(FieldLayout::Record(record)) = self.sites.get_mut(known).map(|site| &mut site.layout) {
            record.reader = reader_of(syntax);
        }
        if let Some(site) = self.sites.get_mut(known).filter(|_| is_changed_later(syntax)) {
            site.layout = FieldLayout::Unreadable("its fields are changed after it is built".to_owned());
        }
    }

    /// The name of one of Airflow's variables where it is set, or else a script.
    fn in_python_string(&mut self, syntax: python::Node, reader: &Reader) {
        let Some(text) = reader.string(syntax).filter(|_| !syntax.parent().is(Kind::ExpressionStatement)) else {
            return;
        };
        if !text.starts_with(PREFIX) || text.contains(['=', ' ']) {
            return self.nested(|found| found.in_script(&text, false));
        }
        let parent = syntax.parent();
        let sets = |call: python::Node| {
            call.method().is_some_and(|(_, name)| ["setenv", "setdefault", "putenv"].contains(&name))
        };
        let value = match parent.kind() {
            Kind::Pair => parent.get(Field::Value),
            Kind::Subscript if parent.is_target() => parent.parent().get(Field::Right),
            Kind::ArgumentList if sets(parent.parent()) => parent.children().nth(1),
            _ => None,
        };
        let Some(node) = value.map(|value| reader.node(value)) else { return };
        let layout = match &node.kind {
            DataKind::String(value) => FieldLayout::of_value(value),
            DataKind::Mapping(_) => FieldLayout::Record(Record::new(node, &STANDARD)),
            _ => FieldLayout::Elsewhere("a Python expression".to_owned()),
        };
        self.sites.push(DefinitionSite { is_variable: true, ..DefinitionSite::new(text.after(PREFIX.len()), layout) });
    }
}

fn reader_of(record: python::Node) -> RecordReader {
    let callee = record.get(Field::Function).map(|callee| callee.label().unwrap_or("this function"));
    match callee {
        Some(name) if name.rsplit('.').next() == Some("Connection") => RecordReader::Airflow,
        None | Some("dict") => RecordReader::Script,
        Some(name) => RecordReader::Function(name.to_owned()),
    }
}

fn has_field(syntax: python::Node) -> bool {
    let members = if syntax.is(Kind::Call) { syntax.written_arguments() } else { syntax.children().collect() };
    let is_field = |member: &python::Node| {
        let key = member.get(Field::Name).or(member.get(Field::Key)).map_or("", python::Node::text);
        ["conn_type", "uri", "conn_uri"].contains(&key.trim_matches(['"', '\'']))
    };
    members.iter().any(is_field)
}

fn is_changed_later(built: python::Node) -> bool {
    let name = built.parent().get(Field::Left).filter(|name| name.is(Kind::Identifier));
    let changes = |(member, whole): (&str, python::Node)| {
        member == "set_extra" || (whole.is_target() && ["port", "extra", "conn_type"].contains(&member))
    };
    name.is_some_and(|name| name.reads().into_iter().filter_map(python::Node::member).any(changes))
}

/// Reads Python literals as the nodes that YAML and JSON have.
pub(in crate::connections) struct Reader<'a> {
    file: &'a Text,
    /// The length of the byte order mark, which `file` leaves out.
    skipped: usize,
}

impl<'a> Reader<'a> {
    pub fn new(module: &Module, file: &'a Text) -> Self {
        Self { file, skipped: module.text.len() - file.len() }
    }

    fn source(&self, syntax: python::Node) -> Text {
        self.file.slice(syntax.start().saturating_sub(self.skipped)..syntax.end() - self.skipped)
    }

    pub fn node(&self, syntax: python::Node) -> DataNode {
        self.nested(syntax, 0)
    }

    fn nested(&self, syntax: python::Node, depth: usize) -> DataNode {
        let (source, callee) = (self.source(syntax), syntax.text_of(Field::Function));
        let inner = match syntax.kind() {
            Kind::Parenthesized => syntax.first(),
            Kind::Call if callee.ends_with("dumps") => syntax.written_arguments().first().copied(),
            // A literal that nothing else reads can be edited where it stands.
            Kind::Identifier => bound(syntax).filter(|(name, _)| name.reads().len() == 1).map(|(_, value)| value),
            _ => None,
        };
        let inner = inner.filter(|_| depth < MAX_DEPTH).map(|inner| self.nested(inner, depth + 1));
        if let Some(inner) = inner.filter(|inner| !matches!(inner.kind, DataKind::Computed(_) | DataKind::Opaque)) {
            return inner;
        }
        let kind = match syntax.kind() {
            _ if depth >= MAX_DEPTH => DataKind::Opaque,
            Kind::Dict => return self.mapping(syntax, depth),
            Kind::Call if callee == "dict" => return self.mapping(syntax, depth),
            Kind::List | Kind::Tuple => {
                DataKind::Sequence(syntax.children().map(|item| self.nested(item, depth + 1)).collect())
            }
            Kind::Integer | Kind::Float | Kind::True | Kind::False | Kind::None => DataKind::Bare(source.clone()),
            // An f-string is read as text only where it is a whole definition or command.
            _ if syntax.string().is_some()
                || ["://", "conn_type", "--conn-"].iter().any(|mark| source.contains(mark)) =>
            {
                self.string(syntax).map_or(DataKind::Opaque, DataKind::String)
            }
            _ => meaning(syntax, depth).map_or(DataKind::Opaque, DataKind::Computed),
        };
        DataNode { source, kind }
    }

    /// The keywords of a call, or the pairs of a dict.
    pub fn mapping(&self, syntax: python::Node, depth: usize) -> DataNode {
        let (members, style) = match syntax.kind() {
            Kind::Call => (syntax.written_arguments(), MappingStyle::PythonKeywords),
            _ => (syntax.children().collect(), MappingStyle::PythonDict),
        };
        let entry = |member: python::Node| {
            let source = self.source(member);
            let (key, value) = match member.kind() {
                Kind::Keyword => (self.source(member.get(Field::Name)?), member.get(Field::Value)?),
                Kind::Pair => (self.string(member.get(Field::Key)?)?, member.get(Field::Value)?),
                Kind::DictSplat => (source.slice(0.."**".len()), member),
                _ => return None,
            };
            Some(MappingEntry { key, value: self.nested(value, depth + 1), source })
        };
        let entries = members.into_iter().filter_map(entry).collect();
        DataNode { source: self.source(syntax), kind: DataKind::Mapping(Mapping { entries, style }) }
    }

    fn string(&self, syntax: python::Node) -> Option<Text> {
        let pieces = match syntax.kind() {
            Kind::String => vec![syntax],
            Kind::ConcatenatedString => syntax.children().collect(),
            _ => return None,
        };
        let mut decoder = Decoder::new(self.file);
        for piece in pieces {
            let opening = piece.first()?.text();
            let quotes = opening.trim_start_matches(char::is_alphabetic);
            let inside =
                piece.start() + opening.len() - self.skipped..(piece.end() - self.skipped).checked_sub(quotes.len())?;
            let quoting = Quoting::Python(quotes.chars().next()?, opening.contains(['f', 'F']));
            self.file.get(inside.clone())?;
            if opening.contains(['r', 'R']) { decoder.copy(inside, quoting) } else { decoder.unescape(inside, quoting) }
        }
        Some(decoder.finish())
    }
}

/// The one binding of a name, and what is assigned there.
fn bound<'a>(name: python::Node<'a>) -> Option<(python::Node<'a>, python::Node<'a>)> {
    let [binding] = name.bindings()[..] else { return None };
    Some((binding, binding.parent().get(Field::Right).filter(|_| binding.parent().is(Kind::Assignment))?))
}

/// The constant that an expression holds, or the `${NAME:-default}` that it reads from the environment.
fn meaning(syntax: python::Node, depth: usize) -> Option<String> {
    let deeper = |inner: &python::Node| (depth < MAX_DEPTH).then(|| meaning(*inner, depth + 1))?;
    let callee = syntax.text_of(Field::Function);
    match syntax.kind() {
        Kind::Integer | Kind::True | Kind::False => Some(syntax.text().to_owned()),
        Kind::Identifier => deeper(&bound(syntax)?.1),
        Kind::Subscript if syntax.text_of(Field::Value).ends_with("environ") => {
            Some(format!("${{{}}}", syntax.get(Field::Subscript)?.string()?))
        }
        Kind::Call if callee == "int" || callee == "str" => deeper(syntax.written_arguments().first()?),
        Kind::Call if callee.ends_with("getenv") || callee.ends_with("environ.get") => {
            let arguments = syntax.written_arguments();
            let default = arguments.get(1).and_then(deeper).map(|default| format!(":-{default}"));
            Some(format!("${{{}{}}}", arguments.first()?.string()?, default.unwrap_or_default()))
        }
        _ => syntax.string(),
    }
}
