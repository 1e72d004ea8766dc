//! Files of `NAME=value` lines.

use super::{Decoder, Quoting, Text, shell};

pub struct Assignment {
    pub name: Text,
    pub value: Text,
    /// From the name to the end of the value, with its quotes.
    pub source: Text,
}

pub fn assignments(text: &Text) -> Vec<Assignment> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let line = text[at..].split_inclusive('\n').next().unwrap_or_default();
        let content = line.trim_start();
        let content = content.strip_prefix("export ").unwrap_or(content).trim_start();
        let start = at + line.len() - content.len();
        at += line.len();
        let Some(equals) = content.find('=').filter(|_| !content.starts_with('#')) else { continue };
        let name = text.slice(start..start + equals).trimmed();
        let written = text.slice(start + equals + 1..at).trimmed();
        let rest = written.through(&text.end());
        let closing = written.starts_with(['"', '\'']).then(|| shell::closing_quote(&rest)).flatten();
        let (value, written) = match closing {
            Some(closing) => {
                let quoting = if rest.starts_with('"') { Quoting::ShellDouble } else { Quoting::ShellSingle };
                at = at.max(text.len() - rest.len() + closing + 1);
                (Decoder::unescaped(&rest.slice(1..closing), quoting), rest.slice(0..closing + 1))
            }
            None => {
                let comment = [" #", "\t#"].iter().filter_map(|mark| written.find(mark)).min();
                let bare = written.slice(0..comment.unwrap_or(written.len())).trimmed();
                (Decoder::unescaped(&bare, Quoting::EnvBare), bare)
            }
        };
        found.push(Assignment { source: name.through(&written), name, value });
    }
    found
}
