//! What differs between warehouses, read from one small file each in `scaffolds/warehouses/`.
//!
//! Other modules ask for a fact, and never compare warehouse names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result};

const FILES: [&str; 8] = [
    include_str!("../scaffolds/warehouses/athena.yml"),
    include_str!("../scaffolds/warehouses/bigquery.yml"),
    include_str!("../scaffolds/warehouses/duckdb.yml"),
    include_str!("../scaffolds/warehouses/postgres.yml"),
    include_str!("../scaffolds/warehouses/redshift.yml"),
    include_str!("../scaffolds/warehouses/snowflake.yml"),
    include_str!("../scaffolds/warehouses/spark.yml"),
    include_str!("../scaffolds/warehouses/trino.yml"),
];

static ALL: LazyLock<Vec<Warehouse>> = LazyLock::new(|| {
    FILES
        .iter()
        .map(|file| serde_yaml::from_str(file).expect("a valid warehouse file"))
        .collect()
});

/// In each piece of SQL, `{}` marks where the argument goes.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Warehouse {
    pub name: String,
    /// The values of `type` in `profiles.yml`.
    pub(crate) adapters: Vec<String>,
    /// The grammar that models are parsed with.
    pub(crate) dialect: String,
    pub quote: char,
    /// In a quoted name, a backslash escapes the quote. Elsewhere the quote is doubled.
    pub(crate) backslash_escapes: bool,
    /// Bare names mean their upper-case form.
    pub(crate) folds_to_upper: bool,
    pub(crate) max_name_length: usize,
    /// The clause that samples row by row, given a percentage.
    pub rows: Option<String>,
    /// The clause that samples whole storage blocks, given a percentage.
    pub(crate) blocks: Option<String>,
    /// Views and external tables take the clause too.
    pub(crate) samples_views: bool,
    /// A filter only prunes partitions from a subquery beneath the clause.
    pub(crate) samples_after_filter: bool,
    /// A number from 0 up to 1, drawn anew for each row.
    pub random: String,
    /// Casts a value to text.
    pub text: String,
    /// The first 8 hex digits of a text's MD5, as an unsigned number.
    pub(crate) hash: String,
    /// Goes before a quoted date, where dates cannot be compared with bare strings.
    pub(crate) date_prefix: String,
    /// Selects all columns but the given ones.
    pub(crate) star_except: Option<String>,
    /// Recursive queries take `union`, so they end on data with cycles.
    pub(crate) distinct_recursion: bool,
    /// It runs inside dbt, and has no roles.
    pub(crate) is_embedded: bool,
    /// Queries cost money by the bytes they scan.
    pub(crate) bills_bytes: bool,
    /// Columns that a table has and a copy of it does not.
    pub pseudo_columns: Vec<String>,
    /// The column types that `partition` takes.
    pub(crate) partition_types: Vec<String>,
    /// Arguments of `config()`, one a line, that lay a sample out by its date.
    pub partition: Option<String>,
    /// Arguments of `config()`, one a line, that lay a sample out by its join keys.
    pub(crate) cluster: Option<String>,
    /// dbt Jinja that sets `row_count` from the metadata of a `relation`, or to none.
    pub(crate) row_count: Option<String>,
    /// The adapter's other words for config keys, each with dbt's own.
    pub(crate) config_aliases: BTreeMap<String, String>,
    /// The config keys that say in which files a model is stored, as `key` or `key.entry`.
    pub(crate) location_keys: Vec<String>,
    /// The materialization that writes a file named for the model, unless it has a location.
    pub(crate) file_materialization: Option<String>,
    /// An argument of `config()` by which a view runs with the rights of whoever reads it.
    pub(crate) invoker_config: Option<String>,
    /// dbt Jinja for a hook that does the same to the view `this`.
    pub(crate) invoker_hook: Option<String>,
    pub profile: ProfileKeys,
    pub inspect: Inspection,
}

/// dbt Jinja that reads a source's metadata, for `scaffolds/inspect/table.sql`.
///
/// Rows name what they know of `kind`, `row_security`, `row_count`, `byte_count`, `partition_column`, `partition_required`
/// and `partition_days` for the table, and of `column_name`, `data_type` and `is_protected` for one column.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inspection {
    /// A query for all tables of the `relation`'s schema, whose name is the SQL literal `schema`. Its rows have a `table_name`.
    pub schema: String,
    /// Adds to the `rows` of one `relation`, which start as those that `schema` found for it.
    pub table: String,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileKeys {
    /// The profile's word for `schema`, if it has another.
    pub(crate) schema_key: Option<String>,
    /// A line that the `sample` output should have as well.
    pub(crate) extra: Option<String>,
    /// What grants the right to read a table.
    pub(crate) read_privilege: Option<String>,
    /// A reader needs `usage` on a table's schema as well.
    pub(crate) needs_schema_usage: bool,
}

impl Warehouse {
    pub fn for_adapter(adapter: &str) -> Result<&'static Self> {
        ALL.iter().find(|warehouse| warehouse.adapters.iter().any(|known| known == adapter)).ok_or_else(|| {
            Diagnostic::error(Code::UnknownAdapter, format!("dbt-thimble has no SQL for the adapter `{adapter}`")).help(format!(
                "set `adapter` in thimble.yml, or pass --adapter to init, with the one whose SQL your warehouse speaks: {}",
                Self::adapters().collect::<Vec<_>>().join(", ")
            ))
        })
    }

    pub(crate) fn adapters() -> impl Iterator<Item = &'static str> {
        ALL.iter()
            .flat_map(|warehouse| &warehouse.adapters)
            .map(String::as_str)
    }

    /// `name` as a quoted identifier.
    pub(crate) fn quoted(&self, name: &str) -> String {
        let quote = self.quote;
        let escaped = if self.backslash_escapes {
            name.replace('\\', "\\\\")
                .replace(quote, &format!("\\{quote}"))
        } else {
            name.replace(quote, &format!("{quote}{quote}"))
        };
        format!("{quote}{escaped}{quote}")
    }

    /// A column's name as SQL: bare where that is valid, so that the warehouse folds its case.
    pub fn column(&self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_word {
            self.quoted(name)
        } else if !RESERVED.contains(name.to_ascii_lowercase().as_str()) {
            name.to_owned()
        } else if self.folds_to_upper {
            self.quoted(&name.to_uppercase())
        } else {
            self.quoted(name)
        }
    }
}

/// Puts `argument` into one of a warehouse's pieces of SQL.
pub(crate) fn fill(sql: &str, argument: &str) -> String {
    sql.replace("{}", argument)
}

/// In lower case.
static RESERVED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    include_str!("../scaffolds/warehouses/reserved.txt")
        .split_whitespace()
        .collect()
});
