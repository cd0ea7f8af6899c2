//! Connecting to one server.

use std::{io, sync::Arc, time::Instant};

use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, RedisConnectionInfo, RedisResult,
    aio::MultiplexedConnection, cmd, parse_redis_value,
};
use snowmint::lease::StoreError;
use snowmint_net::{
    BlockingClient, CertificateCheck, Dial, Endpoint, Identity, PASSWORD_VARIABLE, Password, Syntax, Trust,
    Url, quoted, transport_error,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::{TlsConnector, client::TlsStream, rustls::pki_types::ServerName};

use crate::{
    error::{is_full, store_error},
    info::Info,
    place::{Server, addresses_of},
};

pub(crate) const SYNTAX: Syntax = Syntax {
    usage: "redis://[[USER]:PASSWORD@]HOST[:PORT][,...][/DATABASE][?namespace=NAME]",
    schemes: &["redis", "rediss"],
    default_port: 6379,
    parameters: &["namespace", "ca", "cert", "key", "protocol"],
};

pub(crate) enum Dialer {
    Client(Client),
    /// The `redis` crate's TLS needs a provider for the whole process, which is the application's to choose.
    Own {
        login: RedisConnectionInfo,
        tls: Option<TlsConnector>,
    },
}

impl Dialer {
    pub(crate) fn from_url(url: &Url, uses_tls: bool) -> Result<Self, StoreError> {
        Ok(Self::Own { login: login(url)?, tls: tls(url, uses_tls)? })
    }

    async fn connect(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Server, StoreError> {
        let addresses = match self {
            Self::Client(client)
                if matches!(client.get_connection_info().addr(), ConnectionAddr::Unix(_)) =>
            {
                Vec::new()
            }
            _ => addresses_of(endpoint).await?,
        };
        let (login, tls) = match self {
            Self::Own { login, tls } => (login, tls),
            Self::Client(client) => {
                let connection =
                    client.get_multiplexed_async_connection_with_config(&without_timeouts()).await;
                return Ok(Server { connection: connection.map_err(store_error)?, addresses });
            }
        };
        let stream = TcpStream::connect(&*addresses).await.map_err(StoreError::retryable)?;
        stream.set_nodelay(true).map_err(StoreError::retryable)?;
        let (outcome, suspicion) = match tls {
            Some(tls) => (
                log_in(login, shake_hands(tls, endpoint, stream, deadline).await?).await,
                "if the server wants a client certificate, add cert=FILE&key=FILE",
            ),
            None => (log_in(login, stream).await, "if this port expects TLS, write rediss://"),
        };
        // A server just hangs up on such a client. So does a proxy whose server is down, which may pass.
        outcome.map(|connection| Server { connection, addresses }).map_err(|error| {
            match (error.is_io_error(), store_error(error)) {
                (true, error) if error.is_retryable() => {
                    StoreError::retryable(format_args!("{error}; {suspicion}"))
                }
                (_, error) => error,
            }
        })
    }
}

impl Dial for Dialer {
    type Connection = BlockingClient<Server>;

    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError> {
        BlockingClient::connect(deadline, self.connect(endpoint, deadline))
    }

    fn identify(&self, connection: &Self::Connection, deadline: Instant) -> Result<String, StoreError> {
        connection.run(deadline, async |server| Ok(Info::check(&mut server.connection.clone()).await?.name()))
    }
}

/// For messages, and for the server's place. The client itself knows where to connect.
pub(crate) fn endpoint_of(client: &Client) -> Endpoint {
    match client.get_connection_info().addr() {
        ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
            Endpoint { host: host.clone(), port: *port }
        }
        socket => Endpoint { host: socket.to_string(), port: SYNTAX.default_port },
    }
}

/// A server without TLS waits in silence for a line of text. Giving up just before the deadline leaves time to
/// say so.
async fn shake_hands(
    tls: &TlsConnector,
    endpoint: &Endpoint,
    stream: TcpStream,
    deadline: Instant,
) -> Result<TlsStream<TcpStream>, StoreError> {
    let name = ServerName::try_from(endpoint.host.clone()).map_err(StoreError::fatal)?;
    let limit = deadline.saturating_duration_since(Instant::now()).mul_f64(0.9);
    match timeout(limit, tls.connect(name, stream)).await {
        Ok(outcome) => outcome.map_err(|error| transport_error(&error)),
        Err(_) => Err(StoreError::retryable(
            "the TLS handshake timed out; if this port does not speak TLS, write redis://",
        )),
    }
}

async fn log_in(
    login: &RedisConnectionInfo,
    mut stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> RedisResult<MultiplexedConnection> {
    knock(&mut stream).await?;
    let (connection, driver) =
        MultiplexedConnection::new_with_config(login, stream, without_timeouts()).await?;
    tokio::spawn(driver);
    Ok(connection)
}

/// A server that is full, or in protected mode, says so unasked and hangs up. The client would drop those words, and
/// the server would pass for dead.
async fn knock(stream: &mut (impl AsyncRead + AsyncWrite + Unpin)) -> RedisResult<()> {
    const LONGEST_ANSWER: u64 = 4096;
    // If the server has hung up already, the read below tells why.
    drop(stream.write_all(&cmd("PING").get_packed_command()).await.and(stream.flush().await));
    let mut answer = Vec::new();
    BufReader::new(stream.take(LONGEST_ANSWER)).read_until(b'\n', &mut answer).await?;
    if answer.is_empty() {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    match parse_redis_value(&answer)?.extract_error() {
        Err(error) if error.code() == Some("DENIED") || is_full(&error) => Err(error),
        // Any other answer, such as a request to log in first, shows that the connection stands.
        _ => Ok(()),
    }
}

/// Each call has its own deadline, which the client's shorter defaults would cut off.
fn without_timeouts() -> AsyncConnectionConfig {
    AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None)
}

fn login(url: &Url) -> Result<RedisConnectionInfo, StoreError> {
    let database: u32 = match &*url.path {
        "" => 0,
        path => path.parse().map_err(|_| {
            StoreError::fatal(format_args!(
                "the database {} is not a number; the form is {}",
                quoted(path),
                SYNTAX.usage
            ))
        })?,
    };
    let login = RedisConnectionInfo::default().set_db(database.into()).set_skip_set_lib_name();
    match (&url.user, Password::find(url, &[PASSWORD_VARIABLE])?) {
        (Some(user), Some(password)) => Ok(login.set_username(user).set_password(password.reveal())),
        (None, Some(password)) => Ok(login.set_password(password.reveal())),
        (None, None) => Ok(login),
        // Some clients take `WORD@HOST` for a password, so the word is not shown.
        (Some(_), None) => Err(StoreError::fatal(format_args!(
            "the URL's user has no password: set {PASSWORD_VARIABLE}, or write USER:PASSWORD@HOST or :PASSWORD@HOST"
        ))),
    }
}

fn tls(url: &Url, uses_tls: bool) -> Result<Option<TlsConnector>, StoreError> {
    if !uses_tls {
        return match ["ca", "cert", "key"].into_iter().find(|name| url.parameter(name).is_some()) {
            Some(name) => {
                Err(StoreError::fatal(format_args!("the URL has a {name}, but no TLS: write rediss://")))
            }
            None => Ok(None),
        };
    }
    let identity = Identity::find(("cert", url.parameter("cert")), ("key", url.parameter("key")))?;
    let trust = Trust::load(url.parameter("ca"))?;
    Ok(Some(Arc::new(trust.client_config(CertificateCheck::ChainAndName, identity.as_ref())?).into()))
}
