//! Measures the keys that the plan would otherwise guess about: whether each is unique, how many
//! values it has, and how often it is null.
//!
//! [`Survey::new`] takes what it can from statistics, and scans nothing. What is left is a list of
//! scans, one a table, which [`Survey::notice`] describes and [`Survey::finish`] runs.

mod extent;
mod notice;
mod scan;
mod statistics;
mod wanted;

use std::collections::BTreeMap;

use self::extent::Extent;
use self::scan::Scan;
use self::wanted::WantedKey;
use crate::analysis::Analysis;
use crate::measure::dbt::Dbt;
use crate::project::TableId;
use crate::project::facts::{Facts, KeyFacts};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result};

pub(crate) struct Survey<'a> {
    analysis: &'a Analysis,
    wanted: BTreeMap<TableId, Vec<WantedKey>>,
    measured: BTreeMap<TableId, Vec<KeyFacts>>,
    scans: Vec<Scan>,
    /// The tables and keys that cannot be measured, each with the reason.
    left_out: Vec<String>,
}

impl<'a> Survey<'a> {
    /// `tables` are those to measure, and the analysis has fresh facts about them.
    pub(crate) fn new(dbt: &Dbt, analysis: &'a Analysis, tables: &[TableId]) -> Result<Self> {
        let wanted = wanted::keys(analysis);
        let mut tables = tables.to_vec();
        tables.retain(|table| wanted.contains_key(table));
        let statistics = statistics::read(dbt, analysis, &tables)?;
        let mut survey = Self {
            analysis,
            wanted,
            measured: BTreeMap::new(),
            scans: Vec::new(),
            left_out: Vec::new(),
        };
        for (table, statistics) in tables.into_iter().zip(statistics) {
            survey.prepare(table, &statistics);
        }
        Ok(survey)
    }

    fn prepare(&mut self, table: TableId, statistics: &statistics::Statistics) {
        let source = &self.analysis.project.tables[table];
        let (id, warehouse) = (source.id(), self.analysis.config.warehouse);
        let facts = self.analysis.facts.get(&id).cloned().unwrap_or_default();
        let mut to_scan = Vec::new();
        for key in &self.wanted[&table] {
            if let Some(column) = key.missing_column(&facts, warehouse) {
                self.left_out
                    .push(format!("{id}({key}): the table has no column `{column}`"));
            } else if let Some(found) = statistics.settle(key, facts.rows, warehouse) {
                self.measured.entry(table).or_default().push(found);
            } else {
                to_scan.push(key.clone());
            }
        }
        if to_scan.is_empty() {
            return;
        }
        match Extent::of(&source.identifier, &facts, warehouse) {
            Ok(extent) => self.scans.push(Scan {
                table,
                facts,
                extent,
                keys: to_scan,
            }),
            Err(reason) => self.left_out.push(format!("{id}: {reason}")),
        }
    }

    /// What [`Self::finish`] will scan.
    pub(crate) fn notice(&self) -> String {
        notice::text(&self.analysis.project, &self.scans, &self.left_out)
    }

    /// Scans, and records the keys in `facts`. Gives a warning for each table that gave no figures.
    pub(crate) fn finish(mut self, dbt: &Dbt, facts: &mut Facts) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        let results = scan::run(dbt, self.analysis, &self.scans)?;
        for (scan, result) in self.scans.iter().zip(results) {
            match result {
                Ok(keys) => self.measured.entry(scan.table).or_default().extend(keys),
                Err(cause) => {
                    let id = self.analysis.project.tables[scan.table].id();
                    let message = format!("could not measure the keys of {id}");
                    let warning = Diagnostic::warning(Code::KeysNotMeasured, message);
                    warnings.push(
                        warning
                            .note(cause)
                            .help("any figures recorded earlier stay"),
                    );
                }
            }
        }
        for (table, source) in self.analysis.project.tables.iter_enumerated() {
            self.record(table, source.id(), facts);
        }
        Ok(warnings)
    }

    /// A key that is still in use keeps its earlier figures unless it has new ones. Any other goes.
    fn record(&self, table: TableId, id: String, facts: &mut Facts) {
        let measured = self.measured.get(&table).map_or(&[][..], Vec::as_slice);
        if measured.is_empty() && !facts.contains_key(&id) {
            return;
        }
        let facts = facts.entry(id).or_default();
        let figures = |key: &WantedKey| {
            let parts = key.sql();
            let new = measured.iter().find(|found| found.key == parts);
            new.or(facts.key(&parts)).cloned()
        };
        facts.keys = self
            .wanted
            .get(&table)
            .into_iter()
            .flatten()
            .filter_map(figures)
            .collect();
    }
}

/// Rounds to whole percents. Only none of the rows is 0, and only all of them is 1.
fn rounded_share(share: f64) -> f64 {
    if share <= 0.0 || share >= 1.0 {
        return share.clamp(0.0, 1.0);
    }
    (share * 100.0).round().clamp(1.0, 99.0) / 100.0
}

#[test]
fn a_share_is_never_rounded_to_none_or_all() {
    let shares = [0.0, 0.0001, 0.254, 0.9999, 1.0];
    assert_eq!(shares.map(rounded_share), [0.0, 0.01, 0.25, 0.99, 1.0]);
}
