//! IDs over time, counted in equal steps of a round length.

use std::{iter, time::Duration};

use snowmint::Timestamp;

const MOST_BARS: u64 = 12;
/// Each unit in milliseconds, with the multiples of it that make a round step.
const STEPS: [(&str, u64, &[u64]); 5] = [
    ("ms", 1, &[1, 2, 5, 10, 20, 50, 100, 200, 500]),
    ("s", 1000, &[1, 2, 5, 10, 30]),
    ("min", 60_000, &[1, 2, 5, 10, 30]),
    ("h", 3_600_000, &[1, 2, 6, 12]),
    ("d", DAY_MS, &[1, 2, 7, 14, 30, 90, 180]),
];
const DAY_MS: u64 = 86_400_000;

#[derive(Default)]
pub struct Chart {
    pub step_ms: u64,
    /// Such as `5 min`.
    pub step_name: String,
    /// When each step starts, and how many IDs it has.
    pub bars: Vec<(Timestamp, u64)>,
}

impl Chart {
    /// `ids` are sorted.
    pub fn of(ids: &[u64], tick: Duration, time: impl Fn(u64) -> Timestamp) -> Self {
        let (Some(first), Some(last)) = (ids.first(), ids.last()) else { return Self::default() };
        let (first, last) = (time(*first).unix_ms(), time(*last).unix_ms());
        let round =
            STEPS.iter().flat_map(|(unit, ms, counts)| counts.iter().map(move |count| (*count, *unit, *ms)));
        let years = iter::successors(Some(365), |days| Some(days * 2)).map(|days| (days, "d", DAY_MS));
        let fits = |step: u64| u128::from(step) >= tick.as_millis() && last / step - first / step < MOST_BARS;
        let (count, unit, ms) =
            round.chain(years).find(|(count, _, ms)| fits(count * ms)).expect("steps keep growing");
        let step_ms = count * ms;
        let before = |bar: u64| ids.partition_point(|id| time(*id).unix_ms() / step_ms < bar) as u64;
        let bar = |at: u64| (Timestamp::from_unix_ms(at * step_ms), before(at + 1) - before(at));
        Self {
            step_ms,
            step_name: format!("{count} {unit}"),
            bars: (first / step_ms..=last / step_ms).map(bar).collect(),
        }
    }
}
