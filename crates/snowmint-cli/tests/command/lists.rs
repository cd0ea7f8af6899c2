//! Lists of IDs as Windows, spreadsheets and shells save them.

use crate::support::{self, Ran, feed, json_lines, snowmint};

fn decode(input: &[u8]) -> Ran {
    feed(&mut snowmint("decode --layout default --json"), input)
}

#[test]
fn saved_lists_decode_like_the_clean_one() {
    let clean = decode(b"4194304000\n4198498303\n").ok();
    assert_eq!(json_lines(&clean).len(), 2);
    let utf16 = || "\u{feff}4194304000\r\n4198498303\r\n".encode_utf16();
    assert_eq!(decode(&utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).ok(), clean);
    assert_eq!(decode(&utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>()).ok(), clean);
    for saved in [
        "\u{feff}4194304000\r\n\u{feff}4198498303",
        "4194304000\r4198498303\r",
        "\n  4194304000\t\n\n,,\n\u{a0}4198498303 \n\n",
        "\"4194304000\",\n'4198498303' ;\n",
        "=\"4194304000\"\n\"=\"\"4198498303\"\"\"\n",
        "'4194304000\n“4198498303”\n\u{1a}",
    ] {
        assert_eq!(decode(saved.as_bytes()).ok(), clean, "{saved:?}");
    }
}

#[test]
fn bad_lines_are_reported_and_no_good_line_is_lost() {
    let long = "7".repeat(4097);
    let input = [
        b"1d\r\n1\r\n\r\n1.75929E+17\n\x1b[2J\xff\n2\n",
        long.as_bytes(),
        b"\n9223372036854775808\n1,234\n3",
    ]
    .concat();
    let ran = decode(&input);
    assert_eq!(ran.code, 1);
    assert!(json_lines(&ran.out).iter().map(|id| id["sequence"].as_u64().unwrap()).eq([1, 2, 3]));
    let expected = [
        (1, "\"1d\""),
        (4, "a spreadsheet rounded it"),
        (5, "\\u{1b}[2J"),
        (7, "too long: the limit is 4096"),
        (8, "63 bits"),
        (9, "thousands separators"),
    ];
    assert_eq!(ran.err.lines().count(), expected.len());
    for (message, (line, cause)) in ran.err.lines().zip(expected) {
        assert!(
            message.starts_with(&format!("error: line {line}: ")) && message.contains(cause),
            "{message}"
        );
    }
    assert!(!ran.err.contains('\x1b'));
    support::run("decode 0123456789ABC").fails(1, &["--format"]);
    assert!(support::run("decode --layout default 1 -1").err.starts_with("error: argument 2: \"-1\""));
}

#[test]
fn a_header_and_a_title_above_it_are_skipped() {
    let clean = decode(b"4194304000\n4198498303\n").ok();
    for top in [
        "message_id\n",
        "Description\n",
        "\u{feff}\"Message ID\"\r\n",
        "Export of 2025-01-01, all channels\n\n\ntweetId\n",
        "# Exported: today\n# Source: shop\nNachricht\n",
        "Export\n\nid\n",
    ] {
        let ran = decode(format!("{top}4194304000\n4198498303\n").as_bytes());
        assert!(ran.err.starts_with("hint: line 1: skipped"), "{ran:?}");
        assert_eq!(ran.ok_with_hints(), clean, "{top:?}");
    }
    assert!(decode(b"id\nsoon\n4194304000\n").err.contains("error: line 2: "));
}

#[test]
fn a_file_that_is_not_text_is_refused_without_showing_its_bytes() {
    let utf16_without_mark: Vec<u8> = "4194304000\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let gzip = b"\x1f\x8b\x08\x08\x5c\x1e\x2a\x67\x00\x03export.csv\x00\xcb\x4c\n\xe1\x02";
    for bytes in [&gzip[..], b"PK\x03\x04\x14\x00\x06\x00[Content_Types].xml", &utf16_without_mark] {
        for line in ["decode", "decode --csv --column 1", "audit --column id"] {
            let ran = feed(&mut snowmint(line), bytes);
            assert!(ran.err.is_ascii() && ran.err.lines().count() == 1, "{ran:?}");
            ran.fails(1, &["is not text", "zcat", "save it as CSV"]);
        }
    }
}

#[test]
fn a_header_is_not_decoded_in_a_format_where_words_are_ids() {
    for (format, header, id) in
        [("shortcode", "shortcode", "DEQxbITgBQH"), ("zbase32", "id", "b8wjm1zroyyyy")]
    {
        let decode = |list: String| {
            feed(
                &mut snowmint(&format!("decode --layout instagram --json --format {format}")),
                list.as_bytes(),
            )
        };
        assert_eq!(decode(format!("{header}\n{id}\n")).out, decode(format!("{id}\n")).out);
    }
}

#[test]
fn a_bad_first_value_is_not_taken_for_a_header() {
    for (top, line) in [
        ("ID_1874244142494650368", 1),
        ("1,75929E+17", 1),
        ("1,874,244", 1),
        ("-5", 1),
        ("https://x.com/example", 1),
        ("id\nN/A", 2),
        ("NULL", 1),
    ] {
        let ran = decode(format!("{top}\n4194304000\n").as_bytes());
        assert_eq!((ran.code, json_lines(&ran.out).len()), (1, 1), "{top}");
        assert!(ran.err.contains(&format!("error: line {line}: ")), "{ran:?}");
    }
    decode(b"hello\n").fails(1, &["line 1", "hello"]);
}

#[test]
fn a_future_time_is_decoded_with_one_hint() {
    let ran = decode(b"9000000000000000000\n9000000000000000001\n");
    assert_eq!((ran.code, json_lines(&ran.out).len(), ran.err.lines().count()), (0, 2, 1));
    assert!(ran.err.contains("layout may be wrong"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_endless_line_and_a_million_lines_take_constant_memory() {
    use std::io::{BufRead, BufReader, Write};

    let mut child = snowmint("decode --layout default").stdout(std::process::Stdio::null()).spawn().unwrap();
    let (mut stdin, mut errors) =
        (child.stdin.take().unwrap(), BufReader::new(child.stderr.take().unwrap()).lines());
    stdin.write_all(&[b'7'; 5000]).unwrap();
    assert!(errors.next().unwrap().unwrap().contains("line 1: too long"), "refused before the line ends");
    (0..30).for_each(|_| stdin.write_all(&[b'7'; 1 << 20]).unwrap());
    // Mostly blank, which keeps an unoptimised build quick.
    let lines = ("\n".repeat(100) + "4194304000").repeat(1000);
    (0..10).for_each(|_| stdin.write_all(lines.as_bytes()).unwrap());
    stdin.write_all(b"\nend\n").unwrap();
    assert!(errors.next().unwrap().unwrap().contains("line 1000002: "));
    assert!(support::peak_kib(child.id()) < 24 * 1024);
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
