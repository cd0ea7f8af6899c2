//! Compare-and-swap on values, made from ZooKeeper's on versions.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use snowmint::lease::{History, Swap};
use snowmint_net::Namespace;
use zookeeper_client::{Acls, Client, CreateMode, Error, SessionState, Stat};

pub(crate) struct Znodes {
    client: Client,
    acls: Acls<'static>,
}

impl Znodes {
    pub(crate) fn new(client: Client, acls: Acls<'static>) -> Self {
        Self { client, acls }
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        // A missing record is taken for damage, so it must not be just a follower that lags.
        Ok(self.read_expecting(path, |_| true).await?.map(|(value, _)| value))
    }

    /// The swap's key is a whole path, here and in `swap_many`.
    pub(crate) async fn swap(&self, namespace: &Namespace, swap: Swap<'_>) -> Result<bool, Error> {
        match swap.expected() {
            Some(expected) => self.replace(swap.key(), expected, swap.value()).await,
            None => self.create(namespace, swap.key(), swap.value()).await,
        }
    }

    /// The client sends a request when it is made, not when it is awaited, so these share one round trip.
    pub(crate) async fn read_many(
        &self,
        paths: impl Iterator<Item = &str>,
    ) -> Result<Vec<Option<(Vec<u8>, Stat)>>, Error> {
        let client = self.client()?;
        let caught_up = client.sync("/");
        let reads: Vec<_> = paths.map(|path| client.get_data(path)).collect();
        caught_up.await?;
        let mut found = Vec::new();
        for read in reads {
            found.push(unless_missing(read.await)?);
        }
        Ok(found)
    }

    /// One round trip reads the versions, and another sends every write.
    pub(crate) async fn swap_many(
        &self,
        namespace: &Namespace,
        swaps: &[Swap<'_>],
    ) -> Result<Vec<bool>, Error> {
        let found = self.read_many(swaps.iter().map(Swap::key)).await?;
        let (client, options) = (self.client()?, CreateMode::Persistent.with_acls(self.acls));
        let (mut creations, mut replacements) = (Vec::new(), Vec::new());
        for (at, (swap, found)) in swaps.iter().zip(found).enumerate() {
            match (swap.expected(), found) {
                (None, None) => creations.push((at, client.create(swap.key(), swap.value(), &options))),
                (Some(expected), Some((value, stat))) if value == expected => {
                    replacements.push((at, client.set_data(swap.key(), swap.value(), Some(stat.version))));
                }
                _ => {}
            }
        }
        let mut outcomes = Vec::new();
        for (at, creation) in creations {
            outcomes.push((at, creation.await.map(drop)));
        }
        for (at, replacement) in replacements {
            outcomes.push((at, replacement.await.map(drop)));
        }
        let mut matched = vec![false; swaps.len()];
        for (at, outcome) in outcomes {
            matched[at] = match outcome {
                // Someone else wrote meanwhile, or the namespace's znode is missing.
                Err(Error::BadVersion | Error::NodeExists | Error::NoNode) => {
                    self.swap(namespace, swaps[at]).await?
                }
                written => written.map(|()| true)?,
            };
        }
        Ok(matched)
    }

    /// A session never moves to another ensemble, so this is the history of the requests before it.
    pub(crate) async fn history(&self, namespace: &Namespace) -> Result<History, Error> {
        let stat = self.client()?.check_stat(&namespace.path()).await?;
        // A copy of the znode was created later, so the position falls as the time rises. The time is not part
        // of the name, because creating the znode for the first time loses nothing.
        Ok(History::new("zookeeper").at(stat.map_or(0, |stat| i64::MAX.abs_diff(stat.ctime))))
    }

    /// When and by which transaction a znode was created. An ensemble has no ID, but its members agree on this.
    pub(crate) async fn origin(&self, path: &str) -> Result<String, Error> {
        self.client()?.sync("/").await?;
        let stat = self.client()?.check_stat(path).await?;
        Ok(stat.map(|stat| format!("{} {}", stat.czxid, stat.ctime)).unwrap_or_default())
    }

    pub(crate) async fn other_namespaces(&self, ours: &Namespace) -> Result<Vec<String>, Error> {
        let mut names = match self.client()?.list_children(Namespace::ROOT).await {
            Err(Error::NoNode | Error::NoAuth) => Vec::new(),
            names => names?,
        };
        names.retain(|name| name != ours.name());
        names.sort();
        names.truncate(Namespace::MOST_LISTED);
        Ok(names)
    }

    async fn replace(&self, path: &str, expected: &[u8], new: &[u8]) -> Result<bool, Error> {
        loop {
            let found = self.read_expecting(path, |value| value == expected).await?;
            let Some((_, stat)) = found.filter(|(value, _)| value == expected) else {
                return Ok(false);
            };
            match self.client()?.set_data(path, new, Some(stat.version)).await {
                // A newer version may hold the same value.
                Err(Error::BadVersion | Error::NoNode) => {}
                written => return written.map(|_| true),
            }
        }
    }

    async fn create(&self, namespace: &Namespace, path: &str, new: &[u8]) -> Result<bool, Error> {
        match self.create_one(path, new, self.acls).await {
            Err(Error::NoNode) => {}
            created => return created,
        }
        if self.client()?.check_stat(Namespace::ROOT).await?.is_none() {
            // Open, since other users keep their namespaces here too. Children do not inherit an ACL.
            self.create_one(Namespace::ROOT, b"", Acls::anyone_all()).await?;
        }
        self.create_one(&namespace.path(), b"", self.acls).await?;
        self.create_one(path, new, self.acls).await
    }

    pub(crate) async fn touch(&self, path: &str) -> Result<Option<SystemTime>, Error> {
        let stat = unless_missing(self.client()?.set_data(path, b"", None).await)?;
        Ok(stat.map(|stat| UNIX_EPOCH + Duration::from_millis(stat.mtime.try_into().unwrap_or(0))))
    }

    /// Before it returns anything unexpected, the server catches up with its leader.
    async fn read_expecting(
        &self,
        path: &str,
        is_expected: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<(Vec<u8>, Stat)>, Error> {
        let found = unless_missing(self.client()?.get_data(path).await)?;
        if found.as_ref().is_some_and(|(value, _)| is_expected(value)) {
            return Ok(found);
        }
        self.client()?.sync(path).await?;
        unless_missing(self.client()?.get_data(path).await)
    }

    async fn create_one(&self, path: &str, value: &[u8], acls: Acls<'static>) -> Result<bool, Error> {
        match self.client()?.create(path, value, &CreateMode::Persistent.with_acls(acls)).await {
            Err(Error::NodeExists) => Ok(false),
            created => created.map(|_| true),
        }
    }

    /// A disconnected client would hold the request back while it redials its one server.
    fn client(&self) -> Result<&Client, Error> {
        match self.client.state() {
            SessionState::SyncConnected => Ok(&self.client),
            _ => Err(Error::ConnectionLoss),
        }
    }
}

fn unless_missing<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::NoNode) => Ok(None),
        _ => outcome.map(Some),
    }
}
