//! What the gateway answers. It leaves out any field that is false, zero or empty.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, de::IgnoredAny};
use snowmint::lease::StoreError;
use ureq::http::StatusCode;

// The gRPC status codes of failures that may pass by themselves.
const CANCELLED: u32 = 1;
const UNKNOWN: u32 = 2;
const DEADLINE_EXCEEDED: u32 = 4;
const ABORTED: u32 = 10;
const INTERNAL: u32 = 13;
const UNAVAILABLE: u32 = 14;
/// The token has expired. A wrong password has another code.
const UNAUTHENTICATED: u32 = 16;

/// Passing failures that share their codes with lasting ones.
const PASSING: [&str; 3] = ["too many requests", "revision of auth store is old", "not capable"];

#[derive(Deserialize)]
pub(crate) struct Reply {
    /// Required, so that another server's `{}` is not read as "absent" or "no match".
    #[serde(rename = "header")]
    _header: IgnoredAny,
    #[serde(default)]
    pub(crate) succeeded: bool,
    #[serde(default)]
    kvs: Vec<Entry>,
    pub(crate) token: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
struct Refusal {
    code: u32,
    #[serde(default)]
    message: String,
}

impl Reply {
    pub(crate) fn value(&self) -> Result<Option<Vec<u8>>, StoreError> {
        let decoded = self.kvs.first().map(|entry| BASE64_STANDARD.decode(&entry.value)).transpose();
        decoded
            .map_err(|error| StoreError::fatal(format_args!("etcd sent a value that is not base64: {error}")))
    }
}

pub(crate) fn parse(status: StatusCode, body: &[u8]) -> Result<Reply, StoreError> {
    if status.is_success() {
        return serde_json::from_slice(body).map_err(|_| not_etcd(status));
    }
    let Refusal { code, message } = serde_json::from_slice(body).map_err(|_| not_etcd(status))?;
    let may_pass = matches!(
        code,
        CANCELLED | UNKNOWN | DEADLINE_EXCEEDED | ABORTED | INTERNAL | UNAVAILABLE | UNAUTHENTICATED
    ) || PASSING.iter().any(|text| message.contains(text));
    Err(if may_pass { StoreError::retryable(message) } else { StoreError::fatal(message) })
}

fn not_etcd(status: StatusCode) -> StoreError {
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        return StoreError::retryable(format_args!("HTTP {status}"));
    }
    StoreError::fatal(format_args!(
        "the reply (HTTP {status}) is not from etcd's JSON gateway; check the port, the tls parameter and etcd's --enable-grpc-gateway"
    ))
}
