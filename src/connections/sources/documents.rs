//! Definitions in YAML and JSON: compose and Helm environments, exports, Astro's settings, and scripts in them.

use super::{DefinitionSite, FileDefinitions, PREFIX, Whole, may_define};
use crate::connections::layout::{ASTRO, CHART, FieldLayout, Names, Record, RecordReader, STANDARD};
use crate::formats::{DataKind, DataNode, MappingEntry, MappingStyle, Text, yaml};

impl FileDefinitions<'_> {
    pub(super) fn in_document(&mut self, document: &DataNode) {
        for entry in document.entries() {
            if let Some(value) = entry.value.scalar().filter(|value| self.is_exported(&entry.key, value)) {
                self.define(&entry.key, FieldLayout::of_value(value), whole(document, &entry.source));
            }
        }
        self.in_node(document, None, None);
    }

    /// `key` is what the node is filed under, and `copy` the entry or list item that it is the value of.
    pub(super) fn in_node(&mut self, node: &DataNode, key: Option<&Text>, copy: Option<Whole>) {
        if self.in_record(node, key, &copy) {
            return;
        }
        if let (Some(name), Some(value)) = (node.text_of("name"), node.get("value")) {
            return self.in_variable(name, value, copy);
        }
        for MappingEntry { key, value, source } in node.entries() {
            match value.scalar() {
                Some(_) => self.in_variable(key, value, whole(node, source)),
                None => self.in_node(value, Some(key), whole(node, source)),
            }
        }
        self.in_command(node.items(), MappingStyle::Arguments, &None);
        for item in node.items() {
            let assignment = item.scalar().and_then(|text| text.split_at_first('='));
            match assignment.filter(|(name, _)| name.chars().all(|next| next.is_alphanumeric() || next == '_')) {
                Some((name, value)) => drop(self.variable(&name, &value, whole(node, &item.source))),
                None if item.scalar().is_some() => self.in_embedded(item),
                None => self.in_node(item, key.filter(|key| &***key == "connections"), whole(node, &item.source)),
            }
        }
    }

    fn in_variable(&mut self, name: &Text, value: &DataNode, copy: Option<Whole>) {
        let Some(text) = value.scalar() else { return };
        match self.variable(name, text, copy) {
            Some(site) => site.anchor = value.source.strip_prefix('*').map(str::to_owned),
            None => self.in_embedded(value),
        }
    }

    /// A scalar may be a script, or more YAML, as Helm's `extraEnv` is.
    fn in_embedded(&mut self, node: &DataNode) {
        let Some(text) = node.scalar().filter(|text| may_define(text)) else { return };
        let known = self.sites.len();
        self.nested(|found| found.in_script(text, false));
        if self.sites.len() == known && text.contains(": ") {
            let documents = yaml::parse(text).unwrap_or_default();
            self.nested(|found| documents.iter().for_each(|document| found.in_node(document, None, None)));
        }
    }

    /// Takes `node` as a definition if it has the fields of one.
    pub(super) fn in_record(&mut self, node: &DataNode, key: Option<&Text>, copy: &Option<Whole>) -> bool {
        let has = |name: &str| node.get(name).is_some_and(|value| value.scalar().is_none_or(|text| !is_blank(text)));
        let is_listed = key.is_some_and(|key| &**key == "connections");
        let own_id = ["conn_id", "connection_id"].iter().find_map(|name| node.get(name));
        let id = own_id.filter(|id| id.scalar().is_none()).map(|id| match &id.kind {
            DataKind::Computed(constant) if !constant.starts_with('$') => constant.clone(),
            _ => id.source.to_string(),
        });
        let own_id = own_id.filter(|id| id.entries().is_empty()).map(|id| id.scalar().unwrap_or(&id.source));
        let (name, names): (_, &'static Names) = match own_id {
            _ if is_listed && has("id") && has("type") => (node.text_of("id"), &CHART),
            Some(id) if ASTRO[1..].iter().any(|name| node.get(name).is_some()) => (Some(id), &ASTRO),
            _ => (own_id.or(key.filter(|_| !is_listed)), &STANDARD),
        };
        let Some(name) = name else { return false };
        let has_fields = names[..6].iter().any(|name| has(name));
        let uri = ["conn_uri", "uri"].into_iter().find(|name| has(name)).and_then(|name| node.get(name));
        let is_known = own_id.is_some() || self.search.is_export || self.search.ids.contains(&**name);
        let layout = match uri {
            Some(uri) if !has_fields && is_known => {
                uri.scalar().map_or_else(|| FieldLayout::Elsewhere("a Python expression".into()), FieldLayout::of_value)
            }
            _ if has(names[0]) || ((has("<<") || has("host")) && is_known && self.search.is_export) => {
                // Airflow's own files map each id to its fields. A list of records is no format of its own.
                let is_scripted = *names == STANDARD && key.is_none() && !self.search.is_export;
                let reader = if is_scripted { RecordReader::Script } else { RecordReader::Airflow };
                FieldLayout::Record(Record { node: node.clone(), names, reader })
            }
            _ => return false,
        };
        // With the id both as the key and inside, a copy would have to change it twice.
        let whole = copy.clone().filter(|_| own_id.is_none() || key.is_none() || is_listed);
        let is_variable = name.starts_with(PREFIX);
        let name = name.after(if is_variable { PREFIX.len() } else { 0 });
        self.sites.push(DefinitionSite { name, is_variable, id, layout, whole, anchor: None });
        true
    }
}

fn is_blank(text: &str) -> bool {
    ["", "null", "~", "None"].contains(&text)
}

/// How to copy a member of `parent`, unless it holds an anchor or alias.
fn whole(parent: &DataNode, member: &Text) -> Option<Whole> {
    let is_in_brackets = match &parent.kind {
        DataKind::Mapping(mapping) => mapping.style != MappingStyle::Block,
        _ => parent.source.starts_with(['[', '(']),
    };
    let opens_line = || member.line_before().trim_matches([' ', '\t', '-']).is_empty();
    match () {
        () if member.contains(" &") || member.contains(": *") => None,
        () if is_in_brackets => Some(Whole::Entry(member.clone())),
        () => opens_line().then(|| Whole::Lines(member.clone())),
    }
}
