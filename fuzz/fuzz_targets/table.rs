//! The command's CSV reader: rows come back whole and with their line, and no bytes make it panic.
#![no_main]

#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../../crates/snowmint-cli/src/input/records.rs"]
mod records;

use std::io::Read;

use csv::ByteRecord;
use records::{Dialect, Found, Records};

const DIALECT: Dialect = Dialect { delimiter: b',', has_quotes: true };

/// A number that chooses the line ending, and two cells.
type Row<'a> = (u8, &'a str, &'a str);

fn read_back(rows: &[Row<'_>], cut: usize) {
    let (mut file, mut lines) = (String::new(), Vec::new());
    for (style, first, second) in rows {
        lines.push(1 + file.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64);
        file += &format!("\"{}\",\"{}\"", first.replace('"', "\"\""), second.replace('"', "\"\""));
        file += &["\n", "\r\n", "\r"][usize::from(style % 3)].repeat(usize::from(style / 100) + 1);
    }
    let (head, tail) = file.as_bytes().split_at(cut.min(file.len()));
    let (mut records, mut record) = (Records::new(head.chain(tail), DIALECT), ByteRecord::new());
    for ((_, first, second), line) in rows.iter().zip(lines) {
        assert_eq!(records.next(&mut record).unwrap(), (line, Found::Record));
        assert_eq!(record, vec![first, second]);
        assert!(!records.has_dropped_quotes());
    }
    assert_eq!(records.next(&mut record).unwrap().1, Found::End);
}

fn read_anything(bytes: &[u8]) {
    let (mut records, mut record, mut last_line) = (Records::new(bytes, DIALECT), ByteRecord::new(), 0);
    while let (line, Found::Record | Found::StrayQuote { .. }) = records.next(&mut record).unwrap() {
        assert!(line > std::mem::replace(&mut last_line, line));
        assert!(DIALECT.rejoined(&record).is_none_or(|joined| joined.len() < record.len()));
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Row<'_>>, &[u8])| {
    read_back(&input.1, input.0.into());
    read_anything(input.2);
});
