//! Each command's output and exit codes, which scripts rely on.

use std::io::{BufRead, BufReader};

use crate::support::{feed, json_lines, numbers, run, snowmint};

#[test]
fn mint_prints_increasing_ids_that_decode_in_every_format() {
    for format in ["decimal", "HEX", "Base32", "base58", "base62", "zbase32", "shortcode"] {
        let minted = run(&format!("mint --node datacenter=1,worker=3 -n 5000 --format {format}")).ok();
        let decoded = json_lines(
            &feed(
                &mut snowmint(&format!("decode --layout default --json --format {format}")),
                minted.as_bytes(),
            )
            .ok(),
        );
        assert!(decoded.len() == 5000 && decoded.iter().all(|id| id["node"] == 35));
        assert!(
            decoded
                .iter()
                .map(|id| id["id"].as_str().unwrap().parse::<u64>().unwrap())
                .is_sorted_by(|a, b| a < b)
        );
    }
    assert_eq!(run("mint --node 1 -n 0").ok(), "");
}

#[test]
fn restarts_within_one_tick_repeat_nothing() {
    let ids: String = (0..20).map(|_| run("mint --node 1 --layout default,tick=100ms").ok()).collect();
    assert!(numbers(&ids).len() == 20 && numbers(&ids).is_sorted_by(|a, b| a < b));
}

#[test]
fn a_run_that_borrowed_ticks_is_not_repeated_by_one_that_does_not() {
    let layout = "--layout time:41,node:10,seq:2 --node 1";
    let ids = run(&format!("mint {layout} -n 1200 --max-lead 300ms")).ok()
        + &run(&format!("mint {layout} -n 5")).ok();
    assert!(numbers(&ids).is_sorted_by(|a, b| a < b));
}

#[test]
fn two_nodes_minting_in_turn_sort_by_time() {
    let turn = |turn: usize| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        run(&format!("mint --node {}", [1023, 0][turn % 2])).ok()
    };
    assert!(numbers(&(0..20).map(turn).collect::<String>()).is_sorted());
}

#[test]
fn settings_come_from_the_environment_and_flags_win() {
    let with_env = |line: &str| {
        feed(snowmint(line).env("SNOWMINT_LAYOUT", "Sonyflake").env("SNOWMINT_NODE", "51109"), b"").ok()
    };
    for (flag, node) in [("", 51109), ("--node 2", 2)] {
        assert_eq!(
            json_lines(&with_env(&format!("decode --json {}", with_env(&format!("mint {flag}")))))[0]["node"],
            node
        );
    }
}

#[test]
fn an_empty_variable_is_unset_and_a_wrong_one_is_named() {
    let with_layout = |layout| {
        feed(snowmint("mint --node 1").env("SNOWMINT_LAYOUT", layout).env("SNOWMINT_LEASE", ""), b"")
    };
    assert_eq!(numbers(&with_layout("").ok()).len(), 1);
    with_layout("twiter").fails(2, &["twiter", "SNOWMINT_LAYOUT"]);
}

#[test]
fn mint_reads_the_variable_of_each_setting_that_it_has_a_flag_for() {
    for name in ["SNOWMINT_MAX_LEAD", "SNOWMINT_LEASE_WINDOW", "SNOWMINT_LEASE_SKEW", "SNOWMINT_LEASE_WAIT"] {
        feed(snowmint("mint --node 1").env(name, "soon"), b"").fails(2, &["soon", name]);
    }
}

#[test]
fn mint_refuses_a_misspelt_variable_and_a_flag_hides_a_bad_one() {
    feed(snowmint("mint --node 1").env("SNOWMINT_LAYUOT", "tsid"), b"").fails(2, &["SNOWMINT_LAYUOT"]);
    feed(snowmint("mint --node 1").env("SNOWMINT_TICKER", "maybe"), b"").fails(2, &["SNOWMINT_TICKER"]);
    feed(snowmint("mint --node=").env("SNOWMINT_NODE", "1"), b"").fails(2, &["--node is empty"]);
    for line in ["mint --node 1", "decode --layout default 1", "bounds now"] {
        feed(snowmint(line).env("SNOWMINT_NODE", "web-3"), b"").ok();
    }
}

