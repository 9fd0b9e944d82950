//! Counts a table's keys with one query. Only counts come back, and never a value.

use serde_json::json;

use super::extent::Extent;
use super::notice::rows_read;
use super::rounded_share;
use super::wanted::{Need, WantedKey};
use crate::analysis::Analysis;
use crate::measure::dbt::{Answer, Attempt, Dbt, Item};
use crate::measure::inspect::{item, rounded};
use crate::project::TableId;
use crate::project::facts::{KeyFacts, TableFacts};
use crate::support::diagnostic::Result;
use crate::warehouse::Warehouse;

const SCRIPT: &str = include_str!("../../../../scaffolds/inspect/keys.sql");

pub(super) struct Scan {
    pub table: TableId,
    pub facts: TableFacts,
    pub extent: Extent,
    pub keys: Vec<WantedKey>,
}

/// For each scan, the figures or what went wrong.
pub(super) fn run(
    dbt: &Dbt,
    analysis: &Analysis,
    scans: &[Scan],
) -> Result<Vec<Attempt<Vec<KeyFacts>>>> {
    let items: Vec<_> = scans.iter().map(|scan| scan.item(analysis)).collect();
    let answers = dbt.try_each("Scanning", SCRIPT, &items)?;
    let results = scans.iter().zip(answers);
    Ok(results
        .map(|(scan, answer)| scan.figures(&answer?, analysis.config.warehouse))
        .collect())
}

impl Scan {
    fn item(&self, analysis: &Analysis) -> Item {
        let (source, warehouse) = (
            &analysis.project.tables[self.table],
            analysis.config.warehouse,
        );
        let counted =
            |key: &WantedKey| json!({"parts": key.sql(), "estimator": estimator(key, warehouse)});
        let range = match &self.extent {
            Extent::Whole => json!(null),
            Extent::Recent { column, start, end } => {
                json!({"column": column, "start": start, "end": end})
            }
        };
        let mut item = item(source);
        item.input["counted"] = self.keys.iter().map(counted).collect();
        item.input["as_text"] = json!(warehouse.text);
        item.input["range"] = range;
        item
    }

    fn figures(&self, answer: &Answer, warehouse: &Warehouse) -> Attempt<Vec<KeyFacts>> {
        let number = |name: &str| {
            answer
                .number(name)
                .ok_or(format!("the answer has no `{name}`"))
        };
        let rows = number("row_count")?;
        if rows == 0 {
            return Err(format!(
                "it read {}, and there are none",
                rows_read(&self.extent)
            ));
        }
        let mut figures = Vec::new();
        for (key, position) in self.keys.iter().zip(1..) {
            let counts = Counts {
                rows,
                filled: number(&format!("filled_{position}"))?,
                distinct: number(&format!("distinct_{position}"))?,
                is_exact: estimator(key, warehouse).is_none(),
                is_partial: self.extent != Extent::Whole || self.facts.row_security,
            };
            figures.push(counts.facts(key.name()));
        }
        Ok(figures)
    }
}

/// The SQL that estimates the key's distinct values. `None` where they are counted exactly.
fn estimator<'a>(key: &WantedKey, warehouse: &'a Warehouse) -> Option<&'a str> {
    match key.need {
        Need::Estimate => warehouse.inspect.approximate_distinct.as_deref(),
        Need::Uniqueness => None,
    }
}

struct Counts {
    rows: u64,
    /// The rows in which no part of the key is null.
    filled: u64,
    distinct: u64,
    is_exact: bool,
    /// The table has more rows than the query saw.
    is_partial: bool,
}

impl Counts {
    fn facts(&self, key: Vec<String>) -> KeyFacts {
        KeyFacts {
            key,
            unique: self.unique(),
            distinct: Some(rounded(self.distinct.min(self.filled)).unwrap_or(0)),
            null_share: Some(rounded_share(1.0 - self.filled as f64 / self.rows as f64)),
            partial: self.is_partial,
        }
    }

    fn unique(&self) -> Option<bool> {
        // DuckDB's estimate can be a third too low, so only one under half shows a repeat.
        let margin = if self.is_exact { 1 } else { 2 };
        if self.distinct * margin < self.filled {
            Some(false)
        } else if self.is_exact && !self.is_partial && self.filled > 0 {
            Some(true)
        } else {
            None
        }
    }
}

#[test]
fn only_an_exact_count_of_every_row_shows_that_a_key_is_unique() {
    let unique = |filled, distinct, is_exact, is_partial| {
        Counts {
            rows: 100,
            filled,
            distinct,
            is_exact,
            is_partial,
        }
        .unique()
    };
    assert_eq!(unique(90, 90, true, false), Some(true));
    assert_eq!(unique(90, 89, true, false), Some(false));
    assert_eq!(unique(90, 89, true, true), Some(false));
    assert_eq!(unique(90, 40, false, false), Some(false));
    assert_eq!(unique(90, 90, true, true), None);
    assert_eq!(unique(90, 90, false, false), None);
    assert_eq!(unique(90, 60, false, false), None);
    assert_eq!(unique(0, 0, true, false), None);
}
