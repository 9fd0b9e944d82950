//! Fills in each table's plan: how a root is drawn, what a follower matches, how it is laid out.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use typed_index_collections::TiVec;

use super::choose::Choice;
use super::names::Names;
use super::ranges::Ranges;
use super::topology::{End, Shape, Term};
use super::traits::has_few_values;
use super::{
    Access, Draw, DrawMethod, Inputs, Match, MatchKind, Partition, Range, Sample, Stage, TableDate,
    TablePlan, Thinning, columns, estimate,
};
use crate::config::{Method, Percent, Role, Window, invalid};
use crate::expand::Expander;
use crate::jinja::settings::{Settings, Target};
use crate::lineage::{Expression, Join, JoinKind, Key};
use crate::project::facts::TableKind;
use crate::project::{PackageId, TableId};
use crate::support::date_type::DateType;
use crate::support::diagnostic::Result;

struct Describer<'a> {
    inputs: Inputs<'a>,
    joins: &'a [Join],
    choice: &'a Choice,
    ranges: &'a Ranges,
    names: &'a Names,
    /// For the sample target.
    expander: Expander<'a>,
    /// For dev and for the sample target, with the settings of each package.
    targets: [(Target, TiVec<PackageId, Settings>); 2],
    custom_schemas: BTreeMap<&'a str, &'a str>,

    unique_keys: BTreeMap<TableId, &'a Key>,
}

pub(crate) fn describe(
    inputs: Inputs,
    joins: &[Join],
    choice: &Choice,
    dates: BTreeMap<TableId, TableDate>,
    ranges: &Ranges,
    names: &Names,
) -> Result<BTreeMap<TableId, TablePlan>> {
    let project = inputs.project;
    let parent_keys = joins
        .iter()
        .filter(|join| join.kind == JoinKind::Parent)
        .map(|join| (join.to.table, &join.to.key));
    let describer = Describer {
        expander: Expander::new(project, &inputs.config.sample()),
        targets: [inputs.config.dev(), inputs.config.sample()].map(|target| {
            let settings = project.settings(&target);
            (target, settings)
        }),
        custom_schemas: custom_schemas(inputs)?,

        unique_keys: inputs
            .lineage
            .unique_keys
            .iter()
            .map(|(table, key)| (*table, key))
            .chain(parent_keys)
            .collect(),
        inputs,
        joins,
        choice,
        ranges,
        names,
    };
    let describe =
        |table: TableId, as_view: bool| describer.table(table, dates.get(&table).cloned(), as_view);
    let tables: Vec<_> = choice
        .ranking
        .par_iter()
        .map(|&table| Ok((table, describe(table, false)?)))
        .collect();
    let mut tables: BTreeMap<_, _> = tables.into_iter().collect::<Result<_>>()?;

    // A view shows rows that arrive after the build, so the samples that hold their parents must be views too.
    let mut growing: Vec<_> = tables
        .iter()
        .filter(|(_, table)| table.sample.as_ref().is_some_and(is_growing_view))
        .map(|(&id, _)| id)
        .collect();
    let mut seen: BTreeSet<_> = growing.iter().copied().collect();
    while let Some(child) = growing.pop() {
        for parent in choice.links[child].iter().map(|link| link.far.table) {
            let mut matches = tables[&parent]
                .sample
                .iter()
                .flat_map(|sample| &sample.matches);
            if matches.any(|link| link.table == child && link.kind == MatchKind::Parent)
                && seen.insert(parent)
            {
                tables.insert(parent, describe(parent, true)?);
                growing.push(parent);
            }
        }
    }
    Ok(tables)
}

/// A parent's rows are fixed by the keys that refer to it, and a root's by the end of its range.
fn is_growing_view(sample: &Sample) -> bool {
    let has_end = matches!(
        sample.range,
        Range::Window {
            window: Window::Rolling(_) | Window::Fixed { to: Some(_), .. },
            ..
        }
    );
    let has_own_rows = sample.draw.is_some()
        || sample
            .matches
            .iter()
            .any(|link| link.kind != MatchKind::Parent);
    sample.is_view && has_own_rows && !has_end
}

/// By source, since `+schema` goes on a source's folder.
fn custom_schemas(inputs: Inputs<'_>) -> Result<BTreeMap<&str, &str>> {
    let mut schemas = BTreeMap::new();
    for (id, table) in inputs.project.tables.iter_enumerated() {
        let Some(schema) = inputs.rules[id].all.schema.as_deref() else {
            continue;
        };
        if let Some(other) = schemas
            .insert(table.source.as_str(), schema)
            .filter(|other| *other != schema)
        {
            return Err(invalid(format!(
                "the source {} has two schemas for its samples, `{other}` and `{schema}`",
                table.source
            ))
            .at(inputs.locate(id, "schema"))
            .help("give all its tables the same one"));
        }
    }
    Ok(schemas)
}

