//! Where each site's links and mentions hold the ID.
//!
//! A link to a thing within a thing, such as a comment on a video, gives the inner one. If that ID is damaged, the
//! outer one never stands in for it, since its time would be wrong.

use snowmint::Id;

use super::{Found, link::Link};
use crate::cell::is_number;

pub const NO_ID: &str = "holds no ID; is it a link to one post?";
const SHORT_LINK: &str =
    "is a short link, which holds no ID: open it, and paste the address that it leads to";

/// A private account's shortcode has this many more characters after the ID.
const PRIVATE_SUFFIX: usize = 28;
/// Every time from 1978 to 2044 gives an ID of this many digits.
const LINKEDIN_DIGITS: usize = 19;

fn first_number<'a>(candidates: impl IntoIterator<Item = &'a str>) -> Found {
    let digits = candidates.into_iter().find(|text| is_number(text)).ok_or(NO_ID)?;
    digits.parse().map_err(|_| "holds a number that overflows 64 bits")
}

/// For the ID of the inner thing.
fn inner_number(text: &str) -> Found {
    first_number([text])
        .map_err(|_| "is to a comment or another part of a post, but that part's ID is not a number")
}

fn without_extension(segment: &str) -> &str {
    segment.split_once('.').map_or(segment, |(stem, _)| stem)
}

pub fn twitter(link: &Link<'_>) -> Found {
    if link.is_on("t.co") {
        return Err(SHORT_LINK);
    }
    if let [_, "article", _, "media", media, ..] = link.path[..] {
        return inner_number(media);
    }
    let posts = link.after(&["status", "statuses", "article"]);
    // Under any other first segment, these words are part of a profile's pages.
    let others = link.after(&["user", "lists", "communities", "events", "moments", "tweet", "videos", "v1"]);
    let others = others.filter(|_| link.path[0] == "i");
    let post = link.parameter(&["post_id", "tweet_id"]);
    let parameter = link.parameter(&["in_reply_to", "id", "user_id"]);
    first_number(posts.chain(post).chain(others).map(without_extension).chain(parameter))
}

pub fn discord(link: &Link<'_>) -> Found {
    if let Some(event) = link.parameter(&["event"]) {
        return inner_number(event);
    }
    match link.path[..] {
        // The last number is the most specific: server, then channel, then message.
        ["channels" | "events", .., last] if last.starts_with(|c: char| c.is_ascii_digit()) => {
            first_number([last])
        }
        ["channels" | "events", ..] => first_number(link.path.iter().rev().copied()),
        // What follows is a file's name, which may be a number too.
        ["attachments" | "ephemeral-attachments", _, id, ..] | ["users" | "avatars" | "icons", id, ..] => {
            first_number([id])
        }
        ["emojis" | "stickers", file] => first_number([without_extension(file)]),
        _ => Err(NO_ID),
    }
}

/// A user, role or channel, a custom emoji, or a slash command.
pub fn discord_mention(text: &str) -> Option<Found> {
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

/// Also Threads, whose posts are numbered with Instagram's.
pub fn instagram(link: &Link<'_>) -> Found {
    if let Some(inner) = link.parameter(&["reply_comment_id", "comment_id", "story_media_id"]) {
        // A story's ID may have its owner's after it.
        return inner_number(inner.split_once('_').map_or(inner, |(story, _)| story));
    }
    // A comment follows its post's code, and a reply its comment.
    if let Some(comment) = link.path.windows(2).skip(2).rfind(|pair| matches!(pair[0], "c" | "r")) {
        return inner_number(comment[1]);
    }
    match link.path[..] {
        ["share", ..] => Err(SHORT_LINK),
        ["stories", _, id, ..] | [_, "audio", id, ..] => first_number([id]),
        [_, "audio"] => Err(NO_ID),
        ["p" | "reel" | "reels" | "tv" | "t", code, ..]
        | [_, "p" | "reel" | "reels" | "tv" | "post", code, ..] => {
            instagram_code(code).ok_or("holds no valid shortcode")
        }
        _ => Err(NO_ID),
    }
}

pub fn instagram_code(code: &str) -> Option<Id> {
    let own = code.len().checked_sub(PRIVATE_SUFFIX).filter(|len| *len > 0).unwrap_or(code.len());
    Id::from_shortcode(code.get(..own)?).ok()
}

pub fn mastodon(link: &Link<'_>) -> Found {
    let is_account = |segment: &str| segment.starts_with('@') || segment.starts_with("%40");
    let after_account = link.path.windows(2).filter(|pair| is_account(pair[0])).map(|pair| pair[1]);
    first_number(link.after(&["statuses"]).chain(after_account))
}

pub fn tiktok(link: &Link<'_>) -> Found {
    if link.is_on("vm.tiktok.com") || link.is_on("vt.tiktok.com") || link.path.first() == Some(&"t") {
        return Err(SHORT_LINK);
    }
    if let Some(comment) = link.parameter(&["comment_id", "share_comment_id", "cid"]) {
        return inner_number(comment);
    }
    let posts = link.after(&["video", "photo", "v", "embed", "v1", "v2"]).map(without_extension);
    let sounds = link.after(&["music"]).filter_map(|title| title.rsplit('-').next());
    first_number(posts.chain(sounds).chain(link.parameter(&["item_id", "share_item_id"])))
}

pub fn linkedin(link: &Link<'_>) -> Found {
    if link.is_on("lnkd.in") {
        return Err(SHORT_LINK);
    }
    if let Some(comment) = link.parameter(&["replyUrn", "dashReplyUrn", "commentUrn", "dashCommentUrn"]) {
        return linkedin_comment(comment);
    }
    // A profile's or a company's name may end in any digits.
    let mut path = link.path.iter().rev().filter(|_| !matches!(link.path[0], "in" | "company"));
    path.find_map(|segment| last_linkedin_id(segment)).ok_or(NO_ID)
}

pub fn linkedin_urn(text: &str) -> Option<Found> {
    let name = text.strip_prefix("urn:li:")?;
    Some(match name.split_once(':') {
        Some(("comment" | "fsd_comment", _)) => linkedin_comment(text),
        _ => last_linkedin_id(name).map_or_else(|| first_number(name.rsplit(':').next()), Ok),
    })
}

/// `urn:li:comment:(POST,COMMENT)` or `urn:li:fsd_comment:(COMMENT,POST)`, where the post is a URN itself.
fn linkedin_comment(urn: &str) -> Found {
    let urn = urn.to_ascii_lowercase().replace("%28", "(").replace("%2c", ",").replace("%29", ")");
    let pair = urn.split_once('(').map_or("", |(_, pair)| pair.trim_end_matches(')'));
    inner_number(pair.split(',').find(|part| is_number(part)).unwrap_or_default())
}

/// A title's own digits may run straight into the ID, so the last ones are taken.
fn last_linkedin_id(text: &str) -> Option<Id> {
    let run = text.rsplit(|c: char| !c.is_ascii_digit()).find(|run| run.len() >= LINKEDIN_DIGITS)?;
    run[run.len() - LINKEDIN_DIGITS..].parse().ok()
}
