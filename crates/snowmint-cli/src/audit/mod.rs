//! `snowmint audit`

mod chart;
mod findings;
mod json;
mod spans;
mod text;

use std::io::{self, BufWriter, Write};

use snowmint::Layout;

use self::findings::Findings;
use crate::{
    args::Audit,
    failure::Failure,
    input::{self, Content, Job},
    output::Output,
    pasted::Reading,
    row::{Columns, Row},
    sites::Preset,
    times,
};

pub fn run(args: &Audit) -> Result<(), Failure> {
    let reading = Reading::new(args.layout, &args.ids)?;
    let given = reading.layout.unwrap_or_default();
    let mut job =
        Collector { reading, given: &given, first: None, ids: Vec::new(), output: Output::for_report() };
    input::read(&args.ids.arguments, &args.ids.source, &mut job)?;
    let Collector { first, ids, output, .. } = job;
    let findings =
        Findings::of(ids, *first.unwrap_or(&given), output.bad_values(), times::latest_plausible());
    // This takes the progress off the terminal.
    drop(output);
    let mut out = BufWriter::new(io::stdout().lock());
    let write = if args.json { json::write } else { text::write };
    let written = write(&findings, args.zone.as_ref(), &mut out).and_then(|()| out.flush());
    match written.map_err(Failure::from) {
        // The verdict stands when the reader wants only the first lines.
        Ok(()) | Err(Failure::ClosedPipe) if findings.duplicates() + findings.bad_values > 0 => {
            Err(Failure::BadInput)
        }
        written => written,
    }
}

struct Collector<'a> {
    reading: Reading<'a>,
    /// For IDs that do not choose their own.
    given: &'a Layout,
    /// The layout of the first ID. IDs of different layouts cannot be compared, so all must share it.
    first: Option<&'a Layout>,
    ids: Vec<u64>,
    output: Output,
}

impl Job for Collector<'_> {
    fn judge(&self, text: &str) -> Content {
        self.reading.judge(text)
    }

    fn begin(&mut self, _: &Columns) -> Result<(), Failure> {
        Ok(())
    }

    fn row(&mut self, row: Row<'_>) -> Result<(), Failure> {
        if row.is_empty_cell() {
            return Ok(());
        }
        let (id, origin) = match self.reading.read(row.value) {
            Ok(found) => found,
            Err(cause) => return self.output.reject(row.place, cause),
        };
        let chosen = self.reading.preset_for(row, origin, &mut self.output)?;
        let layout = chosen.map_or(self.given, |preset| &preset.layout);
        let first = *self.first.get_or_insert(layout);
        if !std::ptr::eq(layout, first) && layout != first {
            let (own, first) = (name(layout), name(first));
            let cause =
                format_args!("the layout of {id} is {own}, but the first ID's is {first}; audit each apart");
            return self.output.reject(row.place, cause);
        }
        match layout.decode(id) {
            Ok(_) => self.ids.push(id.to_u64()),
            Err(error) => self.output.reject(row.place, format_args!("{error}; is --layout right?"))?,
        }
        Ok(())
    }

    fn output(&mut self) -> &mut Output {
        &mut self.output
    }
}

fn name(layout: &Layout) -> String {
    Preset::of(layout).map_or_else(|| layout.to_string(), |preset| preset.name.into())
}
