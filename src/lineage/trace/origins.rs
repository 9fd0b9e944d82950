//! `lower(id)`, over a union of `a` and `b`, has two origins: `lower(id)` in `a`, and `lower(id)` in `b`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{Route, TracedValue, ValueId, Values};
use crate::lineage::Expression;
use crate::lineage::sql::grammar::{ColumnName, Grammar, fingerprint};
use crate::lineage::sql::outline::{Effect, HOLE, Operation};
use crate::project::TableId;

/// The most steps that a walk over one value takes, and so its greatest depth.
pub(crate) const MAX_SIZE: usize = 10_000;
const MAX_SQL_LENGTH: usize = 1000;

/// One of the places that a value's contents come from.
#[derive(Clone, Debug)]
pub(crate) struct ValueOrigin {
    pub table: TableId,
    pub route: Route,
    pub part: Rc<KeyPart>,
}

/// An expression, with what is needed to compare it and to build on it.
#[derive(Clone, Debug)]
pub(crate) struct KeyPart {
    pub expression: Expression,
    /// The columns and fields that it is made of, without casts, hashes and other wrappers.
    pub base_columns: Vec<String>,
    /// A hash of the SQL.
    pub id: u64,
    /// A hash of the SQL without its casts and defaults: the same for `id` and `coalesce(cast(id as text), '')`.
    pub core: u64,
    pub is_date: bool,
    /// The text that it always starts with: `web-` for `'web-' || id`.
    pub prefix: String,
    outermost: Option<Arc<Operation>>,
    /// `expression` without the parentheses that an operator needs around it.
    open: Option<String>,
}

/// The columns and calls that have been written.
pub(crate) type Memo = RefCell<FxHashMap<ValueId, WrittenValue>>;

#[derive(Clone)]
pub(crate) enum WrittenValue {
    Constant(Rc<KeyPart>),
    Origins(Vec<ValueOrigin>),
}

#[derive(Clone, Copy)]
pub(crate) struct OriginWriter<'a> {
    pub values: &'a Values,
    pub grammar: Grammar<'a>,
    pub memo: &'a Memo,
}

