//! The named layouts. Users have stored their IDs, so these values never change.

use core::time::Duration;

use super::Layout;
use crate::Timestamp;

const fn preset(fields: &[(&str, u32)], tick_ms: u64, epoch_ms: u64) -> Layout {
    Layout::constant(fields, Duration::from_millis(tick_ms), Timestamp::from_unix_ms(epoch_ms))
}

const CLASSIC: &[(&str, u32)] = &[("time", 41), ("datacenter", 5), ("worker", 5), ("seq", 12)];
const SONY: &[(&str, u32)] = &[("time", 39), ("seq", 8), ("machine", 16)];

impl Layout {
    /// `default`: `time:41,datacenter:5,worker:5,seq:12`, in milliseconds since 2024-01-01.
    pub const DEFAULT: Self = preset(CLASSIC, 1, 1_704_067_200_000);
    /// `twitter`: the default's fields, since 2010-11-04T01:42:54.657Z.
    pub const TWITTER: Self = preset(CLASSIC, 1, 1_288_834_974_657);
    /// `discord`: `time:42,worker:5,process:5,seq:12`, in milliseconds since 2015-01-01.
    pub const DISCORD: Self =
        preset(&[("time", 42), ("worker", 5), ("process", 5), ("seq", 12)], 1, 1_420_070_400_000);
    /// `instagram`: `time:41,shard:13,seq:10`, in milliseconds since 2011-08-24T21:07:01.721Z.
    pub const INSTAGRAM: Self = preset(&[("time", 41), ("shard", 13), ("seq", 10)], 1, 1_314_220_021_721);
    /// `sonyflake`: `time:39,seq:8,machine:16`, in ticks of 10 ms since 2014-09-01.
    pub const SONYFLAKE: Self = preset(SONY, 10, 1_409_529_600_000);
    /// `sonyflake-v2`: Sonyflake's fields and tick, since 2025-01-01.
    pub const SONYFLAKE_V2: Self = preset(SONY, 10, 1_735_689_600_000);
    /// `mastodon`: `time:48,seq:16`, in milliseconds since 1970. Its one node is 0.
    pub const MASTODON: Self = preset(&[("time", 48), ("seq", 16)], 1, 0);
    /// `tsid`: `time:42,node:10,seq:12`, in milliseconds since 2020-01-01.
    pub const TSID: Self = preset(&[("time", 42), ("node", 10), ("seq", 12)], 1, 1_577_836_800_000);
    /// `js-safe`: `time:41,node:5,seq:7`, in milliseconds since 2024-01-01. Fits a JavaScript number.
    pub const JS_SAFE: Self = preset(&[("time", 41), ("node", 5), ("seq", 7)], 1, 1_704_067_200_000);
    /// `tiktok`: `time:32,seq:32`, in seconds since 1970. Inferred from published IDs: only the time has a
    /// known meaning, and `seq` stands for all other bits.
    pub const TIKTOK: Self = preset(&[("time", 32), ("seq", 32)], 1000, 0);
    /// `linkedin`: `time:42,seq:22`, in milliseconds since 1970. Inferred, as [`TIKTOK`](Self::TIKTOK) is.
    pub const LINKEDIN: Self = preset(&[("time", 42), ("seq", 22)], 1, 0);
}

pub(super) static PRESETS: [(&str, Layout); 11] = [
    ("default", Layout::DEFAULT),
    ("twitter", Layout::TWITTER),
    ("discord", Layout::DISCORD),
    ("instagram", Layout::INSTAGRAM),
    ("sonyflake", Layout::SONYFLAKE),
    ("sonyflake-v2", Layout::SONYFLAKE_V2),
    ("mastodon", Layout::MASTODON),
    ("tsid", Layout::TSID),
    ("js-safe", Layout::JS_SAFE),
    ("tiktok", Layout::TIKTOK),
    ("linkedin", Layout::LINKEDIN),
];

pub(super) static PRESET_NAMES: [&str; PRESETS.len()] = {
    let (mut names, mut at) = ([""; PRESETS.len()], 0);
    while at < names.len() {
        names[at] = PRESETS[at].0;
        at += 1;
    }
    names
};
