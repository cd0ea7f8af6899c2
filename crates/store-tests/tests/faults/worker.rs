//! One process of the fleet. It reports each ID or error as a line on standard error.

use std::{
    env,
    io::{self, Write},
    process,
    sync::OnceLock,
    thread,
    time::{Duration, SystemTime},
};

use snowmint::{Clock, Generator, SystemClock, lease::Lease};
use store_tests::Kind;

use crate::WINDOW;

pub const URL: &str = "SNOWMINT_TEST_WORKER_URL";
pub const SKEW_MS: &str = "SNOWMINT_TEST_WORKER_SKEW_MS";

struct Skewed(i64);

impl Clock for Skewed {
    fn now(&self) -> SystemTime {
        let skew = Duration::from_millis(self.0.unsigned_abs());
        if self.0 < 0 { SystemTime::now() - skew } else { SystemTime::now() + skew }
    }

    fn monotonic(&self) -> Duration {
        SystemClock.monotonic()
    }
}

/// Mints until standard input closes, so it cannot outlive the test.
pub fn work(kind: Kind) {
    static HELD: OnceLock<Generator> = OnceLock::new();
    thread::spawn(|| {
        io::copy(&mut io::stdin(), &mut io::sink()).unwrap();
        let _ = HELD.get().map(Generator::release);
        process::exit(0);
    });
    let ids = HELD.get_or_init(|| lease(kind));
    loop {
        match ids.next_id() {
            Ok(id) => report(format!("{} {id}\n", ids.stats().node())),
            Err(error) => report(format!("{:?}: {error}: {:?}\n", error.kind(), ids.stats().lease_error())),
        }
        // Each ID opens a tick, with sequence 0. So two holders of one range soon mint the same one.
        thread::sleep(Duration::from_millis(2));
    }
}

fn lease(kind: Kind) -> Generator {
    let (url, skew) = (env::var(URL).unwrap(), env::var(SKEW_MS).unwrap().parse().unwrap());
    loop {
        match Generator::builder().clock(Skewed(skew)).lease(Lease::new(kind.open(&url)).window(WINDOW)) {
            Ok(ids) => return ids,
            Err(error) => assert!(error.retry_after().is_some(), "{error}"),
        }
    }
}

/// In one write, so that a kill cannot leave half a line.
fn report(line: String) {
    io::stderr().write_all(line.as_bytes()).unwrap();
}
