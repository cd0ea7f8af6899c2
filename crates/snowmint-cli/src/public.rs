//! `snowmint public`

use snowmint::public::{Keys, Prefix};

use crate::{
    args,
    cell::quoted,
    failure::Failure,
    input::{self, Content, Job},
    output::Output,
    pasted::{self, Origin, Reading},
    row::{Columns, Row},
};

pub fn run(args: &args::Public) -> Result<(), Failure> {
    let keys = Keys::from_env().map_err(Failure::usage)?;
    let mut job =
        Writer { keys, prefix: args.prefix, reading: Reading::new(None, &args.ids)?, output: Output::new() };
    let read = input::read(&args.ids.arguments, &args.ids.source, &mut job);
    job.output.finish(read)
}

struct Writer<'a> {
    keys: Keys,
    prefix: Prefix,
    reading: Reading<'a>,
    output: Output,
}

impl Job for Writer<'_> {
    fn judge(&self, text: &str) -> Content {
        self.reading.judge(text)
    }

    fn begin(&mut self, columns: &Columns) -> Result<(), Failure> {
        Ok(self.output.begin_answers(columns, "public_id")?)
    }

    fn row(&mut self, row: Row<'_>) -> Result<(), Failure> {
        if row.is_empty_cell() {
            return self.output.keep_row(row);
        }
        let cause = match self.reading.read(row.value) {
            // It could be of another kind, and would then name a thing that does not exist.
            _ if pasted::public_prefix(row.value).is_some() => {
                format!("{} is a public ID already", quoted(row.value))
            }
            Ok((id, Origin::Plain)) => {
                return self.output.answer(row, self.keys.encode(self.prefix, id).as_bytes());
            }
            Ok(_) => "this is another site's link or code, not a plain ID".into(),
            Err(cause) => cause,
        };
        self.output.answer(row, b"")?;
        self.output.reject(row.place, cause)
    }

    fn output(&mut self) -> &mut Output {
        &mut self.output
    }
}
