//! What a column holds, in terms of source columns: a graph that all models share.

use std::sync::Arc;

use super::grammar::{Name, fingerprint};
use super::outline::{BlockId, Operation, Role, Rows};
use crate::project::TableId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(usize);

#[derive(Debug)]
pub enum Value {
    Unknown,
    Column(TableId, Name),
    /// A whole row as one value.
    Row(Rows),
    Call(Arc<Operation>, Vec<ValueId>),
    /// A union's column.
    Either(Vec<ValueId>),
    Via(Route, ValueId),
}

/// One input of one select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InputId {
    pub select: BlockId,
    pub index: usize,
}

/// What happened to a value on its way from a source table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    /// Equal for two values exactly when they come from the same reading of a table.
    pub instance: u64,
    /// What its last step added to `instance`. In a union, that stands for the branch.
    pub branch: u64,
    /// The last input it passed.
    pub input: Option<InputId>,
    pub joined: bool,
    /// Rows were merged, so it can be unique here and repeat in the source.
    pub merged: bool,
    /// Its own table was grouped by it, so it repeats there.
    pub grouped: bool,
    /// Only the first of some rows was kept.
    pub deduplicated: bool,
    /// It is an aggregate over a whole relation.
    pub total: bool,
}

impl Route {
    /// The way through one input of a select, or one branch of a union.
    pub fn through(block: BlockId, index: usize) -> Self {
        let instance = fingerprint((block, index));
        Self { instance, branch: instance, ..Self::default() }
    }

    /// This route, taken after `earlier`.
    pub fn after(self, earlier: Self) -> Self {
        Self {
            instance: self.instance.wrapping_add(earlier.instance),
            branch: self.branch,
            input: self.input.or(earlier.input),
            joined: self.joined || earlier.joined,
            merged: self.merged || earlier.merged,
            grouped: earlier.grouped || (self.grouped && !earlier.joined),
            deduplicated: self.deduplicated || earlier.deduplicated,
            total: self.total || earlier.total,
        }
    }
}

/// Values refer to earlier ones by index, so a chain of any length is dropped without recursion.
pub struct Values(Vec<Entry>);

struct Entry {
    value: Value,
    size: usize,
    has_union: bool,
    input: Option<InputId>,
}

impl Values {
    pub const UNKNOWN: ValueId = ValueId(0);

    pub fn new() -> Self {
        Self(vec![Entry { value: Value::Unknown, size: 1, has_union: false, input: None }])
    }

    /// How many steps a walk over the value takes.
    pub fn size(&self, id: ValueId) -> usize {
        self.0[id.0].size
    }

    pub fn has_union(&self, id: ValueId) -> bool {
        self.0[id.0].has_union
    }

    pub fn add(&mut self, value: Value) -> ValueId {
        let size = value.parts().iter().fold(1, |size: usize, part| size.saturating_add(self.size(*part)));
        let has_union = matches!(value, Value::Either(_)) || value.parts().iter().any(|part| self.has_union(*part));
        let input = match &value {
            Value::Via(route, _) => route.input,
            Value::Call(_, arguments) => arguments.iter().find_map(|argument| self.input(*argument)),
            _ => None,
        };
        self.0.push(Entry { value, size, has_union, input });
        ValueId(self.0.len() - 1)
    }

    pub fn via(&mut self, route: Route, id: ValueId) -> ValueId {
        let (earlier, inner) = self.split(id);
        self.add(Value::Via(route.after(earlier), inner))
    }

    /// The same value over other parts.
    pub fn with_parts(&mut self, id: ValueId, parts: Vec<ValueId>) -> ValueId {
        match &self[id] {
            value if value.parts() == parts => id,
            Value::Call(operation, _) => self.add(Value::Call(operation.clone(), parts)),
            Value::Via(route, _) => self.via(*route, parts[0]),
            _ => self.add(Value::Either(parts)),
        }
    }

    /// A value that depends on `parts` in a way that cannot be followed.
    pub fn derived(&mut self, parts: Vec<ValueId>) -> ValueId {
        self.add(Value::Call(Operation::opaque(Role::Other).into(), parts))
    }

    /// A value's route, and the value beneath it.
    pub fn split(&self, id: ValueId) -> (Route, ValueId) {
        match self[id] {
            Value::Via(route, inner) => (route, inner),
            _ => (Route::default(), id),
        }
    }

    /// The table whose column this is, unchanged. For a union, that of its first branch.
    pub fn table(&self, id: ValueId) -> Option<TableId> {
        let first = |id: &ValueId| match &self[*id] {
            Value::Via(..) | Value::Either(_) => self[*id].parts().first().copied(),
            _ => None,
        };
        match self[std::iter::successors(Some(id), first).take(64).last()?] {
            Value::Column(table, _) => Some(table),
            _ => None,
        }
    }

    /// The input that the value's first column was taken from.
    pub fn input(&self, id: ValueId) -> Option<InputId> {
        self.0[id.0].input
    }
}

impl Value {
    pub fn parts(&self) -> &[ValueId] {
        match self {
            Self::Unknown | Self::Column(..) | Self::Row(_) => &[],
            Self::Call(_, parts) | Self::Either(parts) => parts,
            Self::Via(_, inner) => std::slice::from_ref(inner),
        }
    }
}

impl std::ops::Index<ValueId> for Values {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.0[id.0].value
    }
}
