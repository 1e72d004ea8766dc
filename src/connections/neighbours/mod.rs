//! Other tools in the repository that talk to ClickHouse. They are listed and tested, and never rewritten.

mod code;
mod settings;

pub(super) use code::WORDS;
pub use code::sql_operators;
pub(super) use settings::dlt_files;

use super::fields::{Fields, object, plain};
use super::live::TestTarget;
use super::ports;
use super::sources::SourceFormat;
use crate::formats::Text;
use crate::rule;
use crate::secrets::Secret;
use crate::uses::{ConnectionId, Use, Verdict};
use crate::workspace::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    CommonSql,
    GenericTransfer,
    Dlt,
    Amp,
    Adbc,
    Dbt,
    Cosmos,
}

impl Tool {
    pub fn name(self) -> &'static str {
        ["common.sql", "GenericTransfer", "dlt", "Amp", "ADBC", "dbt", "Cosmos"][self as usize]
    }

    /// Whether `clickhouse-driver` has to stay installed for it.
    pub fn needs_driver(self) -> bool {
        matches!(self, Self::Dlt | Self::Dbt | Self::Cosmos)
    }

    /// What the migration means for it.
    pub fn note(self) -> &'static str {
        match self {
            Self::CommonSql => {
                "it uses the provider once the connection has switched; the extras merge into hook_params"
            }
            Self::GenericTransfer => "it uses the provider once the connection has switched",
            Self::Dlt => "it runs SQL on the native port and loads files over HTTP",
            Self::Amp => "it speaks HTTP through clickhouse-connect",
            Self::Adbc => "it speaks HTTP through its own driver; its fetch_all_handler is not common.sql's",
            Self::Dbt => "dbt-clickhouse requires both drivers, whichever it uses",
            Self::Cosmos => "its profile mapping takes only a `generic` connection, and uses that port natively",
        }
    }
}

#[derive(Clone)]
pub struct Neighbour {
    pub tool: Tool,
    pub path: String,
    pub line: usize,
    pub needs_native_port: bool,
    /// The Airflow connection that it opens, if any.
    pub connection: Option<String>,
    /// Its own HTTP endpoint, where it has one, or why that cannot be tested.
    pub target: Option<Result<TestTarget, String>>,
    /// The endpoint as written, with references still in it.
    pub(super) endpoint: Option<Fields>,
}

impl Neighbour {
    fn new(tool: Tool, path: &str, line: usize) -> Self {
        let needs_native_port = matches!(tool, Tool::Dlt | Tool::Cosmos);
        Self { tool, path: path.to_owned(), line, needs_native_port, connection: None, target: None, endpoint: None }
    }

    /// What has to stay for it, in words.
    pub fn needs(&self) -> &'static str {
        match (self.tool.needs_driver(), self.needs_native_port) {
            (true, true) => "still needs clickhouse-driver and the native port",
            (true, false) => "still needs clickhouse-driver",
            (false, _) => "needs neither clickhouse-driver nor the native port",
        }
    }

    /// The use that keeps its connection from switching, as code on the plugin does.
    pub(super) fn native_use(&self) -> Option<Use> {
        let id = self.connection.as_ref().filter(|_| self.needs_native_port)?;
        let message = format!("{} opens connection `{id}`, and {}", self.tool.name(), self.tool.note());
        let (tool, copy) = (self.tool.name(), crate::uses::native_copy(id));
        let recipe =
            format!("Give {tool} a copy of `{id}` under another id, such as `{copy}`, or apply with `--split twin`.");
        let mut usage =
            Use::new(&self.path, self.line, rule!("connection-neighbour"), message, Verdict::Manual { recipe });
        usage.connections.insert(ConnectionId::Named(id.clone()));
        Some(usage)
    }

    /// An Airflow connection of type `adbc` that leads to ClickHouse.
    pub(super) fn of_adbc_connection(id: &str, fields: &Fields, path: &str, line: usize) -> Option<Self> {
        let everything = format!("{id} {}", fields.summary()).to_ascii_lowercase();
        if fields.conn_type != "adbc" || !everything.contains("clickhouse") {
            return None;
        }
        let arguments = fields.extra.get("db_kwargs").and_then(object).unwrap_or_default();
        let argument = |name: &str, field: &str| arguments.get(name).map_or_else(|| field.to_owned(), plain);
        let mut endpoint = Endpoint {
            host: argument("uri", &fields.host),
            port: fields.port.clone(),
            secure: String::new(),
            login: argument("username", &fields.login),
            password: argument("password", fields.password.expose()),
            database: fields.schema.clone(),
        };
        if let Some(url) = url::Url::parse(&endpoint.host).ok().filter(|url| url.scheme().starts_with("http")) {
            endpoint.host = url.host_str()?.to_owned();
            endpoint.port = url.port_or_known_default()?.to_string();
            endpoint.secure = (url.scheme() == "https").to_string();
        }
        Some(Self { connection: Some(id.to_owned()), ..endpoint.of(Tool::Adbc, path, line) })
    }
}

/// A neighbour's HTTP endpoint. Empty texts take the defaults of clickhouse-connect.
struct Endpoint {
    host: String,
    port: String,
    secure: String,
    login: String,
    password: String,
    database: String,
}

impl Endpoint {
    fn of(self, tool: Tool, path: &str, line: usize) -> Neighbour {
        let Self { host, port, secure, login, password, database: schema } = self;
        let mut fields = Fields { host, port, login, password: Secret::new(password), schema, ..Fields::default() };
        fields.extra.insert("secure".to_owned(), secure.into());
        if fields.port.is_empty() {
            fields.port = if fields.flag("secure") == Some(true) { ports::HTTPS } else { ports::HTTP }.to_string();
        }
        Neighbour { endpoint: Some(fields), ..Neighbour::new(tool, path, line) }
    }
}

/// A byte search that spares most files their parse.
pub(super) fn may_match(path: &str, format: SourceFormat, has: impl Fn(&str) -> bool) -> bool {
    match format {
        SourceFormat::Python => {
            let is_about_clickhouse = || has("clickhouse") || has("Clickhouse") || has("ClickHouse");
            has(Word::CosmosFunction.spelling())
                || (code::WORDS.map(Word::spelling).into_iter().any(&has) && is_about_clickhouse())
        }
        _ => has(settings::DLT_PREFIX) || (settings::is_dbt_profiles(path) && has("clickhouse")),
    }
}

pub(super) fn find(path: &str, format: SourceFormat, text: &Text, variables: &[(Text, Text)]) -> Vec<Neighbour> {
    match format {
        SourceFormat::Python => code::find(path, text),
        SourceFormat::Yaml if settings::is_dbt_profiles(path) => settings::dbt(path, text),
        _ => settings::dlt_variables(path, variables).into_iter().collect(),
    }
}
