//! Merges the joins that the SQL shows with those that `thimble.yml` declares and ignores.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::by_hand::ByHand;
use super::traits::{has_few_values, is_eventful};
use super::{Inputs, TableDate, columns};
use crate::config::{JoinEnd, JoinRule};
use crate::heuristics;
use crate::lineage::{Join, JoinKind, Side};
use crate::project::TableId;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result};

/// A key that this many others join to is their parent.
const HUB_JOINS: usize = 8;

/// A join's tables and source columns, whichever way round and in whatever order it is written.
type Identity = [(TableId, BTreeSet<String>); 2];

pub(crate) fn merge(
    inputs: Inputs,
    tables: &BTreeSet<TableId>,
    by_hand: &ByHand,
    dates: &BTreeMap<TableId, TableDate>,
    findings: &mut Vec<Diagnostic>,
) -> Result<Vec<Join>> {
    let file = &inputs.config.choices.file;
    let mut joins: BTreeMap<Identity, Vec<Join>> = BTreeMap::new();
    for join in inferred(inputs, by_hand, dates) {
        joins.entry(identity(&join)).or_default().push(join);
    }
    for ignored in declared(inputs, "ignore_joins", &file.ignore_joins)? {
        if joins.remove(&identity(&ignored)).is_none() {
            findings.push(
                Diagnostic::warning(
                    Code::UnusedIgnore,
                    "no model shows the join that this line ignores",
                )
                .at(ignored.evidence[0].clone())
                .help("delete the line, or copy the join from `dbt-thimble plan source.table`"),
            );
        }
    }
    for join in declared(inputs, "joins", &file.joins)? {
        let same = joins.entry(identity(&join)).or_default();
        if same.is_empty()
            || join
                .from
                .key
                .iter()
                .chain(&join.to.key)
                .any(|part| !part.bare)
        {
            same.retain(|found| (&found.from, &found.to) != (&join.from, &join.to));
            same.push(join);
            continue;
        }
        // The models know how the columns are compared, and the user knows which is the parent.
        for found in same {
            if columns_of(&found.from) != columns_of(&join.from) {
                std::mem::swap(&mut found.from, &mut found.to);
            }
            found.kind = JoinKind::Parent;
            found.evidence.splice(..0, join.evidence.clone());
        }
    }
    let in_use = |join: &Join| {
        tables.contains(&join.from.table) && tables.contains(&join.to.table) && join.from != join.to
    };
    let mut joins: Vec<_> = joins.into_values().flatten().filter(in_use).collect();
    joins.sort_by(|a, b| (&a.from, &a.to).cmp(&(&b.from, &b.to)));
    Ok(joins)
}

/// The lineage's joins, with the directions that only the tables and the whole graph show.
fn inferred(inputs: Inputs, by_hand: &ByHand, dates: &BTreeMap<TableId, TableDate>) -> Vec<Join> {
    let mut undirected: FxHashMap<&Side, usize> = FxHashMap::default();
    for join in inputs
        .lineage
        .joins
        .iter()
        .filter(|join| join.kind == JoinKind::Unknown)
    {
        for side in [&join.from, &join.to] {
            *undirected.entry(side).or_default() += 1;
        }
    }
    let unique: FxHashSet<_> = inputs
        .lineage
        .unique_keys
        .iter()
        .map(|(table, key)| (*table, key))
        .collect();
    let is_hub =
        |side: &Side, other: &Side| undirected[side] >= HUB_JOINS.max(4 * undirected[other]);
    let refine = |found: &Join| {
        let (mut join, to) = (found.clone(), found.to.table);
        let noun = || heuristics::noun(&inputs.project.tables[to].name);
        let repeats = || {
            is_eventful(noun(), dates.contains_key(&to) && !join.on_date)
                && !unique.contains(&(to, &found.to.key))
        };
        match found.kind {
            // No event table has one row for each country, whichever side of a left join it is on.
            JoinKind::Parent if has_few_values(found) && repeats() => join.kind = JoinKind::Unknown,
            JoinKind::Unknown if is_hub(&found.to, &found.from) => join.kind = JoinKind::Parent,
            JoinKind::Unknown if is_hub(&found.from, &found.to) => {
                std::mem::swap(&mut join.from, &mut join.to);
                join.kind = JoinKind::Parent;
            }
            _ => {}
        }
        // In dev a hand-written switch reads the recipe's sample, which stands for the real table.
        for side in [&mut join.from, &mut join.to] {
            side.table = by_hand
                .originals
                .get(&side.table)
                .copied()
                .unwrap_or(side.table);
        }
        join
    };
    inputs.lineage.joins.iter().map(refine).collect()
}

fn declared(inputs: Inputs, section: &str, rules: &[JoinRule]) -> Result<Vec<Join>> {
    let side = |end: &JoinEnd, at: &Location| {
        let table = inputs
            .rules
            .find(&end.table)
            .map_err(|error| error.at(at.clone()))?;
        let key = end
            .key
            .iter()
            .map(|text| columns::expression(inputs, table, text, at))
            .collect::<Result<_>>()?;
        Ok::<_, Diagnostic>(Side { table, key })
    };
    let join = |(index, rule): (usize, &JoinRule)| {
        let at = inputs.config.choices.locate(&[section, &index.to_string()]);
        Ok(Join {
            from: side(&rule.child, &at)?,
            to: side(&rule.parent, &at)?,
            kind: JoinKind::Parent,
            on_date: false,
            basis: crate::lineage::JoinBasis::Config,
            unique_is_guessed: false,
            walked_down: false,
            evidence: vec![at],
        })
    };
    rules.iter().enumerate().map(join).collect()
}

fn identity(join: &Join) -> Identity {
    let mut sides = [columns_of(&join.from), columns_of(&join.to)];
    sides.sort();
    sides
}

fn columns_of(side: &Side) -> (TableId, BTreeSet<String>) {
    (
        side.table,
        side.key
            .iter()
            .flat_map(|part| &part.columns)
            .map(|name| name.to_lowercase())
            .collect(),
    )
}