#[test]
fn lease_flags_need_a_lease() {
    for flag in ["--lease-window", "--lease-skew", "--lease-wait"] {
        run(&format!("mint --node 1 {flag} 1s")).fails(2, &[flag, "needs --lease"]);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_cause() {
    let cases: [(&str, &[&str]); 13] = [
        ("mint", &["--node", "--lease"]),
        ("mint --node 1024", &["1024", "0 to 1023"]),
        ("mint --node -1", &["\"-1\""]),
        ("mint --node worker=32", &["worker 32", "0 to 31"]),
        ("mint --node worker=3", &["datacenter"]),
        ("mint --node rack=1", &["\"rack\"", "worker"]),
        ("mint --node 1 -n many", &["many"]),
        ("mint --node 1 --max-lead 20", &["--max-lead: ", "20ms"]),
        ("mint --node 1 --layout default,epoch=2999-01-01", &["2999-01-01", "the clock reads"]),
        ("mint --lease ftp://secret@host", &["file:"]),
        ("layout time:41,node:18,seq:7", &["66 bits"]),
        ("bounds 1735689600", &["1970", "Unix milliseconds"]),
        ("bounds 2025-02-01 2025-01-01", &["empty"]),
    ];
    for (line, causes) in cases {
        let ran = run(line);
        assert!(!ran.err.contains("secret"));
        ran.fails(2, causes);
    }
}

#[test]
fn decode_has_a_fixed_json_form_and_an_aligned_table() {
    assert_eq!(
        run("decode --layout discord --json 175928847299117063").ok(),
        "{\"id\":\"175928847299117063\",\"time\":\"2016-04-30T11:18:25.796Z\",\"unix_ms\":1462015105796,\
         \"node\":32,\"fields\":{\"worker\":1,\"process\":0},\"sequence\":7}\n"
    );
    assert_eq!(
        run("decode --layout discord 175928847299117063 4095").ok(),
        "id                    time                      node  worker  process  sequence\n\
         175928847299117063    2016-04-30T11:18:25.796Z    32       1        0         7\n\
         4095                  2015-01-01T00:00:00.000Z     0       0        0      4095\n"
    );
}

#[test]
fn bounds_takes_times_as_people_type_them() {
    for from in ["2024-01-01T00:00:01Z", "2024-01-01 00:00:01", "2024-01-01T01:00:01+01:00", "1704067201000"]
    {
        assert_eq!(
            feed(snowmint("bounds").arg(from).env("TZ", "Asia/Tokyo"), b"").ok(),
            "4194304000 4198498303\n"
        );
    }
    assert_eq!(run("bounds 2024-01-01 1704067201000").ok(), "0 4194303999\n");
}

#[test]
fn bounds_takes_now_and_a_zone() {
    let number = |line: &str, at| run(line).ok().split_whitespace().nth(at).unwrap().parse::<u64>().unwrap();
    let (before, end) = (number("mint --node 1", 0), number("bounds 2025-01-01 now", 1));
    assert!((before >> 22) - 60_000 < end >> 22 && end >> 22 < (number("mint --node 1", 0) >> 22) + 60_000);
    let utc = run("bounds 2024-12-31T23:00Z 2025-06-30T22:00Z").ok();
    assert_eq!(run("bounds --zone Europe/Berlin 2025-01-01 2025-07-01").ok(), utc);
    assert_eq!(run("bounds --zone -05:00 2024-12-31T18:00 2025-06-30T22:00Z").ok(), utc);
    let repeated = run("bounds --zone Europe/Berlin 2025-10-26T02:30");
    assert!(repeated.code == 0 && repeated.err.contains("2025-10-26T00:30:00.000Z"), "{repeated:?}");
}

#[test]
fn half_open_bounds_of_two_months_leave_no_hole() {
    assert_eq!(
        run("bounds --half-open 2025-01-01 2025-02-01").ok(),
        "132633958809600000 143867982643200000\n"
    );
    assert!(run("bounds --half-open 2025-02-01 2025-03-01").ok().starts_with("143867982643200000 "));
    assert_eq!(run("bounds --half-open 2024-01-01T00:00:01Z").ok(), "4194304000 4198498304\n");
}

#[test]
fn layout_draws_the_bits_and_states_the_limits() {
    let cases: [(&str, &[&str]); 3] = [
        (
            "",
            &[
                "| datacenter | worker |",
                "1,024 (0 to 1023)",
                "4,096,000",
                "2093-09-06",
                "i64               yes",
                "number  no",
            ],
        ),
        ("JS-SAFE", &["11 bits", "number  yes"]),
        ("discord", &["i64               no, only until 2084-09-06"]),
    ];
    for (name, facts) in cases {
        let out = run(&format!("layout {name}")).ok();
        assert!(facts.iter().all(|fact| out.contains(fact)), "{out}");
    }
}

#[test]
fn help_has_examples_and_completions_name_the_commands() {
    for command in [
        "",
        "mint",
        "decode",
        "audit",
        "public",
        "bounds",
        "backfill",
        "layout",
        "lease",
        "lease init",
        "lease grow",
        "lease list",
        "lease fence",
        "completions",
    ] {
        assert!(run(&format!("{command} --help")).ok().contains("Examples:"), "{command}");
    }
    assert!(run("completions zsh").ok().contains("bounds"));
}

#[test]
fn mint_streams_in_constant_memory_and_a_closed_pipe_ends_it_quietly() {
    let mut child = snowmint("mint --node 2 -n 1000000000000").spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.nth(1_000_000).unwrap().unwrap().parse::<u64>().is_ok());
    #[cfg(target_os = "linux")]
    assert!(crate::support::peak_kib(child.id()) < 24 * 1024);
    drop(lines);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
