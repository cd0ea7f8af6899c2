//! `snowmint decode`

use std::{
    fmt,
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
};

use snowmint::{Id, Timestamp};

use crate::{
    args::Decode,
    failure::{Failure, tell},
    format::Format,
    lines::{LONGEST_LINE, Line, Lines, bare},
    progress::Progress,
    rows::{Json, Table},
};

/// Clock skew and `max_lead` explain this much.
const NEAR_FUTURE_MS: u64 = 60_000;

pub fn run(args: &Decode) -> Result<(), Failure> {
    let mut decoder = Decoder {
        args,
        out: BufWriter::with_capacity(64 * 1024, io::stdout().lock()),
        progress: Progress::new("lines", None),
        table: None,
        future_from: Some(0),
        bad_input: false,
    };
    let read = if args.ids.is_empty() {
        decoder.read_input()
    } else {
        args.ids.iter().zip(1..).try_for_each(|(text, at)| decoder.decode(Place("argument", at), text))
    };
    decoder.out.flush()?;
    read?;
    if decoder.bad_input { Err(Failure::BadInput) } else { Ok(()) }
}

#[derive(Clone, Copy)]
struct Place(&'static str, u64);

struct Decoder<'a> {
    args: &'a Decode,
    out: BufWriter<StdoutLock<'static>>,
    progress: Progress,
    table: Option<Table>,
    /// Times up to here are known not to be in the future. `None` once the hint was given.
    future_from: Option<u64>,
    bad_input: bool,
}

impl Decoder<'_> {
    fn read_input(&mut self) -> Result<(), Failure> {
        if io::stdin().is_terminal() {
            tell("hint", "reading IDs from the terminal, one a line");
        }
        let mut lines = Lines::new(io::stdin().lock());
        for number in 1.. {
            if lines.may_block() {
                self.out.flush()?;
                self.progress.update(number - 1);
            }
            let place = Place("line", number);
            match lines
                .next()
                .map_err(|error| Failure::failed(format_args!("cannot read standard input: {error}")))?
            {
                None => break,
                Some(Line::TooLong) => {
                    self.reject(place, format_args!("longer than {LONGEST_LINE} bytes; give one ID a line"))?
                }
                Some(Line::Text(bytes)) => {
                    let text = String::from_utf8_lossy(bytes);
                    if !bare(&text).is_empty() {
                        self.decode(place, &text)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn decode(&mut self, place: Place, text: &str) -> Result<(), Failure> {
        let id = match self.args.format.parse(bare(text)) {
            Ok(id) => id,
            Err(error) if text.contains('\0') => {
                return self.reject(place, format_args!("{error}; if this is UTF-16, save it as UTF-8"));
            }
            Err(error)
                if [Format::Hex, Format::Base32, Format::Base62]
                    .iter()
                    .any(|other| other.parse(bare(text)).is_ok()) =>
            {
                return self.reject(place, format_args!("{error}; is --format right?"));
            }
            Err(error) => return self.reject(place, error),
        };
        let parts = match self.args.layout.decode(id) {
            Ok(parts) => parts,
            Err(error) => return self.reject(place, format_args!("{error}; is --layout right?")),
        };
        if self.args.json {
            serde_json::to_writer(&mut self.out, &Json::of(id, parts)).map_err(io::Error::from)?;
            self.out.write_all(b"\n")?;
        } else {
            let table = match &mut self.table {
                Some(table) => table,
                none => none.insert(Table::begin(self.args, &mut self.out)?),
            };
            table.row(id, parts, &mut self.out)?;
        }
        self.hint_if_future(id, parts.time())
    }

    fn hint_if_future(&mut self, id: Id, time: Timestamp) -> Result<(), Failure> {
        let is_beyond = |limit: Option<u64>| limit.is_some_and(|limit| time.unix_ms() > limit);
        if is_beyond(self.future_from) {
            self.future_from = Some(Timestamp::now().unix_ms() + NEAR_FUTURE_MS);
        }
        if is_beyond(self.future_from) {
            self.future_from = None;
            self.tell(
                "hint",
                format_args!("{id} decodes to {time}, in the future; the layout may be wrong (see --layout)"),
            )?;
        }
        Ok(())
    }

    fn reject(&mut self, Place(unit, number): Place, cause: impl fmt::Display) -> Result<(), Failure> {
        self.bad_input = true;
        self.tell("error", format_args!("{unit} {number}: {cause}"))
    }

    /// Flushes first, so that a terminal shows the message among the right rows.
    fn tell(&mut self, label: &str, message: fmt::Arguments<'_>) -> Result<(), Failure> {
        self.out.flush()?;
        self.progress.clear();
        tell(label, message);
        Ok(())
    }
}