impl OriginWriter<'_> {
    pub(crate) fn origins(self, id: ValueId) -> Vec<ValueOrigin> {
        if self.values.size(id) > MAX_SIZE {
            return Vec::new();
        }
        self.write(id).into_origins()
    }

    pub(crate) fn is_constant(self, id: ValueId) -> bool {
        self.values.size(id) <= MAX_SIZE && matches!(self.write(id), WrittenValue::Constant(_))
    }

    fn write(self, id: ValueId) -> WrittenValue {
        match &self.values[id] {
            TracedValue::Unknown | TracedValue::Row(_) => WrittenValue::Origins(Vec::new()),
            TracedValue::Column(table, name) => self.once(id, || {
                let part = KeyPart::column(name, self.grammar).into();
                WrittenValue::Origins(vec![ValueOrigin {
                    table: *table,
                    route: Route::default(),
                    part,
                }])
            }),
            TracedValue::Via(route, inner) => self.write(*inner).after(*route),
            TracedValue::Either(_) => WrittenValue::Origins(self.branches(id)),
            TracedValue::Call(operation, arguments) => {
                self.once(id, || self.call(operation, arguments))
            }
        }
    }

    /// Walks nested unions in one go, so that no origin is copied at each level.
    fn branches(self, union: ValueId) -> Vec<ValueOrigin> {
        let (mut pending, mut origins) = (vec![(Route::default(), union)], Vec::new());
        while let Some((route, id)) = pending.pop() {
            match &self.values[id] {
                TracedValue::Via(earlier, inner) => pending.push((route.after(*earlier), *inner)),
                TracedValue::Either(branches) => {
                    pending.extend(branches.iter().rev().map(|branch| (route, *branch)))
                }
                _ => origins.extend(self.write(id).after(route).into_origins()),
            }
        }
        origins
    }

    fn once(self, id: ValueId, write: impl FnOnce() -> WrittenValue) -> WrittenValue {
        if let Some(written) = self.memo.borrow().get(&id) {
            return written.clone();
        }
        let written = write();
        self.memo.borrow_mut().insert(id, written.clone());
        written
    }

    fn call(self, operation: &Arc<Operation>, arguments: &[ValueId]) -> WrittenValue {
        let passes = |index: usize| operation.effect.passes(index, arguments.len());
        // `max(id)` cannot be written over one row, but its result is the `id` of some row.
        if !operation.portable {
            let passed = arguments
                .iter()
                .enumerate()
                .filter(|(index, _)| passes(*index));
            let origins = passed
                .flat_map(|(_, argument)| self.write(*argument).into_origins())
                .collect();
            let mut carried = WrittenValue::Origins(origins).after(Route {
                merged: true,
                ..Route::default()
            });
            if let WrittenValue::Origins(origins) = &mut carried {
                origins
                    .iter_mut()
                    .for_each(|origin| origin.route.joined = true);
            }
            return carried;
        }
        let written: Vec<_> = arguments
            .iter()
            .map(|argument| self.write(*argument))
            .collect();
        let constants: Option<Vec<_>> = written.iter().map(WrittenValue::constant).collect();
        if let Some(constants) = constants {
            return KeyPart::call(operation, &constants)
                .map_or(WrittenValue::Origins(Vec::new()), |part| {
                    WrittenValue::Constant(part.into())
                });
        }
        // `coalesce(o.id, u.id)` spans two readings, so it gives `o.id` and `u.id` apart.
        // So does `coalesce(a.kind, b.kind)` where `a.kind` is a constant, which only an outer join makes null.
        let is_optional_constant = |(value, written): (&ValueId, &WrittenValue)| {
            written.constant().is_some() && self.values.split(*value).0.optional
        };
        let mut origins = if arguments.iter().zip(&written).any(is_optional_constant) {
            Vec::new()
        } else {
            same_rows(operation, &written)
        };
        let has_default = operation.effect == Effect::Choose
            && written
                .last()
                .and_then(WrittenValue::constant)
                .is_some_and(|last| last.expression.sql != "null");
        let can_fail = operation.can_fail();
        for ValueOrigin { route, .. } in &mut origins {
            route.defaulted =
                (has_default && route.optional) || (route.defaulted && operation.is_plain_cast());
            if can_fail && route.cast.is_none() {
                route.cast = route.input.map(|input| (input.select, route.reading));
            }
        }
        let whole: FxHashSet<_> = origins.iter().map(|origin| origin.route.reading).collect();
        let passed = written
            .into_iter()
            .enumerate()
            .filter(|(index, _)| passes(*index));
        let passed = passed.flat_map(|(_, argument)| argument.into_origins());
        origins.extend(passed.filter(|origin| !whole.contains(&origin.route.reading)));
        WrittenValue::Origins(origins)
    }
}

/// The operation over each reading that gives it all of its arguments. `o.a || o.b` has one, and `o.a || u.b` none.
fn same_rows(operation: &Arc<Operation>, arguments: &[WrittenValue]) -> Vec<ValueOrigin> {
    let Some(lead) = arguments
        .iter()
        .position(|argument| argument.constant().is_none())
    else {
        return Vec::new();
    };
    let index = |argument: &'_ WrittenValue| -> FxHashMap<u64, usize> {
        argument
            .origins()
            .iter()
            .enumerate()
            .rev()
            .map(|(at, origin)| (origin.route.reading, at))
            .collect()
    };
    let indexes: Vec<_> = arguments[lead + 1..].iter().map(index).collect();
    let complete = |origin: &ValueOrigin| {
        let mut route = origin.route;
        let mut parts: Vec<&KeyPart> = arguments[..lead]
            .iter()
            .filter_map(WrittenValue::constant)
            .collect();
        parts.push(&origin.part);
        for (argument, index) in arguments[lead + 1..].iter().zip(&indexes) {
            parts.push(match argument {
                WrittenValue::Constant(part) => part,
                WrittenValue::Origins(others) => {
                    let other = &others[*index.get(&route.reading)?];
                    route.merged |= other.route.merged;
                    &other.part
                }
            });
        }
        Some(ValueOrigin {
            table: origin.table,
            route,
            part: KeyPart::call(operation, &parts)?.into(),
        })
    };
    arguments[lead]
        .origins()
        .iter()
        .filter_map(complete)
        .collect()
}

impl WrittenValue {
    fn after(mut self, route: Route) -> Self {
        if let Self::Origins(origins) = &mut self {
            origins
                .iter_mut()
                .for_each(|origin| origin.route = route.after(origin.route));
        }
        self
    }

    fn constant(&self) -> Option<&KeyPart> {
        if let Self::Constant(part) = self {
            Some(part)
        } else {
            None
        }
    }

