//! `select p.id as part_id, s.id as supplier_id from supply join part p .. join supplier s ..` hides `supply`.
//!
//! A join to that model on both columns seems to meet `part` and `supplier` alone, and depends on the rows of
//! `supply`. This file adds the link to `supply`, the bridge between the two.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::link::{CandidateLink, JoinLink};
use crate::lineage::sql::grammar::fingerprint;
use crate::lineage::trace::unique_keys::TracedKey;

/// A table that is joined to more others than this is a fact table or meets a large union.
const MAX_NEIGHBOURS: usize = 8;

/// The tables that are joined to two others, each under a number that stands for those two and their keys.
#[derive(Default)]
pub(crate) struct Bridges {
    /// The tables that reach the two in separate joins, as `supply` does, each with its key to both.
    bridges: FxHashMap<u64, TracedKey>,
    split_keys: Vec<SplitKey>,
}

/// A key whose parts reach two tables in one join: `on l.part_id = m.part_id and l.supplier_id = m.supplier_id`.
struct SplitKey {
    /// Stands for the two tables and their keys.
    ends: u64,
    /// Has the whole key on both sides, until one of them is replaced by the bridge.
    link: JoinLink,
    /// The query starts from the table that has the whole key.
    is_start: bool,
}

/// A link as one of its sides sees it.
struct Neighbour<'a> {
    candidate: &'a CandidateLink,
    own: &'a TracedKey,
    other: &'a TracedKey,
    /// `own` is the link's `from`.
    is_start: bool,
}

impl Bridges {
    /// Takes note of the candidates of one select.
    pub(crate) fn add(&mut self, candidates: &[CandidateLink]) {
        let mut by_reading: IndexMap<u64, Vec<Neighbour>, FxBuildHasher> = IndexMap::default();
        for candidate in candidates.iter().filter(|candidate| !candidate.in_arm()) {
            let JoinLink { from, to, .. } = &candidate.link;
            for (own, other, is_start) in [(from, to, true), (to, from, false)] {
                by_reading
                    .entry(own.reading())
                    .or_default()
                    .push(Neighbour {
                        candidate,
                        own,
                        other,
                        is_start,
                    });
            }
        }
        for neighbours in by_reading
            .values()
            .filter(|neighbours| neighbours.len() <= MAX_NEIGHBOURS)
        {
            for first in neighbours {
                for second in neighbours {
                    if first.other.table < second.other.table {
                        self.note(first, second);
                    }
                }
            }
        }
    }

    fn note(&mut self, first: &Neighbour, second: &Neighbour) {
        if first.candidate.shares_comparison(second.candidate) {
            return;
        }
        // A reading is a sum over its route. Each later model adds the same to `part` and to
        // `supplier`, so their difference is the same wherever the two are seen.
        let distance = first.other.reading().wrapping_sub(second.other.reading());
        let ends = fingerprint((distance, first.other.id(), second.other.id()));
        let key = TracedKey {
            table: first.own.table,
            parts: [&first.own.parts[..], &second.own.parts].concat(),
        };
        if first.candidate.is_same_join(second.candidate) {
            let link = JoinLink {
                from: key.clone(),
                to: key,
                ..first.candidate.link.clone()
            };
            self.split_keys.push(SplitKey {
                ends,
                link,
                is_start: first.is_start,
            });
        } else {
            self.bridges.entry(ends).or_insert(key);
        }
    }

    /// A link from each split key to the bridge between its two tables, where there is one.
    pub(crate) fn into_links(self) -> Vec<JoinLink> {
        let mut links = Vec::new();
        for SplitKey {
            ends,
            link,
            is_start,
        } in self.split_keys
        {
            let Some(bridge) = self.bridges.get(&ends).cloned() else {
                continue;
            };
            links.push(if is_start {
                JoinLink { to: bridge, ..link }
            } else {
                JoinLink {
                    from: bridge,
                    ..link
                }
            });
        }
        links
    }
}
