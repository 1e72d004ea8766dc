//! Gathers the definitions and neighbours of a workspace, of an export, or of this process.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::assembly::assemble;
use super::assessment::Located;
use super::definition::DefinitionPlace;
use super::layout::FieldLayout;
use super::neighbours::{self, Neighbour, Tool};
use super::sources::{self, DefinitionSite, PREFIX, Search, SourceFormat};
use super::{ConnectionOptions, ConnectionScan};
use crate::formats::Text;
use crate::python::{Flow, Program};
use crate::workspace::{File, FileKind, MAX_FILE_BYTES, Unreadable, Words, Workspace, decode};

#[derive(Default)]
pub(super) struct Gathered {
    pub located: Vec<Located>,
    pub neighbours: Vec<Neighbour>,
    pub notices: Vec<String>,
}

pub fn scan(workspace: &Workspace, options: &ConnectionOptions) -> ConnectionScan {
    let ids = options.named_ids();
    let mut gathered = gather(workspace, options, &ids);
    if options.process_environment {
        gathered.located.extend(in_process());
    }
    assemble(workspace, options, gathered, Search { ids: &ids, is_export: false })
}

/// As `scan`, for the definitions in one file, which may be outside the repository.
pub fn scan_export(workspace: &Workspace, options: &ConnectionOptions, file: &Path) -> Result<ConnectionScan> {
    let path = file.display().to_string();
    let size = file.metadata().with_context(|| format!("cannot read {path}"))?.len();
    ensure!(size <= MAX_FILE_BYTES, "cannot read {path}: {}", Unreadable::TooLarge);
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {path}"))?;
    let text = decode(&path, &bytes).with_context(|| format!("cannot read {path}: {}", Unreadable::NotUtf8))?;
    let ids = options.named_ids();
    let search = Search { ids: &ids, is_export: true };
    let found = sources::find(&path, &Text::file(text), search);
    if let Some(fault) = &found.fault {
        bail!("{path}: {fault}");
    }
    ensure!(!found.sites.is_empty(), "{path} defines no connection: give an export in JSON, YAML or env form");
    let gathered = Gathered { located: located(&path, found), ..gather_neighbours(workspace, options, &ids) };
    Ok(assemble(workspace, options, gathered, search))
}

/// What the repository says of connections that are defined elsewhere: which of them its neighbours hold on to.
pub(super) fn gather_neighbours(
    workspace: &Workspace,
    options: &ConnectionOptions,
    ids: &BTreeSet<String>,
) -> Gathered {
    let mut neighbours = gather(workspace, options, ids).neighbours;
    neighbours.retain(|neighbour| neighbour.connection.is_some());
    Gathered { neighbours, ..Gathered::default() }
}

fn gather(workspace: &Workspace, options: &ConnectionOptions, ids: &BTreeSet<String>) -> Gathered {
    let files = workspace
        .each_file()
        .filter(|file| workspace.lets_through(|| may_matter(*file)) && !options.exclude.is_match(file.path));
    let search = Search { ids, is_export: false };
    let by_file: Vec<_> = files.filter_map(|file| in_file(workspace, file.path, search)).collect();
    let mut all = Gathered { neighbours: neighbours::dlt_files(workspace), ..Gathered::default() };
    for found in by_file {
        all.located.extend(found.located);
        all.neighbours.extend(found.neighbours);
        all.notices.extend(found.notices);
    }
    resolve_imported_ids(workspace, &mut all);
    all
}

/// The words of each Python file are known by now, so most need not be read again.
fn may_matter(file: File) -> bool {
    let is_telling = |words: Words| Search::may_match_python(words) || words.has_any(&neighbours::WORDS);
    !FileKind::is_python(file.path) || is_telling(file.words())
}

fn in_file(workspace: &Workspace, path: &str, search: Search) -> Option<Gathered> {
    let format = SourceFormat::of(path)?;
    let notice = |reason: &dyn std::fmt::Display| vec![format!("{path} may define a connection, but {reason}")];
    let unread = |reason: &Unreadable| Gathered { notices: notice(reason), ..Gathered::default() };
    let bytes = match workspace.searchable(path) {
        Ok(bytes) if matches!(format, SourceFormat::Env | SourceFormat::Yaml) && bytes.contains(&0) => {
            return Some(unread(&Unreadable::NotUtf8));
        }
        Ok(bytes) => bytes,
        Err(reason) => return matches!(format, SourceFormat::Env | SourceFormat::Yaml).then(|| unread(&reason)),
    };
    let has = |needle: &str| memchr::memmem::find(&bytes, needle.as_bytes()).is_some();
    let (may_define, has_neighbours) =
        (workspace.lets_through(|| search.may_match(path, format, &bytes)), neighbours::may_match(path, format, has));
    if !may_define && !has_neighbours {
        return None;
    }
    let contents = workspace.text(path);
    let text = Text::file(contents.as_ref().map_or_else(|_| String::from_utf8_lossy(&bytes).into(), Arc::clone));
    let mut found = sources::find(path, &text, search);
    if let Err(reason) = contents {
        found.sites.iter_mut().for_each(|site| site.layout = FieldLayout::Unreadable(reason.to_string()));
    }
    let is_telling = || found.sites.is_empty() && text.to_ascii_lowercase().contains("clickhouse");
    Some(Gathered {
        notices: found.fault.as_ref().filter(|_| is_telling()).map(|fault| notice(fault)).unwrap_or_default(),
        neighbours: if has_neighbours { neighbours::find(path, format, &text, &found.variables) } else { Vec::new() },
        located: located(path, found),
    })
}

fn located(path: &str, found: sources::FileDefinitions) -> Vec<Located> {
    let variables: Arc<[_]> = found.variables.into();
    let locate = |site: DefinitionSite| {
        let place = DefinitionPlace::File { path: path.to_owned(), line: site.name.line() };
        Located { place, site, variables: variables.clone() }
    };
    found.sites.into_iter().map(locate).collect()
}

/// An id that its own module does not settle may be a constant of another. Only then is the whole program read.
fn resolve_imported_ids(workspace: &Workspace, gathered: &mut Gathered) {
    let mut open: Vec<(&str, String, &mut Option<String>)> = Vec::new();
    for Located { place, site, .. } in &mut gathered.located {
        if let (DefinitionPlace::File { path, .. }, true) = (place, site.id.as_deref() == Some(&site.name)) {
            open.push((path, site.name.to_string(), &mut site.id));
        }
    }
    for Neighbour { path, connection, .. } in gathered.neighbours.iter_mut().filter(|found| found.tool == Tool::Cosmos)
    {
        open.extend(connection.clone().map(|expression| (&**path, expression, connection)));
    }
    open.retain(|(_, expression, _)| expression.contains(|next: char| next == '.' || next.is_uppercase()));
    if open.is_empty() {
        return;
    }
    let program = Program::new(workspace);
    for (path, expression, id) in open {
        let Some(module) = program.module(path) else { continue };
        let (flow, nodes) = (Flow::new(&program, module), module.root().and_descendants());
        let constant = nodes.filter(|node| node.text() == expression).find_map(|node| flow.constant(node).ok());
        *id = constant.or(id.take());
    }
}

fn in_process() -> Vec<Located> {
    let located = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = Text::file(name.to_str()?.strip_prefix(PREFIX)?);
        let site = DefinitionSite {
            is_variable: true,
            ..DefinitionSite::new(name, FieldLayout::of_value(&Text::file(value.to_str()?)))
        };
        Some(Located { place: DefinitionPlace::Environment, site, variables: Arc::new([]) })
    };
    std::env::vars_os().filter_map(located).collect()
}