impl Describer<'_> {
    fn table(&self, table: TableId, date: Option<TableDate>, as_view: bool) -> Result<TablePlan> {
        let access = self.access(table);
        if let Some(whole) = self.choice.whole.get(&table).cloned() {
            return Ok(TablePlan {
                role: Role::Whole,
                reason: whole.reason,
                evidence: whole.evidence,
                remedy: whole.remedy,
                date,
                access,
                sample: None,
            });
        }
        let shape = &self.choice.shapes[table];
        let sample = self.sample(table, shape, date.as_ref(), as_view)?;
        let role = if shape.draws {
            Role::Root
        } else {
            Role::Follows
        };
        Ok(TablePlan {
            role,
            reason: self.reason(table, &sample),
            evidence: None,
            remedy: None,
            date,
            access,
            sample: Some(sample),
        })
    }

    fn reason(&self, table: TableId, sample: &Sample) -> String {
        const NAMED: usize = 3;
        let links = &self.choice.links[table];
        let why_root = sample
            .draw
            .as_ref()
            .map(|_| match self.inputs.rules[table].role() {
                Some(_) => "set in thimble.yml",
                None if links.is_empty() => "no join with another table is known",
                None if links.iter().any(|link| link.to_child) => "other tables hang off it",
                None => "no other sample decides its rows",
            });
        let kinds = [
            (MatchKind::Child, "a child of"),
            (MatchKind::Peer, "joined to"),
            (MatchKind::Parent, "keeps the rows referred to by"),
        ];
        let clauses = kinds.into_iter().filter_map(|(kind, words)| {
            let mut tables: Vec<_> = sample
                .matches
                .iter()
                .filter(|link| link.kind == kind)
                .map(|link| link.table)
                .collect();
            tables.sort_unstable();
            tables.dedup();
            let names: Vec<_> = tables
                .iter()
                .take(NAMED)
                .map(|&table| self.inputs.id(table))
                .collect();
            let more = if tables.len() > NAMED {
                " and others"
            } else {
                ""
            };
            (!names.is_empty()).then(|| format!("{words} {}{more}", names.join(", ")))
        });
        why_root
            .map(str::to_owned)
            .into_iter()
            .chain(clauses)
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn sample(
        &self,
        table: TableId,
        shape: &Shape,
        date: Option<&TableDate>,
        as_view: bool,
    ) -> Result<Sample> {
        let (inputs, source) = (self.inputs, &self.inputs.project.tables[table]);
        let rule = &inputs.rules[table];
        let references = self
            .choice
            .self_references
            .get(&table)
            .into_iter()
            .flatten()
            .map(|&join| &self.joins[join]);
        let self_references: Vec<_> = references
            .map(|join| (join.from.key.clone(), join.to.key.clone()))
            .collect();
        let range = self
            .ranges
            .applied
            .get(&table)
            .copied()
            .unwrap_or(Range::Open);

        let linked = self.choice.links[table]
            .iter()
            .map(|link| self.key(link.join, link.near));
        let mut keys: Vec<&Expression> = self
            .unique_keys
            .get(&table)
            .copied()
            .filter(|key| linked.clone().any(|linked| linked == *key))
            .into_iter()
            .chain(linked)
            .chain(
                self_references
                    .iter()
                    .flat_map(|(child, parent)| [child, parent]),
            )
            .flatten()
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        keys.retain(|key| seen.insert(*key));
        let kept_date = date
            .filter(|date| date.added_as.is_none() && !date.pseudo)
            .map(|date| &date.value);
        let columns = columns::selection(
            inputs,
            table,
            &keys.iter().copied().chain(kept_date).collect::<Vec<_>>(),
        )?;
        let protected = columns::protected(inputs, table, &columns);
        let is_view = as_view || !protected.is_empty() || inputs.is_restricted(table);

        // Without a recursion that ends on cycles, it keeps every row that any real row refers to.
        let can_recurse = inputs.config.warehouse.distinct_recursion
            && self_references
                .iter()
                .all(|(_, parent)| *parent == self_references[0].1);
        let (self_references, unrolled) = if can_recurse {
            (self_references.clone(), Vec::new())
        } else {
            (Vec::new(), self_references.clone())
        };
        let unrolled = unrolled.into_iter().map(|(theirs, own)| Match {
            table,
            own,
            theirs,
            kind: MatchKind::Parent,
            stage: Stage::Real,
            draft_stage: None,
            thinning: Thinning::Never,
        });

        // Rows that are read twice, or on every query, must come out the same each time.
        let is_repeated = is_view || shape.drafted || !self_references.is_empty();
        let terms = shape
            .base
            .iter()
            .map(|term| (term, true))
            .chain(shape.extras.iter().map(|term| (term, false)));
        let matches: Vec<_> = terms
            .map(|(term, is_base)| self.link(term, is_base && shape.drafted, is_repeated))
            .chain(unrolled)
            .collect();
        let identity = || match self.unique_keys.get(&table) {
            Some(key) => (*key).clone(),
            None => keys
                .iter()
                .copied()
                .chain(date.map(|date| &date.value))
                .cloned()
                .chain(protected)
                .collect(),
        };
        let draw = shape
            .draws
            .then(|| {
                self.draw(
                    table,
                    range,
                    is_repeated.then(identity),
                    !matches.is_empty(),
                )
            })
            .transpose()?;
        let custom_schema = self
            .custom_schemas
            .get(source.source.as_str())
            .copied()
            .or(self.names.default_schema);
        Ok(Sample {
            name: self.names.models[table].clone(),
            folder: self.names.folders[table].clone(),
            draft: shape.drafted.then(|| self.names.draft(table)),
            relation: self
                .names
                .relation(inputs, &self.expander, table, custom_schema)?,
            custom_schema: custom_schema.map(str::to_owned),
            root: shape.root.unwrap_or(table),
            partition: date
                .filter(|_| !is_view && rule.all.partition != Some(false))
                .and_then(|date| {
                    self.partition(date, range, draw.as_ref().filter(|_| matches.is_empty()))
                }),
            cluster: keys
                .iter()
                .filter(|key| key.bare && !is_view && self.can_cluster(table, key))
                .map(|&key| key.clone())
                .collect(),
            percent: rule
                .all
                .percent
                .or(inputs.config.choices.file.percent)
                .unwrap_or(Percent::DEFAULT)
                .get(),
            filter: rule
                .all
                .filter
                .as_deref()
                .map(str::trim)
                .filter(|filter| !filter.is_empty())
                .map(str::to_owned),
            hand_written: rule.is_hand_written(),
            allow_empty: rule.all.allow_empty == Some(true),
            draw,
            matches,
            self_references,
            range,
            columns,
            is_view,
        })
    }

    /// The key at one end of a join between two tables.
    fn key(&self, join: usize, end: End) -> &Key {
        let join = &self.joins[join];
        if join.from.table == end.table {
            &join.from.key
        } else {
            &join.to.key
        }
    }

    fn link(&self, term: &Term, in_draft: bool, is_repeated: bool) -> Match {
        let (join, other) = (
            &self.joins[term.join],
            &self.choice.shapes[term.other.table],
        );
        let start = match other.root {
            None => Stage::Real,
            Some(_) if other.drafted => Stage::Draft,
            Some(_) => Stage::Final,
        };
        let is_small = self.inputs.is_small(term.other.table);
        Match {
            table: term.other.table,
            own: self.key(term.join, term.own).clone(),
            theirs: self.key(term.join, term.other).clone(),
            kind: term.kind,
            stage: if start == Stage::Draft && !term.reads_draft(&self.choice.shapes) {
                Stage::Final
            } else {
                start
            },
            draft_stage: in_draft.then_some(start),
            thinning: match (
                join.kind == JoinKind::Parent || is_repeated,
                has_few_values(join) || is_small,
            ) {
                (true, _) => Thinning::Never,
                (false, false) => Thinning::IfRepeated,
                (false, true) => Thinning::Always,
            },
        }
    }

    /// `identity` is what to hash for a root whose rows must come out the same each time.
    fn draw(
        &self,
        table: TableId,
        range: Range,
        identity: Option<Key>,
        has_extras: bool,
    ) -> Result<Draw> {
        let (inputs, config) = (self.inputs, self.inputs.config);
        let (rule, facts, source) = (
            &inputs.rules[table].all,
            inputs.facts(table),
            &inputs.project.tables[table],
        );
        let at = || inputs.locate(table, "key");
        let key = rule
            .key
            .iter()
            .flat_map(|key| key.as_slice())
            .map(|text| columns::expression(inputs, table, text, &at()))
            .collect::<Result<Key>>()?;
        let kind = facts.and_then(|facts| facts.kind);
        let is_table = !source.external
            && !source.identifier.ends_with('*')
            && kind.is_none_or(|kind| kind == TableKind::Table);
        let clause = estimate::clause(inputs, table, range)
            .filter(|_| is_table || config.warehouse.samples_views);
        let unique_key = self.unique_keys.get(&table).map(|&key| key.clone());
        let wants_hash = rule
            .method
            .map_or(!key.is_empty(), |method| method == Method::Hash);
        let method = match (wants_hash || identity.is_some(), clause) {
            (true, _) => DrawMethod::Hash(
                [Some(key), identity, unique_key]
                    .into_iter()
                    .flatten()
                    .find(|key| !key.is_empty())
                    .ok_or_else(|| {
                        let why = if wants_hash {
                            "it has `method: hash`"
                        } else {
                            "it is marked as protected, so its sample is a view"
                        };
                        invalid(format!(
                            "{} needs a key to be sampled by: {why}",
                            inputs.id(table)
                        ))
                        .at(if wants_hash {
                            at()
                        } else {
                            source.location.clone()
                        })
                        .help(format!(
                            "set `{}: {{key: some_id}}` under `tables` in thimble.yml",
                            inputs.id(table)
                        ))
                    })?,
            ),
            // A clause would also thin out the rows that it keeps as a parent.
            (false, Some(clause)) if !has_extras => clause,
            (false, _) => DrawMethod::Random,
        };
        Ok(Draw {
            may_be_small: config.whole_below > 0
                && !source.identifier.ends_with('*')
                && facts
                    .and_then(|facts| facts.rows)
                    .is_none_or(|rows| rows < config.whole_below),
            may_be_view: kind.is_none()
                && !config.warehouse.samples_views
                && matches!(method, DrawMethod::Blocks | DrawMethod::Rows),
            method,
        })
    }

    /// `draw` is that of a root which keeps nothing else.
    fn partition(&self, date: &TableDate, range: Range, draw: Option<&Draw>) -> Option<Partition> {
        let data_type = date.data_type.filter(|data_type| {
            self.inputs
                .config
                .warehouse
                .partition_types
                .iter()
                .any(|name| *name == format!("{data_type:?}").to_lowercase())
        })?;
        let column = date.added_as.as_ref().or(date
            .value
            .columns
            .first()
            .filter(|_| date.value.bare && !date.pseudo))?;
        let limit = self.inputs.config.warehouse.max_daily_partitions;
        let max_days = limit.unwrap_or(u32::MAX);
        let may_be_copied = draw.is_none_or(|draw| {
            draw.may_be_small && self.inputs.config.whole_below > max_days.into()
        });
        let is_short = matches!(range, Range::Window { window, .. } if window.days().is_some_and(|days| days <= max_days));
        Some(Partition {
            column: column.clone(),
            data_type,
            by_month: may_be_copied || !is_short,
        })
    }

    /// Floats and nested types can be compared, but not clustered by.
    fn can_cluster(&self, table: TableId, key: &Expression) -> bool {
        let name = &key.columns[0];
        let recorded = self
            .inputs
            .facts(table)
            .and_then(|facts| facts.column(name))
            .map(|(_, data_type)| data_type);
        let data_type = recorded
            .or_else(|| {
                self.inputs.project.tables[table]
                    .column(name)?
                    .data_type
                    .as_deref()
            })
            .unwrap_or_default()
            .to_lowercase();
        ![
            "float", "double", "real", "bytes", "struct", "record", "array", "json",
        ]
        .iter()
        .any(|kind| data_type.starts_with(kind))
            && data_type != "time"
    }

    fn access(&self, table: TableId) -> Access {
        let facts = self.inputs.facts(table);
        let required = facts
            .and_then(|facts| facts.partition.as_ref())
            .filter(|partition| partition.required);
        let data_type = required.and_then(|partition| facts?.column(&partition.column));
        Access {
            dev_path: self.dev_path(table),
            required_filter: required
                .map(|partition| self.inputs.config.warehouse.column(&partition.column)),
            filter_is_numeric: data_type
                .is_some_and(|(_, data_type)| DateType::of(data_type).is_none()),
        }
    }

    /// A source whose place depends on the target must be sampled where dev reads it.
    fn dev_path(&self, table: TableId) -> Vec<(&'static str, String)> {
        let source = &self.inputs.project.tables[table];
        let declared = &source.declared;
        let parts = [
            ("database", declared.database.as_ref()),
            ("schema", Some(&declared.schema)),
            ("identifier", Some(&declared.identifier)),
        ];
        let differing = parts.into_iter().filter_map(|(part, text)| {
            let [dev, sample] = self.targets.each_ref().map(|(target, settings)| {
                text.map_or(target.database.clone(), |text| {
                    settings[source.package].name(text)
                })
            });
            (dev != sample).then_some((part, dev.known()?.to_owned()))
        });
        differing.collect()
    }
}
