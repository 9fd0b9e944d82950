//! What `inspect` has recorded about the source tables, committed so that `sync` stays deterministic.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::project::files::File;
use crate::support::code::Code;
use crate::support::conflict::{Side, has_conflict, side};
use crate::support::diagnostic::{Diagnostic, Location, Result};
use crate::support::yaml;

const HEADER: &str = include_str!("../../scaffolds/inspect/header.yml");
const VERSION: u64 = 1;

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
    /// The warehouse shows each reader only some of its rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) row_security: bool,
    /// The columns that carry a policy tag or a masking policy in the warehouse, or that a column grant leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    /// Each column's name and type, as the warehouse spells them.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub columns: IndexMap<String, String>,
    /// What `inspect --keys` has measured.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<KeyFacts>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct KeyFacts {
    /// The key's parts as SQL, spelled as `plan` shows them.
    pub key: Vec<String>,
    /// No two rows share a value, nulls aside. `None` where an estimate or a partial count cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<bool>,
    /// About how many values it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<u64>,
    /// The share of rows, from 0 to 1, in which it is null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub null_share: Option<f64>,
    /// Only some rows were counted, such as the recent partitions, so the table may have many more values.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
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
    /// The facts about a key, whatever the order of its parts.
    pub fn key(&self, parts: &[&str]) -> Option<&KeyFacts> {
        self.keys.iter().find(|facts| {
            facts.key.len() == parts.len()
                && facts.key.iter().all(|part| parts.contains(&part.as_str()))
        })
    }

    /// The warehouse's spelling of a column's name, and its type.
    pub fn column(&self, name: &str) -> Option<(&str, &str)> {
        let found = self
            .columns
            .iter()
            .find(|(column, _)| column.eq_ignore_ascii_case(name));
        found.map(|(column, data_type)| (column.as_str(), data_type.as_str()))
    }
}

/// Reads the facts file. Where git has left a conflict in it, the tables of both sides count.
pub fn parse(file: &File) -> Result<Facts> {
    let mut facts = parse_side(file, &side(&file.text, Side::Ours))?;
    if has_conflict(&file.text) {
        facts.extend(parse_side(file, &side(&file.text, Side::Theirs))?);
    }
    Ok(facts)
}

/// The facts file, with one block for each table.
pub(crate) fn to_text(facts: &Facts) -> String {
    let mut text = format!("{HEADER}version: {VERSION}\ntables:\n");
    for table in facts {
        let block = serde_yaml::to_string(&BTreeMap::from([table])).expect("facts are plain data");
        text.push('\n');
        text.extend(block.split_inclusive('\n').flat_map(|line| ["  ", line]));
    }
    text
}

fn parse_side(file: &File, text: &str) -> Result<Facts> {
    const REMEDY: &str = "delete the file, and run `dbt-thimble inspect` to write it again";
    let invalid = |message: String, line: usize, help: &str| {
        Diagnostic::error(Code::InvalidFacts, message)
            .at(Location::new(&file.path, line))
            .help(help)
    };
    let root = yaml::parse(&file.path, text)?;
    let line = root["version"].mark.line;
    match root["version"].to_json().as_u64() {
        Some(VERSION) => {}
        Some(2..) => {
            return Err(invalid(
                "a newer dbt-thimble wrote this file".into(),
                line,
                "upgrade dbt-thimble",
            ));
        }
        _ => {
            return Err(invalid(
                "the facts file has no valid `version`".into(),
                line,
                REMEDY,
            ));
        }
    }
    let table = |(id, entry): (&str, &yaml::Entry)| match serde_path_to_error::deserialize(
        entry.node.to_json(),
    ) {
        Ok(facts) => Ok((id.to_owned(), facts)),
        Err(error) => Err(invalid(
            format!("the facts about {id} are not valid: {error}"),
            entry.key.line,
            REMEDY,
        )),
    };
    root["tables"].entries().map(table).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: &str) -> Result<Facts> {
        parse(&File {
            path: crate::project::files::FACTS_FILE.into(),
            writable: None,
            text: text.into(),
        })
    }

    #[test]
    fn both_sides_of_a_conflict_get_the_lines_they_share() {
        let facts = read(
            "version: 1\ntables:\n<<<<<<< HEAD\n  a.x:\n    rows: 1\n||||||| base\n  a.old:\n=======\n  a.y:\n    rows: 2\n\
             >>>>>>> other\n    columns: {id: int}\n",
        )
        .unwrap();
        let found: Vec<_> = facts
            .iter()
            .map(|(id, table)| (id.as_str(), table.rows, table.columns.len()))
            .collect();
        assert_eq!(found, [("a.x", Some(1), 1), ("a.y", Some(2), 1)]);
    }

    #[test]
    fn a_bad_value_is_reported_at_its_table() {
        let error = read("version: 1\ntables:\n  a.x:\n    rows: many\n").unwrap_err();
        assert_eq!(error.labels[0].location.line, Some(3));
        assert!(
            error.message.contains("a.x") && error.message.contains("rows"),
            "{}",
            error.message
        );
    }

    #[test]
    fn a_newer_format_is_refused() {
        assert_eq!(
            read("version: 2\n").unwrap_err().help.as_deref(),
            Some("upgrade dbt-thimble")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_name_survives_the_file(
            id in "[ -~é\n]{1,12}",
            name in "no|on|y|null|~|010|1e3|1_0|2024-01-01|[ -~é\n]{1,8}",
        ) {
            let columns = [(name.clone(), name.clone())].into();
            let facts = Facts::from([(id, TableFacts { protected: vec![name], columns, ..Default::default() })]);
            prop_assert_eq!(read(&to_text(&facts)), Ok(facts));
        }
    }
}
