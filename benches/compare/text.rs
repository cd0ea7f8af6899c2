//! The text forms beside their peers.

use crate::{
    ROUNDS, heading,
    support::{
        harness::median,
        text::{BATCH, Timer, pairs},
    },
};

const PASSES: u64 = 1000;

pub fn report() {
    heading("Text forms", &["operation", "snowmint, ns", "peer, ns", "times the peer's cost"]);
    let nanos = |timer: &Timer| timer(PASSES).as_nanos() as f64 / (PASSES * BATCH as u64) as f64;
    for pair in pairs() {
        let rounds: Vec<(f64, f64)> = (0..ROUNDS).map(|_| (nanos(&pair.ours), nanos(&pair.peer))).collect();
        let ours = median(rounds.iter().map(|round| round.0));
        let peer = median(rounds.iter().map(|round| round.1));
        let ratio = median(rounds.iter().map(|round| round.0 / round.1));
        println!("| {} / {} | {ours:.2} | {peer:.2} | {ratio:.2} |", pair.name, pair.peer_name);
    }
}
