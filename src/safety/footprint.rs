//! Where a node or a hook writes on a dev target, and whether all of that is dev's own.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::Views;
use super::ownership::has_word;
use super::statements::{self, Statement};
use crate::expand::{Effects, Expander, Expansion, NodeName, RelationName};
use crate::jinja::is_template;
use crate::jinja::settings::Target;
use crate::project::files::PROJECT_FILE;
use crate::project::{
    Config, HOOKS, NodeId, NodeKind, Project, ROOT, Relation, StoredTest, hooks, stores_failures,
};
use crate::support::diagnostic::{Location, Result};

/// The config keys that can take a node out of the schemas that start with its target's.
const FIXING_KEYS: [&str; 3] = ["database", "target_schema", "target_database"];
const NAMING_KEYS: [&str; 3] = ["schema", "alias", "enabled"];
/// Where dbt stores a test's failures unless it is told otherwise.
const AUDIT_SCHEMA: &str = "dbt_test__audit";

/// Something that a dev run builds or runs.
pub(super) enum Writer<'a> {
    Node(NodeId),
    StoredTest(&'a StoredTest),
    /// An item of `on-run-start` or `on-run-end`.
    RunHook {
        key: &'static str,
        sql: &'a str,
        line: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Write {
    Relation {
        name: RelationName,
        by_hook: bool,
    },
    File(String),
    /// SQL that is not understood, in a few words.
    Unknown(String),
}

#[derive(Default)]
pub(super) struct Footprint<'a> {
    /// The first write to a place that is not the dev target's own.
    pub foreign: Option<(&'a Target, Write)>,
    /// What its hooks read.
    pub reads: Vec<Relation>,
}

impl<'a> Writer<'a> {
    pub(crate) fn all(views: &Views<'a>) -> Vec<Self> {
        let project = views.project;
        let stores_rows = |id: &NodeId| {
            let (node, expansion) = (&project.nodes[*id], &views.expansions[*id]);
            expansion.is_stored()
                && (node.is_built()
                    || (node.kind == NodeKind::Test && stores_failures(&expansion.config)))
        };
        let mut all: Vec<_> = project
            .nodes
            .keys()
            .filter(stores_rows)
            .map(Self::Node)
            .collect();
        all.extend(project.stored_tests.iter().map(Self::StoredTest));
        for key in ["on-run-start", "on-run-end"] {
            for item in project.packages[ROOT].settings[key].items() {
                all.extend(item.as_str().map(|sql| Self::RunHook {
                    key,
                    sql,
                    line: item.mark.line,
                }));
            }
        }
        all
    }

    /// What to call it, and where it stands.
    pub(crate) fn describe(&self, project: &Project) -> (String, Location) {
        match self {
            Self::Node(id) => {
                let node = &project.nodes[*id];
                let kind = if node.kind == NodeKind::Snapshot {
                    "the snapshot "
                } else {
                    ""
                };
                (format!("{kind}{}", node.name), node.location())
            }
            Self::StoredTest(test) => (
                format!("the failures of a `{}` test", test.name),
                test.location.clone(),
            ),
            Self::RunHook { key, line, .. } => (
                format!("a hook in `{key}`"),
                Location::new(PROJECT_FILE, *line),
            ),
        }
    }
}

impl Write {
    pub(crate) fn is_in_database_of(&self, dev: &Target) -> bool {
        matches!(self, Self::Relation { name, .. } if name.database.is_same_as(&dev.database))
    }

    fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Relation { name, .. }, Self::Relation { name: other, .. }) => {
                name.is_same_as(other)
            }
            _ => self == other,
        }
    }
}

