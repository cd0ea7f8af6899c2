//! Writing and reading text forms, each beside its peer.

use std::{
    fmt::{Display, Write},
    hint::black_box,
    time::{Duration, Instant},
};

use ferroid::{base32::Base32Ext, id::SnowflakeDiscordId as PeerId};
use snowmint::Id;

pub const BATCH: usize = 1024;

/// Times that many passes over a batch.
pub type Timer = Box<dyn Fn(u64) -> Duration>;

pub struct Pair {
    pub name: &'static str,
    pub peer_name: &'static str,
    pub ours: Timer,
    pub peer: Timer,
}

fn timer<I: 'static>(inputs: Vec<I>, work: impl Fn(&I, &mut String) + 'static) -> Timer {
    Box::new(move |passes| {
        let mut scratch = String::with_capacity(32);
        let start = Instant::now();
        for _ in 0..passes {
            black_box(&inputs).iter().for_each(|input| work(input, &mut scratch));
        }
        start.elapsed()
    })
}

fn display(value: impl Display, scratch: &mut String) {
    scratch.clear();
    write!(scratch, "{value}").unwrap();
    black_box(scratch);
}

fn keep<T>(value: T) {
    black_box(value);
}

pub fn pairs() -> Vec<Pair> {
    let mut rng = fastrand::Rng::with_seed(1);
    let numbers: Vec<u64> = (0..BATCH).map(|_| rng.u64(1 << 58..1 << 61)).collect();
    let ids: Vec<Id> = numbers.iter().map(|number| Id::from(*number)).collect();
    let peers: Vec<PeerId> = numbers.iter().map(|number| PeerId::from_raw(*number)).collect();
    let base32: Vec<String> = ids.iter().map(|id| id.base32().to_string()).collect();
    let decimal: Vec<String> = ids.iter().map(Id::to_string).collect();
    assert!(peers.iter().zip(&base32).all(|(peer, text)| peer.encode().as_str() == text));
    let pair = |name, ours, peer_name, peer| Pair { name, peer_name, ours, peer };
    vec![
        pair(
            "base32 to bytes",
            timer(ids.clone(), |id, _| keep(id.base32().as_bytes())),
            "ferroid",
            timer(peers.clone(), |id, _| keep(id.encode().as_bytes())),
        ),
        pair(
            "base32 to &str",
            timer(ids.clone(), |id, _| keep(id.base32().as_str())),
            "ferroid",
            timer(peers.clone(), |id, _| keep(id.encode().as_str())),
        ),
        pair(
            "base32 Display",
            timer(ids.clone(), |id, scratch| display(id.base32(), scratch)),
            "ferroid",
            timer(peers, |id, scratch| display(id.encode(), scratch)),
        ),
        pair(
            "base32 parse",
            timer(base32.clone(), |text, _| keep(Id::from_base32(text).unwrap())),
            "ferroid",
            timer(base32, |text, _| keep(PeerId::decode(text).unwrap())),
        ),
        pair(
            "decimal Display",
            timer(ids, |id, scratch| display(id, scratch)),
            "u64",
            timer(numbers, |number, scratch| display(number, scratch)),
        ),
        pair(
            "decimal parse",
            timer(decimal.clone(), |text, _| keep(text.parse::<Id>().unwrap())),
            "u64",
            timer(decimal, |text, _| keep(text.parse::<u64>().unwrap())),
        ),
    ]
}
