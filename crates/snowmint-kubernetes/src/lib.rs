//! Lease [snowmint] node numbers from the Kubernetes API. Nothing is installed in the cluster but a Role.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_kubernetes::KubernetesStore;
//!
//! // Once, when deploying: snowmint lease init k8s://shop/orders
//! let ids = Generator::builder().lease(KubernetesStore::new("k8s://shop/orders")?)?;
//! assert!(ids.next_id()? < ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `latest-api` chooses k8s-openapi's newest API version. Only one may be chosen in a
//! program, so turn the feature off if yours chooses another.

mod dial;
mod error;
mod names;
mod objects;
mod proxy;

use std::{
    fmt,
    sync::Arc,
    time::{Instant, SystemTime},
};

use kube::Client;
use snowmint::lease::{Bridge, Store, StoreError, Swap};
use snowmint_net::Failover;
use tokio::runtime::Handle;

use crate::{
    dial::Dialer,
    names::Names,
    objects::{Change, Objects},
};

const USAGE: &str = "k8s://KUBE_NAMESPACE/NAMESPACE";
/// Kubernetes writes one object a request, so this many requests run at once.
const MOST_SWAPS: usize = 32;
/// For more keys than this, one list of the whole namespace is cheaper than a request for each.
const MOST_SINGLE_READS: usize = 4;

/// A lease namespace in Kubernetes: one `Lease` object for each key, named `snowmint.NAMESPACE.KEY`.
///
/// Both namespaces' names are 1 to 63 lower-case ASCII letters, digits or `-`, with no `-` at either end.
///
/// ```
/// let error = snowmint_kubernetes::KubernetesStore::new("k8s://shop/Orders").unwrap_err();
/// assert!(error.to_string().contains(r#"the namespace "Orders" must be"#));
/// ```
#[derive(Clone)]
pub struct KubernetesStore {
    route: Route,
    names: Names,
}

#[derive(Clone)]
enum Route {
    Own(Arc<Failover<Dialer>>),
    /// A client's connections belong to the runtime that it was made in.
    Shared(Client, Bridge),
}

impl KubernetesStore {
    /// A store for `k8s://KUBE_NAMESPACE/NAMESPACE`, with a client and a runtime of its own. It connects when
    /// first used.
    ///
    /// The cluster is the current context of the file in the environment variable `KUBECONFIG`. If that is not
    /// set, it is the cluster of the pod that this runs in, with the pod's service account. `~/.kube/config` is
    /// read only if `KUBECONFIG` names it.
    ///
    /// When it first connects, it installs ring as the process's rustls provider if there is none. So install
    /// your own before that.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or the environment names no usable cluster.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let path = url.trim().split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("k8s"));
        let (_, path) = path.ok_or_else(|| malformed("does not start with k8s://"))?;
        // Checked first, so that no later message repeats a password.
        if path.contains(['@', ':', '?', '=']) {
            return Err(malformed(
                "takes no user, server or parameter, which come from the pod or KUBECONFIG",
            ));
        }
        let (kube_namespace, namespace) =
            path.split_once('/').ok_or_else(|| malformed("has only one name"))?;
        let names = Names::new(kube_namespace, namespace)?;
        let dialer = Dialer::from_environment()?;
        let endpoints = vec![dialer.endpoint()];
        Ok(Self { route: Route::Own(Arc::new(Failover::new(dialer, endpoints))), names })
    }

    /// A store that uses the application's client, which is one of kube 5. A new major version of kube will take
    /// one of this crate too.
    ///
    /// Requests run on the tokio runtime that this is called in. So do not block that runtime while they are
    /// due: use `lease_async` and `release_async`, and call `lease::init` or `lease::list` in `spawn_blocking`.
    ///
    /// ```no_run
    /// use snowmint::Generator;
    /// use snowmint_kubernetes::KubernetesStore;
    ///
    /// # async fn serve(client: kube::Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let store = KubernetesStore::from_client(client.clone(), client.default_namespace(), "orders")?;
    /// let ids = Generator::builder().lease_async(store).await?;
    /// assert!(ids.next_id()? < ids.next_id()?);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If a name is not allowed, or this is called outside a tokio runtime.
    pub fn from_client(client: Client, kube_namespace: &str, namespace: &str) -> Result<Self, StoreError> {
        let names = Names::new(kube_namespace, namespace)?;
        let runtime = Handle::try_current().map_err(|_| {
            StoreError::fatal("a store over a client must be made inside the client's tokio runtime")
        })?;
        Ok(Self { route: Route::Shared(client, Bridge::new(move |task| drop(runtime.spawn(task)))), names })
    }

    fn call<T: Send + 'static, F: Future<Output = Result<T, StoreError>> + Send + 'static>(
        &self,
        deadline: Instant,
        request: impl Fn(Objects) -> F,
    ) -> Result<T, StoreError> {
        let request = |client: &Client| request(Objects::new(client.clone(), self.names.clone()));
        match &self.route {
            Route::Own(server) => server.call(deadline, |client, deadline| {
                client.run(deadline, async |client| request(client).await)
            }),
            Route::Shared(client, bridge) => bridge.run(deadline, request(client)),
        }
    }
}

fn malformed(how: &str) -> StoreError {
    StoreError::fatal(format_args!("the URL {how}; the form is {USAGE}"))
}

impl Store for KubernetesStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.get_many(&[key], deadline)?.pop().flatten())
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        Ok(self.swap_many(&[Swap::new(key, expected, new)], deadline)? == [true])
    }

    /// The `Date` header of the API server's reply, rounded up to a second.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(deadline, Objects::now)
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let names = keys.iter().map(|key| self.names.object(key)).collect::<Result<Vec<_>, _>>()?;
        if names.len() > MOST_SINGLE_READS {
            return self.call(deadline, |objects| objects.list(names.clone()));
        }
        self.call(deadline, |objects| objects.get_each(names.clone()))
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let changes = swaps.iter().take(MOST_SWAPS).map(|swap| Change::new(&self.names, swap));
        let changes = changes.collect::<Result<Vec<_>, _>>()?;
        self.call(deadline, |objects| objects.swap_each(changes.clone()))
    }

    /// Those in the same Kubernetes namespace.
    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, Objects::other_namespaces)
    }
}

impl fmt::Debug for KubernetesStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("KubernetesStore");
        if let Route::Own(server) = &self.route {
            shown.field("server", server);
        }
        shown.field("names", &self.names).finish_non_exhaustive()
    }
}
