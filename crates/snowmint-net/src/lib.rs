//! What snowmint's network lease stores share.
//!
//! **Internal.** Any release may change anything here. Depend on a store's crate instead.

#![allow(clippy::missing_errors_doc, reason = "no public API, and each error's message explains itself")]

#[cfg(feature = "tls")]
mod cause;
#[cfg(feature = "tls")]
mod certificate_check;
mod dial;
mod failover;
#[cfg(feature = "tls")]
mod identity;
mod login;
mod namespace;
#[cfg(feature = "tls")]
mod pem;
pub mod postgres;
#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "tls")]
mod tls;
mod url;

#[cfg(feature = "runtime")]
pub use self::runtime::BlockingClient;
#[cfg(feature = "tls")]
pub use self::{
    cause::{hung_up, is_hang_up, transport_error},
    certificate_check::CertificateCheck,
    identity::Identity,
    tls::Trust,
};
pub use self::{
    dial::{Dial, is_too_busy, timed_out, too_busy},
    failover::Failover,
    login::{Login, PASSWORD_VARIABLE, Password},
    namespace::Namespace,
    url::{Endpoint, Outline, Syntax, Url, decode, quoted},
};
