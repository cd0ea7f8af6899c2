//! One value of the input, with its place and the row around it.

use std::fmt;

use csv::ByteRecord;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub place: Place,
    /// Without the spaces and quotes around it. Empty only if other cells of the row are not.
    pub value: &'a str,
    /// The whole row, if it is a table's.
    pub cells: Option<&'a ByteRecord>,
}

impl Row<'_> {
    /// A column such as "in reply to" is empty in most rows, which is no fault.
    pub fn is_empty_cell(&self) -> bool {
        self.value.is_empty() && self.cells.is_some()
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Argument(u64),
    Line(u64),
    /// For JSON, which may all be on one line.
    LineAndColumn(u64, u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::Line(number) => write!(f, "line {number}"),
            Self::LineAndColumn(line, column) => write!(f, "line {line}, column {column}"),
        }
    }
}

/// The shape of the input, for writing it back.
pub struct Columns {
    pub kind: Kind,
    pub names: Option<ByteRecord>,
    pub count: usize,
    pub delimiter: u8,
    /// Excel needs the mark to read a file as UTF-8.
    pub has_byte_order_mark: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `header_line` is 0 if there is no header.
    List {
        header_line: u64,
    },
    Table,
    Json,
}

impl Columns {
    pub fn single(kind: Kind, name: &str) -> Self {
        Self { kind, names: Some(vec![name].into()), count: 1, delimiter: b',', has_byte_order_mark: false }
    }
}
