//! Which node numbers this process uses, so that two of its generators never repeat each other.

use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    sync::{Arc, Mutex, PoisonError, Weak, atomic::Ordering::Relaxed},
};

use crossbeam_utils::CachePadded;

use super::{
    state::{NodeState, SharedState},
    step::{Grant, Rules},
    ticks::Tick,
};
use crate::{
    clock::{
        host::BaseClock,
        ticker::BEAT,
        units::{Micros, Time},
    },
    layout::geometry::{Geometry, collide_through_tag, max_of},
    sys::fork::{self, Process},
};

/// Why a generator cannot have the nodes that it asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Conflict {
    /// The process that this one was forked from uses this node.
    Parent(u64),
    /// Another generator has some of the nodes, but not the same block.
    Overlap(RangeInclusive<u64>),
    /// A lease has these nodes.
    Leased(RangeInclusive<u64>),
    /// A layout that differs only in its tag has used these nodes of its own, whose IDs can be the same.
    OtherTag(RangeInclusive<u64>),
    /// The first generator with these nodes had less of this setting, and a restart waits for no more than that.
    Exceeds { setting: &'static str, asked: Micros, first: Micros },
}

/// Kept for the life of the process, so that a later generator goes on where an earlier one stopped.
struct Fixed {
    state: SharedState,
    last_node: u64,
    max_lead: Micros,
    trust: Micros,
    owner: Process,
}

struct Leased {
    state: Weak<CachePadded<NodeState>>,
    space: Geometry,
    block_bits: u8,
    /// The node that it last tried to take. Until that succeeds, it may still mint as another.
    wanted: u64,
    owner: Process,
}

struct Registry {
    /// By ID space and lowest node. No two entries overlap.
    fixed: BTreeMap<Geometry, BTreeMap<u64, Fixed>>,
    leased: Vec<Leased>,
    /// Where the ticks of ended leases stop, by ID space, lowest node and highest node.
    ended: BTreeMap<(Geometry, u64, u64), Tick>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { fixed: BTreeMap::new(), leased: Vec::new(), ended: BTreeMap::new() });

