//! The certificates that TLS trusts: the system's roots, loaded once when first needed, and the operator's `ca_file`.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_native_certs::CertificateResult;
use sealgrade_model::guard::Network;
use tokio::sync::OnceCell;

use super::SetupError;
use super::failure::{io_causes, is_shortage};

pub(super) struct Trust {
    network: Network,
    builder: ConfigBuilder<ClientConfig, WantsVerifier>,
    own_roots: RootCertStore,
    loaded: OnceCell<ClientConfig>,
}

impl Trust {
    pub(super) fn new(network: Network, ca_file: Option<&Path>) -> Result<Self, SetupError> {
        Ok(Self {
            network,
            builder: ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?,
            own_roots: ca_file.map_or_else(|| Ok(RootCertStore::empty()), read_ca_file)?,
            loaded: OnceCell::new(),
        })
    }

    /// A configuration that trusts nothing, for a plain-HTTP client, which would otherwise load roots of its own.
    pub(super) fn without_roots(&self) -> ClientConfig {
        self.config(RootCertStore::empty())
    }

    /// A failed load is not cached, since its cause may be temporary.
    pub(super) async fn roots(&self) -> io::Result<ClientConfig> {
        let load = || async {
            let system = tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await?;
            self.joined_with(system).map(|roots| self.config(roots))
        };
        self.loaded.get_or_try_init(load).await.cloned()
    }

    /// Adds the system's roots to ours. Fails if they are missing or a resource shortage cut their loading short, since
    /// a valid certificate would then be sealed as having an unknown issuer.
    fn joined_with(&self, system: CertificateResult) -> io::Result<RootCertStore> {
        if let Some(error) = system.errors.into_iter().find(|error| io_causes(error).any(is_shortage)) {
            return Err(io::Error::other(error));
        }
        let mut roots = self.own_roots.clone();
        let (usable, _) = roots.add_parsable_certificates(system.certs);
        if roots.is_empty() || usable == 0 && self.network == Network::Public {
            let words = "this system has no root certificates; install them (ca-certificates), or set SSL_CERT_FILE";
            return Err(io::Error::new(io::ErrorKind::NotFound, words));
        }
        Ok(roots)
    }

    fn config(&self, roots: RootCertStore) -> ClientConfig {
        let mut config = self.builder.clone().with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        // A resumed connection shows no certificate, so an earlier probe's would be sealed unchecked.
        config.resumption = Resumption::disabled();
        config
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build than aws-lc")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn read_ca_file(path: &Path) -> Result<RootCertStore, SetupError> {
    let bytes = std::fs::read(path).map_err(|source| SetupError::CaFileUnreadable { path: path.into(), source })?;
    parse_roots(&bytes).map_err(|fault| SetupError::CaFileInvalid { path: path.into(), fault })
}

/// Reads one certificate in DER, or any number in PEM.
fn parse_roots(bytes: &[u8]) -> Result<RootCertStore, &'static str> {
    const DAMAGED: &str = "holds a damaged certificate";
    let mut roots = RootCertStore::empty();
    if roots.add(bytes.into()).is_ok() {
        return Ok(roots);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    for certificate in CertificateDer::pem_slice_iter(text.as_bytes()) {
        roots.add(certificate.map_err(|_| DAMAGED)?).map_err(|_| DAMAGED)?;
    }
    if roots.is_empty() { Err("holds no certificate") } else { Ok(roots) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ISSUER: &str = include_str!("tests/certificates/issuer.pem");

    #[test]
    fn a_ca_file_reads_however_it_was_saved() {
        let cases = [
            (ISSUER.into(), Ok(1)),
            (format!("# two\n{ISSUER}{ISSUER}").into(), Ok(2)),
            (format!("\u{feff}{}", ISSUER.replace('\n', " \r\n  ")).into(), Ok(1)),
            (format!("\u{feff}{ISSUER}").encode_utf16().flat_map(u16::to_le_bytes).collect(), Ok(1)),
            (CertificateDer::from_pem_slice(ISSUER.as_bytes()).unwrap().to_vec(), Ok(1)),
            (Vec::new(), Err("holds no certificate")),
            (ISSUER[..100].into(), Err("holds a damaged certificate")),
            (ISSUER.replace("\nMI", "\nAA").into(), Err("holds a damaged certificate")),
        ];
        for (row, (bytes, expected)) in cases.into_iter().enumerate() {
            assert_eq!(parse_roots(&bytes).map(|roots| roots.len()), expected, "row {row}");
        }
    }

    #[test]
    fn only_loopback_with_a_ca_file_does_without_system_roots() {
        let cases =
            [(Network::Loopback, true, true), (Network::Loopback, false, false), (Network::Public, true, false)];
        for (network, ca_file, usable) in cases {
            let mut trust = Trust::new(network, None).unwrap();
            if ca_file {
                trust.own_roots = parse_roots(ISSUER.as_bytes()).unwrap();
            }
            assert_eq!(trust.joined_with(CertificateResult::default()).is_ok(), usable, "{network} {ca_file}");
        }
    }
}
