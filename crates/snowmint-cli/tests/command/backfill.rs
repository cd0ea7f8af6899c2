//! `snowmint backfill`

use snowmint::{Id, Layout};

use crate::support::{Ran, feed, numbers, snowmint};

const LAYOUT: &str = "default,epoch=2019-01-01";

fn backfill(options: &str, input: &str) -> Ran {
    feed(&mut snowmint(&format!("backfill --layout {LAYOUT} --node 1023 {options}")), input.as_bytes())
}

fn id(time: &str, sequence: u64) -> Id {
    LAYOUT.parse::<Layout>().unwrap().compose(time.parse().unwrap(), 1023, sequence).unwrap()
}

#[test]
fn ten_thousand_rows_of_one_time_get_distinct_ids_just_after_it_on_every_run() {
    let input = "2019-03-14 09:00:00\n".repeat(10_000);
    let out = backfill("", &input).ok();
    let expected =
        (0..10_000).map(|row| id(&format!("2019-03-14 09:00:00.00{}", row / 4096), row % 4096).to_u64());
    assert!(numbers(&out).into_iter().eq(expected));
    assert_eq!(backfill("", &input).ok(), out);
}

#[test]
fn rows_out_of_order_keep_their_own_times_and_their_cells() {
    let table =
        "id,note,Created At\n1,=x,2025-06-01T12:00:00Z\n2,\"a,b\",2019-03-14\n3,,2025-06-01 14:00:00+02\n";
    let (first, old, second) = (id("2025-06-01 12:00", 0), id("2019-03-14", 0), id("2025-06-01 12:00", 1));
    assert_eq!(
        backfill("--column created_at", table).ok(),
        format!(
            "id,note,Created At,snowmint_id\n1,=x,2025-06-01T12:00:00Z,{first}\n2,\"a,b\",2019-03-14,{old}\n\
             3,,2025-06-01 14:00:00+02,{second}\n"
        )
    );
    assert_eq!(
        backfill("--format hex", "created_at\n2019-03-14\n").ok_with_hints(),
        format!("{}\n", old.hex())
    );
}

#[test]
fn a_zone_applies_only_to_times_without_an_offset() {
    let input = "2020-07-01 02:00\n2020-07-01T00:00Z\n2020-07-01 00:00:00 UTC\n2020-07-01 01:00 +0100\n1593561600000\n";
    let ids = numbers(&backfill("--zone Europe/Berlin", input).ok());
    assert!(ids.into_iter().eq((0..5).map(|sequence| id("2020-07-01", sequence).to_u64())));
}

#[test]
fn times_before_the_epoch_suggest_one_that_holds_them_all() {
    let ran = backfill("", "2018-05-01\n2020-01-01\n2012-02-03\n2017-01-01\n");
    assert_eq!((ran.code, ran.out), (1, format!("\n{}\n\n\n", id("2020-01-01", 0))));
    let [first, summary] = ran.err.lines().collect::<Vec<_>>().try_into().unwrap();
    assert!(first.contains("line 1: 2018-05-01") && first.contains("epoch=2018-01-01"));
    assert!(summary.contains("3 rows") && summary.contains("epoch=2012-01-01"));
}

