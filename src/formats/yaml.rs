//! YAML with the place of every value. Helm and Jinja templates are read as far as they are YAML.

use rustc_hash::FxHashMap;
use tree_sitter::{Node as Syntax, Parser};

use super::tree::MAX_DEPTH;
use super::{Decoder, Entry, Kind, Mapping, Node, Quoting, Style, SyntaxError, Text, references};

/// One node for each document in `text`. An alias of a scalar reads as that scalar, at the place of its anchor.
pub fn parse(text: &Text) -> Result<Vec<Node>, SyntaxError> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_yaml::LANGUAGE.into()).expect("the grammar suits the library");
    let tree = parser.parse(without_templates(text), None).expect("a language is set");
    let mut reader = Reader { text, anchors: FxHashMap::default() };
    let mut faulty = tree.root_node();
    if faulty.has_error() {
        while let Some(child) = faulty.children(&mut faulty.walk()).find(Syntax::has_error) {
            faulty = child;
        }
        return Err(reader.error(faulty));
    }
    parts(tree.root_node()).into_iter().map(|document| reader.node(document, 0)).collect()
}

/// A copy of the same length in which a template is a plain word, or a comment if it has its line to itself.
fn without_templates(text: &str) -> String {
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

fn parts(syntax: Syntax) -> Vec<Syntax> {
    let is_content =
        |child: &Syntax| !matches!(child.kind(), "comment" | "tag") && !child.kind().ends_with("directive");
    syntax.named_children(&mut syntax.walk()).filter(is_content).collect()
}

struct Reader<'a> {
    text: &'a Text,
    anchors: FxHashMap<String, Kind>,
}

impl Reader<'_> {
    fn error(&self, syntax: Syntax) -> SyntaxError {
        SyntaxError { format: "YAML", line: self.text.after(syntax.start_byte()).line() }
    }

    fn nothing(&self, at: usize) -> Node {
        let source = self.text.slice(at..at);
        Node { kind: Kind::Bare(source.clone()), source }
    }

    fn node(&mut self, syntax: Syntax, depth: usize) -> Result<Node, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(self.error(syntax));
        }
        let mut source = self.text.slice(syntax.byte_range());
        let quoted = |quoting| Kind::String(Decoder::unescaped(&source.slice(1..source.len() - 1), quoting));
        let kind = match syntax.kind() {
            "plain_scalar" => Kind::Bare(Decoder::unescaped(&source, Quoting::YamlPlain)),
            "single_quote_scalar" => quoted(Quoting::YamlSingle),
            "double_quote_scalar" => quoted(Quoting::Json),
            "block_scalar" => Kind::String(block_scalar(&source)),
            "alias" => self.anchors.get(&source[1..]).cloned().unwrap_or(Kind::Opaque),
            "block_sequence" | "flow_sequence" => {
                let items = parts(syntax).into_iter().map(|item| self.node(item, depth + 1));
                Kind::Sequence(items.collect::<Result<_, _>>()?)
            }
            "block_mapping" | "flow_mapping" | "flow_pair" => {
                let pairs = if syntax.kind() == "flow_pair" { vec![syntax] } else { parts(syntax) };
                let entries = pairs.into_iter().map(|pair| self.entry(pair, depth + 1));
                let style = if syntax.kind() == "block_mapping" { Style::Block } else { Style::Braces };
                Kind::Mapping(Mapping { entries: entries.collect::<Result<_, _>>()?, style })
            }
            _ => return self.wrapped(syntax, depth),
        };
        // The grammar counts the comments and blank lines after a block as part of it.
        let last = match &kind {
            Kind::Mapping(mapping) => mapping.entries.last().map(|entry| &entry.source),
            Kind::Sequence(items) => items.last().map(|item| &item.source),
            _ => None,
        };
        if let Some(last) = last.filter(|_| syntax.kind().starts_with("block")) {
            source = source.through(last);
        }
        Ok(Node { source: source.trimmed(), kind })
    }

    /// The content of a document, a list item or a node with an anchor.
    fn wrapped(&mut self, syntax: Syntax, depth: usize) -> Result<Node, SyntaxError> {
        let (anchors, content): (Vec<_>, Vec<_>) = parts(syntax).into_iter().partition(|part| part.kind() == "anchor");
        let Some(content) = content.first() else { return Ok(self.nothing(syntax.end_byte())) };
        let node = self.node(*content, depth)?;
        if let Some(anchor) = anchors.first().filter(|_| node.scalar().is_some()) {
            self.anchors.insert(self.text[anchor.byte_range()][1..].to_owned(), node.kind.clone());
        }
        Ok(node)
    }

    fn entry(&mut self, pair: Syntax, depth: usize) -> Result<Entry, SyntaxError> {
        let whole = self.text.slice(pair.byte_range());
        let key = match pair.child_by_field_name("key") {
            Some(key) => self.node(key, depth)?,
            None if pair.kind() == "flow_node" => self.node(pair, depth)?,
            None => self.nothing(pair.start_byte()),
        };
        let colon = pair.children(&mut pair.walk()).find(|child| child.kind() == ":");
        let value = match pair.child_by_field_name("value") {
            Some(value) => self.node(value, depth)?,
            None => self.nothing(colon.unwrap_or(pair).end_byte()),
        };
        Ok(Entry { key: key.scalar().unwrap_or(&key.source).clone(), source: whole.through(&value.source), value })
    }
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
