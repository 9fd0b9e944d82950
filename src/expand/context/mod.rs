//! A stand-in for what dbt adds to Jinja. It never asks the warehouse, the clock or the environment.

mod adapter;
mod columns;
mod dates;
mod functions;
mod host;
mod inputs;
mod names;
mod node;
mod patterns;
mod relation;
mod sources;

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;
use typed_index_collections::TiSlice;

pub(crate) use self::inputs::{Inputs, Setting};
use self::names::Callable;
pub(crate) use self::node::{Graph, unnamed_node};
use self::relation::RelationValue;
use super::arms::Arms;
use super::interpreter::{Args, Interpreter, Outcome, Template, fail};
use super::macros::MacroId;
use super::{Arm, Expander, Expansion, NodeName, Query, Read, Switching, bulk, opaque};
use crate::project::{Config, Node, NodeId, TableId};

/// One render of one node.
pub(crate) type Render<'a> = Interpreter<'a, Context<'a>>;

/// Where a template comes from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Node,
    Macro(MacroId),
    /// A value that holds Jinja, with its line in `dbt_project.yml` if it stands there.
    Value(Option<usize>),
}

/// The node that is being rendered.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub id: Option<NodeId>,
    pub name: NodeName<'a>,
    /// The switch can be written into its file.
    pub switchable: bool,
    pub relations: Relations<'a>,
    /// The recorded facts may give a relation's columns.
    pub uses_facts: bool,
}

impl<'a> Subject<'a> {
    /// `config` is the node's, rendered for the target.
    pub(crate) fn of(id: NodeId, node: &'a Node, config: &'a Config) -> Self {
        Self {
            id: Some(id),
            switchable: node.is_switchable(),
            ..Self::unlisted(NodeName {
                config,
                ..node.into()
            })
        }
    }

    /// Something that is not among the project's nodes.
    pub(crate) fn unlisted(name: NodeName<'a>) -> Self {
        Self {
            id: None,
            name,
            switchable: false,
            relations: Relations::Placeholders,
            uses_facts: true,
        }
    }
}

/// What `source()`, `ref()` and `this` give.
#[derive(Clone, Copy)]
pub(crate) enum Relations<'a> {
    /// Relations that print as placeholders.
    Placeholders,
    /// The same, but a call that would be switched gives a relation with a sample's name.
    Switched(Switching<'a>),
    /// Relations that print their real names. The expansions hold each node's config.
    Spelled(&'a TiSlice<NodeId, Expansion>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Full,
    Incremental,
    /// Fails wherever the other modes would guess.
    Exact,
}

/// What the renders of one node have shown, whether or not they ran to the end.
#[derive(Default)]
pub(crate) struct Findings {
    pub reads: Vec<Read>,
    pub refs: Vec<NodeId>,
    pub macros: FxHashSet<MacroId>,
    /// The node's config so far: each call of `config()` is laid over it.
    pub config: Config,
    pub set_hooks: bool,
    pub reads_target: bool,
    /// The SQL that was sent with `run_query` or `statement`.
    pub statements: Vec<String>,
    pub taken_apart: BTreeSet<TableId>,
    pub asked_incremental: bool,
    /// A `source()` was called with a name that only a real run knows.
    pub has_open_source: bool,
    pub assumes_columns: bool,
    /// Those of the render that is running.
    pub inputs: Inputs,
    pub(super) arms: Arms,
    pub steps: u64,
}

pub(crate) struct Context<'a> {
    pub expander: &'a Expander<'a>,
    pub findings: &'a mut Findings,
    subject: Subject<'a>,
    mode: Mode,
    /// Something unknown has been handed out, so a macro's own checks may fail for no real reason.
    guessed: bool,
    /// Values that are made on first use and may then be changed.
    globals: FxHashMap<&'static str, Value>,
    vars: FxHashMap<String, Value>,
    /// The project's relations that have been handed out.
    relations: Vec<Arc<RelationValue>>,
    /// A part of a relation's name was used, so the SQL may spell the name out.
    took_relation_apart: bool,
    /// The names in each open list of columns that has been handed out.
    open_lists: Vec<Vec<String>>,
    /// The regular expressions that have been paid for.
    patterns: FxHashSet<String>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        expander: &'a Expander<'a>,
        subject: Subject<'a>,
        mode: Mode,
        findings: &'a mut Findings,
    ) -> Self {
        let (globals, vars, relations, patterns) = Default::default();
        Self {
            expander,
            findings,
            subject,
            mode,
            guessed: false,
            globals,
            vars,
            relations,
            took_relation_apart: false,
            open_lists: Vec::new(),
            patterns,
        }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.mode == Mode::Exact
    }

    fn is_run_hook(&self) -> bool {
        self.subject.id.is_none() && matches!(self.subject.relations, Relations::Spelled(_))
    }

    fn remembered(&mut self, name: &'static str, make: impl FnOnce(&Self) -> Value) -> Value {
        let value = self
            .globals
            .get(name)
            .cloned()
            .unwrap_or_else(|| make(self));
        self.globals.entry(name).or_insert(value).clone()
    }
}

impl<'a> Render<'a> {
    pub(crate) fn of(
        expander: &'a Expander<'a>,
        subject: Subject<'a>,
        mode: Mode,
        findings: &'a mut Findings,
        arena: &'a Arena<Template>,
    ) -> Self {
        Self::new(Context::new(expander, subject, mode, findings), arena)
    }

    /// Renders the node's own template.
    pub(crate) fn run(mut self, template: &'a Template) -> Outcome<Query> {
        let rendered = self.render_template(Origin::Node, template);
        self.host.findings.steps += self.steps();
        let rendered = rendered?;
        let sql = self.host.with_placeholders(bulk::bounded(rendered.text)?);
        Ok(Query {
            sql: opaque::settle(sql)?,
            arm: if self.host.mode == Mode::Incremental {
                Arm::Incremental
            } else {
                Arm::Full
            },
            lines: rendered.lines,
        })
    }

    /// Renders a value that may hold Jinja. `line` is its place in `dbt_project.yml`.
    pub(crate) fn render_value(&mut self, text: &str, line: Option<usize>) -> Outcome<Value> {
        self.render_text(Origin::Value(line), text)
    }

    pub(crate) fn call_macro(&mut self, id: MacroId, args: Args) -> Outcome<Value> {
        let library = &self.host.expander.library;
        self.host.findings.macros.insert(id);
        let template = library
            .template(id)
            .or_else(|stop| fail(format!("in `{}`: {stop}", library.name(id))))?;
        self.call_template(Origin::Macro(id), template, args)
    }
}
