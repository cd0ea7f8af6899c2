//! Which servers to trust.

use std::{fmt, sync::Arc};

use rustls::{
    ClientConfig, RootCertStore,
    crypto::{CryptoProvider, ring},
    pki_types::CertificateDer,
};
use snowmint::lease::StoreError;

use crate::{CertificateCheck, Identity, Url, certificate_check::Verifier, pem, quoted};

/// The authorities that may sign a server's certificate.
pub struct Trust {
    authorities: Vec<CertificateDer<'static>>,
}

impl Trust {
    /// From the parameters `tls` and `ca`. `None` means no TLS.
    pub fn from_url(url: &Url) -> Result<Option<Self>, StoreError> {
        match (url.parameter("tls"), url.parameter("ca")) {
            (None | Some("false"), None) => Ok(None),
            (None | Some("true"), file) => Self::load(file).map(Some),
            (Some("false"), Some(_)) => Err(StoreError::fatal("the URL has a ca, but also tls=false")),
            (Some(other), _) => {
                Err(StoreError::fatal(format_args!("tls is true or false, not {}", quoted(other))))
            }
        }
    }

    /// The certificates in a PEM file, or else the operating system's.
    pub fn load(file: Option<&str>) -> Result<Self, StoreError> {
        let authorities = match file {
            Some(file) => pem::certificates(file).map_err(|error| {
                StoreError::fatal(format_args!("cannot read the CA file {file:?}: {error}"))
            })?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let trust = Self { authorities };
        if trust.roots().is_empty() {
            let source =
                file.map_or("the system's trust store".into(), |file| format!("the CA file {file:?}"));
            return Err(StoreError::fatal(format_args!("{source} holds no usable PEM certificate in UTF-8")));
        }
        Ok(trust)
    }

    /// For [`CertificateCheck::Nothing`], which needs no authorities.
    pub fn nobody() -> Self {
        Self { authorities: Vec::new() }
    }

    /// For a client that builds its own configuration.
    pub fn authorities(&self) -> &[CertificateDer<'static>] {
        &self.authorities
    }

    /// Always passed by name: the process's default provider is the application's business.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
    pub fn provider() -> Arc<CryptoProvider> {
        Arc::new(ring::default_provider())
    }

    /// For a client that takes a configuration. `identity` is a certificate of the client's own.
    pub fn client_config(
        &self,
        check: CertificateCheck,
        identity: Option<&Identity>,
    ) -> Result<ClientConfig, StoreError> {
        let verifier = Verifier { check, roots: self.roots(), trusted: self.authorities.clone() };
        let builder = ClientConfig::builder_with_provider(Self::provider())
            .with_safe_default_protocol_versions()
            .map_err(StoreError::fatal)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(match identity {
            Some(identity) => builder.with_client_cert_resolver(identity.resolver()),
            None => builder.with_no_client_auth(),
        })
    }

    fn roots(&self) -> RootCertStore {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.authorities.iter().cloned());
        roots
    }
}

impl fmt::Debug for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trust").field("authorities", &self.authorities.len()).finish()
    }
}
