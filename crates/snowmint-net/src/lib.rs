//! What `snowmint-etcd`, `snowmint-zookeeper` and `snowmint-postgres` share.
//!
//! **Internal.** Any release may change anything here. Depend on one of those crates instead.

#![allow(clippy::missing_errors_doc, reason = "no public API, and each error's message explains itself")]

mod cause;
mod failover;
mod login;
mod namespace;
#[cfg(feature = "runtime")]
mod runtime;
mod tls;
mod url;

#[cfg(feature = "runtime")]
pub use self::runtime::Driven;
pub use self::{
    cause::transport_error,
    failover::{Dial, Failover, timed_out},
    login::{Login, PASSWORD_VARIABLE, Password},
    namespace::Namespace,
    tls::Trust,
    url::{Endpoint, Syntax, Url},
};
