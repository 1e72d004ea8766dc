//! TLS as clickhouse-connect sets it up, and the causes of its failures.

use std::io;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{AlertDescription, CertificateError, ClientConfig, Error};

use super::verifier::{DAY, Verifier, provider};
use super::{Failure, TestTarget};

/// Trusts the system's authorities, which `SSL_CERT_FILE` can replace.
pub(in crate::connections) fn client_config() -> ClientConfig {
    builder(Verifier::new(rustls_native_certs::load_native_certs().certs, true)).with_no_client_auth()
}

fn builder(verifier: Arc<Verifier>) -> rustls::ConfigBuilder<ClientConfig, rustls::client::WantsClientCert> {
    let versions = ClientConfig::builder_with_provider(provider().into());
    let versions = versions.with_safe_default_protocol_versions().expect("ring has the default versions");
    versions.dangerous().with_custom_certificate_verifier(verifier)
}

/// Checks nothing: for finding out whether a port speaks TLS at all.
pub(super) fn trusting_config() -> ClientConfig {
    builder(Verifier::new(Vec::new(), false)).with_no_client_auth()
}

pub(super) fn config_for(target: &TestTarget) -> Result<(ClientConfig, Arc<Verifier>), Failure> {
    let unreadable = |name: &str, path: &str, error: &dyn std::fmt::Display| {
        let fix = "It is a path on the workers: put a copy in the repository or at that path, and test again.";
        Failure::new(format!("{name} {path} cannot be read here: {error}"), fix)
    };
    let certificates = |name: &str, path: &str| {
        let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let read = read.map_err(|error| unreadable(name, path, &error))?;
        if read.is_empty() { Err(unreadable(name, path, &"it holds no PEM certificate")) } else { Ok(read) }
    };
    let trusted = match &*target.ca_cert {
        _ if !target.verify => Vec::new(),
        "" => rustls_native_certs::load_native_certs().certs,
        path => certificates("the CA file", path)?,
    };
    let verifier = Verifier::new(trusted, target.verify);
    if target.client_cert.is_empty() {
        return Ok((builder(verifier.clone()).with_no_client_auth(), verifier));
    }
    let chain = certificates("the client certificate", &target.client_cert)?;
    let key_path = if target.client_cert_key.is_empty() { &target.client_cert } else { &target.client_cert_key };
    let key = PrivateKeyDer::from_pem_file(key_path)
        .map_err(|_| unreadable("the client key", key_path, &"it is missing, encrypted or not PEM"))?;
    let config = builder(verifier.clone()).with_client_auth_cert(chain, key).map_err(|error| {
        Failure::new(format!("the client certificate cannot be used: {error}"), "Give the key that belongs to it.")
    })?;
    Ok((config, verifier))
}

/// The failure that `error` stands for, if it is about a certificate.
pub(super) fn diagnose(error: &io::Error, target: &TestTarget) -> Option<Failure> {
    use AlertDescription::{
        BadCertificate, CertificateRequired, CertificateUnknown, DecryptError, HandshakeFailure, UnknownCA,
    };
    let client_fix = "Set client_cert and client_cert_key under client_kwargs to a certificate that the server trusts.";
    Some(match error.get_ref()?.downcast_ref()? {
        Error::InvalidCertificate(CertificateError::ExpiredContext { time, not_after }) => {
            let days = time.as_secs().saturating_sub(not_after.as_secs()) / DAY;
            Failure::new(format!("the server's certificate expired {days} days ago"), "Renew the certificate.")
        }
        Error::InvalidCertificate(CertificateError::NotValidYetContext { .. }) => {
            Failure::new("the server's certificate is not valid yet", "Check this machine's clock.")
        }
        Error::InvalidCertificate(cause @ CertificateError::NotValidForNameContext { .. }) => Failure::new(
            format!("the server's certificate is for another name: {cause}"),
            "Use a host name that it lists, or set server_host_name under client_kwargs.",
        ),
        Error::InvalidCertificate(CertificateError::UnsupportedSignatureAlgorithmContext { .. }) => {
            Failure::new("the server's certificate has an outdated signature", "Issue it again with SHA-256 or better.")
        }
        Error::InvalidCertificate(cause) => Failure::new(
            format!("the server's certificate is not signed by a trusted CA ({cause})"),
            "Set ca_cert under client_kwargs to the CA that signed it.",
        ),
        Error::AlertReceived(AlertDescription::UnrecognisedName) => Failure::new(
            format!("the server has no certificate for the name {}", target.tls_name()),
            "Set server_host_name under client_kwargs to the name that it serves.",
        ),
        Error::AlertReceived(CertificateRequired | HandshakeFailure | BadCertificate)
            if target.client_cert.is_empty() =>
        {
            Failure::new("the server asks for a client certificate", client_fix)
        }
        Error::AlertReceived(
            BadCertificate | UnknownCA | CertificateUnknown | DecryptError | AlertDescription::CertificateExpired,
        ) => Failure::new("the server refused the client certificate", client_fix),
        _ => return None,
    })
}
