//! What the gateway answers. It leaves out any field that is false, zero or empty.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, de};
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

/// Passing failures that share their codes with lasting ones. A learner, which is a member that is still
/// catching up, answers with code 14 in etcd 3.4, and with code 9 in 3.6.
const PASSING: [&str; 5] = [
    "too many requests",
    "revision of auth store is old",
    "not capable",
    "not supported for learner",
    "not leader",
];

#[derive(Deserialize)]
pub(crate) struct Reply {
    /// Required, so that another server's `{}` is not read as "absent" or "no match".
    pub(crate) header: Header,
    #[serde(flatten)]
    pub(crate) outcome: Outcome,
    #[serde(default)]
    responses: Vec<Nested>,
    pub(crate) token: Option<String>,
    #[serde(default, rename = "raftIndex", deserialize_with = "quoted_number")]
    pub(crate) raft_index: u64,
}

#[derive(Deserialize)]
pub(crate) struct Header {
    #[serde(default, deserialize_with = "quoted_number")]
    pub(crate) cluster_id: u64,
    #[serde(default, deserialize_with = "quoted_number")]
    pub(crate) revision: u64,
}

/// Of one read or one transaction.
#[derive(Deserialize)]
pub(crate) struct Outcome {
    #[serde(default)]
    pub(crate) succeeded: bool,
    #[serde(default)]
    kvs: Vec<Entry>,
}

/// The answer to one operation of a transaction.
#[derive(Deserialize)]
struct Nested {
    #[serde(rename = "response_range", alias = "response_txn")]
    outcome: Option<Outcome>,
}

/// The gateway writes 64-bit numbers as strings.
fn quoted_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    key: String,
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
    /// The answers to a transaction of `count` reads or nested transactions.
    pub(crate) fn outcomes(self, count: usize) -> Result<Vec<Outcome>, StoreError> {
        let outcomes: Vec<_> = self.responses.into_iter().filter_map(|nested| nested.outcome).collect();
        if outcomes.len() != count {
            return Err(StoreError::fatal(format_args!(
                "etcd answered {} of {count} operations",
                outcomes.len()
            )));
        }
        Ok(outcomes)
    }
}

impl Outcome {
    /// The first key that was read, if it is text.
    pub(crate) fn key(&self) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(&self.kvs.first()?.key).ok()?).ok()
    }

    pub(crate) fn value(&self) -> Result<Option<Vec<u8>>, StoreError> {
        let decoded = self.kvs.first().map(|entry| BASE64_STANDARD.decode(&entry.value)).transpose();
        decoded
            .map_err(|error| StoreError::fatal(format_args!("etcd sent a value that is not base64: {error}")))
    }
}

pub(crate) fn parse(status: StatusCode, body: &[u8]) -> Result<Reply, StoreError> {
    if status.is_success() {
        return serde_json::from_slice(body).map_err(|_| not_etcd(status, body));
    }
    let Refusal { code, message } = serde_json::from_slice(body).map_err(|_| not_etcd(status, body))?;
    let may_pass = matches!(
        code,
        CANCELLED | UNKNOWN | DEADLINE_EXCEEDED | ABORTED | INTERNAL | UNAVAILABLE | UNAUTHENTICATED
    ) || PASSING.iter().any(|text| message.contains(text));
    Err(if may_pass { StoreError::retryable(message) } else { StoreError::fatal(message) })
}

fn not_etcd(status: StatusCode, body: &[u8]) -> StoreError {
    let body = String::from_utf8_lossy(body);
    if body.contains("HTTP request to an HTTPS server") {
        return StoreError::fatal("this port expects TLS: add tls=true or ca=FILE to the URL");
    }
    if body.contains("CommonName of client") {
        return StoreError::fatal(
            "with users enabled, etcd's gateway refuses a client certificate that has a Common Name: use one without, and a user and password",
        );
    }
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        return StoreError::retryable(format_args!("HTTP {status}"));
    }
    StoreError::fatal(format_args!(
        "the reply (HTTP {status}) is not from etcd's JSON gateway; check the port, the tls parameter and etcd's --enable-grpc-gateway"
    ))
}
