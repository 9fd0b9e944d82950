//! Nodes as macros see them, in `model`, in `graph` and as the `node` of the naming macros.

use std::sync::OnceLock;

use minijinja::Value;
use serde_json::Value as Json;

use crate::expand::interpreter::{Dict, fixed, fixed_from_json};
use crate::expand::{Expander, NodeName, RelationName, config, placeholder};
use crate::project::{
    Config, Node, NodeId, NodeKind, Project, Relation, SourceTable, TableId, items,
};

type Fields = Vec<(&'static str, Value)>;

/// The parts of dbt's `graph`. Few projects use them, and all renders share them.
#[derive(Default)]
pub(crate) struct Graph {
    nodes: OnceLock<Value>,
    sources: OnceLock<Value>,
}

impl Expander<'_> {
    pub(super) fn graph_part(&self, name: &str) -> Value {
        let project = self.project;
        let nodes = project
            .nodes
            .iter_enumerated()
            .filter(|(_, node)| node.enabled)
            .map(|(id, declared)| {
                let config = config::rendered(&declared.config, &self.settings[declared.package]);
                (
                    unique_id(project, declared.into()),
                    node(
                        self,
                        NodeName {
                            config: &config,
                            ..declared.into()
                        },
                        Some(id),
                    ),
                )
            });
        let sources = project
            .tables
            .iter_enumerated()
            .map(|(id, table)| (source_id(project, table), source(self, id)));
        match name {
            "nodes" => self.graph.nodes.get_or_init(|| fixed(nodes)).clone(),
            "sources" => self.graph.sources.get_or_init(|| fixed(sources)).clone(),
            _ => no_entries(),
        }
    }
}

/// A node's custom names as they stand, and the target's where it has none.
pub(super) fn default_name(expander: &Expander, node: NodeName) -> RelationName {
    let configured = |key| {
        node.config
            .get(key)
            .and_then(Json::as_str)
            .map(|text| expander.settings[node.package].name(text))
    };
    let versioned = || {
        node.version.map_or_else(
            || node.name.to_owned(),
            |version| format!("{}_v{version}", node.name),
        )
    };
    RelationName {
        database: configured("database").unwrap_or_else(|| expander.target.database.clone()),
        schema: configured("schema").unwrap_or_else(|| expander.target.schema.clone()),
        identifier: configured("alias").unwrap_or_else(|| versioned().into()),
    }
}

/// The node as the naming macros get it.
pub(crate) fn unnamed_node(expander: &Expander, name: NodeName) -> Value {
    let config = config::rendered(name.config, &expander.settings[name.package]);
    Dict::partial(described(
        expander.project,
        NodeName {
            config: &config,
            ..name
        },
        name.config,
    ))
}

/// The node once dbt has parsed the whole project.
pub(super) fn node(expander: &Expander, name: NodeName, id: Option<NodeId>) -> Value {
    let RelationName {
        database,
        schema,
        identifier,
    } = default_name(expander, name);
    let declared = id.map(|id| &expander.project.nodes[id]);
    let parents = declared
        .map(|node| parents(expander.project, node))
        .unwrap_or_default();
    let mut fields = described(
        expander.project,
        name,
        declared.map_or(name.config, |node| &node.config),
    );
    fields.extend([
        ("database", database.rendered().into()),
        ("schema", schema.rendered().into()),
        ("alias", identifier.rendered().into()),
        ("description", "".into()),
        (
            "relation_name",
            id.map(|id| placeholder(Relation::Node(id))).into(),
        ),
        (
            "columns",
            columns(declared.iter().flat_map(|node| &node.columns)),
        ),
        (
            "depends_on",
            fixed([("nodes", parents.into()), ("macros", no_items())]),
        ),
    ]);
    fixed(fields)
}

fn described(project: &Project, node: NodeName, unrendered: &Config) -> Fields {
    let package = project.packages[node.package].name.as_str();
    let folders = || node.folders.iter().map(String::as_str);
    let version = node.version.map(|version| format!("v{version}"));
    let fqn = [package]
        .into_iter()
        .chain(folders())
        .chain([node.name])
        .chain(version.as_deref());
    let config = with_defaults(node);
    let mut fields = vec![
        ("name", node.name.into()),
        ("resource_type", resource_type(node.kind).into()),
        ("package_name", package.into()),
        ("unique_id", unique_id(project, node).into()),
        ("fqn", fqn.collect()),
        ("path", path(node).into()),
        ("original_file_path", node.path.as_str().into()),
        (
            "version",
            node.version
                .map(|text| {
                    text.parse::<i64>()
                        .map_or_else(|_| text.into(), Value::from)
                })
                .into(),
        ),
        (
            "language",
            if node.kind == NodeKind::PythonModel {
                "python"
            } else {
                "sql"
            }
            .into(),
        ),
        ("unrendered_config", fixed(entries(unrendered))),
    ];
    fields.extend(
        ["tags", "meta", "group"].map(|key| (key, config.get_attr(key).unwrap_or_default())),
    );
    fields.push(("config", config));
    fields
}

