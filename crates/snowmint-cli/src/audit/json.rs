//! The findings as one JSON object. Programs read this: fields may be added, never changed.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use serde_json::{Value, json};
use snowmint::Timestamp;

use super::findings::Findings;
use crate::times;

pub fn write(findings: &Findings, zone: Option<&TimeZone>, out: &mut dyn Write) -> io::Result<()> {
    let show = |time: Timestamp| times::show(time, zone);
    let ends =
        |times: Option<(Timestamp, Timestamp)>| times.map(|(first, last)| (show(first), show(last))).unzip();
    let ((first, last), (first_future, last_future)) = (ends(findings.times), ends(findings.future_times));
    let bars = findings.chart.bars.iter().map(|(start, ids)| json!({ "start": show(*start), "ids": ids }));
    let fields = [
        ("ids", json!(findings.ids)),
        ("distinct", json!(findings.distinct)),
        ("duplicates", json!(findings.duplicates())),
        ("bad_values", json!(findings.bad_values)),
        ("without_time", json!(findings.without_time)),
        ("first", json!(first)),
        ("last", json!(last)),
        ("future", json!(findings.future)),
        ("first_future", json!(first_future)),
        ("last_future", json!(last_future)),
        ("layout", json!(findings.layout.to_string())),
        ("cap", json!(findings.cap())),
        ("runs_out", json!(show(findings.layout.last_time()))),
        ("outgrows_i64", json!(findings.outgrows_i64().map(show))),
        ("step_ms", json!(findings.chart.step_ms)),
        ("over_time", bars.collect()),
    ];
    write!(out, "{{")?;
    fields.iter().try_for_each(|(name, value)| write!(out, "\"{name}\":{value},"))?;
    // One node at a time, since a layout may have millions.
    write!(out, "\"nodes\":[")?;
    for (at, (number, node)) in findings.nodes.iter().enumerate() {
        let spans = node.duplicates.list.iter().map(|span| {
            json!({
                "first": show(span.first),
                "last": show(span.last),
                "duplicates": span.duplicates,
                "example": span.example.to_string(),
            })
        });
        let node = json!({
            "node": number,
            "ids": node.ids,
            "duplicates": node.duplicates.total(),
            "duplicate_spans": spans.collect::<Value>(),
            "first": show(node.first),
            "last": show(node.last),
            "busiest_tick": {
                "time": show(node.busiest_tick),
                "ids": node.busiest_ids,
                "share_of_cap": findings.share_of_cap(node),
            },
        });
        write!(out, "{}{node}", if at == 0 { "" } else { "," })?;
    }
    writeln!(out, "]}}")
}
