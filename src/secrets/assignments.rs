//! Secrets that follow a telling name: `password: x`, `"token": "x"`, `--conn-password x`, `DB_PASS=x`.

use std::ops::Range;

use super::{REACH, quoted, range_of, within_reach};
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
        || is_part(name, &["x-clickhouse-key", "x-amz-signature"])
        || is_part(last, &["pw", "pwd", "pass"])
        || without(name, "key").is_some_and(|at| ends_with_any(name[..at].trim_end_matches(['_', '-']), &KEYS))
        || (!is_part(last, &describes) && parts.any(|part| is_part(part, &["password"])))
}

/// The value that the word at `name` introduces. In code only a string literal is a secret.
pub(super) fn secret_after(text: &str, name: Range<usize>, is_code: bool) -> Option<Range<usize>> {
    let (word, before, rest) = (&text[name.clone()], &text[..name.start], within_reach(text, name.end));
    if !is_secret_name(word) {
        return None;
    }
    let is_quoted = before.ends_with(['"', '\'']) && rest.trim_start_matches('\\').starts_with(['"', '\'']);
    let name = Name { text, word, before, is_code, is_quoted };
    if rest.starts_with('%') {
        return name.percent_encoded(rest);
    }
    let after = if is_quoted { rest.trim_start_matches(['\\', '"', '\'', ']']) } else { rest };
    if before.ends_with("${") || before.ends_with('$') {
        let default = after.trim_start_matches(':').strip_prefix(['-', '='])?;
        return Some(range_of(text, &default[..default.find(['}', '\n'])?]));
    }
    if let Some(values) = name.unpacked(after) {
        return Some(range_of(text, values));
    }
    let value = name.value(after)?.trim_start_matches([' ', '\t']);
    name.literal(value).or_else(|| name.bare(value, after))
}

/// A name that tells of a secret, in its text.
struct Name<'a> {
    text: &'a str,
    word: &'a str,
    before: &'a str,
    is_code: bool,
    is_quoted: bool,
}

impl<'a> Name<'a> {
    fn is_flag(&self) -> bool {
        self.word.starts_with("--")
    }

