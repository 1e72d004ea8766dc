//! Turns what the plugin read from a connection into what the provider reads. The port is `ports`' job.

use serde_json::Value;

use super::fields::{Extra, Fields, PROVIDER_TYPE, boolean, number_or_text, object, plain};
use crate::secrets::Secret;

/// The extras that live on under another name. The last ones move under `client_kwargs`.
const RENAMED: [(&str, &str); 2] = [("settings", "session_settings"), ("compression", "compress")];
const TLS: [(&str, &str); 4] = [
    ("ca_certs", "ca_cert"),
    ("certfile", "client_cert"),
    ("keyfile", "client_cert_key"),
    ("server_hostname", "server_host_name"),
];

const HARMLESS: &str = "it only tuned the native client";

/// What is lost with an extra or a client setting, if the provider has nothing in its place.
fn cost_of_dropping(name: &str) -> Option<&'static str> {
    Some(match name {
        "alt_hosts" => "failover to the other hosts is lost unless a load balancer stands in front of them",
        "strings_as_bytes" | "strings_encoding" => "strings are now always read as UTF-8 text",
        "use_numpy" => "results are no longer NumPy arrays",
        "server_side_params" => "the provider decides by the form of each placeholder where it is filled in",
        "quota_key" => "queries no longer count against that quota key",
        "keypass" => "the provider cannot open an encrypted client key, so the key file must be decrypted",
        "check_hostname" => "the name on the certificate is always checked while `verify` is on",
        "namedtuple_as_json" => "under `allow_experimental_object_type`, named tuples are read as dicts",
        "client_revision" => "values are no longer read as an older client read them, which matters for time zones",
        "ssl_version" | "ciphers" => "TLS is no longer limited to that choice",
        "round_robin"
        | "sync_request_timeout"
        | "tcp_keepalive"
        | "compress_block_size"
        | "settings_is_important"
        | "opentelemetry_traceparent"
        | "opentelemetry_tracestate"
        | "disable_reconnect"
        | "insert_block_size" => HARMLESS,
        _ => return None,
    })
}

