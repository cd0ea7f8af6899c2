//! Connecting to one server.

use std::time::Instant;

use snowmint::lease::StoreError;
use snowmint_net::{Dial, Driven, Endpoint, PASSWORD_VARIABLE, Password, Trust, Url};
use tokio_postgres::{Config, NoTls, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{SYNTAX, error::store_error, table::Table};

pub(crate) struct Dialer {
    config: Config,
    tls: Option<MakeRustlsConnect>,
}

impl Dialer {
    pub(crate) fn new(url: &Url) -> Result<Self, StoreError> {
        let lacks =
            |part| StoreError::fatal(format_args!("the URL has no {part}; the form is {}", SYNTAX.usage));
        let user = url.user.as_ref().ok_or_else(|| lacks("user"))?;
        if url.path.is_empty() {
            return Err(lacks("database"));
        }
        let tls = trust(url)?.as_ref().map(Trust::client_config).transpose()?.map(MakeRustlsConnect::new);
        let mut config = Config::new();
        config.user(user).dbname(&url.path).application_name("snowmint");
        config.ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable });
        if let Some(password) = Password::find(url, &[PASSWORD_VARIABLE, "PGPASSWORD"])? {
            config.password(password.reveal());
        }
        Ok(Self { config, tls })
    }

    async fn connect(&self, endpoint: &Endpoint) -> Result<Table, StoreError> {
        let mut config = self.config.clone();
        config.host(&endpoint.host).port(endpoint.port);
        let table = match self.tls.clone() {
            Some(tls) => config.connect(tls).await.map(Table::new),
            None => config.connect(NoTls).await.map(Table::new),
        };
        let table = table.map_err(store_error)?;
        table.check_server().await?;
        Ok(table)
    }
}

impl Dial for Dialer {
    type Connection = Driven<Table>;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        Driven::connect(deadline, self.connect(endpoint))
    }
}

/// libpq's parameters, without its modes that skip a check or fall back to plain text.
fn trust(url: &Url) -> Result<Option<Trust>, StoreError> {
    match (url.parameter("sslmode"), url.parameter("sslrootcert")) {
        (None | Some("disable"), None) => Ok(None),
        (None | Some("require" | "verify-ca" | "verify-full"), file) => {
            Trust::load(file.filter(|file| *file != "system")).map(Some)
        }
        (Some("disable"), Some(_)) => {
            Err(StoreError::fatal("the URL has an sslrootcert, but also sslmode=disable"))
        }
        (Some(other), _) => Err(StoreError::fatal(format_args!(
            "sslmode is disable, require, verify-ca or verify-full, not {other:?}"
        ))),
    }
}
