//! `select cast(owner_id as int) from notes where kind = 'order'` only casts the rows that pass its filter.
//!
//! This file finds the conditions that one reading of a table has passed, written over that table.

use std::rc::Rc;

use super::origins::{KeyPart, ValueOrigin};
use super::resolve::{MAX_DEPTH, Resolver};
use super::values::Route;
use crate::lineage::sql::outline::{BlockId, QueryBlock, Rows, SqlTerm};

/// How many conditions are kept for one relation.
const MAX_CONDITIONS: usize = 1000;
/// A larger condition stands above a union of very many tables, far from their casts.
const MAX_SIZE: usize = 400;

impl Resolver<'_> {
    /// What `reading`, as the select `id` sees it, passed in that select's `where` and before.
    pub(crate) fn passed(&mut self, id: BlockId, reading: u64) -> Vec<ValueOrigin> {
        let all = self.conditions(Rows::Block(id), 0);
        all.iter()
            .filter(|condition| condition.route.reading == reading)
            .cloned()
            .collect()
    }

    /// What the `on` of the input `clause` asks of `reading` alone.
    pub(crate) fn asked(&mut self, id: BlockId, clause: usize, reading: u64) -> Vec<ValueOrigin> {
        let mut asked = self.own_conditions(id, Some(clause));
        asked.retain(|condition| condition.route.reading == reading);
        asked
    }

    fn own_conditions(&mut self, id: BlockId, clause: Option<usize>) -> Vec<ValueOrigin> {
        let mut found = Vec::new();
        let conditions = self.select(id).map_or(&[][..], |select| &select.conditions);
        for (term, _) in conditions.iter().filter(|(_, own)| *own == clause) {
            let value = self.small_value(term, MAX_SIZE);
            let origins = self.writer().origins(value).into_iter();
            // `max(a) > 1` and `coalesce(a.x, b.x) = 1` are not true of each row that they come from.
            let is_whole = matches!(term, SqlTerm::Column(_))
                || !term.arguments().iter().any(has_several_columns);
            found.extend(origins.filter(|origin| {
                let Route {
                    merged,
                    optional,
                    cast,
                    ..
                } = origin.route;
                !merged
                    && cast.is_none()
                    && (is_whole || !origin.route.joined)
                    && (!optional || clause.is_some())
            }));
        }
        found
    }

    fn conditions(&mut self, rows: Rows, depth: usize) -> Rc<[ValueOrigin]> {
        if let Some(known) = self.conditions.get(&rows) {
            return known.clone();
        }
        self.conditions.insert(rows, Rc::default());
        let mut found = Vec::new();
        let parts: Vec<_> = match rows {
            _ if depth > MAX_DEPTH => Vec::new(),
            Rows::Table(_) | Rows::Unknown => Vec::new(),
            Rows::Node(node) => vec![(Route::default(), self.outlines[node].output)],
            Rows::Block(id) => {
                let through = |(index, rows)| (Route::through(id, index), rows);
                match self.block(id) {
                    QueryBlock::Select(select) => {
                        found = self.own_conditions(id, None);
                        select
                            .inputs
                            .iter()
                            .map(|input| input.rows)
                            .enumerate()
                            .map(through)
                            .collect()
                    }
                    QueryBlock::Union { branches, .. } => {
                        branches.iter().copied().enumerate().map(through).collect()
                    }
                    QueryBlock::Renamed(rows, _) | QueryBlock::Pivot(rows) => {
                        vec![(Route::default(), *rows)]
                    }
                    QueryBlock::HardCoded(_) => Vec::new(),
                }
            }
        };
        for (route, part) in parts {
            let earlier = self.conditions(part, depth + 1);
            for condition in earlier
                .iter()
                .take(MAX_CONDITIONS.saturating_sub(found.len()))
            {
                found.push(ValueOrigin {
                    route: route.after(condition.route),
                    ..condition.clone()
                });
            }
        }
        let found: Rc<[_]> = found.into();
        self.conditions.insert(rows, found.clone());
        found
    }
}

fn has_several_columns(term: &SqlTerm) -> bool {
    let mut varying = term
        .arguments()
        .iter()
        .filter(|argument| argument.first_column().is_some());
    varying
        .next()
        .is_some_and(|first| varying.next().is_some() || has_several_columns(first))
}

/// `case when <conditions> then <key> end`
pub(crate) fn guarded(key: &KeyPart, mut conditions: Vec<ValueOrigin>) -> Option<KeyPart> {
    conditions.sort_by(|a, b| a.part.expression.cmp(&b.part.expression));
    conditions.dedup_by_key(|condition| condition.part.id);
    let parts: Vec<_> = conditions
        .iter()
        .map(|condition| &*condition.part)
        .collect();
    let tests = match parts.len() {
        0 => return None,
        1 => "{}".to_owned(),
        count => vec!["({})"; count].join(" and "),
    };
    key.wrapped(&format!("case when {tests} then {{}} end"), &parts)
}
