//! The command's CSV reader: rows come back whole and with their line, and no bytes make it panic.
#![no_main]

#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../../crates/snowmint-cli/src/input/records.rs"]
mod records;

use csv::ByteRecord;
use records::{Dialect, Found, Records};

const DIALECT: Dialect = Dialect { delimiter: b',', has_quotes: true };

/// A number that chooses the line ending, and two cells.
type Row<'a> = (u8, &'a str, &'a str);

fn read_back(rows: &[Row<'_>], chunk_len: u64) {
    let (mut file, mut lines) = (String::new(), Vec::new());
    for (style, first, second) in rows {
        lines.push(1 + file.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64);
        file += &format!("\"{}\",\"{}\"", first.replace('"', "\"\""), second.replace('"', "\"\""));
        file += &["\n", "\r\n", "\r"][usize::from(style % 3)].repeat(usize::from(style / 100) + 1);
    }
    let (mut records, mut record) =
        (Records::in_chunks(chunk_len, file.as_bytes(), DIALECT), ByteRecord::new());
    for ((_, first, second), line) in rows.iter().zip(lines) {
        assert_eq!(records.next(&mut record).unwrap(), (line, Found::Record));
        assert_eq!(record, vec![first, second]);
    }
    assert_eq!(records.next(&mut record).unwrap().1, Found::End);
}

fn read_anything(bytes: &[u8]) {
    let (mut records, mut record, mut last_line) = (Records::new(bytes, DIALECT), ByteRecord::new(), 0);
    while let (line, Found::Record | Found::DroppedQuotes | Found::OpenQuote { .. }) =
        records.next(&mut record).unwrap()
    {
        assert!(line > std::mem::replace(&mut last_line, line));
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Row<'_>>, &[u8])| {
    // Small chunks, so that they end at every place in a row.
    read_back(&input.1, 1 + u64::from(input.0));
    read_anything(input.2);
});
