//! Any store, and the ways to reach it.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Timestamp,
    lease::{self, Namespace, Slot, Store},
};
#[cfg(feature = "optional-stores")]
use store_tests::optional::{self, Optional};
use store_tests::{Kind, fresh_namespace, wait_until};

use super::{SLOTS, fleet::Environment, worker};

const POLL: Duration = Duration::from_millis(400);

pub type Ceilings = Vec<Option<Timestamp>>;

#[derive(Clone, Copy)]
pub enum Subject {
    Usual(Kind),
    #[cfg(feature = "optional-stores")]
    Optional(Optional),
}

impl Subject {
    pub fn open(self, url: &str) -> Box<dyn Store> {
        match self {
            Self::Usual(kind) => kind.open(url),
            #[cfg(feature = "optional-stores")]
            Self::Optional(kind) => kind.open(url),
        }
    }

    fn url(self, hosts: &str, namespace: &str) -> String {
        match self {
            Self::Usual(kind) => kind.url(hosts, namespace),
            #[cfg(feature = "optional-stores")]
            Self::Optional(kind) => kind.url(hosts, namespace),
        }
    }
}

/// A namespace of [`SLOTS`] slots, whose holders all use its largest window.
pub struct Arena {
    subject: Subject,
    pub name: String,
    pub window: Duration,
    /// For the test's own connections, which no fault cuts.
    url: String,
    store: Arc<dyn Store>,
}

impl Arena {
    pub fn new(subject: Subject, hosts: &str, window: Duration) -> Self {
        let name = fresh_namespace();
        let url = subject.url(hosts, &name);
        let arena = Self { subject, store: subject.open(&url).into(), url, name, window };
        lease::init_first_time(&arena.store, &arena.namespace()).unwrap();
        arena
    }

    #[cfg(feature = "optional-stores")]
    pub fn reach_at(&mut self, hosts: &str) {
        self.url = self.subject.url(hosts, &self.name);
        self.store = self.subject.open(&self.url).into();
    }

    /// As a user would, after the store has lost the whole namespace.
    #[cfg(feature = "optional-stores")]
    pub fn init_again(&self) {
        lease::init(&self.store, &self.namespace()).unwrap();
    }

    fn namespace(&self) -> Namespace {
        let layout = format!("time:41,node:10,seq:12,tick={}ms,epoch=2024-01-01", worker::TICK.as_millis());
        Namespace::new(layout.parse().unwrap()).nodes(0..=SLOTS as u64 - 1).max_window(self.window)
    }

    pub fn may_restart_empty(&self) -> bool {
        self.store.may_restart_empty()
    }

    pub fn ceilings(&self) -> Ceilings {
        ceilings_in(&self.store)
    }

    pub fn await_ceilings_above(&self, earlier: &Ceilings) {
        wait_until("every holder renews", || {
            thread::sleep(POLL);
            all_rose(earlier, &self.ceilings())
        });
    }

    /// Asks on a new connection each time, and returns how long the slowest answer took.
    pub fn await_renewals(&self) -> Duration {
        let (mut first, mut slowest) = (None, Duration::ZERO);
        wait_until("every holder renews", || {
            let asked = Instant::now();
            let ceilings = ceilings_in(&self.subject.open(&self.url));
            slowest = slowest.max(asked.elapsed());
            thread::sleep(POLL);
            all_rose(first.get_or_insert_with(|| ceilings.clone()), &ceilings)
        });
        slowest
    }

    /// Waits until new holders are told to wait.
    #[cfg(feature = "optional-stores")]
    pub fn await_quarantine(&self) {
        wait_until("the namespace is in quarantine", || {
            lease::list(&self.store).is_ok_and(|listing| listing.closed_until().is_some())
        });
    }

    /// The environment of a worker that reaches the namespace at `hosts`.
    pub fn environment(&self, hosts: &str) -> Environment {
        let common = vec![
            (worker::URL, self.subject.url(hosts, &self.name)),
            (worker::WINDOW_MS, self.window.as_millis().to_string()),
        ];
        #[cfg(feature = "optional-stores")]
        if let Subject::Optional(Optional::KubernetesUrl) = self.subject {
            let file = store_tests::servers::state_file(&fresh_namespace());
            std::fs::write(&file, optional::kubeconfig("orders", hosts)).unwrap();
            return [common, vec![("KUBECONFIG", file)]].concat();
        }
        common
    }
}

fn ceilings_in(store: &dyn Store) -> Ceilings {
    let mut listing = None;
    wait_until("the store answers", || {
        listing = lease::list(store).ok();
        listing.is_some()
    });
    listing.unwrap().slots().iter().map(Slot::ceiling).collect()
}

fn all_rose(earlier: &Ceilings, now: &Ceilings) -> bool {
    now.iter().zip(earlier).all(|(now, earlier)| now > earlier)
}
