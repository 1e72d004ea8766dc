//! Splits shell text into simple commands and their words. Nothing is expanded or run.

use super::{Decoder, Quoting, Text, references};

const OPERATORS: &str = ";&|()";

#[derive(Clone)]
pub struct ShellWord {
    /// Without quotes. A word that is itself a script, as after `bash -c`, can go to [`commands`] again.
    pub value: Text,
    /// As written.
    pub source: Text,
}

#[derive(Default)]
pub struct ShellCommand {
    /// Never empty. Redirections and keywords such as `then` count as words.
    pub words: Vec<ShellWord>,
    /// The body of a here-document.
    pub input: Option<Text>,
}

pub fn commands(script: &Text) -> Vec<ShellCommand> {
    let mut commands = vec![ShellCommand::default()];
    let (mut at, mut awaited) = (0, None::<(usize, Text)>);
    while let Some(next) = script[at..].chars().next() {
        let rest = &script[at..];
        let current = commands.len() - 1;
        if let Some(length) = continuation(rest) {
            at += length;
        } else if next == '#' {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if next == '\n' || OPERATORS.contains(next) {
            at += 1;
            if let Some((owner, marker)) = awaited.take_if(|_| next == '\n') {
                let lines = script[at..].split_inclusive('\n').take_while(|line| line.trim() != &*marker);
                let end = at + lines.map(str::len).sum::<usize>();
                commands[owner].input = Some(script.slice(at..end));
                at = script[end..].find('\n').map_or(script.len(), |newline| end + newline);
            }
            if !commands[current].words.is_empty() {
                commands.push(ShellCommand::default());
            }
        } else if next.is_ascii_whitespace() {
            at += 1;
        } else if rest.starts_with("<<") && !rest.starts_with("<<<") {
            at += rest.len() - rest[2..].trim_start_matches(['-', ' ']).len();
            let marker = word(&script.after(at), OPERATORS);
            at += marker.source.len();
            awaited = Some((current, marker.value));
        } else {
            let word = word(&script.after(at), OPERATORS);
            at += word.source.len();
            commands[current].words.push(word);
        }
    }
    commands.retain(|command| !command.words.is_empty());
    commands
}

/// The words of a text that has a shell's quotes but none of its operators, such as a Dockerfile's `ENV`.
pub fn words(text: &Text) -> Vec<ShellWord> {
    let mut rest = text.trimmed();
    let next = || {
        let word = Some(word(&rest, "")).filter(|word| !word.source.is_empty())?;
        rest = rest.after(word.source.len()).trimmed();
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

/// `text` as one word that a shell takes literally.
pub fn quote(text: &str) -> String {
    let is_plain = |next: char| next.is_ascii_alphanumeric() || "_-.,/:@%+=".contains(next);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn continuation(text: &str) -> Option<usize> {
    ["\\\n", "\\\r\n"].into_iter().find(|mark| text.starts_with(mark)).map(str::len)
}

fn word(text: &Text, operators: &str) -> ShellWord {
    let (mut decoder, mut at) = (Decoder::new(text), 0);
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        let redirects = next == '&' && text[..at].ends_with(['<', '>']);
        if next.is_ascii_whitespace() || (operators.contains(next) && !redirects) {
            break;
        }
        if let Some(length) = continuation(rest) {
            if rest[length..].starts_with([' ', '\t']) {
                break;
            }
            at += length;
        } else if next == '\'' || next == '"' {
            let end = at + closing_quote(rest).unwrap_or(rest.len());
            decoder.unescape(at + 1..end, if next == '"' { Quoting::ShellDouble } else { Quoting::ShellSingle });
            at = text.len().min(end + 1);
        } else if let Some(escaped) = rest.strip_prefix('\\').and_then(|rest| rest.chars().next()) {
            let end = at + 1 + escaped.len_utf8();
            decoder.substitute(at..end, &text[at + 1..end], Quoting::ShellBare);
            at = end;
        } else {
            let end = at + references::length(rest).unwrap_or(next.len_utf8());
            decoder.copy(at..end, Quoting::ShellBare);
            at = end;
        }
    }
    ShellWord { value: decoder.finish(), source: text.slice(0..at) }
}

/// Where the quote that opens `text` is closed.
pub(super) fn closing_quote(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while *bytes.get(at)? != bytes[0] {
        at += match bytes[at] {
            b'\\' if bytes[0] == b'"' => 2,
            b'$' if bytes[0] == b'"' => references::length(&text[at..]).unwrap_or(1),
            _ => 1,
        };
    }
    Some(at)
}
