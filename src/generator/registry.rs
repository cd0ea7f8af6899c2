//! One word for each node and layout, for the life of the process.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use super::{
    build_error::Problem,
    step::{Grant, Rules},
    word::Word,
};
use crate::{
    clock::counter::TRUST_MICROS,
    fork::{self, Process},
    layout::geometry::Geometry,
};

struct Entry {
    word: Arc<Word>,
    max_lead: u64,
    owner: Process,
}

static WORDS: Mutex<BTreeMap<(Geometry, u64), Entry>> = Mutex::new(BTreeMap::new());

/// The node's word. If this call made it, also the last tick that an earlier process with the same
/// settings could have used, which the word now skips.
pub(super) fn word_for(rules: &Rules, node: u64, now: u64) -> Result<(Arc<Word>, Option<u64>), Problem> {
    // Layouts that differ only in the width of `time` make the same IDs.
    let key = (Geometry { time_bits: 0, ..rules.geometry }, node);
    let owner = Process::current();
    fork::uninterrupted(|| {
        let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
        match words.get(&key) {
            Some(entry) if entry.owner != owner => Err(Problem::ParentsNode(node)),
            Some(entry) if entry.max_lead < rules.max_lead => Err(Problem::LargerLead {
                asked: Duration::from_micros(rules.max_lead),
                first: Duration::from_micros(entry.max_lead),
            }),
            Some(entry) => Ok((entry.word.clone(), None)),
            None => {
                let floor =
                    rules.tick_at(now + rules.max_lead + TRUST_MICROS).unwrap_or(rules.geometry.last_tick());
                let word = Arc::new(Word::new(&rules.geometry, Grant::forever(&rules.geometry, node)));
                word.raise(rules.geometry.last_id_of(floor));
                words.insert(key, Entry { word: word.clone(), max_lead: rules.max_lead, owner });
                Ok((word, Some(floor)))
            }
        }
    })
}
