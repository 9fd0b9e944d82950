//! A project that already bounds its dev runs, as with `where day >= current_date - 3`, gets no wider samples.

use std::collections::BTreeMap;

use super::ranges::bounded;
use super::{Inputs, Range, TableDate};
use crate::config::Window;
use crate::jinja::calls::Usage;
use crate::lineage::FilterTest;
use crate::project::TableId;

/// For each table that every model which reads it bounds by its date in dev: the days they read.
pub(super) fn find(
    inputs: Inputs,
    dates: &BTreeMap<TableId, TableDate>,
) -> BTreeMap<TableId, Window> {
    let mut by_model = BTreeMap::new();
    for filter in inputs
        .lineage
        .filters
        .iter()
        .filter(|filter| filter.is_required)
    {
        if let (FilterTest::Days(bound), Some(date)) = (&filter.test, dates.get(&filter.table))
            && filter.value.columns == date.value.columns
            && let Some(window) = bounded(std::slice::from_ref(bound), None)
        {
            // `day >= current_date - 30` reads today too.
            let window = match window {
                Window::Rolling(days) => Window::Rolling(days + 1),
                other => other,
            };
            by_model
                .entry((filter.table, filter.node))
                .or_insert_with(Vec::new)
                .push(window);
        }
    }
    let mut read: BTreeMap<TableId, Window> = BTreeMap::new();
    for (node, _, expansion) in inputs.enabled().filter(|(_, node, _)| node.is_built()) {
        let mut calls: BTreeMap<TableId, usize> = BTreeMap::new();
        for call in expansion
            .reads
            .iter()
            .filter(|call| call.usage == Usage::Rows)
        {
            *calls.entry(call.table).or_default() += 1;
        }
        for (table, calls) in calls {
            // With two reads or two bounds, nothing says which belongs to which.
            let window = match by_model.get(&(table, node)).map(Vec::as_slice) {
                Some(&[window]) if calls == 1 => window,
                _ => Window::All,
            };
            read.entry(table)
                .and_modify(|all| *all = hull(*all, window))
                .or_insert(window);
        }
    }
    read.retain(|_, window| *window != Window::All);
    read
}

/// The range of a root whose rows dev reads only within `read`, if that is the narrower.
pub(super) fn narrowed(table: TableId, applied: Option<Range>, read: Window) -> Option<Range> {
    let is_narrower = match applied {
        // The default would keep the newest rows, and dev may read none of those.
        Some(Range::Window { window, .. }) => match read {
            Window::Fixed { to: Some(_), .. } => true,
            _ => read
                .days()
                .zip(window.days())
                .is_some_and(|(read, own)| read < own),
        },
        _ => true,
    };
    is_narrower.then_some(Range::Window {
        window: read,
        lead: table,
    })
}

/// The least range that covers both.
fn hull(first: Window, second: Window) -> Window {
    match (first, second) {
        (Window::Rolling(days), Window::Rolling(other)) => Window::Rolling(days.max(other)),
        (
            Window::Fixed { from, to },
            Window::Fixed {
                from: other_from,
                to: other_to,
            },
        ) => {
            let from = from.zip(other_from).map(|(own, other)| own.min(other));
            let to = to.zip(other_to).map(|(own, other)| own.max(other));
            if from.or(to).is_some() {
                Window::Fixed { from, to }
            } else {
                Window::All
            }
        }
        _ => Window::All,
    }
}
