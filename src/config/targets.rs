//! What is known about each of dbt's targets: where it builds, and whether production may use it.

use std::collections::BTreeMap;

use super::{Config, ConfigFile, Place, Profile};
use crate::heuristics::may_be_production;
use crate::jinja::is_template;
use crate::jinja::name::{Name, Unknown};
use crate::jinja::settings::{Settings, Target};
use crate::support::diagnostic::shell_word;

impl Config {
    /// dbt's `target` when it runs on `name`.
    pub fn target(&self, name: &str) -> Target {
        let place = self.targets.get(name);
        let settings = Settings::default();
        let name_or = |text: Option<&String>, unknown| match text {
            Some(text) => settings.name(text).into_target(),
            None => Name::unknown(unknown),
        };
        Target {
            name: name.to_owned(),
            adapter: self.adapter.clone(),
            database: name_or(
                place.and_then(|place| place.database.as_ref()),
                Unknown::Database,
            ),
            schema: name_or(place.map(|place| &place.schema), Unknown::Schema),
        }
    }

    /// The target that the project is read for.
    pub fn dev(&self) -> Target {
        self.target(self.dev_targets.first().map_or("dev", String::as_str))
    }

    pub fn sample(&self) -> Target {
        let dev = self.dev();
        Target {
            name: self.sample_target.clone(),
            schema: self.sample_schema.as_str().into(),
            database: self
                .sample_database
                .as_deref()
                .map_or(dev.database, Name::from),
            adapter: dev.adapter,
        }
    }

    /// The command that builds the samples.
    pub(crate) fn build_command(&self) -> String {
        format!("dbt run --target {}", shell_word(&self.sample_target))
    }

    /// The targets that read real data, with their places as they are written.
    pub(crate) fn other_places(&self) -> impl Iterator<Item = (&String, &Place)> {
        self.targets
            .iter()
            .filter(|(name, _)| !self.dev_targets.contains(name) && **name != self.sample_target)
    }

    /// The targets that read real data. Where one takes its schema or database from the same
    /// `env_var()` as a dev target, it runs with another value.
    pub(crate) fn others(&self) -> impl Iterator<Item = Target> {
        self.other_places().map(|(name, place)| {
            let dev_places = || {
                self.dev_targets
                    .iter()
                    .filter_map(|dev| self.targets.get(dev))
            };
            let mut target = self.target(name);
            if is_from_environment(&place.schema)
                && dev_places().any(|dev| dev.schema == place.schema)
            {
                target.schema = Name::unknown(Unknown::OtherSchema);
            }
            if place.database.as_deref().is_some_and(is_from_environment)
                && dev_places().any(|dev| dev.database == place.database)
            {
                target.database = Name::unknown(Unknown::OtherDatabase);
            }
            target
        })
    }
}

/// The dev targets whose name cannot tell a developer's run from production's.
pub(super) fn opt_in(
    file: &ConfigFile,
    profile: Option<&Profile>,
    dev_targets: &[String],
    targets: &BTreeMap<String, Place>,
) -> Vec<String> {
    let is_only_output = targets.keys().all(|name| dev_targets.contains(name));
    let is_filled_from_environment = |name: &String| {
        let parts = targets
            .get(name)
            .into_iter()
            .flat_map(|place| place.database.iter().chain([&place.schema]));
        parts.into_iter().any(|part| is_from_environment(part))
            || profile.is_some_and(|profile| profile.is_filled_from_environment(name))
    };
    let is_listed = |name: &String| match &file.opt_in_targets {
        Some(listed) => listed.as_slice().contains(name),
        None => is_only_output && is_filled_from_environment(name),
    };
    dev_targets
        .iter()
        .filter(|name| may_be_production(name) || is_listed(name))
        .cloned()
        .collect()
}

pub(super) fn is_from_environment(text: &str) -> bool {
    is_template(text) && text.contains("env_var")
}

/// Whether a database or schema in `targets` is the name itself, on every machine.
pub(crate) fn is_literal(text: &str) -> bool {
    !text.is_empty() && !is_template(text) && !text.contains(['=', '@'])
}
