//! The plan as people and scripts read it: one set of facts, as JSON, as text and as a graph.

mod explain;
mod mermaid;
mod overview;

use std::collections::BTreeMap;

use serde::Serialize;

pub(crate) use explain::explanation;
pub(crate) use mermaid::mermaid;
pub(crate) use overview::{brief, joins_and_gaps, overview, wrapped};

use crate::analysis::Analysis;
use crate::config::{Role, Window};
use crate::lineage::{DateOrigin, Gap, GapCause, Join, JoinKind, Side};
use crate::plan::{self, Estimate, Pick, Range, RowDraw, Sample, TablePlan};
use crate::project::{HOOKS, Project, TableId, items};
use crate::support::date_type::DateType;
use crate::support::diagnostic::Location;

/// The JSON of `plan`. Its field names are a contract.
#[derive(Serialize)]
pub(crate) struct PlanView {
    pub adapter: String,
    pub dev_targets: Vec<String>,
    pub entities: Vec<EntityView>,
    pub tables: Vec<TableView>,
    pub joins: Vec<JoinView>,
    /// Where tables meet and no join could be traced.
    pub gaps: Vec<GapView>,
    /// What reads a real table in dev although it has a sample.
    pub real_reads: Vec<RealReadView>,
    /// The enabled SQL models and snapshots, and those of them whose SQL could not be analysed.
    pub models: usize,
    pub unchecked: Vec<UncheckedView>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct EntityView {
    /// As `by` takes it.
    pub key: String,
    pub percent: f64,
    /// The tables that keep the rows of the drawn entities.
    pub tables: Vec<String>,
    /// `by` names it.
    pub is_set: bool,
}

#[derive(Serialize)]
pub(crate) struct TableView {
    pub id: String,
    pub role: Role,
    pub sample: Option<SampleView>,
    pub reason: String,
    pub evidence: Option<Location>,
    pub remedy: Option<String>,
    /// The table by which a follower was first reached.
    pub follows: Option<String>,
    pub percent: Option<f64>,
    /// How a root is drawn.
    pub method: Option<String>,
    /// In words.
    pub range: Option<String>,
    #[serde(rename = "where")]
    pub filter: Option<String>,
    pub date: Option<DateView>,
    pub partition_by: Option<String>,
    pub scans_whole_table: bool,
    /// Whole storage blocks are drawn, so a small partition is in or out as a whole.
    pub block_bias: bool,
    /// It is copied whole if its build finds fewer rows than this.
    pub whole_below: Option<u64>,
    pub rows: Option<u64>,
    #[serde(flatten)]
    pub estimate: Estimate,
}

#[derive(Serialize)]
pub(crate) struct SampleView {
    pub database: Option<String>,
    pub schema: String,
    pub identifier: String,
    pub model: String,
    pub file: String,
    pub view: bool,
    pub hand_written: bool,
}

#[derive(Serialize)]
pub(crate) struct DateView {
    pub sql: String,
    #[serde(rename = "type")]
    pub data_type: Option<DateType>,
    pub origin: DateOrigin,
    pub evidence: Location,
}

#[derive(Serialize)]
pub(crate) struct JoinView {
    pub from: String,
    pub from_columns: Vec<String>,
    pub to: String,
    pub to_columns: Vec<String>,
    pub kind: JoinKind,
    /// Every row that dev reads finds the matches that it has in the real data.
    pub holds: bool,
    /// The join as `joins` and `ignore_joins` in `thimble.yml` take it.
    pub rule: String,
    pub evidence: Vec<Location>,
}

#[derive(Serialize)]
pub(crate) struct GapView {
    pub model: String,
    pub from: Vec<String>,
    pub looked_up: Vec<String>,
    pub cause: GapCause,
    /// The cause in words.
    pub reason: String,
    #[serde(flatten)]
    pub location: Location,
}

impl GapView {
    fn new(project: &Project, gap: &Gap) -> Self {
        let ids = |tables: &[TableId]| {
            tables
                .iter()
                .map(|&table| project.tables[table].id())
                .collect()
        };
        Self {
            model: project.nodes[gap.node].name.clone(),
            from: ids(&gap.from),
            looked_up: ids(&gap.looked_up),
            cause: gap.cause,
            reason: gap.reason(),
            location: gap.evidence.clone(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct RealReadView {
    pub table: String,
    pub reader: String,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Serialize)]
pub(crate) struct UncheckedView {
    pub model: String,
    pub file: String,
    pub reason: String,
}

impl PlanView {
    pub(crate) fn new(analysis: &Analysis) -> Self {
        let Analysis {
            project,
            plan,
            config,
            ..
        } = analysis;
        let estimates = plan::estimates(plan, project, &analysis.facts);
        let unchecked = analysis
            .lineage
            .unchecked
            .iter()
            .map(|(node, reason)| (&project.nodes[*node], reason));
        Self {
            adapter: config.adapter.clone(),
            dev_targets: config.dev_targets.clone(),
            entities: plan
                .entities
                .iter()
                .map(|entity| EntityView {
                    key: entity.key.name(project),
                    percent: entity.percent,
                    tables: entity
                        .tables
                        .iter()
                        .map(|&table| project.tables[table].id())
                        .collect(),
                    is_set: entity.is_set,
                })
                .collect(),
            tables: plan
                .tables
                .iter()
                .map(|(&id, table)| TableView::new(analysis, id, table, &estimates))
                .collect(),
            joins: plan
                .joins
                .iter()
                .zip(&plan.holds)
                .map(|(join, &holds)| JoinView::new(analysis, join, holds))
                .collect(),
            gaps: analysis
                .lineage
                .gaps
                .iter()
                .map(|gap| GapView::new(project, gap))
                .collect(),
            real_reads: plan
                .real_reads
                .iter()
                .map(|read| RealReadView {
                    table: project.tables[read.table].id(),
                    reader: read.reader.clone(),
                    location: read.location.clone(),
                })
                .collect(),
            models: analysis.lineage.models,
            unchecked: unchecked
                .map(|(node, reason)| UncheckedView {
                    model: node.name.clone(),
                    file: node.file.path.to_string(),
                    reason: reason.clone(),
                })
                .collect(),
            notes: inherited(analysis),
        }
    }

    /// Narrows the view to some tables and their joins.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.tables.retain(|table| is_wanted(&table.id));
        self.joins
            .retain(|join| is_wanted(&join.from) || is_wanted(&join.to));
        self.real_reads.retain(|read| is_wanted(&read.table));
    }
}

/// dbt adds hooks and tags up along a model's path, so the gate cannot clear them.
fn inherited(analysis: &Analysis) -> Vec<String> {
    let mut notes = Vec::new();
    if analysis.plan.samples().next().is_none() {
        return notes;
    }
    let config = analysis.project.inherited("models");
    let is_set = |key: &str| {
        config
            .get(key)
            .is_some_and(|value| !items(value).is_empty())
    };
    for key in HOOKS.into_iter().filter(|key| is_set(key)) {
        let hook = key.replace('_', "-");
        notes.push(format!(
            "the project-wide {hook} also runs on every sample, less its grants and its writes to other places"
        ));
    }
    if is_set("tags") {
        notes.push("samples inherit the project-wide tags".to_owned());
    }
    notes
}

impl TableView {
    fn new(
        analysis: &Analysis,
        id: TableId,
        table: &TablePlan,
        estimates: &BTreeMap<TableId, Estimate>,
    ) -> Self {
        let name = |table: TableId| analysis.project.tables[table].id();
        let sample = table.sample.as_ref();
        let drawn = sample.filter(|sample| table.role == Role::Root && !sample.hand_written);
        let method = |sample: &Sample| {
            let hash_of = |key: &crate::lineage::Key| {
                let parts: Vec<_> = key.iter().map(|part| part.sql.as_str()).collect();
                format!("hash of {}", parts.join(", "))
            };
            Some(match &sample.own.first()?.pick {
                Pick::Rows(RowDraw::Blocks { .. } | RowDraw::Clause { .. }) => "tablesample".into(),
                Pick::Rows(RowDraw::Random) => "by row".to_owned(),
                Pick::Rows(RowDraw::Hash(key)) => hash_of(key),
                Pick::Values(draw) => hash_of(&draw.key),
                Pick::Follows(anchor) => format!("the keys of {}", name(anchor.table)),
            })
        };
        Self {
            role: table.role,
            sample: sample.map(|sample| SampleView {
                database: sample
                    .relation
                    .database
                    .as_ref()
                    .map(|name| name.to_setting()),
                schema: sample.relation.schema.clone(),
                identifier: sample.relation.identifier.clone(),
                model: sample.name.clone(),
                file: analysis
                    .layout
                    .model(&sample.folder, &sample.name)
                    .into_string(),
                view: sample.is_view,
                hand_written: sample.hand_written,
            }),
            reason: table.reason.clone(),
            evidence: table.evidence.clone(),
            remedy: table.remedy.clone(),
            follows: sample
                .filter(|_| table.role == Role::Follows)
                .and_then(|sample| Some(name(sample.matches().next()?.table))),
            percent: drawn.map(|sample| sample.percent),
            method: drawn.and_then(method),
            range: sample.filter(|sample| !sample.hand_written).and_then(range),
            filter: sample.and_then(|sample| sample.filter.clone()),
            date: table.date.as_ref().map(|date| DateView {
                sql: date.value.sql.clone(),
                data_type: date.data_type,
                origin: date.origin,
                evidence: date.evidence.clone(),
            }),
            partition_by: sample.and_then(|sample| Some(sample.partition.as_ref()?.column.clone())),
            scans_whole_table: sample.is_some_and(Sample::scans_whole_table),
            block_bias: drawn.is_some_and(Sample::draws_blocks),
            whole_below: drawn
                .filter(|sample| !sample.size_checks.is_empty())
                .map(|_| analysis.config.whole_below),
            rows: analysis.facts.get(&name(id)).and_then(|facts| facts.rows),
            estimate: estimates.get(&id).copied().unwrap_or_default(),
            id: name(id),
        }
    }
}

fn range(sample: &Sample) -> Option<String> {
    Some(match sample.range {
        Range::Open
        | Range::Window {
            window: Window::All,
            ..
        } => return None,
        Range::Window {
            window: window @ Window::Rolling(_),
            ..
        } => format!("the last {window}"),
        Range::Window { window, .. } => window.to_string(),
        Range::SinceRoot { days } => format!("the last {days} days and later"),
        Range::Since(day) => format!("{day} and later"),
    })
}

impl JoinView {
    fn new(analysis: &Analysis, join: &Join, holds: bool) -> Self {
        let id = |side: &Side| analysis.project.tables[side.table].id();
        let columns = |side: &Side| {
            let names: indexmap::IndexSet<_> = side
                .key
                .iter()
                .flat_map(|part| part.columns.iter().cloned())
                .collect();
            names.into_iter().collect()
        };
        let end = |side: &Side| side.name(&analysis.project);
        Self {
            from: id(&join.from),
            from_columns: columns(&join.from),
            to: id(&join.to),
            to_columns: columns(&join.to),
            kind: join.kind,
            holds,
            rule: format!("{} -> {}", end(&join.from), end(&join.to)),
            evidence: join.evidence.clone(),
        }
    }

    /// What to say of a join that has no known parent.
    fn caveat(&self) -> &'static str {
        match self.kind {
            JoinKind::Parent => "",
            JoinKind::Lookup => "  (many to many)",
            JoinKind::Unknown => "  (direction unknown)",
        }
    }
}
