//! What a changeset means for the warehouse: samples to rebuild, and tables that nothing reads any more.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use super::{Changeset, has_conflict};
use crate::layout::SOURCE_FILE;
use crate::yaml;

#[derive(Debug, Default)]
pub struct Aftermath {
    /// The sample models that are new or changed, or now live elsewhere.
    pub rebuild: BTreeSet<String>,
    /// As `schema.table`.
    pub unused: BTreeSet<String>,
    /// All samples are new or have moved.
    pub rebuild_all: bool,
}

impl Changeset {
    pub fn aftermath(&self) -> Aftermath {
        let mut aftermath = Aftermath::default();
        let mut schemas = BTreeMap::new();
        for (path, change) in self.changes.iter().filter(|(path, _)| path.ends_with(SOURCE_FILE)) {
            let [before, after] = [change.before.as_deref(), change.after.as_deref()]
                .map(|text| relations(path, text.unwrap_or_default()));
            aftermath.rebuild_all |= change.before.is_none()
                || before.iter().any(|(name, schema)| after.get(name).is_some_and(|now| now != schema));
            aftermath.unused.extend(
                before
                    .iter()
                    .filter(|&(name, schema)| after.get(name) != Some(schema))
                    .map(|(name, schema)| format!("{schema}.{name}")),
            );
            schemas.extend(after);
        }
        // A sample that moves to another folder is declared again there.
        aftermath.unused.retain(|relation| {
            relation.rsplit_once('.').is_none_or(|(schema, name)| schemas.get(name).is_none_or(|now| now != schema))
        });
        let query = |text: &str| text.lines().filter(|line| !line.starts_with("--")).collect::<Vec<_>>().join("\n");
        for (path, change) in self.changes.iter().filter(|(path, _)| path.extension() == Some("sql")) {
            let Some(name) = path.file_stem().filter(|name| name.starts_with("sample_")) else { continue };
            match (change.before.as_deref(), &change.after) {
                (before, Some(after)) if crate::seal::is_sealed(after) && before.map(query) != Some(query(after)) => {
                    aftermath.rebuild.insert(name.to_owned());
                }
                (_, None) if name.ends_with(crate::plan::DRAFT_SUFFIX) => {
                    aftermath.unused.insert(name.to_owned());
                }
                _ => {}
            }
        }
        aftermath
    }
}

/// The schema of each table that a `sample_source.yml` declares, by the table's name.
fn relations(path: &Utf8Path, text: &str) -> BTreeMap<String, String> {
    let root = if has_conflict(text) { None } else { yaml::parse(path, text).ok() }.unwrap_or_default();
    let tables = root["sources"]
        .items()
        .iter()
        .flat_map(|source| source["tables"].items().iter().map(move |table| (source, table)));
    tables.filter_map(|(source, table)| Some((table["identifier"].text()?, source["schema"].text()?))).collect()
}
