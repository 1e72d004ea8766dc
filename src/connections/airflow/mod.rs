//! The connections in a running Airflow, through its REST API: `/api/v1` of Airflow 2 and `/api/v2` of Airflow 3.

mod http;
mod push;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

pub use push::{Rollback, Update};

use super::assembly::assemble;
use super::assessment::Located;
use super::fields::{Extra, plain};
use super::layout::FieldLayout;
use super::scanner::{Gathered, gather_neighbours};
use super::sources::{DefinitionSite, Search};
use super::{ConnectionOptions, ConnectionScan, DefinitionPlace, Progress};
use crate::formats::Text;
use crate::secrets::{MASK, Secret};
use crate::workspace::Workspace;

const PAGE_SIZE: usize = 100;
const MAX_CONNECTIONS: usize = 100_000;
/// The fields of a connection that the provider reads. Airflow never returns the password.
const FIELDS: [&str; 7] = ["conn_type", "host", "port", "login", "password", "schema", "extra"];

/// Every method blocks, for at most `http::TIMEOUT` a request.
pub struct AirflowApi {
    /// Without credentials, API prefix or closing slash.
    url: String,
    is_v2: bool,
    authorization: Option<Secret>,
    client: http::Client,
}

pub fn is_url(source: &str) -> bool {
    source.contains("://")
}

