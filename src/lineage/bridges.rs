//! Finds the table that a composite key really refers to, when a model took its parts from others.
//!
//! A model joins `supply` to `part` and `supplier`, and selects their two keys. A join to that model
//! on both keys seems to meet `part` and `supplier` alone, and depends on the rows of `supply`.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::grammar::fingerprint;
use super::keys::TracedKey;
use super::links::{Draft, Link};

/// A table that is joined to more others than this is a fact table or meets a large union.
const MAX_SPOKES: usize = 8;

/// One table's joins to two others, under a number that stands for those two and their keys.
#[derive(Default)]
pub struct Bridges {
    /// The table is what ties the two together.
    spans: FxHashMap<u64, TracedKey>,
    /// The table meets both in one join. The `to` of each link is still to be found.
    splits: Vec<(u64, Link, bool)>,
}

/// A draft as one of its sides sees it.
struct Spoke<'a> {
    draft: &'a Draft,
    own: &'a TracedKey,
    other: &'a TracedKey,
}

impl Bridges {
    /// Takes note of the drafts of one select.
    pub fn add(&mut self, drafts: &[Draft]) {
        let mut hubs: IndexMap<u64, Vec<Spoke>, FxBuildHasher> = IndexMap::default();
        for draft in drafts.iter().filter(|draft| !draft.in_arm) {
            for (own, other) in [(&draft.link.from, &draft.link.to), (&draft.link.to, &draft.link.from)] {
                hubs.entry(own.reading()).or_default().push(Spoke { draft, own, other });
            }
        }
        for spokes in hubs.values().filter(|spokes| spokes.len() <= MAX_SPOKES) {
            let pairs = spokes.iter().flat_map(|first| spokes.iter().map(move |second| (first, second)));
            pairs.filter(|(first, second)| first.other.table < second.other.table).for_each(|(a, b)| self.note(a, b));
        }
    }

    fn note(&mut self, first: &Spoke, second: &Spoke) {
        if first.draft.shares_comparison(second.draft) {
            return;
        }
        // Both readings take the same way out of the select that joins them, so their difference stays.
        let distance = first.other.reading().wrapping_sub(second.other.reading());
        let ends = fingerprint((distance, first.other.id(), second.other.id()));
        let key = TracedKey { table: first.own.table, parts: [&first.own.parts[..], &second.own.parts].concat() };
        if first.draft.is_same_join(second.draft) {
            let link = Link { from: key.clone(), to: key, ..first.draft.link.clone() };
            self.splits.push((ends, link, std::ptr::eq(&first.draft.link.from, first.own)));
        } else {
            self.spans.entry(ends).or_insert(key);
        }
    }

    pub fn into_links(self) -> impl Iterator<Item = Link> {
        self.splits.into_iter().filter_map(move |(ends, link, starts)| {
            let span = self.spans.get(&ends)?.clone();
            Some(if starts { Link { to: span, ..link } } else { Link { from: span, ..link } })
        })
    }
}
