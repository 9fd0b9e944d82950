//! `plan`.

use std::collections::BTreeSet;

use super::args::PlanFormat;
use super::output::{self, Excerpts};
use super::{Status, Workspace};
use crate::config::Selector;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::view::{self, PlanView};

pub(crate) fn run(
    workspace: &Workspace,
    table: Option<&str>,
    format: PlanFormat,
) -> Result<Status> {
    let analysis = workspace.analyse()?;
    let mut plan = PlanView::new(analysis);
    let project = &analysis.project;
    let one = table.and_then(|pattern| Selector::new(pattern).one_table(project));
    if let Some(pattern) = table {
        let tables = Selector::new(pattern).tables(project)?.into_iter();
        let wanted: BTreeSet<_> = tables.map(|table| project.tables[table].id()).collect();
        plan.retain(|id| wanted.contains(id));
        if plan.tables.is_empty() {
            let cause = format!("no model reads {pattern}, so it has no role");
            return Err(Diagnostic::error(Code::UnknownTable, cause).help(
                "read it in a model, or run `dbt-thimble plan` to list the tables that have one",
            ));
        }
    }
    match (format, one) {
        (PlanFormat::Json, _) => output::json(&plan)?,
        (PlanFormat::Mermaid, _) => output::raw(&view::mermaid(&plan))?,
        (PlanFormat::Text, None) => {
            output::data(&view::overview(output::page(), &plan, table.is_some()))?
        }
        (PlanFormat::Text, Some(_)) => {
            let mut excerpts = Excerpts::new(Some(&workspace.root));
            output::data(&view::explanation(output::page(), &plan, &mut |location| {
                excerpts.line(location)
            }))?;
        }
    }
    output::message(&output::diagnostics(
        Some(&workspace.root),
        &[&analysis.plan.findings[..], &analysis.plan.recipe_findings].concat(),
    ));
    Ok(Status::Clean)
}
