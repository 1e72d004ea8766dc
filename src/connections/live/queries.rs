//! The stages from the login on, which are queries.

use base64::Engine;
use clickhouse::Client;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::rt::TokioExecutor;
use rustls::pki_types::ServerName;

use super::route::Route;
use super::{Failure, RunningTest, Stage, TestTarget, causes, tls};

/// The largest answer that is read.
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// Names that ClickHouse's HTTP interface takes for itself. `query` among them would run as SQL, so none is sent.
const REFUSED_BY_CLIENT: [&str; 5] = ["query", "user", "password", "default_format", "stacktrace"];
const FOR_TRANSPORT: [&str; 7] =
    ["database", "compress", "decompress", "session_id", "session_check", "query_id", "client_protocol_version"];

impl RunningTest<'_> {
    pub(super) async fn query_stages(&mut self) -> Result<(), Failure> {
        let target = self.target;
        self.stage = Stage::Login;
        let client = client(target, self.report.port)?;
        let version = fetch(&client, target, "SELECT version()").await.map_err(|error| login_failure(target, error))?;
        let version = version.trim();
        if !version.starts_with(|first: char| first.is_ascii_digit()) || version.len() > 40 {
            return Err(Failure::new("the server is not ClickHouse: it gave no version", "Check the host and port."));
        }
        self.pass(format!("logged in as {}", target.login));

        self.stage = Stage::Database;
        let own = fetch(&client, target, "SELECT currentDatabase()").await.unwrap_or_default().trim().to_owned();
        let database = if target.database.is_empty() { own.clone() } else { target.database.clone() };
        // It may be written into a definition, where other signs have a meaning.
        let is_word =
            |name: &String| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        self.report.default_database = Some(own).filter(is_word);
        let client = client.with_database(&database);
        fetch(&client, target, "SELECT 1").await.map_err(|error| match code(&error) {
            Some(81) => Failure::new(
                format!("unknown database: {database} does not exist"),
                "Correct the connection's schema, or create the database.",
            ),
            _ => Failure::new(error, format!("Grant {} access to {database}.", target.login)),
        })?;
        self.pass(match target.database.is_empty() {
            true => format!("{database} is the default database of {}", target.login),
            false => format!("{database} exists"),
        });

        self.stage = Stage::Settings;
        for (name, value) in settings(target) {
            let fix =
                "Correct or remove it in session_settings. The plugin ignored an unknown name; the provider fails.";
            if REFUSED_BY_CLIENT.contains(&name) {
                return Err(Failure::new(format!("unknown setting: `{name}` is part of the HTTP request"), fix));
            }
            let with_setting = client.clone().with_setting(name, value);
            fetch(&with_setting, target, "SELECT 1").await.map_err(|error| match code(&error) {
                Some(115) => Failure::new(format!("unknown setting `{name}`"), fix),
                _ if crate::secrets::is_secret_name(name) => {
                    Failure::new(format!("the server refuses the setting `{name}`"), fix)
                }
                _ => Failure::new(format!("the server refuses the setting `{name}`: {error}"), fix),
            })?;
        }
        self.pass(if target.settings.is_empty() {
            "none".to_owned()
        } else {
            format!("{} accepted", target.settings.len())
        });

        self.stage = Stage::Version;
        self.pass(format!("ClickHouse {version}"));
        Ok(())
    }
}

/// The session settings that the provider would send as settings.
pub(super) fn settings(target: &TestTarget) -> impl Iterator<Item = (&str, &str)> {
    let all = target.settings.iter().map(|(name, value)| (name.as_str(), value.expose()));
    all.filter(|(name, _)| !FOR_TRANSPORT.contains(name))
}

fn login_failure(target: &TestTarget, error: String) -> Failure {
    match code(&error) {
        _ if target.logs_in_by_certificate => Failure::new(
            format!("the login of {} by certificate was refused", target.login),
            "With a client certificate the provider sends no password, unless tls_mode is \"strict\" in client_kwargs.",
        ),
        Some(192..=194 | 516) if target.lacks_password && target.password.is_empty() => {
            let fix = format!("Set {} and test again.", super::password_variable(&target.id));
            Failure { lacked_password: true, ..Failure::new("not tested: the password is not known here", fix) }
        }
        Some(192..=194 | 516) => Failure::new(
            format!("authentication failed: wrong password, or no user {}", target.login),
            "Correct the connection's login and password.",
        ),
        _ => Failure::new(error, "Check the login and password, and that the user may connect from this address."),
    }
}

pub(super) fn code(error: &str) -> Option<u32> {
    error.split_once("Code: ")?.1.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()
}

pub(super) fn client(target: &TestTarget, port: u16) -> Result<Client, Failure> {
    let uses_tls = target.uses_tls(port);
    let config = if uses_tls { tls::config_for(target)?.0 } else { tls::trusting_config() };
    let mut connector = HttpsConnectorBuilder::new().with_tls_config(config).https_or_http();
    if let Ok(name) = ServerName::try_from(target.tls_name().to_owned()) {
        connector = connector.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let connector = connector.enable_http1().wrap_connector(Route::to(target, port)?);
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector);
    let scheme = if uses_tls { "https" } else { "http" };
    let client = Client::with_http_client(http)
        .with_url(format!("{scheme}://{}/{}", target.authority(port), target.proxy_path))
        .with_product_info(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    if target.logs_in_by_certificate {
        return Ok(client.with_user(&target.login).with_header("X-ClickHouse-SSL-Certificate-Auth", "on"));
    }
    let credentials = base64::prelude::BASE64_STANDARD.encode(format!("{}:{}", target.login, target.password.expose()));
    Ok(client.with_header("Authorization", format!("Basic {credentials}")))
}

/// The answer as tab-separated text, or the first line of the error with the password masked.
pub(super) async fn fetch(client: &Client, target: &TestTarget, sql: &str) -> Result<String, String> {
    fetch_as("TabSeparatedRaw", client, target, sql).await
}

pub(super) async fn fetch_as(format: &str, client: &Client, target: &TestTarget, sql: &str) -> Result<String, String> {
    let describe = |error: clickhouse::error::Error| {
        target.password.scrub(&causes(&error)).lines().next().unwrap_or_default().chars().take(300).collect::<String>()
    };
    let mut cursor = client.query_raw(sql).fetch_bytes(format).map_err(describe)?;
    let mut answer = Vec::new();
    while let Some(chunk) = cursor.next().await.map_err(describe)? {
        answer.extend(chunk);
        if answer.len() > MAX_ANSWER_BYTES {
            return Err(format!("the answer is over the limit of {} MB", MAX_ANSWER_BYTES >> 20));
        }
    }
    Ok(String::from_utf8_lossy(&answer).into_owned())
}
