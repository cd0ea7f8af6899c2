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

fn read_back(rows: &[Row<'_>], cut: usize) {
    // A first row that leaves `cut` bytes of the reader's buffer for the others.
    let (mut file, mut lines) = ("x".repeat(records::CHUNK as usize - cut - 1) + "\n", Vec::new());
    for (style, first, second) in rows {
        let own = &file[records::CHUNK as usize - cut..];
        lines.push(2 + own.replace("\r\n", "\n").matches(['\n', '\r']).count() as u64);
        file += &format!("\"{}\",\"{}\"", first.replace('"', "\"\""), second.replace('"', "\"\""));
        file += &["\n", "\r\n", "\r"][usize::from(style % 3)].repeat(usize::from(style / 100) + 1);
    }
    let (mut records, mut record) = (Records::new(file.as_bytes(), DIALECT), ByteRecord::new());
    assert_eq!(records.next(&mut record).unwrap(), (1, Found::Record));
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
    read_back(&input.1, input.0.into());
    read_anything(input.2);
});
