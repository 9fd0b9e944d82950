//! The look-ups that need a relation's whole list of columns: unions, column aliases and natural joins.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::grammar::Name;
use super::outline::{Among, Attachment, Block, BlockId, ColumnUse, Comparison, Item, Rows, Select, Term};
use super::resolve::{Answer, Found, MAX_DEPTH, Presence, Resolver};
use super::values::{Route, Value};

impl Resolver<'_> {
    /// The equalities of a natural join, as far as the columns of one of its sides are known.
    pub fn natural(&mut self, id: BlockId, select: &Select, index: usize, line: usize) -> Vec<Comparison> {
        let listed = select.inputs[..=index].iter().filter_map(|input| self.names(input.rows, 0)).collect::<Vec<_>>();
        let mut comparisons = Vec::new();
        for name in listed.iter().flat_map(|names| names.iter()) {
            let [left, right] = [Among::First(index), Among::Input(index)].map(|among| {
                Term::Column(ColumnUse { name: name.clone(), select: Some(id), among, aliased: false, line })
            });
            let is_shared = [&left, &right].into_iter().all(|side| {
                let value = self.value(side, None);
                let is_open =
                    matches!(self.values[self.values.split(value).1], Value::Column(_, ref own) if own == name);
                !is_open || self.is_certain(Found { value, ..Found::MAYBE }, name)
            });
            comparisons.extend(is_shared.then_some(Comparison {
                left,
                right,
                equal: true,
                clause: Some(index),
                arm: 0,
            }));
        }
        comparisons
    }

    /// Branches pair up by position. Where a `*` hides the positions, equal names stand in.
    pub(super) fn united(&mut self, id: BlockId, branches: &[Rows], by_name: bool, name: &Name) -> Answer<Found> {
        let first = self.column(branches[0], name)?;
        if first.presence == Presence::No && !by_name {
            return Ok(first);
        }
        let listed = if by_name { None } else { self.names(branches[0], 0) };
        let position = listed.and_then(|names| names.iter().position(|listed| listed.key == name.key));
        let mut all = Vec::new();
        for &branch in branches {
            let own = position.and_then(|position| self.names(branch, 0)?.get(position).cloned());
            all.push((self.column(branch, own.as_ref().unwrap_or(name))?, own.is_some()));
        }
        // Tables of unknown columns are taken to be alike, unless another branch shows that they differ.
        // Even then, the column is theirs if no other can have it.
        let possible: Vec<_> =
            all.iter().map(|(found, _)| *found).filter(|found| found.presence >= Presence::Maybe).collect();
        let is_one_kind = possible
            .windows(2)
            .all(|pair| self.table_name(pair[0]).is_some() && self.table_name(pair[0]) == self.table_name(pair[1]));
        let are_alike = position.is_none() && (possible.len() == all.len() || is_one_kind);
        let mut values = Vec::new();
        for (index, &(found, is_by_position)) in all.iter().enumerate() {
            if is_by_position || (are_alike && found.presence >= Presence::Maybe) || self.is_certain(found, name) {
                values.push(self.values.via(Route::through(id, index), found.value));
            }
        }
        let presence =
            all.iter().filter(|_| by_name).map(|(found, _)| found.presence).fold(first.presence, Presence::max);
        Ok(Found { presence, value: self.values.add(Value::Either(values)) })
    }

    pub(super) fn renamed(&mut self, rows: Rows, names: &[Name], name: &Name) -> Answer<Found> {
        let Some(position) = names.iter().position(|new| new.key == name.key) else {
            let is_covered = self.names(rows, 0).is_some_and(|own| own.len() <= names.len());
            return if is_covered { Ok(Found::NONE) } else { self.column(rows, name) };
        };
        match self.names(rows, 0).and_then(|own| own.get(position).cloned()) {
            Some(own) => self.column(rows, &own),
            None => Ok(Found::OPAQUE),
        }
    }

    /// Every column of `rows` in order, where they are all known.
    fn names(&mut self, rows: Rows, depth: usize) -> Option<Rc<[Name]>> {
        if let Some(known) = self.names.get(&rows) {
            return known.clone();
        }
        self.names.insert(rows, None);
        let names = match rows {
            _ if depth > MAX_DEPTH => None,
            Rows::Unknown => None,
            Rows::Table(table) => {
                let columns = &self.catalog.facts(table).filter(|facts| !facts.columns.is_empty())?.columns;
                Some(columns.keys().map(|column| self.catalog.grammar.stored_name(column)).collect())
            }
            Rows::Node(node) => self.names(self.outlines[node].output, depth + 1),
            Rows::Block(id) => match self.block(id) {
                Block::Select(select) => self.selected_names(select, depth + 1),
                Block::Union { branches, by_name: false } => self.names(branches[0], depth + 1),
                Block::Renamed(rows, names) => {
                    let own = self.names(*rows, depth + 1).unwrap_or_default();
                    Some(names.iter().chain(own.iter().skip(names.len())).cloned().collect())
                }
                Block::Union { .. } | Block::Pivot(_) => None,
            },
        };
        self.spend(names.as_ref().map_or(0, |names| 10 * names.len()));
        self.names.insert(rows, names.clone());
        names
    }

    fn selected_names(&mut self, select: &Select, depth: usize) -> Option<Rc<[Name]>> {
        let mut names = Vec::new();
        for item in &select.items {
            match item {
                Item::Named(name, _) => names.push(name.clone()),
                Item::Fields(_) => return None,
                Item::Star { input, except, .. } => {
                    for (index, own) in select.inputs.iter().enumerate() {
                        if input.map_or(own.attachment != Attachment::Subquery, |input| input == index) {
                            let listed = self.names(own.rows, depth)?;
                            let is_left_out = |name: &Name| except.contains(&name.key);
                            names.extend(listed.iter().filter(|name| !is_left_out(name)).cloned());
                        }
                    }
                }
            }
        }
        // A repeated name was merged by `using`, which also moves it, so the positions are unknown.
        let mut seen = FxHashSet::default();
        names.iter().all(|name| seen.insert(name.key)).then(|| names.into())
    }
}
