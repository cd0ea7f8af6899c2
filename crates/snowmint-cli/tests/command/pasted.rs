//! Links, mentions, shortcodes and damaged IDs, as people paste them.

use serde_json::Value;

use crate::support::{Ran, feed, json_lines, preset_names, run, snowmint};

const NEW_YEAR: &str = "2025-01-01T00:00:00.000Z";

fn paste(options: &str, text: &str) -> Ran {
    feed(snowmint(&format!("decode --json {options}")).arg(text), b"")
}

fn only(out: &str) -> Value {
    let [one] = json_lines(out).try_into().unwrap();
    one
}

/// `{}` in each form stands for the ID.
fn assert_forms(layout: &str, id: &str, forms: &[&str]) {
    for form in forms {
        let decoded = only(&paste("", &form.replace("{}", id)).ok());
        assert!(
            decoded["id"] == id && decoded["time"] == NEW_YEAR && decoded["layout"] == layout,
            "{form}: {decoded}"
        );
    }
}

#[test]
fn links_to_x() {
    let forms = [
        "https://x.com/example/status/{}",
        "x.com/example/status/{}?s=20&t=abc",
        "HTTPS://Mobile.Twitter.com/example/statuses/{}/",
        "https://twitter.com/i/web/status/{}#m",
        "https://x.com/i/status/{}",
        "https://x.com/123/status/{}/photo/1",
        "https://x.com/status/status/{}/video/2",
        "http://twitter.com/#!/example/status/{}",
        "https://twitter.com/intent/retweet?lang=en&tweet_id={}",
        "https://platform.twitter.com/embed/Tweet.html?id={}",
        "https://x.com/i/lists/{}",
        "<https://fxtwitter.com/example/status/{}>",
        "[a post](https://x.com/example/status/{}).",
    ];
    assert_forms("twitter", "1874244142494650368", &forms);
}

#[test]
fn links_and_mentions_of_discord() {
    let forms = [
        "https://discord.com/channels/1/2/{}",
        "https://ptb.discord.com/channels/@me/2/{}",
        "https://discordapp.com/channels/1/{}",
        "https://discord.com/users/{}",
        "https://cdn.discordapp.com/attachments/2/{}/3.png?ex=4",
        "https://cdn.discordapp.com/emojis/{}.webp",
        "<@{}>",
        "<@!{}>",
        "<@&{}>",
        "<#{}>",
        "<:wave:{}>",
        "<a:wave2:{}>",
        "</roll dice:{}>",
    ];
    assert_forms("discord", "1323802873036800000", &forms);
}

#[test]
fn links_to_mastodon_tiktok_and_linkedin() {
    let forms = [
        "https://social.example/@ann/{}",
        "https://social.example:8443/deck/@ann@other.example/{}",
        "social.example/users/ann/statuses/{}/activity",
    ];
    assert_forms("mastodon", "113750153625600007", &forms);
    let forms = [
        "https://www.tiktok.com/@example/video/{}?lang=en",
        "https://www.tiktok.com/@6820838815978423302/photo/{}",
        "https://m.tiktok.com/v/{}.html",
        "https://www.tiktok.com/embed/v2/{}",
    ];
    assert_forms("tiktok", "7454730068007333945", &forms);
    let forms = [
        "https://www.linkedin.com/feed/update/urn:li:activity:{}/",
        "https://www.linkedin.com/feed/update/urn%3Ali%3Ashare%3A{}",
        "https://de.linkedin.com/posts/ann_top-10-of-2024-activity-{}-4Gu7?utm_source=share",
        "https://www.linkedin.com/events/summit2025{}/comments/",
        "https://www.linkedin.com/feed/update/urn:li:activity:7000000000000000000\
         ?commentUrn=urn%3Ali%3Acomment%3A%28activity%3A7000000000000000000%2C{}%29",
        "urn:li:ugcPost:{}",
    ];
    assert_forms("linkedin", "7280009832038400007", &forms);
    assert_eq!(only(&paste("--layout tiktok", "7454730068007333945").ok())["time"], NEW_YEAR);
    assert_eq!(only(&paste("--layout linkedin", "7280009832038400007").ok())["time"], NEW_YEAR);
}

