//! Facts from the warehouse's own metadata. No table is scanned.

use super::{item, kind, rounded};
use crate::measure::dbt::{Answer, Dbt};
use crate::project::facts::{Facts, Partition, TableFacts};
use crate::project::{Project, TableId};
use crate::support::diagnostic::Result;
use crate::warehouse::Warehouse;

const SCRIPT: &str = include_str!("../../../scaffolds/inspect/table.sql");

/// The facts about those of `tables` that exist in the warehouse.
pub(crate) fn from_warehouse(
    dbt: &Dbt,
    project: &Project,
    tables: &[TableId],
    warehouse: &Warehouse,
) -> Result<Facts> {
    let script = SCRIPT
        .replace("<< schema >>", &warehouse.inspect.schema)
        .replace("<< table >>", &warehouse.inspect.table);
    let items: Vec<_> = tables.iter().map(|&id| item(&project.tables[id])).collect();
    let answers = dbt.for_each("Inspecting", &script, &items)?;
    let found = items
        .into_iter()
        .zip(answers)
        .map(|(item, answer)| (item.label, facts(&answer)));
    Ok(found
        .filter(|(_, facts)| *facts != TableFacts::default())
        .collect())
}

/// The first row to state a fact about the table decides it.
fn facts(answer: &Answer) -> TableFacts {
    let size = |name| answer.number(name).and_then(rounded);
    let name = |row: &Answer| row.text("column_name").map(str::to_owned);
    TableFacts {
        keys: Vec::new(),
        kind: answer.text("kind").and_then(kind),
        rows: size("row_count"),
        bytes: size("byte_count"),
        partition: answer.text("partition_column").map(|column| Partition {
            column: column.to_owned(),
            required: answer.flag("partition_required"),
            days: size("partition_days"),
        }),
        row_security: answer.flag("row_security"),
        protected: answer
            .rows()
            .filter(|row| row.flag("is_protected"))
            .filter_map(|row| name(&row))
            .collect(),
        columns: answer
            .rows()
            .filter_map(|row| Some((name(&row)?, row.text("data_type")?.to_owned())))
            .collect(),
    }
}
