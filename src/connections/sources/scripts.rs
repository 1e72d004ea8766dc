//! Definitions in shell text: `airflow connections add`, assignments, and JSON posted to Airflow's API.

use super::{FileDefinitions, Whole, may_define};
use crate::connections::layout::{COMMAND_LINE, FieldLayout, Record};
use crate::formats::shell::{self, ShellCommand};
use crate::formats::{DataKind, DataNode, Mapping, MappingEntry, MappingStyle, Text, json, references};

/// How many scripts may stand within each other, as in `su -c "bash -c '...'"`.
const MAX_NESTING: usize = 6;

impl FileDefinitions<'_> {
    pub(super) fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth < MAX_NESTING {
            self.depth += 1;
            read(self);
            self.depth -= 1;
        }
    }

    /// Only in a script that is a file of its own can a twin be one more line.
    pub(super) fn in_script(&mut self, script: &Text, is_file: bool) {
        for ShellCommand { words, input } in shell::commands(script) {
            let source = words[0].source.through(&words[words.len() - 1].source);
            let stands_alone = is_file && source.whole_lines().trim() == &*source;
            let copy = (stands_alone && !ends_mid_command(script, &source)).then_some(Whole::Lines(source));
            let nodes: Vec<_> = words
                .into_iter()
                .map(|word| DataNode { source: word.source, kind: DataKind::String(word.value) })
                .collect();
            if self.in_command(&nodes, MappingStyle::Flags, &copy) {
                continue;
            }
            let only_assigns = nodes.len() == 1 || (nodes.len() == 2 && &*nodes[0].source == "export");
            for word in nodes.iter().filter_map(DataNode::scalar) {
                let word = word.after(if word.starts_with("--env=") { "--env=".len() } else { 0 });
                let is_name = |name: &Text| name.chars().all(|next| next.is_alphanumeric() || next == '_');
                match word.split_at_first('=').filter(|(name, _)| is_name(name)) {
                    Some((name, value)) => drop(self.variable(&name, &value, copy.clone().filter(|_| only_assigns))),
                    None if word.contains([' ', '{']) => self.in_quoted(&word),
                    None => {}
                }
            }
            input.iter().for_each(|input| self.in_quoted(input));
        }
    }

    fn in_quoted(&mut self, text: &Text) {
        if may_define(text) || text.contains("conn_type") {
            self.nested(|found| match json::parse(text) {
                Ok(document) => found.in_node(&document, None, None),
                Err(_) => found.in_script(text, false),
            });
        }
    }

    /// Takes `words` as a definition if they run `connections add`.
    pub(super) fn in_command(&mut self, words: &[DataNode], style: MappingStyle, copy: &Option<Whole>) -> bool {
        let is = |word: &DataNode, text: &str| word.scalar().is_some_and(|word| &**word == text);
        let Some(start) = words.windows(2).position(|pair| is(&pair[0], "connections") && is(&pair[1], "add")) else {
            return false;
        };
        let (mut entries, mut id, mut rest) = (Vec::new(), None, words[start + 2..].iter());
        while let Some(word) = rest.next() {
            match word.scalar() {
                Some(flag) if flag.starts_with("--conn") => entries.extend(flag_entry(word, flag, &mut rest)),
                Some(other) if other.starts_with('-') => {}
                other => id = id.or(other),
            }
        }
        let source = words[0].source.through(&words[words.len() - 1].source);
        let node = DataNode { source, kind: DataKind::Mapping(Mapping { entries, style }) };
        let Some(id) = id.or(node.text_of("--conn-id")).cloned() else { return false };
        let layout = match node.text_of("--conn-uri").or(node.text_of("--conn-json")) {
            Some(value) => FieldLayout::of_value(value),
            None => FieldLayout::Record(Record::new(node, &COMMAND_LINE)),
        };
        let value =
            references::variable(&id).and_then(|(name, _)| self.variables.iter().rfind(|(known, _)| &**known == name));
        let (id, copy) = value.map_or((id.clone(), copy.clone()), |(_, value)| (value.clone(), None));
        self.define(&id, layout, copy);
        true
    }
}

/// `--name=value`, or `--name` and the next word.
fn flag_entry(word: &DataNode, flag: &Text, rest: &mut std::slice::Iter<DataNode>) -> Option<MappingEntry> {
    if let Some((key, value)) = flag.split_at_first('=') {
        let value = DataNode { source: value.clone(), kind: DataKind::String(value) };
        return Some(MappingEntry { key, value, source: word.source.clone() });
    }
    let value = rest.next()?;
    Some(MappingEntry { key: flag.clone(), value: value.clone(), source: word.source.through(&value.source) })
}

/// Whether the line before `command` ends in `&&`, `||` or `|`, so that a copy would run under other conditions.
fn ends_mid_command(script: &Text, command: &Text) -> bool {
    script.slice(0..0).gap_to(command).trim_end().ends_with(['&', '|', '\\'])
}
