//! The few facts that we take from `profiles.yml`. It holds secrets, so nothing else leaves here.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::Place;
use super::targets::{is_from_environment, is_literal};
use crate::heuristics::{dev_rank, is_unchosen_name};
use crate::jinja::settings::Settings;
use crate::project::files::File;
use crate::support::diagnostic::Result;
use crate::support::yaml::{self, Node};

const DATABASE_KEYS: [&str; 5] = ["database", "dbname", "project", "catalog", "catalog_name"];
const SCHEMA_KEYS: [&str; 2] = ["schema", "dataset"];
/// These say which server an output connects to. One server has many spellings.
const SERVER_KEYS: [&str; 5] = ["type", "host", "port", "account", "region_name"];
/// Beside the keys above, these are safe to print.
const PUBLIC_KEYS: [&str; 8] = [
    "method",
    "threads",
    "location",
    "priority",
    "role",
    "warehouse",
    "path",
    "authenticator",
];

/// A key of an output, and its value unless that may be secret.
type Setting<'a> = (&'a str, Option<serde_json::Value>);

#[derive(Debug)]
pub struct Profile {
    pub name: String,
    default_target: String,
    outputs: Node,
    settings: Settings,
}

impl Profile {
    /// The profile that a project with these `dbt_project.yml` settings uses, if `file` has it.
    pub fn find(file: &File, project: &Node) -> Result<Option<Self>> {
        let settings = Settings::default();
        let name = settings.text(&project["profile"].text().unwrap_or_default());
        let profile = &yaml::parse(&file.path, &file.text)?[name.as_str()];
        let default_target = settings.text(&profile["target"].text().unwrap_or_default());
        Ok(profile["outputs"].is_map().then(|| Self {
            name,
            default_target,
            outputs: profile["outputs"].clone(),
            settings,
        }))
    }

    pub(crate) fn target_names(&self) -> impl Iterator<Item = &str> {
        self.outputs.entries().map(|(name, _)| name)
    }

    pub(crate) fn has(&self, target: &str) -> bool {
        self.outputs.entry(target).is_some()
    }

    pub(crate) fn sets(&self, target: &str, key: &str) -> bool {
        !self.outputs[target][key].is_null()
    }

    /// Where the default target is for development, another one named `dev` may be a deployed
    /// environment, so the default wins.
    pub(crate) fn dev_target(&self, sample_target: &str) -> Option<&str> {
        let clear = self.target_names().filter_map(|name| {
            let rank = dev_rank(name)?;
            Some((name != self.default_target, rank, name))
        });
        let clearest = clear.min().map(|(.., name)| name);
        // These read samples only with `DBT_THIMBLE=on`.
        let named_default = || self.target_names().find(|name| is_unchosen_name(name));
        clearest.or_else(named_default).or_else(|| {
            let mut outputs = self.target_names().filter(|name| *name != sample_target);
            outputs
                .next()
                .filter(|only| outputs.next().is_none() && self.is_filled_from_environment(only))
        })
    }

    /// Whether the environment decides where `target` builds.
    pub(crate) fn is_filled_from_environment(&self, target: &str) -> bool {
        let keys = [&DATABASE_KEYS[..], &SCHEMA_KEYS, &SERVER_KEYS, &["path"]].concat();
        keys.into_iter()
            .filter_map(|key| self.outputs[target][key].as_str())
            .any(is_from_environment)
    }

    /// Whether another output spells its server and its database just as `target` does.
    pub(crate) fn shares_database(&self, target: &str, others: &[&String]) -> bool {
        let address = |name: &str| {
            let keys = [&DATABASE_KEYS[..], &SERVER_KEYS, &["path"]].concat();
            keys.into_iter()
                .map(|key| self.outputs[name][key].text())
                .collect::<Vec<_>>()
        };
        !self.is_filled_from_environment(target)
            && others.iter().any(|other| address(other) == address(target))
    }

    /// The output that the sample target should be modelled on.
    fn model(&self, dev_targets: &[String]) -> Option<(&str, &Node)> {
        let wanted = dev_targets.iter().chain([&self.default_target]);
        let named =
            wanted.filter_map(|wanted| self.outputs.entries().find(|(name, _)| name == wanted));
        named
            .chain(self.outputs.entries())
            .map(|(name, entry)| (name, &entry.node))
            .next()
    }

