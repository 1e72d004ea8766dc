//! Groups definitions into connections, keeps those of the migration, and checks their edits.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::assessment::{Assessor, Located};
use super::compose::ComposeFiles;
use super::definition::{Definition, DefinitionPlace};
use super::layout::{AsWritten, FieldLayout};
use super::neighbours::Neighbour;
use super::ownership::{Claim, claim, id_of};
use super::scanner::Gathered;
use super::sources::{self, Search};
use super::variables::EnvFiles;
use super::{Connection, ConnectionOptions, ConnectionScan, live};
use crate::formats::Text;
use crate::splice;
use crate::workspace::Workspace;

pub(super) fn assemble(
    workspace: &Workspace,
    options: &ConnectionOptions,
    gathered: Gathered,
    search: Search,
) -> ConnectionScan {
    let Gathered { located, mut neighbours, notices } = gathered;
    let env_files = EnvFiles::new(workspace, options.process_environment);
    let stored = options.state_dir.as_deref().map(live::load).unwrap_or_default();
    let assessor = Assessor { workspace, options, env_files, compose: ComposeFiles::new(workspace), stored: &stored };
    let mut by_id: BTreeMap<_, Vec<Located>> = search.ids.iter().map(|id| (id.clone(), Vec::new())).collect();
    for found in located {
        let known = by_id.entry(id_of(&found.site, search.ids)).or_default();
        let found = assessor.follow(found).filter(|found| !known.iter().any(|other| other.is_same_value(found)));
        known.extend(found);
    }
    // A second spelling of a variable's id is no second connection.
    let variables = by_id.values().flatten().filter(|found| found.site.is_variable);
    let variables: BTreeSet<_> = variables.map(|found| found.site.name.to_string()).collect();
    by_id.retain(|id, located| !located.is_empty() || !variables.contains(&id.to_uppercase()));
    let mut connections = Vec::new();
    for (id, located) in by_id {
        let written: Vec<_> = located.iter().map(|found| found.site.layout.fields(&mut AsWritten).ok()).collect();
        let is_neighbours = neighbours
            .iter()
            .any(|neighbour| neighbour.connection.as_ref().is_some_and(|other| other.eq_ignore_ascii_case(&id)));
        let is_variable = located.iter().any(|found| found.site.is_variable);
        match claim(&id, is_variable, &written, options).filter(|claim| !(is_neighbours && *claim == Claim::Likeness)) {
            Some(claim) => {
                let definitions: Vec<_> = located.into_iter().map(|found| assessor.assess(&id, claim, found)).collect();
                let results = stored.iter().filter(|result| result.id == id && result.applies_to(&definitions));
                connections.push(Connection { results: results.cloned().collect(), id, definitions });
            }
            None => neighbours.extend(located.iter().zip(&written).filter_map(|(found, fields)| {
                let DefinitionPlace::File { path, line } = &found.place else { return None };
                Neighbour::of_adbc_connection(&id, fields.as_ref()?, path, *line)
            })),
        }
    }
    for neighbour in &mut neighbours {
        neighbour.target = assessor.neighbour_target(neighbour);
    }
    neighbours.sort_by(|one, other| (one.tool, &one.path, one.line).cmp(&(other.tool, &other.path, other.line)));
    let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for definition in connections.iter_mut().flat_map(|connection| &mut connection.definitions) {
        if let (DefinitionPlace::File { path, .. }, false) = (&definition.place, definition.splices.is_empty()) {
            by_path.entry(path.clone()).or_default().push(definition);
        }
    }
    by_path.into_par_iter().for_each(|(path, definitions)| read_back(&path, definitions, search));
    ConnectionScan { connections, neighbours, notices }
}

/// Edits a copy of the file and reads it again. An edit that does not say what was meant is left to the user.
fn read_back(path: &str, definitions: Vec<&mut Definition>, search: Search) {
    let splices = definitions.iter().flat_map(|definition| &definition.splices);
    let edited = splice::apply(definitions[0].site.name.file_text(), splices).unwrap_or_default();
    let found = sources::find(path, &Text::file(edited), search);
    let sites = found.sites.iter().map(|site| (&site.name, site.layout.clone()));
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, layout) in sites.chain(found.variables.iter().map(|(name, value)| (name, FieldLayout::of_value(value))))
    {
        by_name.entry(&**name).or_default().extend(layout.fields(&mut AsWritten).ok());
    }
    for definition in definitions {
        let mut readings = by_name.get(&*definition.site.name).into_iter().flatten();
        if !readings.any(|fields| Some(fields) == definition.after.as_ref()) {
            definition.give_up();
        }
    }
}
