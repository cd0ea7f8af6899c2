//! Why a generator was not built.

use std::{error::Error, fmt, ops::RangeInclusive, time::Duration};

use crate::{Id, LayoutError, MintError, Timestamp, mint::registry::Conflict};

/// Nobody waits out a longer gap to the `after` ID, so the error does not suggest it.
const LONGEST_LIKELY_GAP: Duration = Duration::from_secs(86_400);

/// [`Builder::build`](crate::Builder::build) made no generator.
///
/// ```
/// use snowmint::{BuildErrorKind, Generator};
///
/// let error = Generator::new(1024).unwrap_err();
/// assert_eq!(error.to_string(), "node 1024 does not fit in 10 bits (0 to 1023)");
/// assert_eq!((error.kind(), error.retry_after()), (BuildErrorKind::Settings, None));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError(pub(super) Problem);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Layout(LayoutError),
    Clock(MintError),
    LongLead { asked: Duration, limit: Duration },
    Trust { asked: Duration, limits: RangeInclusive<Duration> },
    AfterIsAhead { id: Id, time: Timestamp, gap: Duration, limit: Duration },
    NoNodes(RangeInclusive<u64>),
    Unaligned { nodes: RangeInclusive<u64>, nearest: [RangeInclusive<u64>; 2] },
    Conflict { nodes: RangeInclusive<u64>, conflict: Conflict },
}

/// The cause of a [`BuildError`].
///
/// ```
/// use snowmint::{BuildErrorKind, Generator, Layout};
///
/// let from_the_future = Layout::DEFAULT.compose("2090-01-01".parse()?, 0, 0)?;
/// let error = Generator::builder().after(from_the_future).build(1).unwrap_err();
/// assert_eq!(error.kind(), BuildErrorKind::ClockBehind);
/// assert!(error.retry_after().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
            Problem::Clock(_) => BuildErrorKind::OutOfRange,
            Problem::AfterIsAhead { .. } => BuildErrorKind::ClockBehind,
            Problem::Conflict { conflict: Conflict::Parent(_), .. } => BuildErrorKind::Forked,
            _ => BuildErrorKind::Settings,
        }
    }

    /// When the same settings will work, or `None` if waiting will not help.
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
            Problem::Trust { asked, limits } => {
                write!(f, "trust_counter {asked:?} is not from {:?} to {:?}", limits.start(), limits.end())
            }
            Problem::AfterIsAhead { id, time, gap, limit } => {
                write!(
                    f,
                    "cannot mint after ID {id}: in this layout its time is {time}, which is in the future. Was it \
                     made with another layout or epoch, or is this clock behind?"
                )?;
                if *gap > LONGEST_LIKELY_GAP {
                    return Ok(());
                }
                write!(
                    f,
                    " If both are right, build again in {gap:?}, or set max_wait to at least that and the first \
                     call will wait; max_wait and max_lead now cover {limit:?}"
                )
            }
            Problem::NoNodes(nodes) => {
                write!(
                    f,
                    "nodes {} to {} are no block: the first is above the last",
                    nodes.start(),
                    nodes.end()
                )
            }
            Problem::Unaligned { nodes, nearest: [one, other] } => {
                write!(
                    f,
                    "{} are not an aligned block, whose size is a power of two and whose first node is a \
                     multiple of its size; take {}",
                    Nodes(nodes),
                    Nodes(one)
                )?;
                if one == other { Ok(()) } else { write!(f, " or {}", Nodes(other)) }
            }
            Problem::Conflict { nodes, conflict } => match conflict {
                Conflict::Parent(node) => write!(
                    f,
                    "node {node} is in use by the process that this one was forked from; take another node or a lease"
                ),
                Conflict::Overlap(used) => write!(
                    f,
                    "cannot mint as {}: this process has used {} with this layout, and IDs could repeat; take \
                     exactly those, or none of them",
                    Nodes(nodes),
                    Nodes(used)
                ),
                Conflict::Leased(leased) => write!(
                    f,
                    "cannot mint as {}: a lease in this process has {}, and IDs would repeat; keep fixed nodes \
                     outside the namespace's range",
                    Nodes(nodes),
                    Nodes(leased)
                ),
                Conflict::OtherTag(used) => write!(
                    f,
                    "cannot mint as {}: this process has used {} of a layout that differs only in tag=, and IDs \
                     could repeat; use one layout for both",
                    Nodes(nodes),
                    Nodes(used)
                ),
                Conflict::Exceeds { setting, asked, first } => write!(
                    f,
                    "{setting} {:?} is more than the {:?} that this process first used with this node and layout",
                    asked.duration(),
                    first.duration()
                ),
            },
        }
    }
}

struct Nodes<'a>(&'a RangeInclusive<u64>);

impl fmt::Display for Nodes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.start(), self.0.end()) {
            (first, last) if first == last => write!(f, "node {first}"),
            (first, last) => write!(f, "nodes {first} to {last}"),
        }
    }
}

impl Error for BuildError {}

impl From<LayoutError> for BuildError {
    fn from(error: LayoutError) -> Self {
        Self(Problem::Layout(error))
    }
}
