//! `verify`.

use super::connection::Connection;
use super::{Status, Workspace, output};
use crate::edit::{Changeset, HandEdits};
use crate::measure::verify::{self, Verdict};
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How to print the measurements
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub(crate) fn run(workspace: &Workspace, args: &Args) -> Result<Status> {
    let analysis = workspace.analyse_initialised()?;
    if !Changeset::sync(analysis, HandEdits::Keep)?
        .changes
        .is_empty()
    {
        return Err(Diagnostic::error(
            Code::Drift,
            "the project is out of sync, so its samples cannot be held against the plan",
        )
        .help("run `dbt-thimble sync`, and rebuild the samples that it names"));
    }
    let targets = [&analysis.config.sample_target]
        .into_iter()
        .chain(&analysis.config.dev_targets);
    let verdict = verify::run(
        &args
            .connection
            .dbt(workspace, &analysis.snapshot, targets)?,
        analysis,
    )?;
    match args.format {
        Format::Json => output::json(&verdict)?,
        Format::Text => {
            let findings = output::diagnostics(Some(&workspace.root), &verdict.findings);
            output::data(&format!(
                "{}\n{findings}",
                verify::tables_and_joins(&verdict)
            ))?;
        }
    }
    output::message(&conclusion(&verdict));
    Ok(if verdict.ok {
        Status::Clean
    } else {
        Status::Findings
    })
}

fn conclusion(verdict: &Verdict) -> String {
    match verdict
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .count()
    {
        0 => format!(
            "Verified: {}, {}.\n",
            count(verdict.tables.len(), "sample"),
            count(verdict.joins.len(), "join")
        ),
        errors => format!("{}.\n", count(errors, "finding")),
    }
}
