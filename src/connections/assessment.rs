//! Works out what one definition has to become, and how sure that is.

use std::sync::Arc;

use super::case::Case;
use super::compose::ComposeFiles;
use super::definition::{Definition, DefinitionPlace, Progress};
use super::fields::{DEFAULT_DATABASE, Fields, PROVIDER_TYPE, plain};
use super::layout::{AsWritten, FieldLayout, RecordReader};
use super::live::{StoredTest, TestTarget};
use super::neighbours::Neighbour;
use super::ownership::Claim;
use super::sources::{DefinitionSite, PREFIX};
use super::translate::{has_driver_extras, let_code_set_timeout, translate};
use super::variables::{EnvFiles, Resolver};
use super::{ConnectionOptions, ports};
use crate::formats::{Text, shell};
use crate::secrets::Secret;
use crate::workspace::Workspace;

/// A site, where it is, and the variables of its file.
pub(super) struct Located {
    pub place: DefinitionPlace,
    pub site: DefinitionSite,
    pub variables: Arc<[(Text, Text)]>,
}

impl Located {
    /// Several services may take one connection from one anchor or variable.
    pub fn is_same_value(&self, other: &Self) -> bool {
        match (&self.site.layout, &other.site.layout) {
            (FieldLayout::Uri(one), FieldLayout::Uri(another)) => {
                path_of(&self.place) == path_of(&other.place) && one.start() == another.start()
            }
            _ => self.place == other.place && self.site.name.span() == other.site.name.span(),
        }
    }
}

pub(super) struct Assessor<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a ConnectionOptions,
    pub env_files: EnvFiles<'a>,
    pub compose: ComposeFiles<'a>,
    pub stored: &'a [StoredTest],
}

fn path_of(place: &DefinitionPlace) -> &str {
    if let DefinitionPlace::File { path, .. } = place { path } else { "" }
}

