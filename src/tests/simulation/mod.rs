//! A seeded simulation of the lease protocol, on the shipped holder and minter.
//!
//! Each seed runs every fault at once, lets the fleet recover, and then brings one more fault that must cause no
//! gap. `SNOWMINT_SEEDS` sets the number of seeds, and `SNOWMINT_FIRST_SEED` the first. A run of one
//! seed prints every turn.

mod chaos;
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

fn run(seed: u64, is_traced: bool) -> (u64, u64) {
    let mut world = World::new(seed);
    world.is_traced = is_traced;
    world.run_chaos();
    let under_faults = (world.minted, world.store.inside().closures);
    world.recover();
    world.run_one_more_fault();
    under_faults
}

#[test]
fn ids_stay_unique_under_every_fault_and_minting_resumes() {
    let (first, seeds) = (setting("SNOWMINT_FIRST_SEED", 0), setting("SNOWMINT_SEEDS", 3000));
    let (mut minted_under_faults, mut closures) = (0, 0);
    for seed in first..first + seeds {
        let run = std::panic::catch_unwind(|| run(seed, seeds == 1));
        let (minted, closed) = run.unwrap_or_else(|_| panic!("seed {seed} failed"));
        (minted_under_faults, closures) = (minted_under_faults + minted, closures + closed);
    }
    println!("{seeds} seeds, with {minted_under_faults} IDs minted and {closures} closures under faults");
    assert!(
        seeds < 100 || (minted_under_faults > 10 * seeds && closures > seeds / 2),
        "the faults leave too little to test"
    );
}
