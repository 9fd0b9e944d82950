//! Renders each node to SQL with the project's own macros and a stand-in for dbt's context.

use crate::diagnostic::Location;
use crate::project::{Config, NodeId, Relation, TableId};

/// What one node becomes.
#[derive(Clone, Debug, Default)]
pub struct Expansion {
    /// The node's SQL: a full build, then an incremental one where that differs.
    /// Empty for seeds and Python models, and when `problem` is set.
    pub queries: Vec<Query>,
    /// The node's whole config, YAML and `config()` merged, rendered for the target.
    pub config: Config,
    pub enabled: bool,
    /// Every source table it reads, also through macros, variables and branches not taken.
    pub reads: Vec<Read>,
    /// Every node it refers to, found the same way.
    pub refs: Vec<NodeId>,
    /// Why it could not be rendered.
    pub problem: Option<String>,
}

/// Rendered SQL, in which each `source()` and `ref()` is a [`placeholder`].
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub sql: String,
    /// For each line of `sql`, the line of the node's file that produced it.
    pub lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub table: TableId,
    /// The call, which may stand in a macro or in `dbt_project.yml`.
    pub location: Location,
    /// The call stands in an SQL file of the project's own, where the switch can be written.
    pub switchable: bool,
}

/// Where dbt builds a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationName {
    pub database: String,
    pub schema: String,
    pub identifier: String,
}

/// The identifier that stands for `relation` in rendered SQL.
pub fn placeholder(relation: Relation) -> String {
    match relation {
        Relation::Table(id) => format!("thimble_table_{id}_"),
        Relation::Node(id) => format!("thimble_node_{id}_"),
    }
}

/// The relation that an identifier in rendered SQL stands for.
pub fn relation(identifier: &str) -> Option<Relation> {
    let (kind, id) = identifier.strip_prefix("thimble_")?.strip_suffix('_')?.split_once('_')?;
    match (kind, id.parse().ok()?) {
        ("table", id) => Some(Relation::Table(id)),
        ("node", id) => Some(Relation::Node(id)),
        _ => None,
    }
}
