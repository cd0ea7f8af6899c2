//! Where a server is, which tells a restart from a move to another server.
//!
//! A server that was started from a copy of another's data looks like one that restarted. But the other may have
//! gone on granting leases, so the uptime says nothing about when writes were lost. Two servers cannot listen at one
//! address together, so the uptime counts only if the data was last written at the same place.

use std::net::SocketAddr;

use redis::{aio::MultiplexedConnection, cmd};
use snowmint::lease::StoreError;
use snowmint_net::Endpoint;
use tokio::net::lookup_host;

use crate::error::store_error;

/// A connection, and where its host name led when it was made.
#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) connection: MultiplexedConnection,
    pub(crate) addresses: Vec<SocketAddr>,
}

impl Server {
    /// Its address as we see it and as it does, or `None` if it will not say. Neither is enough alone: a proxy has
    /// one address for several servers, and containers on different hosts can have the same one.
    pub(crate) async fn place(&mut self) -> Result<Option<String>, StoreError> {
        let client: String = match cmd("CLIENT").arg("INFO").query_async(&mut self.connection).await {
            Err(error) if matches!(error.code(), Some("NOPERM" | "ERR")) => return Ok(None),
            reply => reply.map_err(store_error)?,
        };
        let own = client.split_whitespace().find_map(|field| field.strip_prefix("laddr="));
        let mut addresses = self.addresses.clone();
        addresses.sort_unstable();
        Ok(own.map(|own| format!("{own} {addresses:?}")))
    }
}

pub(crate) async fn addresses_of(endpoint: &Endpoint) -> Result<Vec<SocketAddr>, StoreError> {
    Ok(lookup_host((&*endpoint.host, endpoint.port)).await.map_err(StoreError::retryable)?.collect())
}
