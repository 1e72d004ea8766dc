//! The stages up to HTTP. They send no credentials, so a server that is not ClickHouse never sees any.

use std::io;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::route::Route;
use super::verifier::EXPIRY_WARNING_DAYS;
use super::{Failure, RunningTest, Stage, tls};
use crate::connections::ports;

const MAX_REPLY_BYTES: usize = 8192;

/// What answers on a port.
enum Listener {
    ClickHouse,
    /// With the HTTP port that it names.
    Native(Option<u16>),
    /// A proxy that wants a login, or that cannot reach what is behind it; with its status.
    Proxy(u16),
    WebServer(u16),
    Other,
}

impl RunningTest<'_> {
    pub(super) async fn reach_http(&mut self) -> Result<(), Failure> {
        let (native, first) = (self.report.port, self.at_port().await);
        let Some(port) = self.report.named_port.filter(|_| self.target.may_be_native) else {
            return first.map(|()| self.pass("ClickHouse answers"));
        };
        self.report.port = port;
        self.at_port().await?;
        self.pass(format!("ClickHouse answers on {port}, which it named when asked on its native port {native}"));
        Ok(())
    }

    async fn at_port(&mut self) -> Result<(), Failure> {
        let port = self.report.port;
        self.stage = Stage::Dns;
        let route = Route::to(self.target, port)?;
        self.resolve(&route).await?;

        self.stage = Stage::Tcp;
        let direct = "Check that ClickHouse's HTTP port is on, published and allowed through the firewall.";
        let fix = route.proxy.as_ref().map_or(direct.to_owned(), |proxy| proxy.advice());
        let stream = route.connect().await.map_err(|cause| Failure::new(cause, fix))?;
        self.pass(route.proxy.as_ref().map_or(format!("port {port} is open"), |proxy| format!("through {proxy}")));

        self.stage = Stage::Tls;
        let listener = if self.target.uses_tls(port) {
            self.over_tls(stream, &route).await?
        } else {
            self.pass("not used");
            self.stage = Stage::Http;
            self.in_the_clear(stream, &route).await?
        };
        self.judge(listener, &route)
    }

    /// Behind a proxy, the server's name is for the proxy to look up.
    async fn resolve(&mut self, route: &Route) -> Result<(), Failure> {
        let (host, name, fix) = match &route.proxy {
            Some(proxy) => (proxy.host.trim_matches(['[', ']']), proxy.to_string(), "Correct that setting."),
            None => (
                self.target.bare_host(),
                format!("the host name {}", self.target.bare_host()),
                "Check the name. If only the workers can resolve it, test with --host and a name that works here.",
            ),
        };
        if tokio::net::lookup_host((host, 0)).await.is_err() {
            return Err(Failure::new(format!("{name} does not resolve"), fix));
        }
        self.pass(self.target.detour.clone().unwrap_or_else(|| format!("{host} resolves")));
        Ok(())
    }

    async fn over_tls(&mut self, stream: TcpStream, route: &Route) -> Result<Listener, Failure> {
        let (config, verifier) = tls::config_for(self.target)?;
        // Under TLS 1.3 a refused client certificate shows only at the first read.
        let listener = match async { self.ask(self.handshake(config, stream).await?, route).await }.await {
            Ok(listener) => listener,
            Err(error) => return Err(self.tls_failure(&error, route).await),
        };
        self.pass(if !self.target.verify {
            "encrypted, but `verify` is off, so the certificate was not checked".to_owned()
        } else if verifier.expires_soon() {
            format!("the certificate expires within {EXPIRY_WARNING_DAYS} days")
        } else {
            format!("the certificate is valid for {}", self.target.tls_name())
        });
        self.stage = Stage::Http;
        Ok(listener)
    }

    /// Where no certificate is to blame, asking again without TLS tells what the port speaks.
    async fn tls_failure(&self, error: &io::Error, route: &Route) -> Failure {
        if let Some(failure) = tls::diagnose(error, self.target) {
            return failure;
        }
        let port = self.report.port;
        match async { self.ask(route.connect().await.ok()?, route).await.ok() }.await {
            Some(Listener::Native(_)) => native_port(port, None),
            Some(Listener::Other) | None => Failure::new(
                format!("the TLS handshake failed: {error}"),
                "Check that this is ClickHouse's HTTPS port.",
            ),
            Some(_) => Failure::new(
                format!("the connection uses TLS, but port {port} speaks plain HTTP"),
                format!("Use the HTTPS port, usually {}, or set `secure` to false.", ports::HTTPS),
            ),
        }
    }

    async fn in_the_clear(&self, stream: TcpStream, route: &Route) -> Result<Listener, Failure> {
        let listener = self.ask(stream, route).await.unwrap_or(Listener::Other);
        if matches!(listener, Listener::Other | Listener::WebServer(400)) && route.proxy.is_none() {
            let handshake = async { self.handshake(tls::trusting_config(), route.connect().await.ok()?).await.ok() };
            if handshake.await.is_some() {
                let cause = format!("port {} speaks TLS, but the connection is plain HTTP", self.report.port);
                return Err(Failure::new(cause, "Set `secure` to true in the connection's extra."));
            }
        }
        Ok(listener)
    }

    fn judge(&mut self, listener: Listener, route: &Route) -> Result<(), Failure> {
        let port = self.report.port;
        let fix = format!("Use ClickHouse's HTTP port, usually {} or {} with TLS.", ports::HTTP, ports::HTTPS);
        Err(match (listener, route.proxy.as_ref().filter(|_| route.is_forwarded())) {
            (Listener::ClickHouse | Listener::Proxy(401), _) => return Ok(()),
            (Listener::Native(named), _) => {
                self.report.named_port = named.filter(|named| *named != port);
                native_port(port, named)
            }
            (Listener::Proxy(status) | Listener::WebServer(status), Some(proxy)) => {
                Failure::new(format!("{proxy} answers with HTTP {status}, and ClickHouse does not"), proxy.advice())
            }
            (Listener::Proxy(status), None) => Failure::new(
                format!("a proxy answers with HTTP {status}, and ClickHouse does not"),
                "Check that the proxy reaches ClickHouse's HTTP port.",
            ),
            (Listener::WebServer(status), None) => {
                Failure::new(format!("port {port} is a web server that is not ClickHouse (HTTP {status})"), fix)
            }
            (Listener::Other, Some(proxy)) => Failure::new(format!("no HTTP comes through {proxy}"), proxy.advice()),
            (Listener::Other, None) => Failure::new(format!("port {port} does not speak HTTP"), fix),
        })
    }

    async fn handshake(&self, config: ClientConfig, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let name = ServerName::try_from(self.target.tls_name().to_owned()).map_err(io::Error::other)?;
        TlsConnector::from(std::sync::Arc::new(config)).connect(name, stream).await
    }

    /// An anonymous query: ClickHouse answers or refuses it in its own words, and so shows itself either way.
    async fn ask(&self, mut stream: impl AsyncRead + AsyncWrite + Unpin, route: &Route) -> io::Result<Listener> {
        let path = percent_encoding::utf8_percent_encode(&self.target.proxy_path, percent_encoding::CONTROLS);
        let host = self.target.authority(self.report.port);
        let origin = if route.is_forwarded() { format!("http://{host}") } else { String::new() };
        let request =
            format!("GET {origin}/{path}?query=SELECT+1 HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        let mut reply = Vec::with_capacity(MAX_REPLY_BYTES);
        while reply.len() < MAX_REPLY_BYTES && b"HTTP/".starts_with(&reply[..reply.len().min(5)]) {
            match stream.read_buf(&mut reply).await {
                Ok(0) => break,
                Ok(_) if matches!(listener(&reply), Listener::ClickHouse) => break,
                Ok(_) => {}
                Err(error) if reply.is_empty() => return Err(error),
                Err(_) => break,
            }
        }
        Ok(listener(&reply))
    }
}

fn native_port(port: u16, named: Option<u16>) -> Failure {
    let other = named.map_or(format!("the HTTP port, usually {} or {} with TLS", ports::HTTP, ports::HTTPS), |named| {
        format!("port {named}, which the server names for HTTP")
    });
    Failure::new(
        format!("port {port} is ClickHouse's native port, which the provider cannot use"),
        format!("Use {other}."),
    )
}

fn listener(reply: &[u8]) -> Listener {
    let reply = String::from_utf8_lossy(reply);
    let number_after = |mark: &str| reply.split_once(mark)?.1.split_whitespace().next()?.parse().ok();
    let Some(status) = number_after(" ").filter(|_| reply.starts_with("HTTP/")) else { return Listener::Other };
    let says_one = status == 200 && reply.ends_with("\r\n\r\n1\n");
    match status {
        _ if reply.contains("is for clickhouse-client program") => Listener::Native(number_after("You must use port ")),
        _ if reply.to_ascii_lowercase().contains("\nx-clickhouse-") || reply.contains("DB::Exception") || says_one => {
            Listener::ClickHouse
        }
        401 | 502..=504 => Listener::Proxy(status),
        _ => Listener::WebServer(status),
    }
}
