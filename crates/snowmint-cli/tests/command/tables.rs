//! One column of CSV and TSV, as people export them.

use crate::support::{Ran, feed, json_lines, run, snowmint};

/// `A` and `B` stand for two IDs.
fn decode(options: &str, table: &str) -> Ran {
    let table = table.replace('A', "1323802873036800000").replace('B', "1323802873036800001");
    feed(&mut snowmint(&format!("decode --layout discord --json {options}")), table.as_bytes())
}

fn clean() -> String {
    let clean = decode("", "A\nB\n").ok();
    assert_eq!(json_lines(&clean).len(), 2);
    clean
}

#[test]
fn exports_decode_like_a_plain_list_by_name_and_by_number() {
    let clean = clean();
    for table in [
        "name,message_id\nann,A\nbo,B",
        "name,message_id,text\r\n\"ann, \"\"a\"\"\",A,\"one\r\ntwo, 3\"\r\nbo,B,5\" nail\r\n",
        "name;message_id;price\nann;A;1,50\nbo;B;2,75\n",
        "name\tmessage_id\ttext\rann, a\tA\tx; y, z\rbo, b\tB\t\r",
        "name|message_id\nann|A\nbo|B\n",
        "\u{feff}\"name\",\"message_id\"\n\"ann\",\"A\"\n\"bo\",\"=\"\"B\"\"\"\n",
        "name, message_id, text\n\"ann\", \"A\",\"x, y\"\n\"bo, b\", B, z\n",
        "Export; all channels\n\n\nname,Message_ID\nann,A\n\n , \nbo,B\n,\n",
        "Export,,\nRows,two,\nname,message_id,text\nann,A,x\nbo,B,y\n",
        "sep=;\nName;Message ID\nann;A\nbo;B\n",
        "Rows,2\nname,message_id,text\nann,A,x\nbo,B,y\n",
        ",message_id\n0,A\n1,\n2,B\n",
        "name,message_id\nann,A\nname,message_id\nbo,B\n",
        "name,message_id\nann,https://discord.com/channels/1/2/A\nbo,<@B>\n",
    ] {
        for column in ["message_id", "2"] {
            assert_eq!(
                decode(&format!("--column {column}"), table).ok_with_hints(),
                clean,
                "{table:?} {column}"
            );
        }
    }
    assert_eq!(decode("--column 2", "ann,A\nbo,B\n").ok(), clean);
    assert_eq!(decode("--column id", "id\nA\nB\n").ok(), clean);
    assert_eq!(decode("--column id", "id\n\nid,ID\nA,1\nB,2\n").ok(), clean);
    assert_eq!(decode("--column 1 --delimiter :", "A:1,2\nB:3,4\n").ok(), clean);
}

#[test]
fn rows_above_the_header_are_read_if_they_hold_values() {
    // Sorted with its header, joined in the wrong order, and the latter under a title.
    for table in ["A,a\nB,b\nid,name\n", "A,a\nid,name\nB,b\n", "Export\nA,a\nid,name\nB,b\n", "A\nB\nid\n"] {
        let ran = decode("--column id", table);
        assert_eq!((ran.code, ran.out), (0, clean()), "{table:?}");
        assert!(ran.err.starts_with("warning: ") && ran.err.contains("above the header"), "{}", ran.err);
    }
    for title in ["Rows,2,\n", "Channel,A,\n,,\n"] {
        assert_eq!(decode("--column id", &format!("{title}name,id,text\nann,A,a\nbo,B,b\n")).ok(), clean());
    }
    assert_eq!(decode("--column id", "Channel,A\nn,id\n1,A\n2,B\n").ok(), clean());
}

#[test]
fn a_cell_of_data_is_not_taken_for_the_columns_name() {
    decode("--column 3", "n,id\n1,A\n2,A\n3,B\n4,B\n").fails(2, &["there is no column 3"]);
    assert_eq!(decode("--column 2024", "Export,\n,\nname,2024\nann,A\nbo,B\n").ok(), clean());
    assert_eq!(decode("--column id", "Sort,id\nname,id,\nann,A,\nbo,B,\n").ok(), clean());
    assert_eq!(decode("--column id", "id,state\nA,ID,\nB,TX,\n").ok(), clean());
}

