//! The tag: one field that is chosen for each ID, and is no part of the node number.

use super::{Field, Layout, LayoutError, error::Fault, field::Role, fit};
use crate::{Id, snippet::Snippet};

impl Layout {
    /// The same layout, with this field as its tag: `tag=` in a layout's text.
    ///
    /// The field is then no part of the node number. Its value is chosen for each ID, by
    /// `Generator::next_id_tagged` or [`tagged`](Self::tagged), and is 0 otherwise.
    ///
    /// ```
    /// use snowmint::Layout;
    ///
    /// const BY_WORKER: Layout = match Layout::DEFAULT.with_tag("worker") {
    ///     Ok(layout) => layout,
    ///     Err(_) => panic!("the layout has no such field"),
    /// };
    /// assert_eq!(BY_WORKER, "default,tag=worker".parse()?);
    /// assert_eq!(BY_WORKER.max_node(), 31);
    /// # Ok::<(), snowmint::LayoutError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the layout has no such field, or the field is `time` or `seq`.
    pub const fn with_tag(mut self, name: &str) -> Result<Self, LayoutError> {
        let (mut tag, mut at) = (None, 0);
        while at < self.field_count as usize {
            let field = &mut self.fields[at];
            if matches!(field.role, Role::Tag) {
                field.role = Role::Node;
            }
            if field.is_node() && field.is_named(name) {
                field.role = Role::Tag;
                tag = Some(*field);
            }
            at += 1;
        }
        let Some(tag) = tag else {
            return Err(LayoutError(Fault::BadTag(Snippet::new(name))));
        };
        self.geometry.tag_bits = tag.bits() as u8;
        self.geometry.tag_shift = tag.shift;
        Ok(self)
    }

    /// The field that is the tag, if the layout has one.
    ///
    /// ```
    /// let layout: snowmint::Layout = "time:41,node:6,seq:8,shard:8,tag=shard".parse()?;
    /// assert_eq!(layout.tag().map(|tag| (tag.name(), tag.bits())), Some(("shard", 8)));
    /// # Ok::<(), snowmint::LayoutError>(())
    /// ```
    pub fn tag(&self) -> Option<&Field> {
        self.fields().iter().find(|field| field.role == Role::Tag)
    }

    /// The ID with `value` as its tag, in place of the one that it had.
    ///
    /// This tags the IDs of any call: `try_`, async and batch calls, `Local`, `Backfill` and `bare`. Distinct IDs
    /// stay distinct whatever their tags are, since they differ in time, node or sequence.
    ///
    /// ```
    /// use snowmint::{Generator, Id, Layout};
    ///
    /// let layout: Layout = "time:41,node:6,seq:8,shard:8,tag=shard".parse()?;
    /// let ids = Generator::builder().layout(layout).build(1)?;
    /// let one = layout.tagged(ids.try_next_id()?, 7)?;
    /// assert_eq!(layout.decode(one)?.tag(), Some(7));
    ///
    /// let (shards, mut keys) = ([3, 200, 3], [Id::default(); 3]);
    /// ids.fill(&mut keys)?;
    /// for (key, shard) in keys.iter_mut().zip(shards) {
    ///     *key = layout.tagged(*key, shard)?;
    /// }
    /// assert_eq!(keys.map(|key| key.to_u64() % 256), shards);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the layout has no tag, if the value or the ID does not fit, or if the result would be 2<sup>64</sup> - 1,
    /// which is never issued.
    #[inline]
    pub fn tagged(&self, id: Id, value: u64) -> Result<Id, LayoutError> {
        self.decode(id)?;
        if self.geometry.tag_bits == 0 {
            return Err(LayoutError(Fault::NoTag(value)));
        }
        match self.geometry.with_tag(id.to_u64(), fit("tag", self.geometry.tag_bits, value)?) {
            u64::MAX => Err(self.used_up()),
            tagged => Ok(tagged.into()),
        }
    }
}
