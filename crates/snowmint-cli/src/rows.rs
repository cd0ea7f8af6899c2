//! A decoded ID as a table row for people, or as JSON for programs.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use snowmint::{Id, Parts, Timestamp};

use crate::{args::Decode, format::Format};

/// Column widths come from the layout, so rows line up without being held back.
pub struct Table {
    format: Format,
    id_width: usize,
    /// Of the node, each node field, and the sequence.
    widths: Vec<usize>,
    id_text: Vec<u8>,
}

impl Table {
    pub fn begin(args: &Decode, out: &mut impl Write) -> io::Result<Self> {
        let layout = &args.layout;
        let fields = layout.fields().iter().filter(|field| field.is_node() && field.name() != "node");
        let columns = [("node", layout.max_node())]
            .into_iter()
            .chain(fields.map(|field| (field.name(), (1 << field.bits()) - 1)))
            .chain([("sequence", layout.max_sequence())]);
        let id_width = args.format.width();
        write!(out, "{:id_width$}  {:24}", "id", "time")?;
        let mut widths = Vec::new();
        for (name, max) in columns {
            let width = name.len().max(max.to_string().len());
            write!(out, "  {name:>width$}")?;
            widths.push(width);
        }
        writeln!(out)?;
        Ok(Self { format: args.format, id_width, widths, id_text: Vec::new() })
    }

    pub fn row(&mut self, id: Id, parts: Parts<'_>, out: &mut impl Write) -> io::Result<()> {
        self.id_text.clear();
        self.format.append(id, &mut self.id_text);
        self.id_text.resize(self.id_width, b' ');
        out.write_all(&self.id_text)?;
        write!(out, "  {}", parts.time())?;
        let fields = parts.fields().filter(|(name, _)| *name != "node").map(|(_, value)| value);
        for (value, width) in
            [parts.node()].into_iter().chain(fields).chain([parts.sequence()]).zip(&self.widths)
        {
            write!(out, "  {value:>width$}")?;
        }
        writeln!(out)
    }
}

/// Programs read this: fields may be added, never changed.
#[derive(Serialize)]
pub struct Json<'a> {
    id: Id,
    #[serde(serialize_with = "as_text")]
    time: Timestamp,
    unix_ms: u64,
    node: u64,
    #[serde(serialize_with = "as_fields")]
    fields: Parts<'a>,
    sequence: u64,
}

impl<'a> Json<'a> {
    pub fn of(id: Id, parts: Parts<'a>) -> Self {
        let time = parts.time();
        Self {
            id,
            time,
            unix_ms: time.unix_ms(),
            node: parts.node(),
            fields: parts,
            sequence: parts.sequence(),
        }
    }
}

fn as_text<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

fn as_fields<S: Serializer>(parts: &Parts<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(parts.fields())
}