#[test]
fn a_file_is_read_whatever_bytes_its_other_columns_hold() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("an export.csv");
    let utf16 =
        "\u{feff}nämé\tid\r\n\u{3042}\t1323802873036800000\r\nb\t1323802873036800001\r\n".encode_utf16();
    for bytes in [
        b"n\xe4me,id\n\xff\xfe\0,1323802873036800000\n\x93b\x94,1323802873036800001\n".to_vec(),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(
            feed(snowmint("decode --layout discord --json --column id --file").arg(&path), b"").ok(),
            clean()
        );
    }
    run("decode --file no-such.csv").fails(1, &["no-such.csv"]);
}

#[test]
fn a_column_of_links_chooses_a_layout_for_each_row() {
    let table = b"url,likes\nhttps://x.com/a/status/1874244142494650368,5\n<@1323802873036800000>,6\n";
    let decoded = json_lines(&feed(&mut snowmint("decode --json --column URL"), table).ok());
    assert!(decoded.iter().map(|id| &id["layout"]).eq(["twitter", "discord"]));
    assert!(decoded.iter().all(|id| id["time"] == "2025-01-01T00:00:00.000Z"));
}

#[test]
fn an_unclear_column_is_an_error_that_lists_the_columns() {
    let listed = "1 \"name\", 2 \"message_id\"";
    for table in [
        "name,message_id\nann,A\n",
        "Title\n\nname;message_id\n\"a\nb\";A\n",
        "name\tmessage_id\n",
        "name,message_id\n,A\n",
    ] {
        decode("", table).fails(2, &["--column", listed]);
        decode("--column tweet", table).fails(2, &["no column is named \"tweet\"", listed]);
        decode("--column 3", table).fails(2, &["no column 3", listed]);
        decode("--column 0", table).fails(2, &["no column 0", listed]);
    }
    decode("", "A,B\n").fails(2, &["--column"]);
    decode("--column id", "id,x,id\nA,1,B\n").fails(2, &["more than one", "1 \"id\", 2 \"x\", 3 \"id\""]);
    decode("--column id", "\n").fails(1, &["empty"]);
    decode("--column id", &",".repeat(1_100_000)).fails(1, &["line 1: the row is too long", "1048576"]);
}

#[test]
fn a_bad_cell_is_reported_with_its_line_whatever_the_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let table = "text,id\n\n\"one\ntwo\",A\nx,1.3238E+18\n\n\n\"a\n\nb\",oops\nshort\nx,B\n"
            .replace('\n', ending);
        let ran = decode("--column id", &table);
        assert_eq!((ran.code, &ran.out), (1, &clean()));
        let expected =
            ["line 5: \"1.3238E+18\"", "line 8: \"oops\"", "line 11: the row ends before column 2"];
        assert_eq!(ran.err.lines().count(), 3);
        assert!(ran.err.lines().zip(expected).all(|(message, start)| message.contains(start)), "{ran:?}");
    }
    decode("--column id", "id\n1,3238E+18\n").fails(1, &["line 2", "a spreadsheet rounded it"]);
}

#[test]
fn rows_that_a_quote_swallows_or_a_delimiter_shifts_are_never_lost_in_silence() {
    for table in ["id\ttext\nA\t\"so it\nB\tgoes\n", "id\ttext\nA\t\"so it\nB\tgoes \"on\" and on\n"] {
        decode("--column id", table).fails(1, &["lines 2 to 3", "--no-quotes"]);
        assert_eq!(decode("--column id --no-quotes", table).ok(), clean());
    }
    for table in ["price,id\n1,A\n1,50,B\n2,B\n", "name,id\nann,A\n \"bo, b\",B\nbo,B\n"] {
        let shifted = decode("--column id", table);
        assert!(shifted.err.starts_with("error: line 3: the row has 3 cells"), "{shifted:?}");
        assert_eq!((shifted.code, shifted.out), (1, clean()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_table_takes_constant_memory_and_an_endless_row_is_refused_before_it_ends() {
    use std::io::Write;

    let mut child = snowmint("decode --layout default --column id --csv")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"id,text\r\n").unwrap();
    let row = format!("4194304000,{}\r\n", "x".repeat(2000));
    let mut peak_after = |rows| {
        stdin.write_all(row.repeat(rows).as_bytes()).unwrap();
        crate::support::peak_kib(child.id())
    };
    assert!(peak_after(1000) + 1024 > peak_after(2000));
    stdin.write_all(b"4194304000,\"").unwrap();
    assert!((0..2000).any(|_| stdin.write_all(row.as_bytes()).is_err()), "it stopped reading");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("line 3002: the row is too long"));
}
