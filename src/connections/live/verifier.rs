//! Checks a server's certificate as OpenSSL does for clickhouse-connect, and notes whether it is about to expire.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

pub(super) const EXPIRY_WARNING_DAYS: u64 = 30;
pub(super) const DAY: u64 = 24 * 60 * 60;

#[expect(deprecated, reason = "ring builds without CMake; it only lacks post-quantum key exchange")]
pub(super) fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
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
    pub fn new(trusted: Vec<CertificateDer<'static>>, is_checking: bool) -> Arc<Self> {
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
