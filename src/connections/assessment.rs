//! Works out what one definition has to become, and how sure that is.

use std::sync::Arc;

use super::compose::{ComposeFiles, Service};
use super::definition::{Definition, Place, Progress};
use super::fields::{Fields, PROVIDER_TYPE, plain};
use super::layout::{AsWritten, Layout};
use super::live::{Stored, Target};
use super::neighbours::Neighbour;
use super::ownership::Claim;
use super::sources::{PREFIX, Site};
use super::translate::{Translation, has_driver_extras, tidied, translate};
use super::variables::{EnvFiles, Resolver};
use super::{Options, ports};
use crate::formats::{Text, shell};
use crate::rule;
use crate::secrets::Secret;
use crate::uses::{Assumption, ConnectionId, Rewrite, Tie, Use, Verdict};
use crate::workspace::Workspace;

/// A site, where it is, and the variables of its file.
pub(super) struct Located {
    pub place: Place,
    pub site: Site,
    pub variables: Arc<[(Text, Text)]>,
}

impl Located {
    /// Several services may take one connection from one anchor or variable.
    pub fn is_same_value(&self, other: &Self) -> bool {
        match (&self.site.layout, &other.site.layout) {
            (Layout::Uri(one), Layout::Uri(another)) => {
                path_of(&self.place) == path_of(&other.place) && one.start() == another.start()
            }
            _ => self.place == other.place && self.site.name.span() == other.site.name.span(),
        }
    }
}

pub(super) struct Assessor<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a Options,
    pub env_files: EnvFiles<'a>,
    pub compose: ComposeFiles<'a>,
    pub stored: &'a [Stored],
}

fn path_of(place: &Place) -> &str {
    if let Place::File { path, .. } = place { path } else { "" }
}

impl Assessor<'_> {
    /// Moves on from a value that is one whole variable to where that is set. One of Airflow's is found by itself.
    pub fn follow(&self, found: Located) -> Option<Located> {
        let Layout::Elsewhere(name) = &found.site.layout else { return Some(found) };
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
            let site = Site { layout: Layout::of_value(&Text::file(value)), whole: None, ..found.site };
            return Some(Located { place: Place::Environment, site, ..found });
        };
        let (layout, anchor) = (Layout::of_value(value), Some(name.clone()));
        let site = Site { anchor, ..Site::new(known.clone(), layout) };
        Some(Located { place: Place::File { path: path.to_owned(), line: known.line() }, site, ..found })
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
                    Layout::Elsewhere(_) => definition.leave_unconfirmed(reason),
                    _ => definition.leave_to_user(id, &reason, "Correct the definition, or switch it by hand."),
                }
            }
        }
        definition
    }

    pub fn neighbour_target(&self, neighbour: &Neighbour) -> Option<Result<Target, String>> {
        let mut fields = neighbour.endpoint.clone()?;
        let mut resolver = Resolver::new(&self.env_files, &neighbour.path, &[]);
        for field in [&mut fields.host, &mut fields.port, &mut fields.login, &mut fields.schema] {
            *field = resolver.expand(field, 1);
        }
        fields.password = Secret::new(resolver.expand(fields.password.expose(), 1));
        fields.extra.values_mut().for_each(|value| *value = resolver.expand(&plain(value), 1).into());
        let mut target = Target::of(neighbour.tool.name(), &fields, ports::present(&fields), String::new());
        target.place = Some(Place::File { path: neighbour.path.clone(), line: neighbour.line });
        target.route_through(&self.compose.services_near(&neighbour.path, &self.env_files));
        Some(resolver.check_complete(&fields).map(|()| target))
    }

    fn settle(&self, mut case: Case, definition: &mut Definition) {
        let (id, present) = (case.id, ports::present(&case.resolved));
        let identity = Target::identity_of(&case.translation.fields);
        let tested = self.stored.iter().rev().find_map(|result| result.http_port_for(id, &identity, present));
        let usual = present.and_then(|port| ports::http_port(&case.resolved.host, port, &case.services));
        let http_port = self.options.http_ports.get(id).copied().or(tested).or(usual);
        // With nothing of the plugin's left about it, an unusual port is as likely the HTTP one already.
        let looks_switched =
            case.claim != Claim::Plugin && case.before.conn_type == PROVIDER_TYPE && !has_driver_extras(&case.before);
        (definition.identity, definition.present_port) = (identity.clone(), present);
        definition.target = case.target(&definition.place, identity, http_port, looks_switched, self.workspace);
        definition.dropped = std::mem::take(&mut case.translation.dropped);
        definition.notes = std::mem::take(&mut case.translation.notes);
        let Some(http_port) = http_port else {
            let port =
                present.map_or("its port is not known here".to_owned(), |port| format!("{port} is not a default port"));
            let test = format!("clickshift connections test --id {}", shell::quote(id));
            return match looks_switched && case.is_unchanged(&case.translation.fields) {
                true => definition.leave_unconfirmed(format!("{port}; run `{test}` to confirm that it speaks HTTP")),
                false => definition.leave_to_user(
                    id,
                    &format!("{port}, so the HTTP port that goes with it is not known"),
                    &format!("Run `{test}` to ask the server, or add `--port N` to that command if you know it."),
                ),
            };
        };
        let (after, mut assumptions) = case.after(http_port, present, definition.site.name.line());
        if case.is_unchanged(&after) {
            (definition.progress, definition.after) = (Progress::Switched, Some(case.before));
            return;
        }
        assumptions.extend(case.other_assumptions(definition, self.options));
        (definition.progress, definition.after) = (Progress::Pending, Some(after.clone()));
        definition.assumptions.clone_from(&assumptions);
        let Place::File { path, line } = definition.place.clone() else { return };
        let splices = definition.site.layout.edit(&case.before, &after);
        definition.splices = splices.clone().unwrap_or_default();
        let verdict = Verdict::assuming(Rewrite::splices(&path, definition.splices.clone()), assumptions);
        let mut usage = Use::new(&path, line, rule!("connection"), definition.describe(id), verdict);
        usage.connections.insert(ConnectionId::Named(id.to_owned()));
        // Two names for one value switch together.
        usage.ties.extend(definition.splices.first().map(|splice| Tie { path, offset: splice.range.start }));
        definition.usage = Some(usage);
        if splices.is_none() {
            definition.give_up();
        }
    }
}

