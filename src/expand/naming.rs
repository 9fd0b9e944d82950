//! Works out where dbt builds a node, by running the project's `generate_*_name` macros.

use minijinja::Value;
use serde_json::Value as Json;
use typed_arena::Arena;

use super::context::Render;
use super::context::{Findings, Mode, Subject, unnamed_node};
use super::interpreter::{Args, Outcome, fail};
use super::{Expander, NodeName, RelationName};
use crate::jinja::name::{Name, has_unset_variable};
use crate::project::{NodeKind, PackageId};

impl Expander<'_> {
    /// Where dbt builds `node` on this target, or why that cannot be known. It never guesses.
    ///
    /// Jinja in the node's config is rendered for this target.
    pub fn relation_name(&self, node: &NodeName) -> Result<RelationName, String> {
        let name = self.relation_pattern(node)?;
        let parts = [
            ("database", &name.database),
            ("schema", &name.schema),
            ("alias", &name.identifier),
        ];
        if let Some((part, _)) = parts
            .into_iter()
            .find(|(_, name)| has_unset_variable(name.rendered()))
        {
            return Err(format!(
                "the {part} depends on an environment variable that has no default"
            ));
        }
        Ok(name)
    }

    /// As [`Self::relation_name`], but an environment variable that is only copied into the name
    /// leaves its stand-in there.
    pub(crate) fn relation_pattern(&self, node: &NodeName) -> Result<RelationName, String> {
        let value = unnamed_node(self, *node);
        let part = |part| {
            self.name_part(*node, &value, part)
                .map(Name::from)
                .map_err(|stop| stop.to_string())
        };
        Ok(RelationName {
            database: part("database")?,
            schema: part("schema")?,
            identifier: part("alias")?,
        })
    }

    fn name_part(&self, node: NodeName, value: &Value, part: &str) -> Outcome<String> {
        let fixed = if node.kind == NodeKind::Snapshot {
            self.setting(node, &format!("target_{part}"))?
        } else {
            None
        };
        match fixed.filter(|name| !name.is_empty()) {
            Some(name) => Ok(name),
            None => self.generate(
                node,
                &format!("generate_{part}_name"),
                [self.setting(node, part)?.into(), value.clone()],
            ),
        }
    }

    fn setting(&self, node: NodeName, key: &str) -> Outcome<Option<String>> {
        match node.config.get(key) {
            None | Some(Json::Null) => Ok(None),
            Some(Json::String(text)) => self.exactly(node, node.package, |render| {
                Ok(Some(render.render_value(text, None)?.to_string()))
            }),
            Some(other) => Ok(Some(other.to_string())),
        }
    }

    fn generate(&self, node: NodeName, generator: &str, arguments: [Value; 2]) -> Outcome<String> {
        let Some(id) = self.library.find(node.package, generator) else {
            return fail(format!("`{generator}` is not defined"));
        };
        // The macro sees the variables of its own package, whichever node it names.
        let package = self.library.file(id).package;
        self.exactly(node, package, |render| {
            let name = render.call_macro(id, Args::from(arguments.to_vec()))?;
            Ok(if name.is_none() {
                String::new()
            } else {
                render.text(&name)?.trim().to_owned()
            })
        })
    }

    fn exactly<T>(
        &self,
        node: NodeName,
        package: PackageId,
        run: impl FnOnce(&mut Render) -> Outcome<T>,
    ) -> Outcome<T> {
        let subject = Subject::unlisted(NodeName { package, ..node });
        run(&mut Render::of(
            self,
            subject,
            Mode::Exact,
            &mut Findings::default(),
            &Arena::new(),
        ))
    }
}
