//! `plan`.

use super::args::PlanFormat;
use super::output::{self, Excerpts};
use super::{Status, Workspace};
use crate::config::matches;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Result, nearest};
use crate::view::{self, PlanView};

pub(crate) fn run(
    workspace: &Workspace,
    table: Option<&str>,
    format: PlanFormat,
) -> Result<Status> {
    let analysis = workspace.analyse()?;
    let mut plan = PlanView::new(analysis);
    let one = table.filter(|id| plan.tables.iter().any(|table| table.id == *id));
    if let Some(pattern) = table {
        let is_wanted = |id: &str| {
            matches(pattern, id) || (one.is_none() && matches(&format!("{pattern}.*"), id))
        };
        if !plan.tables.iter().any(|table| is_wanted(&table.id)) {
            let is_declared = analysis
                .project
                .tables
                .iter()
                .any(|table| table.id() == pattern);
            let cause = if is_declared {
                format!("no model reads {pattern}, so it has no role")
            } else {
                format!("no table in the plan is named `{pattern}`")
            };
            let near = nearest(pattern, plan.tables.iter().map(|table| table.id.as_str()));
            return Err(Diagnostic::error(Code::UnknownTable, cause).help(
                near.map_or("declare a source and read it in a model".into(), |near| {
                    format!("did you mean `{near}`?")
                }),
            ));
        }
        plan.retain(is_wanted);
    }
    match (format, one) {
        (PlanFormat::Json, _) => output::json(&plan)?,
        (PlanFormat::Mermaid, _) => output::raw(&view::mermaid(&plan))?,
        (PlanFormat::Text, None) => output::data(&view::overview(&plan))?,
        (PlanFormat::Text, Some(_)) => {
            let mut excerpts = Excerpts::new(Some(&workspace.root));
            output::data(&view::explanation(&plan, &mut |location| {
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
