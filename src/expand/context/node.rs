//! Nodes as macros see them, in `model`, in `graph` and as the `node` of the naming macros.

use minijinja::Value;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use super::Subject;
use crate::expand::engine::{Dict, from_json};
use crate::expand::{Expander, NodeName, RelationName, config, placeholder};
use crate::project::{Config, Node, NodeKind, Project, Relation, SourceTable};

/// A node's custom names as they stand, and the target's where it has none.
pub(super) fn default_name(expander: &Expander, node: NodeName) -> RelationName {
    let configured =
        |key| node.config.get(key).and_then(Json::as_str).map(|text| expander.settings[node.package].text(text));
    let versioned = || node.version.map_or_else(|| node.name.to_owned(), |version| format!("{}_v{version}", node.name));
    RelationName {
        database: configured("database").unwrap_or_else(|| expander.target.database.clone()),
        schema: configured("schema").unwrap_or_else(|| expander.target.schema.clone()),
        identifier: configured("alias").unwrap_or_else(versioned),
    }
}

/// With `unnamed`, the node is as the naming macros get it.
pub(super) fn model(expander: &Expander, subject: Subject, unnamed: bool) -> Value {
    let mut fields = described(expander.project, subject.name);
    if !unnamed {
        fields.extend(built(expander, subject.name, subject.id));
    }
    Dict::value(fields.iter().map(|(key, value)| (key.as_str(), from_json(value))), true)
}

/// Every render shares this value, so it cannot be changed.
pub(super) fn graph(expander: &Expander) -> Value {
    let project = expander.project;
    let nodes = project.nodes.iter().enumerate().filter(|(_, node)| node.enabled).map(|(id, node)| {
        let config = config::rendered(&node.config, &expander.settings[node.package]);
        let name = NodeName { config: &config, ..node.into() };
        let mut fields = described(project, name);
        fields.extend(built(expander, name, Some(id)));
        (unique_id(project, name), Json::from(fields))
    });
    let sources = project.tables.iter().enumerate().map(|(id, table)| {
        let source = json!({
            "unique_id": source_id(project, table), "resource_type": "source", "source_name": table.source,
            "name": table.name, "identifier": table.identifier, "schema": table.source,
            "database": expander.target.database, "package_name": project.packages[table.package].name,
            "relation_name": placeholder(Relation::Table(id)), "meta": {}, "source_meta": {}, "tags": [],
            "config": {"meta": {}}, "columns": columns(table.columns.iter().map(|column| &column.name)),
        });
        (source_id(project, table), source)
    });
    let (nodes, sources) = (Json::from_iter(nodes), Json::from_iter(sources));
    Serde(json!({"nodes": nodes, "sources": sources, "exposures": {}, "metrics": {}, "groups": {}})).into()
}

fn described(project: &Project, node: NodeName) -> Config {
    let package = project.packages[node.package].name.as_str();
    let folders = || node.folders.iter().map(String::as_str);
    let version = node.version.map(|version| format!("v{version}"));
    let fqn: Vec<_> = [package].into_iter().chain(folders()).chain([node.name]).chain(version.as_deref()).collect();
    // A snapshot's folders end with its file's name.
    let depth = node.folders.len().saturating_sub(usize::from(node.kind == NodeKind::Snapshot));
    let path: Vec<_> = folders().take(depth).chain(node.path.file_name()).collect();
    let mut config = fields(json!({
        "enabled": true, "materialized": default_materialization(node.kind), "tags": [], "meta": {},
        "database": null, "schema": null, "alias": null, "group": null,
    }));
    config::overlay(&mut config, node.config.clone());
    fields(json!({
        "name": node.name, "resource_type": resource_type(node.kind), "package_name": package,
        "unique_id": unique_id(project, node), "fqn": fqn, "path": path.join("/"), "original_file_path": node.path,
        "version": node.version.map(|version| version.parse::<i64>().map_or_else(|_| version.into(), Json::from)),
        "language": if node.kind == NodeKind::PythonModel { "python" } else { "sql" },
        "tags": config["tags"], "meta": config["meta"], "group": config["group"],
        "config": config, "unrendered_config": node.config,
    }))
}

/// What is known once dbt has parsed the whole project.
fn built(expander: &Expander, name: NodeName, id: Option<usize>) -> Config {
    let RelationName { database, schema, identifier } = default_name(expander, name);
    let node = id.map(|id| &expander.project.nodes[id]);
    fields(json!({
        "database": database, "schema": schema, "alias": identifier, "description": "",
        "relation_name": id.map(|id| placeholder(Relation::Node(id))),
        "columns": columns(node.iter().flat_map(|node| &node.columns)),
        "depends_on": {"nodes": node.map(|node| parents(expander.project, node)).unwrap_or_default(), "macros": []},
    }))
}

fn parents(project: &Project, node: &Node) -> Vec<String> {
    let nodes = node.calls.refs.iter().filter_map(|(name, _)| project.node(None, name, None));
    let tables =
        node.calls.sources.iter().filter_map(|call| project.table(call.source.as_ref()?, call.table.as_ref()?));
    let nodes = nodes.map(|id| unique_id(project, (&project.nodes[id]).into()));
    nodes.chain(tables.map(|id| source_id(project, &project.tables[id]))).collect()
}

fn columns<'a>(names: impl Iterator<Item = &'a String>) -> Json {
    let column = |name| json!({"name": name, "description": "", "meta": {}, "tags": [], "config": {"meta": {}}});
    names.map(|name| (name, column(name))).collect()
}

fn fields(object: Json) -> Config {
    if let Json::Object(fields) = object { fields } else { Config::new() }
}

fn unique_id(project: &Project, node: NodeName) -> String {
    let version = node.version.map(|version| format!(".v{version}")).unwrap_or_default();
    format!("{}.{}.{}{version}", resource_type(node.kind), project.packages[node.package].name, node.name)
}

fn source_id(project: &Project, table: &SourceTable) -> String {
    format!("source.{}.{}", project.packages[table.package].name, table.id())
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
