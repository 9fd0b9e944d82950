//! Merges a resource's config from `dbt_project.yml` and its own YAML, in dbt's order.

use serde_json::Value as Json;

use super::{PackageId, Project, ROOT};
use crate::yaml;

/// Config keys, without `+`, and their values, not yet rendered.
pub type Config = serde_json::Map<String, Json>;

impl Project {
    /// The config of the resource at `path` in `section` (`models`, `sources`, ...) of `package`,
    /// with `own` blocks from its YAML laid over it. For an installed package, the project's
    /// `dbt_project.yml` has the last word.
    pub fn config(&self, package: PackageId, section: &str, path: &[&str], own: &[&yaml::Node]) -> Config {
        let mut config = Config::new();
        let inherit = |config: &mut Config, from: PackageId| {
            let mut level = &self.packages[from].settings[section];
            overlay(config, level, true);
            for part in [self.packages[package].name.as_str()].iter().chain(path) {
                level = &level[part];
                overlay(config, level, true);
            }
        };
        inherit(&mut config, package);
        for block in own {
            overlay(&mut config, block, false);
        }
        if package != ROOT {
            inherit(&mut config, ROOT);
        }
        config
    }
}

/// In `dbt_project.yml`, a mapping under a key without `+` is a folder and not a value.
fn overlay(config: &mut Config, block: &yaml::Node, has_folders: bool) {
    for (key, entry) in block.entries() {
        if key.starts_with('+') || !(has_folders && entry.node.is_map()) {
            let key = key.trim_start_matches('+').trim().replace('-', "_");
            set_config(config, key, entry.node.to_json());
        }
    }
}

/// Gives `key` a new value, except that `meta` and `grants` keep the entries that it does not name.
pub fn set_config(config: &mut Config, key: String, new: Json) {
    match (config.get_mut(&key), new) {
        (Some(Json::Object(old)), Json::Object(new)) if key == "meta" || key == "grants" => old.extend(new),
        (_, new) => drop(config.insert(key, new)),
    }
}
