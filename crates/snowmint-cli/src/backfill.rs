//! `snowmint backfill`

use snowmint::{Backfill, Id, Layout, Timestamp};

use crate::{
    args,
    cell::{is_number, quoted},
    failure::{Failure, tell},
    input::{self, Content, Job},
    output::Output,
    row::{Columns, Kind, Row},
    settings, tag,
    times::{self, Typed},
};

/// As Unix milliseconds, a smaller number is in the spring of 1970, when no row was created.
const SMALLEST_UNIX_MS: u64 = 10_000_000_000;

pub fn run(args: &args::Backfill) -> Result<(), Failure> {
    let flags = [("--layout", args.layout.as_deref()), ("--node", Some(&*args.node))];
    let layout = settings::read(&flags)?.layout().unwrap_or_default();
    let node = settings::one_node(&args.node, &layout)?;
    let live_nodes =
        std::env::var("SNOWMINT_NODE").ok().and_then(|text| settings::nodes(&text, &layout).ok());
    if live_nodes.is_some_and(|live| live.contains(&node)) {
        tell(
            "warning",
            format_args!("node {node} is in SNOWMINT_NODE; IDs repeat unless nothing else uses it"),
        );
    }
    let mut job = Filler {
        args,
        layout,
        tagged: &tag::setter(&layout, args.tag)?,
        backfill: Backfill::new(layout, node).map_err(Failure::usage)?,
        output: Output::new(),
        id_text: Vec::new(),
        too_old: None,
        future_from: Some(times::latest_plausible()),
        has_told_ambiguity: false,
    };
    let read = input::read(&[], &args.source, &mut job).and_then(|()| job.sum_up());
    job.output.finish(read)
}

struct Filler<'a> {
    args: &'a args::Backfill,
    layout: Layout,
    tagged: &'a dyn Fn(Id) -> Id,
    backfill: Backfill,
    output: Output,
    id_text: Vec<u8>,
    /// How many times were before the epoch, and the earliest.
    too_old: Option<(u64, Timestamp)>,
    /// `None` once the warning was given.
    future_from: Option<Timestamp>,
    has_told_ambiguity: bool,
}

impl Job for Filler<'_> {
    fn judge(&self, text: &str) -> Content {
        match self.time_of(text) {
            Ok(_) => Content::Value,
            Err(_) if text.starts_with(|c: char| c.is_ascii_digit()) || times::is_date_in_words(text) => {
                Content::Damaged
            }
            Err(_) => Content::Words,
        }
    }

    fn begin(&mut self, columns: &Columns) -> Result<(), Failure> {
        if columns.kind == Kind::Json {
            return Err(Failure::usage(
                "the input is JSON, but backfill needs a list or a table, to keep each ID beside its row",
            ));
        }
        Ok(self.output.begin_answers(columns, "snowmint_id")?)
    }

    fn row(&mut self, row: Row<'_>) -> Result<(), Failure> {
        let typed = match self.time_of(row.value) {
            Err(_) if row.value.is_empty() => return self.reject(row, Some("the row has no time".into())),
            Err(cause) => return self.reject(row, Some(cause)),
            Ok(typed) => typed,
        };
        let id = match self.backfill.id_at(typed.time) {
            Ok(id) => id,
            Err(error) => {
                let is_news = typed.time >= self.layout.epoch() || self.count_too_old(typed.time) == 1;
                return self.reject(row, is_news.then(|| error.to_string()));
            }
        };
        if typed.is_ambiguous && !std::mem::replace(&mut self.has_told_ambiguity, true) {
            self.output.tell(
                "warning",
                format_args!("{}: {}", row.place, times::ambiguity(row.value, typed.time)),
            )?;
        }
        if self.future_from.take_if(|limit| typed.time > *limit).is_some() {
            self.output.tell("warning", format_args!("{}: {} is in the future", row.place, typed.time))?;
        }
        self.id_text.clear();
        self.args.format.append((self.tagged)(id), &mut self.id_text);
        self.output.answer(row, &self.id_text)
    }

    fn output(&mut self) -> &mut Output {
        &mut self.output
    }
}

impl Filler<'_> {
    fn time_of(&self, text: &str) -> Result<Typed, String> {
        let zone = self.args.zone.as_ref();
        if let Some(pattern) = &self.args.time_format {
            return times::parse_as(pattern, text, zone);
        }
        let typed = times::parse(text, zone);
        let is_too_small = |typed: &Typed| typed.time.unix_ms() < SMALLEST_UNIX_MS && is_number(text);
        match typed {
            Ok(typed) if !is_too_small(&typed) => Ok(typed),
            _ if is_day_count(text) => Err(format!(
                "{} may be a spreadsheet's count of days; export dates as 2024-01-31",
                quoted(text)
            )),
            Ok(_) => Err(format!("{} as Unix milliseconds is in 1970", quoted(text))),
            Err(cause) => Err(format!("{cause}; --time-format reads other forms")),
        }
    }

    /// The row keeps its place in the output, with no ID, so that the others stay beside their times.
    fn reject(&mut self, row: Row<'_>, cause: Option<String>) -> Result<(), Failure> {
        self.output.answer(row, b"")?;
        cause.map_or(Ok(()), |cause| self.output.reject(row.place, cause))
    }

    fn count_too_old(&mut self, time: Timestamp) -> u64 {
        let (count, earliest) = self.too_old.get_or_insert((0, time));
        (*count, *earliest) = (*count + 1, time.min(*earliest));
        *count
    }

    /// A wrong epoch fails rows by the thousand, and only the earliest tells which epoch would hold them all.
    fn sum_up(&mut self) -> Result<(), Failure> {
        if let Some((count @ 2.., earliest)) = self.too_old
            && let Err(error) = self.backfill.id_at(earliest)
        {
            self.output.tell("error", format_args!("{count} rows are too old; of the earliest, {error}"))?;
        }
        Ok(())
    }
}

/// `45658` or `45658.5`. Spreadsheets count days from 1900, which has given five digits since 1927.
fn is_day_count(text: &str) -> bool {
    let (days, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    days.len() == 5 && is_number(days) && is_number(fraction)
}
