//! Why a generator was not built.

use std::{error::Error, fmt, time::Duration};

use super::MintError;
use crate::{Id, LayoutError, Timestamp};

/// [`Builder::build`](crate::Builder::build) made no generator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError(pub(super) Problem);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Layout(LayoutError),
    Clock(MintError),
    LongLead { asked: Duration, limit: Duration },
    LargerLead { asked: Duration, first: Duration },
    AfterIsAhead { id: Id, time: Timestamp, gap: Duration, limit: Duration },
    ParentsNode(u64),
}

/// The cause of a [`BuildError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BuildErrorKind {
    /// The node or another setting is wrong.
    Settings,
    /// The clock is outside the layout's time range.
    OutOfRange,
    /// The ID given to `after` is too far ahead of the clock.
    ClockBehind,
    /// The process that this one was forked from uses the node.
    Forked,
}

impl BuildError {
    /// The cause.
    pub fn kind(&self) -> BuildErrorKind {
        match self.0 {
            Problem::Layout(_) | Problem::LongLead { .. } | Problem::LargerLead { .. } => {
                BuildErrorKind::Settings
            }
            Problem::Clock(_) => BuildErrorKind::OutOfRange,
            Problem::AfterIsAhead { .. } => BuildErrorKind::ClockBehind,
            Problem::ParentsNode(_) => BuildErrorKind::Forked,
        }
    }

    /// When the same settings will work, or `None` if they never will.
    pub fn retry_after(&self) -> Option<Duration> {
        match &self.0 {
            Problem::Clock(error) => error.retry_after(),
            Problem::AfterIsAhead { gap, .. } => Some(*gap),
            _ => None,
        }
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Problem::Layout(error) => error.fmt(f),
            Problem::Clock(error) => error.fmt(f),
            Problem::LongLead { asked, limit } => {
                write!(f, "max_lead {asked:?} is more than the limit of {limit:?}")
            }
            Problem::LargerLead { asked, first } => write!(
                f,
                "max_lead {asked:?} is more than the {first:?} that this process first used with this node and layout"
            ),
            Problem::AfterIsAhead { id, time, gap, limit } => write!(
                f,
                "cannot mint after ID {id}: its time, {time}, is {gap:?} ahead of the clock, and max_wait and \
                 max_lead cover {limit:?}; check the clock and the layout"
            ),
            Problem::ParentsNode(node) => write!(
                f,
                "node {node} is in use by the process that this one was forked from; take another node or a lease"
            ),
        }
    }
}

impl Error for BuildError {}

impl From<LayoutError> for BuildError {
    fn from(error: LayoutError) -> Self {
        Self(Problem::Layout(error))
    }
}
