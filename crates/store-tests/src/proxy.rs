//! A loopback proxy whose link can be cut or made slow, or that refuses some requests as a hosted service would.

use std::{future::pending, io, time::Duration};

use snowmint::lease::Store;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy, copy_bidirectional, sink},
    net::{TcpListener, TcpStream},
    runtime::{Builder, Runtime},
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};

use crate::{patiently, wait_until};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Open,
    /// Connections are accepted and kept, but nothing gets through.
    Silent,
    /// Connections are closed at once.
    Closed,
}

/// What happens to data while the link is open.
#[derive(Clone, Copy)]
enum Traffic {
    Plain,
    Delayed(Duration),
    Refused { sign: &'static [u8], reply: &'static [u8] },
}

#[derive(Debug)]
pub struct Proxy {
    address: String,
    server: watch::Sender<Option<String>>,
    link: watch::Sender<Link>,
    _runtime: Runtime,
}

impl Proxy {
    pub fn to(server: &str) -> Self {
        Self::on("127.0.0.1", server)
    }

    /// Listens on another loopback address.
    pub fn on(ip: &str, server: &str) -> Self {
        Self::start(ip, Some(server.into()), Link::Open, Traffic::Plain)
    }

    /// Holds all data back for half of `round_trip` in each direction.
    pub fn with_round_trip(round_trip: Duration, server: &str) -> Self {
        Self::start("127.0.0.1", Some(server.into()), Link::Open, Traffic::Delayed(round_trip / 2))
    }

    /// Answers a request that holds `sign` with `reply`, and hangs up.
    pub fn refusing(sign: &'static [u8], reply: &'static [u8], server: &str) -> Self {
        Self::start("127.0.0.1", Some(server.into()), Link::Open, Traffic::Refused { sign, reply })
    }

    /// With no server behind it.
    pub fn dead_end(link: Link) -> Self {
        Self::start("127.0.0.1", None, link, Traffic::Plain)
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// A connection that has been cut never carries anything again.
    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }

    /// Sends new connections to another server.
    pub fn redirect(&self, server: &str) {
        self.server.send_replace(Some(server.into()));
    }

    /// Ends the connections so far, and sends new ones to another server.
    pub fn move_to(&self, server: &str) {
        self.set(Link::Closed);
        self.redirect(server);
        // The connections' tasks must see the link closed before it opens again.
        wait_until("the connections end", || self.link.receiver_count() == 1);
        self.set(Link::Open);
    }

    /// Closes the link, and waits until `store` reports a passing failure.
    pub fn cut_until_noticed(&self, store: &dyn Store) {
        self.set(Link::Closed);
        wait_until("the cut is noticed", || {
            store.get("key", patiently()).is_err_and(|error| error.is_retryable())
        });
    }

    fn start(ip: &str, server: Option<String>, link: Link, traffic: Traffic) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((ip, 0))).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (link, watcher) = watch::channel(link);
        let (server, target) = watch::channel(server);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, target.borrow().clone(), watcher.clone(), traffic));
            }
        });
        Self { address, server, link, _runtime: runtime }
    }
}

async fn carry(
    mut client: TcpStream,
    server: Option<String>,
    mut link: watch::Receiver<Link>,
    traffic: Traffic,
) {
    tokio::select! {
        biased;
        _ = link.wait_for(|link| *link != Link::Open) => {}
        _ = forward(&mut client, server, traffic) => return,
    }
    let _ = link.wait_for(|link| *link == Link::Closed).await;
}

async fn forward(client: &mut TcpStream, server: Option<String>, traffic: Traffic) -> io::Result<()> {
    let Some(server) = server else {
        return pending().await;
    };
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    match traffic {
        Traffic::Plain => copy_bidirectional(client, &mut server).await.map(drop),
        Traffic::Delayed(delay) => {
            let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
            tokio::try_join!(
                copy_late(from_client, to_server, delay),
                copy_late(from_server, to_client, delay)
            )
            .map(drop)
        }
        Traffic::Refused { sign, reply } => {
            let ((mut from_client, mut to_client), (mut from_server, to_server)) =
                (client.split(), server.split());
            tokio::select! {
                copied = copy_until(sign, &mut from_client, to_server) => copied?,
                copied = copy(&mut from_server, &mut to_client) => return copied.map(drop),
            }
            to_client.write_all(reply).await?;
            to_client.shutdown().await?;
            // Closing with data unread would reset the connection, and the reply could be lost.
            copy(&mut from_client, &mut sink()).await.map(drop)
        }
    }
}

async fn copy_until(
    sign: &[u8],
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    while let length @ 1.. = from.read(&mut buffer).await? {
        if buffer[..length].windows(sign.len()).any(|part| part == sign) {
            return Ok(());
        }
        to.write_all(&buffer[..length]).await?;
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

/// Reading goes on while earlier data waits, as on a long cable.
async fn copy_late(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
) -> io::Result<()> {
    let (sender, mut under_way) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 64 * 1024];
        while let length @ 1.. = from.read(&mut buffer).await? {
            sender.send((Instant::now() + delay, buffer[..length].to_vec())).map_err(io::Error::other)?;
        }
        Ok(())
    };
    let write = async {
        while let Some((due, data)) = under_way.recv().await {
            sleep_until(due).await;
            to.write_all(&data).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(read, write).map(drop)
}
