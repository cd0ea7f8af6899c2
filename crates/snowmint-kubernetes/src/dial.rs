//! Finding the cluster, for a store that is given no client.

use std::{env, time::Instant};

use kube::{
    Client, Config,
    config::{Kubeconfig, KubeconfigError},
};
use snowmint::lease::StoreError;
use snowmint_net::{BlockingClient, Dial, Endpoint, Trust, transport_error};

use crate::proxy;

pub(crate) struct Dialer {
    config: Config,
}

impl Dialer {
    /// Unlike kube's own search, this never falls back to another cluster, such as the current one in
    /// `~/.kube/config`. Holders that reach different clusters would be given the same nodes.
    pub(crate) fn from_environment() -> Result<Self, StoreError> {
        let config = match Kubeconfig::from_env().map_err(unusable)? {
            Some(file) => {
                let mut config = Config::try_from(file.clone()).map_err(unusable)?;
                config.proxy_url = proxy::choose(&file, &endpoint_of(&config))?;
                config
            }
            None if env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty()) => {
                Config::incluster().map_err(|error| {
                    StoreError::fatal(format_args!("the pod's service account cannot be used: {error}"))
                })?
            }
            None => {
                return Err(StoreError::fatal(
                    "this is not a Kubernetes pod, and KUBECONFIG is not set: set it to a file whose current \
                     context is the cluster that the other holders use",
                ));
            }
        };
        Ok(Self { config })
    }

    /// The API server, for error messages.
    pub(crate) fn endpoint(&self) -> Endpoint {
        endpoint_of(&self.config)
    }
}

fn endpoint_of(config: &Config) -> Endpoint {
    let url = &config.cluster_url;
    let default_port = if url.scheme_str() == Some("http") { 80 } else { 443 };
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    Endpoint { host: host.into(), port: url.port_u16().unwrap_or(default_port) }
}

fn unusable(error: KubeconfigError) -> StoreError {
    let cause = match error {
        // The parser's message quotes the file, which holds tokens and keys.
        KubeconfigError::Parse(_) => "the file is malformed; `kubectl config view` says where".into(),
        other => other.to_string(),
    };
    StoreError::fatal(format_args!("KUBECONFIG cannot be used: {cause}"))
}

impl Dial for Dialer {
    type Connection = BlockingClient<Client>;

    fn dial(&self, _: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        // kube uses the process's TLS provider. If none is installed, rustls installs the one that is
        // compiled in, and panics if there are two. One that the application installed is kept.
        let _ = Trust::provider().as_ref().clone().install_default();
        // The client's own retries would hide a busy server's answer behind a timeout.
        let mut config = self.config.clone();
        config.default_retry = false;
        BlockingClient::connect(deadline, async {
            Client::try_from(config).map_err(|error| StoreError::fatal(transport_error(&error)))
        })
    }

    /// There is only ever one API server's address.
    fn identify(&self, _: &Self::Connection, _: Instant) -> Result<String, StoreError> {
        Ok(self.endpoint().to_string())
    }
}
