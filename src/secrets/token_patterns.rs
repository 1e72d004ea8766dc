//! Secrets that are told by their look: a service's token, a run of random letters, a password in a tuple.

use std::ops::Range;

use super::{is_secret_name, quoted, range_of, within_reach};

const TOKEN_PREFIXES: [&str; 13] =
    ["ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "pypi-", "y0_", "sk-", "eyJ"];
const SHORTEST_TOKEN: usize = 20;
/// Tuples of column names and types are far more common than those of a user and a password.
const TYPE_WORDS: [&str; 9] = ["int", "float", "decimal", "date", "string", "enum", "utf", "ipv", "time"];

pub(super) fn token_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let value = Some(&text[word.clone()]).filter(|value| value.len() >= SHORTEST_TOKEN)?;
    let has_prefix = TOKEN_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        && value.contains(|next: char| next.is_ascii_digit() || next.is_ascii_uppercase());
    (has_prefix || is_random(value)).then_some(word)
}

/// Names change between capitals, small letters and digits at the ends of their words, and keys all along.
fn is_random(value: &str) -> bool {
    let class = |byte: u8| [byte.is_ascii_uppercase(), byte.is_ascii_lowercase(), byte.is_ascii_digit()];
    let has_each = (0..3).all(|index| value.bytes().any(|byte| class(byte)[index]));
    let is_turn = |pair: &&[u8]| pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1]);
    has_each && value.as_bytes().windows(2).filter(is_turn).count() * 2 >= value.len()
}

/// As in `https://TOKEN@host`. A login such as `git` or `default` is no secret, and is short.
pub(super) fn uri_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let authority = within_reach(text, at + "://".len()).split(['/', ' ', '\n', '"', '\'']).next()?;
        let login = authority.rsplit_once('@')?.0;
        let is_web = text[..at].ends_with("http") || text[..at].ends_with("https");
        let user = match login.split_once(':') {
            None => Some(login).filter(|user| user.len() >= if is_web { 8 } else { SHORTEST_TOKEN }),
            Some((user, "" | "x-oauth-basic")) => Some(user).filter(|user| is_web && user.len() >= 8),
            Some(_) => None,
        };
        user.map(|user| range_of(text, user))
    })
}

/// A string that follows another in round brackets, as in `("etl", "hunter2")` or `set("api_token", "x")`.
pub(super) fn in_tuples(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'(', text.as_bytes()).flat_map(|open| {
        let before = &text[text.floor_char_boundary(open.saturating_sub(80))..open];
        let is_call = before.ends_with(|last: char| last.is_alphanumeric() || "_])".contains(last));
        let name = before.trim_end_matches([' ', '=', ':', '"', '\'']).rsplit([' ', '\n', '(', ',']).next();
        let name = name.unwrap_or_default().to_ascii_lowercase();
        let is_login = !is_call && ["cred", "login", "auth", "account"].iter().any(|word| name.contains(word));
        let items = strings_in(text, open);
        let is_secret = |pair: &&[Range<usize>]| {
            let (earlier, value) = (&text[pair[0].clone()], &text[pair[1].clone()]);
            let is_named =
                items.len() == 2 && (is_login || is_secret_name(earlier) && (!is_call || name.ends_with(".set")));
            is_named || is_password(value, is_call)
        };
        items.windows(2).filter(is_secret).map(|pair| pair[1].clone()).collect::<Vec<_>>()
    })
}

/// The strings that the brackets at `open` start with, among which there may be numbers and names.
fn strings_in(text: &str, open: usize) -> Vec<Range<usize>> {
    let (mut items, mut at) = (Vec::new(), open + 1);
    for _ in 0..12 {
        let rest = within_reach(text, at).trim_start();
        let start = range_of(text, rest).start;
        let end = match quoted(text, start) {
            Some(inside) => {
                items.push(inside.clone());
                text.floor_char_boundary(inside.end + (inside.start - start))
            }
            None => start + rest.len() - rest.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_').len(),
        };
        match within_reach(text, end).trim_start().strip_prefix(',') {
            Some(after) => at = range_of(text, after).start,
            None => break,
        }
    }
    items
}

/// Letters and digits in one word that is no name, type, date or path. Among a call's arguments it needs a sign too.
fn is_password(value: &str, needs_sign: bool) -> bool {
    let has_sign = value.contains(['!', '#', '$', '&', '*', '^', '?']);
    let is_word = value.chars().all(|next| next.is_ascii_alphanumeric() || has_sign && "!#$&*^?@_-+.%".contains(next));
    let lower = value.to_ascii_lowercase();
    is_word
        && value.len() >= 7
        && value.contains(|next: char| next.is_ascii_digit())
        && value.contains(|next: char| next.is_ascii_lowercase())
        && (has_sign || !needs_sign && !TYPE_WORDS.iter().any(|word| lower.contains(word)))
}

#[cfg(test)]
mod tests {
    use crate::secrets::mask_file;

    #[test]
    fn a_secret_is_hidden_by_its_look() {
        for (text, secret) in [
            ("git+https://SECRET@example.com/a.git", "0123456789abcdef"),
            ("https://SECRET:@example.com", "0123456789abcdef"),
            ("HEADER = 'Bearer SECRET'", "ghp_abcdefghijklmnopqrstuvwxyzABC"),
            ("KEY = 'SECRET'", "q8Zr4LmX2vT9bN7kP3wY6dF"),
            ("SOURCE = ('etl', 'SECRET')", "hunter2"),
            ("connect('db', 9000, \"etl\",\r\n  \"SECRET\")", "S3cret!pass"),
            ("CREDENTIALS = ('etl', 'SECRET')", "plain words"),
            ("Variable.set('ch_password', 'SECRET')", "plain"),
        ] {
            assert_eq!(mask_file("a.py", &text.replace("SECRET", secret)), text.replace("SECRET", "***"));
        }
        for text in [
            "ssh://git@example.com clickhouse://default@db",
            "COLUMNS = [('id', 'UInt64'), ('at', 'DateTime64'), ('a', 'orders_2024'), ('b', '2024-01-01')]",
            "ClickHouseToS3ParquetOperatorV2('a', 'table2024')",
            "row.get('password', default)",
        ] {
            assert_eq!(mask_file("a.py", text), text);
        }
    }
}
