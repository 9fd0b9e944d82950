//! `inspect`.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;

use super::connection::Connection;
use super::sync::listed;
use super::workspace::recorded_facts;
use super::{Status, Workspace, output};
use crate::config::Selector;
use crate::edit::Changeset;
use crate::edit::apply::Writer;
use crate::layout::Layout;
use crate::measure::inspect;
use crate::project::facts::{self, Facts};
use crate::project::files::{CONFIG_FILE, FACTS_FILE};
use crate::project::{Project, SourceTable, TableId};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read the catalog of `dbt docs generate`, and start no dbt [default FILE: target/catalog.json]
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    catalog: Option<Option<Utf8PathBuf>>,
    /// Inspect only these sources or source.table patterns [default: all]
    #[arg(long, short, value_name = "PATTERN", num_args = 1..)]
    select: Vec<String>,
    #[command(flatten)]
    connection: Connection,
}

/// Needs no plan, since a missing fact may be what keeps one from being made.
pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<Status> {
    let writer = Writer::open(&workspace.root)?;
    let snapshot = workspace.snapshot()?;
    let (config, layout) = (workspace.config(&snapshot)?, Layout::of(&snapshot)?);
    let project = Project::load(&snapshot, &config.dev(), |file| layout.owns(file))?;
    let tables = selected(&project, &args.select)?;
    let mut facts = recorded_facts(&snapshot)?;
    let found = match &args.catalog {
        Some(path) => {
            let usual = || {
                workspace
                    .target_dir(&snapshot.project().settings)
                    .join("catalog.json")
            };
            inspect::with_recorded(
                inspect::from_catalog(
                    &path.clone().unwrap_or_else(usual),
                    &project,
                    config.warehouse,
                )?,
                &facts,
            )
        }
        None => {
            let dbt = args
                .connection
                .dbt(workspace, &snapshot, config.dev_targets.iter())?;
            inspect::from_warehouse(&dbt, &project, &tables, config.warehouse)?
        }
    };
    let (known, missing): (Vec<_>, Vec<_>) = tables
        .iter()
        .map(|&table| &project.tables[table])
        .partition(|table| found.contains_key(&table.id()));
    if known.is_empty() {
        return Err(nothing_found(tables.len(), args.catalog.is_some()));
    }
    facts.extend(
        known
            .iter()
            .map(|table| (table.id(), found[&table.id()].clone())),
    );
    let declared: Facts = project
        .tables
        .iter()
        .filter_map(|table| facts.remove_entry(&table.id()))
        .collect();

    let mut changeset = Changeset::default();
    changeset.set_named(&snapshot, FACTS_FILE, Some(facts::to_text(&declared)), "")?;
    writer.apply(&changeset)?;

    warn_of(&missing);
    let next = if snapshot.file(CONFIG_FILE).is_some() {
        "sync"
    } else {
        "init"
    };
    output::data(&match changeset.changes.is_empty() {
        true => format!(
            "Inspected {}: {FACTS_FILE} is up to date.\n",
            count(known.len(), "table")
        ),
        false => format!(
            "Recorded {} in {FACTS_FILE}. Run `dbt-thimble {next}` to plan with these facts, and commit the file.\n",
            count(known.len(), "table")
        ),
    })?;
    Ok(Status::Clean)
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

/// A table that is read from files is in no catalog.
fn warn_of(missing: &[&SourceTable]) {
    let missing: Vec<_> = missing
        .iter()
        .filter(|table| !table.external)
        .map(|table| table.id())
        .collect();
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
