//! The sample models.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{GeneratedFile, Renderer};
use crate::config::Window;
use crate::jinja;
use crate::lineage::{Expression, Key};
use crate::plan::{
    Access, Columns, Draw, DrawMethod, Match, MatchKind, Range, Sample, Stage, TableDate,
    TablePlan, Thinning,
};
use crate::project::TableId;
use crate::warehouse::fill;

/// What a query selects from.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Input<'a> {
    Sample {
        model: &'a str,
    },
    Real {
        source: &'a str,
        table: &'a str,
        #[serde(flatten)]
        access: &'a Access,
    },
}

/// The matches on one key of the sampled table.
#[derive(Serialize)]
struct Group<'a> {
    own: Vec<String>,
    inputs: Vec<Json>,
    /// The user's bounds apply to these rows. They do not to those kept as parents.
    is_own: bool,
    thinning: Thinning,
    #[serde(skip)]
    key: &'a Key,
}

impl<'a> Renderer<'a> {
    /// A table's sample, after its draft if it has one.
    pub(super) fn models(
        self,
        table: TableId,
        planned: &TablePlan,
        sample: &'a Sample,
    ) -> Vec<GeneratedFile> {
        let id = self.project.tables[table].id();
        let file = |name: &String, is_draft: bool| {
            let (path, subject) = (
                self.layout.model(&sample.folder, name),
                format!(
                    "the {} of {id}",
                    if is_draft { "draft sample" } else { "sample" }
                ),
            );
            if sample.hand_written && !is_draft {
                return GeneratedFile {
                    path,
                    text: None,
                    subject,
                };
            }
            GeneratedFile::sealed(
                path,
                &self.engine.render(
                    "sample/model.sql",
                    self.context(table, planned, sample, is_draft),
                ),
                subject,
            )
        };
        sample
            .draft
            .iter()
            .map(|name| file(name, true))
            .chain([file(&sample.name, false)])
            .collect()
    }

    fn context(
        self,
        table: TableId,
        planned: &TablePlan,
        sample: &'a Sample,
        is_draft: bool,
    ) -> Json {
        let self_references = sample.self_references.iter().filter(|_| !is_draft);
        json!({
            "id": self.project.tables[table].id(),
            "reason": planned.reason,
            "real": self.input(table, Stage::Real),
            "is_draft": is_draft,
            "is_view": sample.is_view,
            "allow_empty": sample.allow_empty,
            "whole_below": self.config.whole_below,
            "layout": if is_draft { Vec::new() } else { self.table_layout(sample) },
            "columns": match &sample.columns {
                Columns::All => json!({}),
                Columns::Only(sql) => json!({ "only": sql }),
                Columns::Except(names) => json!({ "except": names, "except_sql": self.spelled(table, names) }),
            },
            "date": planned.date.as_ref().map(|date| self.date(date)),
            "filter": sample.filter,
            "range": self.range(table, planned, sample, is_draft),
            "draw": sample.draw.as_ref().map(|draw| self.draw(draw, sample.percent)),
            "share": share(sample.percent),
            "groups": self.groups(sample, is_draft),
            "self_references": self_references.map(|(child, parent)| json!({ "child": sql(child), "parent": sql(parent) })).collect::<Json>(),
        })
    }

