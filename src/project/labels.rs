//! The labels by which teams and their masking packages mark data as protected.

use serde_json::Value as Json;

use super::config::{Config, items};
use crate::heuristics::{denies_protection, is_protection_label};

/// The marks in a config, as entries of `meta`. Both `meta: {pii: true}` and `tags: [pii]` give `{pii: true}`.
pub(crate) fn protection(config: &Config) -> Config {
    let meta = config
        .get("meta")
        .and_then(Json::as_object)
        .into_iter()
        .flatten();
    let set = config
        .iter()
        .chain(meta)
        .filter(|(key, value)| is_protection_label(key) && is_on(value));
    let mut marks: Config = set
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let tags = config
        .get("tags")
        .map(items)
        .unwrap_or_default()
        .iter()
        .filter_map(Json::as_str);
    for tag in tags.filter(|tag| is_protection_label(tag)) {
        marks.entry(tag).or_insert(true.into());
    }
    marks
}

/// Whether [`protection`] looks at this key.
pub(super) fn may_hold_label(key: &str) -> bool {
    key == "meta" || key == "tags" || is_protection_label(key)
}

fn is_on(value: &Json) -> bool {
    match value {
        Json::Null | Json::Bool(false) => false,
        Json::String(text) => !denies_protection(text),
        _ => true,
    }
}
