//! `snowmint decode`

mod doubts;
mod rows;

use snowmint::{Id, Layout};

use self::{
    doubts::Doubts,
    rows::{Decoded, Printer},
};
use crate::{
    args::Decode,
    failure::Failure,
    input::{self, Content, Job},
    output::Output,
    pasted::{Origin, Reading},
    row::{Columns, Row},
    sheet::{Reader, Sheet},
    sites::{self, Preset},
    times,
};

pub fn run(args: &Decode) -> Result<(), Failure> {
    if args.guess && args.layout.is_some() {
        return Err(Failure::usage("--guess tries every preset, so leave out --layout"));
    }
    let reading = Reading::new(args.layout, &args.ids)?;
    let layout = reading.layout.unwrap_or_default();
    let mut decoder = Decoder {
        args,
        reading,
        layout: &layout,
        preset: Preset::of(&layout),
        printer: Printer::new(args),
        doubts: Doubts::new(),
        output: Output::new(),
    };
    let read = input::read(&args.ids.arguments, &args.ids.source, &mut decoder);
    let read = read.and_then(|()| decoder.doubts.sum_up(&mut decoder.output));
    decoder.output.finish(read)
}

struct Decoder<'a> {
    args: &'a Decode,
    reading: Reading<'a>,
    /// For IDs that do not choose their own.
    layout: &'a Layout,
    preset: Option<&'static Preset>,
    printer: Printer<'a>,
    doubts: Doubts,
    output: Output,
}

impl Job for Decoder<'_> {
    fn judge(&self, text: &str) -> Content {
        self.reading.judge(text)
    }

    fn begin(&mut self, columns: &Columns) -> Result<(), Failure> {
        if self.args.csv {
            let reader = if self.args.verbatim { Reader::Program } else { Reader::Spreadsheet };
            self.output.sheet = Some(Sheet::begin(columns, rows::added_columns(self.layout), reader)?);
        }
        Ok(())
    }

    fn row(&mut self, row: Row<'_>) -> Result<(), Failure> {
        if row.is_empty_cell() {
            return self.output.keep_row(row);
        }
        match self.reading.read(row.value) {
            Ok((id, origin)) if self.args.guess => self.guess(row, id, origin),
            Ok((id, origin)) => {
                let chosen = self.reading.preset_for(row, origin, &mut self.output)?;
                self.decode(row, id, chosen)
            }
            Err(cause) => self.output.reject_row(row, cause),
        }
    }

    fn output(&mut self) -> &mut Output {
        &mut self.output
    }
}

impl Decoder<'_> {
    fn decode(&mut self, row: Row<'_>, id: Id, chosen: Option<&'static Preset>) -> Result<(), Failure> {
        let layout = chosen.map_or(self.layout, |preset| &preset.layout);
        let parts = match layout.decode(id) {
            Ok(parts) => parts,
            Err(error) => return self.output.reject_row(row, format_args!("{error}; is --layout right?")),
        };
        let timeless = chosen.or(self.preset).and_then(|preset| preset.why_timeless(parts.time()));
        let time = timeless.is_none().then(|| parts.time());
        self.printer.print(row, &Decoded { id, time, parts, layout, chosen }, &mut self.output)?;
        match timeless {
            Some(cause) => self.doubts.count_timeless(row.place, id, cause, &mut self.output),
            None => self.doubts.check_time(id, parts.time(), &mut self.output),
        }
    }

    fn guess(&mut self, row: Row<'_>, id: Id, origin: Origin) -> Result<(), Failure> {
        let latest = times::latest_plausible();
        let presets: Vec<&Preset> = match origin {
            Origin::Plain => {
                sites::PRESETS.into_iter().filter(|preset| preset.is_plausible(id, latest)).collect()
            }
            Origin::Link(own) => vec![own],
            Origin::Shortcode => vec![&sites::INSTAGRAM],
        };
        if presets.is_empty() {
            return self.output.reject(row.place, format_args!("no preset gives {id} a plausible time"));
        }
        presets.into_iter().try_for_each(|preset| self.decode(row, id, Some(preset)))
    }
}
