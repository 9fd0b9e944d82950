//! `select .. {% if is_incremental() %} where .. {% endif %}` renders to two queries, which share one outline.

use super::catalog::ProjectCatalog;
use super::lower::{Lowering, file_line};
use super::outline::QueryOutline;
use super::parse::ParseFailure;
use super::{mentions, unrendered};
use crate::expand;
use crate::project::{NodeId, NodeKind};

/// A node's outline, and why it is incomplete.
pub(crate) fn outline(node: NodeId, catalog: &ProjectCatalog) -> (QueryOutline, Option<String>) {
    let expansion = &catalog.expansions[node];
    if !expansion.enabled {
        return (QueryOutline::default(), None);
    }
    let identifiers = |relation| catalog.identifier(relation);
    let mut lowering = Lowering::new(catalog.grammar, &identifiers, node);
    let mut failures = Vec::new();
    for query in &expansion.queries {
        if let Err(failure) = lowering.read(query) {
            failures.push((query, failure));
        }
    }
    let mut outline = lowering.finish();
    for (query, _) in &failures {
        mentions::scan(query, catalog, &mut outline.mentions);
    }
    if expansion.problem.is_some() {
        mentions::scan(
            &unrendered::sketch(node, catalog),
            catalog,
            &mut outline.mentions,
        );
    }
    if catalog.project.nodes[node].kind == NodeKind::Analysis {
        outline = QueryOutline {
            mentions: outline.mentions,
            ..QueryOutline::default()
        };
    }
    let none_parsed = failures.len() == expansion.queries.len();
    let problem = match failures.first() {
        Some((query, failure)) if none_parsed && expansion.problem.is_none() => {
            Some(describe(query, failure))
        }
        _ => expansion.problem.clone(),
    };
    (outline, problem)
}

fn describe(query: &expand::Query, failure: &ParseFailure) -> String {
    let place = failure
        .line
        .map(|line| format!(" at line {}", file_line(&query.lines, line)));
    format!(
        "its SQL could not be parsed{}: {}",
        place.unwrap_or_default(),
        failure.reason
    )
}
