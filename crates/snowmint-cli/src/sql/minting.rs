//! The script that lets PostgreSQL mint. `minting.sql` has the method; this works out its numbers.

use snowmint::{Layout, Timestamp};

use crate::failure::Failure;

/// The counter's low bits count calls, and its other 43 hold the tick: 278 years of milliseconds.
const COUNT_BITS: u32 = 20;
/// The most IDs in a tick. Calls that find the tick used up count too, so most of the count is kept for them.
const MOST_PER_TICK: u64 = 1 << 16;
/// How far the ticks jump after a crash or a failover.
const SKIP_MS: u64 = 1000;

/// `reading` is the functions that read IDs, which are installed in the same statement.
pub fn script(layout: &Layout, node: u64, reading: &str) -> Result<String, Failure> {
    let (epoch, tick_ms) = (layout.epoch(), layout.tick().as_millis() as u64);
    let id_of = |node, sequence| layout.compose(epoch, node, sequence).map(|id| id.to_u64());
    let node_bits = id_of(node, 0).map_err(|error| Failure::usage(format_args!("--node: {error}")))?;
    let time = &layout.fields()[0];
    // A bigint has 63 bits for an ID, and for the counter.
    let last_tick = (1_u64 << time.bits().min(63 - time.shift().max(COUNT_BITS))) - 1;
    Ok(format!(
        include_str!("minting.sql"),
        layout = layout,
        reading = reading,
        node = node,
        node_bits = node_bits,
        time_shift = time.shift(),
        seq_shift = id_of(0, 1).map_err(Failure::usage)?.trailing_zeros(),
        per_tick = MOST_PER_TICK.min(layout.max_sequence() + 1),
        count_bits = COUNT_BITS,
        count_mask = (1 << COUNT_BITS) - 1,
        // Unlike `extract`, `date_part` gives a float, which is exact enough and much faster.
        clock = format!(
            "floor((date_part('epoch', clock_timestamp()) * 1000 - {}) / {tick_ms})",
            epoch.unix_ms()
        ),
        skipped_ticks = SKIP_MS.div_ceil(tick_ms),
        last_tick = last_tick,
        first_time = epoch,
        last_time = Timestamp::from_unix_ms(epoch.unix_ms() + (last_tick + 1) * tick_ms - 1),
    ))
}
