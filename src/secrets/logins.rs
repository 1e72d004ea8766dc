//! Secrets that no name introduces: `curl -u me:x`, `mysql -px`, `auth=("me", "x")`, and a `value` before its `name`.

use std::ops::Range;

use super::{is_secret_name, quoted, range_of, within_reach};
use crate::formats::references;

pub(super) fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let rest = || within_reach(text, word.end);
    let shell_word = |from: usize| within_reach(text, from).split([' ', '\r', '\n', '"', '\'']).next();
    match &text[word.clone()] {
        "-u" | "--user" => {
            let login = rest().trim_start_matches([' ', '=', '"', '\'']);
            let (_, password) = shell_word(range_of(text, login).start)?.split_once(':')?;
            // `docker run -u 1000:1000` names a group.
            (!password.bytes().all(|byte| byte.is_ascii_digit())).then(|| range_of(text, password))
        }
        "auth" | "HTTPBasicAuth" => {
            let (_, second) =
                rest().trim_start_matches([' ', '=']).strip_prefix('(')?.split(')').next()?.split_once(',')?;
            quoted(text, range_of(text, second.trim_start()).start)
        }
        "value" => {
            let mut lines = rest().strip_prefix(':')?.lines();
            let (value, name) =
                (lines.next()?.trim().trim_matches(['"', '\'']), lines.next()?.trim().strip_prefix("name:")?);
            (!value.is_empty() && is_secret_name(name.trim().trim_matches(['"', '\'']))).then(|| range_of(text, value))
        }
        // The addresses that DAGs send their alerts to have the key in their path.
        "slack" => Some(range_of(text, shell_word(range_of(text, rest().strip_prefix(".com/services/")?).start)?)),
        "telegram" => {
            let (bot, key) = shell_word(word.end)?.strip_prefix(".org/bot")?.split('/').next()?.split_once(':')?;
            bot.bytes().all(|byte| byte.is_ascii_digit()).then(|| range_of(text, key))
        }
        "-p" if ["users create", "users reset-password", "create_user", "login", "sshpass"]
            .iter()
            .any(|command| command_before(text, word.start).contains(command)) =>
        {
            next_argument(text, word.end)
        }
        "set" if command_before(text, word.start).contains("variables") => {
            let name = next_argument(text, word.end).filter(|name| is_secret_name(&text[name.clone()]))?;
            next_argument(text, name.end)
        }
        flag if flag.starts_with("-p") => {
            let before = &text[text.floor_char_boundary(word.start.saturating_sub(200))..word.start];
            let is_mysql = before.rsplit('\n').next()?.contains("mysql") && before.ends_with(' ');
            shell_word(word.start + 2)
                .filter(|password| is_mysql && !password.is_empty())
                .map(|password| range_of(text, password))
        }
        _ => None,
    }
}

/// The start of the command that goes on at `at`, over continued lines and the lines of a list or a folded scalar.
fn command_before(text: &str, at: usize) -> String {
    let near = &text[text.floor_char_boundary(at.saturating_sub(400))..at];
    let command = near.rsplit([';', '&', '|']).next().unwrap_or_default();
    let mut lines = command.rsplit('\n');
    let goes_on = |line: &str| line.trim_start().starts_with(['-', '"', '\'']) || line.trim().is_empty();
    let mut taken = vec![lines.next().unwrap_or_default()];
    for line in lines {
        if !line.trim_end().ends_with('\\') && !taken.last().is_some_and(|below| goes_on(below)) {
            break;
        }
        taken.push(line);
    }
    let words = taken.into_iter().rev().flat_map(|line| line.split([' ', '\t', '\r', '"', '\'', ',', '\\']));
    words.filter(|word| !["", "-"].contains(word)).collect::<Vec<_>>().join(" ")
}

/// The argument after the one that ends at `end`, in a shell line or in a list, without its quotes.
fn next_argument(text: &str, end: usize) -> Option<Range<usize>> {
    let rest = within_reach(text, end).trim_start_matches(['"', '\'']);
    let next = rest.trim_start_matches([' ', '\t', ',', '=', '\r', '\n']);
    let next = next.strip_prefix("\\\n").or(next.strip_prefix("\\\r\n")).map_or(next, str::trim_start);
    let next = next.strip_prefix("- ").unwrap_or(next);
    let line = references::blanked(next.lines().next()?);
    let bare = line.split([' ', '\t', '"', '\'']).next().map(|bare| range_of(text, &next[..bare.len()]));
    quoted(text, range_of(text, next).start).or(bare).filter(|_| next.len() < rest.len())
}

#[cfg(test)]
mod tests {
    use crate::secrets::mask;

    #[test]
    fn a_password_is_hidden_by_its_place() {
        for text in [
            "curl -u me:hunter2 a",
            "mysql -uroot -phunter2 a",
            "https://api.telegram.org/bot123:hunter2/sendMessage",
            "post('https://hooks.slack.com/services/hunter2')",
            "auth = ('me', 'hunter2')",
            "airflow variables set ch_password hunter2 && b",
            "[\"airflow\", \"variables\", \"set\", \"api_token\", \"hunter2\"]",
            "airflow users create -u admin \\\n  -p 'hunter2' -r Admin",
            "command: >\n  users create\n  -u admin\n  -p hunter2\n",
            "- value: hunter2\n  name: PG_PASSWORD\n",
        ] {
            assert_eq!(mask(text), text.replace("hunter2", "***"));
        }
        for text in [
            "docker run -u 1000:0 -p8080:80",
            "- value: a\n  name: HOST\n- name: PG_PASSWORD\n",
            "auth=(user, password)",
            "airflow users create -p ${ADMIN_PASSWORD}\nmkdir -p logs",
            "airflow variables set ch_host db",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
