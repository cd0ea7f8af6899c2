//! A store that a test can slow down, hang, roll back and fail over.

use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant, SystemTime},
};

use snowmint::{
    Clock, Generator, Layout, ManualClock,
    lease::{self, History, Namespace, SlotState, Store, StoreError, Swap},
};

use crate::support::eventually;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Get,
    Swap,
    ManySwaps,
    Now,
}

type Hook = Arc<dyn Fn(Call, Instant) -> Result<(), StoreError> + Send + Sync>;

#[derive(Default)]
pub struct Settings {
    pub values: BTreeMap<String, Vec<u8>>,
    pub history: Option<History>,
    pub clock: Option<ManualClock>,
    pub may_restart_empty: bool,
    /// In place of the usual 5 s.
    pub skew: Option<Duration>,
    pub matches_nothing: bool,
    /// A key for which any batch of reads is refused.
    pub denied: Option<&'static str>,
    pub calls: u64,
    hook: Option<Hook>,
}

#[derive(Clone, Default)]
pub struct Rig(Arc<Mutex<Settings>>);

impl Rig {
    pub fn with_nodes(nodes: RangeInclusive<u64>) -> Self {
        Self::default().init(Namespace::new(Layout::DEFAULT).nodes(nodes))
    }

    pub fn init(self, namespace: Namespace) -> Self {
        lease::init(&self, &namespace).unwrap();
        self
    }

    pub fn set(&self) -> MutexGuard<'_, Settings> {
        self.0.lock().unwrap()
    }

    /// `hook` runs after each call has taken effect, and can delay or replace its answer.
    pub fn after_calls(
        &self,
        hook: impl Fn(Call, Instant) -> Result<(), StoreError> + Send + Sync + 'static,
    ) {
        self.set().hook = Some(Arc::new(hook));
    }

    pub fn heal(&self) {
        self.set().hook = None;
    }

    /// Slots that are marked as held, whatever their time.
    pub fn occupied(&self) -> usize {
        let is_occupied = |slot: &&lease::Slot| matches!(slot.state(), SlotState::Held | SlotState::Expired);
        lease::list(self).unwrap().slots().iter().filter(is_occupied).count()
    }

    fn call<T>(
        &self,
        call: Call,
        deadline: Instant,
        work: impl FnOnce(&mut Settings) -> T,
    ) -> Result<T, StoreError> {
        let mut settings = self.set();
        settings.calls += 1;
        let (answer, hook) = (work(&mut settings), settings.hook.clone());
        drop(settings);
        hook.map_or(Ok(()), |hook| hook(call, deadline)).map(|()| answer)
    }
}

impl Settings {
    fn swap(&mut self, swap: &Swap<'_>) -> bool {
        let matches =
            !self.matches_nothing && self.values.get(swap.key()).map(Vec::as_slice) == swap.expected();
        if matches {
            self.values.insert(swap.key().into(), swap.value().into());
        }
        matches
    }
}

impl Store for Rig {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.get_many(&[key], deadline)?.remove(0))
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        Ok(self.swap_with_history(key, old, new, deadline)?.0)
    }

    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(Call::Now, deadline, |settings| settings.clock.as_ref().map(Clock::now))
    }

    fn swap_with_history(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        self.call(Call::Swap, deadline, |settings| {
            (settings.swap(&Swap::new(key, old, new)), settings.history.clone())
        })
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        if let Some(key) = self.set().denied.filter(|key| keys.contains(key)) {
            return Err(StoreError::fatal(format_args!("{key} is denied")));
        }
        self.call(Call::Get, deadline, |settings| {
            keys.iter().map(|key| settings.values.get(*key).cloned()).collect()
        })
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        self.call(Call::ManySwaps, deadline, |settings| {
            swaps.iter().map(|swap| settings.swap(swap)).collect()
        })
    }

    fn default_skew(&self) -> Duration {
        self.set().skew.unwrap_or(Duration::from_secs(5))
    }

    fn may_restart_empty(&self) -> bool {
        self.set().may_restart_empty
    }
}

pub fn await_renewals(ids: &Generator, count: u64) {
    eventually(|| (ids.stats().renewals() >= count).then_some(()));
}

pub fn await_trouble(ids: &Generator, part: &str) {
    eventually(|| ids.stats().lease_error().filter(|trouble| trouble.contains(part)).map(drop));
}
