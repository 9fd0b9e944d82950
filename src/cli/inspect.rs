//! `inspect`.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;

use super::connection::Connection;
use super::sync::listed;
use super::workspace::recorded_facts;
use super::{Status, Workspace, output};
use crate::analysis::Analysis;
use crate::config::{Config, Selector};
use crate::edit::Changeset;
use crate::edit::apply::Writer;
use crate::layout::Layout;
use crate::measure::dbt::Dbt;
use crate::measure::inspect;
use crate::project::facts::{self, Facts};
use crate::project::files::{CONFIG_FILE, FACTS_FILE, Snapshot};
use crate::project::{Project, TableId};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read the catalog of `dbt docs generate`, and start no dbt [default FILE: target/catalog.json]
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    pub catalog: Option<Option<Utf8PathBuf>>,
    /// Also measure the keys that models join and group on; this may scan tables, which are listed first
    #[arg(long, conflicts_with = "catalog")]
    pub keys: bool,
    /// Inspect only these sources or source.table patterns [default: all]
    #[arg(long, short, value_name = "PATTERN", num_args = 1..)]
    pub select: Vec<String>,
    #[command(flatten)]
    pub connection: Connection,
}

/// The facts to record, and how many tables they are fresh for.
pub(crate) struct Gathered {
    pub facts: Facts,
    tables: usize,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<Status> {
    let writer = Writer::open(&workspace.root)?;
    let snapshot = workspace.snapshot()?;
    let Gathered { facts, tables } =
        gather(workspace, &snapshot, &workspace.config(&snapshot)?, args)?;
    let mut changeset = Changeset::default();
    changeset.set_named(&snapshot, FACTS_FILE, Some(facts::to_text(&facts)), "")?;
    writer.apply(&changeset)?;

    let next = if snapshot.file(CONFIG_FILE).is_some() {
        "sync"
    } else {
        "init"
    };
    output::data(&match changeset.changes.is_empty() {
        true => format!(
            "Inspected {}: {FACTS_FILE} is up to date.\n",
            count(tables, "table")
        ),
        false => format!(
            "Recorded {} in {FACTS_FILE}. Run `dbt-thimble {next}` to plan with these facts, and commit the file.\n",
            count(tables, "table")
        ),
    })?;
    Ok(Status::Clean)
}

/// Only the keys need a plan, since a missing fact may be what keeps one from being made.
pub(crate) fn gather(
    workspace: &Workspace,
    snapshot: &Snapshot,
    config: &Config,
    args: &Args,
) -> Result<Gathered> {
    let layout = Layout::of(snapshot)?;
    let project = Project::load(snapshot, &config.dev(), |file| layout.owns(file))?;
    let tables = selected(&project, &args.select)?;
    let mut recorded = recorded_facts(snapshot)?;
    let dbt = || {
        args.connection
            .dbt(workspace, snapshot, config.dev_targets.iter())
    };
    let mut found = match &args.catalog {
        Some(path) => {
            let usual = || {
                workspace
                    .target_dir(&snapshot.project().settings)
                    .join("catalog.json")
            };
            let path = path.clone().unwrap_or_else(usual);
            inspect::with_recorded(
                inspect::from_catalog(&path, &project, config.warehouse)?,
                &recorded,
            )
        }
        None => inspect::from_warehouse(&dbt()?, &project, &tables, config.warehouse)?,
    };
    let (known, missing): (Vec<TableId>, Vec<TableId>) = tables
        .iter()
        .partition(|&&table| found.contains_key(&project.tables[table].id()));
    if known.is_empty() {
        return Err(nothing_found(tables.len(), args.catalog.is_some()));
    }
    for id in known.iter().map(|&table| project.tables[table].id()) {
        let mut fresh = found.remove(&id).unwrap_or_default();
        fresh.keys = recorded.remove(&id).unwrap_or_default().keys;
        recorded.insert(id, fresh);
    }
    let mut facts: Facts = project
        .tables
        .iter()
        .filter_map(|table| recorded.remove_entry(&table.id()))
        .collect();

    // A table that is read from files is in no catalog, and can be queried all the same.
    let (in_files, missing): (Vec<TableId>, Vec<TableId>) = missing
        .iter()
        .partition(|&&table| project.tables[table].external);
    warn_of(
        missing
            .iter()
            .map(|&table| project.tables[table].id())
            .collect(),
    );
    if args.keys {
        measure_keys(
            workspace,
            config,
            &dbt()?,
            &[&known[..], &in_files].concat(),
            &mut facts,
        )?;
    }
    Ok(Gathered {
        facts,
        tables: known.len(),
    })
}

fn measure_keys(
    workspace: &Workspace,
    config: &Config,
    dbt: &Dbt,
    tables: &[TableId],
    facts: &mut Facts,
) -> Result<()> {
    // Earlier figures are left out of this plan, so that they have no say in what is measured.
    let mut unmeasured = facts.clone();
    for table in unmeasured.values_mut() {
        table.keys.clear();
    }
    let analysis = Analysis::new(workspace.snapshot()?, config.clone(), |_, _| Ok(unmeasured))?;
    let survey = inspect::Survey::new(dbt, &analysis, tables)?;
    output::message(&survey.notice());
    let warnings = survey.finish(dbt, facts)?;
    output::message(&output::diagnostics(None, &warnings));
    Ok(())
}

fn selected(project: &Project, patterns: &[String]) -> Result<Vec<TableId>> {
    if patterns.is_empty() {
        return Ok(project.tables.keys().collect());
    }
    let mut tables = BTreeSet::new();
    for pattern in patterns {
        tables.extend(Selector::new(pattern).tables(project)?);
    }
    Ok(tables.into_iter().collect())
}

fn nothing_found(tables: usize, in_catalog: bool) -> Diagnostic {
    let (place, help) = match in_catalog {
        _ if tables == 0 => ("project", "declare the raw tables under `sources`"),
        true => (
            "catalog",
            "run `dbt docs generate` on a target that can read them, or leave out --catalog",
        ),
        false => (
            "warehouse",
            "pass --target with a target that can read them",
        ),
    };
    Diagnostic::error(
        Code::TableNotFound,
        format!("found no source table in the {place}"),
    )
    .help(help)
}

fn warn_of(missing: Vec<String>) {
    if !missing.is_empty() {
        let warning = Diagnostic::warning(
            Code::TableNotFound,
            format!("did not find {}", count(missing.len(), "table")),
        )
        .note(format!(
            "any facts recorded earlier stay for:\n{}",
            listed(missing.into_iter()).trim_end()
        ))
        .help("check that each exists, and that the target may read it");
        output::message(&output::diagnostics(None, &[warning]));
    }
}
