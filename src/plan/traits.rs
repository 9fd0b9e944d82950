//! How much each table looks like an event table, which is what makes a good root.

use std::collections::{BTreeMap, BTreeSet};

use typed_index_collections::{TiVec, ti_vec};

use super::{Inputs, TableDate};
use crate::heuristics::{self, Noun};
use crate::lineage::{DateOrigin, Join, JoinKind};
use crate::project::TableId;

/// A parent with more children each than this is something they refer to, not their header.
const MAX_FAN_OUT: u64 = 200;
/// A table this large grows with time, whether or not its date is known.
const MANY_ROWS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub noun: Option<Noun>,
    /// Its name, date or size shows that it grows with time.
    pub eventful: bool,
    /// Known to have fewer than `whole_below` rows.
    pub small: bool,
    /// The higher, the better a root.
    pub score: i32,
}

/// For every table of the project.
pub(crate) fn of_tables(
    inputs: Inputs,
    joins: &[Join],
    dates: &BTreeMap<TableId, TableDate>,
) -> TiVec<TableId, Traits> {
    let count = inputs.project.tables.len();
    let rows = |table: TableId| inputs.facts(table)?.rows;
    let (mut has_parent, mut is_referred_to) = (ti_vec![false; count], ti_vec![false; count]);
    let mut children = ti_vec![BTreeSet::new(); count];
    for join in joins
        .iter()
        .filter(|join| join.kind == JoinKind::Parent && join.from.table != join.to.table)
    {
        let (child, parent) = (join.from.table, join.to.table);
        let fans_out = rows(child)
            .zip(rows(parent))
            .is_some_and(|(children, parents)| children / parents.max(1) > MAX_FAN_OUT);
        has_parent[child] = true;
        children[parent].insert(child);
        is_referred_to[parent] |= fans_out || has_few_values(join);
    }
    let traits = |table: TableId| {
        let noun = if is_referred_to[table] {
            Some(Noun::Entity)
        } else {
            heuristics::noun(&inputs.project.tables[table].name)
        };
        let date = dates.get(&table);
        let eventful = is_eventful(noun, date.is_some() || rows(table) >= Some(MANY_ROWS));
        let by_name = match noun {
            Some(Noun::Event) => 8,
            None => 0,
            Some(Noun::Detail) => -2,
            Some(Noun::Entity) => -14,
        };
        let by_date = date.map_or(0, |date| match date.origin {
            DateOrigin::LoadedAt => 2,
            DateOrigin::Typed => 4,
            _ => 6,
        });
        // The event table that others hang off beats its children; any other parent loses to them.
        let by_children = match children[table].len().min(10) as i32 {
            0 => 0,
            many if noun == Some(Noun::Event) => 6 + many,
            _ if eventful => 7,
            _ => -16,
        };
        let score = by_name + by_date + by_children + if has_parent[table] { 3 } else { 0 };
        Traits {
            noun,
            eventful,
            small: inputs.is_small(table),
            score,
        }
    };
    inputs.project.tables.keys().map(traits).collect()
}

pub(crate) fn is_eventful(noun: Option<Noun>, grows: bool) -> bool {
    noun == Some(Noun::Event) || (grows && noun != Some(Noun::Entity))
}

/// Whether the join is on a date, a status, a country or the like, so that one value matches a
/// large part of a table.
pub(crate) fn has_few_values(join: &Join) -> bool {
    let mut parts = join.from.key.iter().zip(&join.to.key);
    join.on_date
        || parts.all(|(from, to)| {
            [from, to].iter().any(|part| {
                part.columns
                    .iter()
                    .all(|name| heuristics::has_few_values(name))
            })
        })
}
