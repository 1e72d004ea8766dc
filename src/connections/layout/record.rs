//! A definition with named fields: a JSON or YAML object, Python keywords, or the flags of a command.

use serde_json::{Value, json};

use super::{Reading, editing};
use crate::connections::fields::{Extra, Fields, number_or_text, plain};
use crate::formats::{DataKind, DataNode, MappingEntry, Text, json};
use crate::secrets::Secret;
use crate::splice::Splice;

/// What a format calls the type, host, port, login, password, schema and extra.
pub(in crate::connections) type Names = [&'static str; 7];

pub(in crate::connections) const STANDARD: Names =
    ["conn_type", "host", "port", "login", "password", "schema", "extra"];
pub(in crate::connections) const CHART: Names = ["type", "host", "port", "login", "password", "schema", "extra"];
pub(in crate::connections) const ASTRO: Names =
    ["conn_type", "conn_host", "conn_port", "conn_login", "conn_password", "conn_schema", "conn_extra"];
pub(in crate::connections) const COMMAND_LINE: Names =
    ["--conn-type", "--conn-host", "--conn-port", "--conn-login", "--conn-password", "--conn-schema", "--conn-extra"];

#[derive(Clone)]
pub(in crate::connections) struct Record {
    pub node: DataNode,
    pub names: &'static Names,
    pub reader: RecordReader,
}

/// Only Airflow is known to take a field that is left out for an empty one.
#[derive(Clone, PartialEq)]
pub(in crate::connections) enum RecordReader {
    Airflow,
    /// A loop of the user's over a list or a dict, which may need every key.
    Script,
    /// A call of this function, which may have defaults of its own.
    Function(String),
}

impl Record {
    pub fn new(node: DataNode, names: &'static Names) -> Self {
        Self { node, names, reader: RecordReader::Airflow }
    }

    fn extra_name(&self) -> &'static str {
        if self.node.get("extra_dejson").is_some() { "extra_dejson" } else { self.names[6] }
    }

    pub fn fields(&self, reading: &mut dyn Reading) -> Result<Fields, String> {
        if self.node.get("<<").is_some() || self.node.get("**").is_some() {
            return Err("it takes fields from a shared mapping".to_owned());
        }
        let [conn_type, host, port, login, password, schema, _] =
            self.names.map(|name| self.node.get(name).map(|node| field(node, reading)).unwrap_or_default());
        let extra = self.node.get(self.extra_name()).map_or(Ok(Extra::new()), |node| extra(node, reading))?;
        Ok(Fields { conn_type, host, port, login, password: Secret::new(password), schema, extra })
    }

    pub fn edit(&self, before: &Fields, after: &Fields) -> Option<Vec<Splice>> {
        let values = |fields: &Fields| {
            let Fields { conn_type, host, port, login, password, schema, extra } = fields.clone();
            let (port, password) = (number_or_text(&port), password.expose().into());
            [conn_type.into(), host.into(), port, login.into(), password, schema.into(), Value::Object(extra)]
        };
        let mut names = *self.names;
        names[6] = self.extra_name();
        let (mut old, mut new) = (Extra::new(), Extra::new());
        for ((name, before), after) in names.into_iter().zip(values(before)).zip(values(after)) {
            if before != after {
                old.extend(self.node.get(name).map(|_| (name.to_owned(), before)));
                // Airflow cannot store an empty mapping, though it can store the text of one.
                let is_mapping =
                    |entry: &MappingEntry| !entry.value.entries().is_empty() && !entry.source.contains("dumps(");
                let is_left_out = after == "" || after == json!({}) && self.node.entry(name).is_some_and(is_mapping);
                if !is_left_out || after != "" && self.reader != RecordReader::Airflow {
                    new.insert(name.to_owned(), after);
                }
            }
        }
        editing::edit_mapping(&self.node, &old, &new)
    }
}

/// A field as text. A bare password such as `0123` must not be read as a number.
fn field(node: &DataNode, reading: &mut dyn Reading) -> String {
    match (&node.kind, value(node, reading)) {
        (DataKind::Bare(text), Value::Number(_) | Value::Bool(_)) => reading.text(text),
        (_, value) => plain(&value),
    }
}

fn extra(node: &DataNode, reading: &mut dyn Reading) -> Result<Extra, String> {
    let value = match &node.kind {
        DataKind::String(text) if text.trim().is_empty() => Value::Null,
        DataKind::String(text) => value(&embedded(text)?, reading),
        _ => value(node, reading),
    };
    match value {
        Value::Object(extra) if !extra.contains_key("<<") && !extra.contains_key("**") => Ok(extra),
        Value::Null => Ok(Extra::new()),
        _ => Err("its extra is not written out as a JSON object".to_owned()),
    }
}

fn embedded(text: &Text) -> Result<DataNode, String> {
    json::parse(text).map_err(|error| format!("in its extra, {error}"))
}

fn value(node: &DataNode, reading: &mut dyn Reading) -> Value {
    match &node.kind {
        DataKind::String(text) => reading.text(text).into(),
        DataKind::Bare(text) => match &*reading.text(text) {
            "" | "~" | "null" | "Null" | "NULL" | "None" => Value::Null,
            // Airflow reads YAML 1.1, which has more words for these than later versions.
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
            text => number_or_text(text),
        },
        DataKind::Mapping(mapping) => {
            let entries = mapping.entries.iter().map(|entry| (entry.key.to_string(), value(&entry.value, reading)));
            Value::Object(entries.collect())
        }
        DataKind::Sequence(items) => items.iter().map(|item| value(item, reading)).collect(),
        DataKind::Computed(meaning) => match reading.expression(&node.source, Some(meaning)) {
            constant if constant == *meaning && constant == "False" => false.into(),
            text => text.into(),
        },
        DataKind::Opaque => reading.expression(&node.source, None).into(),
    }
}
