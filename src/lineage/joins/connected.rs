//! After `a.x = b.x and b.y = c.y`, the inputs `a` and `c` are connected, though no condition names both.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::lineage::trace::values::InputId;

/// The groups of inputs that some condition ties together. Unknown inputs, given as `None`, are never connected.
#[derive(Default)]
pub(crate) struct Connected {
    elements: FxHashMap<InputId, usize>,
    groups: UnionFind<usize>,
}

impl Connected {
    pub(crate) fn has(&self, inputs: Option<(InputId, InputId)>) -> bool {
        let Some((a, b)) = inputs else { return false };
        match (self.elements.get(&a), self.elements.get(&b)) {
            (Some(&a), Some(&b)) => self.groups.equiv(a, b),
            _ => a == b,
        }
    }

    pub(crate) fn connect(&mut self, inputs: Option<(InputId, InputId)>) {
        let Some((a, b)) = inputs else { return };
        let [a, b] = [a, b].map(|input| {
            *self
                .elements
                .entry(input)
                .or_insert_with(|| self.groups.new_set())
        });
        self.groups.union(a, b);
    }
}
