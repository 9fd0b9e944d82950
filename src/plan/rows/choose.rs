//! Chooses what to draw: the entity that most of the large tables carry, or reach through a parent.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{DrawKind, KeyId, Nature, Planner, Step, Values, Wish};
use crate::heuristics::Subject;
use crate::project::TableId;

pub(super) type Tables = IndexSet<TableId, FxBuildHasher>;

/// How many joins up from a table its entity may be.
const MAX_DEPTH: usize = 4;
/// A transfer is in the history of its sender and of its receiver. Each further key would add
/// another share to the sample.
const MAX_KEYS_A_TABLE: usize = 2;

/// How much a candidate's tables count, in percent. A draw of rows breaks histories, so it only
/// beats a key such as the store, of which a twentieth is too few to stand for all.
mod merit {
    pub(super) const PERSON: u64 = 100;
    pub(super) const THING: u64 = 90;
    pub(super) const UNNAMED_KEY: u64 = 60;
    pub(super) const ROWS: u64 = 50;
    pub(super) const REFERENCE: u64 = 20;
    /// For each model that partitions, groups or counts by the key, up to `MAX_USES`.
    pub(super) const USE: u64 = 1;
    pub(super) const MAX_USES: usize = 5;
}

/// Which parents decide the rows of their children.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// The user has asked for a root's children to follow it.
    EveryParent,
    CompleteParents,
}

/// A way to draw, before the descendants of its tables are placed.
pub(super) struct Candidate {
    pub kind: DrawKind,
    /// The table that draws for the others, and its key if they follow it by one.
    pub anchor: Option<(TableId, Option<KeyId>)>,
    /// The other tables that have the key.
    pub carriers: IndexMap<TableId, Vec<KeyId>, FxBuildHasher>,
}

impl Candidate {
    fn rows(table: TableId) -> Self {
        Self {
            kind: DrawKind::Rows,
            anchor: Some((table, None)),
            carriers: IndexMap::default(),
        }
    }

    pub(super) fn tops(&self) -> impl Iterator<Item = TableId> {
        let anchor = self.anchor.map(|(table, _)| table);
        anchor.into_iter().chain(self.carriers.keys().copied())
    }
}

