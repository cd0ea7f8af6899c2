//! A connection of the store's own, for a `mysql://` URL.

use std::{
    fs::File,
    time::{Instant, SystemTime},
};

use snowmint::lease::StoreError;
use snowmint_net::{
    BlockingClient, Dial, Endpoint, Failover, Namespace, PASSWORD_VARIABLE, Password, Syntax, Url, quoted,
};
use sqlx::{
    ConnectOptions, Error, MySqlConnection,
    mysql::{MySqlConnectOptions, MySqlSslMode},
};
use tokio::sync::Mutex;

use crate::{
    error::store_error,
    mysql::{MySqlTable, check_server, identity},
    table::{Change, Found, Route, Table, Written},
};

/// These are sqlx's own parameters, in both of its spellings, so that an application's URL can be pasted. Those
/// from `charset` on make no difference to leases, and are ignored.
const SYNTAX: Syntax = Syntax {
    usage: "mysql://USER@HOST[:PORT][,...]/DATABASE[?namespace=NAME]",
    schemes: &["mysql", "mariadb"],
    default_port: 3306,
    parameters: &[
        "namespace",
        "ssl-mode",
        "ssl-ca",
        "ssl-cert",
        "ssl-key",
        "sslmode",
        "sslca",
        "sslcert",
        "sslkey",
        "tls-sni-servername",
        "socket",
        "charset",
        "collation",
        "statement-cache-capacity",
        "time-zone",
        "timezone",
    ],
};

#[derive(Debug)]
pub(crate) struct Direct {
    servers: Failover<Dialer>,
    table: MySqlTable,
}

impl Direct {
    /// Also returns the namespace that the URL names.
    pub(crate) fn new(url: &str) -> Result<(Self, Namespace), StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let namespace = Namespace::from_parameter(url.parameter("namespace"))?;
        let table = MySqlTable::new(namespace.clone());
        Ok((Self { servers: Failover::new(Dialer::new(&url)?, url.endpoints), table }, namespace))
    }

    fn call<T>(
        &self,
        deadline: Instant,
        request: impl AsyncFn(&mut MySqlConnection, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.servers.call(deadline, |connection, deadline| {
            connection
                .run(deadline, async |connection| request(&mut *connection.lock().await, deadline).await)
        })
    }
}

impl Route for Direct {
    fn get(&self, keys: Vec<String>, deadline: Instant) -> Result<Found, StoreError> {
        self.call(deadline, async |connection, deadline| self.table.get(connection, &keys, deadline).await)
    }

    fn swap(&self, changes: Vec<Change>, deadline: Instant) -> Result<Written, StoreError> {
        self.call(deadline, async |connection, deadline| {
            self.table.swap(connection, &changes, deadline).await
        })
    }

    fn now(&self, deadline: Instant) -> Result<SystemTime, StoreError> {
        self.call(deadline, async |connection, deadline| self.table.now(connection, deadline).await)
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, async |connection, deadline| {
            self.table.other_namespaces(connection, deadline).await
        })
    }

    fn shown_losses(&self, deadline: Instant) -> Result<String, StoreError> {
        self.call(deadline, async |connection, deadline| self.table.shown_losses(connection, deadline).await)
    }
}

struct Dialer {
    options: MySqlConnectOptions,
}

impl Dialer {
    fn new(url: &Url) -> Result<Self, StoreError> {
        let lacks =
            |part| StoreError::fatal(format_args!("the URL has no {part}; the form is {}", SYNTAX.usage));
        let user = url.user.as_ref().ok_or_else(|| lacks("user"))?;
        if url.path.is_empty() {
            return Err(lacks("database"));
        }
        let mut options = MySqlConnectOptions::new().username(user).database(&url.path);
        if let Some(password) = Password::find(url, &[PASSWORD_VARIABLE, "MYSQL_PWD"])? {
            options = options.password(password.reveal());
        }
        if let Some(socket) = url.parameter("socket") {
            options = options.socket(socket);
        }
        Ok(Self { options: with_tls(options, url)? })
    }
}

impl Dial for Dialer {
    /// The lock is never waited for: it only lends the connection mutably.
    type Connection = BlockingClient<Mutex<MySqlConnection>>;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        let options = self.options.clone().host(&endpoint.host).port(endpoint.port);
        BlockingClient::connect(deadline, async {
            let mut connection = options.connect().await.map_err(|error| match error {
                // sqlx's advice is to turn on a cargo feature, which a user of the command cannot do.
                Error::Configuration(cause) if cause.to_string().contains("RSA") => StoreError::fatal(
                    "this account's login method needs TLS, which the URL or the server has turned off",
                ),
                error => store_error(error),
            })?;
            check_server(&mut connection, deadline).await?;
            Ok(Mutex::new(connection))
        })
    }

    fn identify(&self, connection: &Self::Connection, deadline: Instant) -> Result<String, StoreError> {
        let found = connection
            .run(deadline, async |connection| identity(&mut *connection.lock().await, deadline).await)?;
        Ok(format!("{found:?}"))
    }
}

fn with_tls(mut options: MySqlConnectOptions, url: &Url) -> Result<MySqlConnectOptions, StoreError> {
    if let Some(file) = tls_file(url, "ssl-ca")? {
        // Left to itself, sqlx would check nothing against the authority.
        options = options.ssl_ca(file).ssl_mode(MySqlSslMode::VerifyIdentity);
    }
    match (tls_file(url, "ssl-cert")?, tls_file(url, "ssl-key")?) {
        (Some(certificate), Some(key)) => options = options.ssl_client_cert(certificate).ssl_client_key(key),
        (None, None) => {}
        _ => return Err(StoreError::fatal("the URL needs both ssl-cert and ssl-key, or neither")),
    }
    if let Some(name) = url.parameter("tls-sni-servername") {
        options = options.tls_sni_servername(name);
    }
    if let Some(mode) = either_spelling(url, "ssl-mode")? {
        options = options.ssl_mode(mode.parse().map_err(|_| {
            StoreError::fatal(format_args!(
                "ssl-mode is disabled, preferred, required, verify_ca or verify_identity, not {}",
                quoted(mode)
            ))
        })?);
    }
    Ok(options)
}

/// sqlx opens the file when it connects, and a wrong path would then look like a network failure.
fn tls_file<'a>(url: &'a Url, name: &str) -> Result<Option<&'a str>, StoreError> {
    let Some(file) = either_spelling(url, name)? else { return Ok(None) };
    File::open(file)
        .map_err(|error| StoreError::fatal(format_args!("cannot read the {name} file {file:?}: {error}")))?;
    Ok(Some(file))
}

fn either_spelling<'a>(url: &'a Url, name: &str) -> Result<Option<&'a str>, StoreError> {
    match (url.parameter(name), url.parameter(&name.replace('-', ""))) {
        (Some(_), Some(_)) => {
            Err(StoreError::fatal(format_args!("the URL parameter {name:?} is given twice")))
        }
        (one, other) => Ok(one.or(other)),
    }
}
