//! A progress line for long jobs, when standard error is a terminal and standard output is not.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

const QUIET_START: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(200);

pub struct Progress {
    unit: &'static str,
    total: Option<u64>,
    /// `None` if there is nobody to show it to.
    next_draw: Option<Instant>,
    drawn_width: usize,
}

impl Progress {
    pub fn new(unit: &'static str, total: Option<u64>) -> Self {
        let wanted = io::stderr().is_terminal() && !io::stdout().is_terminal();
        Self { unit, total, next_draw: wanted.then(|| Instant::now() + QUIET_START), drawn_width: 0 }
    }

    pub fn update(&mut self, done: u64) {
        if self.next_draw.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.next_draw = Some(Instant::now() + REDRAW);
        let line = match self.total {
            Some(total) => format!(
                "{} of {} {} ({:.0}%)",
                grouped(done),
                grouped(total),
                self.unit,
                100.0 * done as f64 / total as f64
            ),
            None => format!("{} {}", grouped(done), self.unit),
        };
        self.drawn_width = line.len();
        let _ = write!(io::stderr(), "\r{line}");
    }

    /// Makes way for a message.
    pub fn clear(&mut self) {
        let width = std::mem::take(&mut self.drawn_width);
        if width > 0 {
            let _ = write!(io::stderr(), "\r{:width$}\r", "");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

/// `1,234,567`
pub fn grouped(number: impl Into<u128>) -> String {
    match number.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", grouped(large / 1000), large % 1000),
    }
}