impl<'a> Views<'a> {
    pub(super) fn footprint(&self, writer: &Writer) -> Result<Footprint<'_>> {
        let mut footprint = Footprint::default();
        if self.ownership.claims_everything() {
            return Ok(footprint);
        }
        for dev in &self.devs {
            let (writes, reads) = self.writes(dev, writer)?;
            footprint.reads.extend(reads);
            if footprint.foreign.is_none() {
                footprint.foreign = self
                    .first_foreign(dev.target(), writer, writes)?
                    .map(|write| (dev.target(), write));
            }
        }
        Ok(footprint)
    }

    fn first_foreign(
        &self,
        dev: &Target,
        writer: &Writer,
        mut writes: Vec<Write>,
    ) -> Result<Option<Write>> {
        let ownership = &self.ownership;
        writes.retain(|write| match write {
            Write::Relation { name, .. } => {
                !ownership.claims_schema(dev, &name.database, &name.schema)
            }
            Write::File(path) => !ownership.claims_path(path),
            Write::Unknown(_) => true,
        });
        let is_shown = |write: &Write| match write {
            Write::Relation { name, .. } => {
                ownership.shows_schema(dev, &name.database, &name.schema)
            }
            Write::File(path) => ownership.shows_path(dev, path),
            Write::Unknown(_) => false,
        };
        if writes.is_empty() || !writes.iter().all(is_shown) {
            return Ok(writes.into_iter().find(|write| !is_shown(write)));
        }
        // A name such as `dev_reports` looks like dev's, and may still be the same on every target.
        for other in &self.others {
            let (theirs, _) = self.writes(other, writer)?;
            if let Some(shared) = writes
                .iter()
                .find(|write| theirs.iter().any(|other| other.is_same_as(write)))
            {
                return Ok(Some(shared.clone()));
            }
        }
        Ok(None)
    }

    /// Where sampled rows could go on `target`, and what hooks read. A name that only dbt can work
    /// out is left to the guard.
    fn writes(&self, target: &Expander, writer: &Writer) -> Result<(Vec<Write>, Vec<Relation>)> {
        let (mut writes, effects) = match writer {
            Writer::Node(id) => {
                let expansion = self.expansion(target, *id)?;
                if !expansion.enabled {
                    return Ok(Default::default());
                }
                let name = NodeName {
                    config: &expansion.config,
                    ..(&self.project.nodes[*id]).into()
                };
                let mut writes: Vec<_> = self.relation(target, name).into_iter().collect();
                writes.extend(self.files(target, *id, &expansion));
                (writes, target.effects(*id, &expansion, self.expansions)?)
            }
            Writer::StoredTest(test) => {
                let name = NodeName {
                    kind: NodeKind::Test,
                    name: &test.name,
                    version: None,
                    package: test.package,
                    folders: &[],
                    path: &test.location.file,
                    config: &test.config,
                };
                (
                    self.relation(target, name).into_iter().collect(),
                    Effects::default(),
                )
            }
            Writer::RunHook { sql, .. } => {
                (Vec::new(), target.run_hook_effects(sql, self.expansions)?)
            }
        };
        let Effects {
            sql,
            tables,
            refs,
            problem,
        } = effects;
        let statements: Vec<_> = sql.iter().flat_map(|sql| statements::read(sql)).collect();
        let own_schema = target.target().schema.rendered().to_lowercase();
        let names_own_schema =
            |(_, code): &(_, String)| has_word(&code.to_lowercase(), &own_schema);
        // A hook of the whole run is not built from samples unless it reads what dev has built.
        if matches!(writer, Writer::Node(_))
            || !refs.is_empty()
            || statements.iter().any(names_own_schema)
        {
            writes.extend(self.written_by(
                target,
                statements.into_iter().map(|(statement, _)| statement),
            ));
            writes.extend(problem.map(Write::Unknown));
        }
        Ok((
            writes,
            tables
                .into_iter()
                .map(Relation::Table)
                .chain(refs.into_iter().map(Relation::Node))
                .collect(),
        ))
    }

    /// `None` also where dbt's own macros name it, in a schema that starts with one that dev owns.
    fn relation(&self, target: &Expander, node: NodeName) -> Option<Write> {
        let own = target.target();
        let is_usual =
            !self.has_naming_macro && !FIXING_KEYS.iter().any(|key| node.config.contains_key(*key));
        let is_dev = self.devs.iter().any(|dev| dev.target() == own);
        if is_usual && is_dev && !self.ownership.has_place_below(own) {
            return None;
        }
        let mut config = Cow::Borrowed(node.config);
        if node.kind == NodeKind::Test && !config.contains_key("schema") {
            config.to_mut().insert("schema".into(), AUDIT_SCHEMA.into());
        }
        let name = target
            .relation_pattern(&NodeName {
                config: &config,
                ..node
            })
            .ok()?;
        Some(Write::Relation {
            name,
            by_hook: false,
        })
    }

    fn files(&self, target: &Expander, id: NodeId, expansion: &Expansion) -> Vec<Write> {
        let config = &expansion.config;
        let located = self
            .warehouse
            .location_keys
            .iter()
            .filter_map(|key| setting(config, key)?.as_str());
        let mut paths: Vec<_> = located
            .map(|path| target.node_setting(id, expansion, self.expansions, path))
            .collect();
        let materialized = config.get("materialized").and_then(Json::as_str);
        if paths.is_empty()
            && materialized.is_some()
            && materialized == self.warehouse.file_materialization.as_deref()
        {
            paths.push(format!("external_root/{}", self.project.nodes[id].name));
        }
        paths
            .into_iter()
            .map(|path| file(path.trim_matches('\'')))
            .collect()
    }

    /// Adding a row to a log is harmless, and so is tidying a source, as long as nothing is read for it.
    fn written_by(
        &self,
        target: &Expander,
        statements: impl Iterator<Item = Statement>,
    ) -> Vec<Write> {
        let (mut writes, mut temporary, mut has_read) = (Vec::new(), Vec::new(), false);
        for statement in statements {
            match statement {
                Statement::Query => has_read = true,
                Statement::Temporary(name) => temporary.push(name),
                Statement::Export(path) => writes.push(file(&path)),
                Statement::Unknown(start) => writes.push(Write::Unknown(format!("`{start} ...`"))),
                Statement::Write {
                    target: parts,
                    appends,
                    reads,
                } => {
                    let (database, schema, identifier) = match &parts[..] {
                        [name] if temporary.contains(name) => continue,
                        [name] if appends && !reads && !has_read => continue,
                        [schema, identifier] => {
                            (target.target().database.clone(), schema, identifier)
                        }
                        [database, schema, identifier] => (database.into(), schema, identifier),
                        _ => {
                            writes.push(Write::Unknown(format!(
                                "it changes `{}`, in an unknown schema",
                                parts.join(".")
                            )));
                            continue;
                        }
                    };
                    let name = RelationName {
                        database,
                        schema: schema.into(),
                        identifier: identifier.into(),
                    };
                    if reads || has_read || !(appends || target.table_named(&name).is_some()) {
                        writes.push(Write::Relation {
                            name,
                            by_hook: true,
                        });
                    }
                }
            }
        }
        writes
    }

    /// The node on `target`. It is rendered again only where that may move it or change its hooks.
    pub(super) fn expansion(&self, target: &Expander, id: NodeId) -> Result<Cow<'a, Expansion>> {
        let (node, first) = (&self.project.nodes[id], &self.expansions[id]);
        if target.target() == self.devs[0].target() {
            return Ok(Cow::Borrowed(first));
        }
        let location_keys = self.warehouse.location_keys.iter().map(String::as_str);
        let mut keys = FIXING_KEYS
            .into_iter()
            .chain(NAMING_KEYS)
            .chain(location_keys);
        let is_computed = |key: &str| match setting(&node.config, key) {
            Some(Json::String(text)) if is_template(text) => true,
            from_yaml => first.reads_target && from_yaml != setting(&first.config, key),
        };
        let has_own_hooks = first.has_own_effects
            && HOOKS
                .iter()
                .any(|key| hooks(&first.config, key).next().is_some());
        if keys.any(is_computed) || (has_own_hooks && first.reads_target) {
            return target.node(id).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(first))
    }
}

/// The value of `key`, or of `key.entry`.
fn setting<'a>(config: &'a Config, key: &str) -> Option<&'a Json> {
    match key.split_once('.') {
        Some((key, entry)) => config.get(key)?.get(entry),
        None => config.get(key),
    }
}

/// A path always has a `/`, by which `dev_owns` tells it from `database.schema`.
fn file(path: &str) -> Write {
    Write::File(if path.contains('/') {
        path.to_owned()
    } else {
        format!("./{path}")
    })
}
