//! YAML with the place of every value. Helm and Jinja templates are read as far as they are YAML.

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle};
use rustc_hash::FxHashMap;

use super::tree::MAX_DEPTH;
use super::{DataKind, DataNode, Decoder, Mapping, MappingEntry, MappingStyle, Quoting, SyntaxError, Text, references};

/// One node for each document in `text`. An alias of a scalar reads as that scalar, at the place of its anchor.
pub fn parse(text: &Text) -> Result<Vec<DataNode>, SyntaxError> {
    let yaml = without_templates(text);
    // A template may define an anchor, or take it from another file.
    let events = Parser::new_from_str_with_options(&yaml, granit_parser::options! { emit_unresolved_aliases: true });
    let mut reader = YamlReader { text, events, anchors: FxHashMap::default(), read_until: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()?.0 {
            Event::StreamEnd { .. } => return Ok(documents),
            Event::DocumentStart { .. } => documents.extend(reader.node(0)?),
            _ => {}
        }
    }
}

/// A copy of the same length in which a template is a plain word, or a comment if it has its line to itself.
fn without_templates(text: &str) -> String {
    if !text.contains("{{") && !text.contains("{%") {
        return text.to_owned();
    }
    let mut yaml = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (start, content) = (yaml.len(), line.trim());
        yaml.push_str(line);
        if content.starts_with("{%") || (content.starts_with("{{") && references::is_whole(content)) {
            let at = start + line.len() - line.trim_start().len();
            yaml.replace_range(at..at + 1, "#");
            continue;
        }
        for range in references::find(line).into_iter().filter(|range| line[range.clone()].starts_with("{{")) {
            yaml.replace_range(start + range.start..start + range.end, &"x".repeat(range.len()));
        }
    }
    yaml
}

struct YamlReader<'a> {
    text: &'a Text,
    events: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, DataKind>,
    /// The end of the last node or bracket.
    read_until: usize,
}