impl Assessor<'_> {
    /// Moves on from a value that is one whole variable to where that is set. One of Airflow's is found by itself.
    pub fn follow(&self, found: Located) -> Option<Located> {
        let FieldLayout::Elsewhere(name) = &found.site.layout else { return Some(found) };
        if name.starts_with(PREFIX) {
            return None;
        }
        let path = path_of(&found.place);
        let around = self.env_files.around(path);
        let local = found.variables.iter().rev().map(|(name, value)| (path, name, value));
        let mut known = local.chain(around.iter().map(|variable| (&*variable.path, &variable.name, &variable.value)));
        let Some((path, known, value)) = known.find(|(_, known, value)| ***known == **name && value.contains(':'))
        else {
            let value = std::env::var(name).ok().filter(|_| self.options.process_environment);
            let Some(value) = value else { return Some(found) };
            let site = DefinitionSite { layout: FieldLayout::of_value(&Text::file(value)), whole: None, ..found.site };
            return Some(Located { place: DefinitionPlace::Environment, site, ..found });
        };
        let (layout, anchor) = (FieldLayout::of_value(value), Some(name.clone()));
        let site = DefinitionSite { anchor, ..DefinitionSite::new(known.clone(), layout) };
        Some(Located { place: DefinitionPlace::File { path: path.to_owned(), line: known.line() }, site, ..found })
    }

    pub fn assess(&self, id: &str, claim: Claim, found: Located) -> Definition {
        let path = path_of(&found.place);
        let mut resolver = Resolver::new(&self.env_files, path, &found.variables);
        let before = found.site.layout.fields(&mut AsWritten);
        let mut definition = Definition {
            place: found.place.clone(),
            progress: Progress::Manual,
            before: before.clone().ok(),
            after: None,
            dropped: Vec::new(),
            notes: Vec::new(),
            assumptions: Vec::new(),
            usage: None,
            target: Err(String::new()),
            identity: String::new(),
            present_port: None,
            site: found.site.clone(),
            splices: Vec::new(),
            is_git_ignored: self.workspace.is_git_ignored(path),
        };
        let translated = before.and_then(|before| {
            let resolved = translate(&found.site.layout.fields(&mut resolver)?)?.fields;
            Ok((translate(&before)?, before, resolved))
        });
        match translated {
            Ok((translation, before, resolved)) => {
                let services = self.compose.services_near(path, &self.env_files);
                let case = Case { id, claim, before, translation, resolved, resolver, services };
                self.settle(case, &mut definition);
            }
            Err(reason) => {
                definition.target = Err(reason.clone());
                match found.site.layout {
                    FieldLayout::Elsewhere(_) => definition.leave_unconfirmed(reason),
                    _ => definition.leave_to_user(id, &reason, "Correct the definition, or switch it by hand."),
                }
            }
        }
        definition
    }

    pub fn neighbour_target(&self, neighbour: &Neighbour) -> Option<Result<TestTarget, String>> {
        let mut fields = neighbour.endpoint.clone()?;
        let mut resolver = Resolver::new(&self.env_files, &neighbour.path, &[]);
        for field in [&mut fields.host, &mut fields.port, &mut fields.login, &mut fields.schema] {
            *field = resolver.expand(field, 1);
        }
        fields.password = Secret::new(resolver.expand(fields.password.expose(), 1));
        fields.extra.values_mut().for_each(|value| *value = resolver.expand(&plain(value), 1).into());
        let mut target = TestTarget::of(neighbour.tool.name(), &fields, ports::present(&fields), String::new());
        target.place = Some(DefinitionPlace::File { path: neighbour.path.clone(), line: neighbour.line });
        target.route_through(&self.compose.services_near(&neighbour.path, &self.env_files));
        Some(resolver.check_complete(&fields).map(|()| target))
    }

    fn settle(&self, mut case: Case, definition: &mut Definition) {
        let (id, present) = (case.id, ports::present(&case.resolved));
        let fields = &case.translation.fields;
        let without_schema = TestTarget::identity_of(&Fields { schema: String::new(), ..fields.clone() });
        let own_database = self.stored.iter().rev().find_map(|it| it.database_for(id, &without_schema, present));
        // A test from before the schema was written out is still about the same database.
        let identity =
            if own_database == Some(&fields.schema) { without_schema } else { TestTarget::identity_of(fields) };
        let tested = self.stored.iter().rev().find_map(|result| result.http_port_for(id, &identity, present));
        let usual = present.and_then(|port| ports::http_port(&case.resolved.host, port, &case.services));
        // A load balancer may carry the native protocol on a web port, and the plugin needs that.
        let usual = usual.filter(|port| case.claim != Claim::Plugin || !ports::WEB.contains(port));
        let http_port = self.options.http_ports.get(id).copied().or(tested).or(usual);
        // With nothing of the plugin's left about it, an unusual port is as likely the HTTP one already.
        let looks_switched =
            case.claim != Claim::Plugin && case.before.conn_type == PROVIDER_TYPE && !has_driver_extras(&case.before);
        (definition.identity, definition.present_port) = (identity.clone(), present);
        definition.target = case.target(&definition.place, identity, http_port, looks_switched, self.workspace);
        let was_plugins = !looks_switched || case.was_plugins(self.options);
        if let (Ok(target), false, true) = (&mut definition.target, was_plugins, case.resolved.schema.is_empty()) {
            target.database = DEFAULT_DATABASE.to_owned();
        }
        definition.dropped = std::mem::take(&mut case.translation.dropped);
        definition.notes = std::mem::take(&mut case.translation.notes);
        let Some(http_port) = http_port else {
            return leave_for_port(definition, id, looks_switched && case.is_unchanged(&case.translation.fields));
        };
        let (mut after, mut assumptions) = case.after(http_port, present, definition.site.name.line());
        if was_plugins || !case.is_unchanged(&after) {
            assumptions.extend(case.name_database(&mut after, own_database));
            if self.options.has_long_statements {
                let_code_set_timeout(&mut after);
            }
        }
        if case.can_serve_both(&after, self.options) && *definition.site.layout.reader() == RecordReader::Airflow {
            after.port.clear();
        }
        if case.is_unchanged(&after) {
            (definition.progress, definition.after) = (Progress::Switched, Some(case.before));
            return;
        }
        assumptions.extend(case.other_assumptions(definition, http_port, self.options));
        definition.switch_to(id, &case.before, after, assumptions);
    }
}

/// For a definition whose HTTP port is not known. One that `looks_switched` may well have it already.
fn leave_for_port(definition: &mut Definition, id: &str, looks_switched: bool) {
    let port = match definition.present_port {
        Some(port) => format!("{port} is not a default port"),
        None => "its port is not known here".to_owned(),
    };
    let test = format!("clickshift connections test --id {}", shell::quote(id));
    if looks_switched {
        definition.leave_unconfirmed(format!("{port}; run `{test}` to confirm that it speaks HTTP"));
    } else {
        definition.leave_to_user(
            id,
            &format!("{port}, so the HTTP port that goes with it is not known"),
            &format!("Run `{test}` to ask the server, or add `--port N` to that command if you know it."),
        );
    }
}
