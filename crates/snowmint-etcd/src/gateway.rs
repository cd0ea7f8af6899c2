//! HTTP to one member's JSON gateway.

use std::{
    cell::Cell,
    time::{Duration, Instant, SystemTime},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use snowmint::lease::StoreError;
use snowmint_net::{
    Dial, Endpoint, Identity, Login, Namespace, Trust, hung_up, is_hang_up, timed_out, transport_error,
};
use ureq::{
    Agent, RequestBuilder,
    config::Config,
    http::header::{AUTHORIZATION, DATE},
    tls::{Certificate, ClientCert, PrivateKey, TlsConfig},
};

use crate::reply::{self, Reply};

/// Above the reply to a batch of the largest values, in base64.
const LARGEST_REPLY: u64 = 1 << 20;

pub(crate) struct Dialer {
    config: Config,
    uses_tls: bool,
    login: Option<Login>,
    /// A key that the user may read, in base64.
    readable_key: String,
}

impl Dialer {
    pub(crate) fn new(
        namespace: &Namespace,
        login: Option<Login>,
        trust: Option<&Trust>,
        identity: Option<&Identity>,
    ) -> Result<Self, StoreError> {
        // Only the servers in the URL may answer for the store, or see the password.
        let mut config = Config::builder().proxy(None).max_redirects(0).http_status_as_error(false);
        if let Some(trust) = trust {
            let roots = trust.authorities().iter().map(|der| Certificate::from_der(der).to_owned());
            let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(Trust::provider());
            config = config.tls_config(
                tls.root_certs(roots.into())
                    .client_cert(identity.map(client_certificate).transpose()?)
                    .build(),
            );
        }
        let readable_key = BASE64_STANDARD.encode(namespace.path_of("namespace")?);
        Ok(Self { config: config.build(), uses_tls: trust.is_some(), login, readable_key })
    }
}

fn client_certificate(identity: &Identity) -> Result<ClientCert, StoreError> {
    let chain: Vec<_> = identity.chain().iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    Ok(ClientCert::new_with_certs(
        &chain,
        PrivateKey::from_pem(identity.key_pem()).map_err(StoreError::fatal)?,
    ))
}

impl Dial for Dialer {
    type Connection = Gateway;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Gateway, StoreError> {
        let origin = format!("{}://{endpoint}", if self.uses_tls { "https" } else { "http" });
        let mut gateway = Gateway {
            agent: self.config.new_agent(),
            origin,
            uses_tls: self.uses_tls,
            token: None,
            is_status_denied: Cell::new(false),
        };
        if let Some(Login { user, password }) = &self.login {
            let credentials = json!({ "name": user, "password": password.reveal() });
            gateway.token = match gateway.post("auth/authenticate", &credentials, deadline) {
                // As in etcd's own client, so that clients can be given passwords before it is enabled.
                Err(error) if error.to_string().contains("authentication is not enabled") => None,
                reply => reply?.token,
            };
        }
        Ok(gateway)
    }

    /// Every reply names the cluster. Only a member that is in touch with its leader answers this one.
    fn identify(&self, gateway: &Gateway, deadline: Instant) -> Result<String, StoreError> {
        let read = json!({ "key": self.readable_key, "count_only": true });
        Ok(gateway.post("kv/range", &read, deadline)?.header.cluster_id.to_string())
    }
}

pub(crate) struct Gateway {
    agent: Agent,
    origin: String,
    uses_tls: bool,
    token: Option<String>,
    is_status_denied: Cell<bool>,
}

impl Gateway {
    pub(crate) fn post(&self, method: &str, body: &Value, deadline: Instant) -> Result<Reply, StoreError> {
        let mut request = self
            .agent
            .post(format!("{}/v3/{method}", self.origin))
            .content_type("application/json")
            // A member that is cut off from its cluster then refuses at once.
            .header("Grpc-Metadata-hasleader", "true");
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, token);
        }
        let mut response =
            until(deadline, request)?.send(body.to_string()).map_err(|error| self.http_error(error))?;
        let body = response
            .body_mut()
            .with_config()
            .limit(LARGEST_REPLY)
            .read_to_vec()
            .map_err(|error| self.http_error(error))?;
        reply::parse(response.status(), &body)
    }

    /// The member's status, unless this user may not ask for it.
    pub(crate) fn status(&self, deadline: Instant) -> Result<Option<Reply>, StoreError> {
        if !self.is_status_denied.get() {
            match self.post("maintenance/status", &json!({}), deadline) {
                Err(error) if !error.is_retryable() => self.is_status_denied.set(true),
                status => return status.map(Some),
            }
        }
        Ok(None)
    }

    /// The member's metrics in Prometheus's text form, which need no login. Empty if a proxy hides them.
    pub(crate) fn metrics(&self, deadline: Instant) -> Result<String, StoreError> {
        let request = self.agent.get(format!("{}/metrics", self.origin));
        let mut response = until(deadline, request)?.call().map_err(|error| self.http_error(error))?;
        let text = response.body_mut().read_to_string().map_err(|error| self.http_error(error))?;
        match response.status() {
            status if status.is_server_error() => Err(StoreError::retryable(format_args!("HTTP {status}"))),
            status if status.is_success() => Ok(text),
            _ => Ok(String::new()),
        }
    }

    pub(crate) fn date(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        let request = self.agent.get(format!("{}/version", self.origin));
        let mut response = until(deadline, request)?.call().map_err(|error| self.http_error(error))?;
        // The connection is kept only if the reply is read to its end.
        response.body_mut().read_to_vec().map_err(|error| self.http_error(error))?;
        let date = response.headers().get(DATE).and_then(|date| date.to_str().ok());
        let second = date.and_then(|date| httpdate::parse_http_date(date).ok());
        // Rounded down, it would make a correct clock look fast.
        Ok(second.map(|second| second + Duration::from_secs(1)))
    }

    fn http_error(&self, error: ureq::Error) -> StoreError {
        match error {
            ureq::Error::Timeout(_) => timed_out(),
            ureq::Error::Io(error) if is_hang_up(&error) => hung_up(error, self.uses_tls),
            ureq::Error::Io(error) => transport_error(&error),
            ureq::Error::Rustls(error) => transport_error(&error),
            ureq::Error::Tls(_) | ureq::Error::BodyExceedsLimit(_) => StoreError::fatal(error),
            _ => transport_error(&error),
        }
    }
}

fn until<B>(deadline: Instant, request: RequestBuilder<B>) -> Result<RequestBuilder<B>, StoreError> {
    let left = deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)?;
    Ok(request.config().timeout_global(Some(left)).build())
}
