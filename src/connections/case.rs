//! The new form of one readable definition, and what it rests on.

use super::compose::Service;
use super::definition::{Definition, DefinitionPlace};
use super::fields::{DEFAULT_DATABASE, Fields, PROVIDER_TYPE};
use super::layout::FieldLayout;
use super::layout::RecordReader;
use super::live::{TestTarget, proxy_variable};
use super::ownership::{Claim, share_a_variable};
use super::translate::{Translation, is_false_as_text, tidied};
use super::variables::Resolver;
use super::{ConnectionOptions, ports};
use crate::formats::shell;
use crate::uses::{Assumption, ConnectionId};
use crate::workspace::Workspace;

/// One readable definition on its way through the assessment.
pub(super) struct Case<'a> {
    pub id: &'a str,
    pub claim: Claim,
    pub before: Fields,
    pub translation: Translation,
    /// The translation with its references filled in, and still with the old port.
    pub resolved: Fields,
    pub resolver: Resolver<'a>,
    pub services: Vec<Service>,
}

impl Case<'_> {
    pub fn is_unchanged(&self, after: &Fields) -> bool {
        tidied(&self.before) == tidied(after)
    }

    fn assume(&self, topic: &str, question: String) -> Assumption {
        Assumption { id: format!("connection-{topic}:{}", self.id), question }
    }

    pub fn after(&self, http_port: u16, present: Option<u16>, line: usize) -> (Fields, Vec<Assumption>) {
        let mut after = tidied(&self.translation.fields);
        let is_default = after.port.is_empty() && http_port == ports::HTTP;
        if is_default || present == Some(http_port) {
            return (after, Vec::new());
        }
        let written = std::mem::replace(&mut after.port, http_port.to_string());
        // TLS on the plain port means that the server's ports are not the usual ones.
        let is_unusual =
            present == Some(ports::NATIVE) && http_port == ports::HTTP && after.flag("secure") == Some(true);
        if !is_unusual && (written.is_empty() || written.parse::<u16>().is_ok()) {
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

    /// Whether code opens it through the plugin, or did until the migration's commits, and so may still be deployed.
    pub fn was_plugins(&self, options: &ConnectionOptions) -> bool {
        self.claim == Claim::Plugin || options.moved_ids.iter().any(|id| self.is_named_by(id))
    }

    fn is_named_by(&self, id: &ConnectionId) -> bool {
        id.name().is_some_and(|id| share_a_variable(id, self.id))
    }

    /// Whether leaving the port out gives each package the right one, so that code can move at any pace.
    pub fn can_serve_both(&self, after: &Fields, options: &ConnectionOptions) -> bool {
        let has_usual_ports = self.before.port.parse() == Ok(ports::NATIVE) && after.port.parse() == Ok(ports::HTTP);
        has_usual_ports
            && self.before.extra.is_empty()
            && self.was_plugins(options)
            && !options.port_readers.iter().any(|id| self.is_named_by(id) || *id == ConnectionId::Unknown)
    }

    /// With no schema the plugin used the login's own database, and the provider uses `default`.
    pub fn name_database(&self, after: &mut Fields, by_server: Option<&str>) -> Option<Assumption> {
        let has_login = !["", "default"].contains(&&*after.login);
        let database = by_server.unwrap_or(DEFAULT_DATABASE);
        if !after.schema.is_empty() || !has_login && database == DEFAULT_DATABASE {
            return None;
        }
        after.schema = database.to_owned();
        let question = format!(
            "Is `default` the default database of the login of `{}`? If it is another, write it as the schema, \
             or run `clickshift connections test --id {}`, which asks the server.",
            self.id,
            shell::quote(self.id)
        );
        by_server.is_none().then(|| self.assume("database", question))
    }

    pub fn other_assumptions(
        &self,
        definition: &Definition,
        http_port: u16,
        options: &ConnectionOptions,
    ) -> Vec<Assumption> {
        let (id, mut assumptions) = (self.id, Vec::new());
        for (name, cost) in definition.dropped.iter().filter(|(name, _)| self.translation.costly.contains(name)) {
            let question = format!("Can `{id}` do without `{name}`? Then {cost}.");
            assumptions.push(self.assume(&name.replace('_', "-"), question));
        }
        if self.may_lose_tls(http_port) {
            let question = format!("May `{id}` go without TLS? Its `secure` was the text false, which turned TLS on.");
            assumptions.push(self.assume("plain", question));
        }
        if self.may_gain_certificate_check(definition, http_port) {
            let question = format!(
                "May the certificate of `{id}` be checked? Its `verify` is a text, which left the check on, \
                 unless Airflow 3 stored it as a real false."
            );
            assumptions.push(self.assume("verify", question));
        }
        let target = TestTarget::of(id, &self.resolved, Some(http_port), String::new());
        if let Some(name) = proxy_variable(&target, |name| Some(self.resolver.written_value(name)?.to_string())) {
            let question = format!(
                "May the queries of `{id}` go through the proxy in `{name}`? The plugin ignored it. \
                 If not, add the host to `NO_PROXY`."
            );
            assumptions.push(self.assume("proxy", question));
        }
        if let (RecordReader::Function(name), true) = (definition.site.layout.reader(), self.before.port.is_empty()) {
            let question =
                format!("Does `{name}` leave the port of `{id}` empty? If it has a default, pass that in this call.");
            assumptions.push(self.assume("port", question));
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

    /// The text `false` turned TLS on. That can have worked on any port but those known to be plain.
    fn may_lose_tls(&self, http_port: u16) -> bool {
        let was_plain_port = matches!(self.resolved.port.parse(), Ok(ports::NATIVE | ports::HTTP));
        self.before.extra.get("secure").is_some_and(is_false_as_text)
            && !was_plain_port
            && !ports::implies_tls(http_port)
    }

    /// Airflow 3 reads the values of a URI's query as JSON on the server, and as text on a worker.
    fn may_gain_certificate_check(&self, definition: &Definition, http_port: u16) -> bool {
        let is_false_as_json = self.before.extra.get("verify").is_some_and(|value| value == "false" || value == "0");
        let uses_tls = self.resolved.flag("secure") == Some(true) || ports::implies_tls(http_port);
        matches!(definition.site.layout, FieldLayout::Uri(_)) && is_false_as_json && uses_tls
    }

    pub fn target(
        &self,
        place: &DefinitionPlace,
        identity: String,
        http_port: Option<u16>,
        looks_switched: bool,
        workspace: &Workspace,
    ) -> Result<TestTarget, String> {
        let mut target = TestTarget::of(self.id, &self.resolved, http_port, identity);
        target.place = Some(place.clone());
        target.may_be_native = http_port.is_none() && !looks_switched;
        target.route_through(&self.services);
        target.find_certificates(workspace);
        self.resolver.check_complete(&self.resolved).map(|()| target)
    }
}
