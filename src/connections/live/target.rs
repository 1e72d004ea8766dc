//! What a live test connects to, read from a connection as the provider reads it.

use std::path::Path;

use serde_json::Value;

use crate::connections::compose::Service;
use crate::connections::fields::{Extra, Fields, object, plain};
use crate::connections::{DefinitionPlace, ports};
use crate::secrets::Secret;
use crate::workspace::{Workspace, file_name};

/// The public fields may be corrected by the user before a test.
#[derive(Clone, Debug)]
pub struct TestTarget {
    pub id: String,
    /// `None` for one that the user has entered.
    pub place: Option<DefinitionPlace>,
    pub host: String,
    pub port: u16,
    pub secure: bool,
    pub verify: bool,
    pub login: String,
    pub password: Secret,
    /// Airflow does not give a password out, so the user has to.
    pub lacks_password: bool,
    /// Empty for the default database of the login.
    pub database: String,
    /// Paths; empty for none.
    pub ca_cert: String,
    pub client_cert: String,
    pub client_cert_key: String,
    pub server_host_name: String,
    /// Why `host` is not the one in the definition.
    pub detour: Option<String>,
    pub(super) proxy_path: String,
    /// Their addresses may hold a login.
    pub(super) http_proxy: Secret,
    pub(super) https_proxy: Secret,
    pub(super) logs_in_by_certificate: bool,
    pub(super) settings: Vec<(String, Secret)>,
    /// The port may still be the native one: the test then goes on at the port that the server names.
    pub(in crate::connections) may_be_native: bool,
    pub(in crate::connections) origin: Origin,
}

/// What ties a result to the definition that was tested.
#[derive(Clone, Debug, Default)]
pub(in crate::connections) struct Origin {
    pub identity: String,
    pub host: String,
    pub login: String,
    pub present_port: Option<u16>,
    pub http_port: Option<u16>,
    pub switched_in_airflow: Option<bool>,
}

impl TestTarget {
    /// The provider's defaults on `host`, for a form to fill in.
    pub fn new(id: &str, host: &str) -> Self {
        let fields = Fields { host: host.to_owned(), ..Fields::default() };
        Self { origin: Origin::default(), ..Self::of(id, &fields, Some(ports::HTTP), String::new()) }
    }

    /// `fields` is translated and has its references filled in.
    pub(in crate::connections) fn of(id: &str, fields: &Fields, http_port: Option<u16>, identity: String) -> Self {
        let or = |value: &str, default: &str| if value.is_empty() { default } else { value }.to_owned();
        let nested = |name: &str| fields.extra.get(name).and_then(object).unwrap_or_default();
        let (client, present_port): (Extra, _) = (nested("client_kwargs"), ports::present(fields));
        let argument = |name: &str| client.get(name).map(plain).unwrap_or_default();
        let setting = |(name, value): (String, Value)| {
            (name, Secret::new(value.as_bool().map_or_else(|| plain(&value), |flag| u8::from(flag).to_string())))
        };
        let (host, login) = (or(&fields.host, "localhost"), or(&fields.login, "default"));
        Self {
            id: id.to_owned(),
            place: None,
            port: http_port.or(present_port).unwrap_or(ports::HTTP),
            secure: fields.flag("secure").unwrap_or(false) || argument("interface") == "https",
            verify: fields.flag("verify").unwrap_or(true),
            login: login.clone(),
            password: fields.password.clone(),
            lacks_password: false,
            database: fields.schema.clone(),
            ca_cert: Some(argument("ca_cert")).filter(|path| path != "certifi").unwrap_or_default(),
            client_cert: argument("client_cert"),
            client_cert_key: argument("client_cert_key"),
            server_host_name: argument("server_host_name"),
            detour: None,
            proxy_path: argument("proxy_path").trim_matches('/').to_owned(),
            http_proxy: Secret::new(argument("http_proxy")),
            https_proxy: Secret::new(argument("https_proxy")),
            logs_in_by_certificate: !argument("client_cert").is_empty()
                && ["", "mutual"].contains(&&*argument("tls_mode")),
            settings: nested("session_settings").into_iter().map(setting).collect(),
            may_be_native: false,
            origin: Origin { identity, host: host.clone(), login, present_port, http_port, switched_in_airflow: None },
            host,
        }
    }

    /// All that a result depends on but the port and the secrets. It is the same before and after the switch.
    pub(in crate::connections) fn identity_of(translated: &Fields) -> String {
        let mut fields = crate::connections::translate::tidied(translated);
        (fields.port, fields.password) = Default::default();
        fields.extra.sort_keys();
        fields.extra.values_mut().for_each(Value::sort_all_objects);
        fields.summary()
    }

    /// The name of a compose service resolves only among the containers, so the test uses its published port.
    pub(in crate::connections) fn route_through(&mut self, services: &[Service]) {
        if self.host == "host.docker.internal" {
            self.take_detour(self.port, "is this machine");
        }
        let published = services
            .iter()
            .filter(|service| service.is_called(&self.host))
            .find_map(|service| service.published(self.port));
        if let Some(port) = published {
            self.take_detour(port, "is a compose service");
        }
    }

    fn take_detour(&mut self, port: u16, reason: &str) {
        self.detour = Some(format!("{} {reason}, so the test goes through localhost:{port}", self.host));
        self.secure |= ports::implies_tls(self.port);
        let host = std::mem::replace(&mut self.host, "localhost".to_owned());
        if self.server_host_name.is_empty() {
            self.server_host_name = host;
        }
        self.port = port;
    }

    /// A certificate's path is a worker's. Where it does not exist here, the one file of that name stands in.
    pub(in crate::connections) fn find_certificates(&mut self, workspace: &Workspace) {
        for path in [&mut self.ca_cert, &mut self.client_cert, &mut self.client_cert_key] {
            if path.is_empty() || Path::new(path).is_absolute() && Path::new(path).exists() {
                continue;
            }
            let namesakes: Vec<_> =
                workspace.files().iter().filter(|file| file_name(file) == file_name(path)).collect();
            if let [only] = namesakes[..] {
                *path = workspace.root().join(only).display().to_string();
            }
        }
    }

    pub fn has_settings(&self) -> bool {
        !self.settings.is_empty()
    }

    pub(super) fn uses_tls(&self, port: u16) -> bool {
        self.secure || ports::implies_tls(port)
    }

    /// The host as a socket or a certificate names it.
    pub(super) fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    pub(super) fn tls_name(&self) -> &str {
        if self.server_host_name.is_empty() { self.bare_host() } else { &self.server_host_name }
    }

    pub(super) fn authority(&self, port: u16) -> String {
        let host = self.bare_host();
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

/// The variable that gives the password of this connection, where `lacks_password` holds.
pub fn password_variable(id: &str) -> String {
    format!("CLICKHOUSE_PASSWORD_{}", id.to_ascii_uppercase().replace(|next: char| !next.is_ascii_alphanumeric(), "_"))
}
