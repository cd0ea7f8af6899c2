//! A decoded ID as a table row for people, as JSON for programs, or as cells added to its own row.
//!
//! Lines are put together as bytes, because `write!` and serde took most of the time of a large file.

use std::io;

use snowmint::{Id, Layout, Parts, Timestamp};

use crate::{args::Decode, digits, output::Output, row::Row, sites::Preset, times};

/// The names of the cells that `--csv` adds.
pub fn added_columns(layout: &Layout) -> &'static [&'static str] {
    &["time", "node", "sequence", "tag"][..3 + usize::from(layout.tag().is_some())]
}

pub struct Decoded<'a> {
    pub id: Id,
    /// `None` if the ID was numbered in another way, so that the time in `parts` is false.
    pub time: Option<Timestamp>,
    pub parts: Parts<'a>,
    pub layout: &'a Layout,
    /// The layout's preset, if a link or a guess chose it. The output then names it.
    pub chosen: Option<&'static Preset>,
}

pub struct Printer<'a> {
    args: &'a Decode,
    /// For the layout of the last ID.
    shape: Option<Shape>,
    time_cell: Vec<u8>,
}

/// What is worked out once for a layout. Widths come from it, so rows line up without being held back.
struct Shape {
    chosen: Option<&'static str>,
    fields: Vec<ShownField>,
    id_width: usize,
    time_width: usize,
    node_width: usize,
    sequence_width: usize,
    heading: String,
}

/// A field of the node, or the tag.
struct ShownField {
    /// `"name":`. A field's name has no character that JSON escapes.
    json_key: String,
    shift: u32,
    max: u64,
    /// `None` if the table leaves it out.
    width: Option<usize>,
}

impl<'a> Printer<'a> {
    pub fn new(args: &'a Decode) -> Self {
        Self { args, shape: None, time_cell: Vec::new() }
    }

    pub fn print(&mut self, row: Row<'_>, decoded: &Decoded<'_>, output: &mut Output) -> io::Result<()> {
        let Self { args, shape, time_cell } = self;
        if let Some(sheet) = &mut output.sheet {
            let (parts, [mut node, mut sequence, mut tag]) = (decoded.parts, [itoa::Buffer::new(); 3]);
            time_cell.clear();
            if let Some(time) = decoded.time {
                times::append(time, args.zone.as_ref(), time_cell);
            }
            return sheet.row(
                row,
                &[
                    time_cell,
                    node.format(parts.node()).as_bytes(),
                    sequence.format(parts.sequence()).as_bytes(),
                    parts.tag().map_or("", |value| tag.format(value)).as_bytes(),
                ],
            );
        }
        let chosen = decoded.chosen.map(|preset| preset.name);
        let shape = match shape {
            Some(same) if same.chosen == chosen => same,
            last => {
                let next = Shape::new(decoded, args);
                if !args.json && last.as_ref().is_none_or(|last| last.heading != next.heading) {
                    let heading = format!("{}{}\n", if last.is_some() { "\n" } else { "" }, next.heading);
                    output.print(|line| line.extend_from_slice(heading.as_bytes()))?;
                }
                last.insert(next)
            }
        };
        if args.json {
            output.print(|line| shape.json(decoded, args, line))
        } else {
            output.print(|line| shape.table_row(decoded, args, line))
        }
    }
}

impl Shape {
    fn new(Decoded { layout, chosen, .. }: &Decoded<'_>, args: &Decode) -> Self {
        let (id_width, time_width) = (args.ids.format.width(), if args.zone.is_some() { 29 } else { 24 });
        let mut heading = format!("{:id_width$}  {:time_width$}", "id", "time");
        let mut column = |name: &str, max: u64| {
            // Guesses have many layouts, and share one heading.
            let width = name.len().max(if args.guess { 10 } else { max.to_string().len() });
            heading += &format!("  {name:>width$}");
            width
        };
        let node_width = column("node", layout.max_node());
        let fields = layout
            .fields()
            .iter()
            .filter(|field| field.is_node() || layout.tag() == Some(*field))
            .map(|field| {
                let (name, max) = (field.name(), (1 << field.bits()) - 1);
                let width = (!(name == "node" && field.is_node() || args.guess)).then(|| column(name, max));
                ShownField { json_key: format!("\"{name}\":"), shift: field.shift(), max, width }
            });
        let fields = fields.collect();
        let sequence_width = column("sequence", layout.max_sequence());
        heading += if chosen.is_some() { "  layout" } else { "" };
        Self {
            chosen: chosen.map(|preset| preset.name),
            fields,
            id_width,
            time_width,
            node_width,
            sequence_width,
            heading,
        }
    }

    fn table_row(&self, &Decoded { id, time, parts, .. }: &Decoded<'_>, args: &Decode, line: &mut Vec<u8>) {
        let id_end = line.len() + self.id_width + 2;
        args.ids.format.append(id, line);
        digits::pad_to(id_end, line);
        match time {
            Some(time) => times::append(time, args.zone.as_ref(), line),
            None => line.push(b'-'),
        }
        digits::pad_to(id_end + self.time_width, line);
        append_column(parts.node(), self.node_width, line);
        for field in &self.fields {
            if let Some(width) = field.width {
                append_column(field.value(id), width, line);
            }
        }
        append_column(parts.sequence(), self.sequence_width, line);
        if let Some(name) = self.chosen {
            line.extend_from_slice(b"  ");
            line.extend_from_slice(name.as_bytes());
        }
        line.push(b'\n');
    }

    /// Programs read this: fields may be added, never changed.
    fn json(&self, &Decoded { id, time, parts, .. }: &Decoded<'_>, args: &Decode, line: &mut Vec<u8>) {
        append_number(br#"{"id":""#, id.to_u64(), line);
        match time {
            Some(time) => {
                line.extend_from_slice(br#"","time":""#);
                times::append(time, args.zone.as_ref(), line);
                append_number(br#"","unix_ms":"#, time.unix_ms(), line);
            }
            None => line.extend_from_slice(br#"","time":null,"unix_ms":null"#),
        }
        append_number(br#","node":"#, parts.node(), line);
        line.extend_from_slice(br#","fields":{"#);
        for (at, field) in self.fields.iter().enumerate() {
            if at > 0 {
                line.push(b',');
            }
            append_number(field.json_key.as_bytes(), field.value(id), line);
        }
        append_number(br#"},"sequence":"#, parts.sequence(), line);
        if let Some(tag) = parts.tag() {
            append_number(br#","tag":"#, tag, line);
        }
        if let Some(name) = self.chosen {
            [r#","layout":""#, name, "\""].iter().for_each(|piece| line.extend_from_slice(piece.as_bytes()));
        }
        line.extend_from_slice(b"}\n");
    }
}

impl ShownField {
    fn value(&self, id: Id) -> u64 {
        (id.to_u64() >> self.shift) & self.max
    }
}

#[inline]
fn append_number(before: &[u8], number: u64, line: &mut Vec<u8>) {
    line.extend_from_slice(before);
    digits::append(number, line);
}

/// Two spaces, then the number at the right of its column.
#[inline]
fn append_column(number: u64, width: usize, line: &mut Vec<u8>) {
    digits::append_at_right(number, 2 + width, line);
}
