//! `report`, which works outside a project too.

use super::{Status, Workspace, output};
use crate::config::Choices;
use crate::project::files::{self, CONFIG_FILE, PROJECT_FILE};
use crate::report::{
    self, Args, Context, GraphEntity, GraphJoin, GraphTable, GraphThinned, JoinGraph,
};
use crate::support::diagnostic::Result;
use crate::support::yaml;
use crate::view::PlanView;

pub(crate) fn run(workspace: Option<&Workspace>, args: &Args) -> Result<Status> {
    let context = workspace
        .map(|workspace| context(workspace, args))
        .transpose()?
        .unwrap_or_default();
    output::data(&report::run(args, &context)?)?;
    Ok(Status::Clean)
}

/// Scans the project only for the web page's join graph.
fn context(workspace: &Workspace, args: &Args) -> Result<Context> {
    let read = |path: &str| Ok(files::read(&workspace.root, path.as_ref())?.map(|file| file.text));
    let settings = yaml::parse(
        PROJECT_FILE.as_ref(),
        &read(PROJECT_FILE)?.unwrap_or_default(),
    )?;
    let mut context = Context {
        target_dir: Some(workspace.target_dir(&settings)),
        ..Context::default()
    };
    if let Some(choices) = read(CONFIG_FILE)? {
        context.price_per_tib = Choices::parse(&choices)?.file.price_per_tib;
        if args.html.is_some() {
            context.graph = Some(graph(&PlanView::new(workspace.analyse()?)));
        }
    }
    Ok(context)
}

fn graph(plan: &PlanView) -> JoinGraph {
    JoinGraph {
        tables: plan
            .tables
            .iter()
            .map(|table| GraphTable {
                id: table.id.clone(),
                role: table.role.as_str().to_owned(),
            })
            .collect(),
        joins: plan
            .joins
            .iter()
            .map(|join| GraphJoin {
                from: join.from.clone(),
                to: join.to.clone(),
                label: join.from_columns.join(", "),
                holds: join.holds,
            })
            .collect(),
        entities: plan
            .entities
            .iter()
            .map(|entity| GraphEntity {
                key: entity.label.clone(),
                percent: entity.percent,
                range: entity.range.clone(),
                tables: entity.tables.len(),
            })
            .collect(),
        thinned: plan
            .thinned
            .iter()
            .map(|thinned| GraphThinned {
                join: thinned.join.clone(),
                reason: thinned.reason.clone(),
                models: thinned.models.clone(),
            })
            .collect(),
    }
}
