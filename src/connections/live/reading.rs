//! What a server knows and the source cannot show: types, its time zone, and how queries reach it. It only reads.

use std::time::Duration;

use clickhouse::Client;

use super::{TestTarget, block_on, queries};
use crate::sql::Column;

/// `DESCRIBE` runs the scalar subqueries of a query, and the log may be long.
const LIMITS: [(&str, &str); 3] =
    [("max_execution_time", "5"), ("max_bytes_to_read", "1000000000"), ("max_threads", "1")];
const TIMEOUT: Duration = Duration::from_secs(10);
const NOT_CLICKHOUSE: &str = "the answer is not ClickHouse's";

const TRAFFIC: &str = "SELECT toUInt8(getSetting('log_queries')), countIf(interface = 1), \
    toString(maxIf(event_time, interface = 1), 'UTC'), countIf(interface = 2), countIf(interface = 2 AND exception_code != 0), \
    arrayStringConcat(topKIf(3)(errorCodeToName(exception_code), interface = 2 AND exception_code != 0), ', ') \
    FROM system.query_log WHERE event_date >= toDate(now() - SECONDS) AND event_time > now() - SECONDS \
    AND user = currentUser() AND is_initial_query AND type != 'QueryStart' AND http_user_agent NOT LIKE '%clickshift%'";

/// Each method blocks for at most `TIMEOUT`. An error is one line that holds no secret.
pub struct Server<'a> {
    target: &'a TestTarget,
    port: u16,
    /// A read-only login may not set limits.
    pub takes_limits: bool,
}

/// The queries of one login, as the log of one server has them.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Traffic {
    pub native: u64,
    /// In UTC.
    pub last_native: Option<String>,
    pub http: u64,
    pub failed_over_http: u64,
    /// The names of the commonest errors among those.
    pub errors: String,
}

impl<'a> Server<'a> {
    /// `port` is the one on which a test of `target` passed.
    pub fn new(target: &'a TestTarget, port: u16) -> Self {
        let limited = Self { target, port, takes_limits: true };
        Self { takes_limits: limited.fetch("SELECT 1", None).is_ok(), ..limited }
    }

    /// Each row, with its values as text.
    fn fetch(&self, sql: &str, database: Option<&str>) -> Result<Vec<Vec<String>>, String> {
        let limit = |client: Client, (name, value)| client.with_setting(name, value);
        let read = async {
            let client = queries::client(self.target, self.port).map_err(|failure| failure.cause)?;
            let client = client.with_database(database.unwrap_or(&self.target.database));
            // Settings such as `join_use_nulls` change the types of a result.
            let client = queries::settings(self.target).fold(client, limit);
            let client = LIMITS.into_iter().filter(|_| self.takes_limits).fold(client, limit);
            queries::fetch_as("JSONCompactStringsEachRow", &client, self.target, sql).await
        };
        let answer = block_on(TIMEOUT, read).ok_or_else(|| format!("no answer within {} s", TIMEOUT.as_secs()))??;
        answer.lines().map(|row| serde_json::from_str(row).map_err(|_| NOT_CLICKHOUSE.to_owned())).collect()
    }

    pub fn time_zone(&self) -> Result<String, String> {
        self.fetch("SELECT timezone()", None).map(|rows| rows.concat().concat())
    }

    /// The columns of a table or of a query in brackets. The type of one that is not stored ends in `EPHEMERAL`.
    pub fn describe(&self, subject: &str, database: Option<&str>) -> Result<Vec<Column>, String> {
        let column = |row: Vec<String>| match &row[..] {
            [name, kind, default, ..] if default == "EPHEMERAL" => Ok((name.clone(), format!("{kind} {default}"))),
            [name, kind, ..] => Ok((name.clone(), kind.clone())),
            _ => Err(NOT_CLICKHOUSE.to_owned()),
        };
        self.fetch(&format!("DESCRIBE TABLE {subject}"), database)?.into_iter().map(column).collect()
    }

    pub fn traffic(&self, hours: u32) -> Result<Traffic, String> {
        let login = &self.target.login;
        let answer = self.fetch(&TRAFFIC.replace("SECONDS", &(u64::from(hours) * 3600).to_string()), None);
        let answer = answer.map_err(|error| match queries::code(&error) {
            Some(60) => "this server has no `system.query_log`".to_owned(),
            Some(497) => format!("{login} may not read `system.query_log`"),
            _ => format!("`system.query_log` cannot be read: {error}"),
        })?;
        let fields: Vec<_> = answer.iter().flatten().map(String::as_str).collect();
        let [logs, native, last_native, http, failed, errors] = fields[..] else {
            return Err(NOT_CLICKHOUSE.to_owned());
        };
        let [native, http, failed_over_http] = [native, http, failed].map(|count| count.parse().unwrap_or_default());
        match (logs, native + http) {
            ("0", _) => Err(format!("the queries of {login} are not logged")),
            (_, 0) => Err(format!("the log has no query of {login} in that time")),
            _ => {
                let last_native = (native > 0).then(|| last_native.to_owned());
                Ok(Traffic { native, last_native, http, failed_over_http, errors: errors.to_owned() })
            }
        }
    }
}