/// One readable definition on its way through the assessment.
struct Case<'a> {
    id: &'a str,
    claim: Claim,
    before: Fields,
    translation: Translation,
    /// The translation with its references filled in, and still with the old port.
    resolved: Fields,
    resolver: Resolver<'a>,
    services: Vec<Service>,
}

impl Case<'_> {
    fn is_unchanged(&self, after: &Fields) -> bool {
        tidied(&self.before) == tidied(after)
    }

    fn assume(&self, topic: &str, question: String) -> Assumption {
        Assumption { id: format!("connection-{topic}:{}", self.id), question }
    }

    fn after(&self, http_port: u16, present: Option<u16>, line: usize) -> (Fields, Vec<Assumption>) {
        let mut after = tidied(&self.translation.fields);
        let is_default = after.port.is_empty() && http_port == ports::HTTP;
        if is_default || present == Some(http_port) {
            return (after, Vec::new());
        }
        let written = std::mem::replace(&mut after.port, http_port.to_string());
        if written.is_empty() || written.parse::<u16>().is_ok() {
            return (after, Vec::new());
        }
        // The variable may be the server's own or a neighbour's, so the definition stops referring to it.
        if let Some(name) = self.resolver.http_port_variable(&after.port, line).filter(|_| written.starts_with('$')) {
            after.port =
                if written.contains(":-") { format!("${{{name}:-{http_port}}}") } else { format!("${{{name}}}") };
        }
        let question =
            format!("Is {} the HTTP port of `{}` wherever {written} is its native port?", after.port, self.id);
        (after, vec![self.assume("port", question)])
    }

    fn other_assumptions(&self, definition: &Definition, options: &Options) -> Vec<Assumption> {
        let (id, mut assumptions) = (self.id, Vec::new());
        for (name, cost) in definition.dropped.iter().filter(|(name, _)| self.translation.costly.contains(name)) {
            let question = format!("Can `{id}` do without `{name}`? Then {cost}.");
            assumptions.push(self.assume(&name.replace('_', "-"), question));
        }
        if let Some(shared) = &definition.site.anchor {
            assumptions.push(self.assume("value", format!("Is `{id}` the only reader of `{shared}`?")));
        }
        if self.claim == Claim::Likeness && !(options.has_unknown_id() && self.before.conn_type == PROVIDER_TYPE) {
            let question = format!("No code here names `{id}`. Does everything that uses it move to the provider?");
            assumptions.push(self.assume("users", question));
        }
        assumptions
    }

    fn target(
        &self,
        place: &Place,
        identity: String,
        http_port: Option<u16>,
        looks_switched: bool,
        workspace: &Workspace,
    ) -> Result<Target, String> {
        let mut target = Target::of(self.id, &self.resolved, http_port, identity);
        target.place = Some(place.clone());
        target.may_be_native = http_port.is_none() && !looks_switched;
        target.route_through(&self.services);
        target.find_certificates(workspace);
        self.resolver.check_complete(&self.resolved).map(|()| target)
    }
}

impl Definition {
    fn describe(&self, id: &str) -> String {
        let describe = |(name, before, after): (&str, String, String)| match name {
            "extra" => "its extras are translated".to_owned(),
            "type" | "port" if !before.is_empty() => format!("{name} {before} becomes {after}"),
            "type" | "port" => format!("{name} becomes {after}"),
            _ => format!("{name} moves out of the extras"),
        };
        let dropped = self.dropped.iter().map(|(name, _)| format!("`{name}` is dropped"));
        let changes: Vec<_> = self.differences().into_iter().map(describe).chain(dropped).collect();
        format!("connection `{id}`: {}", changes.join(", "))
    }

    fn leave_unconfirmed(&mut self, reason: String) {
        self.progress = Progress::Unconfirmed;
        self.notes.push(reason);
    }

    fn leave_to_user(&mut self, id: &str, reason: &str, recipe: &str) {
        self.progress = Progress::Manual;
        self.notes.extend([reason.to_owned(), recipe.to_owned()]);
        let Place::File { path, line } = &self.place else { return };
        let (message, verdict) =
            (format!("connection `{id}`: {reason}"), Verdict::Manual { recipe: recipe.to_owned() });
        let mut usage = Use::new(path, *line, rule!("connection"), message, verdict);
        usage.connections.insert(ConnectionId::Named(id.to_owned()));
        self.usage = Some(usage);
    }

    /// Withdraws the edits of a definition whose new form is known.
    pub(super) fn give_up(&mut self) {
        let ids = self.usage.take().map(|usage| usage.connections).unwrap_or_default();
        let recipe = format!("Change it by hand to {}", self.after.as_ref().map(Fields::summary).unwrap_or_default());
        self.splices.clear();
        super::ownership::named(&ids)
            .for_each(|id| self.leave_to_user(id, "its quoting cannot hold the new value", &recipe));
    }
}
