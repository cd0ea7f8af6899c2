//! `decode --csv`, which writes the rows back.

use std::io::{Read, Write};

use crate::support::{Ran, feed, run, snowmint};

/// `@A` stands for an ID, and `@T` for the cells that it adds.
fn assert_writes(options: &str, table: &str, expected: &str) -> Ran {
    let with_id = |text: &str| text.replace("@A", "1323802873036800007");
    let ran =
        feed(&mut snowmint(&format!("decode --layout discord --csv {options}")), with_id(table).as_bytes());
    assert_eq!(ran.out, with_id(expected).replace("@T", "2025-01-01T00:00:00.000Z,0,7"));
    ran
}

#[test]
fn rows_come_back_whole_with_three_cells_added() {
    assert_writes(
        "--column id",
        "\u{feff}Title\r\ntext,id,likes\r\n\"a, \"\"b\"\"\nc\",@A,1\r\nno reply,,2\r\nshort,@A\r\n",
        "\u{feff}text,id,likes,time,node,sequence\n\"a, \"\"b\"\"\nc\",@A,1,@T\nno reply,,2,,,\nshort,@A,,@T\n",
    )
    .ok();
    assert_writes(
        "--column id --zone +01:00",
        "id;Time\n@A;1,5\n",
        "id;Time;snowmint_time;snowmint_node;snowmint_sequence\n@A;1,5;2025-01-01T01:00:00.000+01:00;0;7\n",
    )
    .ok();
    assert_writes("--column 2", "a,@A\n", "a,@A,@T\n").ok();
    assert_writes("", "message_id\n@A\n", "message_id,time,node,sequence\n@A,@T\n").ok_with_hints();
    assert_writes("1323802873036800007", "", "id,time,node,sequence\n@A,@T\n").ok();
    run("decode --csv --json 1").fails(2, &["--csv", "--json"]);
}

#[test]
fn a_bad_row_keeps_its_place() {
    let ran =
        assert_writes("--column id", "id,n\noops,1\n@A,2\n", "id,n,time,node,sequence\noops,1,,,\n@A,2,@T\n");
    assert!(ran.code == 1 && ran.err.starts_with("error: line 2: "));
}

#[test]
fn text_does_not_become_a_formula() {
    let table = "id,=x\n@A,=1+1\n@A,@ann hi\n@A,-2+3\n@A,-2.5\n@A,-\n";
    let head = "time,node,sequence";
    let marked = format!("id,'=x,{head}\n@A,'=1+1,@T\n@A,'@ann hi,@T\n@A,'-2+3,@T\n@A,-2.5,@T\n@A,-,@T\n");
    assert_writes("--column id", table, &marked).ok();
    assert_writes("--column id --verbatim", table, &marked.replace('\'', "")).ok();
}

#[test]
fn bytes_pass_through_and_a_closed_pipe_ends_it_quietly() {
    let mut child = snowmint("decode --layout default --column id --csv").spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let writer =
        std::thread::spawn(move || stdin.write_all(&[b"n,id\n", &*b"\xe4\xff,1\n".repeat(500_000)].concat()));
    let expected = b"n,id,time,node,sequence\n\xe4\xff,1,2024-01-01T00:00:00.000Z,0,1\n";
    let mut start = vec![0; expected.len()];
    stdout.read_exact(&mut start).unwrap();
    assert_eq!(start, expected);
    drop(stdout);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    assert!(writer.join().unwrap().is_err(), "it stopped reading");
}
