//! Runs Jinja as dbt does, on minijinja's syntax tree, values and filters.
//!
//! minijinja's own machine is not used because dbt's dialect needs what it lacks: `return()`,
//! lists and dicts that change in place, `varargs` and `kwargs`, and the place of each call.

mod calls;
mod expressions;
mod filters;
mod methods;
mod operators;
mod values;

use std::borrow::Cow;
use std::fmt;

use minijinja::machinery::ast::{Expr, ForLoop, Macro, Stmt};
use minijinja::{ErrorKind, State, Value};
use typed_arena::Arena;

pub(crate) use self::calls::Args;
pub(crate) use self::calls::Callable;
pub(crate) use self::values::{
    Dict, List, dict, fixed, fixed_from_json, from_json, is_unknown, list,
};
pub(crate) use self::values::{Unknown, to_json};
use super::context::{Context, Findings, Mode, Subject};
use super::macros::MacroId;
use super::query::Output;
use super::template::Template;
use super::{Expander, Query, opaque};

/// The longest text that a render may make.
const MAX_TEXT: usize = 20 << 20;
/// How deep blocks, expressions, calls and values may nest.
const MAX_DEPTH: usize = 2000;

const TOO_LONG: Stop = Stop::Limit("makes more than 20 MB of text");
pub(crate) const TOO_DEEP: Stop = Stop::Limit("nests or recurses too deeply");
const TOO_SLOW: Stop = Stop::Limit("takes too many steps to render");

pub(crate) type Outcome<T> = Result<T, Stop>;

/// Why evaluation does not go on with the next step.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Return(Value),
    Break,
    Continue,
    Failed {
        reason: Box<str>,
        /// The reason already says where.
        located: bool,
    },
    /// Completes "the Jinja in this file ...".
    Limit(&'static str),
}

pub(crate) fn fail<T>(reason: impl Into<Box<str>>) -> Outcome<T> {
    Err(Stop::Failed {
        reason: reason.into(),
        located: false,
    })
}

impl From<minijinja::Error> for Stop {
    fn from(error: minijinja::Error) -> Self {
        match error.kind() {
            ErrorKind::OutOfFuel => TOO_SLOW,
            _ => Self::Failed {
                reason: error.to_string().into(),
                located: false,
            },
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { reason, .. } => f.write_str(reason),
            Self::Limit(limit) => write!(f, "the Jinja {limit}"),
            Self::Return(_) | Self::Break | Self::Continue => {
                f.write_str("`return()` stands outside a macro")
            }
        }
    }
}

/// Where a template comes from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Node,
    Macro(MacroId),
    /// A value that holds Jinja, with its line in `dbt_project.yml` if it stands there.
    Value(Option<usize>),
}

/// One run of a template or macro.
pub(crate) struct Frame<'a> {
    pub origin: Origin,
    pub template: &'a Template,
    /// The offset of the statement or call that is being evaluated.
    pub at: usize,
    /// The offset just past the call that is being made.
    pub call_end: usize,
    variables: Vec<(&'a str, Value)>,
    /// The first of the variables that belong to the innermost block.
    scope: usize,
    /// The frame whose variables are visible too.
    parent: Option<usize>,
}

/// One render of one node.
pub(crate) struct Render<'a> {
    pub context: Context<'a>,
    pub frames: Vec<Frame<'a>>,
    /// Macros and `call` blocks met on the way, each with the frame that defined it.
    closures: Vec<(&'a Macro<'a>, usize)>,
    /// Keeps alive the templates that are parsed during the render.
    arena: &'a Arena<Template>,
    /// Applies filters, and counts the fuel that bounds the render.
    state: State<'static, 'static>,
    depth: usize,
}

impl<'a> Render<'a> {
    pub(crate) fn new(
        expander: &'a Expander<'a>,
        subject: Subject<'a>,
        mode: Mode,
        findings: &'a mut Findings,
        arena: &'a Arena<Template>,
    ) -> Self {
        let context = Context::new(expander, subject, mode, findings);
        Self {
            context,
            frames: Vec::new(),
            closures: Vec::new(),
            arena,
            state: filters::state(),
            depth: 0,
        }
    }

    /// Renders the node's own template.
    pub(crate) fn run(mut self, template: &'a Template) -> Outcome<Query> {
        let mut output = Output::with_lines();
        self.in_frame(Origin::Node, template, None, |render| {
            render.statements(template.body(), &mut output)
        })?;
        let Query { sql, lines } = output.into_query(template);
        Ok(Query {
            sql: opaque::settle(self.context.with_placeholders(sql))?,
            lines,
        })
    }

