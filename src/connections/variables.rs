//! Fills in the references of a definition from its own file, the env files above it and, if allowed, the process.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::layout::Reading;
use crate::formats::{Quoting, Text, env, references};
use crate::secrets::is_secret_name;
use crate::workspace::{FileKind, Workspace, file_name, folder_of, folders_above, is_inside};

/// How many times one variable may lead to another.
const MAX_INDIRECTION: usize = 8;
/// Stops variables that each repeat the one before from growing without bound.
const MAX_LOOKUPS: usize = 1000;

pub(super) struct Variable {
    pub path: String,
    pub name: Text,
    pub value: Text,
}

/// The env files of a workspace, read when a definition first refers to a variable.
pub(super) struct EnvFiles<'a> {
    workspace: &'a Workspace,
    reads_process: bool,
    by_folder: RefCell<FxHashMap<String, Rc<[Variable]>>>,
}

impl<'a> EnvFiles<'a> {
    pub fn new(workspace: &'a Workspace, reads_process: bool) -> Self {
        Self { workspace, reads_process, by_folder: RefCell::default() }
    }

    /// The variables that apply in the folder of `path`, the one that wins first.
    pub fn around(&self, path: &str) -> Rc<[Variable]> {
        let read = || {
            let folders: Vec<_> = folders_above(path).collect();
            let distance = |file: &str| folders.iter().position(|folder| *folder == folder_of(file));
            let files = self.workspace.files().iter();
            let mut files: Vec<_> =
                files.filter(|file| is_inside(path, folder_of(file)) && FileKind::of(file) == FileKind::Env).collect();
            files.sort_by_key(|file| (is_example(file), distance(file), file_name(file) != ".env"));
            files.into_iter().flat_map(|file| self.in_file(file)).collect()
        };
        self.by_folder.borrow_mut().entry(folder_of(path).to_owned()).or_insert_with(read).clone()
    }

    fn in_file(&self, path: &str) -> Vec<Variable> {
        let assignments = self.workspace.text(path).map(|text| env::assignments(&Text::file(text))).unwrap_or_default();
        let is_placeholder = |assignment: &env::Assignment| is_example(path) && is_secret_name(&assignment.name);
        let real = assignments.into_iter().rev().filter(|assignment| !is_placeholder(assignment));
        real.map(|env::Assignment { name, value, .. }| Variable { path: path.to_owned(), name, value }).collect()
    }
}

pub(super) fn is_example(path: &str) -> bool {
    let mut words = file_name(path).split(|next: char| !next.is_ascii_alphabetic());
    words.any(|word| ["example", "sample", "template", "dist"].contains(&word.trim_end_matches('s')))
}

