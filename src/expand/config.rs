//! A node's config: YAML values rendered for the target, with what `config()` sets laid over them.

use serde_json::Value as Json;

use crate::jinja::is_template;
use crate::jinja::settings::Settings;
use crate::project::{Config, set_config};

/// dbt renders these only when it runs them.
const HOOKS: [&str; 2] = ["pre_hook", "post_hook"];

pub fn rendered(config: &Config, settings: &Settings) -> Config {
    let mut config = config.clone();
    for (_, value) in config.iter_mut().filter(|(key, _)| !HOOKS.contains(&key.as_str())) {
        render(value, settings);
    }
    config
}

fn render(value: &mut Json, settings: &Settings) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| render(item, settings)),
        Json::Object(entries) => entries.values_mut().for_each(|item| render(item, settings)),
        Json::String(template) if is_template(template) => {
            let text = settings.text(template);
            let is_typed = ["as_bool", "as_number", "as_native"].iter().any(|filter| template.contains(filter));
            let typed = is_typed.then(|| crate::yaml::parse("".into(), &text).ok()).flatten();
            *value = typed.map_or(Json::String(text), |node| node.to_json());
        }
        _ => {}
    }
}

pub fn merged(base: &Config, own: Config) -> Config {
    let mut config = base.clone();
    overlay(&mut config, own);
    config
}

/// Lays `own` over `config` as dbt does: tags and hooks add up, `meta` merges, the rest is replaced.
pub fn overlay(config: &mut Config, own: Config) {
    for (key, new) in own {
        match (config.get_mut(&key), new) {
            (Some(old), new) if key == "tags" || HOOKS.contains(&key.as_str()) => {
                let mut all = match old.take() {
                    Json::Array(all) => all,
                    one => items(&one).to_vec(),
                };
                all.extend_from_slice(items(&new));
                *old = all.into();
            }
            (_, new) => set_config(config, key, new),
        }
    }
}

/// A value that may be one item or a list of them.
pub fn items(value: &Json) -> &[Json] {
    match value {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn is_enabled(config: &Config) -> bool {
    match config.get("enabled") {
        Some(Json::Bool(enabled)) => *enabled,
        Some(Json::String(text)) => !text.trim().eq_ignore_ascii_case("false"),
        _ => true,
    }
}
