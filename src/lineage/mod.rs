//! Traces columns through the models' SQL down to source tables, and reports the joins, keys and
//! dates that it finds there, each with its evidence.
//!
//! 1. `parse` and `lower` reduce each node, in parallel, to an `outline` of its selects.
//! 2. `resolve`, `place` and `positions` find what a column holds, and `origins` writes that
//!    over source tables.
//! 3. `keys`, `dates` and `links` ask about the columns that matter to them. `pairs`, `tags`,
//!    `filters` and `bridges` serve `links`, and `direction` makes joins of its findings.

mod bounds;
mod bridges;
mod catalog;
mod dates;
mod direction;
mod filters;
mod found;
mod functions;
mod grammar;
mod keys;
mod links;
mod lower;
mod mentions;
mod naming;
mod origins;
mod outline;
mod pairs;
mod parse;
mod place;
mod positions;
mod repair;
mod resolve;
mod shape;
mod snippet;
mod tags;
mod unrendered;
mod values;

use rayon::prelude::*;

pub use found::*;

use self::catalog::Catalog;
use self::grammar::Grammar;
use self::keys::Keys;
use self::links::Links;
use self::lower::Lowering;
use self::outline::{Mentions, Outline};
use self::resolve::Resolver;
use crate::diagnostic::Location;
use crate::expand::{Expansion, Query};
use crate::facts::Facts;
use crate::project::{NodeId, NodeKind, Project};
use crate::warehouse::Warehouse;

/// `expansions` has one entry for each of the project's nodes.
pub fn trace(project: &Project, expansions: &[Expansion], warehouse: &Warehouse, facts: &Facts) -> Lineage {
    let catalog = Catalog::new(project, expansions, Grammar::new(warehouse), facts);
    let (outlines, problems): (Vec<_>, Vec<_>) =
        (0..project.nodes.len()).into_par_iter().map(|node| outline(node, &catalog)).unzip();
    let mut resolver = Resolver::new(&catalog, &outlines);
    let keys = Keys::find(&mut resolver);
    let Links { links, untraced, cut_short } = links::find(&mut resolver, &keys);
    let dates = dates::find(&mut resolver);
    let joins = direction::joins(links, &keys, &dates);

    let mut lineage = Lineage { joins, untraced, dates, unique_keys: keys.into_list(), ..Lineage::default() };
    for (node, (outline, problem)) in outlines.iter().zip(problems).enumerate() {
        let is_reported = matches!(project.nodes[node].kind, NodeKind::Model | NodeKind::Snapshot);
        let problem = problem
            .or_else(|| cut_short.contains(&node).then(|| "its keys pass through too many models to follow".into()));
        lineage.models += usize::from(is_reported && expansions[node].enabled);
        lineage.unchecked.extend(problem.filter(|_| is_reported).map(|problem| (node, problem)));
        add_mentions(&mut lineage, project, node, &outline.mentions);
    }
    lineage.pseudo_columns.sort_by_key(|column| (column.table, column.name.to_lowercase()));
    lineage.pseudo_columns.dedup_by_key(|column| (column.table, column.name.to_lowercase()));
    drop(resolver);
    rayon::spawn(|| drop(outlines));
    lineage
}

/// A user's column name or SQL. `None` unless it reads some column, and one row alone.
pub fn expression(sql: &str, warehouse: &Warehouse) -> Option<Expression> {
    snippet::expression(sql, Grammar::new(warehouse))
}

/// The days to which a condition limits each column. `None` if it does not parse.
pub fn date_bounds(condition: &str, warehouse: &Warehouse) -> Option<Vec<DateBound>> {
    let grammar = Grammar::new(warehouse);
    Some(bounds::of(&parse::expression(condition, grammar)?, grammar))
}

/// `None` unless the query selects from a source table.
pub fn sample_shape(query: &Query, warehouse: &Warehouse) -> Option<SampleShape> {
    shape::of(query, Grammar::new(warehouse))
}

/// A node's outline, and why it is incomplete.
fn outline(node: NodeId, catalog: &Catalog) -> (Outline, Option<String>) {
    let expansion = &catalog.expansions[node];
    if !expansion.enabled {
        return (Outline::default(), None);
    }
    let identifiers = |relation| catalog.identifier(relation);
    let mut lowering = Lowering::new(catalog.grammar, &identifiers, node);
    let failures: Vec<_> =
        expansion.queries.iter().filter_map(|query| Some((query, lowering.read(query).err()?))).collect();
    let mut outline = lowering.finish();
    failures.iter().for_each(|(query, _)| mentions::scan(query, catalog, &mut outline.mentions));
    if expansion.problem.is_some() {
        mentions::scan(&unrendered::sketch(node, catalog), catalog, &mut outline.mentions);
    }
    if catalog.project.nodes[node].kind == NodeKind::Analysis {
        outline = Outline { mentions: outline.mentions, ..Outline::default() };
    }
    let problem = failures.first().filter(|_| failures.len() == expansion.queries.len()).map(|(query, failure)| {
        let line = failure.line.map(|line| format!(" at line {}", lower::file_line(&query.lines, line)));
        format!("its SQL could not be parsed{}: {}", line.unwrap_or_default(), failure.reason)
    });
    (outline, expansion.problem.clone().or(problem))
}

fn add_mentions(lineage: &mut Lineage, project: &Project, node: NodeId, mentions: &Mentions) {
    let mut own_names = mentions.own_names.clone();
    own_names.sort_by_key(|&(table, line, with_schema)| (line, table, !with_schema));
    own_names.dedup_by_key(|&mut (table, line, _)| (table, line));
    let own_name = |(table, line, with_schema)| OwnName { node, table, line, with_schema };
    lineage.own_names.extend(own_names.into_iter().map(own_name));
    let file = &project.nodes[node].file.path;
    for (table, name, line) in mentions.pseudo_columns.iter().filter(|_| project.nodes[node].kind != NodeKind::Analysis)
    {
        lineage.pseudo_columns.push(PseudoColumn {
            table: *table,
            name: name.clone(),
            evidence: Location::new(file, *line),
        });
    }
}
