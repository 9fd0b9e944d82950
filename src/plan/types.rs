//! The plan: what each table's sample keeps, and why.

use std::collections::BTreeMap;

use crate::config::{Role, Window};
use crate::jinja::name::Name;
use crate::lineage::{DateOrigin, Expression, Join, Key};
use crate::project::{NodeId, TableId};
use crate::support::date_type::DateType;
use crate::support::diagnostic::{Diagnostic, Location};

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Every table that some model reads.
    pub tables: BTreeMap<TableId, TablePlan>,
    /// The declared and inferred joins among those tables.
    pub joins: Vec<Join>,
    /// Goes before a source's name to name the source of its samples.
    pub source_prefix: &'static str,
    /// The custom schema that the project's naming macros require of every node.
    pub default_schema: Option<&'static str>,
    /// An error among these stops `sync`.
    pub findings: Vec<Diagnostic>,
    /// Faults in the samples that the project made by hand before it took up the tool. They fail
    /// `check`, but `sync` leaves those samples alone and has no reason to stop.
    pub recipe_findings: Vec<Diagnostic>,
    /// The models that build those samples.
    pub recipe_models: Vec<NodeId>,
    pub real_reads: Vec<RealRead>,
}

impl Plan {
    pub(crate) fn sample(&self, table: TableId) -> Option<&Sample> {
        self.tables.get(&table)?.sample.as_ref()
    }

    pub(crate) fn samples(&self) -> impl Iterator<Item = (TableId, &TablePlan, &Sample)> {
        self.tables
            .iter()
            .filter_map(|(&id, table)| Some((id, table, table.sample.as_ref()?)))
    }
}

#[derive(Debug)]
pub(crate) struct TablePlan {
    pub role: Role,
    /// A phrase such as "a parent of erp.orders". For a sampled table it names no file or line,
    /// since it goes into the sample's header.
    pub reason: String,
    /// What shows the reason, and the remedy, for a table that stays whole.
    pub evidence: Option<Location>,
    pub remedy: Option<String>,
    pub date: Option<TableDate>,
    pub access: Access,
    /// `None` for a whole table, and for one that the project samples by its own recipe.
    pub sample: Option<Sample>,
}

/// What a query on the sample target needs in order to read the real table.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Access {
    /// The parts of its name that dev resolves otherwise than the sample target.
    pub dev_path: Vec<(&'static str, String)>,
    /// The partition column that every query must filter on, as SQL.
    pub required_filter: Option<String>,
    /// That column holds numbers and not dates.
    pub filter_is_numeric: bool,
}

#[derive(Clone, Debug)]
pub struct TableDate {
    pub value: Expression,
    /// The sample has it as a new column of this name.
    pub(crate) added_as: Option<String>,
    pub data_type: Option<DateType>,
    pub origin: DateOrigin,
    pub evidence: Location,
    /// A pseudo column such as `_PARTITIONTIME`, which the sample lacks.
    pub(crate) pseudo: bool,
    /// Text of the form `19980401`, as in a wildcard table's suffix.
    pub(crate) compact: bool,
}

impl TableDate {
    /// Whether it says when the row's event happened, as opposed to when it was loaded or changed.
    pub(crate) fn is_event_time(&self) -> bool {
        self.origin <= DateOrigin::Model
    }
}

#[derive(Debug)]
pub(crate) struct Sample {
    /// The model's name, and the folder for its source below the samples folder.
    pub name: String,
    pub folder: String,
    /// The model of the rows it starts from, for a table whose final rows depend on its followers.
    pub draft: Option<String>,
    pub relation: SampleRelation,
    /// Its source's `+schema`.
    pub custom_schema: Option<String>,
    /// The root that it goes back to, which is the table itself for a root.
    pub root: TableId,
    /// Set for a root.
    pub draw: Option<Draw>,
    /// The rows that it keeps beside those drawn.
    pub matches: Vec<Match>,
    /// The keys by which its rows refer to other rows of the same table, as (child, parent).
    /// All have the same parent key.
    pub self_references: Vec<(Key, Key)>,
    /// Applies to the rows it draws or keeps as a child, not to those it keeps as a parent.
    pub range: Range,
    /// The user's `where`, which applies likewise.
    pub filter: Option<String>,
    pub columns: Columns,
    /// It has protected columns, which must not be copied, or holds the parents of a view that grows.
    pub is_view: bool,
    pub hand_written: bool,
    pub allow_empty: bool,
    /// What a match that is thinned keeps of a key's rows, and a root of its range.
    pub percent: f64,
    /// The date to partition by, as a column of the sample.
    pub partition: Option<Partition>,
    /// The bare columns among its join keys.
    pub cluster: Vec<Expression>,
}

impl Sample {
    /// Whether building it reads every row of the real table.
    pub(crate) fn scans_whole_table(&self) -> bool {
        let by_blocks = self
            .draw
            .as_ref()
            .is_some_and(|draw| draw.method == DrawMethod::Blocks);
        let as_parent = self
            .matches
            .iter()
            .any(|link| link.kind != MatchKind::Child)
            || !self.self_references.is_empty();
        as_parent || (self.range == Range::Open && self.filter.is_none() && !by_blocks)
    }
}

/// Where dbt builds a sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SampleRelation {
    /// `None` is the running target's. Its only unknown part can be that database.
    pub database: Option<Name>,
    pub schema: String,
    pub identifier: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Draw {
    pub method: DrawMethod,
    /// Its size is not known, so its build checks whether to copy it whole.
    pub may_be_small: bool,
    /// It is not known to be a table, so its build checks whether it takes a sample clause.
    pub may_be_view: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum DrawMethod {
    /// The warehouse's clause for whole storage blocks.
    Blocks,
    /// The warehouse's clause for single rows.
    Rows,
    /// A random number for each row.
    Random,
    Hash(Key),
}

/// Keeps the rows whose `own` key equals the key of a row of `table`.
#[derive(Clone, Debug)]
pub(crate) struct Match {
    pub table: TableId,
    pub own: Key,
    pub theirs: Key,
    pub kind: MatchKind,
    /// What the final model reads of `table`.
    pub stage: Stage,
    /// What the draft reads of it, if the draft has this match.
    pub draft_stage: Option<Stage>,
    pub thinning: Thinning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatchKind {
    /// The rows are children of the other table's.
    Child,
    /// The join has no known parent.
    Peer,
    /// The other table's rows refer to them.
    Parent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Draft,
    Final,
    /// The other table is whole.
    Real,
}

/// Whether a match keeps only a share of the rows of each key that has very many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thinning {
    Never,
    /// If the other table repeats that key too, and so cannot be its parent.
    IfRepeated,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Range {
    Open,
    /// The user's or the default window. A rolling one ends where that of `lead` does.
    Window {
        window: Window,
        lead: TableId,
    },
    /// A child's: from so many days before the end of its root's rolling range.
    SinceRoot {
        days: u32,
    },
    /// A child's: from its root's fixed start, less the margin.
    Since(jiff::civil::Date),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Columns {
    All,
    /// As SQL.
    Only(Vec<String>),
    /// As names.
    Except(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub column: String,
    pub data_type: DateType,
    /// Its dates may span more days than one job may write partitions.
    pub by_month: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct RealRead {
    pub table: TableId,
    pub reader: String,
    pub location: Location,
}
