//! Splits a Dockerfile into its instructions.

use super::{Decoder, Quoting, Text, shell};

pub struct DockerInstruction {
    /// In upper case.
    pub keyword: String,
    /// Continued lines joined, comment lines left out, and any here-document after a line break.
    pub arguments: Text,
}

pub fn instructions(text: &Text) -> Vec<DockerInstruction> {
    let (mut found, mut at) = (Vec::new(), 0);
    let mut lines = text.split_inclusive('\n').map(|line| {
        at += line.len();
        (at - line.len(), line)
    });
    let has_content = |(_, line): &(usize, &str)| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    while let Some(first) = lines.find(has_content) {
        let (mut decoder, mut next, mut marker) = (Decoder::new(text), Some(first), None);
        while let Some((start, line)) = next {
            let continued = line.trim_end().strip_suffix('\\');
            decoder.copy(start..start + continued.unwrap_or(line).len(), Quoting::Verbatim);
            marker = marker.or_else(|| here_document_marker(line));
            next = continued.and_then(|_| lines.find(has_content));
        }
        while let Some((start, line)) = marker.and_then(|_| lines.next()) {
            decoder.copy(start..start + line.len(), Quoting::Verbatim);
            marker = marker.filter(|marker| *marker != line.trim());
        }
        let whole = decoder.finish().trimmed();
        let end = whole.find(char::is_whitespace).unwrap_or(whole.len());
        found.push(DockerInstruction {
            keyword: whole[..end].to_ascii_uppercase(),
            arguments: whole.after(end).trimmed(),
        });
    }
    found
}

fn here_document_marker(line: &str) -> Option<&str> {
    let marker = line.split_once("<<")?.1.trim_start_matches('-').split([' ', '\r', '\n']).next()?;
    Some(marker.trim_matches(['"', '\''])).filter(|marker| marker.starts_with(char::is_alphabetic))
}

impl DockerInstruction {
    /// The names and values that an `ENV` or `ARG` sets.
    pub fn variables(&self) -> Vec<(Text, Text)> {
        let words = shell::words(&self.arguments);
        match &words[..] {
            _ if self.keyword != "ENV" && self.keyword != "ARG" => Vec::new(),
            [name, value] if !name.value.contains('=') => vec![(name.value.clone(), value.value.clone())],
            [name, value, ..] if !name.value.contains('=') => {
                vec![(name.value.clone(), value.source.through(&self.arguments))]
            }
            _ => words.iter().filter_map(|word| word.value.split_at_first('=')).collect(),
        }
    }
}
