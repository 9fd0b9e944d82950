//! Writes a value as expressions over single source tables.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expression;
use super::grammar::{Grammar, Name, fingerprint};
use super::outline::{HOLE, Operation, Role};
use super::values::{Route, Value, ValueId, Values};
use crate::project::TableId;

/// The most steps that a walk over one value takes, and so its greatest depth.
pub const MAX_SIZE: usize = 10_000;
const MAX_SQL_LENGTH: usize = 1000;

/// One of the places that a value's contents come from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub table: TableId,
    pub route: Route,
    pub part: Rc<Part>,
}

/// An expression, with what is needed to compare it and to build on it.
#[derive(Clone, Debug)]
pub struct Part {
    pub expression: Expression,
    /// The columns and fields that it is made of, without casts, hashes and other wrappers.
    pub atoms: Vec<String>,
    /// Stands for the SQL.
    pub id: u64,
    /// Stands for the SQL without the casts and defaults around it, such as a surrogate key adds.
    pub core: u64,
    pub is_date: bool,
    /// The text that it always starts with.
    pub prefix: String,
    outermost: Option<Arc<Operation>>,
    /// `expression` without the parentheses that an operator needs around it.
    open: Option<String>,
}

/// The columns and calls that have been written.
pub type Memo = RefCell<FxHashMap<ValueId, Written>>;

#[derive(Clone)]
pub enum Written {
    Constant(Rc<Part>),
    Origins(Vec<Origin>),
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub values: &'a Values,
    pub grammar: Grammar<'a>,
    pub memo: &'a Memo,
}

impl Writer<'_> {
    pub fn origins(self, id: ValueId) -> Vec<Origin> {
        match (self.values.size(id) <= MAX_SIZE).then(|| self.write(id)) {
            Some(Written::Origins(origins)) => origins,
            _ => Vec::new(),
        }
    }

    pub fn is_constant(self, id: ValueId) -> bool {
        self.values.size(id) <= MAX_SIZE && matches!(self.write(id), Written::Constant(_))
    }

    /// Every table that the value depends on, except through an aggregate over all of its rows.
    pub fn tables(self, id: ValueId) -> BTreeSet<TableId> {
        let (mut pending, mut seen, mut tables) = (vec![id], FxHashSet::default(), BTreeSet::new());
        while let Some(id) = pending.pop().filter(|_| seen.len() < 2 * MAX_SIZE) {
            match &self.values[id] {
                _ if !seen.insert(id) => {}
                Value::Column(table, _) => tables.extend([table]),
                Value::Via(route, _) if route.total => {}
                value => pending.extend(value.parts()),
            }
        }
        tables
    }

    fn write(self, id: ValueId) -> Written {
        match &self.values[id] {
            Value::Unknown | Value::Row(_) => Written::Origins(Vec::new()),
            Value::Column(table, name) => self.once(id, || {
                let part = Part::column(name, self.grammar).into();
                Written::Origins(vec![Origin { table: *table, route: Route::default(), part }])
            }),
            Value::Via(route, inner) => self.write(*inner).after(*route),
            Value::Either(_) => Written::Origins(self.branches(id)),
            Value::Call(operation, arguments) => self.once(id, || self.call(operation, arguments)),
        }
    }

    /// Walks nested unions in one go, so that no origin is copied at each level.
    fn branches(self, union: ValueId) -> Vec<Origin> {
        let (mut pending, mut origins) = (vec![(Route::default(), union)], Vec::new());
        while let Some((route, id)) = pending.pop() {
            match &self.values[id] {
                Value::Via(earlier, inner) => pending.push((route.after(*earlier), *inner)),
                Value::Either(branches) => pending.extend(branches.iter().rev().map(|branch| (route, *branch))),
                _ => origins.extend(self.write(id).after(route).into_origins()),
            }
        }
        origins
    }

    fn once(self, id: ValueId, write: impl FnOnce() -> Written) -> Written {
        if let Some(written) = self.memo.borrow().get(&id) {
            return written.clone();
        }
        let written = write();
        self.memo.borrow_mut().insert(id, written.clone());
        written
    }

    fn call(self, operation: &Arc<Operation>, arguments: &[ValueId]) -> Written {
        let passes = |index: usize| operation.role.passes(index, arguments.len());
        if !operation.portable {
            let passed = arguments.iter().enumerate().filter(|(index, _)| passes(*index));
            let origins = passed.flat_map(|(_, argument)| self.write(*argument).into_origins()).collect();
            let mut carried = Written::Origins(origins).after(Route { merged: true, ..Route::default() });
            if let Written::Origins(origins) = &mut carried {
                origins.iter_mut().for_each(|origin| origin.route.joined = true);
            }
            return carried;
        }
        let written: Vec<_> = arguments.iter().map(|argument| self.write(*argument)).collect();
        let constants: Option<Vec<_>> = written.iter().map(Written::constant).collect();
        if let Some(constants) = constants {
            return Part::call(operation, &constants)
                .map_or(Written::Origins(Vec::new()), |part| Written::Constant(part.into()));
        }
        let mut origins = same_rows(operation, &written);
        let whole: FxHashSet<_> = origins.iter().map(|origin| origin.route.instance).collect();
        let passed = written.into_iter().enumerate().filter(|(index, _)| passes(*index));
        let passed = passed.flat_map(|(_, argument)| argument.into_origins());
        origins.extend(passed.filter(|origin| !whole.contains(&origin.route.instance)));
        Written::Origins(origins)
    }
}

