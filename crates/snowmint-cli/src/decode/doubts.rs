//! Hints about IDs that have no time, or one in the future. Each is given once.

use snowmint::{Id, Timestamp};

use crate::{failure::Failure, output::Output, row::Place, times};

pub struct Doubts {
    /// A later time may be in the future. After the hint this is the largest time, so that it is given once.
    present: Timestamp,
    timeless_ids: u64,
}

impl Doubts {
    pub fn new() -> Self {
        Self { present: times::latest_plausible(), timeless_ids: 0 }
    }

    pub fn count_timeless(
        &mut self,
        place: Place,
        id: Id,
        cause: &str,
        output: &mut Output,
    ) -> Result<(), Failure> {
        self.timeless_ids += 1;
        if self.timeless_ids == 1 {
            output.tell("hint", format_args!("{place}: {id} carries no time: {cause}"))?;
        }
        Ok(())
    }

    pub fn check_time(&mut self, id: Id, time: Timestamp, output: &mut Output) -> Result<(), Failure> {
        if time > self.present {
            // The input may be a stream of new IDs.
            self.present = times::latest_plausible();
            if time > self.present {
                self.present = Timestamp::from_unix_ms(u64::MAX);
                let message = format_args!(
                    "{id} decodes to {time}, in the future; the layout may be wrong (try --guess)"
                );
                output.tell("hint", message)?;
            }
        }
        Ok(())
    }

    pub fn sum_up(&self, output: &mut Output) -> Result<(), Failure> {
        match self.timeless_ids {
            0 | 1 => Ok(()),
            count => output.tell("hint", format_args!("{count} IDs in all carry no time")),
        }
    }
}
