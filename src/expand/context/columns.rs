//! What `adapter.get_columns_in_relation()` gives.
//!
//! The recorded facts list all of a table's columns. Without them a list is open: it has the
//! documented columns, or one that stands for all, and any name that a macro looks for is in it.

use minijinja::Value;

use super::{Context, Render};
use crate::expand::interpreter::{Host, List, Outcome, Unknown, fixed, list};
use crate::expand::opaque::{ANY_COLUMN, OWN_TYPE};
use crate::expand::{Expander, relation, sql};
use crate::project::facts::TableFacts;
use crate::project::{NodeId, Relation};

/// How many models of the form `select * from x` are followed to reach a table.
const MAX_COPIES: usize = 4;

impl Render<'_> {
    pub(super) fn columns(&mut self, relation: Option<Relation>) -> Outcome<Value> {
        self.host
            .guess("only the warehouse knows a table's columns")?;
        let expander = self.host.expander;
        if self.host.subject.uses_facts
            && let Some(facts) = relation.and_then(|relation| expander.recorded(relation))
        {
            let columns = facts.columns.iter();
            return Ok(list(
                columns.map(|(name, data_type)| column(name, Some(data_type))),
            ));
        }
        let mut documented: Vec<(&str, Option<&str>)> = match relation {
            Some(Relation::Table(id)) => {
                let columns = expander.project.tables[id].columns.iter();
                columns
                    .map(|column| (&*column.name, column.data_type.as_deref()))
                    .collect()
            }
            Some(Relation::Node(id)) => {
                let names = expander.project.nodes[id].columns.iter();
                names.map(|name| (&**name, None)).collect()
            }
            None => Vec::new(),
        };
        if documented.is_empty() {
            documented.push((ANY_COLUMN, None));
        }
        let names: Vec<_> = documented
            .iter()
            .map(|(name, _)| name.to_string())
            .collect();
        self.spend(names.len() + self.host.open_lists.len())?;
        if !self.host.open_lists.contains(&names) {
            self.host.open_lists.push(names);
        }
        Ok(list(
            documented
                .into_iter()
                .map(|(name, data_type)| column(name, data_type)),
        ))
    }
}

impl Context<'_> {
    /// Whether `container` has the names of an open list, as after `map(attribute='name') | map('lower')`.
    pub(super) fn is_open_list(&self, container: &Value) -> bool {
        let Some(list) = container.downcast_object_ref::<List>() else {
            return false;
        };
        let items = list.items();
        let is_named = |(item, name): (&Value, &String)| {
            item.as_str()
                .is_some_and(|item| item.eq_ignore_ascii_case(name))
        };
        self.open_lists
            .iter()
            .any(|names| names.len() == items.len() && items.iter().zip(names).all(is_named))
    }
}

impl<'p> Expander<'p> {
    /// The facts of the table whose columns `relation` has, if they list those.
    fn recorded(&self, mut relation: Relation) -> Option<&'p TableFacts> {
        let facts = self.facts.filter(|facts| !facts.is_empty())?;
        for _ in 0..=MAX_COPIES {
            match relation {
                Relation::Node(id) => relation = self.copied_by(id)?,
                Relation::Table(id) => {
                    let found = facts.get(&self.project.tables[id].id());
                    return found.filter(|facts| !facts.columns.is_empty());
                }
            }
        }
        None
    }

    /// What the node reads, if it is `select * from` that and no more.
    fn copied_by(&self, id: NodeId) -> Option<Relation> {
        *self.copies[id].get_or_init(|| {
            let query = self.query_without_facts(id)?;
            let words: Vec<_> = sql::lexemes(&query.sql)
                .take(7)
                .map(|span| query.sql[span].to_lowercase())
                .collect();
            match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["select", "*", "from", name] | ["select", "*", "from", name, "as", _] => {
                    relation(name)
                }
                _ => None,
            }
        })
    }
}

pub(super) fn column(name: &str, data_type: Option<&str>) -> Value {
    let data_type = match data_type {
        Some(known) => known.into(),
        None => Value::from_object(Unknown(OWN_TYPE.into())),
    };
    let names = ["name", "column", "quoted"].map(|key| (key, name.into()));
    let types = ["dtype", "data_type"].map(|key| (key, data_type.clone()));
    fixed(names.into_iter().chain(types))
}

/// `is_string()` and its like.
pub(super) fn column_method(receiver: &Value, name: &str) -> Option<Value> {
    let hints: &[&str] = match name {
        "is_string" => &["char", "text", "string"],
        "is_integer" => &["int"],
        "is_float" => &["float", "double", "real"],
        "is_numeric" => &["numeric", "decimal"],
        "is_number" => &[
            "int", "float", "double", "real", "numeric", "decimal", "number",
        ],
        _ => return None,
    };
    let data_type = receiver
        .get_attr("dtype")
        .ok()?
        .as_str()
        .unwrap_or_default()
        .to_lowercase();
    Some(hints.iter().any(|hint| data_type.contains(hint)).into())
}
