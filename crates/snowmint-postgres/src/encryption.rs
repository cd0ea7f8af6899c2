//! What `sslmode` and its companions mean.

use snowmint::lease::StoreError;
use snowmint_net::{CertificateCheck, Identity, Trust, quoted};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::parameters::Parameters;

pub(crate) struct Encryption {
    pub(crate) connector: MakeRustlsConnect,
    pub(crate) first: SslMode,
    /// Tried if the server turns down a connection of the first kind.
    pub(crate) second: Option<SslMode>,
}

/// Call this before the environment is read: a URL that names an authority must have it checked.
pub(crate) fn settle_what_the_url_implies(url: &mut Parameters) -> Result<(), String> {
    for file in ["sslrootcert", "sslcert"] {
        if url.get(file).is_some() && url.get("sslmode") == Some("disable") {
            return Err(format!("the URL has an {file}, but also sslmode=disable"));
        }
    }
    if url.get("sslrootcert").is_some() {
        if url.get("sslmode") == Some("no-verify") {
            return Err("the URL has an sslrootcert, but also sslmode=no-verify".into());
        }
        url.set_default("sslmode", "verify-full");
    }
    Ok(())
}

impl Encryption {
    pub(crate) fn take_from(parameters: &mut Parameters) -> Result<Self, StoreError> {
        use CertificateCheck::{Chain, ChainAndName, Nothing};
        use SslMode::{Disable, Prefer, Require};

        let [mode, root, certificate, key, gss] =
            ["sslmode", "sslrootcert", "sslcert", "sslkey", "gssencmode"].map(|name| parameters.take(name));
        if let Some(gss) = gss.filter(|gss| gss != "disable" && gss != "prefer") {
            return Err(StoreError::fatal(format_args!(
                "gssencmode cannot be {}: use TLS instead",
                quoted(&gss)
            )));
        }
        let is_system = root.as_deref() == Some("system");
        let file = root.as_deref().filter(|_| !is_system);
        let lenient = if file.is_some() { Chain } else { Nothing };
        let (first, second, check) = match mode.as_deref() {
            Some("disable") => (Disable, None, Nothing),
            Some("no-verify") => (Require, None, Nothing),
            Some("verify-ca") if file.is_some() => (Require, None, Chain),
            // Anyone can get a certificate from the system's authorities, so there the name must match too.
            Some("require" | "verify-ca" | "verify-full") => (Require, None, ChainAndName),
            None | Some("allow" | "prefer") if is_system => (Require, None, ChainAndName),
            Some("allow") => (Disable, Some(Require), lenient),
            None | Some("prefer") => (Prefer, Some(Disable), lenient),
            Some(other) => {
                return Err(StoreError::fatal(format_args!(
                    "sslmode is disable, allow, prefer, no-verify, require, verify-ca or verify-full, not {}",
                    quoted(other)
                )));
            }
        };
        let trust = if check == Nothing { Trust::nobody() } else { Trust::load(file)? };
        let identity = match (first, second) {
            (Disable, None) => None,
            _ => Identity::find(("sslcert", certificate.as_deref()), ("sslkey", key.as_deref()))?,
        };
        let mut config = trust.client_config(check, identity.as_ref())?;
        // The server insists on this with `sslnegotiation=direct`.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        if first != Require && parameters.get("sslnegotiation") == Some("direct") {
            return Err(StoreError::fatal("sslnegotiation=direct needs sslmode=require or stronger"));
        }
        Ok(Self { connector: MakeRustlsConnect::new(config), first, second })
    }
}
