//! Minting with a tag. The ID is minted as any other, and the tag's bits are set afterwards.

use super::Generator;
use crate::{Id, MintError, layout::geometry::max_of, mint::error::Refusal};

impl Generator {
    /// [`next_id`](Self::next_id), with `value` in the field that the layout names as its
    /// [tag](crate::Layout::with_tag). [`Layout::tagged`](crate::Layout::tagged) does the same for the IDs of the
    /// `try_`, async and batch calls.
    ///
    /// All tags share the sequence, so a tick has as many IDs as without one. IDs with equal tags increase
    /// strictly, and so do all IDs if the tag is the layout's last field. Where it stands above the sequence, the
    /// IDs of one tick sort by tag before sequence, and ticks stay in order.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, MintErrorKind};
    ///
    /// let layout: Layout = "time:41,node:6,seq:8,shard:8,tag=shard".parse()?;
    /// let ids = Generator::builder().layout(layout).build(35)?;
    /// let parts = layout.decode(ids.next_id_tagged(200)?)?;
    /// assert_eq!((parts.node(), parts.tag()), (35, Some(200)));
    /// assert_eq!(ids.next_id_tagged(256).unwrap_err().kind(), MintErrorKind::Tag);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the layout has no tag or the value does not fit it, and where `next_id` fails.
    #[inline]
    pub fn next_id_tagged(&self, value: u64) -> Result<Id, MintError> {
        let geometry = &self.layout().geometry;
        if geometry.tag_bits == 0 || value > max_of(geometry.tag_bits) {
            return Err(MintError(Refusal::Tag { value, bits: geometry.tag_bits }));
        }
        loop {
            // The tag may turn the last ID of a 64-bit layout into all ones, which is never issued. Asking for
            // another ID then gives the usual error that the layout has ended.
            match geometry.with_tag(self.next_id()?.to_u64(), value) {
                u64::MAX => continue,
                id => return Ok(id.into()),
            }
        }
    }
}