#[test]
fn a_time_that_is_missing_or_unreadable_gets_no_id() {
    for (time, cause) in [
        ("", "no time"),
        ("01/02/2024", "--time-format"),
        ("45658.25", "spreadsheet"),
        ("7", "in 1970"),
        ("45658", "spreadsheet"),
        ("1735689600", "seconds"),
    ] {
        let ran = backfill("--column at", &format!("n,at\n1,{time}\n"));
        assert_eq!((ran.code, ran.out), (1, format!("n,at,snowmint_id\n1,{time},\n")));
        assert!(ran.err.contains("line 2: ") && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn an_empty_line_that_shifts_the_list_is_warned_of() {
    for (list, line) in [
        ("created_at\n2020-01-01\n\n2020-01-02\n\n2020-01-03\n\n", 3),
        ("created_at\n\n2020-01-01\n2020-01-02\n2020-01-03\n", 2),
        ("\n2020-01-01\n2020-01-02\n2020-01-03\n", 1),
    ] {
        let ran = backfill("", list);
        assert_eq!(
            (ran.code, numbers(&ran.out).len(), ran.err.matches("warning").count()),
            (0, 3, 1),
            "{list:?}"
        );
        assert!(ran.err.contains(&format!("warning: line {line} was skipped")), "{ran:?}");
    }
}

#[test]
fn a_missing_time_is_never_taken_for_a_header() {
    let good = id("2025-01-01", 0);
    for missing in ["NULL", "NaT", "Invalid Date", "\\N"] {
        for header in ["", "created_at\n"] {
            let ran = backfill("", &format!("{header}{missing}\n2025-01-01\n"));
            assert_eq!((ran.code, ran.out), (1, format!("\n{good}\n")), "{header}{missing}");
        }
    }
    for missing in ["NULL", "soon"] {
        for (header, added) in [("", ""), (",created_at\n", ",created_at,snowmint_id\n")] {
            let ran = backfill("--column 2", &format!("{header}0,{missing}\n1,2025-01-01\n2,{missing}\n"));
            let rows = format!("{added}0,{missing},\n1,2025-01-01,{good}\n2,{missing},\n");
            assert_eq!((ran.code, ran.out), (1, rows));
        }
    }
}

#[test]
fn a_row_is_dropped_as_a_repeated_header_only_if_all_of_it_is_one() {
    let ran = backfill("--column at", "n,at\n1,at\nn,at\n");
    assert_eq!((ran.code, ran.out.as_str()), (1, "n,at,snowmint_id\n1,at,\n"));
}

#[test]
fn a_guessed_header_and_quotes_that_would_be_lost_are_told() {
    let guessed = backfill("--column 2", "ann,soon\nbo,2025-01-01\n");
    assert!(guessed.err.contains("took \"soon\" for the name of column 2"), "{guessed:?}");

    let table = "at\ttext\n2025-01-01\t\"Hello\" she said\n2025-01-02\t\"Bye\" he said\n";
    let ran = backfill("--column at", table);
    assert!(ran.err.starts_with("warning: line 2: ") && ran.err.contains("--no-quotes"), "{ran:?}");
    assert_eq!(ran.err.lines().count(), 1);
    assert!(backfill("--column at --no-quotes", table).ok().contains("\"\"Hello\"\" she said"));
}

#[test]
fn a_time_that_came_twice_or_is_yet_to_come_gets_an_id_and_a_warning() {
    for (time, warning) in [("2020-10-25 02:30", "skipped or repeated"), ("2080-01-01", "in the future")] {
        let ran = backfill("--zone Europe/Berlin", &format!("{time}\n{time}\n"));
        assert_eq!((ran.code, numbers(&ran.out).len(), ran.err.lines().count()), (0, 2, 1));
        assert!(ran.err.contains(warning), "{ran:?}");
    }
}

#[test]
fn a_pattern_reads_any_other_form_of_time() {
    let with_pattern = |pattern, input: &str| {
        let line = format!("backfill --layout {LAYOUT} --node 1023 --zone Europe/Berlin --time-format");
        feed(snowmint(&line).arg(pattern), input.as_bytes())
    };
    for (pattern, time) in [
        ("%d/%m/%Y %H:%M", "01/02/2024 01:00"),
        ("%m/%d/%Y %I:%M %p", "2/1/2024 1:00 AM"),
        ("%a %b %d %H:%M:%S %z %Y", "Thu Feb 01 00:00:00 +0000 2024"),
        ("%d.%m.%Y %H:%M %Q", "01.02.2024 09:00 Asia/Tokyo"),
        ("%s", "1706745600"),
    ] {
        let out = with_pattern(pattern, &format!("created_at\n{time}\n")).ok_with_hints();
        assert_eq!(out, format!("{}\n", id("2024-02-01", 0)), "{pattern}");
    }
    assert_eq!(with_pattern("%Y%m%d", "20240201").ok(), format!("{}\n", id("2024-01-31 23:00", 0)));
    let swapped = with_pattern("%d/%m/%Y", "01/31/2024\n");
    assert!(swapped.code == 1 && swapped.err.contains("line 1: \"01/31/2024\" does not fit"), "{swapped:?}");
    with_pattern("dd/mm/yyyy", "01/02/2024\n").fails(2, &["dd/mm/yyyy", "whole date"]);
}

#[test]
fn the_node_never_comes_from_the_environment() {
    let with_live_node = |line| feed(snowmint(line).env("SNOWMINT_NODE", "7"), b"2025-01-01\n");
    with_live_node("backfill").fails(2, &["--node"]);
    with_live_node("backfill --node 1024").fails(2, &["0 to 1023"]);
    with_live_node("backfill --node 8-15").fails(2, &["8-15", "one node"]);
    assert!(with_live_node("backfill --node 7").err.contains("is in SNOWMINT_NODE"));
}

#[test]
fn a_node_inside_the_live_block_is_warned_of() {
    let beside_block = |line| feed(snowmint(line).env("SNOWMINT_NODE", "8-15"), b"2025-01-01\n");
    assert!(beside_block("backfill --node 9").err.contains("node 9 is in SNOWMINT_NODE"));
    assert_eq!(beside_block("backfill --node 16").ok().lines().count(), 1);
}

#[test]
fn a_date_in_words_is_a_bad_time_and_not_a_heading() {
    for date in ["Jan 5 2025", "january 5th 2025", "Sun 5 Jan 2025"] {
        let ran = feed(&mut snowmint("backfill --node 1"), format!("{date}\n2025-01-02\n").as_bytes());
        assert_eq!((ran.code, ran.out.lines().count()), (1, 2), "{date}: {ran:?}");
        let table = format!("ann;{date}\nbo;2025-01-02\n");
        let ran = feed(&mut snowmint("backfill --node 1 --column 2"), table.as_bytes());
        assert!(ran.code == 1 && ran.out.starts_with(&format!("ann;{date};\n")), "{ran:?}");
    }
    for title in ["March 2025 (Q1)", "Jan 1 - Mar 31 2025", "May 2024 to June 2025"] {
        let ran = feed(&mut snowmint("backfill --node 1"), format!("{title}\n2025-03-02\n").as_bytes());
        assert_eq!(ran.ok_with_hints().lines().count(), 1);
    }
}

#[test]
fn a_time_format_that_cannot_be_read_back_says_why() {
    let ran = feed(snowmint("backfill --node 1 --time-format").arg("%F %H:%M %Z"), b"");
    ran.fails(2, &["time zone abbreviation"]);
}