/// The node's file below its model path, as dbt gives it.
fn path(node: NodeName) -> String {
    let (file, folders) = (node.path.file_name().unwrap_or_default(), node.folders);
    let is_yaml = matches!(node.path.extension(), Some("yml" | "yaml"));
    // The folders of a snapshot block end with its file's name.
    let depth = folders
        .len()
        .saturating_sub(usize::from(node.kind == NodeKind::Snapshot && !is_yaml));
    let path = [&folders[..depth], &[file.to_owned()]].concat().join("/");
    if is_yaml {
        format!("{path}/{}.sql", node.name)
    } else {
        path
    }
}

fn with_defaults(node: NodeName) -> Value {
    let defaults = [
        ("enabled", true.into()),
        ("materialized", default_materialization(node.kind).into()),
        ("meta", no_entries()),
    ];
    let unset = ["database", "schema", "alias", "group"].map(|key| (key, ().into()));
    let tags = node
        .config
        .get("tags")
        .map(items)
        .unwrap_or_default()
        .iter()
        .map(fixed_from_json)
        .collect();
    fixed(
        defaults
            .into_iter()
            .chain(unset)
            .chain(entries(node.config))
            .chain([("tags", tags)]),
    )
}

fn entries(config: &Config) -> impl Iterator<Item = (&str, Value)> {
    config
        .iter()
        .map(|(key, value)| (key.as_str(), fixed_from_json(value)))
}

fn source(expander: &Expander, id: TableId) -> Value {
    let (project, table) = (expander.project, &expander.project.tables[id]);
    fixed([
        ("unique_id", source_id(project, table).into()),
        ("resource_type", "source".into()),
        (
            "package_name",
            project.packages[table.package].name.as_str().into(),
        ),
        ("source_name", table.source.as_str().into()),
        ("name", table.name.as_str().into()),
        ("database", expander.target.database.rendered().into()),
        ("schema", table.source.as_str().into()),
        ("identifier", table.identifier.as_str().into()),
        ("relation_name", placeholder(Relation::Table(id)).into()),
        (
            "columns",
            columns(table.columns.iter().map(|column| &column.name)),
        ),
        ("tags", no_items()),
        ("meta", no_entries()),
    ])
}

fn parents(project: &Project, node: &Node) -> Vec<String> {
    let nodes = node
        .calls
        .references()
        .filter_map(|(name, scope, _)| project.referred(node.package, name, scope));
    let tables = node
        .calls
        .sources
        .iter()
        .filter_map(|call| project.table(call.source.as_ref()?, call.table.as_ref()?));
    let nodes = nodes.map(|id| unique_id(project, (&project.nodes[id]).into()));
    nodes
        .chain(tables.map(|id| source_id(project, &project.tables[id])))
        .collect()
}

fn columns<'a>(names: impl Iterator<Item = &'a String>) -> Value {
    let (meta, tags) = (no_entries(), no_items());
    let column = |name: &str| {
        fixed([
            ("name", name.into()),
            ("meta", meta.clone()),
            ("tags", tags.clone()),
        ])
    };
    fixed(names.map(|name| (name.as_str(), column(name))))
}

pub(super) fn no_entries() -> Value {
    fixed(entries(&Config::new()))
}

fn no_items() -> Value {
    Vec::<Value>::new().into()
}

fn unique_id(project: &Project, node: NodeName) -> String {
    let version = node
        .version
        .map(|version| format!(".v{version}"))
        .unwrap_or_default();
    format!(
        "{}.{}.{}{version}",
        resource_type(node.kind),
        project.packages[node.package].name,
        node.name
    )
}

fn source_id(project: &Project, table: &SourceTable) -> String {
    format!(
        "source.{}.{}",
        project.packages[table.package].name,
        table.id()
    )
}

fn resource_type(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Model | NodeKind::PythonModel => "model",
        NodeKind::Snapshot => "snapshot",
        NodeKind::Seed => "seed",
        NodeKind::Test => "test",
        NodeKind::Analysis => "analysis",
    }
}

fn default_materialization(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Model | NodeKind::Analysis => "view",
        NodeKind::PythonModel => "table",
        other => resource_type(other),
    }
}
