//! Leases on a runtime with one thread, from a store whose every call needs that runtime.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex, mpsc},
    task::Poll,
    time::{Duration, Instant},
};

use snowmint::{
    Generator,
    lease::{Bridge, Store, StoreError},
};

use crate::{
    rig::{Call, Rig},
    support::{assert_says, eventually, ms},
};

struct OnRuntime(Rig, Bridge);

impl OnRuntime {
    fn new(rig: &Rig) -> Self {
        let runtime = tokio::runtime::Handle::current();
        Self(rig.clone(), Bridge::new(move |task| drop(runtime.spawn(task))))
    }

    fn visit(&self, deadline: Instant) -> Result<&Rig, StoreError> {
        self.1.run(deadline, async { Ok(()) }).map(|()| &self.0)
    }
}

impl Store for OnRuntime {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.visit(deadline)?.get(key, deadline)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.visit(deadline)?.compare_and_swap(key, old, new, deadline)
    }
}

/// Lets the runtime run meanwhile.
async fn until(mut holds: impl FnMut() -> bool + Send + 'static) {
    tokio::task::spawn_blocking(move || eventually(|| holds().then_some(()))).await.unwrap();
}

async fn poll_once_and_drop(future: impl Future) {
    let mut future = pin!(future);
    assert!(poll_fn(|context| Poll::Ready(future.as_mut().poll(context).is_pending())).await);
}

fn is_used_and_free(rig: &Rig) -> bool {
    rig.occupied() == 0 && !rig.set().values["slot-0"].windows(7).any(|part| part == b"label \n")
}

#[tokio::test]
async fn a_lease_is_taken_renewed_and_released() {
    let rig = Rig::with_nodes(0..=0);
    let lease = snowmint::lease::Lease::new(OnRuntime::new(&rig)).window(ms(1500));
    let ids = Generator::builder().lease_async(lease).await.unwrap();
    let watched = ids.clone();
    until(move || watched.stats().renewals() > 0).await;
    ids.next_id_async(tokio::time::sleep).await.unwrap();
    ids.release_async().await.unwrap();
    assert!(ids.try_next_id().is_err() && is_used_and_free(&rig));
}

#[tokio::test]
async fn a_start_that_is_cancelled_gives_its_node_back() {
    let rig = Rig::with_nodes(0..=0);
    poll_once_and_drop(Generator::builder().lease_async(OnRuntime::new(&rig))).await;
    until(move || is_used_and_free(&rig)).await;
}

#[tokio::test]
async fn a_release_that_is_cancelled_goes_on() {
    let rig = Rig::with_nodes(0..=0);
    let ids = Generator::builder().lease_async(OnRuntime::new(&rig)).await.unwrap();
    poll_once_and_drop(ids.release_async()).await;
    assert!(ids.try_next_id().is_err());
    until(move || is_used_and_free(&rig)).await;
}

/// A drop that waited could never be quicker than its limit, and one that does not is slow only on a busy machine.
/// So the next two tests try until one is quick, and this says when to give up.
const PATIENCE: Duration = Duration::from_secs(120);

fn time_to_drop(ids: Generator) -> Duration {
    let start = Instant::now();
    drop(ids);
    start.elapsed()
}

#[tokio::test]
async fn a_drop_does_not_wait_for_the_store() {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let rig = Rig::with_nodes(0..=0);
        // The store cannot answer while this thread is in `drop`.
        if time_to_drop(Generator::builder().lease_async(OnRuntime::new(&rig)).await.unwrap()) < ms(500) {
            return until(move || is_used_and_free(&rig)).await;
        }
    }
    panic!("every drop waited");
}

#[test]
fn the_drop_of_a_blocking_lease_returns_while_its_release_hangs() {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let (rig, gate) = (Rig::with_nodes(0..=0), Arc::new(Mutex::new(())));
        let ids = Generator::builder().lease(rig.clone()).unwrap();
        let (_closed, in_store, (arrive, arrived)) = (gate.lock().unwrap(), gate.clone(), mpsc::channel());
        rig.after_calls(move |call, _| {
            if call == Call::Swap && arrive.send(()).is_ok() {
                drop(in_store.lock());
            }
            Ok(())
        });
        // `release` would wait for this long.
        if time_to_drop(ids) < ms(3000) {
            return arrived.recv_timeout(PATIENCE).expect("the release never reached the store");
        }
    }
    panic!("every drop waited");
}

#[test]
fn a_request_that_outlives_its_deadline_or_its_runtime_is_dropped_and_fails() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let handle = runtime.handle().clone();
    let (bridge, connection) = (Bridge::new(move |task| drop(handle.spawn(task))), Arc::new(()));
    let borrowed = connection.clone();
    let stalled = async move {
        let _borrowed = borrowed;
        std::future::pending::<Result<(), StoreError>>().await
    };
    assert_says(bridge.run(Instant::now() + ms(20), stalled).unwrap_err(), &["timed out"]);
    eventually(|| (Arc::strong_count(&connection) == 1).then_some(()));
    drop(runtime);
    assert_says(bridge.run(Instant::now() + ms(30_000), async { Ok(()) }).unwrap_err(), &["has stopped"]);
}
