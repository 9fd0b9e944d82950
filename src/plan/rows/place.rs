//! Gives the tables of a chosen draw their own reasons.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::choose::{Candidate, Tables, Trust};
use super::{Draw, DrawKind, KeyId, Match, Pick, Planner, Reason, Stage, Step, Values};
use crate::heuristics::Subject;
use crate::project::TableId;

impl Planner<'_> {
    /// Roots draw rows, and each descendant keeps the children of all its parents among them.
    pub(super) fn place_roots(&mut self, roots: &[TableId], is_wished: bool) {
        let members = self.descendants(roots.iter().copied(), Trust::EveryParent);
        for &root in roots {
            self.outcome.draws.push(Draw {
                kind: DrawKind::Rows,
                tops: vec![root],
                members: Vec::new(),
                is_wished,
            });
            self.admit(root, self.outcome.draws.len() - 1, vec![Pick::Rows.into()]);
        }
        for table in self.parents_first(&members, roots.len(), Trust::EveryParent) {
            let parents = self.placed_parents(table, &members, Trust::EveryParent);
            let draw = self.fate(parents[0].far_table).draw;
            let reasons = parents.into_iter().map(|step| follows(step).into());
            self.admit(table, draw.unwrap_or_default(), reasons.collect());
        }
    }

    pub(super) fn place(&mut self, candidate: &Candidate, is_wished: bool) {
        let members = self.descendants(candidate.tops(), Trust::CompleteParents);
        let draw = self.outcome.draws.len();
        self.outcome.draws.push(Draw {
            kind: candidate.kind,
            tops: candidate.tops().collect(),
            members: Vec::new(),
            is_wished,
        });
        if let Some((table, _)) = candidate.anchor {
            let pick = match candidate.kind {
                DrawKind::Anchored(key) => Pick::Values(key),
                DrawKind::Rows | DrawKind::Shared(_) => Pick::Rows,
            };
            self.admit(table, draw, vec![pick.into()]);
        }
        for table in self.parents_first(
            &members,
            usize::from(candidate.anchor.is_some()),
            Trust::CompleteParents,
        ) {
            let reasons = self.reasons(table, candidate, &members);
            self.admit(table, draw, reasons);
        }
    }

    fn admit(&mut self, table: TableId, draw: usize, own: Vec<Reason>) {
        if !self.fate(table).is_sampled() {
            self.outcome.order.push(table);
        }
        self.outcome.draws[draw].members.push(table);
        self.outcome.fates[table].draw = Some(draw);
        self.outcome.fates[table].own = own;
    }

    /// A row goes by the first of its keys that is not null, so the table keeps one share in all.
    fn reasons(&self, table: TableId, candidate: &Candidate, members: &Tables) -> Vec<Reason> {
        let carried = candidate
            .carriers
            .get(&table)
            .map_or(&[][..], Vec::as_slice);
        let anchor = candidate.anchor.and_then(|(_, key)| key);
        let mut parents = self.placed_parents(table, members, Trust::CompleteParents);
        if !carried.is_empty() {
            // Its key says whose row it is. Only a parent's range has more to say.
            parents.retain(|step| {
                let is_anchor =
                    anchor.is_some_and(|key| self.graph.table_of(key) == step.far_table);
                self.graph.links[step.link].is_complete
                    && !is_anchor
                    && self.graph.tables[step.far_table].is_bounded
            });
        }
        // The firmest join first, and of two such the one to the larger parent, which is the nearer.
        parents.sort_by_key(|step| (step.kind, Reverse(self.graph.tables[step.far_table].weight)));

        let (mut reasons, mut tried) = (Vec::new(), Vec::new());
        for step in parents {
            if !self.is_any_null(&tried, step.near) {
                reasons.push(Reason {
                    where_null: tried.clone(),
                    pick: follows(step),
                });
                tried.push(step.near);
            }
        }
        let before_entity = tried.clone();
        for &key in carried {
            if self.is_any_null(&before_entity, key) {
                continue;
            }
            let pick = match anchor {
                Some(theirs) => Pick::Follows(Match {
                    own: key,
                    theirs,
                    stage: Stage::Draft,
                    has_parent: true,
                }),
                None => Pick::Values(key),
            };
            reasons.push(Reason {
                where_null: before_entity.clone(),
                pick,
            });
            tried.push(key);
        }
        let orphans = reasons.iter().filter_map(|reason| match reason.pick {
            Pick::Follows(leader) if reason.where_null.is_empty() => self.orphans(leader),
            _ => None,
        });
        reasons.extend(orphans.collect::<Vec<_>>());
        if let Some(key) = self.second_entity(table, &tried) {
            reasons.push(Reason {
                where_null: tried.clone(),
                pick: Pick::Values(key),
            });
            tried.push(key);
        }
        reasons.push(Reason {
            where_null: tried,
            pick: Pick::Rows,
        });
        reasons
    }

    /// Rows whose parent was deleted or never loaded are part of the data too.
    fn orphans(&self, leader: Match) -> Option<Reason> {
        let real = Match {
            stage: Stage::Real,
            ..leader
        };
        (!self.graph.reads_are_billed).then(|| Pick::Orphans(real).into())
    }

    /// Whether `key` is null wherever all of `nulls` are.
    fn is_any_null(&self, nulls: &[KeyId], key: KeyId) -> bool {
        nulls.iter().any(|&null| self.is_within(null, key))
    }

    /// Whether each column of `key` is one of `wider`.
    pub(super) fn is_within(&self, key: KeyId, wider: KeyId) -> bool {
        let keys = &self.graph.keys;
        let mut parts = keys[key].parts.iter();
        parts.all(|part| keys[wider].parts.contains(part))
    }

    /// The `anonymous_id` that keeps the history of a visitor who has no `user_id`.
    fn second_entity(&self, table: TableId, tried: &[KeyId]) -> Option<KeyId> {
        let keys = &self.graph.keys;
        let is_person = |key: KeyId| keys[key].subject == Subject::Person;
        if !tried.iter().any(|&key| is_person(key)) {
            return None;
        }
        let own = self.families.keys_of(table).iter().copied();
        own.filter(|&key| is_person(key) && !tried.contains(&key))
            .filter(|&key| keys[key].uses > 0 && keys[key].values != Values::Few)
            .max_by_key(|&key| (keys[key].uses, Reverse(key)))
    }

    fn placed_parents(&self, table: TableId, members: &Tables, trust: Trust) -> Vec<Step> {
        let steps = self.steps[table].iter().copied();
        let parents = steps.filter(|step| {
            self.pulls(step.reversed(self.graph), trust)
                && members.contains(&step.far_table)
                && !self.fate(step.far_table).own.is_empty()
        });
        parents.collect()
    }

    /// The members after the first `placed`, each after its parents as far as cycles allow.
    fn parents_first(&self, members: &Tables, placed: usize, trust: Trust) -> Vec<TableId> {
        let children = |parent: TableId| {
            let steps = self.steps[parent]
                .iter()
                .filter(|&&step| self.pulls(step, trust));
            steps
                .map(|step| step.far_table)
                .filter(|child| members.get_index_of(child) >= Some(placed))
        };
        let mut waits_for: FxHashMap<TableId, usize> = FxHashMap::default();
        for child in members.iter().flat_map(|&parent| children(parent)) {
            *waits_for.entry(child).or_default() += 1;
        }
        let all = members.iter().copied();
        let mut ready: VecDeque<_> = all
            .clone()
            .filter(|table| !waits_for.contains_key(table))
            .collect();
        // On a cycle, the member that was found first goes first: the parent that led to it is placed.
        let mut in_order_found = all;
        let mut order = Tables::default();
        while let Some(table) = ready.pop_front().or_else(|| in_order_found.next()) {
            if !order.insert(table) {
                continue;
            }
            for child in children(table) {
                let left = waits_for
                    .entry(child)
                    .and_modify(|left| *left -= 1)
                    .or_default();
                if *left == 0 {
                    ready.push_back(child);
                }
            }
        }
        order.into_iter().skip(placed).collect()
    }
}

/// The near table follows the rows that the far one keeps for its own reasons.
fn follows(step: Step) -> Pick {
    Pick::Follows(Match::of(step, Stage::Draft))
}

impl Match {
    /// The near table keeps what matches the far one.
    pub(super) fn of(step: Step, stage: Stage) -> Self {
        Self {
            own: step.near,
            theirs: step.far,
            stage,
            has_parent: step.kind.has_parent(),
        }
    }
}
