//! dbt's `adapter` and `api`, answered from what the project documents.

use minijinja::Value;

use super::relation::RelationValue;
use super::{Callable, Render};
use crate::expand::interpreter::Host;
use crate::expand::interpreter::{Args, Outcome, Unknown, fixed, list};
use crate::expand::opaque::ANY_COLUMN;
use crate::project::Relation;
use crate::warehouse::{Warehouse, fill};

impl Render<'_> {
    pub(super) fn adapter(&mut self, name: &str, args: Args) -> Outcome<Value> {
        let expander = self.host.expander;
        let warehouse = || Warehouse::for_adapter(&expander.target.adapter).ok();
        let first = args.all().next().cloned().unwrap_or_default();
        Ok(match name {
            "adapter.dispatch" => {
                let (name, namespace) = (
                    args.str(0, "macro_name").unwrap_or_default(),
                    args.str(1, "macro_namespace"),
                );
                let id = expander
                    .library
                    .dispatch(self.host.subject.name.package, name, namespace);
                id.map(|id| Callable::Macro(id).into()).unwrap_or_default()
            }
            "adapter.type" => expander.target.adapter.as_str().into(),
            "adapter.quote" => {
                let quote = warehouse().map_or('"', |warehouse| warehouse.quote);
                format!("{quote}{}{quote}", self.text(&first)?).into()
            }
            "adapter.quote_as_configured" | "api.Column.translate_type" => first,
            "api.Relation.create" | "adapter.Relation.create" => self.relation_from_parts(&args)?,
            "adapter.get_relation" => {
                let relation = self.relation_from_parts(&args)?;
                self.existing(relation)
            }
            "thimble.existing" => self.existing(first),
            "adapter.get_columns_in_relation" => {
                self.host
                    .guess("only the warehouse knows a table's columns")?;
                self.columns(&first)
            }
            "api.Column" | "api.Column.create" => column(&self.text(&first)?, args.str(1, "dtype")),
            "thimble.opaque" => self.missing_macro(name, &args)?,
            "thimble.star_except" => {
                let names = self.items(&first)?;
                let names: Vec<_> = names
                    .iter()
                    .filter_map(|name| Some(warehouse()?.column(name.as_str()?)))
                    .collect();
                let sql = warehouse()
                    .and_then(|warehouse| warehouse.star_except.as_ref())
                    .filter(|_| !names.is_empty());
                sql.map_or("*".into(), |sql| fill(sql, &names.join(", ")).into())
            }
            _ => self
                .host
                .guess(format_args!("`{name}` needs the warehouse"))?,
        })
    }

    /// Every relation exists, except for the node's own before its first build.
    fn existing(&mut self, relation: Value) -> Value {
        let is_own = known(&relation)
            .is_some_and(|known| Some(known) == self.host.subject.id.map(Relation::Node));
        if is_own && !self.is_incremental() {
            ().into()
        } else {
            relation
        }
    }

    fn columns(&self, relation: &Value) -> Value {
        let project = self.host.expander.project;
        let documented: Vec<_> = match known(relation) {
            Some(Relation::Table(id)) => project.tables[id]
                .columns
                .iter()
                .map(|known| column(&known.name, known.data_type.as_deref()))
                .collect(),
            Some(Relation::Node(id)) => project.nodes[id]
                .columns
                .iter()
                .map(|name| column(name, None))
                .collect(),
            None => Vec::new(),
        };
        if documented.is_empty() {
            list([column(ANY_COLUMN, None)])
        } else {
            list(documented)
        }
    }
}

fn known(relation: &Value) -> Option<Relation> {
    relation.downcast_object_ref::<RelationValue>()?.known
}

fn column(name: &str, data_type: Option<&str>) -> Value {
    let names = ["name", "column", "quoted"].map(|key| (key, name.into()));
    let types =
        ["dtype", "data_type"].map(|key| (key, data_type.map_or_else(Unknown::value, Value::from)));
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