fn with_registry<T>(work: impl FnOnce(&mut Registry) -> T) -> T {
    fork::call_in_child(close_shortcuts);
    fork::uninterrupted(|| work(&mut REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Sends every call in a forked child to the slow path, which refuses it. Each state on a real clock is registered
/// before it can mint, and on other clocks there is no shortcut.
fn close_shortcuts() {
    let registry = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    let fixed = registry.fixed.values().flat_map(BTreeMap::values).map(|entry| entry.state.clone());
    for state in fixed.chain(registry.leased.iter().filter_map(|lease| lease.state.upgrade())) {
        state.holds.fetch_add(1, Relaxed);
    }
    BEAT.rest();
    BEAT.disturb();
}

/// Layouts that differ only in the width of `time` make the same IDs.
fn space_of(rules: &Rules) -> Geometry {
    Geometry { time_bits: 0, ..rules.geometry }
}

fn block_at(node: u64, block_bits: u8) -> RangeInclusive<u64> {
    node..=node + max_of(block_bits)
}

impl Registry {
    fn fixed_within(
        &self,
        space: Geometry,
        nodes: &RangeInclusive<u64>,
    ) -> impl Iterator<Item = (RangeInclusive<u64>, &Fixed)> {
        let below = self.fixed.get(&space).into_iter().flat_map(|fixed| fixed.range(..=nodes.end()).rev());
        below
            .map(|(first, entry)| (*first..=entry.last_node, entry))
            .take_while(|(used, _)| used.end() >= nodes.start())
    }

    /// A running lease's block that overlaps `nodes`, and the process that has it: this one, or one that it
    /// was forked from.
    fn leased_within(
        &self,
        space: Geometry,
        nodes: &RangeInclusive<u64>,
    ) -> Option<(RangeInclusive<u64>, Process)> {
        let mut blocks = self.leased_blocks().filter(|(lease, _)| lease.space == space);
        let found = blocks.find(|(_, block)| block.start() <= nodes.end() && nodes.start() <= block.end());
        found.map(|(lease, block)| (block, lease.owner))
    }

    /// The blocks that running leases hold, or are about to take.
    fn leased_blocks(&self) -> impl Iterator<Item = (&Leased, RangeInclusive<u64>)> {
        self.leased.iter().flat_map(|lease| {
            let running = lease.state.upgrade().filter(|state| !state.is_sealed());
            let grant = running.map(|state| state.grant(&lease.space));
            let held = grant.filter(|grant| grant.end > Tick(0)).map(|grant| grant.node);
            let in_use = grant.map(|_| lease.wanted).into_iter().chain(held);
            in_use.map(move |node| (lease, block_at(node, lease.block_bits)))
        })
    }

    /// A block that this process has used under another tag, and whose IDs `nodes` could repeat. The two count
    /// their nodes differently, so they cannot share a word.
    fn used_under_other_tag(
        &self,
        space: Geometry,
        nodes: &RangeInclusive<u64>,
    ) -> Option<RangeInclusive<u64>> {
        let fixed = self.fixed.iter().filter(|(other, _)| **other != space).flat_map(|(other, entries)| {
            entries.iter().map(|(first, entry)| (*other, *first..=entry.last_node))
        });
        let leased = self.leased_blocks().map(|(lease, block)| (lease.space, block));
        let ended = self.ended.keys().map(|(other, first, last)| (*other, *first..=*last));
        let mut used = fixed.chain(leased).chain(ended);
        used.find(|(other, block)| collide_through_tag([(space, nodes), (*other, block)]))
            .map(|(_, block)| block)
    }

    fn note_ended(&mut self, rules: &Rules, Grant { node, end }: Grant) {
        let known = self.ended.entry((space_of(rules), node, node + max_of(rules.block_bits))).or_default();
        *known = end.max(*known);
    }

    /// The first tick that no ended lease has used on any of `nodes`.
    fn end_of_leases(&self, space: Geometry, nodes: &RangeInclusive<u64>) -> Tick {
        let not_above = self.ended.range((space, 0, 0)..=(space, *nodes.end(), u64::MAX));
        let overlapping = not_above.filter(|((_, _, last), _)| last >= nodes.start());
        overlapping.map(|(_, end)| *end).max().unwrap_or(Tick(0))
    }
}

/// The state of the block of fixed nodes that begins at `node`.
///
/// If this call made it, also returns its floor. The word skips the ticks below that, since an earlier
/// process with the same settings could have used them.
pub(crate) fn enter_fixed(
    rules: &Rules,
    trust: Micros,
    node: u64,
    clock: &BaseClock,
) -> Result<(SharedState, Option<Tick>), Conflict> {
    let (space, nodes, owner) = (space_of(rules), block_at(node, rules.block_bits), Process::current());
    let sample = clock.sample();
    with_registry(|registry| {
        match registry.leased_within(space, &nodes) {
            Some((leased, holder)) if holder == owner => return Err(Conflict::Leased(leased)),
            Some((leased, _)) => return Err(Conflict::Parent(node.max(*leased.start()))),
            None => {}
        }
        if let Some(used) = registry.used_under_other_tag(space, &nodes) {
            return Err(Conflict::OtherTag(used));
        }
        let after_leases = registry.end_of_leases(space, &nodes);
        if let Some((used, entry)) = registry.fixed_within(space, &nodes).next() {
            let exceeds = |setting, asked, first| Err(Conflict::Exceeds { setting, asked, first });
            return match entry {
                _ if entry.owner != owner => Err(Conflict::Parent(node.max(*used.start()))),
                _ if used != nodes => Err(Conflict::Overlap(used)),
                _ if rules.max_lead > entry.max_lead => exceeds("max_lead", rules.max_lead, entry.max_lead),
                _ if trust > entry.trust => exceeds("trust_counter", trust, entry.trust),
                _ => {
                    entry.state.raise(&rules.geometry, after_leases);
                    Ok((entry.state.clone(), None))
                }
            };
        }
        let floor = rules.due(sample.wall + rules.max_lead + trust).map_or(rules.ticks.end, Tick::next);
        let state = NodeState::new(&rules.geometry, Grant::forever(&rules.geometry, node), true);
        state.raise(&rules.geometry, floor.max(after_leases));
        // The earlier process may have issued IDs up to now, so from here on a step back is ridden out.
        state.time.remember(&state.time.measure(|| sample));
        let entry =
            Fixed { state: state.clone(), last_node: *nodes.end(), max_lead: rules.max_lead, trust, owner };
        registry.fixed.entry(space).or_default().insert(node, entry);
        Ok((state, Some(floor)))
    })
}

/// Notes that the lease with this state is about to take `node`. False if a generator has it fixed and is
/// still alive, or has issued IDs ahead of `now`, or if its IDs were in use under another tag.
pub(super) fn enter_lease(rules: &Rules, node: u64, state: &SharedState, now: Time) -> bool {
    let (space, block_bits, owner) = (space_of(rules), rules.block_bits, Process::current());
    with_registry(|registry| {
        let nodes = block_at(node, block_bits);
        if registry.used_under_other_tag(space, &nodes).is_some() {
            return false;
        }
        for (_, entry) in registry.fixed_within(space, &nodes) {
            let last_used = rules.tick_of(entry.state.word.load());
            // One reference is the registry's own.
            if Arc::strong_count(&entry.state) > 1 || rules.ticks.start(last_used) > now {
                return false;
            }
            state.raise(&rules.geometry, last_used.next());
        }
        let state = Arc::downgrade(state);
        registry.leased.retain(|lease| lease.state.strong_count() > 0 && !lease.state.ptr_eq(&state));
        registry.leased.push(Leased { state, space, block_bits, wanted: node, owner });
        true
    })
}

/// Seals a lease's word, and remembers its last tick for a generator that later has its node fixed. Both happen
/// under the lock, so that no such generator is built in between.
pub(super) fn end_lease(rules: &Rules, state: &SharedState) -> Option<Tick> {
    with_registry(|registry| {
        let end = state.seal(&rules.geometry)?;
        registry.note_ended(rules, Grant { end, ..state.grant(&rules.geometry) });
        Some(end)
    })
}

/// The same for a lease that is about to move to another node, and may use all of `grant` until it does.
pub(super) fn leave_node(rules: &Rules, grant: Grant) {
    with_registry(|registry| registry.note_ended(rules, grant));
}