    fn line_before(&self) -> &'a str {
        let near = &self.before[self.before.floor_char_boundary(self.before.len().saturating_sub(REACH))..];
        near.rsplit('\n').next().unwrap_or_default()
    }

    /// Whether it is set in a command or a connection string that code holds, as in `"PGPASSWORD=x psql"`.
    fn is_set_in_string(&self, after: &str) -> bool {
        let toggle = |open: Option<char>, quote| if open == Some(quote) { None } else { open.or(Some(quote)) };
        let open_quote = self.line_before().chars().filter(|next| matches!(next, '"' | '\'')).fold(None, toggle);
        after.starts_with('=') && !after.starts_with("= ") && (open_quote.is_some() || self.before.ends_with("export "))
    }

    /// All the values of `user, password = "me", "x"`.
    fn unpacked(&self, after: &'a str) -> Option<&'a str> {
        let (later_names, values) = after.lines().next().filter(|_| self.is_code)?.split_once(" = ")?;
        let names = [self.line_before(), later_names];
        let are_names = |text: &&str| text.chars().all(|next| next.is_alphanumeric() || "_., \t".contains(next));
        let is_tuple = names.iter().all(are_names) && names.iter().any(|text| text.contains(','));
        (is_tuple && values.starts_with(['"', '\''])).then(|| values.trim_end())
    }

    /// A key of JSON in a URI's query.
    fn percent_encoded(&self, rest: &'a str) -> Option<Range<usize>> {
        let line = rest.lines().next()?;
        let upper = line.to_ascii_uppercase();
        let start =
            upper.find("%22%3A").filter(|at| upper[..*at].trim_start_matches("%5C").is_empty())? + "%22%3A".len();
        let end = ["%22%2C", "%22%7D"].iter().filter_map(|mark| upper[start..].find(mark)).min();
        Some(range_of(self.text, &line[start..end.map_or(line.len(), |end| start + end)]))
    }

    /// The text from where the value begins, if what follows the name gives it one.
    fn value(&self, after: &'a str) -> Option<&'a str> {
        let (is_spaced, after) = (after.starts_with(' '), after.trim_start_matches([' ', '\t']));
        let opening = self.before.trim_end_matches(['"', '\'']).trim_end();
        let is_lookup = ["get(", "getenv(", "setdefault(", "setenv("].iter().any(|call| opening.ends_with(call));
        match after.chars().next()? {
            '=' => Some(after.trim_start_matches(['=', '>'])),
            ':' if self.is_code => Some(without_annotation(&after[1..])),
            ':' if self.is_quoted && after[1..].trim_start().starts_with('"') => Some(after[1..].trim_start()),
            ':' if self.is_quoted || after[1..].starts_with(char::is_whitespace) => self.yaml_value(&after[1..]),
            '(' if self.word.starts_with("set_") => Some(&after[1..]),
            ',' if self.is_flag() || (self.is_quoted && is_lookup) => Some(without_keyword(&after[1..])),
            _ if self.is_flag() => {
                let next = after.strip_prefix('\\').filter(|next| next.starts_with(['\r', '\n'])).unwrap_or(after);
                Some(next.trim_start().strip_prefix("- ").unwrap_or(next.trim_start()))
            }
            // Kubernetes writes `name: DB_PASSWORD`, and the value on the next line.
            '\r' | '\n' if !self.is_code => after.trim_start().strip_prefix("value:"),
            '\'' | '\\' if is_spaced && self.word.eq_ignore_ascii_case("password") => Some(after),
            _ => self.before.ends_with("ENV ").then_some(after),
        }
    }

    /// A scalar may stand on the line after its key, with or without a `|` or `>`.
    fn yaml_value(&self, after_colon: &'a str) -> Option<&'a str> {
        let (line, below) = after_colon.split_once('\n').unwrap_or((after_colon, ""));
        let next = below.lines().next().unwrap_or_default().trim();
        let is_collection = next.contains(": ") || next.ends_with(':') || next.starts_with("- ");
        match line.trim().trim_end_matches(['-', '+']) {
            "|" | ">" => Some(below),
            "" => (below.starts_with(' ') && !is_collection).then_some(below),
            _ => Some(after_colon),
        }
    }

    fn literal(&self, value: &'a str) -> Option<Range<usize>> {
        let at = |value: &str| quoted(self.text, range_of(self.text, value).start);
        if !self.is_code {
            // A shell writes a quote inside quotes as `'\''`, and the word goes on.
            let inside = at(value)?;
            let tail = within_reach(self.text, inside.end).split(char::is_whitespace).next()?;
            let goes_on = tail.starts_with("'\\'") || tail.starts_with("'\"'\"");
            return Some(inside.start..inside.end + if goes_on { tail.len() - 1 } else { 0 });
        }
        let string = |value: &str| {
            let value = value.trim_start_matches('(').trim_start();
            at(value.strip_prefix(['f', 'r', 'b']).unwrap_or(value))
        };
        let default = || {
            let (callee, arguments) = value.split_once('(')?;
            let is_lookup =
                !callee.contains([' ', ',', '\n']) && (callee.ends_with(".get") || callee.ends_with("getenv"));
            let (first, second) = arguments.split_once(',').filter(|_| is_lookup)?;
            string(without_keyword(second)).filter(|_| !first.contains(')'))
        };
        let fallback = || {
            let expression = value.split([',', '\n']).next()?;
            string(expression.rsplit_once(" or ").or(expression.rsplit_once(" else "))?.1)
        };
        string(value).or_else(default).or_else(fallback)
    }

    fn bare(&self, value: &'a str, after_name: &str) -> Option<Range<usize>> {
        let stops: &[char] = match () {
            () if self.before.ends_with(['?', '&', ';']) => &['&', ';', ' ', '"', '\''],
            () if self.is_code && self.is_set_in_string(after_name) => &[' ', '"', '\''],
            () if self.is_code && (self.is_quoted || !self.is_flag()) => return None,
            () if self.is_flag() => &[' ', '"', '\''],
            () if self.is_quoted && after_name.trim_start().starts_with(':') => &[',', '}'],
            () => &[],
        };
        let line = references::blanked(value.lines().next()?);
        let bare = line.split(" #").next()?.split(stops).next()?.trim_end();
        let is_word = ["null", "none", "true", "false", "~", "{", "[", "[]", "{}"].contains(&&*bare.to_lowercase());
        let is_comment = bare.starts_with('#') && self.text[..range_of(self.text, value).start].ends_with(' ');
        (!is_word && !is_comment).then(|| range_of(self.text, &value[..bare.len()]))
    }
}

/// What follows the type in `password: Optional[str] = "x"`.
fn without_annotation(after_colon: &str) -> &str {
    let rest = after_colon.trim_start_matches(|next: char| next.is_alphanumeric() || "_.[]| ".contains(next));
    rest.strip_prefix('=').unwrap_or(after_colon)
}

fn without_keyword(argument: &str) -> &str {
    let argument = argument.trim_start();
    argument.strip_prefix("default_var=").or(argument.strip_prefix("default=")).unwrap_or(argument)
}

#[cfg(test)]
mod tests {
    use crate::secrets::mask_file;

    #[test]
    fn code_shows_its_names_and_hides_its_values() {
        for text in [
            "PASSWORD: Final[str] = 'hunter2'",
            "def f(password: str | None = 'hunter2'): ...",
            "password = given if given else 'hunter2'",
            "run('PGPASSWORD=hunter2 psql')",
            "connect(\"host='a' password=hunter2 dbname=b\")",
            "script = '''\nexport AWS_SECRET_ACCESS_KEY=hunter2\n'''",
            "headers = {'X-ClickHouse-Key': 'hunter2'}",
        ] {
            assert_eq!(mask_file("a.py", text), text.replace("hunter2", "***"));
        }
        assert_eq!(mask_file("a.py", "user, password = 'me', 'hunter2'\n"), "user, password = ***\n");
        for text in [
            "connect(host='a', password=password)",
            "connect(f'host=a password={password} user={user}')",
            "def f(password: str, user='me'): ...",
            "user, password = read('vault')",
        ] {
            assert_eq!(mask_file("a.py", text), text);
        }
    }
}
