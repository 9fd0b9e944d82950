//! What `inspect` has recorded about the source tables, committed so that `sync` stays deterministic.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub const FACTS_FILE: &str = ".thimble/facts.yml";

/// By `source.table`.
pub type Facts = BTreeMap<String, TableFacts>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct TableFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<TableKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partition>,
    /// The columns that carry a policy tag or a masking policy in the warehouse.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    /// Each column's name and type, as the warehouse spells them.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub columns: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TableKind {
    Table,
    View,
    External,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Partition {
    /// `_PARTITIONTIME` for a table that is partitioned by ingestion time.
    pub column: String,
    /// A query without a filter on the column is refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// How many days the partitions span.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<u64>,
}

impl TableFacts {
    /// The warehouse's spelling of a column's name, and its type.
    pub fn column(&self, name: &str) -> Option<(&str, &str)> {
        let found = self.columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name));
        found.map(|(column, data_type)| (column.as_str(), data_type.as_str()))
    }
}
