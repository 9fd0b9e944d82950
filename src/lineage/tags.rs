//! The branches of a union often carry a constant that names them, such as `'eu' as region`.
//! A condition on that column rules branches out, and with them joins that could never match.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grammar::has_placeholder;
use super::origins::MAX_SIZE;
use super::values::{Value, ValueId, Values};

/// The text that a column has in each branch, by the instance at which the branch starts.
#[derive(Default)]
pub struct Tags {
    whole: Option<u64>,
    branches: FxHashMap<u64, u64>,
    /// It tells only which branches take their text from a relation's name.
    of_relations: bool,
}

impl Tags {
    pub fn of(values: &Values, column: ValueId) -> Self {
        Self::default().filled(values, column)
    }

    /// The branches in which the column is `_dbt_source_relation`, or is computed from it. All get one tag.
    pub fn of_relations(values: &Values, column: ValueId) -> Self {
        Self { of_relations: true, ..Self::default() }.filled(values, column)
    }

    fn filled(mut self, values: &Values, column: ValueId) -> Self {
        if values.size(column) <= MAX_SIZE {
            self.whole = self.read(values, column, 0);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_none() && self.branches.is_empty()
    }

    /// Gives the text that the value has in all of its branches, if there is one.
    fn read(&mut self, values: &Values, id: ValueId, instance: u64) -> Option<u64> {
        match &values[id] {
            Value::Via(route, inner) => self.read(values, *inner, instance.wrapping_add(route.instance)),
            Value::Call(operation, arguments) => match arguments[..] {
                [] if self.of_relations => has_placeholder(&operation.template).then_some(0),
                [first, ref rest @ ..] if self.of_relations && rest.iter().all(|other| is_literal(values, *other)) => {
                    self.read(values, first, instance)
                }
                [only] if operation.is_plain_cast() => self.read(values, only, instance),
                _ => operation.tag(),
            },
            Value::Either(branches) => {
                let mut tags = Vec::new();
                for &branch in branches {
                    let tag = self.read(values, branch, instance);
                    self.branches.extend(tag.map(|tag| (start(values, branch, instance), tag)));
                    tags.push(tag);
                }
                tags.first().copied().flatten().filter(|first| tags.iter().all(|tag| *tag == Some(*first)))
            }
            _ => None,
        }
    }

    /// The text that goes with each reading of a table in `key`, a column of the same select.
    pub fn readings(&self, values: &Values, key: ValueId) -> FxHashMap<u64, u64> {
        let mut readings = FxHashMap::default();
        let mut pending = Vec::from_iter((values.size(key) <= MAX_SIZE).then_some((key, 0_u64, self.whole)));
        while let Some((id, instance, tag)) = pending.pop() {
            match &values[id] {
                Value::Column(..) => readings.extend(tag.map(|tag| (instance, tag))),
                Value::Via(route, inner) => pending.push((*inner, instance.wrapping_add(route.instance), tag)),
                Value::Either(branches) => {
                    let own = |branch| self.branches.get(&start(values, branch, instance)).copied();
                    pending.extend(branches.iter().map(|&branch| (branch, instance, tag.or_else(|| own(branch)))));
                }
                value => pending.extend(value.parts().iter().map(|part| (*part, instance, tag))),
            }
        }
        readings
    }

    /// The instances at which the branches with none of these texts start.
    pub fn other_than<'a>(&'a self, allowed: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
        self.branches.iter().filter(|(_, tag)| !allowed.contains(tag)).map(|(instance, _)| *instance)
    }
}

/// The value without the branches that start at the instances in `excluded`.
pub fn without(values: &mut Values, id: ValueId, excluded: &FxHashSet<u64>) -> ValueId {
    fn prune(values: &mut Values, id: ValueId, instance: u64, excluded: &FxHashSet<u64>) -> ValueId {
        if !values.has_union(id) {
            return id;
        }
        let (mut parts, mut inner) = (values[id].parts().to_vec(), instance);
        match values[id] {
            Value::Via(route, _) => inner = instance.wrapping_add(route.instance),
            Value::Either(_) => parts.retain(|branch| !excluded.contains(&start(values, *branch, instance))),
            _ => {}
        }
        parts.iter_mut().for_each(|part| *part = prune(values, *part, inner, excluded));
        values.with_parts(id, parts)
    }
    if excluded.is_empty() || values.size(id) > MAX_SIZE { id } else { prune(values, id, 0, excluded) }
}

fn is_literal(values: &Values, id: ValueId) -> bool {
    matches!(&values[id], Value::Call(_, arguments) if arguments.is_empty())
}

/// The same for every column of one branch, in one reading of its union.
fn start(values: &Values, branch: ValueId, union: u64) -> u64 {
    union.wrapping_add(values.split(branch).0.branch)
}
