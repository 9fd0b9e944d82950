//! In `.. join customers c on o.customer_id = c.id join stores s on o.store_id = s.id where c.city = s.city`,
//! the last equality only narrows rows that are joined already, so its link is dropped.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{CandidateLink, JoinLink};
use crate::heuristics::{Claim, looks_like_date, looks_like_key};
use crate::lineage::trace::unique_keys::{TracedKey, UniqueKeys, Uniqueness};
use crate::lineage::trace::values::InputId;

/// A candidate, and how well it would serve as the join of its two inputs.
struct Rated {
    candidate: CandidateLink,
    /// One of its keys is unique.
    has_parent: bool,
    is_keylike: bool,
    on_date: bool,
}

/// What a key's name and declarations show, worked out once for all its readings.
#[derive(Clone, Copy)]
struct Rating {
    is_unique: bool,
    is_keylike: bool,
    is_date: bool,
}

pub(crate) struct Pruner<'a> {
    keys: &'a UniqueKeys,
    ratings: FxHashMap<u64, Rating>,
}

impl<'a> Pruner<'a> {
    pub(crate) fn new(keys: &'a UniqueKeys) -> Self {
        Self {
            keys,
            ratings: FxHashMap::default(),
        }
    }

    /// The links of one select that join, each pair of keys once.
    pub(crate) fn prune(&mut self, candidates: Vec<CandidateLink>) -> Vec<CandidateLink> {
        let mut parents = Parents::default();
        let mut ranked: Vec<_> = candidates
            .into_iter()
            .map(|candidate| self.rate(candidate, &mut parents))
            .collect();
        ranked.sort_by_key(Rated::rank);
        let mut kept = KeptLinks::default();
        for rated in ranked {
            if rated.has_parent
                || !(kept.has_better_than(&rated) || parents.fix_both(&rated.candidate.link))
            {
                kept.add(rated);
            }
        }
        let mut seen = FxHashSet::default();
        let links = kept.links.into_iter().map(|rated| rated.candidate);
        links
            .filter(|CandidateLink { link, .. }| {
                seen.insert((link.from.id(), link.to.id(), link.location.line))
            })
            .collect()
    }

    fn rate(&mut self, candidate: CandidateLink, parents: &mut Parents) -> Rated {
        let JoinLink { from, to, .. } = &candidate.link;
        let [own, other] = [from, to].map(|key| self.rating(key));
        for (child, parent, rating) in [(from, to, other), (to, from, own)] {
            if rating.is_unique && !candidate.in_arm() {
                parents.add(child, parent);
            }
        }
        let (has_parent, is_keylike) = (
            own.is_unique || other.is_unique,
            own.is_keylike || other.is_keylike,
        );
        Rated {
            candidate,
            has_parent,
            is_keylike,
            on_date: own.is_date && other.is_date,
        }
    }

    fn rating(&mut self, key: &TracedKey) -> Rating {
        *self.ratings.entry(key.id()).or_insert_with(|| {
            let base_columns = key.base_columns();
            Rating {
                is_unique: self.keys.uniqueness(key.table, &base_columns)
                    > Uniqueness::Named(Claim::None),
                is_keylike: base_columns
                    .iter()
                    .any(|base_column| looks_like_key(base_column)),
                is_date: base_columns
                    .iter()
                    .all(|base_column| looks_like_date(base_column)),
            }
        })
    }
}

impl Rated {
    /// The best first: outside of any `or`, named as a key, no date, and of many parts.
    fn rank(&self) -> impl Ord + use<> {
        (
            self.candidate.in_arm(),
            !self.is_keylike,
            self.on_date,
            Reverse(self.candidate.link.from.parts.len()),
        )
    }

    fn readings(&self) -> [u64; 2] {
        [
            self.candidate.link.from.reading(),
            self.candidate.link.to.reading(),
        ]
    }

    /// They come from the same equalities, through different branches of a union.
    fn is_like(&self, other: &Self) -> bool {
        self.has_parent == other.has_parent
            && self.candidate.comparisons == other.candidate.comparisons
    }

    /// Whether `other` is the part of the same join's key that comes from a third table. In
    /// `join prices p on p.sku = l.sku and p.day = o.day`, the link to `l` replaces that to `o`.
    fn replaces(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.candidate, &other.candidate);
        let is_further_key = self.has_parent && other.is_keylike && !theirs.in_arm();
        !own.in_arm()
            && !is_further_key
            && !own.shares_comparison(theirs)
            && own.is_same_join(theirs)
    }
}

/// The links of a select that are known to join.
#[derive(Default)]
struct KeptLinks {
    links: Vec<Rated>,
    /// Positions in `links`. Of the many like links that a union gives, only the first is listed.
    by_reading: FxHashMap<u64, Vec<usize>>,
}

impl KeptLinks {
    fn has_better_than(&self, rated: &Rated) -> bool {
        let mut rivals = rated
            .readings()
            .into_iter()
            .filter_map(|reading| self.by_reading.get(&reading))
            .flatten();
        rivals.any(|&rival| self.links[rival].replaces(rated))
    }

    fn add(&mut self, rated: Rated) {
        let position = self.links.len();
        self.links.push(rated);
        let rated = &self.links[position];
        for reading in rated.readings() {
            let listed = self.by_reading.entry(reading).or_default();
            if !listed.iter().any(|&other| self.links[other].is_like(rated)) {
                listed.push(position);
            }
        }
    }
}

/// For each reading and each input that is joined as a parent, the inputs that refer to it.
#[derive(Default)]
struct Parents {
    of_reading: FxHashMap<u64, FxHashSet<InputId>>,
    of_input: FxHashMap<InputId, FxHashSet<InputId>>,
}

impl Parents {
    fn add(&mut self, child: &TracedKey, parent: &TracedKey) {
        if let (Some(child), Some(input)) = (child.input(), parent.input()) {
            self.of_reading
                .entry(parent.reading())
                .or_default()
                .insert(child);
            self.of_input.entry(input).or_default().insert(child);
        }
    }

    /// Whether a row of some input fixes the rows on both sides, as an order line fixes both its
    /// customer and its supplier.
    fn fix_both(&self, link: &JoinLink) -> bool {
        !self.of_input.is_empty()
            && !self
                .fixed_by(&link.from)
                .is_disjoint(&self.fixed_by(&link.to))
    }

    /// The input of `key`, its children, their children and so on.
    fn fixed_by(&self, key: &TracedKey) -> FxHashSet<InputId> {
        let mut found: FxHashSet<_> = key.input().into_iter().collect();
        let mut pending: Vec<_> = self
            .of_reading
            .get(&key.reading())
            .into_iter()
            .flatten()
            .collect();
        while let Some(child) = pending.pop() {
            if found.insert(*child) {
                pending.extend(self.of_input.get(child).into_iter().flatten());
            }
        }
        found
    }
}
