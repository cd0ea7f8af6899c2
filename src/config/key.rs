//! The names of the settings.

pub(super) const PREFIX: &str = "SNOWMINT_";
/// Variables with that prefix that are not settings.
pub(super) const SECRETS: [&str; 2] = ["LEASE_PASSWORD", "PUBLIC_KEYS"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Layout,
    Node,
    Lease,
    LeaseWindow,
    LeaseSkew,
    LeaseWait,
    MaxLead,
    MaxWait,
    RefuseRollback,
    SpreadSequence,
    Ticker,
    TrustCounter,
}

/// Each setting's key in a file. Its variable is the same in upper case, after `SNOWMINT_`.
pub(super) const KEYS: [(&str, Key); 12] = [
    ("layout", Key::Layout),
    ("node", Key::Node),
    ("lease", Key::Lease),
    ("lease_window", Key::LeaseWindow),
    ("lease_skew", Key::LeaseSkew),
    ("lease_wait", Key::LeaseWait),
    ("max_lead", Key::MaxLead),
    ("max_wait", Key::MaxWait),
    ("refuse_rollback", Key::RefuseRollback),
    ("spread_sequence", Key::SpreadSequence),
    ("ticker", Key::Ticker),
    ("trust_counter", Key::TrustCounter),
];

impl Key {
    /// The setting with this name, in upper or lower case.
    pub(super) fn named(name: &str) -> Option<Self> {
        KEYS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, key)| *key)
    }
}
