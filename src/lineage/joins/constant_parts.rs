//! In `on u.k = b.k and u.year = b.year`, a branch of the union `u` may have a constant for `year`.
//!
//! With `2024 as year`, that branch's whole key is `k`. With `null as year`, it meets no row.

use rustc_hash::FxHashSet;

use super::meetings::Meeting;
use crate::lineage::trace::union_tags::{TagKind, Tags};
use crate::lineage::trace::values::Values;

/// The branches in which one equality has a constant, on its left and on its right.
pub(crate) struct ConstantPart([Tags; 2]);

impl ConstantPart {
    pub(crate) fn of(values: &Values, equality: &Meeting, kind: TagKind) -> Self {
        Self([equality.left, equality.right].map(|side| {
            if values.has_union(side) {
                Tags::of(values, side, kind)
            } else {
                Tags::default()
            }
        }))
    }

    /// The readings in those branches that `other` compares. It belongs to the same join.
    pub(crate) fn readings(&self, values: &Values, other: &Meeting) -> FxHashSet<u64> {
        let mut readings = FxHashSet::default();
        for (tags, side) in self.0.iter().zip([other.left, other.right]) {
            if !tags.is_empty() {
                readings.extend(tags.readings(values, side).into_keys());
            }
        }
        readings
    }
}