#[derive(Default)]
pub(super) struct Translation {
    pub fields: Fields,
    /// The name of each thing that is dropped, and what that costs.
    pub dropped: Vec<(String, &'static str)>,
    /// The dropped things whose loss can change what a DAG does.
    pub costly: Vec<String>,
    pub notes: Vec<String>,
}

/// Whether `new` is the extra that the contents of `old` moved to.
pub(super) fn is_successor(old: &str, new: &str) -> bool {
    RENAMED.contains(&(old, new)) || (new == "client_kwargs" && TLS.iter().any(|(name, _)| *name == old))
}

/// Whether any extra is one that only the plugin's driver reads.
pub(super) fn has_driver_extras(fields: &Fields) -> bool {
    let is_drivers = |name: &String| RENAMED.iter().chain(&TLS).any(|(old, _)| old == name);
    fields.extra.keys().any(|name| is_drivers(name) || cost_of_dropping(name).is_some())
}

pub(super) fn translate(before: &Fields) -> Result<Translation, String> {
    let fields = Fields { conn_type: PROVIDER_TYPE.to_owned(), extra: Extra::new(), ..before.clone() };
    let mut translation = Translation { fields, ..Translation::default() };
    for (name, value) in &before.extra {
        translation.take(name, value)?;
    }
    // Given a client certificate, clickhouse-connect leaves the password out unless it is told otherwise.
    if before.extra.contains_key("certfile") && !translation.fields.password.is_empty() {
        translation.merge("client_kwargs", Extra::from_iter([("tls_mode".to_owned(), "strict".into())]))?;
    }
    Ok(translation)
}

/// `fields` with the texts that the provider reads rightly anyway, such as `secure=true`, given their real types.
pub(super) fn tidied(fields: &Fields) -> Fields {
    let mut fields = fields.clone();
    for (name, value) in &mut fields.extra {
        match &**name {
            "secure" | "verify" | "compress" if boolean(value) == Some(true) => *value = true.into(),
            "verify" if is_false_as_text(value) => *value = true.into(),
            "connect_timeout" | "send_receive_timeout" if value.is_string() => *value = number_or_text(&plain(value)),
            _ => {}
        }
    }
    fields
}

/// The old driver acted on this setting without sending it. The bridge acts on it too, but a false one would now
/// reach the server, where it is on by default.
fn keep_null_as_default(name: &str, value: &mut Value) -> bool {
    if name != "input_format_null_as_default" {
        return true;
    }
    if is_false_as_text(value) {
        *value = 1.into();
    }
    boolean(value) != Some(false)
}

/// The provider lets this extra override the timeout of a task, and lets the task override it in `client_kwargs`.
pub(super) fn let_code_set_timeout(fields: &mut Fields) {
    const NAME: &str = "send_receive_timeout";
    let Some(mut client) = fields.extra.get("client_kwargs").map_or(Some(Extra::new()), object) else { return };
    if let Some(timeout) = fields.extra.remove(NAME) {
        client.insert(NAME.to_owned(), timeout);
        fields.extra.insert("client_kwargs".to_owned(), client.into());
    }
}

/// Python takes any text but the empty one as true.
pub(super) fn is_false_as_text(value: &Value) -> bool {
    boolean(value) == Some(false) && value.as_str().is_some_and(|text| !text.is_empty())
}

impl Translation {
    fn take(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let fields = &mut self.fields;
        // The plugin let a field of the connection win over an extra of the same meaning.
        let fill = |field: &mut String| *field = if field.is_empty() { plain(value) } else { field.clone() };
        match name {
            "host" => {}
            "port" => fill(&mut fields.port),
            "user" => fill(&mut fields.login),
            "database" => fill(&mut fields.schema),
            "password" if fields.password.is_empty() => fields.password = Secret::new(plain(value)),
            "password" => {}
            "secure" | "verify" | "compress" => self.take_flag(name, value),
            "compression" => drop(fields.extra.insert("compress".into(), boolean(value).unwrap_or(true).into())),
            "settings" => {
                let mut settings = object(value).ok_or("its extra `settings` is not a JSON object")?;
                settings.retain(|name, value| !self.discard(name, value) && keep_null_as_default(name, value));
                self.merge("session_settings", settings)?;
            }
            "session_settings" | "client_kwargs" if fields.extra.contains_key(name) => {
                self.merge(name, object(value).unwrap_or_default())?;
            }
            _ => match TLS.iter().find(|(old, _)| *old == name) {
                Some(_) if value.is_null() => {}
                Some((_, new)) => self.merge("client_kwargs", Extra::from_iter([((*new).into(), value.clone())]))?,
                None if self.discard(name, value) => {}
                None => drop(self.fields.extra.insert(name.to_owned(), value.clone())),
            },
        }
        Ok(())
    }

    /// Both packages take the text `false` as true. A certificate check that was on stays on, whatever was meant.
    fn take_flag(&mut self, name: &str, value: &Value) {
        let mut flag = boolean(value).filter(|_| !value.is_null());
        if is_false_as_text(value) {
            let stays_on = name == "verify";
            let result = match stays_on {
                true => "the certificate is still checked, unless you write a real false",
                false => "it is now a real false",
            };
            self.notes.push(format!("`{name}` was a text, which Python takes as true; {result}"));
            flag = Some(stays_on);
        }
        self.fields.extra.insert(name.to_owned(), flag.map_or_else(|| value.clone(), Value::Bool));
    }

    fn merge(&mut self, name: &str, entries: Extra) -> Result<(), String> {
        let present = self.fields.extra.get(name).map_or(Some(Extra::new()), object);
        let mut merged = present.ok_or_else(|| format!("its extra `{name}` is not a JSON object"))?;
        for (key, value) in entries {
            merged.entry(key).or_insert(value);
        }
        if !merged.is_empty() {
            self.fields.extra.insert(name.to_owned(), merged.into());
        }
        Ok(())
    }

    /// Records that `name` is dropped, if it is.
    fn discard(&mut self, name: &str, value: &Value) -> bool {
        let Some(cost) = cost_of_dropping(name) else { return false };
        let had_no_effect = match name {
            "check_hostname" | "namedtuple_as_json" => boolean(value) == Some(true),
            "strings_encoding" => ["utf-8", "utf8"].contains(&&*plain(value).to_ascii_lowercase()),
            _ => boolean(value) == Some(false),
        };
        let cost = if had_no_effect { "it had no effect" } else { cost };
        if !had_no_effect && cost != HARMLESS {
            self.costly.push(name.to_owned());
        }
        self.dropped.push((name.to_owned(), cost));
        true
    }
}