impl<'a> YamlReader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.events.next() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                let is_too_deep = matches!(error.kind(), ErrorKind::RecursionLimitExceeded);
                Err(SyntaxError { format: "YAML", line: self.line_at(error.marker()), is_too_deep })
            }
            None => Err(SyntaxError { format: "YAML", line: self.text.end().line(), is_too_deep: false }),
        }
    }

    fn line_at(&self, marker: &Marker) -> usize {
        self.text.after(self.text.floor_char_boundary(offset(marker))).line()
    }

    /// The next node, or nothing at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<DataNode>, SyntaxError> {
        let (event, span) = self.next()?;
        if depth > MAX_DEPTH {
            return Err(SyntaxError { format: "YAML", line: self.line_at(&span.start), is_too_deep: true });
        }
        let written = offset(&span.start)..offset(&span.end);
        let node = match event {
            Event::Scalar { style, anchor_id, .. } => {
                let node = self.scalar(style, &span);
                if anchor_id != 0 {
                    self.anchors.insert(anchor_id, node.kind.clone());
                }
                node
            }
            Event::Alias { anchor_id, .. } => {
                let kind = self.anchors.get(&anchor_id).cloned().unwrap_or(DataKind::Opaque);
                DataNode { source: self.text.slice(written), kind }
            }
            Event::UnresolvedAlias { .. } => DataNode { source: self.text.slice(written), kind: DataKind::Opaque },
            Event::SequenceStart { style, .. } => {
                let start = if style == StructureStyle::Block { self.first_dash(written.start) } else { written.start };
                let items = self.members(start, depth)?;
                DataNode { source: self.text.slice(start..self.read_until), kind: DataKind::Sequence(items) }
            }
            Event::MappingStart { style, .. } => {
                let entries = entries(self.members(written.start, depth)?);
                let style = if style == StructureStyle::Block { MappingStyle::Block } else { MappingStyle::Braces };
                DataNode {
                    source: self.text.slice(written.start..self.read_until),
                    kind: DataKind::Mapping(Mapping { entries, style }),
                }
            }
            _ => {
                if self.text[written.clone()].starts_with([']', '}']) {
                    self.read_until = written.start + 1;
                }
                return Ok(None);
            }
        };
        Ok(Some(node))
    }

    fn members(&mut self, start: usize, depth: usize) -> Result<Vec<DataNode>, SyntaxError> {
        self.read_until = start;
        let mut members = Vec::new();
        while let Some(member) = self.node(depth + 1)? {
            self.read_until = self.text.through(&member.source).len();
            members.push(member);
        }
        Ok(members)
    }

    /// A list that is not indented under its key is reported from after its first dash.
    fn first_dash(&self, reported: usize) -> usize {
        let mut next = self.text[reported..].chars();
        let is_dash = next.next() == Some('-') && next.next().is_none_or(char::is_whitespace);
        let skipped = self.text.get(self.read_until..reported).filter(|_| !is_dash);
        skipped.and_then(|skipped| skipped.rfind('-')).map_or(reported, |at| self.read_until + at)
    }

    fn scalar(&self, style: ScalarStyle, span: &Span) -> DataNode {
        let source = self.text.slice(offset(&span.start)..offset(&span.end));
        let quoted = |quoting| DataKind::String(Decoder::unescaped(&source.slice(1..source.len() - 1), quoting));
        let kind = match style {
            ScalarStyle::SingleQuoted { .. } => quoted(Quoting::YamlSingle),
            ScalarStyle::DoubleQuoted { .. } => quoted(Quoting::Json),
            ScalarStyle::Literal { syntax, .. } | ScalarStyle::Folded { syntax, .. } => {
                let header = syntax.and_then(|syntax| syntax.header_byte_range(span));
                let start = header.map_or(offset(&span.start), |header| header.start);
                let source = self.text.slice(start..offset(&span.end)).trimmed();
                return DataNode { kind: DataKind::String(block_scalar(&source)), source };
            }
            ScalarStyle::Plain { implicit: true, .. } => return self.omitted(),
            _ => DataKind::Bare(Decoder::unescaped(&source, Quoting::YamlPlain)),
        };
        DataNode { source, kind }
    }

    /// A value that is left out stands right after its colon or dash.
    fn omitted(&self) -> DataNode {
        let mut rest = self.text[self.read_until..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, below)| below.trim_start());
        }
        let at = rest.strip_prefix([':', '-']).map_or(self.read_until, |after| self.text.len() - after.len());
        let source = self.text.slice(at..at);
        DataNode { kind: DataKind::Bare(source.clone()), source }
    }
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().expect("text in memory has byte offsets")
}

fn entries(keys_and_values: Vec<DataNode>) -> Vec<MappingEntry> {
    let mut nodes = keys_and_values.into_iter();
    let entry = || {
        let (key, value) = (nodes.next()?, nodes.next()?);
        Some(MappingEntry {
            key: key.scalar().unwrap_or(&key.source).clone(),
            source: key.source.through(&value.source),
            value,
        })
    };
    std::iter::from_fn(entry).collect()
}

fn block_scalar(source: &Text) -> Text {
    let mut at = source.find('\n').map_or(source.len(), |newline| newline + 1);
    let lines: Vec<_> = source[at..].split_inclusive('\n').collect();
    let margin = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let indent = lines.iter().find(|line| !line.trim().is_empty()).map_or(0, |line| margin(line));
    let (mut decoder, quoting) = (Decoder::new(source), Quoting::YamlBlock(indent));
    let is_flush = |line: &str| margin(line) == indent && !line.trim().is_empty();
    for (index, line) in lines.iter().enumerate() {
        let (start, end) = (at + margin(line).min(indent), at + line.len());
        if source.starts_with('>') && is_flush(line) && lines.get(index + 1).is_some_and(|next| is_flush(next)) {
            let line_end = at + line.trim_end_matches(['\r', '\n']).len();
            decoder.copy(start..line_end, quoting);
            decoder.substitute(line_end..end, " ", quoting);
        } else {
            decoder.copy(start..end, quoting);
        }
        at = end;
    }
    decoder.finish()
}
