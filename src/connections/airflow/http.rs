//! One JSON request at a time. Redirects are not followed, so credentials go only where the user sent them.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http_body_util::{BodyExt, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use crate::connections::live::{block_on, causes, client_config};
use crate::secrets::Secret;

pub(super) const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 16 << 20;

pub(super) struct Client(HttpsConnector<HttpConnector>);

pub(super) struct Reply {
    pub status: u16,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Client {
    pub fn new() -> Self {
        Self(HttpsConnectorBuilder::new().with_tls_config(client_config()).https_or_http().enable_http1().build())
    }

    pub fn send(&self, method: &str, url: &str, authorization: Option<&Secret>, body: Option<&Value>) -> Result<Reply> {
        let mut request = hyper::Request::builder().method(method).uri(url).header("Accept", "application/json");
        if let Some(authorization) = authorization {
            request = request.header("Authorization", authorization.expose());
        }
        if body.is_some() {
            request = request.header("Content-Type", "application/json");
        }
        let request = request.body(body.map(Value::to_string).unwrap_or_default())?;
        let exchange = async {
            let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(self.0.clone());
            let response = client.request(request).await.map_err(|error| anyhow!(causes(&error)))?;
            let status = response.status().as_u16();
            let body =
                Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await.map_err(|error| anyhow!(error))?;
            Ok(Reply { status, json: serde_json::from_slice(&body.to_bytes()).unwrap_or_default() })
        };
        block_on(TIMEOUT, exchange).with_context(|| format!("no answer within {} s", TIMEOUT.as_secs()))?
    }
}
