//! Tells a select's joins from its equalities that only narrow what is joined already.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::{Keys, TracedKey, Uniqueness};
use super::links::{Draft, Link};
use super::naming::{Claim, looks_like_date, looks_like_key, words};
use super::values::InputId;
use crate::project::Project;

/// A draft, and how well it would serve as the join of its two inputs.
struct Rated {
    draft: Draft,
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

pub struct Filter<'a> {
    keys: &'a Keys,
    ratings: FxHashMap<u64, Rating>,
}

impl<'a> Filter<'a> {
    pub fn new(keys: &'a Keys) -> Self {
        Self { keys, ratings: FxHashMap::default() }
    }

    /// The links of one select that join, each pair of keys once.
    pub fn joins(&mut self, drafts: Vec<Draft>) -> Vec<Link> {
        let mut parents = Parents::default();
        let mut rated: Vec<_> = drafts.into_iter().map(|draft| self.rate(draft, &mut parents)).collect();
        rated.sort_by_key(|rated| {
            (rated.draft.in_arm, !rated.is_keylike, rated.on_date, Reverse(rated.draft.link.from.parts.len()))
        });
        let mut kept: Vec<Rated> = Vec::new();
        let mut by_reading: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for candidate in rated {
            let link = &candidate.draft.link;
            let readings = [link.from.reading(), link.to.reading()];
            let mut rivals = readings.iter().filter_map(|reading| by_reading.get(reading)).flatten();
            if !candidate.has_parent
                && (rivals.any(|&rival| kept[rival].replaces(&candidate)) || parents.fix_both(link))
            {
                continue;
            }
            for reading in readings {
                let rivals = by_reading.entry(reading).or_default();
                let is_new =
                    !rivals.iter().any(|&rival| kept.get(rival).is_some_and(|rival| rival.is_like(&candidate)));
                rivals.extend(is_new.then_some(kept.len()));
            }
            kept.push(candidate);
        }
        let mut seen = FxHashSet::default();
        let links = kept.into_iter().map(|rated| rated.draft.link);
        links.filter(|link| seen.insert((link.from.id(), link.to.id(), link.location.line))).collect()
    }

    fn rate(&mut self, draft: Draft, parents: &mut Parents) -> Rated {
        let Link { from, to, .. } = &draft.link;
        let [own, other] = [from, to].map(|key| self.rating(key));
        for (child, parent, rating) in [(from, to, other), (to, from, own)] {
            if rating.is_unique && !draft.in_arm {
                parents.add(child, parent);
            }
        }
        let (has_parent, is_keylike) = (own.is_unique || other.is_unique, own.is_keylike || other.is_keylike);
        Rated { draft, has_parent, is_keylike, on_date: own.is_date && other.is_date }
    }

    fn rating(&mut self, key: &TracedKey) -> Rating {
        *self.ratings.entry(key.id()).or_insert_with(|| {
            let atoms = key.atoms();
            Rating {
                is_unique: self.keys.uniqueness(key.table, &atoms) > Uniqueness::Named(Claim::None),
                is_keylike: atoms.iter().any(|atom| looks_like_key(atom)),
                is_date: atoms.iter().all(|atom| looks_like_date(atom)),
            }
        })
    }
}

impl Rated {
    fn is_like(&self, other: &Self) -> bool {
        self.has_parent == other.has_parent && self.draft.comparisons == other.draft.comparisons
    }

    /// Whether `other` is the part of the same join's key that comes from a third table.
    fn replaces(&self, other: &Self) -> bool {
        let (own, draft) = (&self.draft, &other.draft);
        let is_further_key = self.has_parent && other.is_keylike && !draft.in_arm;
        !own.in_arm && !is_further_key && !own.shares_comparison(draft) && own.is_same_join(draft)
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
            self.of_reading.entry(parent.reading()).or_default().insert(child);
            self.of_input.entry(input).or_default().insert(child);
        }
    }

    /// Whether a row of some input fixes the rows on both sides, as an order line fixes both its
    /// customer and its supplier.
    fn fix_both(&self, link: &Link) -> bool {
        !self.of_input.is_empty() && !self.fixed_by(&link.from).is_disjoint(&self.fixed_by(&link.to))
    }

    fn fixed_by(&self, key: &TracedKey) -> FxHashSet<InputId> {
        let mut found: FxHashSet<_> = key.input().into_iter().collect();
        let mut pending: Vec<_> = self.of_reading.get(&key.reading()).into_iter().flatten().collect();
        while let Some(child) = pending.pop() {
            if found.insert(*child) {
                pending.extend(self.of_input.get(child).into_iter().flatten());
            }
        }
        found
    }
}

/// Unions of like tables from several sources are joined with a constant that names the source and
/// cannot be worked out here. So two tables do not meet if one has a partner whose source is named more alike.
pub fn within_sources(mut drafts: Vec<Draft>, project: &Project) -> Vec<Draft> {
    let mut known = FxHashMap::default();
    let mut likeness = |Link { from, to, .. }: &Link| {
        let [own, other] = [from, to].map(|key| &project.tables[key.table].source);
        let shared = || words(own).filter(|word| words(other).any(|known| known == *word)).count();
        *known.entry((from.table, to.table)).or_insert_with(shared)
    };
    let ends = |draft: &Draft| [&draft.link.from, &draft.link.to].map(|key| (draft.comparisons[0].0, key.reading()));
    let mut best: FxHashMap<_, usize> = FxHashMap::default();
    for draft in &drafts {
        for end in ends(draft) {
            let known = best.entry(end).or_default();
            *known = likeness(&draft.link).max(*known);
        }
    }
    drafts.retain(|draft| ends(draft).map(|end| best[&end]) == [likeness(&draft.link); 2]);
    drafts
}
