//! A stand-in for what dbt adds to Jinja. It never asks the warehouse, the clock or the environment.

mod adapter;
mod dates;
mod functions;
mod node;
mod patterns;
mod relation;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use minijinja::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiSlice;

pub(crate) use self::dates::arithmetic as date_arithmetic;
pub(crate) use self::node::{Graph, unnamed_node};
use self::relation::RelationValue;
pub(crate) use self::relation::is_relation;
use super::engine::{
    Args, Callable, Dict, Frame, Origin, Outcome, Render, Unknown, dict, fail, list,
};
use super::macros::MacroId;
use super::{Expander, Expansion, NodeName, Read, opaque};
use crate::jinja::calls::{ALIAS, CONDITION, SWITCH};
use crate::project::files::PROJECT_FILE;
use crate::project::{Config, Node, NodeId, TableId};
use crate::support::diagnostic::Location;

/// The names that are functions, or hold functions.
const BUILTINS: [&str; 41] = [
    "ref",
    "source",
    "config",
    "var",
    "return",
    "is_incremental",
    "env_var",
    "adapter",
    "api",
    "builtins",
    "context",
    "exceptions",
    "modules",
    "log",
    "print",
    "debug",
    "run_query",
    "statement",
    "load_result",
    "store_result",
    "store_raw_result",
    "write",
    "render",
    "fromjson",
    "tojson",
    "fromyaml",
    "toyaml",
    "set",
    "set_strict",
    "zip",
    "zip_strict",
    "local_md5",
    "range",
    "dict",
    "namespace",
    "doc",
    "metric",
    "function",
    "thimble",
    CONDITION,
    ALIAS,
];

/// The node that is being rendered.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub id: Option<NodeId>,
    pub name: NodeName<'a>,
    /// The switch can be written into its file.
    pub switchable: bool,
    pub relations: Relations<'a>,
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
        }
    }
}

