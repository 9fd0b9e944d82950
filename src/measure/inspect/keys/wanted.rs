//! Which keys are worth measuring.

use std::collections::BTreeMap;
use std::{fmt, slice};

use crate::analysis::Analysis;
use crate::lineage::{Expression, JoinBasis, JoinKind};
use crate::project::TableId;
use crate::project::facts::TableFacts;
use crate::warehouse::Warehouse;

#[derive(Clone, Debug)]
pub(super) struct WantedKey {
    /// Sorted.
    pub parts: Vec<Expression>,
    pub need: Need,
}

/// What the plan has to know of a key, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// About how many values it has, and how many nulls.
    Estimate,
    /// Also whether it is unique, since it may be the parent's side of a join.
    Uniqueness,
}

/// Both sides of each join, each part of those, and the columns that models group by.
pub(super) fn keys(analysis: &Analysis) -> BTreeMap<TableId, Vec<WantedKey>> {
    let mut needs = BTreeMap::new();
    let mut want = |table: TableId, parts: &[Expression], need: Need| {
        let mut parts = parts.to_vec();
        parts.sort();
        parts.dedup();
        let known = needs.entry((table, parts)).or_insert(need);
        *known = need.max(*known);
    };
    for join in &analysis.plan.joins {
        let has_sure_parent = join.kind == JoinKind::Parent
            && join.basis != JoinBasis::Name
            && !join.unique_is_guessed;
        let of_child = if has_sure_parent {
            Need::Estimate
        } else {
            Need::Uniqueness
        };
        for (side, need) in [(&join.from, of_child), (&join.to, Need::Uniqueness)] {
            want(side.table, &side.key, need);
            for part in &side.key {
                want(side.table, slice::from_ref(part), Need::Estimate);
            }
        }
    }
    for grouping in &analysis.lineage.groupings {
        if grouping.value.columns.len() == 1 {
            want(
                grouping.table,
                slice::from_ref(&grouping.value),
                Need::Estimate,
            );
        }
    }
    let mut keys: BTreeMap<TableId, Vec<WantedKey>> = BTreeMap::new();
    for ((table, parts), need) in needs {
        keys.entry(table)
            .or_default()
            .push(WantedKey { parts, need });
    }
    keys
}

impl WantedKey {
    pub(super) fn sql(&self) -> Vec<&str> {
        self.parts.iter().map(|part| part.sql.as_str()).collect()
    }

    /// As the facts name it.
    pub(super) fn name(&self) -> Vec<String> {
        self.parts.iter().map(|part| part.sql.clone()).collect()
    }

    /// A column that the key reads and the table lacks, which would fail the query of all its keys.
    pub(super) fn missing_column(&self, facts: &TableFacts, warehouse: &Warehouse) -> Option<&str> {
        let exists = |name: &str| {
            // `address.city` is a field of the column `address`.
            let outer = name.split('.').next().unwrap_or(name);
            let mut unlisted = warehouse
                .pseudo_columns
                .iter()
                .chain(&warehouse.grammar.hidden_columns);
            facts.columns.is_empty()
                || facts.column(name).or(facts.column(outer)).is_some()
                || unlisted.any(|column| column.eq_ignore_ascii_case(outer))
        };
        let columns = self.parts.iter().flat_map(|part| &part.columns);
        columns.map(String::as_str).find(|name| !exists(name))
    }
}

impl fmt::Display for WantedKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.sql().join(", "))
    }
}