    pub(crate) fn input(self, table: TableId, stage: Stage) -> Input<'a> {
        let (source, planned) = (&self.project.tables[table], &self.plan.tables[&table]);
        match (&planned.sample, stage) {
            (
                Some(Sample {
                    draft: Some(draft), ..
                }),
                Stage::Draft,
            ) => Input::Sample { model: draft },
            (Some(sample), Stage::Draft | Stage::Final) => Input::Sample {
                model: &sample.name,
            },
            _ => Input::Real {
                source: &source.source,
                table: &source.name,
                access: &planned.access,
            },
        }
    }

    fn spelled(self, table: TableId, names: &[String]) -> Vec<String> {
        names
            .iter()
            .map(|name| self.project.tables[table].column_sql(name, self.config.warehouse))
            .collect()
    }

    /// The arguments of `config()` that partition and cluster the sample.
    fn table_layout(self, sample: &Sample) -> Vec<String> {
        let warehouse = self.config.warehouse;
        let partition = sample.partition.as_ref().filter(|_| warehouse.partition.is_some()).map(|partition| {
            let context = json!({ "column": self.config_name(&partition.column), "type": partition.data_type, "by_month": partition.by_month });
            self.engine.render("partition", context)
        });
        let cluster = (warehouse.cluster.is_some() && !sample.cluster.is_empty()).then(|| {
            let columns: Vec<_> = sample
                .cluster
                .iter()
                .map(|key| self.config_name(&key.columns[0]))
                .collect();
            let expressions: Vec<_> = sample
                .cluster
                .iter()
                .map(|key| jinja::string(&key.sql))
                .collect();
            self.engine.render(
                "cluster",
                json!({ "columns": columns, "expressions": expressions }),
            )
        });
        partition
            .iter()
            .chain(&cluster)
            .flat_map(|arguments| arguments.lines())
            .map(str::to_owned)
            .collect()
    }

    /// Adapters write the names in `partition_by` and `cluster_by` into SQL as they are.
    fn config_name(self, column: &str) -> String {
        jinja::string(&self.config.warehouse.column(column))
    }

    pub(crate) fn date(self, date: &TableDate) -> Json {
        let added_as = date
            .added_as
            .as_ref()
            .map(|name| self.config.warehouse.column(name));
        json!({ "sql": operand(&date.value), "added_as": added_as, "compact": date.compact })
    }

    /// The date as a sample holds it.
    pub(crate) fn kept_date(self, date: &TableDate) -> String {
        date.added_as.as_ref().map_or_else(
            || operand(&date.value),
            |name| self.config.warehouse.column(name),
        )
    }

    fn range(self, table: TableId, planned: &TablePlan, sample: &Sample, is_draft: bool) -> Json {
        let Some(date) = &planned.date else {
            return json!({});
        };
        let day = |value| day(value, date);
        let root = &self.plan.tables[&sample.root];
        let root_sample = root.sample.as_ref().unwrap_or(sample);
        // A small root is copied whole, and its children's bound falls away.
        let if_large = root_sample
            .draw
            .as_ref()
            .filter(|draw| draw.may_be_small)
            .map(|_| self.input(sample.root, Stage::Real));
        match sample.range {
            Range::Open
            | Range::Window {
                window: Window::All,
                ..
            } => json!({}),
            Range::Window {
                window: Window::Fixed { from, to },
                ..
            } => {
                json!({ "kind": "fixed", "from": from.map(day), "to": to.map(day) })
            }
            // The final model must keep all that its draft has, even if newer rows arrived in between.
            Range::Window { .. }
                if sample.draft.is_some() && !is_draft && !date.pseudo && sample.draw.is_some() =>
            {
                json!({ "kind": "of_draft", "draft": sample.draft, "column": self.kept_date(date) })
            }
            Range::Window {
                window: Window::Rolling(days),
                lead,
            } => {
                let leader = Some(&self.plan.tables[&lead]).filter(|_| lead != table).and_then(|leader| {
                    Some(json!({ "real": self.input(lead, Stage::Real), "date": self.date(leader.date.as_ref()?), "filter": leader.sample.as_ref()?.filter }))
                });
                json!({ "kind": "rolling", "days": days, "lead": leader })
            }
            Range::SinceRoot { days } => json!({
                "kind": "since_root",
                "days": days,
                "root": root_sample.draft.as_ref().unwrap_or(&root_sample.name),
                "column": root.date.as_ref().map(|date| self.kept_date(date)),
                "if_large": if_large,
            }),
            Range::Since(from) => {
                json!({ "kind": "since", "from": day(from), "if_large": if_large })
            }
        }
    }

    fn draw(self, draw: &Draw, percent: f64) -> Json {
        let warehouse = self.config.warehouse;
        let (clause, hash) = match &draw.method {
            DrawMethod::Blocks => (warehouse.blocks.as_ref(), None),
            DrawMethod::Rows => (warehouse.rows.as_ref(), None),
            DrawMethod::Random => (None, None),
            DrawMethod::Hash(key) => (None, Some(sql(key))),
        };
        let clause = clause.map(|clause| fill(clause, &percent.to_string()));
        json!({ "clause": clause, "hash": hash, "may_be_small": draw.may_be_small, "may_be_view": draw.may_be_view })
    }

    fn groups(self, sample: &'a Sample, is_draft: bool) -> Vec<Group<'a>> {
        let mut groups: Vec<Group> = Vec::new();
        for link @ Match { own, thinning, .. } in &sample.matches {
            let Some(stage) = (if is_draft {
                link.draft_stage
            } else {
                Some(link.stage)
            }) else {
                continue;
            };
            let is_own = link.kind != MatchKind::Parent;
            let input = json!({ "of": self.input(link.table, stage), "key": sql(&link.theirs) });
            match groups
                .iter_mut()
                .find(|group| (group.key, group.is_own, group.thinning) == (own, is_own, *thinning))
            {
                Some(group) => group.inputs.push(input),
                None => {
                    groups.push(Group {
                        own: sql(own),
                        inputs: vec![input],
                        is_own,
                        thinning: *thinning,
                        key: own,
                    });
                }
            }
        }
        groups
    }
}

/// A day as the text that `date` is compared with.
pub fn day(day: jiff::civil::Date, date: &TableDate) -> String {
    day.strftime(if date.compact { "%Y%m%d" } else { "%Y-%m-%d" })
        .to_string()
}

pub fn sql(key: &Key) -> Vec<String> {
    key.iter().map(operand).collect()
}

/// An expression that can stand on one side of any operator.
fn operand(expression: &Expression) -> String {
    let text = &expression.sql;
    let mut depth = 0;
    let mut outside_brackets = text.chars().filter(|&c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && c != ')'
    });
    if expression.bare
        || outside_brackets.all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
    {
        text.clone()
    } else {
        format!("({text})")
    }
}

/// A percentage as the share that a random number or a hash is compared with.
fn share(percent: f64) -> Json {
    let millionths = (percent * 10_000.0).round() as u32;
    let (below, out_of) = if millionths.is_multiple_of(100) {
        (millionths / 100, 10_000)
    } else {
        (millionths, 1_000_000)
    };
    json!({ "fraction": (f64::from(millionths) / 1e6).to_string(), "below": below, "out_of": out_of })
}
