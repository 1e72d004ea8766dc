//! Finds the HTTP port that goes with a connection's port. One that is not a default is never guessed.

use super::compose::Service;
use super::fields::Fields;

pub(super) const HTTP: u16 = 8123;
pub(super) const HTTPS: u16 = 8443;
pub(super) const NATIVE: u16 = 9000;
pub(super) const NATIVE_TLS: u16 = 9440;
pub(super) const WEB: [u16; 2] = [80, 443];

/// clickhouse-connect speaks TLS on these ports whatever `secure` says.
pub(super) fn implies_tls(port: u16) -> bool {
    port == HTTPS || port == 443
}

pub(super) fn is_native(port: &str) -> bool {
    matches!(port.parse(), Ok(NATIVE | NATIVE_TLS))
}

fn counterpart(port: u16) -> Option<u16> {
    match port {
        NATIVE | HTTP => Some(HTTP),
        NATIVE_TLS | HTTPS => Some(HTTPS),
        _ => WEB.contains(&port).then_some(port),
    }
}

/// The port that the driver connects to, if it can be told. `fields` has its references filled in.
pub(super) fn present(fields: &Fields) -> Option<u16> {
    match &*fields.port {
        "" if fields.flag("secure") == Some(true) => Some(NATIVE_TLS),
        "" => Some(NATIVE),
        port => port.parse().ok(),
    }
}

/// The HTTP port that stands beside `port` on `host`, by the compose files or else by ClickHouse's defaults.
pub(super) fn http_port(host: &str, port: u16, services: &[Service]) -> Option<u16> {
    let is_this_machine = ["", "localhost", "127.0.0.1", "[::1]", "host.docker.internal", "172.17.0.1"].contains(&host);
    let mapped = |service: &Service| service.published(counterpart(service.inner(port)?)?);
    services.iter().filter(|_| is_this_machine).find_map(mapped).or(counterpart(port))
}
