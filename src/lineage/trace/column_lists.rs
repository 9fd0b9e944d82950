//! In `select a, b from x union all select c, d from y`, the column `b` is also `y.d`.
//!
//! Unions, column aliases and natural joins need a relation's whole list of columns.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::resolve::{Deferrable, FoundColumn, MAX_DEPTH, Presence, Resolver};
use super::values::{Route, TracedValue};
use crate::lineage::sql::grammar::ColumnName;
use crate::lineage::sql::outline::{
    Among, Attachment, BlockId, ColumnUse, Comparison, OutputItem, QueryBlock, Rows, Select,
    SqlTerm,
};

impl Resolver<'_> {
    /// The equalities of a natural join, as far as the columns of one of its sides are known.
    pub(crate) fn natural(
        &mut self,
        id: BlockId,
        select: &Select,
        index: usize,
        line: usize,
    ) -> Vec<Comparison> {
        let listed = select.inputs[..=index]
            .iter()
            .filter_map(|input| self.names(input.rows, 0))
            .collect::<Vec<_>>();
        let mut comparisons = Vec::new();
        for name in listed.iter().flat_map(|names| names.iter()) {
            let [left, right] = [Among::First(index), Among::Input(index)].map(|among| {
                SqlTerm::Column(ColumnUse {
                    name: name.clone(),
                    select: Some(id),
                    among,
                    aliased: false,
                    line,
                })
            });
            let is_shared = [&left, &right].into_iter().all(|side| {
                let value = self.value(side, None);
                let is_open =
                    matches!(self.values[self.values.split(value).1], TracedValue::Column(_, ref own) if own == name);
                !is_open || self.is_certain(FoundColumn { value, ..FoundColumn::MAYBE }, name)
            });
            if is_shared {
                comparisons.push(Comparison {
                    left,
                    right,
                    equal: true,
                    clause: Some(index),
                    arm: 0,
                });
            }
        }
        comparisons
    }

    /// Branches pair up by position. Where a `*` hides the positions, equal names stand in.
    pub(super) fn united(
        &mut self,
        id: BlockId,
        branches: &[Rows],
        by_name: bool,
        name: &ColumnName,
    ) -> Deferrable<FoundColumn> {
        let first = self.column(branches[0], name)?;
        if first.presence == Presence::No && !by_name {
            return Ok(first);
        }
        let listed = if by_name {
            None
        } else {
            self.names(branches[0], 0)
        };
        let position =
            listed.and_then(|names| names.iter().position(|listed| listed.hash == name.hash));
        let mut all = Vec::new();
        for &branch in branches {
            let own = position.and_then(|position| self.names(branch, 0)?.get(position).cloned());
            all.push((
                self.column(branch, own.as_ref().unwrap_or(name))?,
                own.is_some(),
            ));
        }
        // In `select * from a union all select * from b`, both tables are taken to have the column. If some
        // branch cannot have it, the others are trusted only where they are tables of one name.
        let possible: Vec<_> = all
            .iter()
            .map(|(found, _)| *found)
            .filter(|found| found.presence >= Presence::Maybe)
            .collect();
        let is_one_kind = possible.windows(2).all(|pair| {
            self.table_name(pair[0]).is_some()
                && self.table_name(pair[0]) == self.table_name(pair[1])
        });
        let are_alike = position.is_none() && (possible.len() == all.len() || is_one_kind);
        let mut values = Vec::new();
        for (index, &(found, is_by_position)) in all.iter().enumerate() {
            if is_by_position
                || (are_alike && found.presence >= Presence::Maybe)
                || self.is_certain(found, name)
            {
                values.push(self.values.via(Route::through(id, index), found.value));
            }
        }
        let mut presence = first.presence;
        if by_name {
            presence = all
                .iter()
                .map(|(found, _)| found.presence)
                .fold(presence, Presence::max);
        }
        Ok(FoundColumn {
            presence,
            value: self.values.add(TracedValue::Either(values)),
        })
    }

    pub(super) fn renamed(
        &mut self,
        rows: Rows,
        names: &[ColumnName],
        name: &ColumnName,
    ) -> Deferrable<FoundColumn> {
        let Some(position) = names.iter().position(|new| new.hash == name.hash) else {
            let is_covered = self
                .names(rows, 0)
                .is_some_and(|own| own.len() <= names.len());
            return if is_covered {
                Ok(FoundColumn::NONE)
            } else {
                self.column(rows, name)
            };
        };
        match self
            .names(rows, 0)
            .and_then(|own| own.get(position).cloned())
        {
            Some(own) => self.column(rows, &own),
            None => Ok(FoundColumn::OPAQUE),
        }
    }

    /// Every column of `rows` in order, where they are all known.
    fn names(&mut self, rows: Rows, depth: usize) -> Option<Rc<[ColumnName]>> {
        if let Some(known) = self.names.get(&rows) {
            return known.clone();
        }
        self.names.insert(rows, None);
        let names = match rows {
            _ if depth > MAX_DEPTH => None,
            Rows::Unknown => None,
            Rows::Table(table) => {
                let columns = &self
                    .catalog
                    .facts(table)
                    .filter(|facts| !facts.columns.is_empty())?
                    .columns;
                Some(
                    columns
                        .keys()
                        .map(|column| self.catalog.grammar.stored_name(column))
                        .collect(),
                )
            }
            Rows::Node(node) => self.names(self.outlines[node].output, depth + 1),
            Rows::Block(id) => match self.block(id) {
                QueryBlock::Select(select) => self.selected_names(select, depth + 1),
                QueryBlock::Union {
                    branches,
                    by_name: false,
                } => self.names(branches[0], depth + 1),
                QueryBlock::Renamed(rows, names) => {
                    let own = self.names(*rows, depth + 1).unwrap_or_default();
                    Some(
                        names
                            .iter()
                            .chain(own.iter().skip(names.len()))
                            .cloned()
                            .collect(),
                    )
                }
                QueryBlock::Union { .. } | QueryBlock::Pivot(_) => None,
            },
        };
        self.spend(names.as_ref().map_or(0, |names| 10 * names.len()));
        self.names.insert(rows, names.clone());
        names
    }

    fn selected_names(&mut self, select: &Select, depth: usize) -> Option<Rc<[ColumnName]>> {
        let mut names = Vec::new();
        for item in &select.items {
            match item {
                OutputItem::Named(name, _) => names.push(name.clone()),
                OutputItem::Fields(_) => return None,
                OutputItem::Star { input, except, .. } => {
                    for (index, own) in select.inputs.iter().enumerate() {
                        if input.map_or(own.attachment != Attachment::Subquery, |input| {
                            input == index
                        }) {
                            let listed = self.names(own.rows, depth)?;
                            let is_left_out = |name: &ColumnName| except.contains(&name.hash);
                            names.extend(listed.iter().filter(|name| !is_left_out(name)).cloned());
                        }
                    }
                }
            }
        }
        // A repeated name was merged by `using`, which also moves it, so the positions are unknown.
        let mut seen = FxHashSet::default();
        names
            .iter()
            .all(|name| seen.insert(name.hash))
            .then(|| names.into())
    }
}
