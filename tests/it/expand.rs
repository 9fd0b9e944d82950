//! Rendering nodes to SQL.

mod arms;
mod context;
mod dbt;
mod limits;
mod naming;
mod packages;
mod reads;

use dbt_thimble::expand::{Expander, Expansion, placeholder};
use dbt_thimble::jinja::settings::Target;
use dbt_thimble::project::files::Snapshot;
use dbt_thimble::project::{NodeId, Project, Relation};
use dbt_thimble::support::diagnostic::Result;
use typed_index_collections::TiVec;

use crate::support::Scratch;

const SOURCES: &str = "\
sources:
  - name: erp
    tables:
      - name: orders
      - {name: customers, identifier: kna1, columns: [{name: id}, {name: email}]}
  - name: web
    tables: [{name: orders}, {name: events}]
";

/// A project that declares [`SOURCES`], loaded for one target.
struct Fixture {
    scratch: Scratch,
    project: Project,
    target: Target,
}

impl Fixture {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::on("duckdb", files)
    }

    fn on(adapter: &str, files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::new(&[&[("models/sources.yml", SOURCES)], files].concat());
        let [name, adapter, database, schema] =
            ["dev", adapter, "warehouse", "dev"].map(String::from);
        let target = Target {
            name,
            adapter,
            database: database.into(),
            schema: schema.into(),
        };
        let project =
            Project::load(&Snapshot::read(&scratch.root).unwrap(), &target, |_| false).unwrap();
        Self {
            scratch,
            project,
            target,
        }
    }

    fn expander(&self) -> Expander<'_> {
        Expander::new(&self.project, &self.target)
    }

    fn id(&self, name: &str) -> NodeId {
        self.project
            .nodes
            .position(|node| node.name == name)
            .unwrap()
    }

    /// Expands every node on threads with the stack that the tool gives its own.
    fn all(&self) -> Result<TiVec<NodeId, Expansion>> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(2)
            .stack_size(64 << 20)
            .build()
            .unwrap();
        pool.install(|| self.expander().all())
    }

    fn expansion(&self, name: &str) -> Expansion {
        self.all().unwrap().swap_remove(self.id(name))
    }

    /// A node's queries, each on one line, with `<name>` for each placeholder.
    #[track_caller]
    fn queries(&self, name: &str) -> Vec<String> {
        let expansion = self.expansion(name);
        assert_eq!(expansion.problem, None);
        let tables = self
            .project
            .tables
            .iter_enumerated()
            .map(|(id, table)| (Relation::Table(id), table.id()));
        let nodes = self
            .project
            .nodes
            .iter_enumerated()
            .map(|(id, node)| (Relation::Node(id), node.name.clone()));
        let names: Vec<_> = tables.chain(nodes).collect();
        let named = |sql: String, (relation, name): &(_, _)| {
            sql.replace(&placeholder(*relation), &format!("<{name}>"))
        };
        expansion
            .queries
            .into_iter()
            .map(|query| one_line(&names.iter().fold(query.sql, named)))
            .collect()
    }

    #[track_caller]
    fn sql(&self, name: &str) -> String {
        self.queries(name).swap_remove(0)
    }
}

fn one_line(sql: &str) -> String {
    sql.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a model of `template` becomes in a project with no macros.
#[track_caller]
fn rendered(template: &str) -> String {
    Fixture::new(&[("models/m.sql", template)]).sql("m")
}
