//! Finds the definitions of connections in one file, whoever's they are.

mod documents;
mod python;
mod scripts;

use std::collections::BTreeSet;

use memchr::memmem;

use super::layout::FieldLayout;
use crate::formats::{Text, dockerfile, env, json, yaml};
use crate::python::Module;
use crate::workspace::{FileKind, Word, Words, file_name};

pub(super) use python::Reader as PythonReader;

pub(super) const PREFIX: &str = Word::ConnVariable.spelling();
/// What a definition opens with in a file of any format, and the fields that tell one in a mapping or a call.
const OPENINGS: [Word; 2] = [Word::ConnVariable, Word::ConnFlag];
const FIELDS: [Word; 2] = [Word::ConnType, Word::ConnUri];
const URI_FIELDS: [Word; 5] =
    [Word::UriKeyword, Word::UriSpaced, Word::UriKey, Word::UriSingleKey, Word::UriEscapedKey];
/// How soon after a connection's id its URI starts, in a file that maps one to the other.
const URI_WITHIN_BYTES: usize = 60;

/// One definition as it stands in a file.
#[derive(Clone)]
pub(super) struct DefinitionSite {
    /// The id as written, less the prefix if it is the name of a variable.
    pub name: Text,
    pub is_variable: bool,
    /// What `name` stands for, where it is a Python expression; the expression itself if that is not known.
    pub id: Option<String>,
    pub layout: FieldLayout,
    /// What a twin is a copy of, where a copy is enough to define one.
    pub whole: Option<Whole>,
    /// The YAML anchor that holds the value, and that others may read too.
    pub anchor: Option<String>,
}

impl DefinitionSite {
    pub fn new(name: Text, layout: FieldLayout) -> Self {
        Self { name, is_variable: false, id: None, layout, whole: None, anchor: None }
    }
}

#[derive(Clone)]
pub(super) enum Whole {
    Lines(Text),
    /// An entry between commas.
    Entry(Text),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceFormat {
    Env,
    Yaml,
    Json,
    Dockerfile,
    Script,
    Python,
    /// Settings that are not parsed, in which a variable of Airflow's is only reported.
    Other,
}

impl SourceFormat {
    pub fn of(path: &str) -> Option<Self> {
        Some(match FileKind::of(path) {
            FileKind::Python => Self::Python,
            FileKind::Yaml => Self::Yaml,
            FileKind::Json => Self::Json,
            FileKind::Script | FileKind::Bare | FileKind::Template => Self::Script,
            FileKind::Dockerfile => Self::Dockerfile,
            FileKind::Env => Self::Env,
            FileKind::Settings => Self::Other,
            _ => return None,
        })
    }
}

/// What is looked for: every definition, but a bare `id: URI` only where it can be told from other settings.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub ids: &'a BTreeSet<String>,
    /// The user named the file as one of connections.
    pub is_export: bool,
}

impl Search<'_> {
    /// Whether Python with these words is worth a look at its bytes.
    pub fn may_match_python(words: Words) -> bool {
        words.has_any(&OPENINGS) || words.has_any(&FIELDS) || words.has(Word::ConnId) && words.has_any(&URI_FIELDS)
    }

    /// A byte search that spares most files their parse.
    pub fn may_match(&self, path: &str, format: SourceFormat, bytes: &[u8]) -> bool {
        let has = |needle: &str| memmem::find(bytes, needle.as_bytes()).is_some();
        let mut fields = FIELDS.into_iter().map(Word::spelling);
        let is_key_of_uri = |id: &String| {
            memmem::find_iter(bytes, id).any(|at| {
                let after = &bytes[at + id.len()..bytes.len().min(at + id.len() + URI_WITHIN_BYTES)];
                matches!(after.iter().find(|byte| !b"'\" \t".contains(byte)), Some(b':' | b'='))
                    && memmem::find(after, b"://").is_some()
            })
        };
        // A keyword or a key, and not an attribute that is read or the end of a longer name.
        let is_field = |name: &str| {
            memmem::find_iter(bytes, name).any(|at| {
                let (before, after) =
                    (bytes[..at].trim_ascii_end().last(), bytes[at + name.len()..].trim_ascii_start());
                matches!(before, Some(b'"' | b'\'')) && matches!(after.first(), Some(b'"' | b'\'' | b'\\'))
                    || after.starts_with(b"=")
                        && !after.starts_with(b"==")
                        && !bytes[..at].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
            })
        };
        OPENINGS.into_iter().map(Word::spelling).any(has)
            || match format {
                SourceFormat::Python => {
                    fields.any(is_field)
                        || is_field("uri") && has(Word::ConnId.spelling()) && (has("Connection") || has("connection("))
                }
                SourceFormat::Script => fields.any(has),
                SourceFormat::Dockerfile | SourceFormat::Other => false,
                SourceFormat::Env | SourceFormat::Yaml | SourceFormat::Json => {
                    fields.any(has)
                        || has("connections:")
                        || is_export(path)
                        || has("://") && self.ids.iter().any(is_key_of_uri)
                }
            }
    }
}

