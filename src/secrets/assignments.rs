//! Secrets that follow a telling name: `password: x`, `"token": "x"`, `--conn-password x`, `DB_PASS=x`.

use std::ops::Range;

use super::{quoted, within_reach};
use crate::formats::references;

/// Whether a key, variable or flag of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["password", "passwd", "passphrase", "secret", "token", "keypass", "authorization"];
    const KEYS: [&str; 6] = ["secret", "access", "api", "account", "private", "fernet"];
    let name = name.trim_end_matches(|next: char| next.is_ascii_digit() || next == '_');
    let without = |name: &str, ending: &str| -> Option<usize> {
        let at = name.len().checked_sub(ending.len())?;
        name.get(at..)?.eq_ignore_ascii_case(ending).then_some(at)
    };
    let ends_with_any = |name: &str, endings: &[&str]| endings.iter().any(|ending| without(name, ending).is_some());
    let is_part = |part: &str, words: &[&str]| words.iter().any(|word| part.eq_ignore_ascii_case(word));
    let mut parts = name.rsplit(['_', '-']);
    let last = parts.next().unwrap_or_default();
    let describes = ["file", "path", "name", "id", "env", "var", "key", "hash", "length", "url", "cmd", "field"];
    ends_with_any(name, &ENDINGS)
        || is_part(last, &["pw", "pwd", "pass"])
        || without(name, "key").is_some_and(|at| ends_with_any(name[..at].trim_end_matches(['_', '-']), &KEYS))
        || (!is_part(last, &describes) && parts.any(|part| is_part(part, &["password"])))
}

/// The value that the word at `name` introduces. In code only a string literal is a secret.
pub(super) fn secret_after(text: &str, name: Range<usize>, is_code: bool) -> Option<Range<usize>> {
    let (word, before) = (&text[name.clone()], &text[..name.start]);
    if !is_secret_name(word) {
        return None;
    }
    let rest = within_reach(text, name.end);
    let offset = |tail: &str| name.end + rest.len() - tail.len();
    if let Some(encoded) = rest.strip_prefix("%22%3A") {
        let value = encoded.trim_start_matches('+').trim_start_matches("%20").strip_prefix("%22")?;
        let end = ["%22%2C", "%22%7D", "\n"].iter().filter_map(|mark| value.find(mark)).min();
        return Some(offset(value)..offset(value) + end.unwrap_or(value.len()));
    }
    let is_quoted_name = before.ends_with(['"', '\'']) && rest.trim_start_matches('\\').starts_with(['"', '\'']);
    let after = if is_quoted_name { rest.trim_start_matches(['\\', '"', '\'', ']']) } else { rest };
    let after = after.trim_start_matches([' ', '\t']);
    let is_flag = word.starts_with("--");
    let opens_line = before.ends_with("ENV ");
    let is_lookup = || ["get(", "getenv(", "setdefault("].iter().any(|call| before[..before.len() - 1].ends_with(call));
    let value = match after.chars().next()? {
        _ if before.ends_with("${") || before.ends_with('$') => {
            let default = after.trim_start_matches(':').strip_prefix(['-', '='])?;
            return Some(offset(default)..offset(default) + default.find(['}', '\n'])?);
        }
        '=' => after.trim_start_matches(['=', '>']),
        ':' if is_code => after[1..].trim_start().strip_prefix("str =").unwrap_or(&after[1..]),
        ':' => &after[1..],
        ',' if is_quoted_name && (is_flag || is_lookup()) => {
            let default = after[1..].trim_start();
            default.strip_prefix("default_var=").or(default.strip_prefix("default=")).unwrap_or(default)
        }
        // Kubernetes writes `name: DB_PASSWORD`, and the value on the next line.
        '\r' | '\n' if !is_code => after.trim_start().strip_prefix("value:")?,
        _ if is_flag || opens_line => after.strip_prefix("\\\n").or(after.strip_prefix("\\\r\n")).unwrap_or(after),
        '\'' | '\\' if word.eq_ignore_ascii_case("password") && after.len() < rest.len() && !is_quoted_name => after,
        _ => return None,
    };
    let padded = value;
    let value = value.trim_start_matches([' ', '\t']);
    let unwrapped = if is_code { value.trim_start_matches('(').trim_start() } else { value };
    let literal = if is_code { unwrapped.strip_prefix(['f', 'r', 'b']).unwrap_or(unwrapped) } else { unwrapped };
    if let Some(inside) = quoted(text, offset(literal)) {
        return Some(inside);
    }
    let in_query = before.ends_with(['?', '&', ';']);
    if is_code && !in_query && !is_flag {
        return None;
    }
    let is_yaml = after.starts_with([':', '\r', '\n']);
    if is_yaml && padded.len() == value.len() && !is_quoted_name {
        return None;
    }
    let line = references::blanked(value.lines().next()?);
    if is_yaml && line.trim_end().trim_end_matches(['-', '+']).len() == 1 && line.starts_with(['|', '>']) {
        let body = value[line.len()..].trim_start();
        return Some(offset(body)..offset(body) + body.lines().next()?.len());
    }
    let stops: &[char] = match () {
        () if in_query => &['&', ';', ' ', '"', '\''],
        () if is_flag => &[' ', '"', '\''],
        () if is_quoted_name => &[',', '}'],
        () => &[],
    };
    let bare = line.split(" #").next()?.split(stops).next()?.trim_end();
    let is_no_value = bare.starts_with('#') || ["null", "none", "true", "false", "~"].contains(&&*bare.to_lowercase());
    (!is_no_value).then(|| offset(value)..offset(value) + bare.len())
}
