//! The way to the server: straight there, or through the proxy that clickhouse-connect would choose.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

use super::{Failure, TestTarget, causes};

#[derive(Clone)]
pub(super) struct Route {
    /// The server's host and port, as a URL has them.
    authority: String,
    uses_tls: bool,
    pub proxy: Option<Proxy>,
}

/// It keeps no login: clickhouse-connect sends none, even if the address has one.
#[derive(Clone)]
pub(super) struct Proxy {
    pub host: String,
    pub port: u16,
    /// The variable or the extra that names it.
    pub setting: String,
}

impl Route {
    pub fn to(target: &TestTarget, port: u16) -> Result<Self, Failure> {
        let proxy = proxy_setting(target, port, |name| std::env::var(name).ok());
        let proxy = proxy.map(|(setting, address)| Proxy::parse(setting, &address)).transpose()?;
        Ok(Self { authority: target.authority(port), uses_tls: target.uses_tls(port), proxy })
    }

    /// Whether the proxy reads each request and passes it on. TLS goes through a tunnel instead.
    pub fn is_forwarded(&self) -> bool {
        self.proxy.is_some() && !self.uses_tls
    }

    pub async fn connect(&self) -> Result<TcpStream, String> {
        let Some(proxy) = &self.proxy else {
            let stream = TcpStream::connect(&self.authority).await;
            return stream.map_err(|error| format!("cannot connect to {}: {}", self.authority, error.kind()));
        };
        let address = format!("{}:{}", proxy.host, proxy.port);
        let failed = |cause: String| format!("cannot connect to {} through {proxy}: {cause}", self.authority);
        if self.is_forwarded() {
            return TcpStream::connect(address).await.map_err(|error| failed(error.kind().to_string()));
        }
        let uri = |authority: &str| Uri::try_from(format!("http://{authority}")).map_err(|it| failed(it.to_string()));
        let tunnel = Tunnel::new(uri(&address)?, HttpConnector::new()).call(uri(&self.authority)?);
        tunnel.await.map(TokioIo::into_inner).map_err(|error| failed(causes(&error)))
    }
}

impl Proxy {
    fn parse(setting: String, address: &str) -> Result<Self, Failure> {
        let address = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let url = url::Url::parse(&address).ok().filter(|url| url.scheme() == "http");
        match url.as_ref().and_then(|url| url.host_str().zip(url.port_or_known_default())) {
            Some((host, port)) => Ok(Self { host: host.to_owned(), port, setting }),
            None => Err(Failure::new(
                format!(
                    "not tested: {setting} is not an http:// address, the only kind of proxy that the test can use"
                ),
                "Correct it, or list the host in NO_PROXY if the workers connect directly.",
            )),
        }
    }

    pub fn advice(&self) -> String {
        format!(
            "The provider obeys {}, which the plugin did not, and sends the proxy no login. Let the proxy pass \
             this host, or list the host in NO_PROXY here and on the workers.",
            self.setting
        )
    }
}

impl std::fmt::Display for Proxy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the proxy {}:{} of {}", self.host, self.port, self.setting)
    }
}

/// The name and value of the setting that clickhouse-connect takes its proxy from.
fn proxy_setting(
    target: &TestTarget,
    port: u16,
    environment: impl Fn(&str) -> Option<String>,
) -> Option<(String, String)> {
    let variable = |name: &str| {
        let is_set = |name: String| environment(&name).filter(|value| !value.is_empty()).map(|value| (name, value));
        is_set(name.to_owned()).or_else(|| is_set(name.to_uppercase()))
    };
    let is_exempt = variable("no_proxy").is_some_and(|(_, list)| is_listed(&list, target.bare_host(), port));
    let setting = |name: &str, extra: &str| match extra {
        "" => variable(name).filter(|_| !is_exempt),
        address => Some((format!("client_kwargs.{name}"), address.to_owned())),
    };
    let plain = || setting("http_proxy", target.http_proxy.expose());
    // A detour leads to a container on this machine, where no proxy could follow.
    if target.detour.is_some() {
        return None;
    }
    if !target.uses_tls(port) {
        return plain();
    }
    // Without TLS options of its own, the client falls back on the pool for plain HTTP, and so on its proxy.
    let options = [&target.ca_cert, &target.client_cert, &target.server_host_name];
    let has_own_pool = !target.verify || options.iter().any(|option| !option.is_empty());
    setting("https_proxy", target.https_proxy.expose()).or_else(|| plain().filter(|_| !has_own_pool))
}

/// The variable, of those that `environment` has, that would send the provider's queries through a proxy.
pub(in crate::connections) fn proxy_variable(
    target: &TestTarget,
    environment: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    proxy_setting(target, target.port, environment)
        .map(|(name, _)| name)
        .filter(|name| !name.starts_with("client_kwargs"))
}

/// clickhouse-connect knows names, domains and `name:port`, and no address ranges.
fn is_listed(no_proxy: &str, host: &str, port: u16) -> bool {
    let host = host.to_lowercase();
    let mut names = no_proxy.split(',').map(|name| name.trim().trim_start_matches('.').to_lowercase());
    no_proxy == "*"
        || names.any(|name| name == host || name == format!("{host}:{port}") || host.ends_with(&format!(".{name}")))
}

impl Service<Uri> for Route {
    type Response = Link;
    type Error = String;
    type Future = Pin<Box<dyn Future<Output = Result<Link, String>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), String>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let route = self.clone();
        Box::pin(async move { Ok(Link { stream: TokioIo::new(route.connect().await?), route }) })
    }
}

/// A stream that tells hyper whether its requests must name the server, as those to a proxy do.
pub(super) struct Link {
    stream: TokioIo<TcpStream>,
    route: Route,
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.route.is_forwarded())
    }
}

impl Read for Link {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: ReadBufCursor) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl Write for Link {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(target: &TestTarget, port: u16, variables: &[(&str, &str)]) -> Option<String> {
        let environment = |name: &str| Some(variables.iter().find(|(set, _)| *set == name)?.1.to_owned());
        proxy_setting(target, port, environment).map(|(setting, _)| setting)
    }

    #[test]
    fn the_proxy_is_the_one_that_the_provider_takes() {
        let mut target = TestTarget::new("wh", "CH.example.com");
        let all = [("HTTP_PROXY", "a"), ("http_proxy", "b"), ("HTTPS_PROXY", "c"), ("https_proxy", "")];
        assert_eq!(chosen(&target, 8123, &all).unwrap(), "http_proxy");
        assert_eq!(chosen(&target, 8443, &all).unwrap(), "HTTPS_PROXY");
        assert_eq!(chosen(&target, 8443, &all[..1]).unwrap(), "HTTP_PROXY");
        for (list, is_direct) in [
            ("*", true),
            ("a, .example.com", true),
            ("ch.example.com:8123", true),
            ("ch.example.com:9000,ample.com,*", false),
        ] {
            assert_eq!(chosen(&target, 8123, &[all[0], ("NO_PROXY", list)]).is_none(), is_direct, "{list}");
        }
        target.verify = false;
        assert_eq!(chosen(&target, 8443, &all[..1]), None);
    }
}
