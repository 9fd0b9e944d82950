//! What the recorded sizes say about a plan: which sample clause fits, and what each build costs.

use std::collections::BTreeMap;

use super::{DrawMethod, Inputs, MatchKind, Plan, Range, Sample, Stage, TablePlan};
use crate::project::facts::{Facts, TableFacts};
use crate::project::{Project, TableId};

/// Estimates that err on the high side, where the facts allow one.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Estimate {
    pub rows_kept: Option<u64>,
    pub bytes_scanned: Option<u64>,
}

/// The sample clause for a root, if the warehouse has one that does not bias the sample.
pub(crate) fn clause(inputs: Inputs, table: TableId, range: Range) -> Option<DrawMethod> {
    let warehouse = inputs.config.warehouse;
    let sizes = inputs.facts(table).and_then(|facts| {
        let bytes = facts.bytes? as f64;
        let days = facts
            .partition
            .as_ref()
            .and_then(|partition| partition.days)
            .unwrap_or(1)
            .max(1);
        Some((bytes / days as f64, bytes * share_of_days(facts, range)))
    });
    let is_over_cap = |bytes: f64| warehouse.byte_cap.is_some_and(|cap| bytes > cap as f64);
    let is_biased = |a_day: f64| {
        warehouse
            .unbiased_partition_bytes
            .is_some_and(|least| a_day < least as f64)
    };
    match (warehouse.blocks.is_some(), warehouse.rows.is_some()) {
        (true, true) if sizes.is_some_and(|(_, in_range)| is_over_cap(in_range)) => {
            Some(DrawMethod::Blocks)
        }
        (_, true) => Some(DrawMethod::Rows),
        (true, false)
            if sizes
                .is_some_and(|(a_day, in_range)| is_biased(a_day) && !is_over_cap(in_range)) =>
        {
            None
        }
        (has_blocks, false) => has_blocks.then_some(DrawMethod::Blocks),
    }
}

/// The share of a table's partitions that a range covers.
fn share_of_days(facts: &TableFacts, range: Range) -> f64 {
    let days = match range {
        Range::Window { window, .. } => window.days(),
        Range::SinceRoot { days } => Some(days),
        Range::Open | Range::Since(_) => None,
    };
    let spanned = facts
        .partition
        .as_ref()
        .and_then(|partition| partition.days);
    days.zip(spanned).map_or(1.0, |(days, spanned)| {
        (f64::from(days) / spanned.max(1) as f64).min(1.0)
    })
}

pub(crate) fn estimates(
    plan: &Plan,
    project: &Project,
    facts: &Facts,
) -> BTreeMap<TableId, Estimate> {
    let facts_of = |table: TableId| facts.get(&project.tables[table].id());
    let rows_of = |table: TableId| Some(facts_of(table)?.rows? as f64);
    // The share of its rows that each table keeps. A table's first match goes back to a root.
    let mut shares: BTreeMap<TableId, Option<f64>> = BTreeMap::new();
    for (table, ..) in plan.samples() {
        let leader = |table: &TableId| {
            plan.sample(*table)
                .filter(|sample| sample.draw.is_none())
                .map(|sample| sample.matches[0].table)
        };
        let chain: Vec<_> = std::iter::successors(Some(table), leader)
            .take_while(|table| !shares.contains_key(table))
            .collect();
        for table in chain.into_iter().rev() {
            let share = plan.sample(table).and_then(|sample| {
                match (&sample.draw, sample.matches.first()) {
                    (Some(draw), _) => Some(if draw.may_be_small {
                        1.0
                    } else {
                        sample.percent / 100.0
                            * pruned(&plan.tables[&table], sample, facts_of(table)?)
                    }),
                    (None, Some(link)) if link.kind == MatchKind::Child => shares[&link.table],
                    (None, link) => Some(
                        (shares[&link?.table]? * rows_of(link?.table)? / rows_of(table)?.max(1.0))
                            .min(1.0),
                    ),
                }
            });
            shares.insert(table, share);
        }
    }
    let estimate = |(table, planned, sample): (TableId, &TablePlan, &Sample)| {
        let referring = sample
            .matches
            .iter()
            .skip(usize::from(sample.draw.is_none()))
            .filter(|link| link.kind == MatchKind::Parent);
        let referred_to: Option<f64> = referring
            .map(|link| {
                Some(
                    if link.stage == Stage::Real {
                        1.0
                    } else {
                        shares[&link.table]?
                    } * rows_of(link.table)?,
                )
            })
            .sum();
        let rows_kept = rows_of(table)
            .and_then(|rows| Some((shares[&table]? * rows + referred_to?).min(rows).ceil() as u64));
        let bytes_scanned = facts_of(table).and_then(|facts| {
            let by_blocks = sample
                .draw
                .as_ref()
                .filter(|draw| draw.method == DrawMethod::Blocks)
                .map_or(1.0, |_| sample.percent / 100.0);
            let share = if sample.scans_whole_table() {
                1.0
            } else {
                by_blocks * pruned(planned, sample, facts)
            };
            Some((facts.bytes? as f64 * share).ceil() as u64)
        });
        (
            table,
            Estimate {
                rows_kept,
                bytes_scanned,
            },
        )
    };
    plan.samples().map(estimate).collect()
}

/// Only a range on the partition column is known to leave out a share of the table.
fn pruned(table: &TablePlan, sample: &Sample, facts: &TableFacts) -> f64 {
    let on_partition = table
        .date
        .as_ref()
        .zip(facts.partition.as_ref())
        .is_some_and(|(date, partition)| {
            date.value
                .columns
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&partition.column))
        });
    if on_partition {
        share_of_days(facts, sample.range)
    } else {
        1.0
    }
}
