//! The findings for people, the most urgent first.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use indicatif::HumanCount;
use jiff::tz::TimeZone;
use snowmint::Timestamp;

use super::{findings::Findings, name};
use crate::times;

const MOST_SPANS: usize = 20;
const LONGEST_BAR: u64 = 40;

pub fn write(findings: &Findings, zone: Option<&TimeZone>, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report { findings, zone, out };
    report.summary()?;
    report.duplicates()?;
    report.nodes()?;
    report.chart()
}

struct Report<'a> {
    findings: &'a Findings,
    zone: Option<&'a TimeZone>,
    out: &'a mut dyn Write,
}

impl Report<'_> {
    fn summary(&mut self) -> io::Result<()> {
        let (findings, show) = (self.findings, |time| times::show(time, self.zone));
        let with_times = |count: u64, times: Option<(Timestamp, Timestamp)>| match times {
            Some((first, last)) => format!("{}, from {} to {}", HumanCount(count), show(first), show(last)),
            None => grouped(count),
        };
        let mut layout =
            format!("{}, which runs out on {}", name(&findings.layout), show(findings.layout.last_time()));
        if let Some(time) = findings.outgrows_i64() {
            layout += &format!(", and outgrows a bigint on {}", show(time));
        }
        let facts = [
            ("IDs", Some(with_times(findings.ids, findings.times))),
            ("duplicates", Some(grouped(findings.duplicates()))),
            ("in the future", Some(with_times(findings.future, findings.future_times))),
            ("without time", (findings.without_time > 0).then(|| grouped(findings.without_time))),
            ("bad values", Some(grouped(findings.bad_values))),
            ("layout", Some(layout)),
        ];
        let mut facts = facts.into_iter().filter_map(|(name, value)| Some((name, value?)));
        facts.try_for_each(|(name, value)| writeln!(self.out, "{name:15}{value}"))
    }

    fn duplicates(&mut self) -> io::Result<()> {
        let (nodes, show) = (self.findings.nodes.iter(), |time| times::show(time, self.zone));
        let mut spans: Vec<_> = nodes
            .flat_map(|(number, node)| node.duplicates.list.iter().map(move |span| (number, span)))
            .collect();
        let left_out = spans.len().saturating_sub(MOST_SPANS);
        spans.sort_by_key(|(_, span)| Reverse(span.duplicates));
        spans.truncate(MOST_SPANS);
        spans.sort_by_key(|(number, span)| (span.first, **number));
        let rows = spans.iter().map(|(number, span)| {
            [
                number.to_string(),
                grouped(span.duplicates),
                show(span.first),
                show(span.last),
                span.example.to_string(),
            ]
        });
        table(self.out, ["node", "duplicates", "from", "to", "such as"], 2, rows)?;
        if left_out > 0 {
            writeln!(self.out, "and {} smaller spans, which --json lists", HumanCount(left_out as u64))?;
        }
        Ok(())
    }

    fn nodes(&mut self) -> io::Result<()> {
        let (findings, show) = (self.findings, |time| times::show(time, self.zone));
        let rows = findings.nodes.iter().map(|(number, node)| {
            let share = 100.0 * findings.share_of_cap(node);
            let busiest = format!("{} ({share:.1}%)", HumanCount(node.busiest_ids));
            [number.to_string(), grouped(node.ids), busiest, show(node.first), show(node.last)]
        });
        let busiest = format!("busiest tick, of {}", HumanCount(findings.cap()));
        table(self.out, ["node", "IDs", &busiest, "first", "last"], 3, rows)
    }

    fn chart(&mut self) -> io::Result<()> {
        let chart = &self.findings.chart;
        let most = chart.bars.iter().map(|(_, ids)| *ids).max().unwrap_or(1);
        let rows = chart.bars.iter().map(|(start, ids)| {
            [
                times::show(*start, self.zone),
                grouped(*ids),
                "#".repeat((ids * LONGEST_BAR).div_ceil(most) as usize),
            ]
        });
        table(self.out, [&format!("each {}, from", chart.step_name), "IDs", ""], 2, rows)
    }
}

fn grouped(count: u64) -> String {
    HumanCount(count).to_string()
}

/// The first `at_right` columns are aligned to the right. Without rows, nothing is written.
fn table<const N: usize>(
    out: &mut dyn Write,
    names: [&str; N],
    at_right: usize,
    rows: impl ExactSizeIterator<Item = [String; N]> + Clone,
) -> io::Result<()> {
    if rows.len() == 0 {
        return Ok(());
    }
    let lines = [names.map(String::from)].into_iter().chain(rows);
    let widths =
        lines.clone().fold([0; N], |widths, line| std::array::from_fn(|at| line[at].len().max(widths[at])));
    writeln!(out)?;
    for line in lines {
        let cells = line.iter().zip(widths).enumerate();
        let cells =
            cells.map(
                |(at, (cell, width))| {
                    if at < at_right { format!("{cell:>width$}") } else { format!("{cell:width$}") }
                },
            );
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
