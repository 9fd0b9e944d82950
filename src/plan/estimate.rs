//! What the recorded sizes say about a plan: which sample clause fits, and what each build costs.

use std::collections::BTreeMap;

use super::{Inputs, Plan, Range, RowDraw, Sample, Stage, TablePlan};
use crate::project::facts::{Facts, TableFacts};
use crate::project::{Project, TableId};

/// Any twentieth of this many entities is much like the rest.
pub(crate) const FAIR_ENTITIES: u64 = 10_000;

/// Estimates that err on the high side, where the facts allow one.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Estimate {
    pub rows_kept: Option<u64>,
    pub bytes_scanned: Option<u64>,
}

/// The warehouse's sample clause, if it has one that does not bias the sample.
pub(crate) fn row_draw(inputs: Inputs, table: TableId, range: Range, may_be_view: bool) -> RowDraw {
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
            RowDraw::Blocks { may_be_view }
        }
        (_, true) => RowDraw::Clause { may_be_view },
        (true, false)
            if sizes
                .is_some_and(|(a_day, in_range)| is_biased(a_day) && !is_over_cap(in_range)) =>
        {
            RowDraw::Random
        }
        (true, false) => RowDraw::Blocks { may_be_view },
        (false, false) => RowDraw::Random,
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
    let is_copied = |sample: &Sample| !sample.size_checks.is_empty();
    // The share of its rows that each table keeps. A table's first match goes back to a draw.
    let mut shares: BTreeMap<TableId, Option<f64>> = BTreeMap::new();
    for (table, ..) in plan.samples() {
        let leader = |table: &TableId| {
            let sample = plan
                .sample(*table)
                .filter(|sample| sample.draw().is_none())?;
            Some(sample.matches().next()?.table)
        };
        let chain: Vec<_> = std::iter::successors(Some(table), leader)
            .take_while(|table| !shares.contains_key(table))
            .collect();
        for table in chain.into_iter().rev() {
            let share = plan.sample(table).and_then(|sample| {
                let in_range = || Some(pruned(&plan.tables[&table], sample, facts_of(table)?));
                match (sample.draw(), sample.matches().next()) {
                    _ if is_copied(sample) => Some(1.0),
                    (Some(_), _) => Some(sample.percent / 100.0 * in_range()?),
                    (None, Some(leader)) if sample.root == table => {
                        Some(shares[&leader.table]? * in_range()?)
                    }
                    (None, Some(leader)) if !sample.own.is_empty() && leader.has_parent => {
                        shares[&leader.table]
                    }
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
            .referrers
            .iter()
            .skip(usize::from(sample.own.is_empty()));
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
            let by_blocks = if sample.draws_blocks() {
                sample.percent / 100.0
            } else {
                1.0
            };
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
    if table
        .date
        .as_ref()
        .is_some_and(|date| date.is_partition(facts))
    {
        share_of_days(facts, sample.range)
    } else {
        1.0
    }
}
