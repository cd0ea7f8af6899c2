//! Progress of long jobs, when standard error is a terminal.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A job that ends sooner shows nothing.
const QUIET_START: Duration = Duration::from_millis(500);

pub struct Progress(ProgressBar);

impl Progress {
    /// Shows nothing if the results go to the terminal too, since it would be drawn among them.
    pub fn beside_output(unit: &'static str, total: Option<u64>) -> Self {
        let target = if io::stdout().is_terminal() {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        Self::new(unit, total, target)
    }

    /// For a job that prints no results meanwhile.
    pub fn alone(unit: &'static str) -> Self {
        Self::new(unit, None, ProgressDrawTarget::stderr())
    }

    fn new(unit: &'static str, total: Option<u64>, target: ProgressDrawTarget) -> Self {
        let template = match total {
            Some(_) => "{human_pos} of {human_len} {msg} ({percent}%, {eta} left)",
            None => "{human_pos} {msg}",
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bar = ProgressBar::with_draw_target(total, target).with_style(style).with_message(unit);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn update(&mut self, done: u64) {
        if self.is_due() {
            self.0.set_position(done);
        }
    }

    /// Makes way for a message.
    pub fn suspend(&self, print: impl FnOnce()) {
        if self.is_due() { self.0.suspend(print) } else { print() }
    }

    fn is_due(&self) -> bool {
        !self.0.is_hidden() && self.0.elapsed() >= QUIET_START
    }
}
