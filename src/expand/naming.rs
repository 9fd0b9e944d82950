//! Works out where dbt builds a node, by running the project's `generate_*_name` macros.

use minijinja::Value;
use serde_json::Value as Json;
use typed_arena::Arena;

use super::context::{Findings, Mode, Subject};
use super::engine::{Args, Outcome, Render, fail};
use super::{Expander, NodeName, RelationName, config};
use crate::jinja::is_template;
use crate::jinja::settings::UNKNOWN_ENV;
use crate::project::NodeKind;

impl Expander<'_> {
    /// Where dbt builds `node` on this target, or why that cannot be known. It never guesses.
    pub fn relation_name(&self, node: &NodeName) -> Result<RelationName, String> {
        let config = config::rendered(node.config, &self.settings[node.package]);
        let node = NodeName { config: &config, ..*node };
        let part = |part, keys, fixed| self.name_part(node, part, keys, fixed).map_err(|stop| stop.to_string());
        Ok(RelationName {
            database: part("database", &["database", "project", "catalog"], &["target_database", "target_project"])?,
            schema: part("schema", &["schema", "dataset"], &["target_schema", "target_dataset"])?,
            identifier: part("alias", &["alias"], &[])?,
        })
    }

    /// `keys` hold the custom name that the macro gets. On a snapshot, `fixed` keys bypass the macro.
    fn name_part(&self, node: NodeName, part: &str, keys: &[&str], fixed: &[&str]) -> Outcome<String> {
        let configured = |keys: &[&str]| {
            let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            keys.iter().find_map(|key| node.config.get(*key).filter(|value| !value.is_null())).map(text)
        };
        let name = match configured(fixed).filter(|_| node.kind == NodeKind::Snapshot) {
            Some(name) => name,
            None => self.generate(node, &format!("generate_{part}_name"), configured(keys))?,
        };
        if name.to_lowercase().contains(UNKNOWN_ENV) {
            fail(format!("the {part} depends on an environment variable that has no default"))
        } else if is_template(&name) {
            fail(format!("the {part} `{name}` cannot be rendered"))
        } else {
            Ok(name)
        }
    }

    fn generate(&self, name: NodeName, generator: &str, custom: Option<String>) -> Outcome<String> {
        let Some(id) = self.library.find(name.package, generator) else {
            return fail(format!("`{generator}` is not defined"));
        };
        let (mut findings, arena) = (Findings::default(), Arena::new());
        let subject = Subject { id: None, name, switchable: false };
        let mut render = Render::new(self, subject, Mode::Exact, &mut findings, &arena);
        let mut arguments = vec![Value::from(custom), render.model()];
        // dbt still accepts a `generate_schema_name` that takes the custom name alone.
        if self.library.template(id)?.as_macro().is_some_and(|definition| definition.args.len() == 1) {
            arguments.pop();
        }
        let result = render.call_macro(id, Args::from(arguments))?;
        Ok(if result.is_none() { String::new() } else { render.text(&result)?.trim().to_owned() })
    }
}
