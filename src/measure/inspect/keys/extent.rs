//! How much of a table a scan may read.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::project::facts::{TableFacts, TableKind};
use crate::support::date_type::DateType;
use crate::warehouse::Warehouse;

/// The finished days whose partitions stand for a table.
pub(super) const RECENT_DAYS: u8 = 7;

#[derive(Debug, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// `column` is SQL, and the bounds are literals. `end` is excluded.
    Recent {
        column: String,
        start: String,
        end: String,
    },
}

impl Extent {
    /// Where bytes are billed, a scan that may cross partitions has a bound, or else the reason why there is no scan.
    pub(super) fn of(
        identifier: &str,
        facts: &TableFacts,
        warehouse: &Warehouse,
    ) -> Result<Self, &'static str> {
        let is_required = facts
            .partition
            .as_ref()
            .is_some_and(|partition| partition.required);
        if !warehouse.bills_bytes && !is_required {
            return Ok(Self::Whole);
        }
        let Some(partition) = &facts.partition else {
            return match facts.kind {
                _ if identifier.ends_with('*') => {
                    Err("its shards are not named by date, so no scan of it has a bound")
                }
                Some(TableKind::Table) => Ok(Self::Whole),
                _ => Err("it is not a plain table, so its cost and its partitions are unknown"),
            };
        };
        let is_named = |name: &String| name.eq_ignore_ascii_case(&partition.column);
        let holds_dates = match facts.column(&partition.column) {
            Some((_, data_type)) => DateType::of(data_type).is_some(),
            None => warehouse.pseudo_columns.iter().any(is_named),
        };
        if !holds_dates {
            return Err("it is not partitioned by a date, so no scan of it has a bound");
        }
        let is_shard = warehouse.shard_column.as_ref().is_some_and(is_named);
        let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
        let [start, end] = [today - i64::from(RECENT_DAYS).days(), today].map(|day| {
            if is_shard {
                format!("'{}'", day.strftime("%Y%m%d"))
            } else {
                format!("{}'{day}'", warehouse.date_prefix)
            }
        });
        Ok(Self::Recent {
            column: warehouse.column(&partition.column),
            start,
            end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The column and the first bound, with each digit as `9`.
    fn extent(adapter: &str, identifier: &str, facts: &str) -> String {
        let facts = serde_yaml::from_str(facts).unwrap();
        match Extent::of(identifier, &facts, Warehouse::for_adapter(adapter).unwrap()) {
            Ok(Extent::Whole) => "whole".into(),
            Ok(Extent::Recent { column, start, .. }) => {
                format!("{column} {}", start.replace(char::is_numeric, "9"))
            }
            Err(_) => "none".into(),
        }
    }

    #[test]
    fn where_bytes_are_billed_partitions_are_bounded_or_left_alone() {
        let by_day = "{kind: table, partition: {column: day}, columns: {day: date}}";
        let cases = [
            ("postgres", "t", by_day, "whole"),
            ("postgres", "t", "{kind: view}", "whole"),
            ("bigquery", "t", "{kind: table}", "whole"),
            ("bigquery", "t", by_day, "day '9999-99-99'"),
            ("athena", "t", by_day, "day date '9999-99-99'"),
            (
                "bigquery",
                "t",
                "{partition: {column: _PARTITIONTIME}}",
                "_PARTITIONTIME '9999-99-99'",
            ),
            (
                "bigquery",
                "t_*",
                "{partition: {column: _TABLE_SUFFIX}}",
                "_TABLE_SUFFIX '99999999'",
            ),
            ("bigquery", "t_*", "{kind: table}", "none"),
            ("bigquery", "t", "{kind: view}", "none"),
            ("bigquery", "t", "{kind: external}", "none"),
            (
                "bigquery",
                "t",
                "{partition: {column: n}, columns: {n: INT64}}",
                "none",
            ),
        ];
        for (adapter, identifier, facts, expected) in cases {
            assert_eq!(
                extent(adapter, identifier, facts),
                expected,
                "{adapter} {facts}"
            );
        }
    }
}
