//! Facts from the warehouse's own metadata. No table is scanned.

use serde_json::json;

use super::{kind, rounded};
use crate::dbt::{Dbt, Item, Row};
use crate::diagnostic::Result;
use crate::facts::{Facts, Partition, TableFacts};
use crate::project::{Project, TableId};
use crate::warehouse::Warehouse;

const SCRIPT: &str = include_str!("../../scaffolds/inspect/table.sql");

/// The facts about those of `tables` that exist in the warehouse.
pub fn from_warehouse(dbt: &Dbt, project: &Project, tables: &[TableId], warehouse: &Warehouse) -> Result<Facts> {
    let script =
        SCRIPT.replace("<< schema >>", &warehouse.inspect.schema).replace("<< table >>", &warehouse.inspect.table);
    let tables = tables.iter().map(|&id| &project.tables[id]);
    let items: Vec<_> = tables
        .map(|table| Item { label: table.id(), input: json!({"source": table.source, "table": table.name}) })
        .collect();
    let answers = dbt.for_each("Inspecting", &script, &items)?;
    let found = items.into_iter().zip(answers).map(|(item, rows)| (item.label, facts(&rows)));
    Ok(found.filter(|(_, facts)| *facts != TableFacts::default()).collect())
}

/// The first row to state a fact about the table decides it.
fn facts(rows: &[Row]) -> TableFacts {
    let text = |name| rows.iter().find_map(|row| row.text(name));
    let size = |name| rows.iter().find_map(|row| row.number(name)).and_then(rounded);
    let name = |row: &Row| row.text("column_name").map(str::to_owned);
    TableFacts {
        kind: text("kind").and_then(kind),
        rows: size("row_count"),
        bytes: size("byte_count"),
        partition: text("partition_column").map(|column| Partition {
            column: column.to_owned(),
            required: rows.iter().any(|row| row.flag("partition_required")),
            days: size("partition_days"),
        }),
        protected: rows.iter().filter(|row| row.flag("is_protected")).filter_map(name).collect(),
        columns: rows.iter().filter_map(|row| Some((name(row)?, row.text("data_type")?.to_owned()))).collect(),
    }
}
