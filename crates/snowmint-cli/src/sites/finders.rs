//! Where each site's links and mentions hold the ID.

use std::iter;

use snowmint::Id;

use super::{Finding, link::Link};
use crate::input::cell::is_number;

pub const NO_ID: &str = "holds no ID; is it a link to one post?";
const SHORT_LINK: &str =
    "is a short link, which holds no ID: open it, and paste the address that it leads to";

/// A private account's shortcode has this many more characters after the ID.
const PRIVATE_SUFFIX: usize = 28;
/// Every time from 1978 to 2044 gives an ID of this many digits.
const LINKEDIN_DIGITS: usize = 19;

fn first_number<'a>(candidates: impl IntoIterator<Item = &'a str>) -> Finding {
    let digits = candidates.into_iter().find(|text| is_number(text)).ok_or(NO_ID)?;
    digits.parse().map_err(|_| "holds a number that overflows 64 bits")
}

fn without_extension(segment: &str) -> &str {
    segment.split_once('.').map_or(segment, |(stem, _)| stem)
}

pub fn twitter(link: &Link<'_>) -> Finding {
    let posts = link.after(&["status", "statuses", "article"]);
    // Under any other first segment, these words are part of a profile's pages.
    let others = link.after(&["user", "lists", "communities", "events", "moments", "tweet", "videos", "v1"]);
    let others = others.filter(|_| link.path[0] == "i");
    let parameter =
        iter::once_with(|| link.parameter(&["tweet_id", "in_reply_to", "id", "user_id"])).flatten();
    first_number(posts.chain(others).map(without_extension).chain(parameter))
}

pub fn discord(link: &Link<'_>) -> Finding {
    match link.path[..] {
        // If the last number is damaged, the one before it must not stand in for it.
        ["channels" | "events", .., last] if last.starts_with(|c: char| c.is_ascii_digit()) => {
            first_number([last])
        }
        // The last number is the most specific: server, then channel, then message.
        [
            "channels" | "attachments" | "ephemeral-attachments" | "users" | "events" | "avatars" | "icons",
            ..,
        ] => first_number(link.path.iter().rev().copied()),
        ["emojis" | "stickers", file] => first_number([without_extension(file)]),
        _ => Err(NO_ID),
    }
}

/// A user, role or channel, a custom emoji, or a slash command.
pub fn discord_mention(text: &str) -> Option<Finding> {
    let inner = text.trim_start_matches('\\').strip_prefix('<')?.strip_suffix('>')?;
    if inner.starts_with("t:") {
        return Some(Err("is a time in Unix seconds, not an ID"));
    }
    if inner.contains(['<', '>']) {
        return Some(Err("is several mentions: give one a line"));
    }
    let direct = ["@!", "@&", "@", "#"].iter().find_map(|sign| inner.strip_prefix(sign));
    let is_named = [":", "a:", "/"].iter().any(|sign| inner.starts_with(sign));
    Some(first_number([direct.or(inner.rsplit(':').next().filter(|_| is_named))?]))
}

pub fn instagram(link: &Link<'_>) -> Finding {
    match link.path[..] {
        ["share", ..] => Err(SHORT_LINK),
        ["stories", "highlights", ..] | [_, "audio", ..] => Err(NO_ID),
        ["stories", _, story, ..] => first_number([story]),
        ["p" | "reel" | "reels" | "tv", code, ..] | [_, "p" | "reel" | "reels" | "tv", code, ..] => {
            instagram_code(code).ok_or("holds no valid shortcode")
        }
        _ => Err(NO_ID),
    }
}

pub fn instagram_code(code: &str) -> Option<Id> {
    let own = code.len().checked_sub(PRIVATE_SUFFIX).filter(|len| *len > 0).unwrap_or(code.len());
    Id::from_shortcode(code.get(..own)?).ok()
}

pub fn mastodon(link: &Link<'_>) -> Finding {
    let is_account = |segment: &str| segment.starts_with('@') || segment.starts_with("%40");
    let after_account = link.path.windows(2).filter(|pair| is_account(pair[0])).map(|pair| pair[1]);
    first_number(link.after(&["statuses"]).chain(after_account)).map_err(|cause| match cause {
        NO_ID if link.is_on("t.co") => SHORT_LINK,
        NO_ID if link.is_on("discord.gg") => NO_ID,
        NO_ID => "is not to a post on X, Discord, Instagram, Mastodon, TikTok or LinkedIn",
        other => other,
    })
}

pub fn tiktok(link: &Link<'_>) -> Finding {
    if link.is_on("vm.tiktok.com") || link.is_on("vt.tiktok.com") || link.path.first() == Some(&"t") {
        return Err(SHORT_LINK);
    }
    let posts = link.after(&["video", "photo", "v", "embed", "v1", "v2"]).map(without_extension);
    let sounds = link.after(&["music"]).filter_map(|title| title.rsplit('-').next());
    first_number(posts.chain(sounds).chain(link.parameter(&["item_id", "share_item_id"])))
}

pub fn linkedin(link: &Link<'_>) -> Finding {
    if link.is_on("lnkd.in") {
        return Err(SHORT_LINK);
    }
    let comment = link.parameter(&["replyUrn", "commentUrn"]);
    // A profile's or a company's name may end in any digits.
    let path = link.path.iter().rev().copied().filter(|_| !matches!(link.path[0], "in" | "company"));
    comment.into_iter().chain(path).find_map(last_linkedin_id).ok_or(NO_ID)
}

/// `urn:li:activity:…`, or a comment's URN, which ends with the comment's own ID.
pub fn linkedin_urn(text: &str) -> Option<Finding> {
    text.starts_with("urn:li:").then(|| last_linkedin_id(text).ok_or("holds no ID that carries a time"))
}

/// A title's own digits may run straight into the ID, so the last ones are taken.
fn last_linkedin_id(text: &str) -> Option<Id> {
    let run = text.rsplit(|c: char| !c.is_ascii_digit()).find(|run| run.len() >= LINKEDIN_DIGITS)?;
    run[run.len() - LINKEDIN_DIGITS..].parse().ok()
}