    /// Renders a value that may hold Jinja. `line` is its place in `dbt_project.yml`.
    pub(crate) fn render_value(&mut self, text: &str, line: Option<usize>) -> Outcome<Value> {
        if !crate::jinja::is_template(text) {
            return Ok(text.into());
        }
        self.spend(text.len())?;
        let template = &*self.arena.alloc(Template::parse(text, 1)?);
        self.in_frame(Origin::Value(line), template, None, |render| {
            render.capture(template.body())
        })
    }

    fn in_frame<T>(
        &mut self,
        origin: Origin,
        template: &'a Template,
        parent: Option<usize>,
        body: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.frames.push(Frame {
            origin,
            template,
            at: 0,
            call_end: 0,
            variables: Vec::new(),
            scope: 0,
            parent,
        });
        let result = body(self).map_err(|stop| self.locate(stop));
        self.frames.pop();
        result
    }

    /// Says where in the user's files a failure happened.
    fn locate(&self, stop: Stop) -> Stop {
        match (
            stop,
            self.frames
                .last()
                .and_then(|frame| self.context.location(frame)),
        ) {
            (
                Stop::Failed {
                    reason,
                    located: false,
                },
                Some(location),
            ) => Stop::Failed {
                reason: format!("{reason} ({location})").into(),
                located: true,
            },
            (stop, _) => stop,
        }
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("statements run in a frame")
    }

