//! The source tables that a project and its packages declare.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use typed_index_collections::{TiSlice, TiVec};

use super::config::block;
use super::labels::may_hold_label;
use super::{Config, PackageId, Project, Properties, protection};
use crate::jinja::settings::Settings;
use crate::project::TableId;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result};
use crate::support::yaml::Node;
use crate::warehouse::Warehouse;

#[derive(Clone, Debug)]
pub struct SourceTable {
    pub source: String,
    pub name: String,
    pub(crate) package: PackageId,
    pub location: Location,
    /// The table's name in the warehouse.
    pub identifier: String,
    /// Where it is and whether it is enabled, not yet rendered, since targets may differ in these.
    pub(crate) declared: Declared,
    /// The documented columns. There are usually more.
    pub columns: Vec<Column>,
    pub event_time: Option<String>,
    /// A column or an SQL expression.
    pub(crate) loaded_at: Option<String>,
    /// Declared for dbt-external-tables, or with dbt-duckdb's `external_location`.
    pub(crate) external: bool,
    /// Merged from every level, and not yet rendered.
    pub config: Config,
    /// The labels in `config` that mark all of it as protected.
    pub(crate) protection: Config,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    /// `None` means the target's.
    pub database: Option<String>,
    pub schema: String,
    pub identifier: String,
    pub enabled: Json,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub data_type: Option<String>,
    /// The name must be quoted in SQL.
    pub quote: bool,
    pub(crate) policy_tags: Vec<String>,
    /// The keys of its `meta` that mark it as personal or masked.
    pub(crate) protection: Config,
    pub line: usize,
}

impl SourceTable {
    /// `source.table`
    pub fn id(&self) -> String {
        format!("{}.{}", self.source, self.name)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns
            .iter()
            .find(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// A column's name as SQL, quoted if the project says so or the name needs it.
    pub(crate) fn column_sql(&self, name: &str, warehouse: &Warehouse) -> String {
        match self.column(name) {
            Some(column) if column.quote => warehouse.quoted(&column.name),
            _ => warehouse.column(name),
        }
    }
}

impl Column {
    pub(crate) fn is_protected(&self) -> bool {
        !self.policy_tags.is_empty() || !self.protection.is_empty()
    }
}

/// A source or table block, and the block of the project that overrides it.
#[derive(Clone, Copy)]
struct Block<'a> {
    base: &'a Node,
    patch: Option<&'a Node>,
}

impl<'a> Block<'a> {
    fn get(self, key: &str) -> &'a Node {
        self.patch
            .map_or(&self.base[key], |patch| patch[key].or(&self.base[key]))
    }

    /// A property that dbt 1.10 moved under `config`.
    fn setting(self, key: &str) -> &'a Node {
        self.get("config")[key].or(self.get(key))
    }

    /// The `meta` and `tags` that stand outside `config`, and then `config`.
    fn levels(self) -> [Config; 2] {
        let outside = ["meta", "tags"]
            .into_iter()
            .filter(|key| !self.get(key).is_null());
        [
            outside
                .map(|key| (key.to_owned(), self.get(key).to_json()))
                .collect(),
            block(self.get("config")),
        ]
    }
}

/// A setting that dbt-duckdb takes from a source's config or from its `meta`.
pub(crate) fn source_setting<'a>(config: &'a Config, key: &str) -> Option<&'a Json> {
    config
        .get(key)
        .or_else(|| config.get("meta")?.get(key))
        .filter(|value| !value.is_null())
}

