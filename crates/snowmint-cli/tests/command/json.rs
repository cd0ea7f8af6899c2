//! JSON and JSON Lines, as APIs, logs and archives write them.

use std::io::{BufRead, BufReader, Write};

use crate::support::{Ran, feed, json_lines, snowmint};

/// Both are above 2^53, and differ only in a digit that a float would lose.
const IDS: [&str; 2] = ["1323802873036800007", "1323802873036800008"];

/// `@A` and `@B` stand for the two IDs.
fn decode(options: &str, json: &str) -> Ran {
    let json = json.replace("@A", IDS[0]).replace("@B", IDS[1]);
    feed(&mut snowmint(&format!("decode --layout discord --json {options}")), json.as_bytes())
}

fn ids(out: &str) -> Vec<String> {
    json_lines(out).iter().map(|decoded| decoded["id"].as_str().unwrap().into()).collect()
}

const SAMPLES: [(&str, &str); 12] = [
    ("id", "{\"id\":\"@A\",\"text\":\"a\"}\n{\"id\":\"@B\",\"text\":\"b\"}\n"),
    ("id", "\u{feff}\r\n{\"id\":@A}\r\n \r\n{\"text\":\"none\"}\r{\"id\":null}\n{\"id\":\"\"}\n{\"id\":@B}"),
    ("id", r#"[{"ID": @A}, {"ID": @B}]"#),
    ("id", "{\n  \"id\": @A\n}\n{\n  \"id\": @B\n}\n"),
    ("id", r#"[{"ID": 1, "_id": 2, "id": @A, "idle": 3}, {"id": @B, "ID": 4}]"#),
    ("id", r#"[{"text": "half \ud83d \"[\\", "big": 1e999, "id": @A}, {"id": @B}]"#),
    ("messages.id", r#"{"id": 1, "messages": [{"id": "@A", "author": {"id": "2"}}, {"id": "@B"}]}"#),
    (".messages[].id", r#"{"messages": [[{"id": "@A"}], [], [{"id": ["@B"]}]]}"#),
    ("event.id", r#"[{"event.id": "@A"}, {"event": {"id": "@B"}}]"#),
    ("items.url", r#"{"items": [{"url": "https:\/\/discord.com\/users\/@A"}, {"url": "<#@B>"}]}"#),
    (
        "tweet.id_str",
        "window.YTD.tweets.part0 = [\n  {\n    \"tweet\": {\n      \"range\": [\n        \"0\",\n        \"5\"\n      ],\n      \
         \"id_str\": \"@A\"\n    }\n  },\n  {\"tweet\": {\"id_str\": \"@B\"}}\n]",
    ),
    ("id", "var rows = [\n{\"id\":@A},\n{\"id\":@B}\n];\n"),
];

#[test]
fn an_empty_first_line_does_not_excuse_a_wrong_path() {
    let empty_pages = "{\"data\":[]}\n".repeat(10_000);
    decode("--column id", "{\"data\":[]}\n{\"data\":[{\"id\":@A}]}\n").fails(2, &["\"data.id\""]);
    decode("--column id", &format!("{empty_pages}{{\"data\":[{{\"id\":@A}}]}}\n"))
        .fails(2, &["no string or number"]);
    assert_eq!(decode("--column data.id", "{\"data\":[]}\n{\"data\":[]}\n").ok(), "");
}

#[test]
fn a_number_that_is_cut_off_is_no_id() {
    for json in
        ["{\"id\":@A}\n{\"id\":13238028", "{\"id\":@A}\n{\"id\":13238028\n", "[{\"id\":@A},{\"id\":13238028"]
    {
        let ran = decode("--column id", json);
        assert_eq!((ran.code, ids(&ran.out)), (1, vec![IDS[0].to_owned()]), "{json}");
    }
}

#[test]
fn a_path_gives_its_values_exactly() {
    for (path, json) in SAMPLES {
        assert_eq!(ids(&decode(&format!("--column {path}"), json).ok()), IDS, "{json}");
    }
    assert_eq!(ids(&decode("", "[@A, null,\n \"@B\"]").ok()), IDS);
    assert_eq!(decode("--column id", "[]").ok(), "");
    let sheet = feed(&mut snowmint("decode --layout default --csv --column a.id"), br#"{"a": {"id": 1}}"#);
    assert_eq!(sheet.ok(), "a.id,time,node,sequence\n1,2024-01-01T00:00:00.000Z,0,1\n");
}

#[test]
fn without_the_right_path_the_error_lists_the_paths() {
    for (_, json) in SAMPLES {
        decode("", json).fails(2, &["JSON", "--column"]);
        decode("--column other", json).fails(2, &["JSON", "\"other\""]);
    }
    let json = r#"{"name": "a", "messages": [{"id": "@A", "author": {"id": "@B"}}]}"#;
    for options in ["", "--column id", "--column messages", "--column messages.author"] {
        decode(options, json).fails(2, &[r#""messages.id", "messages.author.id", "name""#]);
    }
    feed(&mut snowmint("backfill --node 1 --column at"), br#"{"at": "2025-01-01"}"#).fails(2, &["JSON"]);
}

#[test]
fn text_that_only_starts_like_json_is_read_as_what_it_is() {
    for (options, text) in [
        ("", "[2025 in review](https://discord.com/users/@A)\n[b](https://discord.com/users/@B)\n"),
        ("--column id", "[name],[id]\nann,@A\nbo,@B\n"),
        ("--column 2", "{6F9619FF-8B86},@A\n{6F9619FF-8B87},@B\n"),
        ("--column id", "data,id\n\"{\"\"a\"\": 1}\",@A\n[],@B\n"),
    ] {
        assert_eq!(ids(&decode(options, text).ok()), IDS, "{text}");
    }
}

#[test]
fn a_bad_value_is_named_as_it_is_written_and_the_rest_is_read() {
    for (value, cause) in [
        ("1.3238028730368e+18", "\"1.3238028730368e+18\""),
        ("1323802873036800007.0", "\"1323802873036800007.0\""),
        ("18446744073709551616", "18446744073709551616"),
        ("-5", "negative"),
        ("true", "\"true\""),
        ("{\"a\": 1}", "object"),
    ] {
        let ran =
            decode("--column id", &format!("[{{\"id\": @A}},\r\n{{\"id\": {value}\n}}, {{\"id\": @B}}]"));
        assert_eq!((ran.code, ids(&ran.out)), (1, IDS.map(String::from).into()));
        assert!(ran.err.starts_with("error: line 2, ") && ran.err.contains(cause), "{ran:?}");
    }
}

#[test]
fn broken_json_ends_a_document_but_only_its_own_line_in_json_lines() {
    let ran = decode("--column id", "[{\"id\": @A},\n{\"id\" @B}]");
    assert_eq!((ran.code, ids(&ran.out).len()), (1, 1));
    assert!(
        ran.err.contains("line 2, column 7: the JSON is broken") && ran.err.contains("not read"),
        "{ran:?}"
    );
    decode("--column id", "Starting up\n{\"id\": @A, \"n\": 1}\n").fails(1, &["line 2 looks like JSON"]);
    for broken in ["{\"text\": \"cut o", "{\"text\": 1,", "panic: at the disco", "}"] {
        let ran = decode("--column id", &format!("{{\"id\": @A}}\n{broken}\n{{\"id\": @B}}\n"));
        assert_eq!((ran.code, ids(&ran.out), ran.err.lines().count()), (1, IDS.map(String::from).into(), 1));
        assert!(ran.err.starts_with("error: line 2, "), "{ran:?}");
    }
}

#[test]
fn each_line_of_a_stream_is_answered_as_it_arrives() {
    let mut child = snowmint("decode --layout default --json --column id").spawn().unwrap();
    let (mut stdin, mut out) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for id in ["1", "2"] {
        writeln!(stdin, "{{\"id\": {id}}}").unwrap();
        assert_eq!(ids(&out.next().unwrap().unwrap()), [id]);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_endless_value_is_refused_before_it_ends_wherever_it_stands() {
    for (start, filler, cause) in [
        (r#"{"id": ""#, b'7', "too long: the limit is 1048576 bytes"),
        (r#"{"text": "\""#, b',', "too long"),
        (r#"{""#, b'k', "too long"),
        (r#"{"count": "#, b'7', "too long"),
        (r#"{"id": "#, b'[', "too deeply: the limit is 100 levels"),
        (r#"{"other": "#, b'[', "too deeply"),
    ] {
        let mut child = snowmint("decode --layout default --column id").spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(start.as_bytes()).unwrap();
        assert!((0..40).any(|_| stdin.write_all(&[filler; 1 << 16]).is_err()), "it stopped reading: {start}");
        let output = child.wait_with_output().unwrap();
        assert!(output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains(cause));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_document_on_one_line_takes_constant_memory() {
    let mut command = snowmint("decode --layout default --column messages.id");
    let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let message = format!(r#"{{"id": "4194304000", "text": "{}"}},"#, "x".repeat(1000)).repeat(500);
    let mut peak_after = |text: &str| {
        stdin.write_all(text.as_bytes()).unwrap();
        crate::support::peak_kib(child.id())
    };
    let early = peak_after(&format!(r#"{{"messages": [{message}"#));
    assert!(peak_after(&message.repeat(6)) < early + 1024);
    peak_after("{}]}");
    drop(stdin);
    assert!(child.wait().unwrap().success());
}
