//! Runs Jinja on minijinja's syntax tree, values and filters. All else comes from a [`Host`].
//!
//! minijinja's own machine lacks an early return, lists and dicts that change in place, `varargs`
//! and `kwargs`, and the place of each call.

mod calls;
mod expressions;
mod filters;
mod helpers;
mod host;
mod loops;
mod methods;
mod operators;
mod output;
mod statements;
mod template;
mod values;

use std::borrow::Cow;
use std::fmt;

use minijinja::machinery::ast::{Expr, ForLoop, Macro};
use minijinja::{ErrorKind, State, Value};
use typed_arena::Arena;

pub(crate) use self::calls::Args;
pub(crate) use self::filters::with_jinja_habits;
use self::helpers::Helper;
pub(crate) use self::host::{Decision, Host};
use self::loops::Loop;
use self::output::Output;
pub(crate) use self::output::Rendered;
pub(crate) use self::template::{Template, tokens};
pub(crate) use self::values::{
    Dict, List, OPAQUE, Unknown, dict, fixed, fixed_from_json, from_json, is_same_object,
    is_unknown, list, to_json,
};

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

/// One run of a template or macro.
pub(crate) struct Frame<'a, Origin> {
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

/// One render, with its own fuel.
pub(crate) struct Interpreter<'a, H: Host<'a>> {
    pub host: H,
    pub frames: Vec<Frame<'a, H::Origin>>,
    /// Macros and `call` blocks met on the way, each with the frame that defined it.
    closures: Vec<(&'a Macro<'a>, usize)>,
    recursive_loops: Vec<&'a ForLoop<'a>>,
    /// Keeps alive the templates that are parsed during the render.
    arena: &'a Arena<Template>,
    /// Applies filters, and counts the fuel that bounds the render.
    state: State<'static, 'static>,
    depth: usize,
}

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(crate) fn new(host: H, arena: &'a Arena<Template>) -> Self {
        Self {
            host,
            frames: Vec::new(),
            closures: Vec::new(),
            recursive_loops: Vec::new(),
            arena,
            state: H::environment().empty_state(),
            depth: 0,
        }
    }

    /// Renders a whole template, and keeps the line that each line of the text comes from.
    pub(crate) fn render_template(
        &mut self,
        origin: H::Origin,
        template: &'a Template,
    ) -> Outcome<Rendered> {
        let mut output = Output::with_lines();
        self.in_frame(origin, template, None, |run| {
            run.statements(template.body(), &mut output)
        })?;
        Ok(output.finish(template))
    }

    /// Renders a text that may hold Jinja.
    pub(crate) fn render_text(&mut self, origin: H::Origin, text: &str) -> Outcome<Value> {
        if !crate::jinja::is_template(text) {
            return Ok(text.into());
        }
        self.spend(text.len())?;
        let template = &*self.arena.alloc(Template::parse(text, 1)?);
        self.in_frame(origin, template, None, |run| run.capture(template.body()))
    }

    fn in_frame<T>(
        &mut self,
        origin: H::Origin,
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
                .and_then(|frame| self.host.location(frame)),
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

    fn frame(&mut self) -> &mut Frame<'a, H::Origin> {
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

    /// The steps that have been spent so far.
    pub(crate) fn steps(&self) -> u64 {
        self.state.fuel_levels().map_or(0, |(spent, _)| spent)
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
        match H::global(self, name)? {
            value if value.is_undefined() => Ok(Helper::named(name).unwrap_or(value)),
            value => Ok(value),
        }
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

    /// `value` as Jinja prints it.
    pub(crate) fn text<'v>(&self, value: &'v Value) -> Outcome<Cow<'v, str>> {
        match value.as_str() {
            Some(text) => Ok(text.into()),
            None => self.weigh(value).map(|()| value.to_string().into()),
        }
    }
}
