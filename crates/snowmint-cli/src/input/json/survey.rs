//! The paths at the start of a JSON input, for a message that helps to choose one.

use std::{cell::RefCell, collections::BTreeSet};

use super::{
    meter::Meter,
    walk::{Leaf, Visit, walk},
};
use crate::{
    cell::{self, quoted},
    failure::Failure,
};

const MOST_SURVEYED: usize = 1000;
const MOST_LISTED: usize = 30;

#[derive(Default)]
pub struct Survey {
    /// Those that may be IDs come first.
    pub values: Vec<Seen>,
    pub objects: BTreeSet<String>,
    /// How many JSON values were seen to their end.
    whole: u64,
}

pub struct Seen {
    pub path: String,
    may_be_id: bool,
}

impl Survey {
    /// Of the first values in `head`, which in JSON Lines are its lines.
    pub fn of(head: &[u8], most: u64) -> Self {
        let (mut survey, meter) = (Self::default(), RefCell::new(Meter::new(head)));
        let has_more = || matches!(meter.borrow_mut().skip_to_value(), Ok(Some(_)));
        // The head may end anywhere, and a real fault is reported when all of the input is read.
        while survey.whole < most && has_more() && walk(&meter, &mut survey).is_ok() {
            survey.whole += 1;
        }
        survey.values.sort_by_key(|seen| !seen.may_be_id);
        survey
    }

    /// Whether an input of `count` values holds nothing at any path, like `[]`, so that no path can be called wrong.
    pub fn shows_empty(&self, count: u64) -> bool {
        self.values.is_empty() && self.whole == count
    }

    /// `name` is the path that was asked for, and empty if there was none.
    pub fn refusal(&self, name: &str) -> Failure {
        let mut message = match name {
            "" => "the input is JSON, so choose its values with --column".into(),
            _ => format!("the input is JSON, and has no string or number at --column {}", quoted(name)),
        };
        for (at, seen) in self.values.iter().enumerate().take(MOST_LISTED) {
            message += if at == 0 { "; its first paths are " } else { ", " };
            message += &quoted(seen.path.get(1..).unwrap_or("."));
        }
        Failure::Usage(message + if self.values.len() > MOST_LISTED { " and more" } else { "" })
    }
}

impl Visit for Survey {
    /// It has seen enough.
    type Error = ();

    fn enters(&self, _: &str) -> bool {
        true
    }

    fn leaf(&mut self, path: &str, leaf: Leaf<'_>, _: (u64, u64)) -> Result<(), ()> {
        if matches!(leaf, Leaf::Object) {
            self.objects.insert(path.into());
        } else if self.values.iter().all(|seen| seen.path != path) {
            let may_be_id = matches!(leaf, Leaf::Text(text) if cell::has_long_number(text));
            self.values.push(Seen { path: path.into(), may_be_id });
        }
        if self.values.len() + self.objects.len() < MOST_SURVEYED { Ok(()) } else { Err(()) }
    }
}
