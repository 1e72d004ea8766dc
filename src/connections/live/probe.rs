//! The stages up to HTTP. They send no credentials, so a server that is not ClickHouse never sees any.

use std::io;
use std::net::SocketAddr;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::{Failure, Run, Stage, tls};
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

impl Run<'_> {
    pub(super) async fn reach_http(&mut self) -> Result<(), Failure> {
        let host = self.target.bare_host();
        let found = tokio::net::lookup_host((host, 0)).await.map_err(|_| {
            let fix =
                "Check the name. If only the workers can resolve it, test with --host and a name that works here.";
            Failure::new(format!("the host name {host} does not resolve"), fix)
        })?;
        let addresses: Vec<_> = found.collect();
        self.pass(self.target.detour.clone().unwrap_or_else(|| format!("{host} resolves")));
        let first = self.at_port(&addresses).await;
        let native = self.report.port;
        match self.report.named_port.filter(|_| self.target.may_be_native) {
            Some(port) => {
                self.report.port = port;
                self.at_port(&addresses).await?;
                self.pass(format!(
                    "ClickHouse answers on {port}, which it named when asked on its native port {native}"
                ));
            }
            None => {
                first?;
                self.pass("ClickHouse answers");
            }
        }
        Ok(())
    }

    async fn at_port(&mut self, addresses: &[SocketAddr]) -> Result<(), Failure> {
        let port = self.report.port;
        let addresses: Vec<_> = addresses.iter().map(|address| SocketAddr::new(address.ip(), port)).collect();
        self.stage = Stage::Tcp;
        let stream = TcpStream::connect(&addresses[..]).await.map_err(|error| {
            let fix = "Check that ClickHouse's HTTP port is on, published and allowed through the firewall.";
            Failure::new(format!("cannot connect to {}: {}", self.target.authority(port), error.kind()), fix)
        })?;
        let address = stream.peer_addr().unwrap_or(addresses[0]);
        self.pass(format!("port {port} is open"));
        self.stage = Stage::Tls;
        let listener = if self.target.uses_tls(port) {
            self.over_tls(stream, address).await?
        } else {
            self.pass("not used");
            self.stage = Stage::Http;
            self.in_the_clear(stream, address).await?
        };
        self.judge(listener)
    }

    async fn over_tls(&mut self, stream: TcpStream, address: SocketAddr) -> Result<Listener, Failure> {
        let (config, verifier) = tls::config_for(self.target)?;
        // Under TLS 1.3 a refused client certificate shows only at the first read.
        let error = match async { self.ask(self.handshake(config, stream).await?).await }.await {
            Ok(listener) => {
                self.pass(match () {
                    () if !self.target.verify => {
                        "encrypted, but `verify` is off, so the certificate was not checked".to_owned()
                    }
                    () if verifier.expires_soon() => {
                        format!("the certificate expires within {} days", tls::EXPIRY_WARNING_DAYS)
                    }
                    () => format!("the certificate is valid for {}", self.target.tls_name()),
                });
                self.stage = Stage::Http;
                return Ok(listener);
            }
            Err(error) => error,
        };
        if let Some(failure) = tls::diagnose(&error, self.target) {
            return Err(failure);
        }
        let port = address.port();
        Err(match async { self.ask(TcpStream::connect(address).await?).await }.await {
            Ok(Listener::Native(_)) => native_port(port, None),
            Ok(Listener::Other) | Err(_) => Failure::new(
                format!("the TLS handshake failed: {error}"),
                "Check that this is ClickHouse's HTTPS port.",
            ),
            Ok(_) => Failure::new(
                format!("the connection uses TLS, but port {port} speaks plain HTTP"),
                format!("Use the HTTPS port, usually {}, or set `secure` to false.", ports::HTTPS),
            ),
        })
    }

    async fn in_the_clear(&self, stream: TcpStream, address: SocketAddr) -> Result<Listener, Failure> {
        let listener = self.ask(stream).await.unwrap_or(Listener::Other);
        if matches!(listener, Listener::Other | Listener::WebServer(400)) {
            let handshake = async { self.handshake(tls::trusting_config(), TcpStream::connect(address).await?).await };
            if handshake.await.is_ok() {
                let cause = format!("port {} speaks TLS, but the connection is plain HTTP", address.port());
                return Err(Failure::new(cause, "Set `secure` to true in the connection's extra."));
            }
        }
        Ok(listener)
    }

    fn judge(&mut self, listener: Listener) -> Result<(), Failure> {
        let port = self.report.port;
        let fix = format!("Use ClickHouse's HTTP port, usually {} or {} with TLS.", ports::HTTP, ports::HTTPS);
        Err(match listener {
            Listener::ClickHouse | Listener::Proxy(401) => return Ok(()),
            Listener::Native(named) => {
                self.report.named_port = named.filter(|named| *named != port);
                native_port(port, named)
            }
            Listener::Proxy(status) => Failure::new(
                format!("a proxy answers with HTTP {status}, and ClickHouse does not"),
                "Check that the proxy reaches ClickHouse's HTTP port.",
            ),
            Listener::WebServer(status) => {
                Failure::new(format!("port {port} is a web server that is not ClickHouse (HTTP {status})"), fix)
            }
            Listener::Other => Failure::new(format!("port {port} does not speak HTTP"), fix),
        })
    }

    async fn handshake(&self, config: ClientConfig, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let name = ServerName::try_from(self.target.tls_name().to_owned()).map_err(io::Error::other)?;
        TlsConnector::from(std::sync::Arc::new(config)).connect(name, stream).await
    }

    /// An anonymous query: ClickHouse answers or refuses it in its own words, and so shows itself either way.
    async fn ask(&self, mut stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<Listener> {
        let path = percent_encoding::utf8_percent_encode(&self.target.proxy_path, percent_encoding::CONTROLS);
        let host = self.target.authority(self.report.port);
        let request = format!("GET /{path}?query=SELECT+1 HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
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