    pub fn adapter(&self, dev_targets: &[String]) -> Option<String> {
        Some(
            self.settings
                .text(&self.model(dev_targets)?.1["type"].text()?),
        )
    }

    /// Where the sample target builds, with its database only if a dev target has another.
    pub(crate) fn sample_place(
        &self,
        sample_target: &str,
        dev_targets: &[String],
    ) -> Option<Place> {
        let Place { database, schema } = place(&self.outputs.entry(sample_target)?.node);
        let known = |text: &str| {
            let name = self.settings.name(text);
            name.known()
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        let differs = dev_targets
            .iter()
            .any(|dev| self.has(dev) && place(&self.outputs[dev.as_str()]).database != database);
        Some(Place {
            schema: known(&schema)?,
            database: database
                .filter(|_| differs)
                .and_then(|database| known(&database)),
        })
    }

    /// Where each target builds, apart from the sample target. One that has a dev target's names in
    /// another account or kind of warehouse is left out: it shares nothing, and shows nothing.
    pub(crate) fn places(
        &self,
        dev_targets: &[String],
        sample_target: &str,
    ) -> BTreeMap<String, Place> {
        let is_twin_elsewhere = |output: &Node, dev: &Node| {
            let account = |output: &Node, key: &str| {
                output[key]
                    .text()
                    .filter(|text| is_literal(text))
                    .map(|text| text.to_lowercase())
            };
            let differs = |key: &&str| {
                account(output, key)
                    .zip(account(dev, key))
                    .is_some_and(|(a, b)| a != b)
            };
            place(output) == place(dev) && ["type", "account", "region_name"].iter().any(differs)
        };
        let outputs = self.outputs.entries().filter(|(name, entry)| {
            let is_left_out = dev_targets
                .iter()
                .any(|dev| is_twin_elsewhere(&entry.node, &self.outputs[dev.as_str()]));
            *name != sample_target && (!is_left_out || dev_targets.iter().any(|dev| dev == name))
        });
        outputs
            .map(|(name, entry)| (name.to_owned(), place(&entry.node)))
            .collect()
    }

    /// The name and settings of the output to copy for the sample target, without its schema.
    pub(crate) fn settings_to_copy(
        &self,
        dev_targets: &[String],
    ) -> Option<(&str, Vec<Setting<'_>>)> {
        let (name, output) = self.model(dev_targets)?;
        let settings = output
            .entries()
            .filter(|(key, _)| !SCHEMA_KEYS.contains(key))
            .map(|(key, entry)| {
                let listed = [&DATABASE_KEYS[..], &SERVER_KEYS, &PUBLIC_KEYS]
                    .iter()
                    .any(|keys| keys.contains(&key));
                // A URL can carry a token in its query or before an `@`.
                let plain = entry
                    .node
                    .text()
                    .is_some_and(|text| !text.contains(['?', '@', '=']));
                let harmless = matches!(entry.node.value, yaml::Value::Bool(_))
                    || key.contains("timeout")
                    || key.contains("retries");
                (
                    key,
                    (plain && (listed || harmless)).then(|| entry.node.to_json()),
                )
            });
        Some((name, settings.collect()))
    }
}

/// Values keep their Jinja, so that nothing from the environment ends up in `thimble.yml`.
fn place(output: &Node) -> Place {
    let first = |keys: &[&str]| keys.iter().find_map(|key| output[key].text());
    let path = output["path"].as_str();
    let default_schema = if path.is_some() { "main" } else { "" };
    Place {
        database: first(&DATABASE_KEYS).or_else(|| database_at(path?)),
        schema: first(&SCHEMA_KEYS).unwrap_or_else(|| default_schema.into()),
    }
}

/// The database that an embedded warehouse opens: `data/shop.duckdb` and `md:shop?token=...` are `shop`.
/// A path can also be a connection string with a password in it, and then gives nothing.
fn database_at(path: &str) -> Option<String> {
    if crate::jinja::is_template(path) {
        return Some(path.to_owned()).filter(|_| !path.contains(['?', '@', '=']));
    }
    let file = path
        .split('?')
        .next()
        .filter(|file| !file.contains(['@', '=']))?;
    Some(
        Utf8Path::new(file)
            .file_stem()?
            .trim_start_matches("md:")
            .trim_matches(':')
            .to_owned(),
    )
}
