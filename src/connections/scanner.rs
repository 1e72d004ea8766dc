//! Gathers the definitions of a workspace and groups them into connections.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::assessment::{Assessor, Located};
use super::compose::ComposeFiles;
use super::definition::{Definition, Place};
use super::layout::{AsWritten, Layout};
use super::ownership::{claim, id_of, named};
use super::sources::{self, Format, PREFIX, Search, Site};
use super::variables::EnvFiles;
use super::{Connection, Options, Scan, live};
use crate::formats::Text;
use crate::splice;
use crate::workspace::{Unreadable, Workspace};

pub fn scan(workspace: &Workspace, options: &Options) -> Scan {
    let ids = ids_in_code(options);
    let search = Search { ids: &ids, is_export: false };
    let files = workspace.files().par_iter().filter(|path| !options.exclude.is_match(path));
    let read: Vec<_> = files.filter_map(|path| in_file(workspace, path, search)).collect();
    let (mut located, mut notices) = (Vec::new(), Vec::new());
    for result in read {
        match result {
            Ok(found) => located.extend(found),
            Err(notice) => notices.push(notice),
        }
    }
    if options.process_environment {
        located.extend(in_process());
    }
    Scan { notices, ..assemble(workspace, options, located, search) }
}

pub(super) fn ids_in_code(options: &Options) -> BTreeSet<String> {
    named(&options.plugin_ids).chain(named(&options.provider_ids)).cloned().collect()
}

fn in_file(workspace: &Workspace, path: &str, search: Search) -> Option<Result<Vec<Located>, String>> {
    let format = Format::of(path)?;
    let notice = |reason: &dyn std::fmt::Display| Err(format!("{path} may define a connection, but {reason}"));
    let bytes = match workspace.bytes(path) {
        Ok(bytes) if format == Format::Env && bytes.contains(&0) => return Some(notice(&Unreadable::NotUtf8)),
        Ok(bytes) => bytes,
        Err(reason) => return matches!(format, Format::Env | Format::Yaml).then(|| notice(&reason)),
    };
    if !search.may_match(path, format, &bytes) {
        return None;
    }
    let text = workspace.text(path);
    let shown = text.as_ref().map_or_else(|_| String::from_utf8_lossy(&bytes).into(), Arc::clone);
    let (mut located, fault) = locate(path, format, shown, search);
    if let Err(reason) = text {
        located.iter_mut().for_each(|found| found.site.layout = Layout::Unreadable(reason.to_string()));
    }
    let is_telling = || String::from_utf8_lossy(&bytes).to_ascii_lowercase().contains("clickhouse");
    Some(fault.filter(|_| located.is_empty() && is_telling()).map_or(Ok(located), |fault| notice(&fault)))
}

/// The definitions in a text, and why it could not be parsed.
pub(super) fn locate(path: &str, format: Format, text: Arc<str>, search: Search) -> (Vec<Located>, Option<String>) {
    let found = sources::find(path, format, &Text::file(text), search);
    let variables: Arc<[_]> = found.variables.into();
    let located = |site: Site| {
        let place = Place::File { path: path.to_owned(), line: site.name.line() };
        Located { place, site, variables: variables.clone() }
    };
    (found.sites.into_iter().map(located).collect(), found.fault)
}

fn in_process() -> Vec<Located> {
    let located = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = Text::file(name.to_str()?.strip_prefix(PREFIX)?);
        let layout = Layout::of_value(&Text::file(value.to_str()?));
        let site = Site { name, is_variable: true, layout, whole: None, anchor: None };
        Some(Located { place: Place::Environment, site, variables: Arc::new([]) })
    };
    std::env::vars_os().filter_map(located).collect()
}

pub(super) fn assemble(workspace: &Workspace, options: &Options, located: Vec<Located>, search: Search) -> Scan {
    let env_files = EnvFiles::new(workspace, options.process_environment);
    let stored = options.state_dir.as_deref().map(live::load).unwrap_or_default();
    let assessor = Assessor { workspace, options, env_files, compose: ComposeFiles::new(workspace), stored: &stored };
    let mut by_id: BTreeMap<_, Vec<_>> = search.ids.iter().map(|id| (id.clone(), Vec::new())).collect();
    for found in located {
        by_id.entry(id_of(&found.site, search.ids)).or_default().extend(assessor.follow(found));
    }
    let connection = |(id, located): (String, Vec<Located>)| {
        let written: Vec<_> = located.iter().map(|found| found.site.layout.fields(&mut AsWritten).ok()).collect();
        let claim = claim(&id, &written, options)?;
        let definitions: Vec<_> = located.into_iter().map(|found| assessor.assess(&id, claim, found)).collect();
        let applies = |result: &&live::Stored| result.id == id && result.applies_to(&definitions);
        let results = stored.iter().filter(applies).cloned().collect();
        Some(Connection { id, definitions, results })
    };
    let mut connections: Vec<_> = by_id.into_iter().filter_map(connection).collect();
    let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for definition in connections.iter_mut().flat_map(|connection| &mut connection.definitions) {
        if let (Place::File { path, .. }, false) = (&definition.place, definition.splices.is_empty()) {
            by_path.entry(path.clone()).or_default().push(definition);
        }
    }
    by_path.into_iter().for_each(|(path, definitions)| read_back(&path, definitions, search));
    Scan { connections, notices: Vec::new() }
}

/// Edits a copy of the file and reads it again. An edit that does not say what was meant is left to the user.
fn read_back(path: &str, definitions: Vec<&mut Definition>, search: Search) {
    let splices = definitions.iter().flat_map(|definition| &definition.splices);
    let edited = splice::apply(definitions[0].site.name.file_text(), splices).unwrap_or_default();
    let found = sources::find(path, Format::of(path).unwrap_or(Format::Env), &Text::file(edited), search);
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, layout) in found.sites.iter().map(|site| (&site.name, site.layout.clone())) {
        by_name.entry(&**name).or_default().extend(layout.fields(&mut AsWritten).ok());
    }
    for (name, value) in &found.variables {
        by_name.entry(&**name).or_default().extend(Layout::of_value(value).fields(&mut AsWritten).ok());
    }
    for definition in definitions {
        let readings = by_name.get(&*definition.site.name).into_iter().flatten();
        if !readings.into_iter().any(|fields| Some(fields) == definition.after.as_ref()) {
            definition.give_up("its quoting cannot hold the new value");
        }
    }
}
