//! Connecting to one server.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use snowmint::lease::StoreError;
use snowmint_net::{BlockingClient, Dial, Endpoint, quoted, transport_error};
use tokio::net::lookup_host;
use tokio_postgres::{Config, Error, config::SslMode};

use crate::{
    addresses::first_that_answers,
    cancel::{Address, Canceller},
    encryption::Encryption,
    error::{connect_error, may_be_about_encryption},
    parameters::Parameters,
    session::{Abandoned, Session},
    table::Table,
};

pub(crate) struct Dialer {
    /// Without a host, a port or an `sslmode`.
    config: Config,
    encryption: Encryption,
    abandoned: Arc<Abandoned>,
}

impl Dialer {
    pub(crate) fn new(mut parameters: Parameters) -> Result<Self, StoreError> {
        let encryption = Encryption::take_from(&mut parameters)?;
        let name = parameters.take("fallback_application_name");
        parameters.set_default("application_name", name.as_deref().unwrap_or("snowmint"));
        // The driver always asks for UTF-8, and the store's text is ASCII.
        parameters.take("client_encoding");
        // Only a server that takes writes is ever used, which satisfies each of these.
        match parameters.take("target_session_attrs").as_deref() {
            None | Some("any" | "read-write" | "primary" | "prefer-standby") => {}
            Some(other) => {
                return Err(StoreError::fatal(format_args!(
                    "a lease needs a server that takes writes, so target_session_attrs is any, read-write, primary or prefer-standby, not {}",
                    quoted(other)
                )));
            }
        }
        let config = parameters.into_config().map_err(StoreError::fatal)?;
        Ok(Self { config, encryption, abandoned: Arc::default() })
    }

    /// Tries each address of the host, until one takes writes.
    async fn connect(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Table, StoreError> {
        let Endpoint { host, port } = endpoint;
        // The driver applies `connect_timeout` to the socket alone, and libpq to the login too.
        let limit = self.config.get_connect_timeout().copied().unwrap_or(Duration::MAX);
        #[cfg(unix)]
        if host.starts_with('/') {
            let socket = Address::Unix(format!("{host}/.s.PGSQL.{port}"));
            // As in libpq, `sslmode` does not apply to a Unix socket.
            let connect = async |socket| self.connect_to(endpoint, &socket, SslMode::Disable, None).await;
            return first_that_answers(vec![socket], deadline, limit, connect).await;
        }
        let addresses = match self.config.get_hostaddrs() {
            [address] => vec![(*address, *port).into()],
            _ => {
                lookup_host((host.as_str(), *port)).await.map_err(|error| transport_error(&error))?.collect()
            }
        };
        let Encryption { first, second, .. } = self.encryption;
        let connect = async |address| self.connect_to(endpoint, &Address::Tcp(address), first, second).await;
        first_that_answers(addresses, deadline, limit, connect).await
    }

    async fn connect_to(
        &self,
        endpoint: &Endpoint,
        address: &Address,
        first: SslMode,
        second: Option<SslMode>,
    ) -> Result<Table, StoreError> {
        let mut table = match (self.log_in(endpoint, address, first).await, second) {
            (Ok(table), _) => table,
            (Err(refusal), Some(second)) if may_be_about_encryption(&refusal) => {
                self.log_in(endpoint, address, second).await.map_err(|error| {
                    // If both kinds were turned down, the first reason is the one to act on.
                    connect_error(if may_be_about_encryption(&error) { refusal } else { error })
                })?
            }
            (Err(error), _) => return Err(connect_error(error)),
        };
        table.check_server().await?;
        Ok(table)
    }

    async fn log_in(&self, endpoint: &Endpoint, address: &Address, mode: SslMode) -> Result<Table, Error> {
        let mut config = self.config.clone();
        config.host(&endpoint.host).port(endpoint.port).ssl_mode(mode);
        if let (Address::Tcp(address), []) = (address, self.config.get_hostaddrs()) {
            config.hostaddr(address.ip());
        }
        let tls = self.encryption.connector.clone();
        let (client, connection) = config.connect(tls.clone()).await?;
        let canceller = Canceller {
            token: client.cancel_token(),
            address: address.clone(),
            host: endpoint.host.clone(),
            tls,
        };
        Ok(Table::new(client, connection, canceller))
    }
}

impl Dial for Dialer {
    type Connection = Session;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Session, StoreError> {
        self.abandoned.wait_for_room(endpoint, deadline)?;
        let table = BlockingClient::connect(deadline, self.connect(endpoint, deadline))?;
        Ok(Session::new(table, endpoint.clone(), self.abandoned.clone()))
    }

    fn identify(&self, session: &Session, deadline: Instant) -> Result<String, StoreError> {
        session.run(deadline, Table::identity)
    }
}
