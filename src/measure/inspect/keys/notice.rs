//! What the user reads before any table is scanned.

use indexmap::IndexSet;

use super::extent::{Extent, RECENT_DAYS};
use super::scan::Scan;
use crate::project::Project;
use crate::support::diagnostic::count;
use crate::support::format::size;

pub(super) fn text(project: &Project, scans: &[Scan], left_out: &[String]) -> String {
    let mut lines = Vec::new();
    if scans.is_empty() {
        lines.push("No table will be scanned.".to_owned());
    } else {
        lines.push(format!(
            "To measure keys, {} will be scanned, with one query each:",
            count(scans.len(), "table")
        ));
    }
    for scan in scans {
        let parts = scan.keys.iter().flat_map(|key| &key.parts);
        let columns: IndexSet<_> = parts
            .flat_map(|part| &part.columns)
            .map(String::as_str)
            .collect();
        lines.push(format!(
            "  {} ({}): {}",
            project.tables[scan.table].id(),
            table_size(scan),
            rows_read(&scan.extent)
        ));
        lines.push(format!("    {}", Vec::from_iter(columns).join(", ")));
    }
    if !left_out.is_empty() {
        lines.push("Not measured:".to_owned());
        lines.extend(left_out.iter().map(|reason| format!("  {reason}")));
    }
    lines.join("\n") + "\n"
}

pub(super) fn rows_read(extent: &Extent) -> String {
    match extent {
        Extent::Whole => "all rows".to_owned(),
        Extent::Recent { column, .. } => {
            format!("the rows of the last {RECENT_DAYS} days by {column}")
        }
    }
}

/// `54000 rows, 1.5 GiB in all columns, 400 days`
fn table_size(scan: &Scan) -> String {
    let facts = &scan.facts;
    let days = facts
        .partition
        .as_ref()
        .and_then(|partition| partition.days);
    let figures = [
        facts.rows.map(|rows| count(rows as usize, "row")),
        facts
            .bytes
            .map(|bytes| format!("{} in all columns", size(bytes as i64))),
        days.map(|days| count(days as usize, "day")),
    ];
    let known: Vec<_> = figures.into_iter().flatten().collect();
    if known.is_empty() {
        "size unknown".to_owned()
    } else {
        known.join(", ")
    }
}