pub(super) fn tables(
    project: &Project,
    properties: &[Properties],
    settings: &TiSlice<PackageId, Settings>,
) -> Result<TiVec<TableId, SourceTable>> {
    let declared = || {
        properties.iter().flat_map(|file| {
            file.root["sources"]
                .items()
                .iter()
                .map(move |source| (file, source))
        })
    };
    let overrides: FxHashMap<_, _> = declared()
        .filter_map(|(_, source)| {
            Some((
                (source["overrides"].as_str()?, source["name"].as_str()?),
                source,
            ))
        })
        .collect();
    let mut tables: BTreeMap<(String, String), SourceTable> = BTreeMap::new();
    for (file, base) in declared().filter(|(_, source)| source["overrides"].is_null()) {
        let settings = &settings[file.package];
        let source_name = name(file, base, "source", settings)?;
        let patch = overrides
            .get(&(
                project.packages[file.package].name.as_str(),
                source_name.as_str(),
            ))
            .copied();
        let source = Block { base, patch };
        for base in base["tables"].items() {
            let name = name(file, base, "table", settings)?;
            let patch = patch.and_then(|patch| {
                patch["tables"]
                    .items()
                    .iter()
                    .find(|table| table["name"] == base["name"])
            });
            let table = Block { base, patch };
            let mut path: Vec<_> = file
                .resource
                .relative
                .parent()
                .into_iter()
                .flatten()
                .collect();
            path.extend([source_name.as_str(), name.as_str()]);
            let blocks = [source, table]
                .into_iter()
                .flat_map(Block::levels)
                .collect();
            let config = project.flattened(project.layers(file.package, "sources", &path, blocks));
            if !settings.is_enabled(config.get("enabled")) {
                continue;
            }
            let text = |node: &Node| node.text().map(|text| settings.text(&text));
            let configured = |key: &str| {
                config
                    .get(key)
                    .and_then(Json::as_str)
                    .map(|text| settings.text(text))
            };
            let quote = table.get("quoting")["column"].or(&source.get("quoting")["column"]);
            let found = SourceTable {
                source: source_name.clone(),
                identifier: text(table.get("identifier")).unwrap_or_else(|| name.clone()),
                declared: Declared {
                    database: source
                        .get("database")
                        .or(source.get("project"))
                        .or(source.get("catalog"))
                        .text(),
                    schema: source
                        .get("schema")
                        .or(source.get("dataset"))
                        .text()
                        .unwrap_or_else(|| source_name.clone()),
                    identifier: table
                        .get("identifier")
                        .text()
                        .unwrap_or_else(|| name.clone()),
                    enabled: config.get("enabled").cloned().unwrap_or(true.into()),
                },
                name: name.clone(),
                package: file.package,
                location: file.locate(base),
                columns: table
                    .get("columns")
                    .items()
                    .iter()
                    .filter_map(|node| column(node, quote, settings))
                    .collect(),
                event_time: configured("event_time"),
                loaded_at: text(
                    table
                        .setting("loaded_at_field")
                        .or(source.setting("loaded_at_field")),
                )
                .or(configured("loaded_at_field")),
                external: !table.get("external").is_null()
                    || source_setting(&config, "external_location").is_some(),
                protection: protection(&config),
                config,
            };
            // The project's own declaration comes first, and is the one that its models resolve.
            tables.entry((source_name.clone(), name)).or_insert(found);
        }
    }
    Ok(tables.into_values().collect())
}

fn name(file: &Properties, block: &Node, kind: &str, settings: &Settings) -> Result<String> {
    block["name"]
        .text()
        .map(|name| settings.text(&name))
        .ok_or_else(|| {
            Diagnostic::error(Code::InvalidProject, format!("this {kind} has no name"))
                .at(file.locate(block))
                .help(format!(
                    "write each {kind} as a list item that starts with `- name: ...`"
                ))
        })
}

/// `quote` is its table's choice, for a column that makes none.
pub(super) fn column(node: &Node, quote: &Node, settings: &Settings) -> Option<Column> {
    let labels = [node, &node["config"]].into_iter().flat_map(|level| {
        let relevant = level.entries().filter(|(key, _)| may_hold_label(key));
        protection(
            &relevant
                .map(|(key, entry)| (key.to_owned(), entry.node.to_json()))
                .collect(),
        )
    });
    Some(Column {
        name: settings.text(&node["name"].text()?),
        data_type: node["data_type"].text().map(|text| settings.text(&text)),
        quote: settings
            .flag(&node["quote"].or(quote).to_json())
            .unwrap_or(false),
        policy_tags: node["config"]["policy_tags"]
            .or(&node["policy_tags"])
            .texts(),
        protection: labels.collect(),
        line: node.mark.line,
    })
}
