//! The SQL that dbt runs beside a node's query: its hooks, and what its Jinja sends with `run_query`.

use typed_arena::Arena;
use typed_index_collections::TiSlice;

use super::context::Render;
use super::context::{Findings, Mode, Relations, Subject};
use super::interpreter::Template;
use super::interpreter::{Outcome, Stop};
use super::{Expander, Expansion, NodeName, config, past_limit};
use crate::project::files::PROJECT_FILE;
use crate::project::{Config, HOOKS, NodeId, NodeKind, ROOT, TableId, hooks};
use crate::support::diagnostic::Result;

#[derive(Debug, Default)]
pub(crate) struct Effects {
    /// In the order in which it runs, with each relation spelled as `"database"."schema"."name"`.
    pub sql: Vec<String>,
    /// What the hooks name with `source()` and `ref()`.
    pub tables: Vec<TableId>,
    pub refs: Vec<NodeId>,
    /// Why some of it could not be rendered.
    pub problem: Option<String>,
}

impl Expander<'_> {
    /// `expansion` is the node's on this target, and `all` tells where other nodes are built.
    pub(crate) fn effects(
        &self,
        id: NodeId,
        expansion: &Expansion,
        all: &TiSlice<NodeId, Expansion>,
    ) -> Result<Effects> {
        let node = &self.project.nodes[id];
        let subject = Subject {
            relations: Relations::Spelled(all),
            ..Subject::of(id, node, &expansion.config)
        };
        let mut effects = Effects::default();
        let mut with_own_hooks = None;
        if expansion.has_own_effects && expansion.problem.is_none() {
            let from_yaml = config::rendered(&node.config, &self.settings[node.package]);
            let findings = self.record(subject, from_yaml, &mut effects, |render, arena| {
                render
                    .run(arena.alloc(Template::parse(&node.template, 1)?))
                    .map(|_| String::new())
            })?;
            with_own_hooks = Some(findings.config);
        }
        let config = with_own_hooks.as_ref().unwrap_or(&expansion.config);
        for hook in HOOKS.iter().flat_map(|key| hooks(config, key)) {
            self.record_hook(subject, hook, &mut effects)?;
        }
        Ok(effects)
    }

    /// A value of the node's config that dbt renders as it builds the node, or `text` if it cannot be rendered.
    pub(crate) fn node_setting(
        &self,
        id: NodeId,
        expansion: &Expansion,
        all: &TiSlice<NodeId, Expansion>,
        text: &str,
    ) -> String {
        let node = &self.project.nodes[id];
        let subject = Subject {
            relations: Relations::Spelled(all),
            ..Subject::of(id, node, &expansion.config)
        };
        let rendered = Render::of(
            self,
            subject,
            Mode::Full,
            &mut Findings::default(),
            &Arena::new(),
        )
        .render_value(text, None);
        rendered.map_or_else(|_| text.to_owned(), |value| value.to_string())
    }

    /// The effects of one item of `on-run-start` or `on-run-end`.
    pub(crate) fn run_hook_effects(
        &self,
        hook: &str,
        all: &TiSlice<NodeId, Expansion>,
    ) -> Result<Effects> {
        let name = NodeName {
            kind: NodeKind::Model,
            name: "hook",
            version: None,
            package: ROOT,
            folders: &[],
            path: PROJECT_FILE.as_ref(),
            config: &Config::new(),
        };
        let mut effects = Effects::default();
        self.record_hook(
            Subject {
                relations: Relations::Spelled(all),
                ..Subject::unlisted(name)
            },
            hook,
            &mut effects,
        )?;
        Ok(effects)
    }

    fn record_hook(&self, subject: Subject, hook: &str, effects: &mut Effects) -> Result<()> {
        let render = |mut render: Render, _: &_| Ok(render.render_value(hook, None)?.to_string());
        self.record(subject, Config::new(), effects, render)
            .map(drop)
    }

    /// Adds what `run` sends and gives to `effects`, for a full build and for an incremental one.
    fn record(
        &self,
        subject: Subject,
        config: Config,
        effects: &mut Effects,
        run: impl for<'a> Fn(Render<'a>, &'a Arena<Template>) -> Outcome<String>,
    ) -> Result<Findings> {
        let mut findings = Findings {
            config,
            ..Findings::default()
        };
        for mode in [Mode::Full, Mode::Incremental] {
            if mode == Mode::Incremental && !findings.asked_incremental {
                break;
            }
            let arena = Arena::new();
            let rendered = run(
                Render::of(self, subject, mode, &mut findings, &arena),
                &arena,
            );
            effects.sql.append(&mut findings.statements);
            match rendered {
                Ok(sql) => effects.sql.push(sql),
                Err(Stop::Limit(limit)) => return Err(past_limit(subject.name.path, limit)),
                Err(stop) => effects.problem = Some(stop.to_string()),
            }
        }
        effects
            .tables
            .extend(findings.reads.iter().map(|read| read.table));
        effects.refs.append(&mut findings.refs);
        Ok(findings)
    }
}
