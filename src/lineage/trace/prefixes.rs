//! `cr_item_sk` belongs to `catalog_returns`, if that is the one table which every query with a `cr_` column reads.

use std::collections::{BTreeMap, BTreeSet};

use super::resolve::{MAX_DEPTH, Resolver};
use super::unqualified::only_star;
use crate::heuristics::{abbreviates, has_initials};
use crate::lineage::sql::outline::{Attachment, QueryBlock, Rows, Select, selects};

/// For each short prefix, the name of the one table whose columns have it.
pub(super) type PrefixOwners<'a> = BTreeMap<&'a str, &'a str>;

type Candidates<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

impl<'a> Resolver<'a> {
    pub(super) fn find_prefix_owners(&self) -> PrefixOwners<'a> {
        let mut candidates = Candidates::new();
        for (_, select) in selects(self.outlines).filter(|(_, select)| !select.prefixes.is_empty())
        {
            let Some(tables) = self.visible_tables(select) else {
                continue;
            };
            for prefix in &select.prefixes {
                let fitting = || {
                    tables
                        .iter()
                        .copied()
                        .filter(|table| abbreviates(prefix, table))
                        .collect()
                };
                candidates
                    .entry(prefix)
                    .or_insert_with(fitting)
                    .retain(|table| tables.contains(table));
            }
        }
        eliminate(&mut candidates);
        for (prefix, tables) in &mut candidates {
            if tables.iter().any(|table| has_initials(prefix, table)) {
                tables.retain(|table| has_initials(prefix, table));
            }
        }
        eliminate(&mut candidates);
        candidates.retain(|_, tables| tables.len() == 1);
        candidates
            .into_iter()
            .filter_map(|(prefix, mut tables)| Some((prefix, tables.pop_first()?)))
            .collect()
    }

    /// The names of the tables whose columns a select can use, unless it reads anything but whole tables.
    fn visible_tables(&self, select: &Select) -> Option<BTreeSet<&'a str>> {
        let mut tables = match select.outer {
            Some(outer) => self.visible_tables(self.select(outer)?)?,
            None => BTreeSet::new(),
        };
        for input in select
            .inputs
            .iter()
            .filter(|input| input.attachment != Attachment::Subquery)
        {
            tables.insert(self.whole_table(input.rows)?);
        }
        Some(tables)
    }

    /// The table that the rows pass on through `select *`.
    fn whole_table(&self, mut rows: Rows) -> Option<&'a str> {
        for _ in 0..MAX_DEPTH {
            rows = match rows {
                Rows::Table(table) => return Some(&self.catalog.project.tables[table].name),
                Rows::Node(node) => self.outlines[node].output,
                Rows::Block(id) => match self.block(id) {
                    QueryBlock::Select(select) if select.items.len() == 1 => only_star(select, 0)?,
                    _ => return None,
                },
                Rows::Unknown => return None,
            };
        }
        None
    }
}

/// A table has one prefix: once `ps_` can only be `partsupp`, `p_` is `part`.
fn eliminate(candidates: &mut Candidates) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let taken: BTreeSet<_> = candidates
            .values()
            .filter(|tables| tables.len() == 1)
            .flatten()
            .copied()
            .collect();
        for tables in candidates.values_mut() {
            if !tables.is_subset(&taken) && !tables.is_disjoint(&taken) {
                tables.retain(|table| !taken.contains(table));
                changed = true;
            }
        }
    }
}
