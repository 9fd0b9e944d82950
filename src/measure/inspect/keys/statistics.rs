//! What a warehouse already knows of a table's keys, which saves a scan.

use std::collections::BTreeMap;

use super::rounded_share;
use super::wanted::{Need, WantedKey};
use crate::analysis::Analysis;
use crate::lineage::Expression;
use crate::measure::dbt::{Answer, Dbt};
use crate::measure::inspect::{item, rounded};
use crate::project::TableId;
use crate::project::facts::KeyFacts;
use crate::support::diagnostic::Result;
use crate::warehouse::Warehouse;

const SCRIPT: &str = include_str!("../../../../scaffolds/inspect/statistics.sql");

#[derive(Default)]
pub(super) struct Statistics {
    columns: BTreeMap<String, Column>,
    /// The columns of each enforced unique index, by its name.
    unique_indexes: BTreeMap<String, Vec<String>>,
}

struct Column {
    distinct: u64,
    null_share: f64,
    /// The warehouse has seen one value in two rows.
    repeats: bool,
}

/// One for each table. It is empty where the warehouse has none, or refuses them.
pub(super) fn read(dbt: &Dbt, analysis: &Analysis, tables: &[TableId]) -> Result<Vec<Statistics>> {
    let Some(query) = &analysis.config.warehouse.inspect.key_statistics else {
        return Ok(tables.iter().map(|_| Statistics::default()).collect());
    };
    let items: Vec<_> = tables
        .iter()
        .map(|&table| item(&analysis.project.tables[table]))
        .collect();
    let script = SCRIPT.replace("<< key_statistics >>", query);
    let answers = dbt.try_each("Reading statistics of", &script, &items)?;
    Ok(answers
        .into_iter()
        .map(|answer| Statistics::of(&answer.unwrap_or_default()))
        .collect())
}

impl Statistics {
    fn of(answer: &Answer) -> Self {
        let mut statistics = Self::default();
        for row in answer.rows() {
            let Some(name) = row.text("column_name").map(str::to_owned) else {
                continue;
            };
            let null_share = row
                .text("nulls_fraction")
                .and_then(|share| share.parse().ok());
            if let Some(index) = row.text("unique_index") {
                statistics
                    .unique_indexes
                    .entry(index.to_owned())
                    .or_default()
                    .push(name);
            } else if let (Some(distinct), Some(null_share)) =
                (row.number("distinct_values_count"), null_share)
            {
                let repeats = row.flag("repeats");
                statistics.columns.insert(
                    name,
                    Column {
                        distinct,
                        null_share,
                        repeats,
                    },
                );
            }
        }
        statistics
    }

    /// The figures of a key in a table of so many `rows`, if the statistics have all that is needed.
    pub(super) fn settle(
        &self,
        key: &WantedKey,
        rows: Option<u64>,
        warehouse: &Warehouse,
    ) -> Option<KeyFacts> {
        let names: Vec<_> = key
            .parts
            .iter()
            .map(|part| stored_name(part, warehouse))
            .collect::<Option<_>>()?;
        let columns: Option<Vec<_>> = names.iter().map(|name| self.columns.get(name)).collect();
        let covers = |index: &Vec<String>| index.iter().all(|name| names.contains(name));
        let is_indexed = self.unique_indexes.values().any(covers);
        let (unique, distinct, null_share) = match columns?.as_slice() {
            [column] if is_indexed => (Some(true), column.distinct, column.null_share),
            [column] if column.repeats => (Some(false), column.distinct, column.null_share),
            [column] if key.need == Need::Estimate => (None, column.distinct, column.null_share),
            several if is_indexed && several.iter().all(|column| column.null_share == 0.0) => {
                (Some(true), rows?, 0.0)
            }
            _ => return None,
        };
        Some(KeyFacts {
            key: key.name(),
            unique,
            distinct: Some(rounded(distinct).unwrap_or(0)),
            null_share: Some(rounded_share(null_share)),
            partial: false,
        })
    }
}

/// A bare column's name in the catalog. The warehouses that have statistics fold names to lower case.
fn stored_name(part: &Expression, warehouse: &Warehouse) -> Option<String> {
    let name = part.columns.first().filter(|_| part.bare)?;
    if warehouse.grammar.exact_quotes && part.sql.starts_with(warehouse.quote) {
        Some(name.clone())
    } else {
        Some(name.to_lowercase())
    }
}
