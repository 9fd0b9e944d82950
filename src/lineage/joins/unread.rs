//! A model that calls `ref('orders')` and `ref('users')`, and does not parse, may join them in any way.
//!
//! So may one that writes its joins from the result of `run_query`.

use rustc_hash::FxHashSet;

use super::gaps::between;
use crate::expand::{Expansion, placeholder};
use crate::lineage::sql::outline::{QueryBlock, Rows};
use crate::lineage::trace::resolve::Resolver;
use crate::lineage::trace::sources::Tables;
use crate::lineage::{Gap, GapCause};
use crate::project::{NodeId, Relation};

/// The Jinja that reads from the warehouse while dbt compiles.
const QUERIES: [&str; 5] = [
    "run_query",
    "load_result",
    "get_column_values",
    "get_query_results",
    "get_single_value",
];

/// The gap between the relations of a node that its outline shows, and those that it does not.
pub(crate) fn gap(resolver: &mut Resolver, id: NodeId) -> Option<Gap> {
    let (node, outline) = (&resolver.catalog.project.nodes[id], &resolver.outlines[id]);
    if !node.is_built() || !resolver.catalog.expansions[id].enabled {
        return None;
    }
    let mut unread = resolver.read_by(id);
    let mut seen = FxHashSet::default();
    unread.retain(|rows| seen.insert(*rows));
    let (from, cause) = if outline.blocks.is_empty() {
        // The relation that the text names first is taken for the one that the query starts from.
        unread.sort_by_cached_key(|rows| position(resolver, id, *rows));
        let first = unread
            .iter()
            .position(|rows| !resolver.row_sources(*rows).tables.is_empty())?;
        (unread.remove(first), GapCause::Unanalysed)
    } else {
        let inputs: Vec<_> = outline.blocks.iter().flat_map(inputs).collect();
        let read: FxHashSet<_> = inputs.iter().collect();
        unread.retain(|rows| !read.contains(rows));
        if QUERIES.iter().any(|call| node.template.contains(call))
            && node.template.to_lowercase().contains("join")
        {
            (outline.output, GapCause::RunTime)
        } else {
            // Syntax that is not understood may hold a relation, as `from some_function('<orders>')` does.
            unread.retain(|rows| is_in_sql(&resolver.catalog.expansions[id], *rows));
            (outline.output, GapCause::Unanalysed)
        }
    };
    if unread.is_empty() {
        return None;
    }
    let mut looked_up = Tables::new();
    for rows in unread {
        looked_up.extend(resolver.row_sources(rows).tables.iter());
    }
    between(
        id,
        &resolver.row_sources(from).tables,
        &looked_up,
        cause,
        &node.location(),
    )
}

/// Whether the relation stands in the node's SQL, and not only in a comment such as `-- depends_on:`.
fn is_in_sql(expansion: &Expansion, rows: Rows) -> bool {
    let name = match rows {
        Rows::Table(table) => placeholder(Relation::Table(table)),
        Rows::Node(node) => placeholder(Relation::Node(node)),
        Rows::Block(_) | Rows::Unknown => return false,
    };
    expansion.queries.iter().any(|query| {
        query.sql.match_indices(&name).any(|(at, _)| {
            let before = &query.sql[..at];
            let line = before.rsplit('\n').next().unwrap_or_default();
            !line.contains("--") && before.rfind("/*") <= before.rfind("*/")
        })
    })
}

/// Where the node's text first has the relation's name in quotes.
fn position(resolver: &Resolver, id: NodeId, rows: Rows) -> usize {
    let project = resolver.catalog.project;
    let name = match rows {
        Rows::Table(table) => &project.tables[table].name,
        Rows::Node(node) => &project.nodes[node].name,
        Rows::Block(_) | Rows::Unknown => return usize::MAX,
    };
    let found = ['\'', '"'].map(|quote| {
        project.nodes[id]
            .template
            .find(&format!("{quote}{name}{quote}"))
    });
    found.into_iter().flatten().min().unwrap_or(usize::MAX)
}

fn inputs(block: &QueryBlock) -> Vec<Rows> {
    match block {
        QueryBlock::Select(select) => select.inputs.iter().map(|input| input.rows).collect(),
        QueryBlock::Union { branches, .. } => branches.clone(),
        QueryBlock::Renamed(rows, _) | QueryBlock::Pivot(rows) => vec![*rows],
        QueryBlock::HardCoded(_) => Vec::new(),
    }
}
