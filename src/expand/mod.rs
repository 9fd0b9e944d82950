//! Renders each node to SQL with the project's own macros and a stand-in for dbt's context.
//!
//! `engine` runs Jinja, `context` is what dbt adds to it, and `macros` finds the macro that a name
//! means. `reads` adds the calls that a render did not reach.

pub mod config;
mod context;
mod engine;
mod macros;
mod naming;
mod opaque;
mod query;
mod reads;
mod sql;
mod template;

use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8Path;

use rayon::prelude::*;
use typed_arena::Arena;

use self::context::{Findings, Graph, Mode, Subject};
use self::engine::{Render, Stop};
use self::macros::Library;
use self::template::Template;
use crate::diagnostic::{Diagnostic, Location, Result};
use crate::files::File;
use crate::jinja::calls::{self, Calls};
use crate::jinja::settings::{Settings, Target};
use crate::project::{Config, NodeId, NodeKind, PackageId, Project, ROOT, Relation, TableId};

/// Stands in rendered SQL for whatever only the warehouse or a missing package knows. A function,
/// name or string that contains this word says nothing about the real query.
pub const OPAQUE: &str = "thimble_opaque";

/// Renders the nodes of one project for one target.
pub struct Expander<'p> {
    project: &'p Project,
    target: Target,
    library: Library<'p>,
    /// By package.
    settings: Vec<Settings>,
    graph: Graph,
}

/// What dbt knows about a node when it works out where to build it.
#[derive(Clone, Copy, Debug)]
pub struct NodeName<'a> {
    pub kind: NodeKind,
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub package: PackageId,
    /// The folders between the model path and the file.
    pub folders: &'a [String],
    /// The node's file, relative to the project folder.
    pub path: &'a Utf8Path,
    pub config: &'a Config,
}

impl<'a> From<&'a crate::project::Node> for NodeName<'a> {
    fn from(node: &'a crate::project::Node) -> Self {
        Self {
            kind: node.kind,
            name: &node.name,
            version: node.version.as_deref(),
            package: node.package,
            folders: &node.folders,
            path: &node.file.path,
            config: &node.config,
        }
    }
}

impl<'p> Expander<'p> {
    pub fn new(project: &'p Project, target: &Target) -> Self {
        Self {
            project,
            target: target.clone(),
            library: Library::new(project, &target.adapter),
            settings: project.settings(target),
            graph: Graph::default(),
        }
    }

    /// Every node's expansion, indexed by [`NodeId`], or the first node that passes a limit.
    pub fn all(&self) -> Result<Vec<Expansion>> {
        // Only later nodes are skipped, so the error is the same however the threads are scheduled.
        let first_failure = AtomicUsize::new(usize::MAX);
        let expand = |id| {
            if id > first_failure.load(Ordering::Relaxed) {
                return Ok(Expansion::default());
            }
            self.node(id).inspect_err(|_| _ = first_failure.fetch_min(id, Ordering::Relaxed))
        };
        // The scope moves even a lone node to a worker thread, with the stack that deep recursion needs.
        let expansions: Vec<_> = rayon::scope(|_| (0..self.project.nodes.len()).into_par_iter().map(expand).collect());
        expansions.into_iter().collect()
    }

    /// Fails only past a limit. Any other fault becomes [`Expansion::problem`].
    pub fn node(&self, id: NodeId) -> Result<Expansion> {
        let node = &self.project.nodes[id];
        let config = config::rendered(&node.config, &self.settings[node.package]);
        let name = NodeName { config: &config, ..node.into() };
        let subject = Subject { id: Some(id), name, switchable: node.is_switchable() };
        let has_sql = !matches!(node.kind, NodeKind::Seed | NodeKind::PythonModel);
        // The file's own `config(enabled=true)` wins over YAML.
        let may_be_enabled = config::is_enabled(&config) || node.template.contains("enabled");
        self.expand(subject, &node.file, (has_sql && may_be_enabled).then_some(&node.template), &node.calls)
    }

