//! In `select 'eu' as region, .. union all select 'us', ..`, each branch has a tag.
//!
//! `where region = 'eu'` rules out the second branch, and with it joins that could never match.

use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::MAX_SIZE;
use super::values::{TracedValue, ValueId, Values};
use crate::lineage::sql::marker::Marker;

/// The hash of the text that a column has in each branch of a union.
#[derive(Default)]
pub(crate) struct Tags {
    /// The tag that all branches share.
    whole: Option<u64>,
    /// By the [`start`] of each branch.
    branches: FxHashMap<u64, u64>,
    kind: TagKind,
}

/// What gives a branch a tag. Except with `Text`, all such branches get the same one.
#[derive(Clone, Copy, Default)]
pub(crate) enum TagKind {
    /// `'eu' as region`
    #[default]
    Text,
    /// `_dbt_source_relation`, or what is computed from it.
    Relation,
    /// `2024 as year`, or any other value that is the same for all rows of the branch.
    Constant,
    /// `cast(null as int) as member_id`
    Null,
}

impl Tags {
    pub(crate) fn of(values: &Values, column: ValueId, kind: TagKind) -> Self {
        let mut tags = Self {
            kind,
            ..Self::default()
        };
        if values.size(column) <= MAX_SIZE {
            tags.whole = tags.read(values, column, 0);
        }
        tags
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.whole.is_none() && self.branches.is_empty()
    }

    /// Gives the text that the value has in all of its branches, if there is one.
    fn read(&mut self, values: &Values, id: ValueId, reading: u64) -> Option<u64> {
        match &values[id] {
            TracedValue::Via(route, inner) => {
                self.read(values, *inner, reading.wrapping_add(route.reading))
            }
            TracedValue::Call(operation, arguments) => match (self.kind, &arguments[..]) {
                (TagKind::Relation, []) => Marker::is_in(&operation.template).then_some(0),
                (TagKind::Null, []) => (operation.template == "null").then_some(0),
                (TagKind::Constant, _) if !operation.is_steady(arguments.len()) => None,
                (TagKind::Constant, []) => Some(0),
                (TagKind::Relation | TagKind::Constant, [first, rest @ ..])
                    if rest.iter().all(|other| is_literal(values, *other)) =>
                {
                    self.read(values, *first, reading)
                }
                (_, [only]) if operation.is_plain_cast() => self.read(values, *only, reading),
                _ => operation.tag(),
            },
            TracedValue::Either(branches) => {
                let mut tags = Vec::new();
                for &branch in branches {
                    let tag = self.read(values, branch, reading);
                    self.branches
                        .extend(tag.map(|tag| (start(values, branch, reading), tag)));
                    tags.push(tag);
                }
                tags.first()
                    .copied()
                    .flatten()
                    .filter(|first| tags.iter().all(|tag| *tag == Some(*first)))
            }
            _ => None,
        }
    }

    /// The text that goes with each reading of a table in `key`, a column of the same select.
    pub(crate) fn readings(&self, values: &Values, key: ValueId) -> FxHashMap<u64, u64> {
        let mut readings = FxHashMap::default();
        if values.size(key) > MAX_SIZE {
            return readings;
        }
        let mut pending = vec![(key, 0_u64, self.whole)];
        while let Some((id, reading, tag)) = pending.pop() {
            match &values[id] {
                TracedValue::Column(..) => readings.extend(tag.map(|tag| (reading, tag))),
                TracedValue::Via(route, inner) => {
                    pending.push((*inner, reading.wrapping_add(route.reading), tag))
                }
                TracedValue::Either(branches) => {
                    let own = |branch| self.branches.get(&start(values, branch, reading)).copied();
                    pending.extend(
                        branches
                            .iter()
                            .map(|&branch| (branch, reading, tag.or_else(|| own(branch)))),
                    );
                }
                value => pending.extend(value.parts().iter().map(|part| (*part, reading, tag))),
            }
        }
        readings
    }

    /// The [`start`] of each branch that has none of these texts.
    pub(crate) fn other_than<'a>(&'a self, allowed: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
        self.branches
            .iter()
            .filter(|(_, tag)| !allowed.contains(tag))
            .map(|(reading, _)| *reading)
    }
}

/// The value without the branches whose [`start`] is in `excluded`.
pub(crate) fn without(values: &mut Values, id: ValueId, excluded: &FxHashSet<u64>) -> ValueId {
    fn prune(values: &mut Values, id: ValueId, reading: u64, excluded: &FxHashSet<u64>) -> ValueId {
        if !values.has_union(id) {
            return id;
        }
        let (mut parts, mut inner) = (values[id].parts().to_vec(), reading);
        match values[id] {
            TracedValue::Via(route, _) => inner = reading.wrapping_add(route.reading),
            TracedValue::Either(_) => {
                parts.retain(|branch| !excluded.contains(&start(values, *branch, reading)))
            }
            _ => {}
        }
        parts
            .iter_mut()
            .for_each(|part| *part = prune(values, *part, inner, excluded));
        values.with_parts(id, parts)
    }
    if excluded.is_empty() || values.size(id) > MAX_SIZE {
        id
    } else {
        prune(values, id, 0, excluded)
    }
}

fn is_literal(values: &Values, id: ValueId) -> bool {
    matches!(&values[id], TracedValue::Call(_, arguments) if arguments.is_empty())
}

/// Stands for one branch in one use of its union, and is the same for all of the branch's columns.
fn start(values: &Values, branch: ValueId, union: u64) -> u64 {
    union.wrapping_add(values.split(branch).0.branch)
}
