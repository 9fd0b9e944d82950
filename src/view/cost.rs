//! What the samples cost to build and save in dev, by the recorded sizes.

use serde::Serialize;

use super::page::{Page, bytes, dim, short, some_of};
use super::{PlanView, TableView};
use crate::support::diagnostic::count;
use crate::support::format::share;

/// Sums over the tables whose size is recorded. A dev run is taken to read each table once, in full.
#[derive(Serialize)]
pub(crate) struct Cost {
    pub rows: Option<u64>,
    pub rows_in_dev: Option<u64>,
    pub rebuild_bytes: Option<u64>,
    pub saved_bytes: Option<u64>,
    /// `None` if a run saves nothing.
    pub runs_to_break_even: Option<u64>,
    /// How many tables the sums leave out.
    pub unsized_tables: usize,
}

impl Cost {
    /// `None` if no size is recorded.
    pub(super) fn of(tables: &[TableView]) -> Option<Self> {
        let sum = |part: fn(&TableView) -> Option<u64>| {
            tables.iter().filter_map(part).reduce(u64::saturating_add)
        };
        let rebuild_bytes = sum(|table| table.estimate.bytes_scanned);
        let saved_bytes =
            sum(|table| Some(table.bytes?.saturating_sub(table.estimate.bytes_in_dev?)));
        let rows = sum(|table| table.rows);
        let is_unsized = |table: &&TableView| {
            let lacks_bytes = rebuild_bytes.is_some() && table.bytes.is_none();
            table.rows.is_none() || (lacks_bytes && table.sample.is_some())
        };
        rows.or(rebuild_bytes)?;
        Some(Self {
            rows,
            rows_in_dev: sum(|table| table.estimate.rows_kept.or(table.rows)),
            rebuild_bytes,
            saved_bytes,
            runs_to_break_even: rebuild_bytes
                .zip(saved_bytes.filter(|&saved| saved > 0))
                .map(|(rebuild, saved)| rebuild.div_ceil(saved)),
            unsized_tables: tables.iter().filter(is_unsized).count(),
        })
    }
}

pub(super) fn write_cost(page: &mut Page, plan: &PlanView, named: usize) {
    let Some(cost) = &plan.cost else {
        return;
    };
    page.title("Cost, estimated");
    if let (Some(kept), Some(rows)) = (cost.rows_in_dev, cost.rows) {
        let share = share(kept as f64, rows as f64);
        let (kept, rows) = (short(kept), short(rows));
        page.line(2, &format!("Dev reads ~{kept} of {rows} rows ({share})."));
    }
    if let Some(rebuild) = cost.rebuild_bytes {
        page.line(
            2,
            &format!("A rebuild of the samples scans ~{}.", bytes(rebuild)),
        );
    }
    match (cost.saved_bytes, cost.runs_to_break_even) {
        (Some(saved), Some(runs)) => page.line(
            2,
            &format!(
                "A dev run that reads each table once, in full, saves ~{}: it takes {} to break even.",
                bytes(saved),
                count(runs as usize, "run")
            ),
        ),
        (Some(_), None) => page.line(2, "A dev run saves no bytes, so a rebuild never pays off."),
        (None, _) => {}
    }
    if cost.unsized_tables > 0 {
        let tables = count(cost.unsized_tables, "table");
        page.line(2, &format!("That leaves out {tables} of unknown size."));
    }
    let refused = plan.names(|table| table.estimate.over_byte_cap);
    if let Some(cap) = plan.byte_cap.filter(|_| !refused.is_empty()) {
        page.line(
            2,
            &format!(
                "The suggested cap of {} GB a query would refuse the build of {}.",
                cap / 1_000_000_000,
                some_of(&refused, named)
            ),
        );
        let remedy = "narrow the `window` on the partition column, set `role: whole`, or raise the sample target's cap";
        page.line(4, &dim(&format!("to mend it, {remedy}")));
    }
}

pub(super) fn write_held(page: &mut Page, tables: &[&TableView], shown: usize) {
    let held: Vec<_> = tables.iter().filter(|table| table.keeps_most).collect();
    if held.is_empty() {
        return;
    }
    page.title("Samples that may keep most of their table");
    let row = |table: &&&TableView| (table.id.clone(), held_by(table));
    page.rows(&held.iter().take(shown).map(row).collect::<Vec<_>>());
    page.rest(held.len(), shown);
}

/// What holds the rows of a sample that keeps most, and what that costs.
pub(super) fn held_by(table: &TableView) -> String {
    let mut parts = vec![match &table.held_by[..] {
        [] => "held by its own `percent`".to_owned(),
        holders => format!("held by {}", some_of(holders, 3)),
    }];
    if let Some(size) = table.size() {
        parts.push(format!("dev reads {size}"));
    }
    if let Some(scanned) = table.estimate.bytes_scanned.filter(|&scanned| scanned > 0) {
        parts.push(format!("each build scans ~{}", bytes(scanned)));
    }
    parts.join("; ")
}
