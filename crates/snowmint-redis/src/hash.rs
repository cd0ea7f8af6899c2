//! The requests.
//!
//! A namespace is one hash, so Redis keeps or loses it whole. With a key for each record, it could lose a slot
//! and the note of that loss, and keep the rest as if nothing had happened.

use std::time::{Duration, SystemTime};

use redis::{aio::MultiplexedConnection, cmd};
use snowmint::lease::{History, StoreError, Swap};
use snowmint_net::Namespace;

use crate::{error::store_error, info::Info, place::Server, replicas};

const PREFIX: &str = "snowmint:";
/// A field that is written only to be replicated. No key of a record has an underscore.
const PROBE: &str = "_replicated";
/// The search for other namespaces looks at this many keys a request, and at a million in all.
const SCAN_STEP: u32 = 10_000;
const MOST_SCAN_STEPS: u32 = 100;

#[derive(Clone, Debug)]
pub(crate) struct Hash {
    name: String,
    /// If there are other hosts, one of them may have taken writes since this one started.
    has_one_host: bool,
}

impl Hash {
    pub(crate) fn new(namespace: &Namespace, has_one_host: bool) -> Self {
        Self { name: format!("{PREFIX}{}", namespace.name()), has_one_host }
    }

    pub(crate) async fn get(
        &self,
        connection: &mut MultiplexedConnection,
        keys: &[&str],
    ) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        Info::check(connection).await?;
        cmd("HMGET").arg(&self.name).arg(keys).query_async(connection).await.map_err(store_error)
    }

    /// Whether each swap matched, and the server's history.
    pub(crate) async fn swap(
        &self,
        server: &mut Server,
        swaps: &[Swap<'_>],
    ) -> Result<(Vec<bool>, History), StoreError> {
        let before = Info::check(&mut server.connection).await?;
        let (place, connection) = (server.place().await?, &mut server.connection);
        // The text is sent each time. It is short, and a server that has restarted would not know its digest.
        let mut script = cmd("EVAL");
        script.arg(include_str!("swap.lua")).arg(1).arg(&self.name);
        script.arg(before.run()).arg(before.uptime()).arg(place.unwrap_or_default());
        for swap in swaps {
            let expected = swap.expected();
            script
                .arg(swap.key())
                .arg(expected.is_some())
                .arg(expected.unwrap_or_default())
                .arg(swap.value());
        }
        let (matched, is_restart): (Vec<bool>, bool) =
            script.query_async(connection).await.map_err(store_error)?;
        // A proxy can move a connection to another server between two requests.
        let after = Info::check(connection).await?;
        if before.name() != after.name() {
            return Err(StoreError::retryable("the server restarted or was replaced during the write"));
        }
        if let Some(replicas) = after.good_replicas().filter(|_| matched.contains(&true)) {
            self.await_replicas(connection, replicas).await?;
        }
        let age = after.time_as_primary().filter(|_| is_restart && self.has_one_host);
        Ok((matched, History::new(after.name()).began_ago(age.unwrap_or_default())))
    }

    /// `min-replicas-to-write` should stop a primary that has been replaced, but it has two gaps.
    async fn await_replicas(
        &self,
        connection: &mut MultiplexedConnection,
        count: u32,
    ) -> Result<(), StoreError> {
        // Redis 6.2 ignores the setting in scripts, so a plain write follows.
        cmd("HSET").arg(&self.name).arg(PROBE).arg("").exec_async(connection).await.map_err(store_error)?;
        // A server that was frozen goes on believing in its replicas for a moment, so they must answer.
        replicas::confirm(connection, count).await
    }

    pub(crate) async fn other_namespaces(
        &self,
        connection: &mut MultiplexedConnection,
    ) -> Result<Vec<String>, StoreError> {
        let (mut names, mut cursor) = (Vec::new(), 0);
        for _ in 0..MOST_SCAN_STEPS {
            let mut scan = cmd("SCAN");
            scan.arg(cursor).arg("MATCH").arg(format!("{PREFIX}*")).arg("COUNT").arg(SCAN_STEP);
            let keys: Vec<Vec<u8>>;
            (cursor, keys) = match scan.arg("TYPE").arg("hash").query_async::<(u64, _)>(connection).await {
                Err(error) if matches!(error.code(), Some("NOPERM" | "ERR")) => break,
                step => step.map_err(store_error)?,
            };
            let others = keys.iter().filter(|key| **key != self.name.as_bytes());
            names.extend(others.map(|key| String::from_utf8_lossy(&key[PREFIX.len()..]).into_owned()));
            if cursor == 0 {
                break;
            }
        }
        names.retain(|name| Namespace::new(name).is_ok());
        names.sort();
        names.dedup();
        names.truncate(Namespace::MOST_LISTED);
        Ok(names)
    }
}

pub(crate) async fn now(connection: &mut MultiplexedConnection) -> Result<SystemTime, StoreError> {
    let (seconds, micros): (u32, u32) = cmd("TIME").query_async(connection).await.map_err(store_error)?;
    Ok(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()) + Duration::from_micros(micros.into()))
}