    fn origins(&self) -> &[ValueOrigin] {
        if let Self::Origins(origins) = self {
            origins
        } else {
            &[]
        }
    }

    fn into_origins(self) -> Vec<ValueOrigin> {
        if let Self::Origins(origins) = self {
            origins
        } else {
            Vec::new()
        }
    }
}

impl KeyPart {
    pub(crate) fn column(name: &ColumnName, grammar: Grammar) -> Self {
        let expression = Expression {
            sql: grammar.sql(name),
            columns: vec![name.plain.to_string()],
            bare: true,
        };
        Self {
            id: fingerprint(&expression.sql),
            core: fingerprint(&expression.sql),
            expression,
            base_columns: vec![name.plain.to_lowercase()],
            is_date: false,
            prefix: String::new(),
            outermost: None,
            open: None,
        }
    }

    /// What its outermost operation does.
    pub(crate) fn effect(&self) -> Effect {
        self.outermost
            .as_ref()
            .map_or(Effect::Other, |operation| operation.effect)
    }

    /// The same key, written as `sql`. That has a `{}` for each of `before`, and a last one for the key.
    pub(crate) fn wrapped(&self, sql: &str, before: &[&Self]) -> Option<Self> {
        let arguments = [before, &[self]].concat();
        let wrapped = Self::call(&Operation::written(sql, Effect::Other), &arguments)?;
        Some(Self {
            id: wrapped.id,
            expression: wrapped.expression,
            open: None,
            ..self.clone()
        })
    }

    /// `None` if the operation cannot be pasted into another query, or the result is too long.
    pub(crate) fn call(operation: &Arc<Operation>, arguments: &[&Self]) -> Option<Self> {
        let starts = |names: &[&str]| {
            names
                .iter()
                .any(|name| operation.template.starts_with(name))
        };
        // Each layer of a project may repeat a cast.
        if let [only] = arguments
            && only.outermost.as_ref() == Some(operation)
            && starts(&[
                "cast(",
                "safe_cast(",
                "try_cast(",
                "date(",
                "trim(",
                "lower(",
                "upper(",
            ])
        {
            return Some((*only).clone());
        }
        let prefix = match arguments.first() {
            Some(first) if starts(&["concat("]) || operation.template.contains("||") => {
                first.prefix.clone()
            }
            Some(first) if operation.is_plain_cast() => first.prefix.clone(),
            _ => operation.text().unwrap_or_default().to_owned(),
        };
        let (mut sql, mut columns, mut base_columns) = (String::new(), Vec::new(), Vec::new());
        for (index, piece) in operation.template.split(HOLE).enumerate() {
            if index % 2 == 0 {
                sql.push_str(piece);
                continue;
            }
            let argument = arguments.get(piece.parse::<usize>().ok()?)?;
            let open = argument.open.as_ref().filter(|_| operation.encloses);
            sql.push_str(open.unwrap_or(&argument.expression.sql));
            add_new(&mut columns, &argument.expression.columns);
            add_new(&mut base_columns, &argument.base_columns);
            if sql.len() > MAX_SQL_LENGTH {
                return None;
            }
        }
        if operation.effect == Effect::Extract && !columns.is_empty() {
            base_columns = vec![sql.clone()];
        }
        let is_date = operation.effect.gives_date()
            || (operation.effect != Effect::Extract
                && base_columns.len() == 1
                && arguments
                    .iter()
                    .any(|part| part.is_date && !part.base_columns.is_empty()))
            || operation.effect == Effect::Measure;
        let (sql, open) = if operation.closed {
            (sql, None)
        } else {
            (format!("({sql})"), Some(sql))
        };
        let expression = Expression {
            sql,
            columns,
            bare: false,
        };
        let id = fingerprint(&expression.sql);
        let core = match arguments {
            [only] if operation.is_plain_cast() => only.core,
            [first, default]
                if operation.effect == Effect::Choose && default.base_columns.is_empty() =>
            {
                first.core
            }
            _ => id,
        };
        if !operation.portable || expression.sql.len() > MAX_SQL_LENGTH {
            return None;
        }
        Some(Self {
            id,
            core,
            expression,
            base_columns,
            is_date,
            prefix,
            outermost: Some(operation.clone()),
            open,
        })
    }
}

fn add_new(list: &mut Vec<String>, more: &[String]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
