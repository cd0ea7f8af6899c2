//! Who uses each preset: since when, and how their links hold an ID. Links are read as text, never fetched.

mod finders;
mod link;

use snowmint::{Id, Layout, Timestamp};

pub use self::finders::instagram_code;
use self::link::Link;
use crate::cell::quoted;

pub struct Preset {
    pub name: &'static str,
    pub layout: Layout,
    /// A real ID has no earlier time than this, in Unix milliseconds. It is a round date, on the early side.
    since_ms: u64,
    /// Why an ID that decodes to an earlier time has none. `None` if every ID has a time.
    if_earlier: Option<&'static str>,
    /// Each with its subdomains.
    hosts: &'static [&'static str],
    find: fn(&Link<'_>) -> Found,
}

/// An ID, or why the link has none.
type Found = Result<Id, &'static str>;

pub enum Finding<'a> {
    Id(Id, &'static Preset),
    /// With a message that says why.
    NoId(String),
    /// A link to a site that has no preset, with the last segment of its path.
    OtherSite {
        host: &'a str,
        last: &'a str,
    },
}

pub const NAMES: &str = "X, Discord, Instagram, Threads, Mastodon, TikTok or LinkedIn";

const DAY_MS: u64 = 86_400_000;

/// A number that merely counts rows decodes to the first day of the epoch, so that day is left out.
const fn unlinked(name: &'static str, layout: Layout) -> Preset {
    let since_ms = layout.epoch().unix_ms() + DAY_MS;
    Preset { name, layout, since_ms, if_earlier: None, hosts: &[], find: |_| Err(finders::NO_ID) }
}

pub static TWITTER: Preset = Preset {
    // The last tweet that was numbered in sequence, 29700859247, decodes to 7 s after the epoch.
    since_ms: Layout::TWITTER.epoch().unix_ms() + 60_000,
    if_earlier: Some("tweets up to about 3 x 10^10, and early accounts, were numbered in sequence"),
    hosts: &[
        "x.com",
        "twitter.com",
        "fxtwitter.com",
        "vxtwitter.com",
        "fixupx.com",
        "fixvx.com",
        "nitter.net",
        "xcancel.com",
        "t.co",
    ],
    find: finders::twitter,
    ..unlinked("twitter", Layout::TWITTER)
};
pub static DISCORD: Preset = Preset {
    hosts: &["discord.com", "discordapp.com", "discordapp.net", "discord.gg"],
    find: finders::discord,
    ..unlinked("discord", Layout::DISCORD)
};
pub static INSTAGRAM: Preset = Preset {
    // The IDs of comments, highlights and the Graph API are near 1.8 x 10^16, which decodes to September 2011.
    since_ms: 1_320_105_600_000, // 2011-11-01
    if_earlier: Some(
        "early posts, accounts, comments and the Graph API's objects are numbered in other ways",
    ),
    hosts: &["instagram.com", "instagr.am", "threads.com", "threads.net"],
    find: finders::instagram,
    ..unlinked("instagram", Layout::INSTAGRAM)
};
/// Any host may run Mastodon, so it is tried for hosts that no other preset has.
pub static MASTODON: Preset = Preset {
    // A post from an older network keeps its own time, so this is earlier than Mastodon itself.
    since_ms: 1_199_145_600_000, // 2008-01-01
    if_earlier: Some("early posts and accounts were numbered in sequence"),
    find: finders::mastodon,
    ..unlinked("mastodon", Layout::MASTODON)
};
pub static TIKTOK: Preset = Preset {
    since_ms: 1_388_534_400_000, // 2014-01-01
    if_earlier: Some("it would be older than TikTok, so it was numbered in another way"),
    hosts: &["tiktok.com", "tiktokv.com"],
    find: finders::tiktok,
    ..unlinked("tiktok", Layout::TIKTOK)
};
pub static LINKEDIN: Preset = Preset {
    since_ms: 1_041_379_200_000, // 2003-01-01
    if_earlier: Some("members, companies and jobs are numbered in sequence"),
    hosts: &["linkedin.com", "lnkd.in"],
    find: finders::linkedin,
    ..unlinked("linkedin", Layout::LINKEDIN)
};

/// Every preset of the library.
pub static PRESETS: [&Preset; 11] = [
    &unlinked("default", Layout::DEFAULT),
    &TWITTER,
    &DISCORD,
    &INSTAGRAM,
    &unlinked("sonyflake", Layout::SONYFLAKE),
    &unlinked("sonyflake-v2", Layout::SONYFLAKE_V2),
    &MASTODON,
    &unlinked("tsid", Layout::TSID),
    &unlinked("js-safe", Layout::JS_SAFE),
    &TIKTOK,
    &LINKEDIN,
];

impl Preset {
    pub fn of(layout: &Layout) -> Option<&'static Self> {
        PRESETS.into_iter().find(|preset| preset.layout == *layout)
    }

    /// `None` if an ID that decodes to this time does carry it.
    #[inline]
    pub fn why_timeless(&self, decoded: Timestamp) -> Option<&'static str> {
        self.if_earlier.filter(|_| decoded.unix_ms() < self.since_ms)
    }

    /// Whether a real ID in this layout, at most as late as `latest`, could be this one.
    pub fn is_plausible(&self, id: Id, latest: Timestamp) -> bool {
        self.layout
            .decode(id)
            .is_ok_and(|parts| (self.since_ms..=latest.unix_ms()).contains(&parts.time().unix_ms()))
    }
}

/// The ID in a link, a Discord mention or a LinkedIn URN. `None` if the text is none of these.
pub fn find_id(text: &str) -> Option<Finding<'_>> {
    if let Some(link) = Link::parse(text) {
        return Some(find_in_link(link));
    }
    let (found, preset) = match finders::discord_mention(text) {
        Some(found) => (found, &DISCORD),
        None => (finders::linkedin_urn(text)?, &LINKEDIN),
    };
    Some(found.map_or_else(
        |cause| Finding::NoId(format!("{} {cause}", quoted(text))),
        |id| Finding::Id(id, preset),
    ))
}

/// A link may hold a token, so an error names only its host.
fn find_in_link(outer: Link<'_>) -> Finding<'_> {
    let no_id = |link: &Link<'_>, cause| Finding::NoId(format!("the link to {} {cause}", quoted(link.host)));
    let link = match outer.inner().map(Link::parse) {
        None => outer,
        Some(Some(inner)) => inner,
        Some(None) => return no_id(&outer, finders::NO_ID),
    };
    let known = PRESETS.into_iter().find(|preset| preset.hosts.iter().any(|host| link.is_on(host)));
    let preset = known.unwrap_or(&MASTODON);
    match (preset.find)(&link) {
        Ok(id) => Finding::Id(id, preset),
        Err(finders::NO_ID) if known.is_none() => {
            Finding::OtherSite { host: link.host, last: link.path.last().copied().unwrap_or_default() }
        }
        Err(cause) => no_id(&link, cause),
    }
}