    /// Expands a model file that is not among the project's nodes.
    pub fn text(&self, file: &File) -> Result<Expansion> {
        let name = NodeName {
            kind: NodeKind::Model,
            name: file.path.file_stem().unwrap_or_default(),
            version: None,
            package: ROOT,
            folders: &[],
            path: &file.path,
            config: &Config::new(),
        };
        let subject = Subject { id: None, name, switchable: file.writable.is_some() };
        self.expand(subject, file, Some(&file.text), &calls::scan(&file.path, &file.text)?)
    }

    /// `text` is the Jinja to render, if there is any.
    fn expand(&self, subject: Subject, file: &File, text: Option<&str>, calls: &Calls) -> Result<Expansion> {
        let mut findings = Findings::default();
        let (queries, problem) = match text.map_or(Ok(Vec::new()), |text| self.queries(subject, text, &mut findings)) {
            Ok(queries) => (queries, None),
            Err(Stop::Limit(limit)) => return Err(past_limit(subject.name.path, limit)),
            Err(stop) => (Vec::new(), Some(stop.to_string())),
        };
        let (reads, refs) =
            self.dependencies(subject, &file.text, calls, &findings, queries.is_empty() || findings.has_open_source);
        let config = config::merged(subject.name.config, findings.config);
        Ok(Expansion { queries, enabled: config::is_enabled(&config), config, reads, refs, problem })
    }

    fn queries(&self, subject: Subject, text: &str, findings: &mut Findings) -> engine::Outcome<Vec<Query>> {
        let template = Template::parse(text, 1)?;
        let render =
            |mode, findings: &mut Findings| Render::new(self, subject, mode, findings, &Arena::new()).run(&template);
        let mut queries = vec![render(Mode::Full, findings)?];
        if findings.asked_incremental {
            match render(Mode::Incremental, findings) {
                Ok(query) if query.sql != queries[0].sql => queries.push(query),
                Err(limit @ Stop::Limit(_)) => return Err(limit),
                _ => {}
            }
        }
        Ok(queries)
    }
}

fn past_limit(path: &Utf8Path, limit: &str) -> Diagnostic {
    Diagnostic::error("limit", format!("the Jinja in this file {limit}"))
        .at(Location::file(path))
        .help("look for a macro or loop that never ends, or list the file in .dbtignore")
}

/// What one node becomes.
#[derive(Clone, Debug, Default)]
pub struct Expansion {
    /// The node's SQL: a full build, then an incremental one where that differs.
    /// Empty for seeds and Python models, and when `problem` is set.
    pub queries: Vec<Query>,
    /// The node's whole config, YAML and `config()` merged, rendered for the target.
    pub config: Config,
    pub enabled: bool,
    /// Every source table it reads, also through macros, variables and branches not taken.
    pub reads: Vec<Read>,
    /// Every node it refers to, found the same way.
    pub refs: Vec<NodeId>,
    /// Why it could not be rendered.
    pub problem: Option<String>,
}

/// Rendered SQL, in which each `source()` and `ref()` is a [`placeholder`].
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub sql: String,
    /// For each line of `sql`, the line of the node's file that produced it.
    pub lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub table: TableId,
    /// The call, which may stand in a macro or in `dbt_project.yml`.
    pub location: Location,
    /// The call stands in an SQL file of the project's own, where the switch can be written.
    pub switchable: bool,
}

/// Where dbt builds a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationName {
    pub database: String,
    pub schema: String,
    pub identifier: String,
}

/// The identifier that stands for `relation` in rendered SQL.
pub fn placeholder(relation: Relation) -> String {
    match relation {
        Relation::Table(id) => format!("thimble_table_{id}_"),
        Relation::Node(id) => format!("thimble_node_{id}_"),
    }
}

/// The relation that an identifier in rendered SQL stands for.
pub fn relation(identifier: &str) -> Option<Relation> {
    let (kind, id) = identifier.strip_prefix("thimble_")?.strip_suffix('_')?.split_once('_')?;
    match (kind, id.parse().ok()?) {
        ("table", id) => Some(Relation::Table(id)),
        ("node", id) => Some(Relation::Node(id)),
        _ => None,
    }
}
