//! The script that lets PostgreSQL mint. `minting.sql` has the method; this works out its numbers.

use snowmint::{Layout, Timestamp};

use crate::failure::Failure;

/// The counter's low bits count calls, and the others hold the tick. This many leave 278 years of milliseconds.
const FEWEST_COUNT_BITS: u32 = 20;
/// The most IDs in a tick. Calls that find the tick used up count too, so most of the count is kept for them.
const MOST_PER_TICK: u64 = 1 << 16;
/// The first half of our advisory locks' keys: "snow" in ASCII.
const LOCK_SPACE: u32 = u32::from_be_bytes(*b"snow");
/// How far the ticks jump after a crash or a failover.
const SKIP_MS: u64 = 1000;

/// `reading` is the functions that read IDs, which are installed in the same statement.
pub fn script(layout: &Layout, node: u64, reading: &str) -> Result<String, Failure> {
    let (epoch, tick_ms) = (layout.epoch(), layout.tick().as_millis() as u64);
    let id_of = |node, sequence| layout.compose(epoch, node, sequence).map(|id| id.to_u64());
    let node_bits = id_of(node, 0).map_err(|error| Failure::usage(format_args!("--node: {error}")))?;
    let time = &layout.fields()[0];
    let seq_shift = id_of(0, 1).map_err(Failure::usage)?.trailing_zeros();
    let count_bits = time.shift().max(FEWEST_COUNT_BITS);
    let count_mask = (1_u64 << count_bits) - 1;
    // A bigint has 63 bits for an ID, and for the counter.
    let last_tick = (1_u64 << time.bits().min(63 - count_bits)) - 1;
    if last_tick == 0 {
        return Err(Failure::usage(format_args!("IDs of the layout {layout} do not fit in a bigint")));
    }
    // PostgreSQL prepares each operator anew in every transaction, so the usual call has as few as will do.
    let id = match (time.shift(), seq_shift) {
        (shift, 0) if shift == count_bits => format!("state | {node_bits}"),
        (shift, _) => format!(
            "(state >> {count_bits} << {shift}) | ((state & {count_mask}) << {seq_shift}) | {node_bits}"
        ),
    };
    // Unlike `extract`, `date_part` gives a float, which is exact enough and much faster.
    let ticks_since = |ms| {
        format!(
            "date_part('epoch', clock_timestamp()) * (1000::float8 / {tick_ms}) - ({ms}::float8 / {tick_ms})"
        )
    };
    let tagged = layout.tag().map(|tag| {
        format!(include_str!("tagged.sql"), largest = (1_u64 << tag.bits()) - 1, shift = tag.shift())
    });
    Ok(format!(
        include_str!("minting.sql"),
        layout = layout,
        reading = reading,
        tagged = tagged.unwrap_or_default(),
        node = node,
        id = id,
        per_tick = MOST_PER_TICK.min(layout.max_sequence() + 1),
        count_bits = count_bits,
        count_mask = count_mask,
        lock_space = LOCK_SPACE,
        clock = ticks_since(epoch.unix_ms()),
        clock_a_tick_ago = ticks_since(epoch.unix_ms() + tick_ms),
        skipped_ticks = SKIP_MS.div_ceil(tick_ms),
        last_tick = last_tick,
        first_time = epoch,
        last_time = Timestamp::from_unix_ms(epoch.unix_ms() + (last_tick + 1) * tick_ms - 1),
    ))
}
