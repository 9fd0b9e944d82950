//! What the SQL and the declarations show about source tables.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::Serialize;

use crate::project::{NodeId, Relation, TableId};
use crate::support::date_type::DateType;
use crate::support::diagnostic::Location;

#[derive(Clone, Debug, Default)]
pub struct Lineage {
    /// Sorted, one for each pair of keys.
    pub joins: Vec<Join>,
    pub untraced: Vec<UntracedJoin>,
    /// Every date column found, the best of each table first.
    pub dates: Vec<DateColumn>,
    pub unique_keys: Vec<(TableId, Key)>,
    pub protected: Protected,
    pub own_names: Vec<OwnName>,
    pub pseudo_columns: Vec<PseudoColumn>,
    /// How many SQL models and snapshots are enabled.
    pub models: usize,
    /// Those of them that could not be analysed, and why.
    pub unchecked: Vec<(NodeId, String)>,
}

/// What is marked as personal or masked in a model, and not on the source itself.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    pub tables: BTreeSet<TableId>,
    pub columns: BTreeMap<TableId, BTreeSet<String>>,
}

/// A value computed from one row of one source table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expression {
    /// Valid in `select <sql> from <table>` in the project's warehouse: columns are unqualified,
    /// and quoted where the project quotes them. Equal expressions have equal text.
    pub sql: String,
    /// The source columns it reads, unquoted, in order of appearance.
    pub columns: Vec<String>,
    /// It is a column and nothing more.
    pub bare: bool,
}

/// The parts of a key, in the order in which they pair up with the other side's.
pub(crate) type Key = Vec<Expression>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Side {
    pub table: TableId,
    pub key: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    /// `to` has one row for each key, and `from` refers to it: a child and its parent.
    Parent,
    /// Both sides repeat the key, and the query looks up `to`'s rows for each row of `from`.
    Lookup,
    /// Nothing shows which side is the parent.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    pub from: Side,
    pub to: Side,
    pub kind: JoinKind,
    /// Every part of the key is a date or a time.
    pub on_date: bool,
    /// Some model starts from the parent and goes on into the child's rows, ungrouped.
    pub(crate) walked_down: bool,
    /// The lines that show the join, declarations first.
    pub evidence: Vec<Location>,
}

/// Two groups of tables that meet on a condition which cannot be written over source columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UntracedJoin {
    pub left: Vec<TableId>,
    pub right: Vec<TableId>,
    pub evidence: Location,
}

/// What makes a column a table's date, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrigin {
    /// `date` in `thimble.yml`.
    Config,
    /// The source's own `event_time`.
    EventTime,
    /// The table is partitioned by it in the warehouse.
    Partition,
    /// It ends up in a model's `event_time`, `partition_by` or incremental filter.
    Model,
    LoadedAt,
    /// Its declared type, or the way models cast, truncate or compare it, shows a date.
    Typed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DateColumn {
    pub table: TableId,
    /// What to compare with a date literal: the bare column where that is valid, since only that
    /// prunes partitions, else the expression by which the models parse it.
    pub value: Expression,
    /// The type of `value`, only where it is certain.
    pub data_type: Option<DateType>,
    pub origin: DateOrigin,
    pub evidence: Location,
}

/// A query reads a table without an alias and qualifies columns with the table's own name, as in
/// `select orders.id from {{ source('erp', 'orders') }}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnName {
    pub node: NodeId,
    pub table: TableId,
    /// The line of the `from` or `join` item in the node's file.
    pub line: usize,
    /// The qualifier has the schema too, so no alias can stand in for it.
    pub with_schema: bool,
}

/// A query uses a column that a copy of the table lacks, such as `_TABLE_SUFFIX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PseudoColumn {
    pub table: TableId,
    pub name: String,
    pub evidence: Location,
}

/// The days to which a condition limits one column.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DateBound {
    /// Spelled as in [`Expression::columns`].
    pub column: String,
    pub from: Option<Date>,
    /// Excluded.
    pub to: Option<Date>,
    /// It starts so many days before the present, as in `day >= current_date - 30`.
    pub last_days: Option<u32>,
}

/// What a hand-written sample model keeps of the one source table that it selects from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampleShape {
    pub table: TableId,
    /// It has a `tablesample`, `sample` or `using sample` clause, or filters at random.
    pub random: bool,
    pub bounds: Vec<DateBound>,
    /// The relations that it joins or semi-joins to.
    pub follows: Vec<Relation>,
    /// The line of the node's file that reads `table`.
    pub line: usize,
}