impl AirflowApi {
    /// Logs in with `AIRFLOW_TOKEN`, or `AIRFLOW_USERNAME` and `AIRFLOW_PASSWORD`, or what the URL holds.
    pub fn connect(address: &str) -> Result<Self> {
        let url = url::Url::parse(address).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.context("the address of Airflow must be an http:// or https:// URL")?;
        let given = |part: &str, variable: &str| match part {
            "" => std::env::var(variable).ok(),
            part => Some(percent_decode_str(part).decode_utf8_lossy().into_owned()),
        };
        let username = given(url.username(), "AIRFLOW_USERNAME");
        let password = given(url.password().unwrap_or_default(), "AIRFLOW_PASSWORD").unwrap_or_default();
        let path = url.path().trim_end_matches('/').trim_end_matches("/api/v1").trim_end_matches("/api/v2");
        let url = format!("{}{path}", url.origin().ascii_serialization());
        let mut airflow = Self { url, is_v2: true, authorization: None, client: http::Client::new() };
        airflow.authorization = std::env::var("AIRFLOW_TOKEN").ok().map(|token| Secret::new(format!("Bearer {token}")));
        let mut statuses = Vec::new();
        for is_v2 in [true, false] {
            airflow.is_v2 = is_v2;
            let reply = airflow.send("GET", &airflow.api("/version"), None)?;
            if reply.json.get("version").is_some() {
                return airflow.log_in(username, &password).map(|()| airflow);
            }
            statuses.push(reply.status);
        }
        bail!(
            "{} is not Airflow's API, or a proxy before it refuses us (HTTP {} and {})",
            airflow.url,
            statuses[0],
            statuses[1]
        )
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    fn log_in(&mut self, username: Option<String>, password: &str) -> Result<()> {
        let Some(username) = username.filter(|_| self.authorization.is_none()) else { return Ok(()) };
        let header = if self.is_v2 {
            let reply = self.send("POST", "/auth/token", Some(&json!({"username": username, "password": password})))?;
            let token = reply.json.get("access_token").and_then(Value::as_str);
            format!("Bearer {}", token.with_context(|| self.refusal(reply.status))?)
        } else {
            format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{username}:{password}")))
        };
        self.authorization = Some(Secret::new(header));
        Ok(())
    }

    fn refusal(&self, status: u16) -> String {
        let backend = if self.is_v2 { "" } else { "; Airflow 2 also needs basic_auth in [api] auth_backends" };
        format!(
            "{} refused the login (HTTP {status}): set AIRFLOW_USERNAME and AIRFLOW_PASSWORD, or AIRFLOW_TOKEN, \
             for a user who may read and edit connections{backend}",
            self.url
        )
    }

    fn api(&self, path: &str) -> String {
        format!("/api/v{}{path}", if self.is_v2 { 2 } else { 1 })
    }

    fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<http::Reply> {
        let reply = self.client.send(method, &format!("{}{path}", self.url), self.authorization.as_ref(), body);
        reply.with_context(|| format!("cannot reach Airflow at {}", self.url))
    }

    /// An error never quotes the reply, which may echo a secret.
    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Extra> {
        let reply = self.send(method, &self.api(path), body)?;
        match (reply.status, reply.json) {
            (200 | 201, Value::Object(object)) => Ok(object),
            (204, _) => Ok(Extra::new()),
            (status @ (401 | 403), _) => bail!(self.refusal(status)),
            (200, _) => bail!("{} did not answer {method} {path} with JSON", self.url),
            (status, _) => bail!("{} answered {method} {path} with HTTP {status}", self.url),
        }
    }

    fn path_of(id: &str) -> String {
        const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
        format!("/connections/{}", utf8_percent_encode(id, ESCAPED))
    }

    fn get(&self, id: &str) -> Result<Extra> {
        self.call("GET", &Self::path_of(id), None)
    }

    fn has(&self, id: &str) -> Result<bool> {
        Ok(self.send("GET", &self.api(&Self::path_of(id)), None)?.status != 404)
    }

    /// A server may cap its pages below the size that is asked for, so the offset follows what has come.
    fn list(&self) -> Result<Vec<Extra>> {
        let mut all: Vec<Extra> = Vec::new();
        loop {
            let page = self.call("GET", &format!("/connections?limit={PAGE_SIZE}&offset={}", all.len()), None)?;
            let total = page.get("total_entries").and_then(Value::as_u64).context("Airflow's list has no total")?;
            ensure!(total <= MAX_CONNECTIONS as u64, "Airflow has more than {MAX_CONNECTIONS} connections");
            let entries = page.get("connections").and_then(Value::as_array).context("Airflow's list has no entries")?;
            let entries: Vec<_> = entries.iter().filter_map(Value::as_object).cloned().collect();
            let is_stuck = entries.first().is_none_or(|first| all.first() == Some(first));
            all.extend(entries);
            ensure!(!is_stuck || total == 0, "Airflow's list ended before its {total} connections had come");
            if all.len() as u64 >= total {
                return Ok(all);
            }
        }
    }

    /// As `connections::scan`, for the connections in Airflow's database.
    pub fn scan(&self, workspace: &Workspace, options: &ConnectionOptions) -> Result<ConnectionScan> {
        let ids = options.named_ids();
        let assembled = |entries: &[Extra]| {
            let located = entries.iter().map(|entry| self.locate(entry)).collect();
            let gathered = Gathered { located, ..gather_neighbours(workspace, options, &ids) };
            assemble(workspace, options, gathered, Search { ids: &ids, is_export: true })
        };
        let mut scan = assembled(&self.list()?);
        if !self.is_v2 {
            // Airflow 2 leaves the extras out of its lists.
            let ours = scan.connections.iter().filter(|connection| !connection.definitions.is_empty());
            scan = assembled(&ours.map(|connection| self.get(&connection.id)).collect::<Result<Vec<_>>>()?);
        }
        for definition in scan.connections.iter_mut().flat_map(|connection| &mut connection.definitions) {
            let Ok(target) = &mut definition.target else { continue };
            target.lacks_password = !self.is_v2 || target.password.expose() == MASK;
            target.password = Secret::default();
            target.origin.switched_in_airflow =
                Some(matches!(definition.progress, Progress::Switched | Progress::Unconfirmed));
        }
        Ok(scan)
    }

    fn locate(&self, entry: &Extra) -> Located {
        let fields: Extra =
            FIELDS.iter().filter_map(|name| Some(((*name).to_owned(), entry.get(*name)?.clone()))).collect();
        let id = entry.get("connection_id").map(plain).unwrap_or_default();
        let site = DefinitionSite::new(Text::file(id), FieldLayout::of_value(&Text::file(json!(fields).to_string())));
        Located { place: DefinitionPlace::Airflow(self.url.clone()), site, variables: Arc::new([]) }
    }
}
