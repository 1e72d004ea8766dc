//! TLS as clickhouse-connect sets it up, and the causes of its failures.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::{Failure, Target};

pub(super) const EXPIRY_WARNING_DAYS: u64 = 30;
const DAY: u64 = 24 * 60 * 60;

/// Trusts the system's authorities, which `SSL_CERT_FILE` can replace.
pub(in crate::connections) fn client_config() -> ClientConfig {
    builder(Verifier::new(rustls_native_certs::load_native_certs().certs, true)).with_no_client_auth()
}

#[expect(deprecated, reason = "ring builds without CMake; it only lacks post-quantum key exchange")]
fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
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

pub(super) fn config_for(target: &Target) -> Result<(ClientConfig, Arc<Verifier>), Failure> {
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
pub(super) fn diagnose(error: &io::Error, target: &Target) -> Option<Failure> {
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

#[derive(Debug)]
pub(super) struct Verifier {
    is_checking: bool,
    trusted: Vec<CertificateDer<'static>>,
    /// `None` when there is no authority to trust.
    chains: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
    expires_soon: AtomicBool,
}

impl Verifier {
    fn new(trusted: Vec<CertificateDer<'static>>, is_checking: bool) -> Arc<Self> {
        let (provider, mut roots) = (provider(), RootCertStore::empty());
        roots.add_parsable_certificates(trusted.iter().cloned());
        let algorithms = provider.signature_verification_algorithms;
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.into()).build().ok();
        Arc::new(Self { is_checking, trusted, chains, algorithms, expires_soon: AtomicBool::new(false) })
    }

    pub fn expires_soon(&self) -> bool {
        self.expires_soon.load(Ordering::Relaxed)
    }

    fn check(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Result<(), Error> {
        let chains = self.chains.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        match chains.verify_server_cert(own, chain, name, &[], now) {
            // OpenSSL, unlike rustls, takes a self-signed certificate that is its own CA file. Dates are checked first.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.trusted.contains(own) => {
                rustls::client::verify_server_name(&ParsedCertificate::try_from(own)?, name)
            }
            result => result.map(drop),
        }
    }

    fn signature(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_checking { verify() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_checking {
            self.check(own, chain, name, now)?;
            let later = UnixTime::since_unix_epoch(Duration::from_secs(now.as_secs() + EXPIRY_WARNING_DAYS * DAY));
            self.expires_soon.store(self.check(own, chain, name, later).is_err(), Ordering::Relaxed);
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(|| crypto::verify_tls12_signature(message, own, signed, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(|| crypto::verify_tls13_signature(message, own, signed, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
