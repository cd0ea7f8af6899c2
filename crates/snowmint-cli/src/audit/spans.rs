//! The stretches of time in which one node's duplicates lie.

use snowmint::Timestamp;

/// Duplicates that are this close belong to one incident.
const SMALLEST_GAP_MS: u64 = 60_000;
/// With more spans than this, the closest are joined, so that neither memory nor the report grows with the input.
const MOST_SPANS: usize = 20;

pub struct Spans {
    /// In the order of time.
    pub list: Vec<Span>,
    gap_ms: u64,
}

pub struct Span {
    pub first: Timestamp,
    pub last: Timestamp,
    pub duplicates: u64,
    /// Its first repeated ID, by which to find the rows.
    pub example: u64,
}

impl Spans {
    pub fn new() -> Self {
        Self { list: Vec::new(), gap_ms: SMALLEST_GAP_MS }
    }

    /// Times must not go back from one call to the next.
    pub fn add(&mut self, id: u64, time: Timestamp, duplicates: u64) {
        let span = Span { first: time, last: time, duplicates, example: id };
        if !self.list.last_mut().is_some_and(|latest| latest.absorb(&span, self.gap_ms)) {
            self.list.push(span);
        }
        while self.list.len() > MOST_SPANS {
            self.gap_ms = self.gap_ms.saturating_mul(2);
            self.list.dedup_by(|later, earlier| earlier.absorb(later, self.gap_ms));
        }
    }

    pub fn total(&self) -> u64 {
        self.list.iter().map(|span| span.duplicates).sum()
    }
}

impl Span {
    /// False, with no change, if `later` starts more than `gap_ms` after this ends.
    fn absorb(&mut self, later: &Self, gap_ms: u64) -> bool {
        let is_near = later.first.unix_ms() - self.last.unix_ms() <= gap_ms;
        if is_near {
            (self.last, self.duplicates) = (later.last, self.duplicates + later.duplicates);
        }
        is_near
    }
}