/// What `source()`, `ref()` and `this` give.
#[derive(Clone, Copy)]
pub(crate) enum Relations<'a> {
    /// Relations that print as placeholders.
    Placeholders,
    /// The same, but a call that would be switched gives a relation with another schema and identifier.
    Switched { every_call: bool },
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
            patterns,
        }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.mode == Mode::Exact
    }

    fn is_run_hook(&self) -> bool {
        self.subject.id.is_none() && matches!(self.subject.relations, Relations::Spelled(_))
    }

    /// Goes on past something that might not be so in dbt, unless the render must be exact.
    pub(crate) fn tolerate(&self, doubt: impl Display) -> Outcome<()> {
        if self.is_exact() {
            fail(doubt.to_string())
        } else {
            Ok(())
        }
    }

    /// The place that `frame` has reached, if it lies in the user's files.
    pub(crate) fn location(&self, frame: &Frame) -> Option<Location> {
        let library = &self.expander.library;
        let path = match frame.origin {
            Origin::Node => self.subject.name.path,
            Origin::Macro(id) if library.is_stand_in(id) => return None,
            Origin::Macro(id) => &library.file(id).file.path,
            Origin::Value(line) => return line.map(|line| Location::new(PROJECT_FILE, line)),
        };
        Some(Location::new(path, frame.template.line(frame.at)))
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

impl Render<'_> {
    /// What `name` means where no variable has it. Macros come first, so they can replace `ref`.
    pub(crate) fn global(&mut self, name: &str) -> Outcome<Value> {
        let name = if name == SWITCH { "source" } else { name };
        match self
            .context
            .expander
            .library
            .find(self.context.subject.name.package, name)
        {
            Some(id) => Ok(Callable::Macro(id).into()),
            None => self.provided(name),
        }
    }

    fn provided(&mut self, name: &str) -> Outcome<Value> {
        let expander = self.context.expander;
        if let Some(builtin) = BUILTINS.into_iter().find(|builtin| *builtin == name) {
            return Ok(Callable::Builtin(builtin.into()).into());
        }
        Ok(match name {
            "target" => self.target()?,
            "this" => self.this()?,
            "model" => self.model()?,
            // dbt names relations while it parses.
            "execute" => (!self.context.is_exact()).into(),
            "project_name" => expander.project.name().into(),
            "dbt_version" => "1.11.0".into(),
            // What dbt gives `on-run-end`.
            "schemas" if self.context.is_run_hook() => list([expander.target.schema.rendered()]),
            "database_schemas" if self.context.is_run_hook() => list([list([
                expander.target.database.rendered(),
                expander.target.schema.rendered(),
            ])]),
            "varargs" => list([0; 0]),
            "kwargs" => self
                .context
                .remembered("kwargs", |_| dict([("", Value::UNDEFINED); 0])),
            "graph"
            | "flags"
            | "invocation_args_dict"
            | "selected_resources"
            | "run_started_at"
            | "invocation_id"
            | "thread_id"
            | "schema"
            | "database"
            | "dbt_metadata_envs" => {
                self.context
                    .tolerate(format_args!("`{name}` is only known when dbt runs"))?;
                self.of_this_run(name)?
            }
            _ if expander.library.is_namespace(name) => Callable::Namespace(name.to_owned()).into(),
            _ => Value::UNDEFINED,
        })
    }

    fn of_this_run(&mut self, name: &str) -> Outcome<Value> {
        Ok(match name {
            "graph" => Callable::Builtin("graph".into()).into(),
            "flags" => dict([("FULL_REFRESH", false.into()), ("WHICH", "run".into())]),
            "invocation_args_dict" => dict([("which", "run".into()), ("vars", node::no_entries())]),
            "selected_resources" => list([0; 0]),
            "run_started_at" => dates::now(),
            "schema" | "database" => self.this()?.get_attr(name)?,
            _ => Unknown::value(),
        })
    }

    fn target(&mut self) -> Outcome<Value> {
        if !self.context.globals.contains_key("target") {
            let target = Dict::partial(self.pairs(&self.context.expander.target.to_value())?);
            self.context.globals.insert("target", target);
            self.context.findings.reads_target = true;
        }
        Ok(self.context.globals["target"].clone())
    }

    fn model(&mut self) -> Outcome<Value> {
        self.context
            .tolerate("there is no `model` while dbt names a node")?;
        if !self.context.globals.contains_key("model") {
            self.spend(
                serde_json::to_vec(&self.context.findings.config).map_or(0, |config| config.len()),
            )?;
        }
        Ok(self.context.remembered("model", |context| {
            let mut config = context.subject.name.config.clone();
            config.extend(context.findings.config.clone());
            node::node(
                context.expander,
                NodeName {
                    config: &config,
                    ..context.subject.name
                },
                context.subject.id,
            )
        }))
    }

    /// `holder.name`
    pub(crate) fn member(&mut self, holder: &Callable, name: &str) -> Outcome<Value> {
        Ok(match holder {
            Callable::Namespace(_) if name == SWITCH => self.global(name)?,
            Callable::Namespace(namespace) => {
                let id = self.context.expander.library.member(namespace, name);
                id.map(|id| Callable::Macro(id).into()).unwrap_or_default()
            }
            Callable::Builtin(path) if path == "builtins" => self.provided(name)?,
            Callable::Builtin(path) if path == "context" && name != "get" => self.global(name)?,
            Callable::Builtin(path) if path == "graph" && name != "get" => {
                self.context.expander.graph_part(name)
            }
            Callable::Builtin(path) => {
                let path = format!("{path}.{name}");
                patterns::constant(&path).unwrap_or_else(|| Callable::Builtin(path.into()).into())
            }
            Callable::Macro(_) | Callable::Closure(_) => Value::UNDEFINED,
        })
    }

    /// The method `name` of one of the context's own values, if `receiver` is one.
    pub(crate) fn context_method(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        if receiver.as_object().is_none() {
            return Ok(None);
        }
        Ok(self
            .relation_method(receiver, name, args)
            .or_else(|| adapter::column_method(receiver, name))
            .or_else(|| dates::method(receiver, name, args))
            .or(self.pattern_method(receiver, name, args)?))
    }

    /// The unknown, where the render may guess.
    pub(crate) fn guess(&mut self, doubt: impl Display) -> Outcome<Value> {
        self.context.tolerate(doubt)?;
        self.context.guessed = true;
        Ok(Unknown::value())
    }

    /// What a macro gives that is not there, most likely because its package is not installed.
    pub(crate) fn missing_macro(&mut self, name: &str, args: &Args) -> Outcome<Value> {
        self.guess(format_args!(
            "`{name}` is not defined, or its package is not installed"
        ))?;
        args.all().try_for_each(|value| self.weigh(value))?;
        Ok(Value::from_object(Unknown(opaque::call(args))))
    }
}
