//! Makes a mapping say something else with the fewest edits, in the style that it is written in.

use serde_json::Value;

use crate::connections::fields::{Extra, plain};
use crate::connections::translate::is_successor;
use crate::formats::{DataKind, DataNode, Mapping, MappingEntry, MappingStyle, json, references, shell};
use crate::splice::{self, Splice};

/// Entries of the mapping that neither `before` nor `after` names are left alone.
pub(super) fn edit_mapping(node: &DataNode, before: &Extra, after: &Extra) -> Option<Vec<Splice>> {
    let DataKind::Mapping(mapping) = &node.kind else { return None };
    let writer = EntryWriter::of(node, mapping);
    let mut added: Vec<_> = after.iter().filter(|(key, _)| !before.contains_key(*key)).collect();
    let (mut splices, mut kept) = (Vec::new(), Vec::new());
    for entry in &mapping.entries {
        let successor = added.iter().position(|(key, _)| is_successor(&entry.key, key));
        let stays = !before.contains_key(&*entry.key) || after.contains_key(&*entry.key) || successor.is_some();
        kept.push(stays);
        match (before.get(&*entry.key), after.get(&*entry.key), successor) {
            (Some(old), Some(new), _) => splices.extend(writer.edit_value(&entry.value, old, new)?),
            (Some(old), None, Some(successor)) => {
                let (key, new) = added.remove(successor);
                splices.push(entry.key.replace(key)?);
                splices.extend(writer.edit_value(&entry.value, old, new)?);
            }
            _ => {}
        }
    }
    let Some(last_kept) = kept.iter().rposition(|stays| *stays) else {
        return Some(vec![node.source.replace(&writer.literal(&after.clone().into()))?]);
    };
    if !added.is_empty() {
        let remaining: Vec<_> =
            mapping.entries.iter().zip(&kept).filter(|(_, stays)| **stays).map(|pair| pair.0).collect();
        splices.push(writer.add(&remaining, &added)?);
    }
    for index in (0..kept.len()).filter(|index| !kept[*index]) {
        splices.push(remove(node, mapping, index, index > last_kept)?);
    }
    Some(splices)
}

/// Takes an entry out with its comma or its line. A comment beside it stays.
fn remove(node: &DataNode, mapping: &Mapping, index: usize, is_trailing: bool) -> Option<Splice> {
    let source = &mapping.entries[index].source;
    let lines = source.whole_lines();
    if mapping.style == MappingStyle::Block {
        let rest = source.gap_to(&lines.end());
        let gone = if rest.contains('#') { source.through(&rest.slice(0..rest.find('#')?)) } else { lines };
        return gone.replace("");
    }
    let end = node.source.end();
    let gap_after = |index: usize| {
        mapping.entries[index].source.gap_to(mapping.entries.get(index + 1).map_or(&end, |next| &next.source))
    };
    let gone = if (0..mapping.entries.len()).any(|index| gap_after(index).contains('#')) {
        let gone = source.through(&gap_after(index).slice(0..usize::from(gap_after(index).starts_with(','))));
        if lines.trim() == &*gone { lines } else { gone }
    } else if is_trailing {
        gap_after(index - 1).through(source)
    } else {
        source.through(&gap_after(index))
    };
    gone.replace("")
}

/// A port that was written in quotes stays in them; a timeout becomes a number.
fn keeps_text(before: &Value, after: &Value) -> bool {
    after.is_string() || plain(before) != plain(after)
}

struct EntryWriter {
    style: MappingStyle,
    /// A space after `:` and `,`, unless the mapping is written without.
    space: &'static str,
    quote: char,
}

impl EntryWriter {
    fn of(node: &DataNode, mapping: &Mapping) -> Self {
        let is_compact =
            mapping.style == MappingStyle::Braces && !node.source.contains(": ") && !mapping.entries.is_empty();
        let is_python = matches!(mapping.style, MappingStyle::PythonDict | MappingStyle::PythonKeywords);
        let quote = node.source.chars().find(|next| matches!(next, '"' | '\'')).filter(|_| is_python);
        Self { style: mapping.style, space: if is_compact { "" } else { " " }, quote: quote.unwrap_or('"') }
    }

    fn is_python(&self) -> bool {
        matches!(self.style, MappingStyle::PythonDict | MappingStyle::PythonKeywords)
    }

