//! Opening a session on one server.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use snowmint::lease::StoreError;
use snowmint_net::{BlockingClient, Dial, Endpoint, Login, Namespace, Trust};
use tokio_rustls::TlsConnector;
use zookeeper_client::{Acls, Client, Connector, Error};

use crate::{
    chroot::Chroot,
    error::{request_error, session_error},
    relay,
    znodes::Znodes,
};

/// Nothing depends on a session, so this only sets how often the client pings.
const SESSION_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Dialer {
    chroot: Chroot,
    namespace: Namespace,
    login: Option<Login>,
    tls: Option<TlsConnector>,
}

impl Dialer {
    pub(crate) fn new(
        chroot: Chroot,
        namespace: Namespace,
        login: Option<Login>,
        trust: Option<&Trust>,
    ) -> Result<Self, StoreError> {
        if login.as_ref().is_some_and(|login| login.user.contains(':')) {
            return Err(StoreError::fatal("a ZooKeeper user's name cannot hold a colon"));
        }
        let config = trust
            .map(|trust| trust.client_config(snowmint_net::CertificateCheck::ChainAndName, None))
            .transpose()?;
        Ok(Self { chroot, namespace, login, tls: config.map(|config| Arc::new(config).into()) })
    }

    async fn open_session(&self, endpoint: &Endpoint) -> Result<Znodes, StoreError> {
        let address = match &self.tls {
            Some(tls) => relay::open(endpoint, tls).await?.to_string(),
            None => endpoint.to_string(),
        };
        let connector = Client::connector().with_session_timeout(SESSION_TIMEOUT).with_fail_eagerly();
        let (client, acls) = match &self.login {
            Some(login) => (log_in(connector, &address, login).await, Acls::creator_all()),
            None => (connector.connect(&address).await, Acls::anyone_all()),
        };
        let client = client.map_err(|error| session_error(&error, self.tls.is_some()))?;
        Ok(Znodes::new(self.chroot.enter(client).await?, acls))
    }
}

/// Logs in once the session is open. If both are asked at once, the server may answer them out of order.
async fn log_in(connector: Connector, address: &str, login: &Login) -> Result<Client, Error> {
    let credentials = format!("{}:{}", login.user, login.password.reveal());
    match connector.clone().connect(address).await {
        Ok(client) => client.auth("digest", credentials.as_bytes()).await.map(|()| client),
        // With `enforce.auth.enabled`, the server refuses the ping that the client opens a session with.
        Err(Error::AuthFailed) => {
            connector.with_auth("digest", credentials.as_bytes()).connect(address).await
        }
        Err(error) => Err(error),
    }
}

impl Dial for Dialer {
    type Connection = BlockingClient<Znodes>;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        BlockingClient::connect(deadline, self.open_session(endpoint))
    }

    fn identify(&self, connection: &Self::Connection, deadline: Instant) -> Result<String, StoreError> {
        connection.run(deadline, async |znodes| {
            let path = self.namespace.path();
            znodes.origin(&path).await.map_err(|error| request_error(&path, &error))
        })
    }
}
