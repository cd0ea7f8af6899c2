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

use super::subject::Subject;

pub const URL: &str = "SNOWMINT_TEST_WORKER_URL";
pub const WINDOW_MS: &str = "SNOWMINT_TEST_WORKER_WINDOW_MS";
pub const SKEW_MS: &str = "SNOWMINT_TEST_WORKER_SKEW_MS";

/// How the lines start that report something other than a mint.
pub const CANNOT_START: &str = "cannot start";
pub const LOST_A_WRITE: &str = "the store lost a write";

/// More than the clocks of any two holders differ by, and short, since tests wait it out.
const STATED_SKEW: Duration = Duration::from_secs(2);
/// A worker mints in every tick of its layout, from sequence 0. So two holders of one tick are sure to mint the
/// same ID. The tick is long, to keep a hundred workers from loading the machine.
pub const TICK: Duration = Duration::from_millis(100);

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
pub fn work(subject: Subject) {
    static HELD: OnceLock<Generator> = OnceLock::new();
    thread::spawn(|| {
        io::copy(&mut io::stdin(), &mut io::sink()).unwrap();
        let _ = HELD.get().map(Generator::release);
        process::exit(0);
    });
    let skew = env::var(SKEW_MS).unwrap().parse().unwrap();
    let ids = HELD.get_or_init(|| lease(subject, skew));
    let mut lost_writes = 0;
    loop {
        let (minted, stats) = (ids.next_id(), ids.stats());
        match minted {
            Ok(id) => report(format!("{} {id}\n", stats.node())),
            Err(error) => report(format!("{:?}: {error}: {:?}\n", error.kind(), stats.lease_error())),
        }
        if stats.lost_writes() > lost_writes {
            lost_writes = stats.lost_writes();
            report(format!("{LOST_A_WRITE}\n"));
        }
        thread::sleep(TICK * 9 / 10);
    }
}

fn lease(subject: Subject, skew: i64) -> Generator {
    let url = env::var(URL).unwrap();
    let window = Duration::from_millis(env::var(WINDOW_MS).unwrap().parse().unwrap());
    // The first try does not wait for a slot, so that the test soon hears of it.
    let mut patience = Duration::ZERO;
    loop {
        let lease = Lease::new(subject.open(&url)).window(window).skew(STATED_SKEW).wait_for_slot(patience);
        patience = 2 * window;
        let error = match Generator::builder().clock(Skewed(skew)).lease(lease) {
            Ok(ids) => return ids,
            Err(error) => error,
        };
        assert!(error.retry_after().is_some(), "{error}");
        report(format!("{CANNOT_START}: {:?}: {error}\n", error.kind()));
        thread::sleep(Duration::from_millis(300));
    }
}

/// In one write, so that a kill cannot leave half a line.
fn report(line: String) {
    io::stderr().write_all(line.as_bytes()).unwrap();
}