    fn edit_value(&self, node: &DataNode, before: &Value, after: &Value) -> Option<Vec<Splice>> {
        let is_alias = node.source.starts_with('*');
        let splice = match (&node.kind, before, after) {
            _ if before == after => return Some(Vec::new()),
            (DataKind::Mapping(_), Value::Object(old), Value::Object(new)) => return edit_mapping(node, old, new),
            (DataKind::String(text), Value::Object(old), Value::Object(new)) if !is_alias => match json::parse(text) {
                Ok(embedded) => return edit_mapping(&embedded, old, new),
                Err(_) => text.replace(&after.to_string()),
            },
            (DataKind::String(text), _, Value::String(_) | Value::Number(_))
                if !is_alias && keeps_text(before, after) =>
            {
                text.trimmed().replace(&plain(after))
            }
            (DataKind::Bare(text), _, Value::String(new)) if !is_alias && self.is_plain_yaml(text, new) => {
                text.replace(new)
            }
            _ if node.source.is_empty() => node.source.replace(&format!(" {}", self.literal(after))),
            _ => node.source.replace(&self.literal(after)),
        };
        Some(vec![splice?])
    }

    fn is_plain_yaml(&self, old: &str, new: &str) -> bool {
        let is_word = new.starts_with(char::is_alphabetic) && new.chars().all(char::is_alphanumeric);
        let was_json = references::is_whole(old) && references::is_whole(new);
        was_json || (!self.is_python() && is_word && old.starts_with(char::is_alphabetic) && old != "null")
    }

    /// New entries go after the last one that is on one line, so that they never land inside a nested block.
    fn add(&self, kept: &[&MappingEntry], added: &[(&String, &Value)]) -> Option<Splice> {
        let is_simple = |entry: &&&MappingEntry| !entry.source.contains('\n') && entry.value.entries().is_empty();
        let is_host = |entry: &&&MappingEntry| entry.key.ends_with("host") && added[0].0.ends_with("port");
        let neighbour = kept.iter().filter(is_simple).find(is_host).or_else(|| kept.iter().rfind(is_simple));
        let source = &neighbour.unwrap_or(&kept[0]).source;
        let (before, lines) = (source.line_before(), source.whole_lines());
        let newline = splice::newline(&lines);
        let separator = match self.style {
            MappingStyle::Block => format!("{newline}{}", " ".repeat(before.chars().count())),
            MappingStyle::Flags => " ".to_owned(),
            MappingStyle::Arguments => return None,
            _ if before.trim().is_empty() => format!(",{newline}{before}"),
            _ => format!(",{}", self.space),
        };
        let entries = added.iter().map(|(key, value)| self.entry(key, value)).collect::<Vec<_>>().join(&separator);
        match neighbour {
            None => source.slice(0..0).replace(&(entries + &separator)),
            Some(_) if self.style == MappingStyle::Block => lines.trimmed().append(&(separator + &entries)),
            Some(_) => source.append(&(separator + &entries)),
        }
    }

    fn entry(&self, key: &str, value: &Value) -> String {
        match self.style {
            MappingStyle::Block => format!("{key}: {}", self.literal(value)),
            MappingStyle::Flags | MappingStyle::Arguments => format!("{key} {}", self.literal(value)),
            MappingStyle::PythonKeywords => format!("{key}={}", self.literal(value)),
            MappingStyle::Braces | MappingStyle::PythonDict => self.pair(key, value),
        }
    }

    fn pair(&self, key: &str, value: &Value) -> String {
        format!("{}:{}{}", self.literal(&key.into()), self.space, self.literal(value))
    }

    fn literal(&self, value: &Value) -> String {
        let comma = format!(",{}", self.space);
        match value {
            _ if self.style == MappingStyle::Flags && references::is_whole(&plain(value)) => {
                format!("\"{}\"", plain(value))
            }
            _ if self.style == MappingStyle::Flags => shell::quote(&plain(value)),
            Value::Object(entries) => {
                let pairs: Vec<_> = entries.iter().map(|(key, value)| self.pair(key, value)).collect();
                format!("{{{}}}", pairs.join(&comma))
            }
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.literal(item)).collect::<Vec<_>>().join(&comma))
            }
            _ if !self.is_python() => value.to_string(),
            Value::Null => "None".to_owned(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            // This is how an expression was read.
            Value::String(text) if text.starts_with("${") && references::is_whole(text) => {
                text[2..text.len() - 1].to_owned()
            }
            Value::String(text) if self.quote == '\'' && !text.contains(['\'', '"', '\\', '\n']) => format!("'{text}'"),
            _ => value.to_string(),
        }
    }
}
