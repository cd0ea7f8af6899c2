//! Gives a holder its rounds on a thread that may block.

use std::sync::Arc;

use super::holder::{Holder, Outcome, run_to_end};
use crate::{
    Timestamp,
    lease::{
        LeaseErrorKind, Namespace, Store,
        admin::init::{Creation, initialise},
    },
};

pub(crate) struct Runner {
    pub(crate) holder: Holder,
    pub(crate) store: Arc<dyn Store>,
    /// From `create_if_missing`.
    pub(crate) recreate: Option<(Namespace, Creation)>,
}

impl Runner {
    pub(super) fn round(&mut self) -> Outcome {
        let outcome = run_to_end(self.holder.round());
        if let (Outcome::NoSlot { error, .. }, Some((namespace, creation))) = (&outcome, &self.recreate)
            && error.kind() == LeaseErrorKind::NoNamespace
        {
            return match initialise(&*self.store, namespace, *creation, &Timestamp::now) {
                Ok(()) => run_to_end(self.holder.round()),
                Err(error) => Outcome::Setback(error),
            };
        }
        outcome
    }
}
