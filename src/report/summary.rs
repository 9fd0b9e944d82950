//! The figures of one run. Field names are those of `report --format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::artifacts::{Node, Outcome, Run};
use super::dag::Dag;
use super::usage::{Total, Usage};
use crate::support::diagnostic::count;

/// Every list of models or groups has the dearest first.
#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    #[serde(skip)]
    pub run: &'a Run,
    pub project: Option<&'a str>,
    pub adapter: Option<&'a str>,
    pub dbt_version: &'a str,
    pub price_per_tib: f64,
    pub elapsed_seconds: f64,
    /// Of all models.
    pub total: Total,
    pub tests: Total,
    pub models: Vec<Step<'a>>,
    pub tags: Vec<Group<'a>>,
    pub owners: Vec<Group<'a>>,
    /// Models, tests and hooks, sorted by owner.
    pub failures: Vec<Failure<'a>>,
    pub critical_path: Vec<Step<'a>>,
    pub sources: Vec<Group<'a>>,
    /// What a reader must know so as not to misread the figures.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Step<'a> {
    pub id: &'a str,
    pub name: &'a str,
    #[serde(skip)]
    pub description: &'a str,
    pub status: &'a str,
    pub materialized: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub tags: &'a [String],
    #[serde(flatten)]
    pub usage: Usage,
}

/// The models of a tag or an owner, or those downstream of a source.
#[derive(Serialize)]
pub(crate) struct Group<'a> {
    /// `None` gathers the models that have no owner.
    pub name: Option<&'a str>,
    #[serde(flatten)]
    pub total: Total,
}

#[derive(Serialize)]
pub(crate) struct Failure<'a> {
    #[serde(flatten)]
    pub step: Step<'a>,
    pub message: Option<&'a str>,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(run: &'a Run) -> Self {
        let step = |(node, outcome)| Step::new(run, node, outcome);
        let mut models: Vec<_> = run.models().map(step).collect();
        models.sort_by(|a, b| a.usage.rank(&b.usage));
        let tagged = models.iter().flat_map(|model| {
            model
                .tags
                .iter()
                .map(|tag| (Some(tag.as_str()), model.usage))
        });
        let dag = Dag::new(&run.nodes);
        let sources = dag
            .downstream_of_sources()
            .into_iter()
            .filter(|(_, fed)| fed.count > 0);
        let critical = dag
            .critical_path()
            .into_iter()
            .filter_map(|node| Some((node, node.outcome.as_ref()?)));
        Self {
            run,
            project: run.project.as_deref(),
            adapter: run.adapter.as_deref(),
            dbt_version: &run.dbt_version,
            price_per_tib: run.price_per_tib,
            elapsed_seconds: run.elapsed_seconds,
            total: models.iter().map(|model| model.usage).collect(),
            tests: run
                .steps()
                .filter(|(node, _)| node.is_test())
                .map(|(_, outcome)| outcome.usage)
                .collect(),
            tags: grouped(tagged),
            owners: grouped(models.iter().map(|model| (model.owner, model.usage))),
            failures: failures(run),
            critical_path: critical.map(step).collect(),
            sources: ranked(sources.map(|(source, fed)| (Some(source.name.as_str()), fed))),
            notes: bytes_note(run)
                .into_iter()
                .chain(manifest_note(run))
                .collect(),
            models,
        }
    }
}

impl<'a> Step<'a> {
    fn new(run: &'a Run, node: &'a Node, outcome: &'a Outcome) -> Self {
        Self {
            id: &node.id,
            name: &node.name,
            description: &node.description,
            status: &outcome.status,
            materialized: node.materialized.as_deref(),
            owner: run.owner_of(node),
            tags: &node.tags,
            usage: outcome.usage,
        }
    }
}

fn grouped<'a>(members: impl Iterator<Item = (Option<&'a str>, Usage)>) -> Vec<Group<'a>> {
    let mut totals = BTreeMap::<_, Total>::new();
    members.for_each(|(name, usage)| *totals.entry(name).or_default() += Total::one(usage));
    ranked(totals.into_iter())
}

fn ranked<'a>(totals: impl Iterator<Item = (Option<&'a str>, Total)>) -> Vec<Group<'a>> {
    let mut groups: Vec<_> = totals.map(|(name, total)| Group { name, total }).collect();
    groups.sort_by(|a, b| a.total.usage.rank(&b.total.usage));
    groups
}

fn failures(run: &Run) -> Vec<Failure<'_>> {
    let mut failures: Vec<_> = run
        .steps()
        .filter(|(_, outcome)| outcome.failed())
        .map(|(node, outcome)| Failure {
            step: Step::new(run, node, outcome),
            message: outcome.message.as_deref(),
        })
        .collect();
    failures.sort_by_key(|failure| (failure.step.owner.is_none(), failure.step.owner));
    failures
}

fn bytes_note(run: &Run) -> Option<String> {
    if run
        .steps()
        .all(|(_, outcome)| outcome.usage.bytes_billed.is_none())
    {
        return Some(no_bytes_note(run));
    }
    let silent = run
        .models()
        .filter(|(_, outcome)| outcome.succeeded() && outcome.usage.bytes_billed.is_none());
    let silent = silent.count();
    (silent > 0).then(|| {
        format!(
            "Bytes and cost leave out {} that reported no bytes.",
            count(silent, "model")
        )
    })
}

pub(crate) fn no_bytes_note(run: &Run) -> String {
    let warehouse = run.adapter.as_deref().unwrap_or("warehouse's");
    format!(
        "The {warehouse} adapter reported no bytes billed, so there is no cost here, only time."
    )
}

pub(crate) fn manifest_note(run: &Run) -> Option<String> {
    run.manifest_is_from_another_command.then(|| {
        let dir = &run.dir;
        format!("Another dbt command wrote the manifest in {dir}: tags, owners and dependencies may have changed.")
    })
}
