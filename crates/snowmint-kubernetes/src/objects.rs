//! Records as `Lease` objects.
//!
//! A record is the annotation `snowmint-record`, in base64. The object's own fields are left empty, so nothing
//! in the cluster takes it for a lease that can expire.

use std::{
    collections::HashMap,
    time::{Duration, SystemTime},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use futures_util::future::try_join_all;
use http::{Request, Response, header::DATE};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    Api, Client, Error, ResourceExt,
    api::{ListParams, PostParams},
    client::Body,
};
use snowmint::lease::{StoreError, Swap};
use snowmint_net::Namespace;

use crate::{error::store_error, names::Names};

const RECORD_ANNOTATION: &str = "snowmint-record";
const NAMESPACE_LABEL: &str = "snowmint-namespace";

/// A [`Swap`] in the form that it is stored in.
#[derive(Clone)]
pub(crate) struct Change {
    name: String,
    expected: Option<String>,
    new: String,
}

impl Change {
    pub(crate) fn new(names: &Names, swap: &Swap<'_>) -> Result<Self, StoreError> {
        let expected = swap.expected().map(|value| STANDARD.encode(value));
        Ok(Self { name: names.object(swap.key())?, expected, new: STANDARD.encode(swap.value()) })
    }
}

pub(crate) struct Objects {
    client: Client,
    leases: Api<Lease>,
    namespace: String,
}

impl Objects {
    pub(crate) fn new(client: Client, Names { kube_namespace, namespace }: Names) -> Self {
        Self { leases: Api::namespaced(client.clone(), &kube_namespace), client, namespace }
    }

    pub(crate) async fn get_each(self, names: Vec<String>) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let found = self.ask(|| try_join_all(names.iter().map(|name| self.get(name)))).await?;
        found.iter().map(|object| object.as_ref().map(record).transpose()).collect()
    }

    pub(crate) async fn list(self, names: Vec<String>) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let ours = ListParams::default().labels(&format!("{NAMESPACE_LABEL}={}", self.namespace));
        let all = self.ask(|| self.leases.list(&ours)).await?;
        let by_name: HashMap<String, &Lease> = all.iter().map(|object| (object.name_any(), object)).collect();
        names.iter().map(|name| by_name.get(name).copied().map(record).transpose()).collect()
    }

    pub(crate) async fn swap_each(self, changes: Vec<Change>) -> Result<Vec<bool>, StoreError> {
        try_join_all(changes.iter().map(|change| self.ask(|| self.swap(change)))).await
    }

    /// Lists one object of each, and skips the rest.
    pub(crate) async fn other_namespaces(self) -> Result<Vec<String>, StoreError> {
        let mut known = vec![self.namespace.clone()];
        while known.len() <= Namespace::MOST_LISTED {
            let unknown = format!("{NAMESPACE_LABEL},{NAMESPACE_LABEL} notin ({})", known.join(","));
            let next = match self.leases.list(&ListParams::default().labels(&unknown).limit(1)).await {
                Err(Error::Api(status)) if status.is_forbidden() => None,
                found => found.map_err(store_error)?.items.pop(),
            };
            let Some(name) = next.and_then(|mut object| object.labels_mut().remove(NAMESPACE_LABEL)) else {
                break;
            };
            known.push(name);
        }
        Ok(known.split_off(1))
    }

    /// Any reply has a date, even a refusal, so this needs no privilege.
    pub(crate) async fn now(self) -> Result<Option<SystemTime>, StoreError> {
        let reply = self.visit("/version").await?;
        let date = reply.headers().get(DATE).and_then(|date| date.to_str().ok());
        let second = date.and_then(|date| httpdate::parse_http_date(date).ok());
        // Rounded down, it would make a correct clock look fast.
        Ok(second.map(|second| second + Duration::from_secs(1)))
    }

    /// Only the API server's own word means that an object is absent. A proxy's 404 does not.
    async fn get(&self, name: &str) -> Result<Option<Lease>, Error> {
        match self.leases.get(name).await {
            Err(Error::Api(status)) if status.reason == "NotFound" => Ok(None),
            found => found.map(Some),
        }
    }

    async fn swap(&self, Change { name, expected, new }: &Change) -> Result<bool, Error> {
        if expected.is_none() {
            let mut object = Lease::default();
            object.metadata.name = Some(name.clone());
            return match self.leases.create(&PostParams::default(), &self.with_record(object, new)).await {
                Err(Error::Api(status)) if status.reason == "AlreadyExists" => Ok(false),
                created => created.map(|_| true),
            };
        }
        loop {
            let current = self.get(name).await?;
            let Some(object) =
                current.filter(|object| object.annotations().get(RECORD_ANNOTATION) == expected.as_ref())
            else {
                return Ok(false);
            };
            // The object carries the version and the UID that were read, so this fails if it has been changed or
            // deleted since. Someone may just have added a label, so the record is compared again.
            match self.leases.replace(name, &PostParams::default(), &self.with_record(object, new)).await {
                Err(Error::Api(status)) if status.is_conflict() => {}
                replaced => return replaced.map(|_| true),
            }
        }
    }

    fn with_record(&self, mut object: Lease, record: &str) -> Lease {
        object.labels_mut().insert(NAMESPACE_LABEL.into(), self.namespace.clone());
        object.annotations_mut().insert(RECORD_ANNOTATION.into(), record.into());
        object
    }

    /// An API server that is starting refuses everyone until it has loaded the Roles. So a refusal is final
    /// only if it is repeated by a server that is ready.
    async fn ask<T, F: Future<Output = Result<T, Error>>>(
        &self,
        request: impl Fn() -> F,
    ) -> Result<T, StoreError> {
        match request().await {
            Err(Error::Api(status)) if status.is_forbidden() => {
                if !self.visit("/readyz").await?.status().is_success() {
                    return Err(StoreError::retryable(format_args!(
                        "the API server is not ready: {}",
                        status.message
                    )));
                }
                request().await.map_err(store_error)
            }
            outcome => outcome.map_err(store_error),
        }
    }

    /// The body is read too, or else the connection could not be used again.
    async fn visit(&self, path: &str) -> Result<Response<()>, StoreError> {
        let request = Request::get(path).body(Body::empty()).map_err(StoreError::fatal)?;
        let (head, body) = self.client.send(request).await.map_err(store_error)?.into_parts();
        body.collect_bytes().await.map_err(store_error)?;
        Ok(Response::from_parts(head, ()))
    }
}

fn record(object: &Lease) -> Result<Vec<u8>, StoreError> {
    object.annotations().get(RECORD_ANNOTATION).and_then(|text| STANDARD.decode(text).ok()).ok_or_else(|| {
        let name = object.name_any();
        StoreError::fatal(format_args!(
            "the Lease object {name:?} has no annotation {RECORD_ANNOTATION} in base64"
        ))
    })
}
