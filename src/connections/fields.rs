//! What one definition of a connection says, whatever its format.

use serde_json::{Map, Value, json};

use crate::formats::references;
use crate::secrets::{self, MASK, Secret};

pub(super) const PROVIDER_TYPE: &str = "clickhouse";
/// What the provider takes for a connection with no schema.
pub(super) const DEFAULT_DATABASE: &str = "default";

pub(super) type Extra = Map<String, Value>;

/// A field that is not set is empty. Any field may hold a reference such as `${PORT}`.
#[derive(Clone, Default, PartialEq)]
pub struct Fields {
    pub conn_type: String,
    pub host: String,
    pub port: String,
    pub login: String,
    pub password: Secret,
    pub schema: String,
    pub(super) extra: Extra,
}

impl Fields {
    /// The fields that are set, by name, with secrets masked.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let extra = if self.extra.is_empty() { String::new() } else { masked_extra(&self.extra).to_string() };
        let rows = [
            ("type", self.conn_type.clone()),
            ("host", secrets::mask(&self.host).into_owned()),
            ("port", self.port.clone()),
            ("login", self.login.clone()),
            ("password", masked_secret(self.password.expose())),
            ("schema", self.schema.clone()),
            ("extra", extra),
        ];
        rows.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    /// One line in the manner of a URI, with secrets masked.
    pub fn summary(&self) -> String {
        let marked = |mark: &str, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
        let user = format!("{}{}", self.login, marked(":", &masked_secret(self.password.expose())));
        let user = if user.is_empty() { user } else { user + "@" };
        let extra = self.rows().pop().filter(|(name, _)| *name == "extra").map(|(_, extra)| extra).unwrap_or_default();
        let (host, port, schema) = (secrets::mask(&self.host), marked(":", &self.port), marked("/", &self.schema));
        format!("{}://{user}{host}{port}{schema}{}", self.conn_type, marked(" ", &extra))
    }

    /// In the keys of Airflow's JSON form, with secrets masked.
    pub fn to_json(&self) -> Value {
        let entry = |(name, value): (&str, String)| match name {
            "type" => ("conn_type".to_owned(), value.into()),
            "port" => (name.to_owned(), number_or_text(&value)),
            "extra" => (name.to_owned(), masked_extra(&self.extra)),
            _ => (name.to_owned(), value.into()),
        };
        Value::Object(self.rows().into_iter().map(entry).collect())
    }

    /// The extra `name`, if it is an object of settings.
    pub fn settings(&self, name: &str) -> Option<Map<String, Value>> {
        object(self.extra.get(name)?)
    }

    pub(super) fn holds_literal_secret(&self) -> bool {
        masked_secret(self.password.expose()) == MASK || masked_extra(&self.extra) != json!(self.extra)
    }

    /// Whether the extra `name` is set and means yes.
    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        boolean(self.extra.get(name)?)
    }
}

/// A reference to a variable is no secret, and says where the secret is.
fn masked_secret(secret: &str) -> String {
    let is_reference = references::is_whole(secret) && !secrets::holds("", &format!("password: {secret}"));
    // A Python expression may have the secret in it as a default.
    let is_quoting = secret.contains(['"', '\'']) && secret.contains(',');
    if secret.is_empty() || (is_reference && !is_quoting) { secret.to_owned() } else { MASK.to_owned() }
}

fn masked_extra(extra: &Extra) -> Value {
    let entry = |(key, value): (&String, &Value)| {
        let value = match value {
            Value::Object(inner) => masked_extra(inner),
            Value::Null | Value::Bool(_) => value.clone(),
            _ if secrets::is_secret_name(key) => masked_secret(&plain(value)).into(),
            _ if secrets::holds("", &plain(value)) => secrets::mask(&plain(value)).into(),
            _ => value.clone(),
        };
        (key.clone(), value)
    };
    Value::Object(extra.iter().map(entry).collect())
}

/// A value without JSON's quotes.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

pub(super) fn number_or_text(text: &str) -> Value {
    text.parse().map_or_else(|_| text.into(), Value::Number)
}

pub(super) fn boolean(value: &Value) -> Option<bool> {
    match &*plain(value).to_ascii_lowercase() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" | "" => Some(false),
        _ => None,
    }
}

/// An object, or the JSON text of one, as a URI has to give it.
pub(super) fn object(value: &Value) -> Option<Extra> {
    match value {
        Value::Object(object) => Some(object.clone()),
        Value::String(text) => serde_json::from_str(text).ok(),
        Value::Null => Some(Extra::new()),
        _ => None,
    }
}
