//! `type://login:password@host:port/schema?extra`, split as Airflow splits it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::Reading;
use crate::connections::fields::{Extra, Fields};
use crate::formats::{Quoting, Text, references};
use crate::secrets::Secret;
use crate::splice::Splice;

const EXTRA_KEY: &str = "__extra__";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// A part that is absent is empty. Those that open with a mark include it, so that they can be added or removed.
#[derive(Clone)]
pub(in crate::connections) struct Uri {
    scheme: Text,
    login: Text,
    password: Text,
    has_user: bool,
    host: Text,
    port: Text,
    path: Text,
    query: Text,
}

impl Uri {
    pub fn parse(text: &Text) -> Result<Self, &'static str> {
        let blanked = blank_fields(text);
        let scheme_end = blanked.find("://").ok_or("its value is neither a URI nor a JSON object")?;
        let start = scheme_end + "://".len();
        let find = |from: usize, to: usize, marks: &[char]| blanked[from..to].find(marks).map_or(to, |at| from + at);
        let end = find(start, text.len(), &['#']);
        let query = find(start, end, &['?']);
        let path = find(start, query, &['/']);
        let user_end = blanked[start..path].rfind('@').map(|at| start + at);
        let host = user_end.map_or(start, |at| at + 1);
        let port = find(host + blanked[host..path].rfind(']').unwrap_or(0), path, &[':']);
        let user_end = user_end.unwrap_or(start);
        let password = find(start, user_end, &[':']);
        if blanked[port..].starts_with("://") {
            return Err("its URI has a second scheme before the host");
        }
        let first_value = find(query, end, &['=']);
        let has_stray_user = blanked[path..first_value].contains('@') || blanked[end..].contains('@');
        if has_stray_user || !blanked[port..path].bytes().skip(1).all(|byte| byte.is_ascii_digit()) {
            return Err("its URI has no valid port; a `/`, `?` or `#` in a password must be percent-encoded");
        }
        Ok(Self {
            scheme: text.slice(0..scheme_end),
            login: text.slice(start..password),
            password: text.slice(password..user_end),
            has_user: host > start,
            host: text.slice(host..port),
            port: text.slice(port..path),
            path: text.slice(path..query),
            query: text.slice(query..end),
        })
    }

    /// Where it stands in its file.
    pub fn start(&self) -> usize {
        self.scheme.span().start
    }

    pub fn fields(&self, reading: &mut dyn Reading) -> Result<Fields, String> {
        let unmarked = |part: &Text| part.after(part.len().min(1));
        let mut read = |part: &Text| percent_decode_str(&reading.text(part)).decode_utf8_lossy().into_owned();
        Ok(Fields {
            conn_type: read(&self.scheme),
            host: read(&self.host),
            port: read(&unmarked(&self.port)),
            login: read(&self.login),
            password: Secret::new(read(&unmarked(&self.password))),
            schema: read(&unmarked(&self.path)),
            extra: extra(&reading.text(&unmarked(&self.query)))?,
        })
    }

    pub fn edit(&self, before: &Fields, after: &Fields) -> Option<Vec<Splice>> {
        let marked =
            |mark: &str, part: &str| if part.is_empty() { String::new() } else { mark.to_owned() + &encode(part) };
        let query = if after.extra.is_empty() { String::new() } else { json!(after.extra).to_string() };
        let gains_user = !self.has_user && (before.login != after.login || before.password != after.password);
        let parts = [
            (before.conn_type != after.conn_type, self.scheme.clone(), after.conn_type.clone()),
            (before.login != after.login, self.login.clone(), encode(&after.login)),
            (before.password != after.password, self.password.clone(), marked(":", after.password.expose())),
            (gains_user, self.password.end(), "@".to_owned()),
            (before.port != after.port, self.port.clone(), marked(":", &after.port)),
            (before.schema != after.schema, self.path.clone(), marked("/", &after.schema)),
            // Plain query values reach the provider as text, and it takes the text `false` as true.
            (before.extra != after.extra, self.query.clone(), marked(&format!("?{EXTRA_KEY}="), &query)),
        ];
        let edit = |(_, part, new): (bool, Text, String)| match new.strip_prefix(':') {
            Some(port) if part.len() > 1 => part.after(1).replace(port),
            _ => part.replace(&new),
        };
        parts.into_iter().filter(|(differs, ..)| *differs).map(edit).collect()
    }
}

/// `text` with its references, and the fields of an f-string, turned to digits.
fn blank_fields(text: &Text) -> String {
    let mut blanked = references::blanked(text);
    if text.is_within(|quoting| matches!(quoting, Quoting::Python(_, true))) {
        while let Some((open, length)) = blanked.find('{').and_then(|open| Some((open, blanked[open..].find('}')? + 1)))
        {
            blanked.replace_range(open..open + length, &"1".repeat(length));
        }
    }
    blanked
}

fn extra(query: &str) -> Result<Extra, String> {
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    let pairs: Extra = pairs.map(|(key, value)| (key.into_owned(), value.into())).collect();
    match pairs.get(EXTRA_KEY).and_then(Value::as_str) {
        Some(json) => serde_json::from_str(json).map_err(|_| format!("its `{EXTRA_KEY}` is not a JSON object")),
        None => Ok(pairs),
    }
}

/// Percent-encodes everything but references.
fn encode(text: &str) -> String {
    let (mut encoded, mut copied) = (String::new(), 0);
    for reference in references::find(text) {
        encoded.extend(utf8_percent_encode(&text[copied..reference.start], ESCAPED));
        encoded.push_str(&text[reference.clone()]);
        copied = reference.end;
    }
    encoded.extend(utf8_percent_encode(&text[copied..], ESCAPED));
    encoded
}