/// Whether a text within a file is worth reading as a script.
fn may_define(text: &str) -> bool {
    OPENINGS.iter().any(|word| text.contains(word.spelling()))
}

/// A file with no telling name may be an env file, in which `&` does not end a value as it does in a script.
fn only_assigns(text: &str) -> bool {
    let is_assignment = |line: &str| line.split_once('=').is_some_and(|(name, _)| !name.contains(char::is_whitespace));
    !text.starts_with("#!")
        && text.lines().all(|line| line.trim().is_empty() || line.starts_with('#') || is_assignment(line))
}

fn is_export(path: &str) -> bool {
    file_name(path).contains("conn")
}

/// Collects what one file defines.
pub(super) struct FileDefinitions<'a> {
    search: Search<'a>,
    pub sites: Vec<DefinitionSite>,
    /// The other variables that the file sets, which a definition may refer to.
    pub variables: Vec<(Text, Text)>,
    /// Why the file could not be read.
    pub fault: Option<String>,
    depth: usize,
}

pub(super) fn find<'a>(path: &str, text: &Text, search: Search<'a>) -> FileDefinitions<'a> {
    let format = match SourceFormat::of(path) {
        None | Some(SourceFormat::Script | SourceFormat::Other)
            if search.is_export && text.trim_start().starts_with(['{', '[']) =>
        {
            SourceFormat::Json
        }
        None | Some(SourceFormat::Script) if search.is_export && !text.contains("--conn-") => SourceFormat::Env,
        Some(SourceFormat::Script) if !file_name(path).contains('.') && only_assigns(text) => SourceFormat::Env,
        format => format.unwrap_or(SourceFormat::Env),
    };
    let is_export = search.is_export || is_export(path);
    let search = Search { is_export, ..search };
    let mut found = FileDefinitions { search, sites: Vec::new(), variables: Vec::new(), fault: None, depth: 0 };
    if text.contains('\r') && !text.contains('\n') {
        found.fault = Some("its lines end in a carriage return alone".to_owned());
        found.account_for_mentions(text);
        return found;
    }
    let documents = match format {
        SourceFormat::Yaml => yaml::parse(text),
        SourceFormat::Json => json::parse(text).map(|document| vec![document]),
        _ => Ok(Vec::new()),
    };
    match documents {
        Ok(documents) => documents.iter().for_each(|document| found.in_document(document)),
        Err(error) => found.fault = Some(error.to_string()),
    }
    match format {
        SourceFormat::Env => found.in_env_file(text),
        SourceFormat::Dockerfile => found.in_dockerfile(text),
        SourceFormat::Script => found.in_script(text, true),
        SourceFormat::Python => found.in_python(&Module::parse(path, text.file_text().into()), text),
        SourceFormat::Yaml | SourceFormat::Json | SourceFormat::Other => {}
    }
    if format != SourceFormat::Python || found.fault.is_some() {
        found.account_for_mentions(text);
    }
    found
}

