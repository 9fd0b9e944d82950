//! Merges a resource's config from `dbt_project.yml`, its own YAML and `config()`, as dbt does.

use serde_json::Value as Json;

use super::{PackageId, Project, ROOT};
use crate::support::yaml;

/// Config keys and their values. A key has no `+`, and is dbt's own word: `schema` for `dataset`.
pub type Config = serde_json::Map<String, Json>;

pub(crate) const HOOKS: [&str; 2] = ["pre_hook", "post_hook"];
/// The lists that add up from one level to the next, beside the hooks.
const LISTS: [&str; 2] = ["tags", "packages"];
/// The mappings that keep the entries which a later level does not name.
const MAPPINGS: [&str; 5] = ["meta", "quoting", "column_types", "docs", "contract"];

/// What YAML says about a resource, not yet rendered. A call of `config()` goes between the two parts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    /// Its package's `dbt_project.yml`, with the resource's own YAML laid over it.
    pub own: Config,
    /// For an installed package, each level of the project's `dbt_project.yml`, which has the last word.
    pub imposed: Vec<Config>,
}

impl Project {
    /// The layers of the resource at `path` in `section` (`models`, `sources`, ...) of `package`,
    /// whose own YAML has the `blocks`.
    pub(crate) fn layers(
        &self,
        package: PackageId,
        section: &str,
        path: &[&str],
        blocks: Vec<Config>,
    ) -> Layers {
        let levels = |settings: &yaml::Node| {
            let older = if section == "data_tests" {
                "tests"
            } else {
                section
            };
            let mut level = settings[section].or(&settings[older]);
            let mut levels = vec![settings_at(level)];
            for part in [self.packages[package].name.as_str()].iter().chain(path) {
                level = &level[part];
                levels.push(settings_at(level));
            }
            levels.retain(|level| !level.is_empty());
            levels
        };
        let mut own = Config::new();
        for block in levels(&self.packages[package].settings)
            .into_iter()
            .chain(blocks)
        {
            self.overlay(&mut own, block);
        }
        let imposed = if package == ROOT {
            Vec::new()
        } else {
            levels(&self.packages[ROOT].settings)
        };
        Layers { own, imposed }
    }

    /// The config of a resource that has no call of `config()`.
    pub(crate) fn flattened(&self, Layers { mut own, imposed }: Layers) -> Config {
        for level in imposed {
            self.overlay(&mut own, level);
        }
        own
    }

    /// What `dbt_project.yml` sets for everything of the project's own in `section`.
    pub(crate) fn inherited(&self, section: &str) -> Config {
        self.layers(ROOT, section, &[], Vec::new()).own
    }

    /// Lays one level over `config`. `{tags: a, schema: x}` under `{+tags: b, +dataset: y}` gives
    /// `{tags: [a, b], schema: y}` on BigQuery.
    pub(crate) fn overlay(&self, config: &mut Config, level: Config) {
        for (key, new) in level {
            let key = key.trim_start_matches('+').trim().replace('-', "_");
            let key = self.config_aliases.get(&key).cloned().unwrap_or(key);
            let old = config.entry(&key).or_insert(Json::Null);
            *old = match (old.take(), new) {
                (old, new) if HOOKS.contains(&key.as_str()) || LISTS.contains(&key.as_str()) => {
                    joined(&old, &new)
                }
                (Json::Object(mut old), Json::Object(new)) if MAPPINGS.contains(&key.as_str()) => {
                    old.extend(new);
                    Json::Object(old)
                }
                (old, Json::Object(new)) if key == "grants" => grants(old, new),
                (_, new) => new,
            };
        }
    }
}

/// `select: [b]` replaces the grantees of that privilege, and `+select: [b]` adds to them.
fn grants(old: Json, new: Config) -> Json {
    let mut grants = if let Json::Object(old) = old {
        old
    } else {
        Config::new()
    };
    for (key, grantees) in new {
        let earlier = key
            .strip_prefix('+')
            .and_then(|privilege| grants.get(privilege));
        let all = joined(earlier.unwrap_or(&Json::Null), &grantees);
        grants.insert(key.trim_start_matches('+').to_owned(), all);
    }
    Json::Object(grants)
}

fn joined(first: &Json, second: &Json) -> Json {
    [items(first), items(second)].concat().into()
}

/// A value that may be one item or a list of them.
pub fn items(value: &Json) -> &[Json] {
    match value {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// The SQL of each hook under `key`. A hook is a text, or a mapping with `sql`.
pub fn hooks<'a>(config: &'a Config, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let listed = config.get(key).map(items).unwrap_or_default();
    listed
        .iter()
        .filter_map(|hook| hook.get("sql").unwrap_or(hook).as_str())
}

/// Whether a test with this config may keep its failing rows in a relation.
pub(crate) fn stores_failures(config: &Config) -> bool {
    match config.get("store_failures_as").and_then(Json::as_str) {
        Some(kind) => kind != "ephemeral",
        None => config
            .get("store_failures")
            .is_some_and(|stores| !stores.is_null() && stores != false),
    }
}

/// The entries of a `config` block in a resource's own YAML.
pub(super) fn block(node: &yaml::Node) -> Config {
    node.entries()
        .map(|(key, entry)| (key.to_owned(), entry.node.to_json()))
        .collect()
}

/// In `dbt_project.yml`, a mapping under a key without `+` is a folder and not a value.
fn settings_at(level: &yaml::Node) -> Config {
    let settings = level
        .entries()
        .filter(|(key, entry)| key.starts_with('+') || !entry.node.is_map());
    settings
        .map(|(key, entry)| (key.to_owned(), entry.node.to_json()))
        .collect()
}
