//! `cargo bench -p benchmarks --bench compare` prints the tables of `docs/benchmarks.md` and redraws its charts.
//!
//! Arguments after `--` choose sections: `paced`, `speed`, `latency`, `lag`, `cap`, `blocks`, `waiting`, `burst`,
//! `text`.

mod blocks;
mod capacity;
mod chart;
mod lag;
mod latency;
mod paced;
mod speed;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod waiting;

/// Each round measures every contestant once, so that the machine's moods hit all alike.
const ROUNDS: usize = 15;

fn main() {
    let sections: [(&str, fn()); 9] = [
        ("paced", paced::report),
        ("speed", speed::report),
        ("latency", latency::report),
        ("lag", lag::report),
        ("cap", capacity::report_cap),
        ("blocks", blocks::report),
        ("waiting", waiting::report),
        ("burst", capacity::report_burst),
        ("text", text::report),
    ];
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = chosen.iter().find(|name| sections.iter().all(|section| section.0 != *name)) {
        eprintln!("{unknown:?} is not one of the sections {:?}", sections.map(|section| section.0));
        std::process::exit(2);
    }
    for (name, report) in sections {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            report();
        }
    }
}

/// Starts a Markdown table.
fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|---|{}", columns.join(" | "), "---:|".repeat(columns.len() - 1));
}