impl FileDefinitions<'_> {
    fn define(&mut self, name: &Text, layout: FieldLayout, whole: Option<Whole>) {
        self.sites.push(DefinitionSite { whole, ..DefinitionSite::new(name.clone(), layout) });
    }

    /// Any variable that is set. One of Airflow's is a definition, unless it only hands itself on.
    fn variable(&mut self, name: &Text, value: &Text, whole: Option<Whole>) -> Option<&mut DefinitionSite> {
        if !name.starts_with(PREFIX) {
            self.variables.push((name.clone(), value.clone()));
            return None;
        }
        let layout = if value.trim().is_empty() {
            FieldLayout::Elsewhere(name.to_string())
        } else {
            FieldLayout::of_value(value)
        };
        self.sites.push(DefinitionSite {
            is_variable: true,
            whole,
            ..DefinitionSite::new(name.after(PREFIX.len()), layout)
        });
        self.sites.last_mut()
    }

    /// Whether `name` and `value` are a line of an export, which has no prefix to tell it by.
    fn is_exported(&self, name: &str, value: &str) -> bool {
        let is_id = self.search.ids.contains(name) || (self.search.is_export && name.contains(char::is_lowercase));
        is_id && (value.contains("://") || value.contains("\"conn_type\"")) && !value.starts_with("http")
    }

    fn in_env_file(&mut self, text: &Text) {
        for env::Assignment { name, value, source } in env::assignments(text) {
            let whole = Some(Whole::Lines(source));
            if self.is_exported(&name, &value) {
                self.define(&name, FieldLayout::of_value(&value), whole);
            } else {
                self.variable(&name, &value, whole);
            }
        }
    }

    fn in_dockerfile(&mut self, text: &Text) {
        for instruction in dockerfile::instructions(text) {
            let variables = instruction.variables();
            let whole = (variables.len() == 1).then(|| Whole::Lines(instruction.arguments.in_file()));
            for (name, value) in &variables {
                self.variable(name, value, whole.clone());
            }
            match json::parse(&instruction.arguments) {
                Ok(arguments) => self.in_document(&arguments),
                Err(_) if variables.is_empty() => self.in_script(&instruction.arguments, false),
                Err(_) => {}
            }
        }
    }

    /// A definition that no reader understood must still be reported.
    fn account_for_mentions(&mut self, text: &Text) {
        let reason =
            self.fault.clone().unwrap_or_else(|| "it is written in a way that clickshift cannot follow".into());
        let mut known: BTreeSet<_> = self.sites.iter().map(|site| site.name.to_ascii_uppercase()).collect();
        let mut report = |name: Text, is_variable| {
            if !name.line_before().rsplit('\r').next().is_some_and(|line| line.contains('#'))
                && known.insert(name.to_ascii_uppercase())
            {
                let layout = FieldLayout::Unreadable(reason.clone());
                self.sites.push(DefinitionSite { is_variable, ..DefinitionSite::new(name, layout) });
            }
        };
        let is_name = |next: char| next.is_ascii_alphanumeric() || next == '_';
        for start in memmem::find_iter(text.as_bytes(), PREFIX).map(|at| at + PREFIX.len()) {
            let rest = text[start..].trim_start_matches(is_name);
            let is_set = rest.trim_start_matches(['"', '\'', ']', ' ']).starts_with(['=', ':']);
            let is_read = text[..start - PREFIX.len()].ends_with(['$', '{']);
            if self.fault.is_some() || (is_set && !is_read) {
                report(text.slice(start..text.len() - rest.len()), true);
            }
        }
        for id in self.search.ids.iter().filter(|_| self.fault.is_some()) {
            let stands_alone =
                |at: &usize| !text[..*at].ends_with(is_name) && !text[at + id.len()..].starts_with(is_name);
            let defines = self.search.is_export || text.contains("conn_type") || text.contains("conn_uri");
            if let Some(at) = memmem::find_iter(text.as_bytes(), id).find(stands_alone).filter(|_| defines) {
                report(text.slice(at..at + id.len()), false);
            }
        }
    }
}