pub(super) struct Resolver<'a> {
    files: &'a EnvFiles<'a>,
    path: &'a str,
    local: &'a [(Text, Text)],
    lookups: usize,
    /// The references that could not be filled in. They are left as they are written.
    unset: BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a EnvFiles<'a>, path: &'a str, local: &'a [(Text, Text)]) -> Self {
        Self { files, path, local, lookups: 0, unset: BTreeSet::new() }
    }

    /// Fails unless everything that was read has been filled in, so that `fields` can be connected to.
    pub fn check_complete(&self, fields: &super::Fields) -> Result<(), String> {
        if !self.unset.is_empty() {
            let names = self.unset.iter().cloned().collect::<Vec<_>>().join(", ");
            return Err(format!("it needs {names}, which is not set here: set it in the environment and try again"));
        }
        super::ports::present(fields).map(drop).ok_or_else(|| "its port is not a number up to 65535".to_owned())
    }

    /// A variable for `port` with `HTTP` in its name, if one is sure to be set where `line` is read.
    pub fn http_port_variable(&self, port: &str, line: usize) -> Option<String> {
        let fits = |variable: &&Variable| {
            // Compose reads `.env` by itself, and a shell or Python does not.
            let is_read = (self.is_compose() && file_name(&variable.path) == ".env")
                || (variable.path == self.path && variable.name.line() < line);
            variable.name.contains("HTTP") && &*variable.value == port && is_read
        };
        self.files.around(self.path).iter().find(fits).map(|variable| variable.name.to_string())
    }

    /// Compose fills in every value, and `$$` is its `$`; elsewhere the quoting decides.
    fn is_compose(&self) -> bool {
        super::compose::is_compose_file(self.path)
    }

    pub fn expand(&mut self, text: &str, depth: usize) -> String {
        let (mut expanded, mut copied) = (String::new(), 0);
        for range in references::find(text) {
            let is_escaped = text[..range.start].ends_with('$') || (text[range.clone()].starts_with("$$") && depth > 0);
            if !is_escaped {
                expanded.push_str(&text[copied..range.start].replace("$$", "$"));
                expanded.push_str(&self.fill(&text[range.clone()], depth));
                copied = range.end;
            }
        }
        expanded + &text[copied..].replace("$$", "$")
    }

    fn fill(&mut self, reference: &str, depth: usize) -> String {
        let variable = references::variable(reference);
        let default = variable.clone().and_then(|(_, default)| default).map(|default| &reference[default]);
        self.lookups += 1;
        let may_go_on = depth < MAX_INDIRECTION && self.lookups < MAX_LOOKUPS;
        let value = variable.as_ref().filter(|_| may_go_on).and_then(|(name, _)| self.value_of(name, depth));
        match (value, default) {
            (Some(value), Some(_)) if !value.is_empty() => value,
            (Some(value), None) => value,
            (_, Some(default)) => self.expand(default, depth + 1),
            (None, None) => {
                let name = variable.map_or("a template or command", |(name, _)| name);
                self.unset.insert(if is_word_in_password(reference) { "a `$word` in it" } else { name }.to_owned());
                reference.to_owned()
            }
        }
    }

    fn value_of(&mut self, name: &str, depth: usize) -> Option<String> {
        if let Some(value) = std::env::var(name).ok().filter(|_| self.files.reads_process) {
            return Some(value);
        }
        let value = self.written_value(name)?;
        Some(if value.is_within(Quoting::expands_variables) {
            self.expand(&value, depth + 1)
        } else {
            value.to_string()
        })
    }

    /// As the definition's own file or an env file above it has it.
    pub fn written_value(&self, name: &str) -> Option<Text> {
        let hands_on = |value: &str| references::variable(value).is_some_and(|(other, _)| other == name);
        let local = self.local.iter().rfind(|(known, value)| &**known == name && !hands_on(value));
        let local = local.map(|(_, value)| value.clone());
        let around = self.files.around(self.path);
        let shared = around.iter().find(|variable| &*variable.name == name).map(|variable| variable.value.clone());
        if self.is_compose() { shared.or(local) } else { local.or(shared) }
    }
}

/// `$word` may be the tail of a password, which must not be shown as the name of a variable.
fn is_word_in_password(reference: &str) -> bool {
    !reference.contains(['{', '(']) && reference.contains(char::is_lowercase)
}

impl Reading for Resolver<'_> {
    fn text(&mut self, text: &Text) -> String {
        if text.is_within(|quoting| matches!(quoting, Quoting::Python(_, true))) && text.contains('{') {
            self.unset.insert("a Python expression".to_owned());
        }
        let is_plain_yaml = !text.is_within(|quoting| quoting == Quoting::ShellSingle)
            && references::is_whole(text)
            && text.starts_with("${");
        if self.is_compose() || is_plain_yaml || text.contains("{{") || text.is_within(Quoting::expands_variables) {
            return self.expand(text, 0);
        }
        text.to_string()
    }

    fn expression(&mut self, source: &Text, meaning: Option<&str>) -> String {
        match meaning {
            Some(meaning) if references::is_whole(meaning) => self.expand(meaning, 0),
            Some(constant) => constant.to_owned(),
            None => {
                self.unset.insert("a Python expression".to_owned());
                super::layout::AsWritten.expression(source, None)
            }
        }
    }
}
