//! The few facts that we take from `profiles.yml`. It holds secrets, so nothing else leaves here.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::Place;
use crate::diagnostic::Result;
use crate::files::File;
use crate::jinja::settings::{Settings, Target, UNKNOWN_ENV};
use crate::yaml::{self, Node};

/// Names that are clearly for development, the clearest first.
const DEV_NAMES: [&str; 6] = ["dev", "local", "development", "develop", "local_dev", "dev_local"];
const DATABASE_KEYS: [&str; 5] = ["database", "dbname", "project", "catalog", "catalog_name"];
const SCHEMA_KEYS: [&str; 2] = ["schema", "dataset"];
/// Two outputs that differ in one of these cannot build the same relation.
const SERVER_KEYS: [&str; 5] = ["type", "host", "port", "account", "region_name"];
/// Beside the keys above, these are safe to print.
const PUBLIC_KEYS: [&str; 8] =
    ["method", "threads", "location", "priority", "role", "warehouse", "path", "authenticator"];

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
        let settings = Settings::new(&Target::default(), Default::default());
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

    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        self.outputs.entries().map(|(name, _)| name)
    }

    pub fn has(&self, target: &str) -> bool {
        self.outputs.entry(target).is_some()
    }

    pub fn sets(&self, target: &str, key: &str) -> bool {
        !self.outputs[target][key].is_null()
    }

    /// Where the default target is for development, another one named `dev` may be a deployed
    /// environment, so the default wins.
    pub fn dev_target(&self) -> Option<&str> {
        let mut clear = self.target_names().filter_map(|name| {
            let rank = DEV_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name))?;
            Some((name != self.default_target, rank, name))
        });
        let first = clear.next()?;
        Some(clear.fold(first, Ord::min).2)
    }

    /// The output that the sample target should be modelled on.
    fn model(&self, dev_targets: &[String]) -> Option<(&str, &Node)> {
        let wanted = dev_targets.iter().chain([&self.default_target]);
        let named = wanted.filter_map(|wanted| self.outputs.entries().find(|(name, _)| name == wanted));
        named.chain(self.outputs.entries()).map(|(name, entry)| (name, &entry.node)).next()
    }

    pub fn adapter(&self, dev_targets: &[String]) -> Option<String> {
        Some(self.settings.text(&self.model(dev_targets)?.1["type"].text()?))
    }

    /// Where the sample target builds, with its database only if a dev target has another.
    pub fn sample_place(&self, sample_target: &str, dev_targets: &[String]) -> Option<Place> {
        let Place { database, schema } = place(&self.outputs.entry(sample_target)?.node);
        let known =
            |text: &str| Some(self.settings.text(text)).filter(|text| !text.is_empty() && !text.contains(UNKNOWN_ENV));
        let differs =
            dev_targets.iter().any(|dev| self.has(dev) && place(&self.outputs[dev.as_str()]).database != database);
        Some(Place {
            schema: known(&schema)?,
            database: database.filter(|_| differs).and_then(|database| known(&database)),
        })
    }

    /// Where the dev targets build, and every other target on one of their servers.
    pub fn places(&self, dev_targets: &[String], sample_target: &str) -> BTreeMap<String, Place> {
        let servers: Vec<_> =
            dev_targets.iter().filter(|dev| self.has(dev)).map(|dev| server(&self.outputs[dev.as_str()])).collect();
        let near = self
            .outputs
            .entries()
            .filter(|(name, entry)| *name != sample_target && servers.contains(&server(&entry.node)));
        near.map(|(name, entry)| (name.to_owned(), place(&entry.node))).collect()
    }

    /// The name and settings of the output to copy for the sample target, without its schema.
    pub fn settings_to_copy(&self, dev_targets: &[String]) -> Option<(&str, Vec<Setting<'_>>)> {
        let (name, output) = self.model(dev_targets)?;
        let settings = output.entries().filter(|(key, _)| !SCHEMA_KEYS.contains(key)).map(|(key, entry)| {
            let listed = [&DATABASE_KEYS[..], &SERVER_KEYS, &PUBLIC_KEYS].iter().any(|keys| keys.contains(&key));
            // A URL can carry a token in its query or before an `@`.
            let plain = entry.node.text().is_some_and(|text| !text.contains(['?', '@', '=']));
            let harmless =
                matches!(entry.node.value, yaml::Value::Bool(_)) || key.contains("timeout") || key.contains("retries");
            (key, (plain && (listed || harmless)).then(|| entry.node.to_json()))
        });
        Some((name, settings.collect()))
    }
}

/// Values keep their Jinja, so that nothing from the environment ends up in `thimble.yml`.
fn place(output: &Node) -> Place {
    let first = |keys: &[&str]| keys.iter().find_map(|key| output[key].text());
    let file = file_of(output).map(|path| match Utf8Path::new(&path).file_stem() {
        Some(stem) if !crate::jinja::is_template(&path) => stem.trim_start_matches("md:").to_owned(),
        _ => path,
    });
    let default_schema = if file.is_some() { "main" } else { "" };
    Place {
        database: first(&DATABASE_KEYS).or(file),
        schema: first(&SCHEMA_KEYS).unwrap_or_else(|| default_schema.into()),
    }
}

/// The database file of an embedded warehouse.
fn file_of(output: &Node) -> Option<String> {
    output["path"].as_str()?.split('?').next().map(str::to_owned)
}

fn server(output: &Node) -> Vec<Option<String>> {
    let folder = file_of(output)
        .map(|path| crate::files::join("".into(), Utf8Path::new(&path).parent().unwrap_or("".into())).into_string());
    SERVER_KEYS.iter().map(|key| output[key].text()).chain([folder]).collect()
}