impl Planner<'_> {
    /// The roots and the entities that `thimble.yml` names.
    pub(super) fn draw_as_wished(&mut self) {
        let graph = self.graph;
        let is_entity = |table| graph.by.iter().any(|&key| graph.table_of(key) == table);
        let roots: Vec<_> = graph
            .tables
            .keys()
            .filter(|&table| graph.tables[table].wish == Wish::Root && !is_entity(table))
            .collect();
        self.place_roots(&roots, true);
        for &key in &graph.by {
            if let Some(candidate) = self.by_family(key, true) {
                self.place(&candidate, true);
            }
        }
        // The parents of a root that the user sets follow it, even those that hold events.
        if !roots.is_empty() {
            self.leave_untraceable_lookups_whole();
            self.spread();
        }
    }

    /// Makes the best of the draws that reach `table`, unless it is placed already.
    pub(super) fn draw_for(&mut self, table: TableId) {
        if !self.fate(table).is_open() {
            return;
        }
        let trust = if self.graph.by_rows {
            Trust::EveryParent
        } else {
            Trust::CompleteParents
        };
        let mut best = (0, Candidate::rows(table));
        for (merit, candidate) in self.candidates(table, trust) {
            let reached = self.descendants(candidate.tops(), trust);
            if !reached.contains(&table) {
                continue;
            }
            let score = u128::from(merit) * self.worth(&candidate, &reached, trust);
            if score > best.0 {
                best = (score, candidate);
            }
        }
        match best.1.anchor {
            Some((root, _)) if self.graph.by_rows => self.place_roots(&[root], false),
            _ => self.place(&best.1, false),
        }
    }

    /// The weight of the tables that a draw reaches. Those that it only reaches through another
    /// dimension count a third: grades are the student's before they are the teacher's.
    fn worth(&self, candidate: &Candidate, reached: &Tables, trust: Trust) -> u128 {
        let anchor = candidate.anchor.map(|(table, _)| table);
        let mut near: FxHashSet<_> = candidate.tops().collect();
        let mut worth = 0;
        for &table in reached {
            let (is_near, weight) = (near.contains(&table), self.graph.tables[table].weight);
            worth += u128::from(weight) * if is_near { 3 } else { 1 };
            let is_dimension = self.graph.tables[table].nature == Nature::Dimension;
            if is_near && (!is_dimension || Some(table) == anchor) {
                let children = self.steps[table]
                    .iter()
                    .filter(|&&step| self.pulls(step, trust));
                near.extend(children.map(|step| step.far_table));
            }
        }
        worth
    }

    fn candidates(&self, table: TableId, trust: Trust) -> Vec<(u64, Candidate)> {
        let mut candidates = Vec::new();
        let mut seen = FxHashSet::default();
        for ancestor in self.ancestors(table, trust) {
            if ancestor == table || self.is_event(ancestor) && self.may_draw(ancestor) {
                candidates.push((merit::ROWS, Candidate::rows(ancestor)));
            }
            if self.graph.by_rows {
                continue;
            }
            for &key in self.families.keys_of(ancestor) {
                if seen.insert(self.families.id(key))
                    && let Some(candidate) = self.by_family(key, false)
                    && let Some(merit) = self.merit(key, &candidate)
                {
                    candidates.push((merit, candidate));
                }
            }
        }
        candidates
    }

    /// `table`, and the open tables that it would follow if they were drawn.
    fn ancestors(&self, table: TableId, trust: Trust) -> Tables {
        let mut found = Tables::from_iter([table]);
        let mut done = 0;
        for _ in 0..MAX_DEPTH {
            let generation = done..found.len();
            done = found.len();
            for index in generation {
                let steps = self.steps[found[index]].iter();
                let parents = steps.filter(|step| {
                    self.pulls(step.reversed(self.graph), trust)
                        && self.fate(step.far_table).is_open()
                });
                found.extend(parents.map(|step| step.far_table));
            }
        }
        found
    }

    /// `tops`, and the open tables that are their children, grandchildren and so on.
    pub(super) fn descendants(&self, tops: impl Iterator<Item = TableId>, trust: Trust) -> Tables {
        let mut found: Tables = tops.collect();
        let mut next = 0;
        while let Some(&parent) = found.get_index(next) {
            next += 1;
            let children = self.steps[parent]
                .iter()
                .filter(|&&step| self.pulls(step, trust) && self.fate(step.far_table).is_open());
            found.extend(children.map(|step| step.far_table));
        }
        found
    }

    /// Whether the rows at the far end come along when those at the near end are drawn.
    pub(super) fn pulls(&self, step: Step, trust: Trust) -> bool {
        let link = &self.graph.links[step.link];
        // `orders left join refunds` looks refunds up like a parent, and most orders have none.
        let parent_has_every_key = link.is_complete
            || match self.graph.tables[step.far_table].nature {
                Nature::Detail => true,
                Nature::Event => trust == Trust::EveryParent,
                Nature::Dimension | Nature::Unknown => {
                    trust == Trust::EveryParent || link.walked_down
                }
            };
        step.is_to_child() && !step.has_few_values && parent_has_every_key
    }

    /// A table that so far only keeps what others refer to may draw rows of its own as well.
    fn may_draw(&self, table: TableId) -> bool {
        let fate = self.fate(table);
        let known = &self.graph.tables[table];
        let is_free =
            known.wish == Wish::Root || (known.wish == Wish::None && !known.is_hand_written);
        is_free && fate.whole.is_none() && fate.own.is_empty()
    }

    /// The draw by the family of `key`, if any table is left to make it.
    fn by_family(&self, key: KeyId, is_wished: bool) -> Option<Candidate> {
        let (graph, family) = (self.graph, self.families.of(key));
        let anchor = family
            .anchor
            .filter(|&anchor| self.may_draw(graph.table_of(anchor)));
        let anchor_table = anchor.map(|anchor| graph.table_of(anchor));

        let mut keys = family.keys.clone();
        keys.retain(|&key| {
            let table = graph.table_of(key);
            // Only a table that draws for itself needs to be free to.
            let may_carry = anchor.is_some() || self.may_draw(table);
            Some(table) != anchor_table && self.fate(table).is_open() && may_carry
        });
        keys.sort_by_cached_key(|&key| {
            let table = graph.table_of(key);
            let joins = self.steps[table].iter().filter(|step| step.near == key);
            let importance = joins.count() + graph.keys[key].uses;
            std::cmp::Reverse((graph.tables[table].weight, importance))
        });
        let mut carriers: IndexMap<_, Vec<_>, _> = IndexMap::default();
        for &key in &keys {
            let own = carriers.entry(graph.table_of(key)).or_default();
            if own.len() < MAX_KEYS_A_TABLE {
                own.push(key);
            }
        }
        let kind = match anchor {
            Some(anchor) if self.is_event(graph.table_of(anchor)) && !is_wished => DrawKind::Rows,
            Some(anchor) => DrawKind::Anchored(anchor),
            None => DrawKind::Shared(*keys.first()?),
        };
        Some(Candidate {
            kind,
            anchor: anchor_table.map(|table| (table, anchor)),
            carriers,
        })
    }

    /// `None` for a family that nothing shows to be an entity.
    fn merit(&self, key: KeyId, candidate: &Candidate) -> Option<u64> {
        let (graph, family) = (self.graph, self.families.of(key));
        if family.values(graph) == Values::Few {
            return None;
        }
        let keys = || family.keys.iter().map(|&key| &graph.keys[key]);
        let uses: usize = keys().map(|key| key.uses).sum();
        let subject = match family.anchor {
            Some(anchor) => graph.tables[graph.table_of(anchor)].subject,
            None => keys().map(|key| key.subject).min()?,
        };
        let is_id = family.anchor.is_some() || keys().any(|key| key.is_id);
        if let DrawKind::Shared(first) = candidate.kind {
            // Drawing a lone table by its own unique key is drawing rows.
            let is_row = candidate.carriers.len() == 1 && graph.keys[first].is_unique;
            if is_row || !(family.is_joined_alone || uses > 0 || subject == Subject::Person) {
                return None;
            }
        }
        let base = match subject {
            _ if candidate.kind == DrawKind::Rows => return Some(merit::ROWS + 1),
            Subject::Person => merit::PERSON,
            Subject::Reference => merit::REFERENCE,
            Subject::Other if is_id => merit::THING,
            Subject::Other => merit::UNNAMED_KEY,
        };
        Some(base + merit::USE * uses.min(merit::MAX_USES) as u64)
    }
}
