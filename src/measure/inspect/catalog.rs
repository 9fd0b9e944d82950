//! Facts from the `catalog.json` that `dbt docs generate` writes.

use std::fs;

use camino::Utf8Path;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{kind, rounded};
use crate::project::Project;
use crate::project::facts::{Facts, Partition, TableFacts};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result};
use crate::warehouse::Warehouse;

/// The adapters' names for one statistic.
const ROWS: &[&str] = &["num_rows", "row_count", "rows"];
const BYTES: &[&str] = &["num_bytes", "bytes", "size"];
const PARTITION: &[&str] = &["partitioning_type"];
const DATE_SHARDS: &[&str] = &["date_shards"];

/// What dbt-bigquery lists as the column of an external table.
const UNKNOWN_COLUMN: &str = "<unknown>";

/// The facts about each of the project's source tables that the catalog at `path` lists.
pub(crate) fn from_catalog(
    path: &Utf8Path,
    project: &Project,
    warehouse: &Warehouse,
) -> Result<Facts> {
    let bytes = fs::read(path).map_err(|error| Diagnostic::io("read", path, error))?;
    let catalog: Catalog = serde_json::from_slice(&bytes).map_err(|error| {
        Diagnostic::error(
            Code::InvalidCatalog,
            format!("this is not a catalog that dbt wrote: {error}"),
        )
        .at(Location::file(path))
        .help("run `dbt docs generate` to write it again, or delete it")
    })?;
    let facts = project.tables.iter().filter_map(|table| {
        let unique_id = format!(
            "source.{}.{}",
            project.packages[table.package].name,
            table.id()
        );
        Some((
            table.id(),
            catalog.sources.get(&unique_id)?.facts(warehouse),
        ))
    });
    Ok(facts.collect())
}

/// A catalog's facts, with those `recorded` from the warehouse that no catalog holds.
pub(crate) fn with_recorded(mut catalog: Facts, recorded: &Facts) -> Facts {
    for (table, recorded) in catalog
        .iter_mut()
        .filter_map(|(id, table)| Some((table, recorded.get(id)?)))
    {
        table.rows = table.rows.or(recorded.rows);
        table.bytes = table.bytes.or(recorded.bytes);
        table.row_security = recorded.row_security;
        table.protected.clone_from(&recorded.protected);
        let (new, old) = (table.partition.take(), recorded.partition.clone());
        table.partition = old
            .filter(|old| new.as_ref().is_none_or(|new| new.column == old.column))
            .or(new);
    }
    catalog
}

#[derive(Deserialize)]
struct Catalog {
    sources: FxHashMap<String, Table>,
}

#[derive(Deserialize)]
struct Table {
    metadata: Metadata,
    #[serde(default)]
    columns: IndexMap<String, Column>,
    #[serde(default)]
    stats: FxHashMap<String, Statistic>,
}

#[derive(Deserialize)]
struct Metadata {
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct Column {
    r#type: String,
    index: i64,
}

#[derive(Deserialize)]
struct Statistic {
    value: Json,
    include: bool,
}

impl Table {
    fn facts(&self, warehouse: &Warehouse) -> TableFacts {
        let days = self.size(DATE_SHARDS);
        let column = self
            .statistic(PARTITION)
            .and_then(Json::as_str)
            .map(|column| (column, None));
        let shards = days.and(warehouse.shard_column.as_deref());
        let partition = column.or(shards.map(|column| (column, days)));
        TableFacts {
            keys: Vec::new(),
            kind: self.metadata.r#type.as_deref().and_then(kind),
            rows: self.size(ROWS),
            bytes: self.size(BYTES),
            partition: partition.map(|(column, days)| Partition {
                column: column.to_owned(),
                required: false,
                days,
            }),
            row_security: false,
            protected: Vec::new(),
            columns: self.top_level_columns(),
        }
    }

    fn statistic(&self, names: &[&str]) -> Option<&Json> {
        names
            .iter()
            .filter_map(|name| self.stats.get(*name))
            .find(|found| found.include)
            .map(|found| &found.value)
    }

    /// Adapters write sizes as whole numbers, as fractions and as text.
    fn size(&self, names: &[&str]) -> Option<u64> {
        let value = self.statistic(names)?;
        rounded(value.as_f64().or_else(|| value.as_str()?.parse().ok())? as u64)
    }

    /// A catalog also lists each field of a struct, as `column.field`.
    fn top_level_columns(&self) -> IndexMap<String, String> {
        let is_field = |name: &str| {
            name.split_once('.')
                .is_some_and(|(column, _)| self.columns.contains_key(column))
        };
        let mut columns: Vec<_> = self
            .columns
            .iter()
            .filter(|(name, _)| *name != UNKNOWN_COLUMN && !is_field(name))
            .collect();
        columns.sort_by_key(|(_, column)| column.index);
        columns
            .into_iter()
            .map(|(name, column)| (name.clone(), column.r#type.clone()))
            .collect()
    }
}
