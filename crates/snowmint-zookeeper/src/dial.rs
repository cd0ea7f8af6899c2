//! Opening a session on one server.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use snowmint::lease::StoreError;
use snowmint_net::{Dial, Driven, Endpoint, Login, Trust};
use tokio_rustls::TlsConnector;
use zookeeper_client::{Acls, Client};

use crate::{error::session_error, relay, znodes::Znodes};

/// Nothing depends on a session, so this only sets how often the client pings.
const SESSION_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Dialer {
    login: Option<Login>,
    tls: Option<TlsConnector>,
}

impl Dialer {
    pub(crate) fn new(login: Option<Login>, trust: Option<&Trust>) -> Result<Self, StoreError> {
        if login.as_ref().is_some_and(|login| login.user.contains(':')) {
            return Err(StoreError::fatal("a ZooKeeper user's name cannot hold a colon"));
        }
        let config = trust.map(Trust::client_config).transpose()?;
        Ok(Self { login, tls: config.map(|config| Arc::new(config).into()) })
    }

    async fn open_session(&self, endpoint: &Endpoint) -> Result<Znodes, StoreError> {
        let address = match &self.tls {
            Some(tls) => relay::open(endpoint, tls).await?.to_string(),
            None => endpoint.to_string(),
        };
        let mut connector = Client::connector().with_session_timeout(SESSION_TIMEOUT).with_fail_eagerly();
        let mut acls = Acls::anyone_all();
        if let Some(Login { user, password }) = &self.login {
            connector = connector.with_auth("digest", format!("{user}:{}", password.reveal()).as_bytes());
            acls = Acls::creator_all();
        }
        let client = connector.connect(&address).await.map_err(|error| session_error(&error))?;
        Ok(Znodes::new(client, acls))
    }
}

impl Dial for Dialer {
    type Connection = Driven<Znodes>;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        Driven::connect(deadline, self.open_session(endpoint))
    }
}