#[test]
fn instagram_in_all_its_forms() {
    for (options, text) in [
        ("--layout instagram", "3535543076107850759_1"),
        ("--layout instagram", "DEQxbITgBQH"),
        ("--format shortcode", "DEQxbITgBQH"),
        ("", "DEQxbITgBQH"),
        ("", "https://www.instagram.com/p/DEQxbITgBQH/?igsh=abc"),
        ("", "instagram.com/ann/reel/DEQxbITgBQH"),
        ("", "https://www.instagram.com/p/DEQxbITgBQHabcdefghijklmnopqrstuvwxyz01/"),
        ("", "https://www.instagram.com/stories/ann/3535543076107850759/"),
    ] {
        let ran = paste(options, text);
        let post = only(&ran.out);
        assert!(ran.code == 0 && post["id"] == "3535543076107850759" && post["time"] == NEW_YEAR, "{text}");
        assert!(post["fields"]["shard"] == 5 && post["sequence"] == 7);
    }
    assert!(paste("", "DEQxbITgBQH").err.contains("as an Instagram shortcode"));
    for word in ["Description", "Customer_ID", "ChecklistId", "message_id", "BAD12345678"] {
        paste("", word).fails(1, &[word]);
        paste("--layout instagram", word).fails(1, &[word]);
    }
}

#[test]
fn a_link_without_an_id_is_named_by_its_host_alone() {
    for (link, cause) in [
        ("https://x.com/secret", "holds no ID"),
        ("https://notx.com/secret/status/1874244142494650368", "is not to a post on X"),
        ("https://x.com@other.example/secret/status/1874244142494650368", "\"other.example\""),
        ("https://x.com/secret/status/99999999999999999999", "overflows"),
        ("https://discord.com/api/webhooks/1323802873036800000/secret", "holds no ID"),
        ("https://vm.tiktok.com/secret/", "short link"),
        ("https://t.co/secret", "short link"),
        ("https://www.instagram.com/share/p/secret", "short link"),
        ("https://www.linkedin.com/in/secret-7280009832038400007", "holds no ID"),
        ("<t:1735689600:R>", "Unix seconds"),
        ("<@1> <@2>", "several mentions"),
    ] {
        let ran = paste("", link);
        assert!(!ran.err.contains("secret"), "{ran:?}");
        ran.fails(1, &[cause]);
    }
}

#[test]
fn the_flag_beats_a_link_and_a_link_beats_the_environment() {
    let link = "https://x.com/example/status/1874244142494650368";
    let overruled = paste("--layout discord", link);
    assert_eq!(
        (overruled.code, &only(&overruled.out)["time"]),
        (0, &Value::from("2029-02-27T22:17:05.343Z"))
    );
    assert!(overruled.err.starts_with("warning") && overruled.err.contains("\"twitter\", but --layout wins"));
    assert_eq!(only(&paste("--layout twitter", link).ok())["time"], NEW_YEAR);

    let mut command = snowmint(&format!("decode --json {link} 1323802873036800000"));
    let both = json_lines(&feed(command.env("SNOWMINT_LAYOUT", "discord"), b"").ok());
    assert!(both.len() == 2 && both.iter().all(|id| id["time"] == NEW_YEAR));
}

#[test]
fn a_table_gets_a_new_heading_when_the_layout_changes() {
    assert_eq!(
        run("decode <@1323802873036800000> <#1323802873036800001> urn:li:share:7280009832038400007").ok(),
        "id                    time                      node  worker  process  sequence  layout\n\
         1323802873036800000   2025-01-01T00:00:00.000Z     0       0        0         0  discord\n\
         1323802873036800001   2025-01-01T00:00:00.000Z     0       0        0         1  discord\n\
         \n\
         id                    time                      node  sequence  layout\n\
         7280009832038400007   2025-01-01T00:00:00.000Z     0         7  linkedin\n"
    );
}

#[test]
fn an_assumed_layout_is_named_once_and_changes_no_output() {
    let assumed = run("decode 1323802873036800000 4194304000");
    assert_eq!(
        (assumed.code, assumed.out),
        (0, run("decode --layout default 1323802873036800000 4194304000").out)
    );
    assert_eq!(assumed.err.matches("assumed the layout \"default\"").count(), 1);
}

#[test]
fn guess_lists_the_presets_with_a_plausible_time() {
    let guesses = json_lines(&run("decode --json --guess 1323802873036800000").ok());
    let time_in =
        |layout: &str| guesses.iter().find(|guess| guess["layout"] == layout).map(|guess| &guess["time"]);
    assert_eq!(time_in("discord").unwrap(), NEW_YEAR);
    assert!(time_in("twitter").is_some() && time_in("tiktok").is_none() && time_in("js-safe").is_none());
    run("decode --guess 20").fails(1, &["no preset"]);
    run("decode --guess --layout twitter 20").fails(2, &["--guess", "--layout"]);
}

