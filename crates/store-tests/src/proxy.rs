//! A loopback proxy whose link can be cut.

use std::{future::pending, io};

use snowmint::lease::Store;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    runtime::{Builder, Runtime},
    sync::watch,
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

#[derive(Debug)]
pub struct Proxy {
    address: String,
    link: watch::Sender<Link>,
    _runtime: Runtime,
}

impl Proxy {
    pub fn to(server: &str) -> Self {
        Self::on("127.0.0.1", server)
    }

    /// Listens on another loopback address.
    pub fn on(ip: &str, server: &str) -> Self {
        Self::start(ip, Some(server.into()), Link::Open)
    }

    /// With no server behind it.
    pub fn dead_end(link: Link) -> Self {
        Self::start("127.0.0.1", None, link)
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// A connection that has been cut never carries anything again.
    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }

    /// Closes the link, and waits until `store` reports a passing failure.
    pub fn cut_until_noticed(&self, store: &dyn Store) {
        self.set(Link::Closed);
        wait_until("the cut is noticed", || {
            store.get("key", patiently()).is_err_and(|error| error.is_retryable())
        });
    }

    fn start(ip: &str, server: Option<String>, link: Link) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_io().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((ip, 0))).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (link, watcher) = watch::channel(link);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, server.clone(), watcher.clone()));
            }
        });
        Self { address, link, _runtime: runtime }
    }
}

async fn carry(mut client: TcpStream, server: Option<String>, mut link: watch::Receiver<Link>) {
    tokio::select! {
        biased;
        _ = link.wait_for(|link| *link != Link::Open) => {}
        _ = forward(&mut client, server) => return,
    }
    let _ = link.wait_for(|link| *link == Link::Closed).await;
}

async fn forward(client: &mut TcpStream, server: Option<String>) -> io::Result<()> {
    let Some(server) = server else {
        return pending().await;
    };
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    copy_bidirectional(client, &mut server).await.map(drop)
}
