//! Why a slice was not filled to its end.

use std::{error::Error, fmt};

use crate::MintError;

/// [`Generator::fill`](crate::Generator::fill) stopped before the end of the slice.
///
/// ```
/// use snowmint::{Generator, Id, ManualClock, MintErrorKind};
///
/// let ids = Generator::builder().clock(ManualClock::new(std::time::SystemTime::now())).build(1)?;
/// let error = ids.try_fill(&mut [Id::default(); 5000]).unwrap_err();
/// assert_eq!((error.filled(), error.mint_error().kind()), (4096, MintErrorKind::Exhausted));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FillError {
    pub(super) filled: usize,
    pub(super) cause: MintError,
}

impl FillError {
    /// How many IDs were written, from the start of the slice. They are valid; the rest is untouched.
    pub fn filled(&self) -> usize {
        self.filled
    }

    /// Why no more were minted.
    pub fn mint_error(&self) -> &MintError {
        &self.cause
    }
}

impl fmt::Display for FillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stopped after {} IDs: {}", self.filled, self.cause)
    }
}

impl Error for FillError {}

impl From<FillError> for MintError {
    fn from(error: FillError) -> Self {
        error.cause
    }
}
