//! Renders the Jinja in a node's YAML config for the target.

use serde_json::Value as Json;

use crate::jinja::is_template;
use crate::jinja::settings::Settings;
use crate::project::{Config, HOOKS};

/// Hooks stay as they are: dbt renders them only when it runs them.
pub(crate) fn rendered(config: &Config, settings: &Settings) -> Config {
    let mut config = config.clone();
    for (_, value) in config
        .iter_mut()
        .filter(|(key, _)| !HOOKS.contains(&key.as_str()))
    {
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
            let is_typed = ["as_bool", "as_number", "as_native"]
                .iter()
                .any(|filter| template.contains(filter));
            let typed = is_typed
                .then(|| crate::support::yaml::parse("".into(), &text).ok())
                .flatten();
            *value = typed.map_or(Json::String(text), |node| node.to_json());
        }
        _ => {}
    }
}