/// The operation over each reading of a table that gives it all of its arguments.
fn same_rows(operation: &Arc<Operation>, arguments: &[Written]) -> Vec<Origin> {
    let Some(lead) = arguments.iter().position(|argument| argument.constant().is_none()) else { return Vec::new() };
    let index = |argument: &'_ Written| -> FxHashMap<u64, usize> {
        argument.origins().iter().enumerate().rev().map(|(at, origin)| (origin.route.instance, at)).collect()
    };
    let indexes: Vec<_> = arguments[lead + 1..].iter().map(index).collect();
    let complete = |origin: &Origin| {
        let mut route = origin.route;
        let mut parts: Vec<&Part> = arguments[..lead].iter().filter_map(Written::constant).collect();
        parts.push(&origin.part);
        for (argument, index) in arguments[lead + 1..].iter().zip(&indexes) {
            parts.push(match argument {
                Written::Constant(part) => part,
                Written::Origins(others) => {
                    let other = &others[*index.get(&route.instance)?];
                    route.merged |= other.route.merged;
                    &other.part
                }
            });
        }
        Some(Origin { table: origin.table, route, part: Part::call(operation, &parts)?.into() })
    };
    arguments[lead].origins().iter().filter_map(complete).collect()
}

impl Written {
    fn after(mut self, route: Route) -> Self {
        if let Self::Origins(origins) = &mut self {
            origins.iter_mut().for_each(|origin| origin.route = route.after(origin.route));
        }
        self
    }

    fn constant(&self) -> Option<&Part> {
        if let Self::Constant(part) = self { Some(part) } else { None }
    }

    fn origins(&self) -> &[Origin] {
        if let Self::Origins(origins) = self { origins } else { &[] }
    }

    fn into_origins(self) -> Vec<Origin> {
        if let Self::Origins(origins) = self { origins } else { Vec::new() }
    }
}

impl Part {
    pub fn column(name: &Name, grammar: Grammar) -> Self {
        let expression = Expression { sql: grammar.sql(name), columns: vec![name.plain.to_string()], bare: true };
        Self {
            id: fingerprint(&expression.sql),
            core: fingerprint(&expression.sql),
            expression,
            atoms: vec![name.plain.to_lowercase()],
            is_date: false,
            prefix: String::new(),
            outermost: None,
            open: None,
        }
    }

    /// `None` if the operation cannot be pasted into another query, or the result is too long.
    pub fn call(operation: &Arc<Operation>, arguments: &[&Self]) -> Option<Self> {
        let starts = |names: &[&str]| names.iter().any(|name| operation.template.starts_with(name));
        // Each layer of a project may repeat a cast.
        if let [only] = arguments
            && only.outermost.as_ref() == Some(operation)
            && starts(&["cast(", "safe_cast(", "try_cast(", "date(", "trim(", "lower(", "upper("])
        {
            return Some((*only).clone());
        }
        let prefix = match arguments.first() {
            Some(first) if starts(&["concat("]) || operation.template.contains("||") => first.prefix.clone(),
            Some(first) if operation.is_plain_cast() => first.prefix.clone(),
            _ => operation.text().unwrap_or_default().to_owned(),
        };
        let (mut sql, mut columns, mut atoms) = (String::new(), Vec::new(), Vec::new());
        for (index, piece) in operation.template.split(HOLE).enumerate() {
            if index % 2 == 0 {
                sql.push_str(piece);
                continue;
            }
            let argument = arguments.get(piece.parse::<usize>().ok()?)?;
            let open = argument.open.as_ref().filter(|_| operation.encloses);
            sql.push_str(open.unwrap_or(&argument.expression.sql));
            add_new(&mut columns, &argument.expression.columns);
            add_new(&mut atoms, &argument.atoms);
            if sql.len() > MAX_SQL_LENGTH {
                return None;
            }
        }
        if operation.role == Role::Extract && !columns.is_empty() {
            atoms = vec![sql.clone()];
        }
        let is_date = operation.role.gives_date()
            || (operation.role != Role::Extract
                && atoms.len() == 1
                && arguments.iter().any(|part| part.is_date && !part.atoms.is_empty()))
            || operation.role == Role::Measure;
        let (sql, open) = if operation.closed { (sql, None) } else { (format!("({sql})"), Some(sql)) };
        let expression = Expression { sql, columns, bare: false };
        let id = fingerprint(&expression.sql);
        let core = match arguments {
            [only] if operation.is_plain_cast() => only.core,
            [first, default] if operation.role == Role::Choose && default.atoms.is_empty() => first.core,
            _ => id,
        };
        (operation.portable && expression.sql.len() <= MAX_SQL_LENGTH).then_some(Self {
            id,
            core,
            expression,
            atoms,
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
