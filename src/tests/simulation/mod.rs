//! A seeded simulation of the lease protocol, on the shipped holder and minter.
//!
//! Each seed runs every fault at once, lets the fleet recover, and then brings one more fault that must cause no
//! gap. `SNOWMINT_SEEDS` sets the number of seeds, and `SNOWMINT_FIRST_SEED` the first. A run of one
//! seed prints every round.

mod chaos;
mod field_cases;
mod loss_cases;
mod process;
mod progress;
mod slot_cases;
mod stage;
mod store;
mod world;

use self::world::World;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Returns how many IDs, quarantines, silent losses and copies of a process there were under the faults.
fn run(seed: u64, is_traced: bool) -> [u64; 4] {
    let mut world = World::new(seed);
    world.is_traced = is_traced;
    world.run_chaos();
    let under_faults = [world.minted, world.store.inside().quarantines, world.silent_losses, world.copies];
    world.recover();
    world.run_one_more_fault();
    under_faults
}

#[test]
fn ids_stay_unique_under_every_fault_and_minting_resumes() {
    let (first, seeds) = (setting("SNOWMINT_FIRST_SEED", 0), setting("SNOWMINT_SEEDS", 200));
    let mut totals = [0; 4];
    let has_failed = |seed: &u64| {
        let run = std::panic::catch_unwind(|| run(*seed, seeds == 1));
        run.map(|counts| totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count)).is_err()
    };
    let failed: Vec<u64> = (first..first + seeds).filter(has_failed).take(10).collect();
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
    println!("{seeds} seeds, with {totals:?} IDs, quarantines, silent losses and copies under faults");
    let is_enough = totals[0] > 5 * seeds && totals[1..].iter().all(|total| *total > seeds / 2);
    assert!(seeds < 100 || is_enough, "the faults leave too little to test");
}
