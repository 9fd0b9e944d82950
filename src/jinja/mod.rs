//! Jinja without a project: finding calls in a template, and rendering the settings in YAML files.

pub mod calls;
pub mod name;
pub mod settings;
pub mod vars;

use std::borrow::Cow;

use serde_json::Value as Json;

/// `text` as a Jinja string literal.
pub fn string(text: &str) -> String {
    let mut literal = String::from("'");
    for c in text.chars() {
        match c {
            '\\' | '\'' => literal.extend(['\\', c]),
            // dbt looks for `{%` and `{#` with a scanner of its own, before Jinja sees the text.
            '{' | '}' | '\0'..='\x1f' => literal.push_str(&format!("\\x{:02x}", c as u32)),
            _ => literal.push(c),
        }
    }
    literal + "'"
}

/// `value` as a Jinja literal.
pub(crate) fn literal(value: &Json) -> String {
    match value {
        Json::Null => "none".into(),
        Json::String(text) => string(text),
        Json::Array(items) => format!(
            "[{}]",
            items.iter().map(literal).collect::<Vec<_>>().join(", ")
        ),
        Json::Object(map) => {
            let entries: Vec<_> = map
                .iter()
                .map(|(key, value)| format!("{}: {}", string(key), literal(value)))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    }
}

/// Whether `text` would be more than plain text to Jinja.
pub(crate) fn is_template(text: &str) -> bool {
    text.contains('{')
        && ["{{", "{%", "{#"]
            .iter()
            .any(|opener| text.contains(opener))
}

/// Jinja takes any Unicode space inside a tag, and minijinja only ASCII ones. This swaps the
/// others for as many plain spaces as they have bytes, so that offsets stay as they are.
pub(crate) fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    let is_odd = |c: char| c.is_whitespace() && !c.is_ascii();
    if text.is_ascii() || !text.contains(is_odd) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if is_odd(c) {
            plain.push_str(&" ".repeat(c.len_utf8()))
        } else {
            plain.push(c)
        }
    }
    plain.into()
}
