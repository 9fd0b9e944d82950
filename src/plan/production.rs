//! Finds the tables that feed a relation which dev and production both build.
//!
//! A dev run would fill such a relation with sampled rows, so these tables stay on real data.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Inputs;
use super::whole::Whole;
use crate::config::UNKNOWN_PLACE;
use crate::diagnostic::Result;
use crate::expand::{Expander, Expansion, NodeName};
use crate::jinja::settings::Target;
use crate::project::{Config, Node, NodeId, NodeKind, TableId};

const PRODUCTION_NAMES: [&str; 4] = ["prod", "production", "prd", "live"];
const NAMING_KEYS: [&str; 8] =
    ["database", "project", "schema", "dataset", "alias", "target_schema", "target_database", "enabled"];

pub fn feeding_shared_relations(inputs: Inputs) -> Result<BTreeMap<TableId, Whole>> {
    let mut shared = fixed_snapshots(inputs)?;
    shared.extend(shared_models(inputs)?);
    let mut tables = BTreeMap::new();
    let mut seen = vec![false; inputs.project.nodes.len()];
    for (id, whole) in shared {
        let mut upstream = vec![id];
        while let Some(id) = upstream.pop() {
            if !std::mem::replace(&mut seen[id], true) {
                upstream.extend(&inputs.expansions[id].refs);
                for read in &inputs.expansions[id].reads {
                    tables.entry(read.table).or_insert_with(|| whole.clone());
                }
            }
        }
    }
    Ok(tables)
}

/// `target_schema` bypasses dbt's naming macros. The production profile is often not at hand, so
/// one that stays the same on some other target counts as shared.
fn fixed_snapshots(inputs: Inputs) -> Result<Vec<(NodeId, Whole)>> {
    let place = |config: &Config| {
        Some((config.get("target_schema")?.as_str()?.to_owned(), config.get("target_database").cloned()))
    };
    let snapshots: Vec<_> = inputs
        .enabled()
        .filter(|(_, node, dev)| node.kind == NodeKind::Snapshot && place(&dev.config).is_some())
        .collect();
    let mut targets: Vec<_> = inputs.config.production().collect();
    if targets.is_empty() {
        targets.push(Target { name: "prod".into(), schema: "production".into(), ..inputs.config.dev() });
    }
    // Without `target_database` it goes to the target's, which dev may have to itself.
    let is_production = |target: &Target| PRODUCTION_NAMES.contains(&target.name.to_lowercase().as_str());
    let dev_databases: Vec<_> =
        inputs.config.dev_targets.iter().map(|name| inputs.config.target(name).database).collect();
    let has_own_database = targets.iter().any(is_production)
        && !dev_databases.is_empty()
        && targets.iter().filter(|target| is_production(target)).all(|target| {
            dev_databases.iter().all(|dev| !dev.contains(UNKNOWN_PLACE) && !dev.eq_ignore_ascii_case(&target.database))
        });
    let mut fixed = BTreeMap::new();
    for target in targets.iter().filter(|_| !snapshots.is_empty()) {
        let expander = Expander::new(inputs.project, target);
        for &(id, node, dev) in &snapshots {
            let is_apart =
                has_own_database && dev.config.get("target_database").is_none_or(|database| database.is_null());
            if !is_apart && place(&expander.node(id)?.config) == place(&dev.config) {
                let reason =
                    format!("feeds the snapshot {}, whose target_schema is the same in dev and production", node.name);
                fixed.insert(
                    id,
                    Whole::new(reason)
                        .shown(node.location())
                        .remedy("give the snapshot a `schema` in place of `target_schema`"),
                );
            }
        }
    }
    Ok(fixed.into_iter().collect())
}

fn shared_models(inputs: Inputs) -> Result<Vec<(NodeId, Whole)>> {
    let config = inputs.config;
    let has_naming_macro = inputs
        .project
        .macros
        .iter()
        .flat_map(|file| &file.calls.macros)
        .any(|(name, _)| name.ends_with("generate_schema_name"));
    let is_stored = |expansion: &Expansion| expansion.config.get("materialized").is_none_or(|kind| kind != "ephemeral");
    let models: Vec<_> =
        inputs.enabled().filter(|(_, node, expansion)| node.is_built() && is_stored(expansion)).collect();
    let mut shared = BTreeMap::new();
    for production in config.production() {
        // dbt's own macro starts every schema with the target's.
        let devs = config
            .dev_targets
            .iter()
            .map(|name| config.target(name))
            .filter(|dev| has_naming_macro || dev.schema == production.schema);
        for dev in devs {
            let expanders = [&dev, &production].map(|target| Expander::new(inputs.project, target));
            let found: Vec<_> = models
                .par_iter()
                .map(|&(id, node, expansion)| {
                    let [in_dev, in_production] = [0, 1].map(|side| relation(&expanders[side], id, node, expansion));
                    Ok(in_dev?
                        .filter(|name| in_production.is_ok_and(|other| other.as_ref() == Some(name)))
                        .map(|_| (id, node)))
                })
                .collect::<Result<_>>()?;
            for (id, node) in found.into_iter().flatten() {
                let reason = format!(
                    "feeds {}, which the targets {} and {} build as one relation",
                    node.name, dev.name, production.name
                );
                let remedy = format!(
                    "list {} under `dev_targets` if it is for development too; else have {} build elsewhere, and say so under `targets`",
                    production.name, dev.name
                );
                shared.entry(id).or_insert_with(|| Whole::new(reason).shown(node.location()).remedy(remedy));
            }
        }
    }
    Ok(shared.into_iter().collect())
}

/// Where the node is built on the expander's target, in lower case, if that can be told.
fn relation(expander: &Expander, id: NodeId, node: &Node, in_dev: &Expansion) -> Result<Option<String>> {
    let in_yaml = NAMING_KEYS.iter().filter_map(|key| node.config.get(*key)?.as_str()).any(crate::jinja::is_template);
    let in_file = node.template.contains("target") && NAMING_KEYS.iter().any(|key| in_dev.config.contains_key(*key));
    let again = if in_yaml || in_file { Some(expander.node(id)?) } else { None };
    let expansion = again.as_ref().unwrap_or(in_dev);
    let name = NodeName { config: &expansion.config, ..node.into() };
    let relation = expander.relation_name(&name).ok().filter(|_| expansion.enabled);
    Ok(relation.map(|name| [name.database, name.schema, name.identifier].join(".").to_lowercase()))
}
