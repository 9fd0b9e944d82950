//! Finds the source tables that are the project's own models, seeds or snapshots under another name.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Views, overrides};
use crate::expand::{Expander, NodeName};
use crate::jinja::name::Name;
use crate::project::{NodeId, NodeKind, TableId};
use crate::support::diagnostic::Result;

/// Each such table, with the node that builds it on some target.
pub(super) fn find(views: &Views) -> Result<BTreeMap<TableId, NodeId>> {
    let project = views.project;
    let mut by_identifier: BTreeMap<Name, Vec<TableId>> = BTreeMap::new();
    for (id, table) in project.tables.iter_enumerated() {
        by_identifier
            .entry(Name::from(&table.identifier).to_lowercase())
            .or_default()
            .push(id);
    }
    let has_alias_macro = overrides(project, "generate_alias_name");
    let may_be_source = |id: &NodeId| {
        let (node, expansion) = (&project.nodes[*id], &views.expansions[*id]);
        let alias = expansion
            .config
            .get("alias")
            .and_then(|alias| alias.as_str())
            .unwrap_or(&node.name);
        (node.is_built() || node.kind == NodeKind::Seed)
            && expansion.is_stored()
            && (has_alias_macro
                || node.version.is_some()
                || by_identifier.contains_key(&Name::from(alias).to_lowercase()))
    };
    let tables_built_by = |id: NodeId, target: &Expander| -> Result<Vec<TableId>> {
        let expansion = views.expansion(target, id)?;
        let Ok(built) = target.relation_pattern(&NodeName {
            config: &expansion.config,
            ..(&project.nodes[id]).into()
        }) else {
            return Ok(Vec::new());
        };
        let same_name = by_identifier
            .get(&built.identifier.to_lowercase())
            .into_iter()
            .flatten()
            .copied();
        Ok(same_name
            .filter(|&table| target.table_name(table).is_same_as(&built))
            .collect())
    };
    let found = (0..project.nodes.len())
        .into_par_iter()
        .map(NodeId::from)
        .filter(may_be_source)
        .map(|id| {
            let tables = views
                .devs
                .iter()
                .chain(&views.others)
                .map(|target| tables_built_by(id, target));
            Ok(tables
                .collect::<Result<Vec<_>>>()?
                .concat()
                .into_iter()
                .map(|table| (table, id))
                .collect::<Vec<_>>())
        });
    Ok(found
        .collect::<Result<Vec<_>>>()?
        .concat()
        .into_iter()
        .collect())
}
