//! The lease protocol: its states and its decisions, with no I/O. `keeper::holder` runs it against a store.
//!
//! A holder *claims* a slot and *renews* it by the same write, a compare-and-swap that raises the slot's ceiling. It
//! mints below that ceiling, in its *grant*. It is *secure* for a window after it sent a write that the store
//! confirmed, because nobody can claim its slot in that time. Otherwise it is a *newcomer*. A write is a *renewal*
//! if it replaces the holder's own record before that has expired or been freed. Any other is a *claim*.
//!
//! `model.pml` is this protocol for the model checker spin, and `scripts/rules/leases.py` breaks each rule in the code.
//! Rules 5 and 11 take it that a store cannot go back without a *break*: a call that fails, or a long silence.
//!
//! With any clocks, on a store that keeps its writes:
//!
//! | | rule | without it |
//! |---|---|---|
//! | 1 | The grant grows only when the store confirms the holder's own swap, and only up to the stored ceiling. | A holder mints in time that the store gives to another. |
//! | 2 | A claimant mints from the ceiling that it found. | It repeats its predecessor, which may only be paused. |
//! | 3 | Only a release lowers a holder's ceiling, after minting has ended, and only to the last tick used. | A successor starts among used ticks. |
//! | 4 | Each write has a nonce from the OS, and a holder leaves a slot that another has written since. | Two copies of one process share a slot for good. |
//!
//! With clocks that agree within the skew, on a store that forgets renewals and does not show it:
//!
//! | | rule | without it |
//! |---|---|---|
//! | 5 | A held slot is claimed only after its record was watched standing still, without a break, for its window plus the skew. | A live holder's slot looks long expired, and is taken. |
//! | 6 | Whoever passes or watches a long expired slot *frees* it, with a ceiling of now plus its window and the skew. Nobody claims it sooner, except by rule 5, and its holder takes it back. | Holders that never release use up the namespace. With a lower ceiling, as for rule 5. |
//! | 7 | A grant reaches no further than the rest of its window, by monotonic time. | After a fast clock is corrected, its holder mints on past every wait here. |
//!
//! With such clocks, on a store that forgets claims:
//!
//! | | rule | without it |
//! |---|---|---|
//! | 8 | Whoever finds another history, or that its own record went back, begins a *quarantine* of the largest window plus the skew. | A slot that is in use looks free, and is taken. |
//! | 9 | A newcomer claims only after the quarantine, mints only past it, and starts again if its claim lands in another history. | As for rule 8. |
//! | 10 | Only a secure holder writes over a loss, and an older record of its own counts as one. | It overwrites a successor that the store forgot. |
//! | 11 | A client that cannot see the recorded history waits as long as a quarantine by itself. | It misses a loss that others would see. |
//! | 12 | A claimant picks uniformly among the free slots. | After a loss that nothing shows, it picks the very slot whose claim was forgotten. |

pub(crate) mod phase;
pub(crate) mod quarantine;
pub(crate) mod slots;