    /// Runs a block whose assignments end with it.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let frame = self.frame();
        let (outer, start) = (frame.scope, frame.variables.len());
        frame.scope = start;
        let result = body(self);
        let frame = self.frame();
        frame.variables.truncate(start);
        frame.scope = outer;
        result
    }

    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    pub(crate) fn spend(&self, steps: usize) -> Outcome<()> {
        self.state.consume_fuel(steps as u64).map_err(|_| TOO_SLOW)
    }

    /// Pays for a text of `length` bytes before it is made.
    pub(crate) fn spend_on_text(&self, length: usize) -> Outcome<()> {
        if length > MAX_TEXT {
            Err(TOO_LONG)
        } else {
            self.spend(length / 64)
        }
    }

    fn lookup(&mut self, name: &str) -> Outcome<Value> {
        let mut next = self.frames.last();
        while let Some(frame) = next {
            self.spend(frame.variables.len() / 32)?;
            if let Some((_, value)) = frame.variables.iter().rfind(|(known, _)| *known == name) {
                return Ok(value.clone());
            }
            next = frame.parent.map(|parent| &self.frames[parent]);
        }
        self.global(name)
    }

    fn set(&mut self, name: &'a str, value: Value) {
        let frame = self.frame();
        match frame.variables[frame.scope..]
            .iter_mut()
            .rfind(|(known, _)| *known == name)
        {
            Some((_, old)) => *old = value,
            None => frame.variables.push((name, value)),
        }
    }

    fn assign(&mut self, target: &'a Expr<'a>, value: Value) -> Outcome<()> {
        match target {
            Expr::Var(variable) => {
                let known = self.frame().variables.len();
                self.spend(known / 32)?;
                self.set(variable.id, value);
            }
            Expr::GetAttr(attribute) => match Dict::changeable(&self.evaluate(&attribute.expr)?) {
                Some(namespace) => drop(namespace.entries().insert(attribute.name.into(), value)),
                None => return fail("only a namespace takes an assignment"),
            },
            Expr::List(targets) => {
                let count = targets.items.len();
                let values = if is_unknown(&value) {
                    vec![value; count]
                } else {
                    self.items(&value)?
                };
                if values.len() != count {
                    return fail(format!(
                        "cannot unpack {} values into {count}",
                        values.len()
                    ));
                }
                targets
                    .items
                    .iter()
                    .zip(values)
                    .try_for_each(|(target, value)| self.assign(target, value))?;
            }
            _ => return fail("cannot assign to this"),
        }
        Ok(())
    }

    fn capture(&mut self, body: &'a [Stmt<'a>]) -> Outcome<Value> {
        let mut output = Output::default();
        self.scoped(|render| render.statements(body, &mut output))?;
        Ok(output.text.into())
    }

    fn statements(&mut self, body: &'a [Stmt<'a>], output: &mut Output) -> Outcome<()> {
        body.iter()
            .try_for_each(|statement| self.nested(|render| render.statement(statement, output)))
    }

    fn statement(&mut self, statement: &'a Stmt<'a>, output: &mut Output) -> Outcome<()> {
        match statement {
            Stmt::EmitRaw(text) => {
                let origin = self.frame().template.offset_of(text.raw);
                self.write(text.raw, origin, true, output)
            }
            Stmt::EmitExpr(emit) => {
                let value = self.evaluate_at(&emit.expr)?;
                self.print(&value, emit.span().start_offset, output)
            }
            Stmt::IfCond(branch) => {
                let condition = self.evaluate_at(&branch.expr)?;
                self.statements(
                    if self.is_true(&condition)? {
                        &branch.true_body
                    } else {
                        &branch.false_body
                    },
                    output,
                )
            }
            Stmt::ForLoop(repeat) => self.for_loop(repeat, output),
            Stmt::Set(set) => self
                .evaluate_at(&set.expr)
                .and_then(|value| self.assign(&set.target, value)),
            Stmt::SetBlock(set) => {
                let value = self.filtered_block(&set.body, set.filter.as_ref())?;
                self.assign(&set.target, value)
            }
            Stmt::FilterBlock(block) => {
                let value = self.filtered_block(&block.body, Some(&block.filter))?;
                self.print(&value, block.span().start_offset, output)
            }
            Stmt::WithBlock(block) => self.scoped(|render| {
                for (target, expression) in &block.assignments {
                    render
                        .evaluate_at(expression)
                        .and_then(|value| render.assign(target, value))?;
                }
                render.statements(&block.body, output)
            }),
            Stmt::Macro(definition) => self
                .closure(definition)
                .map(|closure| self.set(definition.name, closure)),
            Stmt::CallBlock(block) => {
                let caller = self.closure(&block.macro_decl)?;
                let value = self.call_expression(&block.call, Some(caller))?;
                self.print(&value, block.span().start_offset, output)
            }
            Stmt::Do(call) => self.call_expression(&call.call, None).map(drop),
            Stmt::AutoEscape(block) => self.statements(&block.body, output),
            Stmt::Block(block) => self.statements(&block.body, output),
            Stmt::Break(_) => Err(Stop::Break),
            Stmt::Continue(_) => Err(Stop::Continue),
            _ => fail("dbt has no templates to import, include or extend"),
        }
    }

    fn evaluate_at(&mut self, expression: &'a Expr<'a>) -> Outcome<Value> {
        self.frame().at = expression.span().start_offset as usize;
        self.evaluate(expression)
    }

    fn for_loop(&mut self, repeat: &'a ForLoop<'a>, output: &mut Output) -> Outcome<()> {
        let sequence = self.evaluate_at(&repeat.iter)?;
        let mut items = Vec::new();
        for item in self.items(&sequence)? {
            let passes = |condition| {
                self.scoped(|render| {
                    render.assign(&repeat.target, item.clone())?;
                    render
                        .evaluate(condition)
                        .and_then(|value| render.is_true(&value))
                })
            };
            if repeat.filter_expr.as_ref().map_or(Ok(true), passes)? {
                items.push(item);
            }
        }
        if items.is_empty() {
            return self.statements(&repeat.else_body, output);
        }
        let items: std::sync::Arc<[Value]> = items.into();
        for (index, item) in items.iter().enumerate() {
            let turn = self.scoped(|render| {
                render.set(
                    "loop",
                    Value::from_object(values::Loop {
                        index,
                        items: items.clone(),
                    }),
                );
                render.assign(&repeat.target, item.clone())?;
                render.statements(&repeat.body, output)
            });
            match turn {
                Ok(()) | Err(Stop::Continue) => {}
                Err(Stop::Break) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }

    fn print(&mut self, value: &Value, origin: u32, output: &mut Output) -> Outcome<()> {
        self.write(&self.text(value)?, origin as usize, false, output)
    }

    fn write(&self, text: &str, origin: usize, verbatim: bool, output: &mut Output) -> Outcome<()> {
        if output.text.len() + text.len() > MAX_TEXT {
            return Err(TOO_LONG);
        }
        output.push(text, origin, verbatim);
        self.spend_on_text(text.len())
    }

    /// `value` as Jinja prints it.
    pub(crate) fn text<'v>(&self, value: &'v Value) -> Outcome<Cow<'v, str>> {
        match value.as_str() {
            Some(text) => Ok(text.into()),
            None => self.weigh(value).map(|()| value.to_string().into()),
        }
    }
}
