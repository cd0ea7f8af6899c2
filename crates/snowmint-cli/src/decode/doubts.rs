//! Hints and warnings about IDs that decode, but perhaps not to the truth. Each is given once.

use snowmint::{Id, Timestamp};

use crate::{failure::Failure, input::Place, output::Output, sites::Preset, times};

#[derive(Clone, Copy)]
pub enum Doubt {
    AssumedLayout,
    AssumedShortcode,
    OverruledLink,
    OtherBase32,
}

pub struct Doubts {
    /// One bit for each `Doubt`.
    told: u8,
    /// A later time may be in the future. After the hint this is the largest time, so that it is given once.
    present: Timestamp,
    timeless_ids: u64,
}

impl Doubts {
    pub fn new() -> Self {
        Self { told: 0, present: times::latest_plausible(), timeless_ids: 0 }
    }

    /// True the first time only.
    pub fn is_new(&mut self, doubt: Doubt) -> bool {
        let before = self.told;
        self.told |= 1 << doubt as u8;
        self.told != before
    }

    pub fn check_time(
        &mut self,
        place: Place,
        id: Id,
        time: Timestamp,
        preset: Option<&Preset>,
        output: &mut Output,
    ) -> Result<(), Failure> {
        if let Some(cause) =
            preset.filter(|preset| time < preset.since()).and_then(|preset| preset.if_earlier)
        {
            self.timeless_ids += 1;
            if self.timeless_ids == 1 {
                output.tell("warning", format_args!("{place}: {id} decodes to {time}, but {cause}"))?;
            }
        }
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
            count => {
                output.tell("warning", format_args!("{count} IDs in all are too small to carry their time"))
            }
        }
    }
}
