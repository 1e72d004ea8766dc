//! Install commands and variables in shell text, wherever that text stands.

use super::requirements::{self, INCLUDE_OPTIONS};
use super::variables::Variables;
use super::{env, release};
use crate::dependencies::list::{Item, ListLayout};
use crate::dependencies::manifest::Manifest;
use crate::dependencies::requirement::Requirement;
use crate::formats::shell::{self, ShellWord};
use crate::formats::{Quoting, Text};

/// Scripts inside `sh -c` are followed this far.
const MAX_NESTING: usize = 3;
const TAKES_A_VALUE: [&str; 10] =
    ["-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-t", "--target", "--python", "-p", "--no-binary"];

pub fn read(script: &Text, manifest: &mut Manifest, variables: &mut Variables) {
    read_nested(script, manifest, variables, 0);
}

fn read_nested(script: &Text, manifest: &mut Manifest, variables: &mut Variables, depth: usize) {
    for command in shell::commands(script) {
        if read_install(&command.words, manifest, variables, depth > 0) {
            continue;
        }
        let is_shell = |word: &ShellWord| ["sh", "bash", "su"].contains(&crate::workspace::file_name(&word.value));
        let runs_scripts = depth < MAX_NESTING && command.words.iter().any(is_shell);
        for word in &command.words {
            match word.value.split_at_first('=') {
                Some((name, value)) if name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_') => {
                    env::read_variable(&name, &value, manifest, variables);
                }
                _ if runs_scripts && word.value.contains(' ') => {
                    read_nested(&word.value, manifest, variables, depth + 1)
                }
                _ => release::read(&word.value, manifest, variables),
            }
        }
        if let Some(input) = command.input.filter(|_| runs_scripts) {
            read_nested(&input, manifest, variables, depth + 1);
        }
    }
}

/// Reads `words` if they run pip, uv, Poetry, Pipenv or PDM to add packages.
pub fn read_install(words: &[ShellWord], manifest: &mut Manifest, variables: &Variables, is_nested: bool) -> bool {
    let installs = |pair: &[ShellWord]| {
        let program = crate::workspace::file_name(&pair[0].value).trim_start_matches(['@', '-']).to_ascii_lowercase();
        let is_pip = program.trim_start_matches(['$', '{', '(']).starts_with("pip");
        is_pip && &*pair[1].value == "install"
            || ["uv", "poetry", "pdm"].contains(&&*program) && &*pair[1].value == "add"
    };
    let Some(program) = words.windows(2).position(installs) else { return false };
    if words[..program].iter().any(|word| ["echo", "@echo", "printf"].contains(&&*word.value)) {
        return false;
    }
    let mut items: Vec<Item> = Vec::new();
    for pair in words[program..].windows(2) {
        let (previous, word) = (&*pair[0].value, &pair[1]);
        let mut item = Item::new(&word.source, &word.value);
        let expanded = variables.expand(&word.value);
        let version_offset = expanded.rsplit_once('=').map(|(_, version)| variables.origin(&word.value, version));
        item.requirement = Requirement { version_offset, ..Requirement::parse(&expanded) };
        let joined = word.value.split_at_first('=').filter(|(option, _)| INCLUDE_OPTIONS.contains(&&**option));
        if let Some((option, target)) = joined {
            requirements::include(&option, &target, manifest, variables);
        } else if INCLUDE_OPTIONS.contains(&previous) {
            requirements::include(previous, &word.value, manifest, variables);
        }
        if INCLUDE_OPTIONS.contains(&previous) || TAKES_A_VALUE.contains(&previous) {
            item.requirement = Requirement::default();
        } else if let Some(option) = items.pop_if(|_| ["-e", "--editable"].contains(&previous)) {
            item.span.start = option.span.start;
        }
        // Without quotes the shell would take the `>` of a bound for a redirection.
        if item.spelling.before.is_empty() {
            let cannot_quote = is_nested || word.source.is_within(|quoting| quoting == Quoting::Json);
            item.spelling.omits_bound = cannot_quote;
            let quote = if cannot_quote { "" } else { "\"" };
            (item.spelling.before, item.spelling.after) = (quote.to_owned(), quote.to_owned());
        }
        items.push(item);
    }
    manifest.add_list(ListLayout::Command, items);
    true
}