#[test]
fn guess_and_help_know_every_preset_of_the_library() {
    let help = run("decode --help").ok();
    let listed = help.split_once("A preset (").unwrap().1.split_once(')').unwrap().0;
    let listed: Vec<&str> = listed.split(',').map(str::trim).collect();
    for name in preset_names() {
        let layout: snowmint::Layout = name.parse().unwrap();
        let id = layout.compose("2025-06-01".parse().unwrap(), 0, 1).unwrap();
        let guesses = json_lines(&run(&format!("decode --json --guess {id}")).ok());
        assert!(guesses.iter().any(|guess| guess["layout"] == *name) && listed.contains(&&*name), "{name}");
    }
}

#[test]
fn an_id_that_carries_no_time_gets_none() {
    for (options, text, id) in [
        ("--layout twitter", "15000000000", "15000000000"),
        ("--layout twitter", "29700859247", "29700859247"),
        ("--guess", "https://twitter.com/example/status/20", "20"),
        ("--layout instagram", "17950000000000007", "17950000000000007"),
        ("", "https://www.instagram.com/p/DEQxbITgBQH/c/17950000000000007/", "17950000000000007"),
        (
            "",
            "https://www.instagram.com/p/DEQxbITgBQH/c/17950000000000007/r/18050000000000007",
            "18050000000000007",
        ),
        ("", "https://www.instagram.com/p/DEQxbITgBQH/c/17950000000000007/liked_by/", "17950000000000007"),
        ("", "https://www.instagram.com/p/DEQxbITgBQH/?comment_id=17950000000000007", "17950000000000007"),
        ("", "https://www.instagram.com/stories/highlights/17950000000000007/", "17950000000000007"),
        ("", "https://www.instagram.com/p/BWrVZ/", "22721881"),
        ("", "https://social.example/@ann/12345", "12345"),
        ("", "https://www.tiktok.com/music/a-song-222450000000000007", "222450000000000007"),
        ("", "urn:li:organization:1337", "1337"),
    ] {
        let ran = paste(options, text);
        assert!(ran.err.contains("carries no time"), "{ran:?}");
        let out = ran.ok_with_hints();
        assert!(out.starts_with(&format!(r#"{{"id":"{id}","time":null,"unix_ms":null,"#)), "{out}");
    }
    assert!(run("decode --layout twitter --csv 20").ok_with_hints().ends_with("\n20,,0,20\n"));
    let several = run("decode --layout twitter 20 21 1874244142494650368 22");
    assert!(several.err.lines().count() == 2 && several.err.contains("3 IDs in all"), "{several:?}");
    assert!(!several.out.contains("2010"));
    // Soon after each site began to put the time into its IDs.
    for (layout, id, year) in
        [("twitter", "1000000000000000", "2010"), ("instagram", "120000000000000000", "2012")]
    {
        assert!(
            only(&paste(&format!("--layout {layout}"), id).ok())["time"].as_str().unwrap().starts_with(year)
        );
    }
}

#[test]
fn a_link_to_a_thing_within_a_thing_gives_the_inner_one() {
    let video = "https://www.tiktok.com/@ann/video/7000000000000000000";
    let forms = [
        format!("{video}?comment_id={{}}"),
        format!("{video}?share_item_id=7000000000000000000&share_comment_id={{}}"),
    ];
    assert_forms("tiktok", "7454730068007333945", &forms.each_ref().map(String::as_str));
    paste("", &format!("{video}?cid=NzQ1NDczMDA2ODAwNzMzMzk0NQ")).fails(1, &["comment"]);
    let forms = [
        "https://web.archive.org/web/20250102000000/https://twitter.com/example/status/{}",
        "web.archive.org/web/20250102000000if_/twitter.com/example/statuses/{}?s=20",
        "https://archive.example/newest/https://twitter.com/example/statuses/{}",
        "https://x.com/example/article/1700000000000000000/media/{}",
        "https://x.com/example/status/{}?ref_url=https://x.com/other/status/1700000000000000000",
    ];
    assert_forms("twitter", "1874244142494650368", &forms);
    let forms = ["https://discord.gg/abc?event={}", "https://cdn.discordapp.com/attachments/2/{}/3"];
    assert_forms("discord", "1323802873036800000", &forms);
    let forms = [
        "https://www.instagram.com/stories/highlights/17950000000000007/?story_media_id={}_1",
        "https://www.threads.com/@ann/post/DEQxbITgBQH",
        "https://www.threads.net/t/DEQxbITgBQH",
    ];
    assert_forms("instagram", "3535543076107850759", &forms);
    let forms = [
        "urn:li:comment:(activity:7000000000000000000,{})",
        "urn:li:fsd_comment:({},urn:li:activity:7000000000000000000)",
        "https://www.linkedin.com/feed/update/urn:li:activity:7000000000000000000/\
         ?dashCommentUrn=urn%3Ali%3Afsd_comment%3A%28{}%2Curn%3Ali%3Aactivity%3A7000000000000000000%29",
    ];
    assert_forms("linkedin", "7280009832038400007", &forms);
}

#[test]
fn other_sites_links_and_prefixes_are_read_when_asked_for() {
    let link = "https://shop.example/orders/1874244142494650368/?tab=1";
    for (options, text) in [("", link), ("--strip-prefix ID_", "ID_1874244142494650368")] {
        assert_eq!(only(&paste(&format!("--layout twitter {options}"), text).ok())["time"], NEW_YEAR);
    }
    paste("", link).fails(1, &["shop.example", "--layout"]);
    for link in
        ["https://shop.example/orders", "https://t.co/123", "https://web.archive.org/web/20250102000000/"]
    {
        paste("--layout twitter", link).fails(1, &["the link to"]);
    }
}

#[test]
fn a_damaged_id_is_refused_with_what_happened_to_it() {
    for (text, cause) in [
        ("1874244142494650368.0", "passed through a float"),
        ("1874244142494650368,00", "passed through a float"),
        ("1.87424E+18", "a spreadsheet rounded it"),
        ("1,87424e18", "a spreadsheet rounded it"),
        ("1.874.244.142.494.650.368", "thousands separators"),
        ("ID_1874244142494650368", "--strip-prefix \"ID_\""),
        ("#1874244142494650368", "has the prefix \"#\""),
        ("-9223372036854775801", "9223372036854775815"),
        ("3535543076107850759_1", "--layout instagram"),
        ("1874244142494650368 1874244142494650369", "several values"),
        ("b8wjm1zroyyyy", "zbase32"),
        ("tweets.csv", "--file"),
    ] {
        paste("", text).fails(1, &[text, cause]);
    }
}

#[test]
fn other_programs_text_forms_and_padding() {
    let id =
        |options: &str, text| only(&paste(&format!("--layout twitter {options}"), text).ok())["id"].clone();
    assert_eq!(id("--format zbase32", "b8wjm1zroyyyy"), "1427970479175499776");
    assert_eq!(id("--format base58", "11114jgmnx8Js8A"), "1428076403798048768");
    assert_eq!(id("", "0000001428076403798048768"), "1428076403798048768");
    assert!(paste("--layout discord --format base32", "b8wjm1zroyyyy").err.contains("--format zbase32"));
    assert!(run("decode --help").ok().contains("Not the base32 of bwmarrin/snowflake"));
}

#[test]
fn a_zone_shows_the_same_instant_with_its_offset() {
    for (zone, time) in [
        ("America/New_York", "2024-12-31T19:00:00.000-05:00"),
        ("-03:30", "2024-12-31T20:30:00.000-03:30"),
        ("local", "2025-01-01T09:00:00.000+09:00"),
    ] {
        let mut command = snowmint(&format!("decode --json --zone {zone} <@1323802873036800000>"));
        let decoded = only(&feed(command.env("TZ", "Asia/Tokyo"), b"").ok());
        assert!(decoded["time"] == time && decoded["unix_ms"] == 1735689600000_u64, "{decoded}");
    }
    run("decode --zone Europe/Berlim 1").fails(2, &["Europe/Berlim", "Europe/Berlin"]);
}

#[test]
fn times_print_as_the_library_prints_them_at_any_size() {
    let ids =
        [1 << 60, 253_402_207_200_999 << 16, 253_402_300_799_999 << 16, u64::MAX].map(snowmint::Id::from_u64);
    let spread = (1..=200_u64).map(|n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 6) | 1 << 57).into());
    let ids: Vec<snowmint::Id> = ids.into_iter().chain(spread).collect();
    let list: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let decoded = json_lines(&feed(&mut snowmint("decode --json --layout mastodon"), list.as_bytes()).out);
    assert_eq!(decoded.len(), ids.len());
    for (id, json) in ids.into_iter().zip(decoded) {
        let time = snowmint::Layout::MASTODON.decode(id).unwrap().time();
        assert!(json["time"] == time.to_string() && json["unix_ms"] == time.unix_ms(), "{time}: {json}");
    }
}

#[test]
fn a_stray_character_after_a_discord_link_does_not_choose_the_channel() {
    for end in ["!", ":", "**", "…"] {
        let ran = run(&format!(
            "decode https://discord.com/channels/1/1323802873036800000/1400000000000000000{end}"
        ));
        assert!(ran.code == 1 && ran.out.is_empty(), "{ran:?}");
    }
}

#[test]
fn the_layout_that_the_shortcode_format_chooses_is_named() {
    assert!(run("decode --format shortcode DEQxbITgBQH").err.contains("as an Instagram shortcode"));
}
