//! `report`, which works outside a project too.

use super::{Status, Workspace, output};
use crate::config::Choices;
use crate::diagnostic::Result;
use crate::files::{self, CONFIG_FILE, PROJECT_FILE};
use crate::report::{self, Args, Context, GraphJoin, GraphTable, JoinGraph};
use crate::view::PlanView;
use crate::yaml;

pub fn run(workspace: Option<&Workspace>, args: &Args) -> Result<Status> {
    let mut context = Context { target_dir: None, price_per_tib: None, graph: None };
    if let Some(workspace) = workspace {
        let read = |path: &str| Ok(files::read(&workspace.root, path.as_ref())?.map(|file| file.text));
        let (settings, choices) = (read(PROJECT_FILE)?.unwrap_or_default(), read(CONFIG_FILE)?);
        context.target_dir = Some(workspace.target_dir(&yaml::parse(PROJECT_FILE.as_ref(), &settings)?));
        if let Some(text) = choices {
            context.price_per_tib = Choices::parse(&text)?.file.price_per_tib;
            context.graph = args
                .html
                .as_ref()
                .map(|_| workspace.analyse())
                .transpose()?
                .map(|analysis| graph(&PlanView::new(&analysis)));
        }
    }
    output::data(&report::run(args, &context)?)?;
    Ok(Status::Clean)
}

fn graph(plan: &PlanView) -> JoinGraph {
    JoinGraph {
        tables: plan
            .tables
            .iter()
            .map(|table| GraphTable { id: table.id.clone(), role: table.role.as_str().to_owned() })
            .collect(),
        joins: plan
            .joins
            .iter()
            .map(|join| GraphJoin { from: join.from.clone(), to: join.to.clone(), label: join.from_columns.join(", ") })
            .collect(),
    }
}
