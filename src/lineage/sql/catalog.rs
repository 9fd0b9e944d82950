//! In `select amount from orders`, whether `orders` has `amount` and of what type, by the YAML and the facts.

use typed_index_collections::{TiSlice, TiVec};

use super::grammar::{ColumnName, Grammar};
use super::lower;
use super::outline::{Among, ColumnUse, SqlTerm};
use crate::expand::Expansion;
use crate::project::facts::{Facts, TableFacts};
use crate::project::{NodeId, NodeKind, Project, Relation, TableId};

/// The columns that dbt adds to a snapshot.
const SNAPSHOT_COLUMNS: [&str; 5] = [
    "dbt_scd_id",
    "dbt_updated_at",
    "dbt_valid_from",
    "dbt_valid_to",
    "dbt_is_deleted",
];

pub(crate) struct ProjectCatalog<'a> {
    pub project: &'a Project,
    pub expansions: &'a TiSlice<NodeId, Expansion>,
    pub grammar: Grammar<'a>,
    facts: TiVec<TableId, Option<&'a TableFacts>>,
}

impl<'a> ProjectCatalog<'a> {
    pub(crate) fn new(
        project: &'a Project,
        expansions: &'a TiSlice<NodeId, Expansion>,
        grammar: Grammar<'a>,
        facts: &'a Facts,
    ) -> Self {
        Self {
            project,
            expansions,
            grammar,
            facts: project
                .tables
                .iter()
                .map(|table| facts.get(&table.id()))
                .collect(),
        }
    }

    pub(crate) fn facts(&self, table: TableId) -> Option<&'a TableFacts> {
        self.facts[table]
    }

    /// The name of a relation in the warehouse.
    pub(crate) fn identifier(&self, relation: Relation) -> &'a str {
        match relation {
            Relation::Table(table) => self
                .project
                .tables
                .get(table)
                .map_or("", |table| &table.identifier),
            Relation::Node(node) => {
                let alias = self
                    .expansions
                    .get(node)
                    .and_then(|expansion| expansion.config.get("alias")?.as_str());
                alias
                    .or(self.project.nodes.get(node).map(|node| node.name.as_str()))
                    .unwrap_or_default()
            }
        }
    }

    /// Whether the table has the column, if the warehouse's catalog or the table's YAML tells.
    pub(crate) fn has_column(&self, table: TableId, name: &str) -> Option<bool> {
        match self.facts(table).filter(|facts| !facts.columns.is_empty()) {
            Some(facts) => Some(facts.column(name).is_some()),
            None => self.project.tables[table].column(name).map(|_| true),
        }
    }

    /// The column's type according to the warehouse, else as it is declared.
    pub(crate) fn column_type(&self, table: TableId, name: &str) -> Option<&'a str> {
        let recorded = self
            .facts(table)
            .and_then(|facts| facts.column(name))
            .map(|(_, data_type)| data_type);
        recorded.or_else(|| {
            self.project.tables[table]
                .column(name)?
                .data_type
                .as_deref()
        })
    }

    pub(crate) fn documents(&self, node: NodeId, name: &ColumnName) -> bool {
        self.project.nodes[node]
            .columns
            .iter()
            .any(|column| column.eq_ignore_ascii_case(&name.plain))
    }

    /// Whether dbt adds the column to what the node's SQL selects.
    pub(crate) fn adds_column(&self, node: NodeId, name: &ColumnName) -> bool {
        if self.project.nodes[node].kind != NodeKind::Snapshot {
            return false;
        }
        let renamed = self.expansions[node]
            .config
            .get("snapshot_meta_column_names")
            .and_then(|names| names.as_object());
        let renamed = renamed
            .into_iter()
            .flat_map(|names| names.values())
            .filter_map(|name| name.as_str());
        renamed
            .chain(SNAPSHOT_COLUMNS)
            .any(|added| added.eq_ignore_ascii_case(&name.plain))
    }

    /// A column's name or an expression, as it stands in the YAML of `relation`.
    pub(crate) fn term(&self, relation: Relation, sql: &str) -> SqlTerm {
        match relation {
            Relation::Table(table)
                if self.project.tables[table]
                    .column(sql)
                    .is_some_and(|column| column.quote) =>
            {
                let name = self.grammar.stored_name(sql);
                SqlTerm::Column(ColumnUse {
                    name,
                    select: None,
                    among: Among::First(0),
                    aliased: false,
                    line: 0,
                })
            }
            _ => lower::standalone(sql, self.grammar).unwrap_or(SqlTerm::Unknown),
        }
    }
}
