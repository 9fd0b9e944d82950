//! Gathers [`Facts`](crate::project::facts::Facts) about the source tables, from dbt's catalog or from the warehouse.

mod catalog;
mod keys;
mod metadata;

pub(crate) use catalog::{from_catalog, with_recorded};
pub(crate) use keys::Survey;
pub(crate) use metadata::from_warehouse;

use serde_json::json;

use crate::measure::dbt::Item;
use crate::project::SourceTable;
use crate::project::facts::TableKind;

/// Names a table to a script.
fn item(table: &SourceTable) -> Item {
    Item {
        label: table.id(),
        input: json!({"source": table.source, "table": table.name}),
    }
}

/// Rounds down to two digits, so that a table's growth seldom changes the committed facts, and a
/// table stays on its side of any round limit. Zero counts as unknown: it is what Postgres and
/// Spark say of a table that was never analysed.
fn rounded(size: u64) -> Option<u64> {
    let unit = 10_u64.pow(size.checked_ilog10()?.saturating_sub(1));
    Some(size - size % unit)
}

/// Reads a warehouse's own word for what a relation is, such as `BASE TABLE`.
fn kind(word: &str) -> Option<TableKind> {
    let word = word.to_lowercase();
    if word.contains("view") {
        Some(TableKind::View)
    } else if word.contains("external") || word.contains("foreign") {
        Some(TableKind::External)
    } else {
        (!word.is_empty()).then_some(TableKind::Table)
    }
}

#[test]
fn rounding_keeps_a_table_on_its_side_of_a_round_limit() {
    let sizes = [7, 99, 9_999, 10_000, 10_999, 1_234_567];
    assert_eq!(
        sizes.map(rounded),
        [7, 99, 9_900, 10_000, 10_000, 1_200_000].map(Some)
    );
    assert_eq!(rounded(0), None);
}
